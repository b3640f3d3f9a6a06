//! Tells how much a new column would improve a least-squares fit, without solving it again.

use fearless_simd::{Level, Simd, dispatch};

use crate::block::Block;
use crate::block::{dot, fill};

/// A column with less than this share of its squared length outside the basis adds nothing.
const LEAST_NEW_SHARE: f64 = 1e-11;

/// A residual, and an orthonormal basis of the columns that have been fitted to it.
#[derive(Clone)]
pub(crate) struct Screen {
    basis: Vec<Vec<Block>>,
    /// Orthogonal to the basis.
    residual: Vec<Block>,
    level: Level,
}

/// What one more column would do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gain {
    /// By how much the sum of squares would fall.
    pub fall: f64,
    /// The column's coefficient in the joint fit.
    pub coefficient: f64,
}

impl Screen {
    pub(crate) fn new(residual: Vec<Block>, columns: impl IntoIterator<Item = Vec<Block>>) -> Self {
        let mut screen = Self { basis: Vec::new(), residual, level: Level::new() };
        columns.into_iter().for_each(|column| screen.include(column));
        screen
    }

    /// The sum of squares that is left.
    pub(crate) fn remaining(&self) -> f64 {
        dispatch!(self.level, simd => dot(simd, &self.residual, &self.residual))
    }

    /// By how much the sum of squares would grow if each row were left out of its own fit.
    pub(crate) fn leave_one_out_ratio(&self) -> f64 {
        let unseen =
            self.rows().map(|(error, leverage)| (error / (1.0 - leverage).max(1e-12)).powi(2));
        (unseen.sum::<f64>() / self.remaining()).max(1.0)
    }

    /// The error and the leverage of each row.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (f64, f64)> {
        self.residual.iter().enumerate().flat_map(move |(block, errors)| {
            let leverage =
                move |row: usize| self.basis.iter().map(|unit| unit[block][row].powi(2)).sum();
            errors.iter().enumerate().map(move |(row, &error)| (error, leverage(row)))
        })
    }

    /// How many of its columns were not redundant.
    pub(crate) fn rank(&self) -> usize {
        self.basis.len()
    }

    pub(crate) fn include(&mut self, mut column: Vec<Block>) {
        let Self { basis, residual, level } = self;
        if dispatch!(*level, simd => orthonormalise(simd, &mut column, basis, residual)) {
            basis.push(column);
        }
    }

    /// Of the columns `direction · candidate`, the one with the greatest gain, and its label.
    pub(crate) fn best<'a, T>(
        &self,
        direction: &[Block],
        candidates: impl Iterator<Item = (T, &'a [Block])>,
    ) -> Option<(T, Gain)> {
        let mut column = direction.to_vec();
        let mut best = (None, Gain::default());
        dispatch!(self.level, simd => for (label, values) in candidates {
            let gain = self.gain(simd, direction, values, &mut column);
            if gain.fall > best.1.fall {
                best = (Some(label), gain);
            }
        });
        Some((best.0?, best.1))
    }

    #[inline(always)]
    fn gain<S: Simd>(
        &self,
        simd: S,
        direction: &[Block],
        values: &[Block],
        column: &mut [Block],
    ) -> Gain {
        for ((out, a), b) in column.iter_mut().zip(direction).zip(values) {
            fill(out, |row| a[row] * b[row]);
        }
        let length = dot(simd, column, column);
        let mut outside = length;
        for known in &self.basis {
            outside -= dot(simd, column, known).powi(2);
        }
        if !length.is_normal() || outside <= LEAST_NEW_SHARE * length {
            return Gain::default();
        }
        let along = dot(simd, column, &self.residual);
        Gain { fall: along * (along / outside), coefficient: along / outside }
    }
}

/// The product of two columns, row by row.
pub(crate) fn times(a: &[Block], b: &[Block]) -> Vec<Block> {
    a.iter().zip(b).map(|(a, b)| Block(std::array::from_fn(|row| a[row] * b[row]))).collect()
}

/// Makes `column` the next vector of the basis and takes it out of `residual`, unless it is
/// redundant.
#[inline(always)]
fn orthonormalise<S: Simd>(
    simd: S,
    column: &mut [Block],
    basis: &[Vec<Block>],
    residual: &mut [Block],
) -> bool {
    let length = dot(simd, column, column);
    for known in basis {
        project_out(simd, column, known);
    }
    let outside = dot(simd, column, column);
    if !outside.is_normal() || outside <= LEAST_NEW_SHARE * length {
        return false;
    }
    let scale = outside.sqrt().recip();
    for block in column.iter_mut() {
        block.iter_mut().for_each(|value| *value *= scale);
    }
    project_out(simd, residual, column);
    true
}

#[inline(always)]
fn project_out<S: Simd>(simd: S, column: &mut [Block], unit: &[Block]) {
    let along = dot(simd, column, unit);
    for (block, unit) in column.iter_mut().zip(unit) {
        block.iter_mut().zip(unit.iter()).for_each(|(value, unit)| *value -= along * unit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Column;

    #[test]
    fn the_gain_is_that_of_the_joint_fit() {
        let column = |values: [f64; 3]| Column::padded(&values, 0.0).blocks().to_vec();
        let screen = Screen::new(column([1.0, 2.0, 4.0]), [column([1.0; 3])]);
        let candidates = [column([5.0; 3]), column([0.0, 1.0, 2.0]), column([1.0, 0.0, 1.0])];
        let labelled = candidates.iter().map(Vec::as_slice).enumerate();
        let (index, gain) = screen.best(&column([1.0; 3]), labelled).unwrap();
        assert_eq!(index, 1);
        assert!((gain.coefficient - 1.5).abs() < 1e-14 && (gain.fall - 4.5).abs() < 1e-13);
    }
}
