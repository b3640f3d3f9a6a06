//! Turns a formula that fits into one worth reading: without idle terms, with simple constants,
//! and bracketed as briefly as it can be. A change is kept if it shortens the description.

mod constants;
mod family;
mod polish;
mod profile;
mod rounding;
mod sharing;
mod snap;

use crate::backend::Job;
use crate::cancel::Cancel;
use crate::cpu;
use crate::data::Sample;
use crate::expr::Expr;
use crate::numbers::significant;
use crate::search::problem::Problem;
use crate::search::score::{Growth, Rows, Scored, Scorer};
pub(crate) use constants::{Estimates, estimated, estimated_by_group};
pub(crate) use polish::Descent;
use snap::Goal;

/// Candidates for the front get this many times the fitting steps of others.
const THOROUGH: usize = 5;
/// The most times that the noise and the constants are fitted in turn.
const MOST_PASSES: usize = 12;
const FEW_ROWS: usize = 256;
/// The nats to which the noise and the constants are fitted, in a trial and afterwards.
pub(crate) const ROUGH: f64 = 3.0;
pub(crate) const CLOSE: f64 = 0.05;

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

    fn fitted_within(&self, expr: Expr, nats: f64) -> Expr {
        self.fitted_to(expr, nats / (6.0 * self.rows.evidence.rows).max(500.0)).0
    }

    fn fitted_to(&self, expr: Expr, tolerance: f64) -> (Expr, f64) {
        let job = Job::new(&expr, &self.rows.sample, self.max_steps);
        self.descended(&Job { tolerance, bounds: self.problem().bounds(), ..job })
    }

    /// The formula after the job, with its [sure loss](Self::sure_loss).
    fn descended(&self, job: &Job) -> (Expr, f64) {
        let (fit, mut expr) = (cpu::fit(job, self.problem().loss(), self.cancel), job.expr.clone());
        expr.parameters_mut().copy_from_slice(&fit.parameters);
        let loss = fit.loss + self.rounding(&expr, job.sample, fit.loss);
        let before = (loss > fit.loss).then(|| self.sure_loss(job.expr, job.sample));
        before.filter(|before| *before < loss).map_or((expr, loss), |own| (job.expr.clone(), own))
    }

    /// Fits the `free` constants to a sample, and holds the others.
    pub(crate) fn fitted_in(&self, expr: Expr, free: &[usize], sample: &Sample) -> (Expr, f64) {
        let range = |(index, &value): (usize, &f64)| {
            if free.contains(&index) {
                self.problem().bounds_of(index).clone()
            } else {
                value..=value
            }
        };
        let bounds = Vec::from_iter(expr.parameters().iter().enumerate().map(range));
        let job = Job::new(&expr, sample, self.max_steps);
        self.descended(&Job { tolerance: 1e-4, bounds: &bounds, ..job })
    }

    /// Fits the noise and the constants together, to about `tolerance` nats. Gives the rows weighed
    /// for the result.
    ///
    /// On few rows, growing noise can confirm itself: the fit bends to the smallest values, whose
    /// errors then are small. Errors that drift seem to grow by chance. So it is compared with a fit under even noise.
    pub(crate) fn fitted_with_noise(&self, expr: Expr, tolerance: f64) -> Option<(Expr, Rows)> {
        let fit = self.alternated(expr, tolerance)?;
        let is_doubtful = self.rows.is_growth_open()
            && (self.rows.sample.rows() <= FEW_ROWS || fit.1.correlated.is_some())
            && fit.1.learned.as_ref().is_some_and(|own| own.noise.scale > 0.0);
        let even = || {
            self.on(&self.rows.with_growth(Some(Growth::EVEN))).alternated(fit.0.clone(), tolerance)
        };
        let length = |(expr, rows): &(Expr, Rows)| {
            self.scorer.scored(expr.clone(), rows).map_or(f64::INFINITY, |own| own.length)
        };
        let even = is_doubtful.then(even).flatten().filter(|even| length(even) < length(&fit));
        Some(even.unwrap_or(fit))
    }

    /// Fits them in turn, until a turn changes fewer than `tolerance` nats.
    pub(crate) fn alternated(&self, mut expr: Expr, tolerance: f64) -> Option<(Expr, Rows)> {
        if !self.rows.learns_noise() {
            return Some((self.fitted_within(expr, tolerance), self.rows.clone()));
        }
        let mut rows = self.rows.weighed(&expr)?;
        for _ in 0..MOST_PASSES {
            let fitted = self.on(&rows).fitted_within(expr.clone(), tolerance);
            if fitted == expr {
                break;
            }
            let Some(next) = self.rows.weighed(&fitted) else { break };
            let errors = |rows: &Rows| rows.learned.as_ref().map_or(0.0, |own| own.errors);
            // Weights that follow the values settle a little off the peak of the likelihood.
            let gain = errors(&rows) - errors(&next);
            if gain < -2.0 - 0.05 * rows.evidence.rows {
                break;
            }
            (expr, rows) = (fitted, next);
            if gain.abs() < tolerance {
                break;
            }
        }
        let rows = rows.correlated(&expr);
        if rows.correlated.is_some() {
            expr = self.on(&rows).fitted_within(expr, tolerance);
        }
        Some((expr, rows))
    }

    /// On rows in groups, a formula has a score only once it is fitted to each.
    pub(crate) fn scored(&self, expr: Expr) -> Option<Scored> {
        if self.rows.groups.is_empty() {
            self.scorer.scored(expr, self.rows)
        } else {
            self.pooled(&expr)
        }
    }

    fn refitted(&self, expr: Expr) -> Option<Scored> {
        self.scored(if self.rows.groups.is_empty() { self.fitted(expr).0 } else { expr })
    }

    /// `patience` is how hard to look for shorter bracketings.
    pub(crate) fn refined(&self, start: Scored, patience: usize) -> Scored {
        let shortest = |part: &Expr| self.problem().algebra().shortest(part, patience);
        let mut best = self.snapped(start, Goal::Tidy);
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
        best
    }

    /// Without the terms that the rows do not support, and with its exponents rounded.
    pub(crate) fn trimmed(&self, expr: Expr) -> Option<Expr> {
        Some(self.snapped(self.scored(expr)?, Goal::Shape).expr)
    }

    /// With each fitted constant cut to the fewest digits that leave the fit exact.
    pub(crate) fn with_short_decimals(&self, mut best: Scored) -> Scored {
        for index in 0..best.expr.parameters().len() {
            let bounds = self.problem().bounds_of(index);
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
