//! Where a new direction starts. From a random one, many dimensions hide every bend.

use rand::{RngExt, SeedableRng};

use super::term::{Component, Inputs, Ridge, unit};
use crate::network::matrix::{Matrix, Vector, centred, moments};
use crate::numbers::Rng;

/// The neurons that stay on offer.
const MOST_NEURONS: usize = 512;
/// A start that has lost this often in a row is tried only once in as many turns.
const MOST_LOSSES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Start {
    /// Where the output rises, which shows an odd function.
    Slope,
    /// Where it curves most, which shows an even one.
    Curvature,
    /// Where its errors grow, which shows any other.
    Spread,
    /// Toward a row that is fitted badly, which shows a cluster.
    Row,
    /// Along a neuron of the network, which knows more than the rows can tell in many dimensions.
    Neuron,
}

pub(super) struct Starts {
    /// Each with the turns since it last won.
    all: Vec<(Start, usize)>,
    /// The direction of each neuron on offer.
    neurons: Matrix,
    /// For each, the square of its input without any linear part, scaled to a length of 1.
    bends: Matrix,
    /// The products of those with the residual, with a row for each.
    matches: Matrix,
    rng: Rng,
}

impl Starts {
    /// `neurons` has a direction in each of its columns.
    pub(super) fn new(x: &Inputs, residual: &Matrix, neurons: Matrix, seed: u64) -> Self {
        let squares = |neurons: &Matrix| centred(&(&x.rows * neurons).map(|z| z * z));
        let mut promise = Vec::new();
        for batch in Vec::from_iter(0..neurons.ncols()).chunks(MOST_NEURONS) {
            let bends = of_length_1(squares(&neurons.select_columns(batch)));
            promise.extend(moments(&bends, residual).row_iter().map(|own| own.norm()));
        }
        let mut order = Vec::from_iter(0..neurons.ncols());
        order.sort_by(|&a, &b| promise[b].total_cmp(&promise[a]));
        let neurons = neurons.select_columns(&order[..order.len().min(MOST_NEURONS)]);
        let bends = squares(&neurons);
        let bends = of_length_1(&bends - &x.rows * moments(&x.rows, &bends));

        let mut all = vec![Start::Slope, Start::Curvature, Start::Spread, Start::Row];
        all.extend((!neurons.is_empty()).then_some(Start::Neuron));
        let (all, matches) =
            (all.into_iter().map(|start| (start, 0)).collect(), bends.transpose() * residual);
        Self { all, neurons, bends, matches, rng: Rng::seed_from_u64(seed) }
    }

    /// Is told of a term that leaves the residual.
    pub(super) fn note(&mut self, term: &Component) {
        let overlaps = self.bends.tr_mul(&term.fitted(self.bends.nrows()));
        self.matches.ger(-1.0, &overlaps, &term.output, 1.0);
    }

    /// Is told of a residual that has changed in other ways.
    pub(super) fn review(&mut self, residual: &Matrix) {
        self.matches = self.bends.transpose() * residual;
    }

    /// Gives `host`, or a new term, one more ridge. Of the rivals, that which `judge` rates highest.
    pub(super) fn best(
        &mut self,
        problem: (&Inputs, &Matrix, &Matrix),
        host: Option<Component>,
        judge: impl Fn(&mut Component) -> f64,
    ) -> Component {
        let mut rivals = Vec::new();
        for (place, (start, losses)) in self.all.clone().into_iter().enumerate() {
            if losses < MOST_LOSSES || losses.is_multiple_of(MOST_LOSSES) {
                let mut term = self.started(start, problem, host.clone());
                rivals.push((judge(&mut term), place, term));
            }
            self.all[place].1 += 1;
        }
        let best = rivals.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, place, term) = best.expect("the last winner is always tried");
        self.all[place].1 = 0;
        term
    }

    fn started(
        &mut self,
        start: Start,
        (inputs, residual, linear): (&Inputs, &Matrix, &Matrix),
        host: Option<Component>,
    ) -> Component {
        let Inputs { rows: x, freedom, .. } = inputs;
        // Of a few rows, the one that is fitted worst.
        let rows = [0; 32].map(|_| self.rng.random_range(0..x.nrows()));
        let row = rows[longest_row(&residual.select_rows(&rows))];
        let neuron = longest_row(&self.matches);
        let mut term = host.unwrap_or_else(|| {
            let output = match start {
                Start::Row => residual.row(row).transpose(),
                Start::Neuron => self.matches.row(neuron).transpose(),
                _ => residual.tr_mul(&(residual * residual.row(row).transpose())),
            };
            Component { ridges: Vec::new(), output: unit(output) }
        });

        let target = residual * &term.output - term.fitted(x.nrows());
        let toward_row = x.row(row).transpose().component_mul(freedom);
        // The main axis of the rows under these weights, by power iteration.
        let axis = |weights: Vector| {
            let weights = weights.add_scalar(-weights.mean());
            (0..10).fold(toward_row.clone(), |axis, _| {
                unit(x.tr_mul(&(x * axis).component_mul(&weights)).component_mul(freedom))
            })
        };
        let direction = match start {
            Start::Slope => linear * &term.output + x.tr_mul(&target) / x.nrows() as f64,
            Start::Curvature => axis(target.clone()),
            Start::Spread => axis(target.abs()),
            Start::Row => toward_row,
            Start::Neuron => {
                // Each is offered once.
                self.bends.column_mut(neuron).fill(0.0);
                self.matches.row_mut(neuron).fill(0.0);
                self.neurons.column(neuron).into_owned()
            }
        };
        term.ridges.push(Ridge::new(inputs, direction, &target));
        term
    }
}

fn of_length_1(mut matrix: Matrix) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| _ = column.try_normalize_mut(1e-100));
    matrix
}

/// 0 if there is none.
fn longest_row(matrix: &Matrix) -> usize {
    let squares = matrix.component_mul(matrix).column_sum();
    if squares.is_empty() { 0 } else { squares.imax() }
}
