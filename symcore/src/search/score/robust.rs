//! Outliers under a robust loss that the user chose.
//!
//! Such a loss keeps them from moving the fit, but they still make up most of its value, so that a
//! real gain on all the other rows would hardly show.

use crate::cpu;
use crate::data::Sample;
use crate::expr::Expr;
use crate::loss::{Likelihood, Loss};

/// The share of the loss above its floor that is left once the losses of outliers are capped.
pub(super) fn typical_share(expr: &Expr, sample: &Sample, loss: &dyn Loss) -> f64 {
    if loss.is_squared_error() || loss.likelihood() == Likelihood::Absolute {
        return 1.0;
    }
    let values = cpu::evaluate(expr, &sample.inputs, sample.rows());
    let rows = values.into_iter().zip(sample.target()).zip(sample.weights());
    let mut losses = Vec::from_iter(
        rows.map(|((value, &y), weight)| weight * (loss.value(value, y) - loss.floor(y))),
    );
    let cap = 8.0 * *losses.select_nth_unstable_by(sample.rows() * 4 / 5, f64::total_cmp).1;
    let (capped, total) =
        (losses.iter().map(|loss| loss.min(cap)).sum::<f64>(), losses.iter().sum::<f64>());
    if total > 0.0 { (capped / total).clamp(1e-6, 1.0) } else { 1.0 }
}
