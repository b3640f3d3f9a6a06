//! Noise that is not the same on every row.
//!
//! A few rows can make up most of a loss. A longer formula can then lower it by bending to those
//! rows alone, and a real gain on all the others hardly shows. Each function here gives the share
//! of a formula's loss that should count as evidence against it.

use super::Scorer;
use crate::cpu;
use crate::data::{Sample, Weighting};
use crate::expr::Expr;
use crate::loss::Likelihood;

impl Scorer<'_> {
    /// Under a robust loss, the share that is left once the losses of outliers are capped.
    pub(crate) fn typical_share(&self, expr: &Expr, sample: &Sample) -> f64 {
        let loss = self.problem.loss();
        if loss.is_squared_error() || loss.likelihood() == Likelihood::Absolute {
            return 1.0;
        }
        let mut losses: Vec<f64> = rows_of(expr, sample)
            .map(|(value, y, weight)| weight * (loss.value(value, y) - loss.floor(y)))
            .collect();
        let cap = 8.0 * *losses.select_nth_unstable_by(sample.rows() * 4 / 5, f64::total_cmp).1;
        let (capped, total) =
            (losses.iter().map(|loss| loss.min(cap)).sum::<f64>(), losses.iter().sum::<f64>());
        if total > 0.0 { (capped / total).clamp(1e-6, 1.0) } else { 1.0 }
    }

    /// Under squared error, the share that is as likely as the errors are if the noise is in
    /// proportion to the target. It is 1 if even noise explains them better, or the user has
    /// said how the noise varies.
    pub(crate) fn proportional_share(&self, expr: &Expr, loss: f64) -> f64 {
        if !self.problem.loss().is_squared_error()
            || *self.problem.data.weighting() != Weighting::Equal
        {
            return 1.0;
        }
        let relative: f64 = rows_of(expr, &self.check.sample)
            .map(|(value, y, weight)| weight * (value / y).ln().powi(2))
            .sum();
        let share = relative * self.check.sample.mean(|y| 2.0 * y.abs().ln()).exp() / loss;
        // A formula that is off by half has errors of its own, not noise.
        if relative < 0.2 && share.is_normal() { share.min(1.0) } else { 1.0 }
    }
}

/// The formula's value, the target and the weight on each row.
fn rows_of<'a>(expr: &Expr, sample: &'a Sample) -> impl Iterator<Item = (f64, f64, f64)> + use<'a> {
    let values = cpu::evaluate(expr, &sample.inputs, sample.rows()).into_iter();
    values
        .zip(sample.target())
        .zip(sample.weights())
        .map(|((value, &y), &weight)| (value, y, weight))
}
