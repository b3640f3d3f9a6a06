//! Turns a formula that fits into one worth reading: without idle terms, with simple constants,
//! and bracketed as briefly as it can be. A change is kept if it shortens the description.

mod noise;
mod poles;
mod snap;

pub(super) use poles::divisors;
use serde::{Deserialize, Serialize};

use super::problem::{Problem, Rows};
use crate::cpu::{self, Objective};
use crate::linear::Quadratic;
use crate::numbers::significant;
use crate::{Cancel, Expr, Job};

const POLISHING_STEPS: usize = 30;

/// A formula that the grammar admits, scored on some rows.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scored {
    pub expr: Expr,
    pub complexity: usize,
    pub loss: f64,
    /// The share of the loss above its floor that is not due to outliers.
    pub typical: f64,
    /// The description length.
    pub length: f64,
    /// The part of it that describes the errors.
    pub errors: f64,
    pub model: Quadratic,
}

/// Fits, scores and finishes formulas on one set of rows, always on the CPU.
#[derive(Clone, Copy)]
pub(super) struct Finisher<'a> {
    pub problem: &'a Problem<'a>,
    pub rows: &'a Rows,
    pub max_steps: usize,
    pub cancel: &'a Cancel,
}

impl<'a> Finisher<'a> {
    /// With the larger cap on fitting steps that candidates for the front get.
    pub(super) fn thorough(problem: &'a Problem, rows: &'a Rows, cancel: &'a Cancel) -> Self {
        Self { problem, rows, max_steps: problem.settings.fitting_steps.saturating_mul(5), cancel }
    }

    pub(super) fn capped(self, max_steps: usize) -> Self {
        Self { max_steps: self.max_steps.min(max_steps), ..self }
    }

    pub(super) fn loss(&self, expr: &Expr) -> f64 {
        Objective::new(expr, &self.rows.sample, &*self.problem.settings.loss)
            .value(expr.parameters())
    }

    /// Fits the constants until a further step would be worth less than a hundredth of a nat.
    pub(super) fn fitted(&self, expr: Expr) -> (Expr, f64) {
        self.fitted_to(expr, (0.01 / self.rows.evidence.rows).min(1e-4))
    }

    pub(super) fn fitted_to(&self, mut expr: Expr, tolerance: f64) -> (Expr, f64) {
        let job = Job::new(&expr, &self.rows.sample, self.max_steps);
        let job = Job { tolerance, bounds: self.problem.bounds(), ..job };
        let fit = cpu::fit(&job, &*self.problem.settings.loss, self.cancel);
        expr.parameters_mut().copy_from_slice(&fit.parameters);
        (expr, fit.loss)
    }

    /// Takes Gauss–Newton steps along what the back end's normal equations cannot resolve, such as
    /// the slope and the intercept of a line through Unix times.
    pub(super) fn polished(&self, mut expr: Expr) -> (Expr, f64) {
        let bounds = |index: usize| self.problem.bounds().get(index).unwrap_or(&Job::UNBOUNDED);
        let mut loss = self.loss(&expr);
        for _ in (0..POLISHING_STEPS).take_while(|_| !self.cancel.is_cancelled()) {
            let values = expr.parameters();
            let is_inside =
                |&i: &usize| *bounds(i).start() < values[i] && values[i] < *bounds(i).end();
            let free = Vec::from_iter((0..values.len()).filter(is_inside));
            let mut objective =
                Objective::new(&expr, &self.rows.sample, &*self.problem.settings.loss);
            let model = objective.precise_model(values, &free);
            let steps = model.part(&Vec::from_iter(0..free.len()), |_| 0.0).solution().0;
            let stepped = |share: f64| {
                let mut next = expr.clone();
                for (&i, step) in free.iter().zip(&steps) {
                    let moved = values[i] + share * step;
                    next.parameters_mut()[i] = moved.max(*bounds(i).start()).min(*bounds(i).end());
                }
                let is_finite = next.parameters().iter().all(|value| value.is_finite());
                let new = objective.value(next.parameters());
                let excess = |loss| self.rows.evidence.excess(loss);
                (is_finite && excess(new) < (1.0 - 1e-12) * excess(loss)).then_some((next, new))
            };
            let Some(better) = [1.0, 0.3, 0.1, 0.01].into_iter().find_map(stepped) else { break };
            drop(objective);
            (expr, loss) = better;
        }
        (expr, loss)
    }

    pub(super) fn scored(&self, expr: Expr) -> Option<Scored> {
        let complexity =
            self.problem.complexity(&expr).filter(|_| self.problem.meets_demands(&expr))?;
        let mut model = Quadratic::default();
        let loss = Objective::new(&expr, &self.rows.sample, &*self.problem.settings.loss)
            .model(expr.parameters(), &mut model);
        let evidence = &self.rows.evidence;
        let typical = if loss.is_finite() { self.typical_share(&expr) } else { 1.0 };
        let errors = evidence.errors((typical * evidence.excess(loss)).max(evidence.resolution));
        let length = errors
            + self.problem.structure(&expr, complexity)
            + evidence.constants(&expr, loss, &model);
        let scored = Scored { expr, complexity, loss, typical, length, errors, model };
        (loss.is_finite() && length.is_finite()).then_some(scored)
    }

    /// `patience` is how hard to look for shorter bracketings.
    pub(super) fn finished(&self, expr: Expr, patience: usize) -> Option<Scored> {
        let shortest = |part: &Expr| self.problem.algebra().shortest(part, patience);
        let mut best = self.snapped(self.scored(expr)?, snap::Goal::Tidy);
        // New brackets can bring out a constant that snaps, and that can allow new brackets.
        while !self.cancel.is_cancelled()
            && let Some(shorter) =
                self.problem.each_part(&best.expr, shortest).filter(|e| *e != best.expr)
            && let Some(shorter) = self.scored(shorter)
        {
            let (before, next) = (best.complexity, self.snapped(shorter, snap::Goal::Tidy));
            // Merely respelling may cost a little in rounding.
            if next.complexity <= before
                && (next.length < best.length + 2.0 || next.loss <= best.loss)
            {
                best = next;
            }
            if best.complexity >= before {
                break;
            }
        }
        Some(best)
    }

    /// Without the terms that the rows do not support, and with its exponents rounded.
    pub(super) fn trimmed(&self, expr: Expr) -> Option<Expr> {
        Some(self.snapped(self.scored(expr)?, snap::Goal::Shape).expr)
    }

    /// With each fitted constant cut to the fewest digits that leave the fit exact.
    pub(super) fn with_short_decimals(&self, mut best: Scored) -> Scored {
        for index in 0..best.expr.parameters().len() {
            let bounds = self.problem.bounds().get(index).unwrap_or(&Job::UNBOUNDED);
            let shortened = (1..=10).find_map(|digits| {
                let mut expr = best.expr.clone();
                let value = &mut expr.parameters_mut()[index];
                let short = significant(*value, digits);
                let near = (short / *value - 1.0).abs() < 1e-12 && bounds.contains(&short);
                *value = short;
                near.then(|| self.scored(expr)).flatten()
            });
            let evidence = &self.rows.evidence;
            if let Some(next) =
                shortened.filter(|s| evidence.excess(s.loss) <= evidence.excess(best.loss))
            {
                best = next;
            }
        }
        best
    }
}
