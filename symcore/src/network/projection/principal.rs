//! The principal components of a block's inputs and of its outputs.

use super::reduced::{Reduced, dataset};
use crate::network::error::BlockError;
use crate::network::matrix::{Affine, Matrix, centred, eigen, moments};

pub(super) fn reduce(
    x: &Matrix,
    y: &Matrix,
    inputs: usize,
    outputs: usize,
) -> Result<Reduced, BlockError> {
    let encoder = components(x, inputs);
    Ok(Reduced { data: dataset(&encoder.apply(x), &components(y, outputs).apply(y))?, encoder })
}

/// The map to at most this many, each of variance 1.
fn components(rows: &Matrix, most: usize) -> Affine {
    let about_mean = centred(rows);
    let (variances, axes) = eigen(moments(&about_mean, &about_mean));
    let least = (1e-12 * variances[0]).max(f64::MIN_POSITIVE);
    let count = variances.iter().take_while(|&&variance| variance > least).count().clamp(1, most);
    let scaled = |column, axis| axes[(column, axis)] / variances[axis].max(least).sqrt();
    Affine::about(&rows.row_mean(), Matrix::from_fn(rows.ncols(), count, scaled))
}
