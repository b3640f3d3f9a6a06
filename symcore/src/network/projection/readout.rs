//! The linear maps to a block's outputs: from its equations' values, and past them from its inputs.

use super::maps::Maps;
use super::whitening::Whitening;
use crate::network::matrix::{Affine, Matrix, centred, eigen, moments, solve};

/// A direction pays if it takes this share off the error, whether in the bypass or with an equation.
pub(super) const LEAST_GAIN: f64 = 5e-4;
/// What either could give goes to the equations, since the bypass costs this much more.
const BYPASS_PENALTY: f64 = 1e-3;

/// By least squares.
pub(super) fn without_bypass(values: &Matrix, y: &Matrix) -> Maps {
    let h = centred(values);
    let mut decoder = Affine::about(&values.row_mean(), solve(moments(&h, &h), &moments(&h, y)));
    decoder.bias += y.row_mean();
    Maps { encoder: None, limits: Vec::new(), decoder, bypass: Vec::new() }
}

/// By reduced-rank regression, with the lowest rank that serves, and at most `rank`. A lower one
/// serves if it loses little beside the error, or no more than a `spare` share of the variance.
pub(super) fn with_bypass(
    values: &Matrix,
    y: &Matrix,
    x: &Whitening,
    rank: usize,
    spare: f64,
) -> Maps {
    let (h, about_mean) = (centred(values), centred(y));
    let (x_h, x_y) = (moments(&x.rows, &h), moments(&x.rows, &about_mean));
    let shrunk = x_h.transpose() / (1.0 + BYPASS_PENALTY);
    let decoder = solve(moments(&h, &h) - &shrunk * &x_h, &(moments(&h, y) - &shrunk * &x_y));
    let linear = x_y - x_h * &decoder;

    let rows = y.nrows() as f64;
    let (total, rest) = (about_mean.norm_squared() / rows, about_mean - h * decoder);
    let error = (rest.norm_squared() / rows - linear.norm_squared()).max(1e-12 * total);
    // A linear map gains this share of the error by chance alone.
    let chance = x.rows.ncols() as f64 / rows;
    let slack = f64::max(chance / 2.0 * error, spare * total);
    let (left, right) = low_rank(&linear, |gains| {
        let is_needed = |&place: &usize| {
            gains[place] > LEAST_GAIN * error && gains[place..].iter().sum::<f64>() > slack
        };
        (0..gains.len()).take_while(is_needed).count().min(rank)
    });
    if left.ncols() == 0 {
        return without_bypass(values, y);
    }
    let mut maps = without_bypass(values, &(y - &x.rows * &left * &right));
    let inward = x.map.then(&left);
    maps.decoder.bias += inward.bias * &right;
    let left = inward.weight;
    let is_thin = left.len() + right.len() < left.nrows() * right.ncols();
    Maps { bypass: if is_thin { vec![left, right] } else { vec![left * right] }, ..maps }
}

/// The two factors of the closest matrix of a rank, which is chosen by the squared singular values.
pub(super) fn low_rank(matrix: &Matrix, rank: impl Fn(&[f64]) -> usize) -> (Matrix, Matrix) {
    let (squares, axes) = eigen(matrix.transpose() * matrix);
    let axes = axes.columns(0, rank(&squares).min(matrix.nrows()));
    (matrix * axes, axes.transpose())
}
