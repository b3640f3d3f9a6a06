//! Finds the few columns that explain a target best, by a beam search that both adds and drops.

use fearless_simd::{Level, dispatch};
use rustc_hash::FxHashSet;

use crate::block::Block;
use crate::block::dot;
use crate::dynamics::shooting::add_multiple;

/// The subsets of each size that are followed up.
const BEAM: usize = 8;
/// A larger subset gains no column, and only its best part is followed up.
const MOST_GROWN: usize = 8;
const MOST_EXPANSIONS: usize = 300;
/// A coefficient is expected to be near 1, and is held back as if it could be up to about 30.
const RIDGE: f64 = 1e-3;
/// A column with less than this share of its square outside the others adds nothing.
const LEAST_NEW_SHARE: f64 = 1e-13;

#[derive(Clone)]
pub(super) struct Subset {
    /// In increasing order.
    pub members: Vec<usize>,
    /// Half the squared errors, with the costs and the Occam factor of the coefficients.
    pub nats: f64,
    is_expanded: bool,
}

pub(super) struct Regression<'a> {
    /// The candidates, the target, and then the columns that every fit has.
    columns: Vec<&'a [Block]>,
    costs: Vec<f64>,
    /// The products of a column with all others, once those of every fit are taken out.
    products: Vec<Vec<f64>>,
    squares: Vec<f64>,
    /// The squares before that, which rounding errors are in proportion to.
    lengths: Vec<f64>,
    /// The rows of the Cholesky factor for the columns of every fit.
    taken_out: Vec<Vec<f64>>,
}

impl<'a> Regression<'a> {
    pub(super) fn new(
        candidates: Vec<&'a [Block]>,
        costs: Vec<f64>,
        target: &'a [Block],
        always: &[&'a [Block]],
    ) -> Self {
        let columns = [&candidates[..], &[target], always].concat();
        let square = |column: &&[Block]| dispatch!(Level::new(), simd => dot(simd, column, column));
        let lengths = Vec::from_iter(columns.iter().map(square));
        let products = vec![Vec::new(); columns.len()];
        let (squares, taken_out) = (lengths.clone(), Vec::new());
        let mut regression = Self { columns, costs, products, squares, lengths, taken_out };
        let always = Vec::from_iter(regression.costs.len() + 1..regression.columns.len());
        for (&column, row) in always.iter().zip(regression.gram_rows(&always)) {
            let mut row = regression.projected(column, row);
            if row[column] > 1e3 * LEAST_NEW_SHARE * regression.lengths[column] {
                let scale = row[column].sqrt().recip();
                row.iter_mut().for_each(|entry| *entry *= scale);
                regression.squares.iter_mut().zip(&row).for_each(|(own, x)| *own -= x * x);
                regression.taken_out.push(row);
            }
        }
        regression
    }

    /// The products of some columns with all. One pass serves them together, since all columns do not
    /// fit in the cache.
    fn gram_rows(&self, wanted: &[usize]) -> Vec<Vec<f64>> {
        let mut rows = vec![Vec::new(); wanted.len()];
        dispatch!(Level::new(), simd => {
            for other in self.columns.iter().take_while(|_| !wanted.is_empty()) {
                for (row, &column) in rows.iter_mut().zip(wanted) {
                    row.push(dot(simd, self.columns[column], other));
                }
            }
        });
        rows
    }

    /// Such a row, once the columns that are always there have been taken out.
    fn projected(&self, column: usize, mut row: Vec<f64>) -> Vec<f64> {
        self.taken_out.iter().for_each(|other| add_multiple(&mut row, -other[column], other));
        row
    }

    fn know(&mut self, columns: &[usize]) {
        let mut unknown = [columns, &[self.costs.len()]].concat();
        unknown.retain(|&column| self.products[column].is_empty());
        for (&column, row) in unknown.iter().zip(self.gram_rows(&unknown)) {
            self.products[column] = self.projected(column, row);
        }
    }

    /// The best subsets of each size, starting from none and from these.
    pub(super) fn search(&mut self, mut start: Vec<usize>) -> Vec<Vec<Subset>> {
        start.sort_unstable();
        let mut levels = vec![Vec::<Subset>::new(); MOST_GROWN.max(start.len()) + 2];
        let mut seen = FxHashSet::default();
        let mut offer = |levels: &mut [Vec<Subset>], members: Vec<usize>, nats: f64| {
            let room = if members.len() > MOST_GROWN { 1 } else { BEAM };
            let level = &mut levels[members.len()];
            let place = level.partition_point(|own| own.nats <= nats);
            if place < room && nats.is_finite() && seen.insert(members.clone()) {
                level.insert(place, Subset { members, nats, is_expanded: false });
                level.truncate(room);
            }
        };
        for members in [Vec::new(), start] {
            let nats = self.fit(&members).0;
            offer(&mut levels, members, nats);
        }
        for _ in 0..MOST_EXPANSIONS {
            // The best of each size goes before the second best of any.
            let waiting = levels.iter_mut().flat_map(|level| level.iter_mut().enumerate());
            let next = waiting.filter(|(_, own)| !own.is_expanded).min_by_key(|(rank, _)| *rank);
            let Some((_, subset)) = next else { break };
            subset.is_expanded = true;
            let (members, nats) = (subset.members.clone(), subset.nats);
            for dropped in 0..members.len() {
                let fewer = [&members[..dropped], &members[dropped + 1..]].concat();
                let nats = self.fit(&fewer).0;
                offer(&mut levels, fewer, nats);
            }
            if members.len() < MOST_GROWN {
                for more in self.additions(&members, nats) {
                    offer(&mut levels, more.members, more.nats);
                }
            }
        }
        levels
    }

    /// The nats and the coefficients.
    pub(super) fn fit(&mut self, members: &[usize]) -> (f64, Vec<f64>) {
        self.know(members);
        let (change, coefficients) = self.solve(members, |a, b| self.products[a][b]);
        (0.5 * self.squares[self.costs.len()] + change, coefficients)
    }

    /// For each group of columns, how it would change the nats of `members`, and its coefficients.
    pub(super) fn with_each(
        &mut self,
        members: &[usize],
        groups: &[Vec<usize>],
    ) -> Vec<(f64, Vec<f64>)> {
        let rows = self.factor(members);
        let product = |a: usize, b: usize| {
            let whole =
                dispatch!(Level::new(), simd => dot(simd, self.columns[a], self.columns[b]));
            whole - self.taken_out.iter().chain(&rows).map(|row| row[a] * row[b]).sum::<f64>()
        };
        groups.iter().map(|group| self.solve(group, product)).collect()
    }

    /// The rows of the Cholesky factor for some columns.
    fn factor(&mut self, members: &[usize]) -> Vec<Vec<f64>> {
        self.know(members);
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for &member in members {
            let mut row = self.products[member].clone();
            rows.iter().for_each(|earlier| add_multiple(&mut row, -earlier[member], earlier));
            let scale = self.pivot(member, row[member]).sqrt().recip();
            row.iter_mut().for_each(|entry| *entry *= scale);
            rows.push(row);
        }
        rows
    }

    /// The change in nats and the coefficients, for columns that have these products.
    fn solve(&self, members: &[usize], product: impl Fn(usize, usize) -> f64) -> (f64, Vec<f64>) {
        let (target, count) = (self.costs.len(), members.len());
        let (mut nats, mut rows) = (0.0, Vec::<Vec<f64>>::new());
        for (place, &member) in members.iter().enumerate() {
            let all = members.iter().chain([&target]);
            let mut row = Vec::from_iter(all.map(|&other| product(member, other)));
            rows.iter().for_each(|earlier| add_multiple(&mut row, -earlier[place], earlier));
            let pivot = self.pivot(member, row[place]);
            row[place] = pivot;
            row.iter_mut().for_each(|entry| *entry /= pivot.sqrt());
            nats += self.costs[member] + 0.5 * (pivot.ln_1p() - row[count].powi(2));
            rows.push(row);
        }
        let mut coefficients = vec![0.0; count];
        for (place, row) in rows.iter().enumerate().rev() {
            let later: f64 = (place + 1..count).map(|own| row[own] * coefficients[own]).sum();
            coefficients[place] = (row[count] - later) / row[place];
        }
        (nats, coefficients)
    }

    fn pivot(&self, column: usize, left_over: f64) -> f64 {
        left_over.max(0.0) + RIDGE + LEAST_NEW_SHARE * self.lengths[column]
    }

    /// The best subsets with one further column.
    fn additions(&mut self, members: &[usize], nats: f64) -> Vec<Subset> {
        let (target, rows) = (self.costs.len(), self.factor(members));
        let (mut outside, mut along) = (self.squares.clone(), self.products[target].clone());
        for row in &rows {
            outside.iter_mut().zip(row).for_each(|(own, entry)| *own -= entry * entry);
            add_multiple(&mut along, -row[target], row);
        }
        let mut best: Vec<(usize, f64)> = Vec::new();
        for column in 0..target {
            let pivot = self.pivot(column, outside[column]);
            let hope = self.costs[column] - 0.5 * along[column].powi(2) / pivot;
            let is_new = pivot > 30.0 * self.pivot(column, 0.0) && !members.contains(&column);
            if is_new && best.get(BEAM - 1).is_none_or(|last| hope < last.1) {
                let change = hope + 0.5 * pivot.ln_1p();
                best.insert(best.partition_point(|own| own.1 <= change), (column, change));
                best.truncate(BEAM);
            }
        }
        let subset = |(column, change): (usize, f64)| {
            let mut members = members.to_vec();
            members.insert(members.partition_point(|own| *own < column), column);
            Subset { members, nats: nats + change, is_expanded: false }
        };
        best.into_iter().map(subset).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linear::blocks;

    #[test]
    fn a_column_that_mimics_the_sum_of_two_does_not_hide_them() {
        let column = |of: fn(f64) -> f64| blocks((0..50).map(|row| 100.0 * of(f64::from(row))));
        let [first, second, mimic, held] =
            [f64::sin, f64::cos, |x: f64| x.sin() + x.cos() + 0.1 * (3.0 * x).sin(), |_| 1.0]
                .map(column);
        let target = column(|x| 1.1 * x.sin() + 0.9 * x.cos() + 5.0);
        let mut regression =
            Regression::new(vec![&mimic, &first, &second], vec![3.0; 3], &target, &[&held]);
        let levels = regression.search(Vec::new());
        assert_eq!((&levels[1][0].members[..], &levels[2][0].members[..]), (&[0][..], &[1, 2][..]));
        let (nats, coefficients) = regression.fit(&[1, 2]);
        assert!((nats - levels[2][0].nats).abs() < 1e-6 && nats < levels[3][0].nats);
        assert!((coefficients[0] - 1.1).abs() < 1e-6 && (coefficients[1] - 0.9).abs() < 1e-6);
    }
}
