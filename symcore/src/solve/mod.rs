//! Finding parts of a formula by regression rather than by trial.
//!
//! The [`bank`] holds small expressions and their values. The [`screen`] tells which of them would
//! improve a linear fit most. On those two, [`product`] and [`sum`] build formulas step by step.

pub(crate) mod bank;
pub(crate) mod product;
pub(crate) mod screen;
pub(crate) mod sum;

use crate::data::{Block, Column};
use crate::linear::{Quadratic, Solver};

/// Values as blocks, with 0 for the padding and for any value that is not finite.
fn blocks(values: impl Iterator<Item = f64>) -> Vec<Block> {
    let values: Vec<f64> =
        values.map(|value| if value.is_finite() { value } else { 0.0 }).collect();
    Column::padded(&values, 0.0).blocks().to_vec()
}

fn least_squares(columns: &[Vec<Block>], target: &[Block]) -> Vec<f64> {
    let (all, mut solution) = (Vec::from_iter(0..columns.len()), vec![0.0; columns.len()]);
    Solver::default().step(&Quadratic::new(columns, target), &all, |_| 0.0, &mut solution);
    solution
}
