//! Linear least squares, in two ways.
//!
//! The search solves its million small problems through their [`normal`] equations, which is fast
//! but squares the condition number. Coefficients that the user asked for by name, and standard
//! errors, come from a [`triangle`] instead. The [`screen`] tells what one more column would add, and
//! a [`sweep`] does so for a ridge regression. A [`stepwise`] fit can also give columns up.

mod normal;
mod screen;
mod stepwise;
mod sweep;
mod triangle;

pub(crate) use normal::inner;
pub(crate) use normal::{Quadratic, Solver};
pub(crate) use screen::{Gain, Screen, times};
pub(crate) use stepwise::Stepwise;
pub(crate) use sweep::{Change, Sweep};
pub(crate) use triangle::Triangle;

use crate::block::Block;
use crate::data::Column;

/// Values as blocks, with 0 for the padding and for any value that is not finite.
pub(crate) fn blocks(values: impl Iterator<Item = f64>) -> Vec<Block> {
    let values: Vec<f64> =
        values.map(|value| if value.is_finite() { value } else { 0.0 }).collect();
    Column::padded(&values, 0.0).blocks().to_vec()
}

pub(crate) fn least_squares(columns: &[Vec<Block>], target: &[Block]) -> Vec<f64> {
    let (all, mut solution) = (Vec::from_iter(0..columns.len()), vec![0.0; columns.len()]);
    Solver::default().step(&Quadratic::new(columns, target), &all, |_| 0.0, &mut solution);
    solution
}
