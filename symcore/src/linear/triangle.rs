//! Least squares by Householder reflections, which resolves columns that are nearly parallel, such
//! as the powers of a year.

use fearless_simd::{Level, Simd, dispatch};

use super::blocks;
use super::normal::{Quadratic, inner};
use super::sweep::Sweep;
use crate::block::dot;
use crate::block::{BLOCK, Block};

/// A column with less than this share of its length outside the earlier ones is redundant.
const LEAST_NEW_SHARE: f64 = 2e-14;
/// With less than this share of its square outside them, normal equations lose too many digits.
const SAFE_SHARE: f64 = 1e-5;

/// The factor `R` of `[J r] = Q·R`. It stands in for all the rows that have been added.
pub(crate) struct Triangle {
    /// Column `j` has `j + 1` entries. The last is that of the residual.
    columns: Vec<Vec<f64>>,
}

impl Triangle {
    pub(crate) fn new(unknowns: usize) -> Self {
        Self { columns: (0..=unknowns).map(|column| vec![0.0; column + 1]).collect() }
    }

    /// From the products of the columns of `[J r]`, unless some are nearly dependent.
    pub(crate) fn from_products(products: &Quadratic, unknowns: usize) -> Option<Self> {
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for j in 0..=unknowns {
            let mut own = Vec::with_capacity(j + 1);
            for (i, other) in columns.iter().enumerate() {
                let rest = products.curvature(i, j) - inner(&own, other);
                own.push(if other[i] == 0.0 { 0.0 } else { rest / other[i] });
            }
            let square = products.curvature(j, j);
            own.push(
                Some(square - inner(&own, &own)).filter(|new| *new >= SAFE_SHARE * square)?.sqrt(),
            );
            columns.push(own);
        }
        Some(Self { columns })
    }

    /// Takes the columns of `J` one after another, and then `r`, and leaves them spoilt. Their
    /// squares must be finite.
    pub(crate) fn add_rows(&mut self, blocks: &mut [Block]) {
        dispatch!(Level::new(), simd => self.reflect(simd, blocks));
    }

    #[inline(always)]
    fn reflect<S: Simd>(&mut self, simd: S, blocks: &mut [Block]) {
        let height = blocks.len() / self.columns.len();
        let mut squares = Vec::with_capacity(self.columns.len());
        for column in blocks.chunks(height) {
            squares.push(dot(simd, column, column));
        }
        for j in 0..self.columns.len() {
            let (own, later) = blocks[j * height..].split_at_mut(height);
            let (rest, top) = (dot(simd, own, own), self.columns[j][j]);
            if rest <= LEAST_NEW_SHARE.powi(2) * squares[j] && !later.is_empty() || rest == 0.0 {
                continue;
            }
            let diagonal = -top.mul_add(top, rest).sqrt().copysign(top);
            let head = top - diagonal;
            self.columns[j][j] = diagonal;
            for (column, entries) in later.chunks_mut(height).zip(&mut self.columns[j + 1..]) {
                let multiple = head.mul_add(entries[j], dot(simd, own, column)) / (diagonal * head);
                entries[j] = multiple.mul_add(head, entries[j]);
                for (block, own) in column.iter_mut().zip(&*own) {
                    for row in 0..BLOCK {
                        block[row] = multiple.mul_add(own[row], block[row]);
                    }
                }
            }
        }
    }

    /// Adds the rows of another.
    pub(crate) fn add(&mut self, other: &Self) {
        self.add_part(other, &Vec::from_iter(0..other.unknowns()), |_| 0.0);
    }

    /// The problem in some unknowns alone. Each is held back by a further row, whose entry is
    /// `ridge` times the length of its column.
    pub(crate) fn part(&self, unknowns: &[usize], ridge: impl Fn(usize) -> f64) -> Self {
        let mut part = Self::new(unknowns.len());
        part.add_part(self, unknowns, ridge);
        part
    }

    fn add_part(&mut self, other: &Self, unknowns: &[usize], ridge: impl Fn(usize) -> f64) {
        let has_ridge = unknowns.iter().any(|&unknown| ridge(unknown) != 0.0);
        let rows = other.columns.len() + if has_ridge { unknowns.len() } else { 0 };
        let height = rows.div_ceil(BLOCK);
        let mut blocks = vec![Block::ZERO; height * (unknowns.len() + 1)];
        let sources = unknowns.iter().copied().chain([other.unknowns()]).enumerate();
        for (column, (place, source)) in blocks.chunks_mut(height).zip(sources) {
            let values: &mut [f64] = bytemuck::cast_slice_mut(column);
            values[..=source].copy_from_slice(&other.columns[source]);
            if has_ridge && place < unknowns.len() {
                values[other.columns.len() + place] = ridge(source) * other.length(source);
            }
        }
        self.add_rows(&mut blocks);
    }

    /// Makes problems one, in which each keeps its first `own` unknowns to itself and all share the
    /// others. Each then gives the joint solution and covariance of its unknowns.
    ///
    /// The joint matrix has the shape of an arrow, so this takes time in proportion to their number.
    pub(crate) fn join(problems: &mut [Self], own: usize) {
        let Some(shared) = problems.first().map(|first| first.unknowns() - own) else { return };
        let height = (problems.len() * (shared + 1)).div_ceil(BLOCK);
        let mut blocks = vec![Block::ZERO; height * (shared + 1)];
        for (j, stacked) in blocks.chunks_mut(height).enumerate() {
            let places = bytemuck::cast_slice_mut::<_, f64>(stacked).chunks_mut(shared + 1);
            places.zip(&*problems).for_each(|(rows, problem)| {
                rows[..=j].copy_from_slice(&problem.columns[own + j][own..])
            });
        }
        let mut together = Self::new(shared);
        together.add_rows(&mut blocks);
        for problem in problems {
            let columns = problem.columns[own..].iter_mut().zip(&together.columns);
            columns.for_each(|(column, entries)| column[own..].copy_from_slice(entries));
        }
    }

    /// Up to `count` of these unknowns, each the one that then helps most.
    pub(crate) fn greedy_choice(&self, unknowns: &[usize], count: usize) -> Vec<usize> {
        let dense = |j: usize| {
            let entries = self.columns[j].iter().copied().chain(std::iter::repeat(0.0));
            let length = self.length(j);
            blocks(entries.take(self.columns.len()).map(|entry| entry / length))
        };
        let columns = Vec::from_iter(unknowns.iter().copied().map(dense));
        // The ridge keeps a redundant column from seeming to help by its rounding.
        let mut sweep = Sweep::new(&columns, &dense(self.unknowns())).with_ridge(1e-10);
        for _ in 0..count {
            let open = (0..columns.len()).filter(|own| !sweep.chosen.contains(own));
            let changes = open.map(|own| (sweep.change(own).squares, own));
            let Some((_, best)) = changes.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            sweep.toggle(best);
        }
        sweep.chosen.sort_unstable();
        sweep.chosen.iter().map(|&place| unknowns[place]).collect()
    }

    /// An entry of `JᵀJ`, once the first `free` unknowns are left to follow the others.
    pub(crate) fn curvature(&self, i: usize, j: usize, free: usize) -> f64 {
        inner(&self.columns[i][free..], &self.columns[j][free..])
    }

    fn unknowns(&self) -> usize {
        self.columns.len() - 1
    }

    /// The Euclidean length of an unknown's column.
    pub(crate) fn length(&self, unknown: usize) -> f64 {
        inner(&self.columns[unknown], &self.columns[unknown]).sqrt()
    }

    /// The unknowns that minimise `|J·x − r|²`, and that minimum. In a [`part`](Self::part), one
    /// that earlier ones make redundant gets exactly 0.
    pub(crate) fn solution(&self) -> (Vec<f64>, f64) {
        let (right, left_over) = self.columns[self.unknowns()].split_at(self.unknowns());
        (back_substituted(&self.columns, right.to_vec()), left_over[0].powi(2))
    }

    /// In a [`part`](Self::part), how many unknowns earlier ones do not make redundant.
    pub(crate) fn rank(&self) -> usize {
        (0..self.unknowns()).filter(|&j| self.columns[j][j] != 0.0).count()
    }

    /// By how much `|r|²` falls at that minimum.
    pub(crate) fn fall(&self) -> f64 {
        let right = &self.columns[self.unknowns()][..self.unknowns()];
        inner(right, right)
    }

    /// The rows of a matrix `L` with `L·Lᵀ = (JᵀJ)⁻¹`, each without its trailing zeros.
    pub(crate) fn inverse_root(&self) -> Vec<Vec<f64>> {
        let mut rows = vec![Vec::new(); self.unknowns()];
        for j in (0..self.unknowns()).rev() {
            let column =
                back_substituted(&self.columns, (0..=j).map(|i| f64::from(i == j)).collect());
            rows.iter_mut().zip(column).for_each(|(row, entry)| row.push(entry));
        }
        rows
    }
}

/// Solves `R·x = right`, for the columns of an upper triangle. A diagonal of 0 gives 0.
pub(super) fn back_substituted(columns: &[Vec<f64>], mut right: Vec<f64>) -> Vec<f64> {
    for (j, column) in columns[..right.len()].iter().enumerate().rev() {
        let value = if column[j] == 0.0 { 0.0 } else { right[j] / column[j] };
        right[..j].iter_mut().zip(column).for_each(|(rest, entry)| *rest -= value * entry);
        right[j] = value;
    }
    right
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Column;

    fn triangle(columns: &[[f64; 3]]) -> Triangle {
        let block = |values: &[f64; 3]| Column::padded(values, 0.0).blocks()[0];
        let mut triangle = Triangle::new(columns.len() - 1);
        triangle.add_rows(&mut Vec::from_iter(columns.iter().map(block)));
        triangle
    }

    #[test]
    fn a_line_through_unix_times_keeps_its_slope() {
        let times = [1.7e9, 1.7e9 + 1.0, 1.7e9 + 2.0];
        let whole = triangle(&[[1.0; 3], [2.0; 3], times, [1.0, 2.0, 4.0]]);
        let (solution, squares) = whole.part(&[0, 1, 2], |_| 0.0).solution();
        assert_eq!(solution[1], 0.0);
        assert!((solution[2] - 1.5).abs() < 1e-5 && (squares - 1.0 / 6.0).abs() < 1e-5);
    }

    #[test]
    fn joined_lines_share_a_slope_and_keep_their_intercepts() {
        let line = |y: [f64; 3]| triangle(&[[1.0; 3], [0.0, 1.0, 2.0], y]);
        let mut lines = [line([0.0, 1.0, 2.0]), line([10.0, 13.0, 16.0])];
        Triangle::join(&mut lines, 1);
        for (line, intercept) in lines.iter().zip([-1.0, 11.0]) {
            let ((solution, squares), root) = (line.solution(), line.inverse_root());
            assert!(
                (solution[0] - intercept).abs() + (solution[1] - 2.0).abs() + (squares - 4.0).abs()
                    < 1e-12
            );
            // The slope has the variance 1/4, and each intercept that and 1/3 for its mean.
            assert!(
                (inner(&root[0], &root[0]) - 7.0 / 12.0).abs()
                    + (inner(&root[1], &root[1]) - 0.25).abs()
                    < 1e-14
            );
        }
    }

    #[test]
    fn twice_the_rows_halve_the_variances() {
        let columns = [[1.0; 3], [0.0, 1.0, 2.0], [0.0; 3]];
        let mut twice = triangle(&columns);
        twice.add(&triangle(&columns));
        for (row, expected) in twice.inverse_root().iter().zip([5.0 / 12.0, 0.25]) {
            assert!((inner(row, row) - expected).abs() < 1e-14);
        }
    }
}
