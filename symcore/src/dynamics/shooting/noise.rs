//! Learns the noise of one state, from how the other values predict each of its own.

use std::f64::consts::TAU;

use super::grid::Grid;
use crate::noise::Tails;
use crate::numbers::sum_of_logs;
use crate::search::score::{Growth, LARGE_SHARE, Standardised, TailFit};

/// No noise counts as smaller than this share of a state's deviation.
pub(super) const RESOLUTION: f64 = 1e-6;
/// A stray value lies about this many of the state's deviations away.
pub(super) const STRAY_WIDTH: f64 = 3.0;

/// The noise of one state.
#[derive(Clone, Copy)]
pub(super) struct StateNoise {
    pub growth: Growth,
    /// What the growth takes as 1.
    pub unit: f64,
    pub variance: f64,
    /// Of Student's t, if its tails are heavy.
    pub degrees: Option<f64>,
    pub nats: f64,
}

/// How each value compares with what all others predict.
pub(crate) struct LeftOut {
    pub errors: Vec<f64>,
    /// The variance of that prediction.
    pub doubts: Vec<f64>,
    /// For each state, the squared drift that the path took, and what it was expected to take.
    pub drift_used: Vec<f64>,
    pub drift_offered: Vec<f64>,
}

impl LeftOut {
    pub(super) fn new(grid: &Grid) -> Self {
        let (values, states) = (vec![0.0; grid.values.len()], vec![0.0; grid.states]);
        Self {
            errors: values.clone(),
            doubts: values,
            drift_used: states.clone(),
            drift_offered: states,
        }
    }
}

impl StateNoise {
    pub(super) fn at(&self, value: f64) -> f64 {
        self.variance * self.growth.variance(value / self.unit)
    }
}

/// Those of one state.
pub(super) struct Errors<'a> {
    pub grid: &'a Grid,
    pub places: Vec<usize>,
    pub path: &'a [f64],
    pub left: &'a LeftOut,
    pub scale: f64,
    /// As in the grid. With it, the user has said how the noise varies.
    pub promised: Option<f64>,
}

impl Errors<'_> {
    /// The noise that best predicts each value from the others.
    pub(super) fn likeliest(
        &self,
        is_stray: &[bool],
        has_drift: bool,
        learns_shape: bool,
    ) -> StateNoise {
        let grid = self.grid;
        let kept = || self.places.iter().copied().filter(|&place| !is_stray[place]);
        let mut sizes = Vec::from_iter(kept().map(|i| grid.values[i].abs()).filter(|x| *x > 0.0));
        sizes.extend(sizes.is_empty().then_some(self.scale));
        sizes.sort_unstable_by(f64::total_cmp);
        let unit = sizes[sizes.len() / 2];
        let [smallest, small] = [0, sizes.len() / 10].map(|place| (sizes[place] / unit).max(1e-12));

        // In units of the state's deviation, so that no power of them overflows.
        let squares = Vec::from_iter(kept().map(|i| (self.left.errors[i] / self.scale).powi(2)));
        let doubts = kept().map(|i| self.left.doubts[i] / self.scale.powi(2) + RESOLUTION.powi(2));
        let doubts = Vec::from_iter(doubts);
        let fitted = |growth: Growth| {
            let shape = Vec::from_iter(
                kept().map(|i| grid.variances[i] * growth.variance(self.path[i] / unit)),
            );
            let (variance, nats) = added_variance(&squares, &doubts, &shape);
            let variance = (variance * self.scale.powi(2)).max(self.promised.unwrap_or(0.0));
            (
                StateNoise { growth, unit, variance, degrees: None, nats: growth.nats },
                nats + growth.nats,
            )
        };
        let others = Growth::uneven(smallest, small, false)
            .filter(|_| learns_shape && self.promised.is_none())
            .map(fitted);
        // A path that drifts keeps to the values, so noise as large as they are would foretell them.
        let others =
            others.filter(|(noise, _)| !has_drift || noise.at(unit) < (LARGE_SHARE * unit).powi(2));
        others.fold(fitted(Growth::EVEN), |best, own| if own.1 < best.1 { own } else { best }).0
    }

    /// That of the error with which the other values predict one.
    fn variance(&self, noise: &StateNoise, place: usize) -> f64 {
        let own = self.grid.variances[place] * noise.at(self.path[place]);
        self.left.doubts[place] + own.max((RESOLUTION * self.scale).powi(2))
    }

    /// The same noise as Student's t, if that is likelier than a Gaussian with or without stray
    /// values. It comes with what each value then counts for.
    pub(super) fn with_heavy_tails(&self, noise: StateNoise) -> Option<(StateNoise, Vec<f64>)> {
        let variances =
            Vec::from_iter(self.places.iter().map(|&place| self.variance(&noise, place)));
        let squares = self
            .places
            .iter()
            .zip(&variances)
            .map(|(&place, own)| self.left.errors[place].powi(2) / own);
        let errors = Standardised::new(noise.growth, squares.collect(), variances);
        let as_stray = |row: usize| {
            let wide = (STRAY_WIDTH * self.scale).powi(2) / errors.variances[row];
            (row, 0.5 * ((TAU * wide).ln() + errors.squares[row] / wide))
        };
        let least = self.promised.map_or(0.0, |own| own / noise.variance);
        let fit = TailFit::likeliest(
            &errors,
            &Vec::from_iter((0..self.places.len()).map(as_stray)),
            least,
        )?;
        let Tails::Student(degrees) = fit.tails else { return None };
        let (variance, nats) =
            (fit.variance * noise.variance, noise.nats + fit.nats_beyond_weights());
        Some((StateNoise { variance, degrees: Some(degrees), nats, ..noise }, fit.trust()))
    }

    /// A stray value stands alone. A run of large errors is the system's own.
    pub(super) fn set_aside(&self, noise: &mut StateNoise, is_stray: &mut [bool]) {
        let (count, wide) = (self.places.len(), (STRAY_WIDTH * self.scale).powi(2));
        let known = self.places.iter().filter(|&&place| is_stray[place]).count();
        let odds = |strays: usize| ((count + 20) as f64 / (strays + 1) as f64).ln();
        let saving = |&place: &usize| {
            let (square, doubt) = (self.left.errors[place].powi(2), self.left.doubts[place]);
            let own = self.variance(noise, place);
            let nats = |variance: f64| 0.5 * (square / variance + variance.ln());
            if square < 9.0 * own { 0.0 } else { nats(own) - nats(doubt + wide) - odds(known) }
        };
        let savings = Vec::from_iter(self.places.iter().map(saving));
        let mut strays = 0;
        for (index, &place) in self.places.iter().enumerate() {
            let neighbours = [index.wrapping_sub(1), index + 1].map(|own| savings.get(own));
            let rival = neighbours.into_iter().flatten().copied().fold(0.0, f64::max);
            is_stray[place] = savings[index] > rival && 4 * strays < count;
            if is_stray[place] {
                (noise.nats, strays) = (noise.nats + odds(strays), strays + 1);
            }
        }
    }
}

/// The multiple of `shape` to add to the `doubts` so that these squared errors are likeliest, by
/// Fisher's scoring, and their nats then.
fn added_variance(squares: &[f64], doubts: &[f64], shape: &[f64]) -> (f64, f64) {
    let rows = || squares.iter().zip(doubts).zip(shape);
    let mut multiple = squares.iter().sum::<f64>() / shape.iter().sum::<f64>().max(1e-300);
    for _ in 0..4 {
        let (mut excess, mut total) = (0.0, 1e-300);
        for ((square, doubt), shape) in rows() {
            let weight = shape / (doubt + multiple * shape).powi(2);
            (excess, total) = (excess + weight * (square - doubt), total + weight * shape);
        }
        multiple = f64::max(excess / total, 0.1 * multiple);
    }
    let variances = Vec::from_iter(rows().map(|((_, doubt), shape)| doubt + multiple * shape));
    let fit: f64 = squares.iter().zip(&variances).map(|(square, own)| square / own).sum();
    (multiple, 0.5 * (fit + sum_of_logs(&variances)))
}
