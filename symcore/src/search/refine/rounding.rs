//! Keeps the fit of a template's constants from gaining by rounding errors.
//!
//! A search can drop a formula whose digits cancel, but a template has to be steered away from there.

use super::Refiner;
use crate::cpu::Objective;
use crate::data::{Column, Sample, range};
use crate::expr::Expr;

/// Rounding that can change the loss by less than this share is ignored.
const NEGLIGIBLE: f64 = 1e-3;
/// A difference of this share of a number keeps too few digits to be sure of.
const FAR: f64 = 1e-10;

impl Refiner<'_> {
    /// The loss, and under a template the most that rounding can have taken off it.
    pub(crate) fn sure_loss(&self, expr: &Expr, sample: &Sample) -> f64 {
        let loss = Objective::new(expr, sample, self.problem().loss()).value(expr.parameters());
        loss + self.rounding(expr, sample, loss)
    }

    /// What the [sure loss](Self::sure_loss) adds to this `loss`.
    pub(super) fn rounding(&self, expr: &Expr, sample: &Sample, loss: f64) -> f64 {
        let problem = self.problem();
        if problem.form.is_none() || !loss.is_finite() {
            return 0.0;
        }
        let excess = loss - sample.mean(|y| problem.loss().floor(y));
        let negligible = (NEGLIGIBLE * excess).max(self.rows.evidence.resolution);
        let bound = Objective::new(expr, sample, problem.loss()).rounding(expr.parameters());
        if bound > negligible { bound } else { 0.0 }
    }

    /// An input that lies so far from zero that f64 cannot hold the formula's minimum, as for a
    /// parabola in Julian dates.
    ///
    /// Then rounding is as large as the errors, or constants stand in for one another that would
    /// not if the input began at zero.
    pub(crate) fn input_lost_in_rounding(&self, expr: &Expr) -> Option<usize> {
        let (sample, loss) = (&self.rows.sample, self.loss(expr));
        let free = self.free_constants(expr);
        let rank = |sample: &Sample| {
            let mut objective = Objective::new(expr, sample, self.problem().loss());
            let model = objective.precise_model(expr.parameters(), &free).0;
            model.part(&Vec::from_iter(0..free.len()), |_| 0.0).rank()
        };
        let is_lost = |&input: &usize| {
            let (mut shifted, low) = (sample.clone(), range(&sample.inputs[input]).0);
            let values = Vec::from_iter(sample.inputs[input].iter().map(|x| x - low));
            shifted.inputs[input] = Column::new(&values);
            rank(&shifted) > rank(sample) || self.scorer.is_lost_in_rounding(expr, loss, self.rows)
        };
        // Its k-th power differs from the lower ones by (range/size)ᵏ of its length.
        let is_far = |&input: &usize| {
            let (low, high) = range(&sample.inputs[input]);
            high > low && ((high - low) / low.abs()).powi(free.len().max(2) as i32 - 1) < FAR
        };
        let far = expr.inputs().into_iter().filter(is_far);
        far.filter(|_| !self.rows.evidence.is_nearly_exact(loss)).find(is_lost)
    }
}
