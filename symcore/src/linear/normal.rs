//! Small least-squares problems, solved through their normal equations.
//!
//! A search solves a million of these, most with under ten unknowns and many of them singular. So
//! the storage is reused, and an unknown that the others make redundant is simply left where it is.

use std::slice;

use fearless_simd::{Level, Simd, dispatch};

use crate::block::Block;
use crate::block::dot;

/// A column with less than this share of its squared length outside the earlier ones is redundant.
const LEAST_NEW_SHARE: f64 = 1e-13;

/// The function `stepᵀ·A·step − 2·bᵀ·step`, where `A = JᵀJ` and `b = Jᵀr`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Quadratic {
    /// Row-major; only the lower triangle is filled.
    a: Vec<f64>,
    b: Vec<f64>,
}

impl Quadratic {
    /// From the columns of `J`, and `r`.
    pub(crate) fn new(columns: &[Vec<Block>], residual: &[Block]) -> Self {
        let mut quadratic = Self::zero(columns.len());
        for (index, residual) in residual.iter().enumerate() {
            let blocks: Vec<Block> = columns.iter().map(|column| column[index]).collect();
            dispatch!(Level::new(), simd => quadratic.add_rows(simd, &blocks, residual));
        }
        quadratic
    }

    /// With these entries of `A`, and at its minimum.
    pub(crate) fn from_curvatures(
        unknowns: usize,
        curvature: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let entry = |place: usize| curvature(place / unknowns, place % unknowns);
        Self { a: (0..unknowns * unknowns).map(entry).collect(), b: vec![0.0; unknowns] }
    }

    pub(crate) fn zero(unknowns: usize) -> Self {
        Self { a: vec![0.0; unknowns * unknowns], b: vec![0.0; unknowns] }
    }

    pub(crate) fn reset(&mut self, unknowns: usize) {
        for (storage, length) in [(&mut self.a, unknowns * unknowns), (&mut self.b, unknowns)] {
            storage.clear();
            storage.resize(length, 0.0);
        }
    }

    #[inline(always)]
    pub(crate) fn add_rows<S: Simd>(&mut self, simd: S, columns: &[Block], residual: &Block) {
        for (i, column) in columns.chunks(1).enumerate() {
            self.b[i] += dot(simd, column, slice::from_ref(residual));
            for (entry, other) in self.a[i * columns.len()..].iter_mut().zip(&columns[..=i]) {
                *entry += dot(simd, column, slice::from_ref(other));
            }
        }
    }

    /// Adds the rows of another.
    pub(crate) fn add(&mut self, other: &Self) {
        let entries = self.a.iter_mut().chain(&mut self.b);
        entries.zip(other.a.iter().chain(&other.b)).for_each(|(own, more)| *own += more);
    }

    pub(crate) fn curvature(&self, i: usize, j: usize) -> f64 {
        self.a[i.max(j) * self.b.len() + i.min(j)]
    }

    /// Its value at a step.
    pub(crate) fn at(&self, step: &[f64]) -> f64 {
        let row = |i: usize| (0..step.len()).map(|j| self.curvature(i, j) * step[j]).sum::<f64>();
        (0..step.len()).map(|i| step[i] * (row(i) - 2.0 * self.b[i])).sum()
    }

    /// Positive where increasing the unknown lowers the function.
    pub(crate) fn descent(&self, i: usize) -> f64 {
        self.b[i]
    }

    /// `ln det(C + D)`, where `C` is `A` scaled to a unit diagonal, and `D` has this diagonal.
    pub(crate) fn log_determinant(&self, diagonal: impl Fn(usize) -> f64) -> f64 {
        let (count, mut solver) = (self.b.len(), Solver::default());
        solver.factor(self, &Vec::from_iter(0..count), &diagonal);
        let pivot = |i: usize| match solver.lower[i * count + i] {
            _ if solver.scale[i] == 0.0 => 1.0 + diagonal(i),
            0.0 => LEAST_NEW_SHARE,
            reciprocal => reciprocal.powi(-2),
        };
        (0..count).map(|i| pivot(i).ln()).sum()
    }

    /// A row of `A⁻¹` for each of the `free` unknowns, with the others held. Redundant ones get huge
    /// entries rather than infinite ones.
    pub(crate) fn inverse(&self, free: &[usize]) -> Vec<Vec<f64>> {
        let mut solver = Solver::default();
        solver.factor(self, free, |_| 10.0 * LEAST_NEW_SHARE);
        let row = |&i: &usize| {
            let mut row = vec![0.0; self.b.len()];
            solver.substitute(free, |j| f64::from(i == j), &mut row);
            row
        };
        free.iter().map(row).collect()
    }
}

/// A Cholesky factorisation of part of a [`Quadratic`], scaled to a unit diagonal.
#[derive(Default)]
pub(crate) struct Solver {
    /// The lower factor, with the reciprocal of each pivot on the diagonal: 0 if it is redundant.
    lower: Vec<f64>,
    scale: Vec<f64>,
    work: Vec<f64>,
}

impl Solver {
    /// Adds to `point` the step in `unknowns` that minimises `quadratic`, with Marquardt's damping
    /// for each unknown. Returns by how much the damped function falls.
    pub(crate) fn step(
        &mut self,
        quadratic: &Quadratic,
        unknowns: &[usize],
        damping: impl Fn(usize) -> f64,
        point: &mut [f64],
    ) -> f64 {
        self.factor(quadratic, unknowns, damping);
        self.substitute(unknowns, |i| quadratic.b[i], point)
    }

    fn factor(
        &mut self,
        quadratic: &Quadratic,
        unknowns: &[usize],
        damping: impl Fn(usize) -> f64,
    ) {
        let n = unknowns.len();
        self.scale.clear();
        self.scale.extend(unknowns.iter().map(|&i| {
            let diagonal = quadratic.curvature(i, i);
            if diagonal.is_normal() { diagonal.sqrt().recip() } else { 0.0 }
        }));
        self.lower.clear();
        self.lower.resize(n * n, 0.0);
        for i in (0..n).filter(|&i| self.scale[i] != 0.0) {
            let (earlier, row) = self.lower.split_at_mut(i * n);
            for (j, other) in earlier.chunks_exact(n).enumerate().filter(|(j, row)| row[*j] != 0.0)
            {
                let entry = quadratic.curvature(unknowns[i], unknowns[j]) * self.scale[i];
                row[j] = (entry * self.scale[j] - inner(&row[..j], other)) * other[j];
            }
            let pivot = 1.0 + damping(unknowns[i]) - inner(&row[..i], row);
            row[i] = if pivot > LEAST_NEW_SHARE { pivot.sqrt().recip() } else { 0.0 };
        }
    }

    fn substitute(
        &mut self,
        unknowns: &[usize],
        b: impl Fn(usize) -> f64,
        point: &mut [f64],
    ) -> f64 {
        let Self { lower, scale, work } = self;
        let n = unknowns.len();
        work.clear();
        for (i, &unknown) in unknowns.iter().enumerate() {
            let row = &lower[i * n..];
            let rest = b(unknown) * scale[i] - inner(work, row);
            work.push(if row[i] == 0.0 { 0.0 } else { rest * row[i] });
        }
        let fall = inner(work, work);
        for i in (0..n).rev() {
            let row = &lower[i * n..];
            let solved = work[i] * row[i];
            point[unknowns[i]] += solved * scale[i];
            work[..i].iter_mut().zip(row).for_each(|(rest, entry)| *rest -= solved * entry);
        }
        fall
    }
}

#[inline(always)]
pub(crate) fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Column;

    fn quadratic(columns: &[[f64; 3]], residual: [f64; 3]) -> Quadratic {
        let blocks = |values: &[f64; 3]| Column::padded(values, 0.0).blocks().to_vec();
        Quadratic::new(&columns.iter().map(blocks).collect::<Vec<_>>(), &blocks(&residual))
    }

    #[test]
    fn redundant_and_empty_columns_stay_where_they_are() {
        let columns = [[1.0; 3], [0.0; 3], [0.0, 1e-40, 2e-40], [2.0; 3]];
        let mut point = [0.0; 4];
        let problem = quadratic(&columns, [1.0, 2.0, 4.0]);
        let fall = Solver::default().step(&problem, &[0, 1, 2, 3], |_| 0.0, &mut point);
        assert!((point[0] - 5.0 / 6.0).abs() < 1e-14 && (point[2] / 1.5e40 - 1.0).abs() < 1e-14);
        assert_eq!([point[1], point[3]], [0.0; 2]);
        assert!((fall - (21.0 - 1.0 / 6.0)).abs() < 1e-12);
    }

    #[test]
    fn the_inverse_is_that_of_the_normal_matrix() {
        let inverse = quadratic(&[[1.0; 3], [0.0, 1.0, 2.0]], [0.0; 3]).inverse(&[0, 1]).concat();
        for (found, expected) in inverse.iter().zip([5.0 / 6.0, -0.5, -0.5, 0.5]) {
            assert!((found - expected).abs() < 1e-10);
        }
    }
}
