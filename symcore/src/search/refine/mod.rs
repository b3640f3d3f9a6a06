//! Turns a formula that fits into one worth reading: without idle terms, with simple constants,
//! and bracketed as briefly as it can be. A change is kept if it shortens the description.

mod constants;
mod snap;

use crate::backend::Job;
use crate::cancel::Cancel;
use crate::cpu::{self, Objective};
use crate::expr::Expr;
use crate::numbers::significant;
use crate::search::problem::Problem;
use crate::search::score::{Rows, Scored, Scorer};
pub(crate) use constants::listed_constants;
use snap::Goal;

/// Candidates for the front get this many times the fitting steps of others.
const THOROUGH: usize = 5;
const POLISHING_STEPS: usize = 30;

/// Fits, scores and refines formulas on one set of rows, always on the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Refiner<'a> {
    pub scorer: &'a Scorer<'a>,
    pub rows: &'a Rows,
    pub max_steps: usize,
    pub cancel: &'a Cancel,
}

impl<'a> Refiner<'a> {
    /// On the rows of the check, with the larger cap on steps that candidates for the front get.
    pub(crate) fn new(scorer: &'a Scorer, fitting_steps: usize, cancel: &'a Cancel) -> Self {
        Self {
            scorer,
            rows: &scorer.check,
            max_steps: fitting_steps.saturating_mul(THOROUGH),
            cancel,
        }
    }

    /// With the cap that any candidate gets.
    pub(crate) fn quick(self) -> Self {
        self.capped(self.max_steps / THOROUGH)
    }

    pub(crate) fn on(self, rows: &'a Rows) -> Self {
        Self { rows, ..self }
    }

    pub(crate) fn problem(&self) -> &'a Problem<'a> {
        &self.scorer.problem
    }

    pub(crate) fn capped(self, max_steps: usize) -> Self {
        Self { max_steps: self.max_steps.min(max_steps), ..self }
    }

    pub(crate) fn loss(&self, expr: &Expr) -> f64 {
        self.scorer.loss(expr, self.rows)
    }

    /// Fits the constants until a further step would be worth less than a hundredth of a nat.
    pub(crate) fn fitted(&self, expr: Expr) -> (Expr, f64) {
        self.fitted_to(expr, (0.01 / self.rows.evidence.rows).min(1e-4))
    }

    pub(crate) fn fitted_to(&self, mut expr: Expr, tolerance: f64) -> (Expr, f64) {
        let job = Job::new(&expr, &self.rows.sample, self.max_steps);
        let job = Job { tolerance, bounds: self.problem().bounds(), ..job };
        let fit = cpu::fit(&job, self.problem().loss(), self.cancel);
        expr.parameters_mut().copy_from_slice(&fit.parameters);
        (expr, fit.loss)
    }

    /// Takes Gauss–Newton steps along what the back end's normal equations cannot resolve, such as
    /// the slope and the intercept of a line through Unix times.
    pub(crate) fn polished(&self, mut expr: Expr) -> (Expr, f64) {
        let bounds = |index: usize| self.problem().bounds().get(index).unwrap_or(&Job::UNBOUNDED);
        let mut loss = self.loss(&expr);
        for _ in (0..POLISHING_STEPS).take_while(|_| !self.cancel.is_cancelled()) {
            let values = expr.parameters();
            let is_inside =
                |&i: &usize| *bounds(i).start() < values[i] && values[i] < *bounds(i).end();
            let free = Vec::from_iter((0..values.len()).filter(is_inside));
            let mut objective = Objective::new(&expr, &self.rows.sample, self.problem().loss());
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

    pub(crate) fn scored(&self, expr: Expr) -> Option<Scored> {
        self.scorer.scored(expr, self.rows)
    }

    /// `patience` is how hard to look for shorter bracketings.
    pub(crate) fn refined(&self, expr: Expr, patience: usize) -> Option<Scored> {
        let shortest = |part: &Expr| self.problem().algebra().shortest(part, patience);
        let mut best = self.snapped(self.scored(expr)?, Goal::Tidy);
        // New brackets can bring out a constant that snaps, and that can allow new brackets.
        while !self.cancel.is_cancelled()
            && let Some(shorter) =
                self.problem().each_part(&best.expr, shortest).filter(|e| *e != best.expr)
            && let Some(shorter) = self.scored(shorter)
        {
            let (before, next) = (best.complexity, self.snapped(shorter, Goal::Tidy));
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
    pub(crate) fn trimmed(&self, expr: Expr) -> Option<Expr> {
        Some(self.snapped(self.scored(expr)?, Goal::Shape).expr)
    }

    /// With each fitted constant cut to the fewest digits that leave the fit exact.
    pub(crate) fn with_short_decimals(&self, mut best: Scored) -> Scored {
        for index in 0..best.expr.parameters().len() {
            let bounds = self.problem().bounds().get(index).unwrap_or(&Job::UNBOUNDED);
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
