//! Rows in coordinates that are uncorrelated, and all of variance 1.

use crate::network::matrix::{Affine, Matrix, Vector, centred, eigen, moments};

/// Below this share of a column's variance, a direction holds only rounding errors.
const LEAST_VARIANCE: f64 = 1e-9;
/// The fewest rows for each coordinate. A linear fit to fewer would mostly copy them.
const ROWS_PER_COORDINATE: usize = 3;

pub(super) struct Whitening {
    /// From the original columns.
    pub map: Affine,
    /// The rows, in at least one coordinate.
    pub rows: Matrix,
    /// The variance that each coordinate had, among columns that were each of variance 1.
    pub variances: Vector,
}

impl Whitening {
    pub(super) fn new(rows: &Matrix) -> Self {
        let about_mean = centred(rows);
        let covariance = moments(&about_mean, &about_mean);
        let scales =
            covariance.diagonal().map(|own| if own > 0.0 { own.sqrt().recip() } else { 0.0 });
        let (variances, axes) = eigen(covariance.component_mul(&(&scales * scales.transpose())));

        let real = variances.iter().take_while(|&&variance| variance > LEAST_VARIANCE).count();
        let count = real.min(rows.nrows() / ROWS_PER_COORDINATE).max(1);
        let variances = Vector::from_fn(count, |axis, _| variances[axis].max(LEAST_VARIANCE));
        let weight = Matrix::from_fn(rows.ncols(), count, |column, axis| {
            scales[column] * axes[(column, axis)] / variances[axis].sqrt()
        });
        Self { rows: about_mean * &weight, map: Affine::about(&rows.row_mean(), weight), variances }
    }
}
