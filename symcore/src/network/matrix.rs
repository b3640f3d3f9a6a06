//! Dense linear algebra on the host, in f64.

use nalgebra::{DMatrix, DVector, RowDVector};

/// A row for each row of a block, or the weights of a linear map.
pub type Matrix = DMatrix<f64>;
pub(crate) type Vector = DVector<f64>;

/// `x·weight + bias`, for each row x.
#[derive(Clone, Debug)]
pub struct Affine {
    /// `[inputs, outputs]`
    pub weight: Matrix,
    /// One for each output.
    pub bias: RowDVector<f64>,
}

impl Affine {
    /// The map that takes `mean` to zero.
    pub(crate) fn about(mean: &RowDVector<f64>, weight: Matrix) -> Self {
        Self { bias: -mean * &weight, weight }
    }

    pub(crate) fn apply(&self, rows: &Matrix) -> Matrix {
        shifted(rows * &self.weight, &self.bias)
    }

    /// This map, followed by a linear one.
    pub(crate) fn then(&self, next: &Matrix) -> Self {
        Self { weight: &self.weight * next, bias: &self.bias * next }
    }
}

/// A matrix of this shape with these numbered columns, and zeros elsewhere.
pub fn from_columns(
    (rows, width): (usize, usize),
    columns: impl IntoIterator<Item = (usize, impl AsRef<[f64]>)>,
) -> Matrix {
    let mut matrix = Matrix::zeros(rows, width);
    for (place, column) in columns {
        matrix.column_mut(place).copy_from_slice(column.as_ref());
    }
    matrix
}

/// The values of each column.
pub fn columns(matrix: &Matrix) -> impl Iterator<Item = &[f64]> {
    matrix.as_slice().chunks(matrix.nrows().max(1))
}

pub(crate) fn shifted(mut rows: Matrix, by: &RowDVector<f64>) -> Matrix {
    rows.column_iter_mut().zip(by).for_each(|(mut column, by)| column.add_scalar_mut(*by));
    rows
}

pub(crate) fn centred(rows: &Matrix) -> Matrix {
    shifted(rows.clone(), &-rows.row_mean())
}

/// `aᵀb` over the number of rows, which is the covariance if either is centred.
pub(crate) fn moments(a: &Matrix, b: &Matrix) -> Matrix {
    // `tr_mul` does without the fast kernel.
    a.transpose() * b / a.nrows() as f64
}

/// The eigenvalues of a symmetric matrix from the largest down, and their vectors as columns.
pub(crate) fn eigen(symmetric: Matrix) -> (Vec<f64>, Matrix) {
    let found = symmetric.symmetric_eigen();
    let mut order = Vec::from_iter(0..found.eigenvalues.len());
    order.sort_by(|&a, &b| found.eigenvalues[b].total_cmp(&found.eigenvalues[a]));
    let values = order.iter().map(|&place| found.eigenvalues[place].max(0.0)).collect();
    (values, found.eigenvectors.select_columns(&order))
}

/// Solves normal equations. Of features that repeat one another, each gets a share.
pub(crate) fn solve(mut gram: Matrix, right: &Matrix) -> Matrix {
    let damped =
        gram.diagonal().map(|square| if square > 0.0 { square * (1.0 + 1e-9) } else { 1.0 });
    gram.set_diagonal(&damped);
    gram.cholesky().map_or_else(|| right * 0.0, |factor| factor.solve(right))
}
