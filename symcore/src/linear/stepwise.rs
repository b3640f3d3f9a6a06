//! A least-squares fit that can take any column in or out, by updating its QR factorisation.

use fearless_simd::{Level, dispatch};

use super::triangle::back_substituted;
use crate::block::{Block, dot, update};

/// A column with less than this share of its squared length outside the others is redundant.
const LEAST_NEW_SHARE: f64 = 1e-22;
/// Below this share, one pass of Gram–Schmidt leaves too much of the others behind.
const SAFE_SHARE: f64 = 1e-4;

pub(crate) struct Stepwise {
    /// The columns of Q.
    basis: Vec<Vec<Block>>,
    /// The columns of R, each down to its diagonal.
    triangle: Vec<Vec<f64>>,
    /// Qᵀ times the target.
    projected: Vec<f64>,
    residual: Vec<Block>,
    level: Level,
}

impl Stepwise {
    pub(crate) fn new(target: Vec<Block>) -> Self {
        let (basis, triangle, projected) = Default::default();
        Self { basis, triangle, projected, residual: target, level: Level::new() }
    }

    pub(crate) fn residual(&self) -> &[Block] {
        &self.residual
    }

    pub(crate) fn dot(&self, a: &[Block], b: &[Block]) -> f64 {
        dispatch!(self.level, simd => dot(simd, a, b))
    }

    /// The sum of squares that is left.
    pub(crate) fn remaining(&self) -> f64 {
        self.dot(&self.residual, &self.residual)
    }

    pub(crate) fn count(&self) -> usize {
        self.basis.len()
    }

    /// Makes a column orthogonal to the basis from the place `from` on. Gives what it had of each.
    pub(crate) fn project_out(&self, column: &mut [Block], from: usize) -> Vec<f64> {
        let mut shares = Vec::with_capacity(self.count() + 1);
        dispatch!(self.level, simd => for unit in &self.basis[from..] {
            let along = dot(simd, unit, column);
            add(column, -along, unit);
            shares.push(along);
        });
        shares
    }

    /// Takes a column in, unless it is redundant, and says whether it did. The target gains `start`
    /// times the column, so its coefficient counts from 0 where the residual counts from `start`.
    pub(crate) fn push(&mut self, mut column: Vec<Block>, start: f64) -> bool {
        let length = self.dot(&column, &column);
        let mut entries = self.project_out(&mut column, 0);
        if self.dot(&column, &column) < SAFE_SHARE * length {
            let again = self.project_out(&mut column, 0);
            entries.iter_mut().zip(again).for_each(|(entry, more)| *entry += more);
        }
        let outside = self.dot(&column, &column);
        if !outside.is_normal() || outside <= LEAST_NEW_SHARE * length {
            return false;
        }
        let scale = outside.sqrt().recip();
        column.iter_mut().for_each(|block| update(block, |_, value| value * scale));
        let along = self.dot(&column, &self.residual);
        dispatch!(self.level, _ => add(&mut self.residual, -along, &column));
        entries.push(outside.sqrt());
        self.projected.push(along);
        self.projected.iter_mut().zip(&entries).for_each(|(own, entry)| *own += start * entry);
        self.basis.push(column);
        self.triangle.push(entries);
        true
    }

    /// Takes out the column at this place, and restores the triangle by Givens rotations.
    pub(crate) fn remove(&mut self, place: usize) {
        self.triangle.remove(place);
        for i in place..self.triangle.len() {
            let (a, b) = (self.triangle[i][i], self.triangle[i][i + 1]);
            let (cos, sin) = (a / a.hypot(b), b / a.hypot(b));
            let turned = |u: f64, v: f64| (cos * u + sin * v, cos * v - sin * u);
            for column in self.triangle[i..].iter_mut().chain([&mut self.projected]) {
                (column[i], column[i + 1]) = turned(column[i], column[i + 1]);
            }
            self.triangle[i].pop();
            let (first, second) = self.basis.split_at_mut(i + 1);
            let [first, second] = [&mut first[i], &mut second[0]].map(|own| values_mut(own));
            first.iter_mut().zip(second).for_each(|(u, v)| (*u, *v) = turned(*u, *v));
        }
        if let Some((unit, along)) = self.basis.pop().zip(self.projected.pop()) {
            dispatch!(self.level, _ => add(&mut self.residual, along, &unit));
        }
    }

    pub(crate) fn coefficients(&self) -> Vec<f64> {
        back_substituted(&self.triangle, self.projected.clone())
    }

    /// For each column, by how much the sum of squares would rise without it: βⱼ²/(XᵀX)⁻¹ⱼⱼ.
    pub(crate) fn rises(&self) -> Vec<f64> {
        let mut variances = vec![0.0; self.count()];
        for j in 0..self.count() {
            let inverse =
                back_substituted(&self.triangle, (0..=j).map(|i| f64::from(i == j)).collect());
            variances.iter_mut().zip(inverse).for_each(|(sum, entry)| *sum += entry * entry);
        }
        self.coefficients()
            .iter()
            .zip(variances)
            .map(|(own, variance)| own * own / variance)
            .collect()
    }
}

fn values_mut(blocks: &mut [Block]) -> &mut [f64] {
    bytemuck::cast_slice_mut(blocks)
}

#[inline(always)]
fn add(column: &mut [Block], multiple: f64, other: &[Block]) {
    for (block, other) in column.iter_mut().zip(other) {
        update(block, |row, value| multiple.mul_add(other[row], value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linear::blocks;

    #[test]
    fn a_parabola_that_loses_its_square_is_the_regression_line() {
        let column = |values: [f64; 3]| blocks(values.into_iter());
        let mut fit = Stepwise::new(column([1.0, 2.0, 4.0]));
        let columns = [[0.0, 1.0, 4.0], [1.0; 3], [2.0; 3], [0.0, 1.0, 2.0]];
        assert_eq!(columns.map(|own| fit.push(column(own), 0.0)), [true, true, false, true]);
        assert!((fit.rises()[0] - 1.0 / 6.0).abs() < 1e-14);
        fit.remove(0);
        let found = [fit.coefficients(), vec![fit.remaining()]].concat();
        for (found, expected) in found.into_iter().zip([5.0 / 6.0, 1.5, 1.0 / 6.0]) {
            assert!((found - expected).abs() < 1e-14, "{found} is not {expected}");
        }
    }
}
