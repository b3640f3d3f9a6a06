//! How the rows depart from a system: by the noise of measuring, and by a random drift of the states.
//!
//! Drift stands for whatever the rates leave out. It lets a poor system follow the rows, and so show
//! what it lacks. A system that needs none is one whose trajectories explain them.

use super::grid::Grid;
use super::noise::{Errors, LeftOut, RESOLUTION, STRAY_WIDTH, StateNoise};
use crate::noise::{Noise, Tails};
use crate::search::score::{Growth, ROUGH_AS_NOISE};
use crate::statistics::{deviation, mean, median};

/// The error of integrating over an interval, as a share of the noise.
const INTEGRATION_SHARE: f64 = 0.01;
/// How far a starting value may lie from the path, in deviations of its state.
pub(crate) const START_WIDTH: f64 = 3.0;
/// For each state that drifts.
const NATS_FOR_DRIFT: f64 = 6.0;

/// Whatever is kept for each value is in the order of the grid's, and covers the gaps too.
#[derive(Clone)]
pub(crate) struct Scatter {
    /// The deviation of each state over the record.
    pub scales: Vec<f64>,
    /// The states that no measurement gives a scale.
    hidden: Vec<usize>,
    /// The variance that each state gains in a unit of time.
    pub drifts: Vec<f64>,
    /// For each state that was measured.
    noises: Vec<Option<StateNoise>>,
    /// Of a value that is not stray. For a state that was not measured, it is only how closely that
    /// is followed.
    variances: Vec<f64>,
    /// What the weights, the error bars and heavy tails multiply each of those by.
    factors: Vec<f64>,
    pub is_stray: Vec<bool>,
    /// [`START_WIDTH`], unless starts are to be free.
    pub start_width: f64,
    /// What a value counts for as evidence. It is below 1 where the errors are the system's own
    /// misfit, which neighbours share.
    pub worth: f64,
}

impl Scatter {
    /// For a path through the values, all of whose changes are drift. The first `positions` states
    /// follow their velocities.
    pub(crate) fn of_rough(grid: &Grid, path: &[f64], positions: usize) -> Self {
        let states = grid.states;
        let drift = |state: usize| {
            let square = |node| grid.slope(path, node, state).powi(2) * grid.steps[node];
            if state < positions { 0.0 } else { mean(grid.intervals().map(square)) }
        };
        let noise = |state: usize| {
            let values = Vec::from_iter(grid.measured(state).map(|(_, value)| value));
            let bends = values.array_windows().map(|[a, b, c]| (a - 2.0 * b + c).powi(2) / 6.0);
            let variance = if values.len() < 3 { 0.0 } else { median(bends) };
            let variance = grid.promised[state].map_or(variance, |own| own.max(variance));
            let noise =
                StateNoise { growth: Growth::EVEN, unit: 1.0, variance, degrees: None, nats: 0.0 };
            (!values.is_empty()).then_some(noise)
        };
        let mut scatter = Self {
            scales: Vec::new(),
            hidden: (0..states).filter(|&own| grid.is_hidden(own % (states - positions))).collect(),
            drifts: (0..states).map(drift).collect(),
            noises: (0..states).map(noise).collect(),
            variances: Vec::new(),
            factors: grid.variances.clone(),
            is_stray: vec![false; path.len()],
            start_width: START_WIDTH,
            worth: 1.0,
        };
        scatter.rescale(path);
        scatter
    }

    /// For a trajectory whose errors are all noise, and even.
    pub(crate) fn of_trajectory(grid: &Grid, path: &[f64], positions: usize) -> Self {
        let mut scatter = Self::of_rough(grid, path, positions).with_drifts(vec![0.0; grid.states]);
        for (state, noise) in scatter.noises.iter_mut().enumerate() {
            noise.iter_mut().for_each(|own| own.variance = grid.mean_squared_error(path, state));
        }
        // Otherwise the constants would make up for a start, by rescaling a hidden state.
        scatter.start_width *= 100.0;
        scatter.along(path)
    }

    /// A fit may shrink a hidden state at will, and the tolerance for its gaps must shrink with it.
    pub(crate) fn rescale_hidden(&mut self, path: &[f64]) {
        for &state in &self.hidden {
            let values = path.iter().copied().skip(state).step_by(self.noises.len());
            let scale = deviation(values.clone()).max(0.1 * mean(values.map(f64::abs)));
            self.scales[state] = if scale > 1e-60 { scale } else { self.scales[state] };
        }
        if !self.hidden.is_empty() {
            self.spread_over(path);
        }
    }

    /// Takes the scales from another path, as when hidden states have become known.
    pub(crate) fn rescale(&mut self, path: &[f64]) {
        let scale = |state: usize| {
            let values = path.iter().copied().skip(state).step_by(self.noises.len());
            let size = mean(values.clone().map(f64::abs));
            match deviation(values) {
                own if own > 1e-9 * size => own.max(1e-7 * size).max(1e-60),
                _ if size > 1e-60 => size,
                _ => 1.0,
            }
        };
        self.scales = (0..self.noises.len()).map(scale).collect();
        self.spread_over(path);
    }

    /// The same noise and drift, on the path of another grid.
    pub(crate) fn carried_to(&self, grid: &Grid, path: &[f64]) -> Self {
        Self { is_stray: vec![false; path.len()], factors: grid.variances.clone(), ..self.clone() }
            .along(path)
    }

    pub(crate) fn along(mut self, path: &[f64]) -> Self {
        self.spread_over(path);
        self
    }

    fn spread_over(&mut self, path: &[f64]) {
        let noises = || self.noises.iter().zip(&self.scales);
        let shares =
            noises().filter_map(|(noise, scale)| Some(noise.as_ref()?.variance / scale / scale));
        let finest = shares.fold(1.0, f64::min);
        let variance = |(value, (noise, scale)): (&f64, (&Option<StateNoise>, &f64))| {
            let own = noise.map_or(finest * scale * scale, |noise| noise.at(*value));
            own.max((RESOLUTION * scale).powi(2))
        };
        self.variances = path.iter().zip(noises().cycle()).map(variance).collect();
    }

    #[inline(always)]
    pub(crate) fn variance(&self, place: usize) -> f64 {
        if self.is_stray[place] {
            (STRAY_WIDTH * self.scales[place % self.scales.len()]).powi(2)
        } else {
            self.factors[place] * self.variances[place]
        }
    }

    /// The variance at the end of a node's interval, if the value there is not stray.
    #[inline(always)]
    pub(crate) fn variance_after(&self, grid: &Grid, node: usize, state: usize) -> f64 {
        self.variances[(node + usize::from(grid.steps[node] > 0.0)) * grid.states + state]
    }

    /// The variance that a state gains over a node's interval. Errors that neighbours share would
    /// steer the path by even the slight one that stands for the integrator's error.
    #[inline(always)]
    pub(crate) fn wander(&self, grid: &Grid, node: usize, state: usize) -> f64 {
        self.drifts[state] * grid.steps[node]
            + (self.worth * INTEGRATION_SHARE).powi(2) * self.variance_after(grid, node, state)
    }

    /// How closely each interval must be integrated.
    pub(crate) fn tolerances(&self, grid: &Grid) -> Vec<f64> {
        let tolerance = |place: usize| {
            let (node, state) = (place / grid.states, place % grid.states);
            let drift = self.drifts[state] * grid.steps[node];
            INTEGRATION_SHARE * (self.variance_after(grid, node, state) + drift).sqrt()
        };
        (0..self.variances.len()).map(tolerance).collect()
    }

    /// What it costs against even Gaussian noise without drift.
    pub(crate) fn nats(&self) -> f64 {
        let drifting = self.drifts.iter().filter(|drift| **drift > 0.0).count();
        NATS_FOR_DRIFT * drifting as f64
            + self.noises.iter().flatten().map(|noise| noise.nats).sum::<f64>()
    }

    pub(crate) fn with_drifts(self, drifts: Vec<f64>) -> Self {
        Self { drifts, ..self }
    }

    pub(crate) fn is_of_free_run(&self) -> bool {
        self.start_width > START_WIDTH
    }

    pub(crate) fn grows(&self) -> bool {
        self.noises.iter().flatten().any(|noise| noise.growth.degree > 0)
    }

    pub(crate) fn has_drift(&self) -> bool {
        self.drifts.iter().any(|drift| *drift > 0.0)
    }

    /// Whether the errors of a path run on from row to row, as noise does not.
    pub(crate) fn leaves_smooth_errors(&self, grid: &Grid, path: &[f64]) -> bool {
        let (mut changes, mut squares) = (0.0, 0.0);
        for state in 0..grid.states {
            let places = grid.measured(state).map(|(node, _)| node * grid.states + state);
            let error =
                |place: usize| (grid.values[place] - path[place]) / self.variance(place).sqrt();
            for [a, b] in Vec::from_iter(places.map(error)).array_windows() {
                (changes, squares) = (changes + (b - a).powi(2), squares + a * a + b * b);
            }
        }
        changes < ROUGH_AS_NOISE * squares
    }

    /// Whether a state's noise is over twice what its error bars promise.
    pub(crate) fn exceeds_error_bars(&self, grid: &Grid, state: usize) -> bool {
        let both = self.noises[state].zip(grid.promised[state].filter(|promised| *promised > 0.0));
        both.is_some_and(|(noise, promised)| noise.variance > 4.0 * promised)
    }

    /// Whether a state is explained as finely as can be told.
    pub(crate) fn is_exact(&self, state: usize) -> bool {
        let finest = (2.0 * RESOLUTION * self.scales[state]).powi(2);
        self.drifts[state] == 0.0 && self.noises[state].is_none_or(|noise| noise.variance <= finest)
    }

    /// `None` for a state that was not measured.
    pub(crate) fn noise(&self, grid: &Grid, state: usize, is_learned: bool) -> Option<Noise> {
        let is_stray =
            |(node, _): (usize, f64)| f64::from(self.is_stray[node * grid.states + state]);
        let noise @ StateNoise { growth, unit, variance, degrees, .. } = self.noises[state]?;
        let power = 0.5 * f64::from(growth.degree);
        let scale = if growth.degree == 0 { 0.0 } else { variance.sqrt() / unit.powf(power) };
        let strays = mean(grid.measured(state).map(is_stray));
        let tails = if strays > 0.0 {
            Tails::Stray(strays)
        } else {
            degrees.map_or(Tails::Normal, Tails::Student)
        };
        Some(Noise { scale, power, tails, is_learned, ..Noise::even(noise.at(0.0).sqrt()) })
    }

    /// What would suit these errors better. Without `learns_shape`, the noise stays even.
    pub(crate) fn updated(
        &self,
        grid: &Grid,
        path: &[f64],
        left: &LeftOut,
        learns_shape: bool,
    ) -> Self {
        let mut next = self.clone();
        for state in 0..grid.states {
            // MacKay's update, which reaches 0 as fast as any other value.
            let ratio = left.drift_used[state] / left.drift_offered[state];
            next.drifts[state] *= if ratio.is_finite() { ratio } else { 1.0 };
            if self.noises[state].is_some() {
                let places = grid.measured(state).map(|(node, _)| node * grid.states + state);
                let (scale, promised) = (self.scales[state], grid.promised[state]);
                let errors = Errors { grid, places: places.collect(), path, left, scale, promised };
                let mut noise = errors.likeliest(&self.is_stray, self.has_drift(), learns_shape);
                errors.places.iter().for_each(|&place| next.factors[place] = grid.variances[place]);
                if learns_shape {
                    let gaussian = noise;
                    errors.set_aside(&mut noise, &mut next.is_stray);
                    // While a state drifts, its large errors are the system's own.
                    let heavy =
                        (!self.has_drift()).then(|| errors.with_heavy_tails(gaussian)).flatten();
                    if let Some((own, trust)) = heavy {
                        noise = own;
                        for (&place, trust) in errors.places.iter().zip(trust) {
                            (next.is_stray[place], next.factors[place]) =
                                (false, grid.variances[place] / trust);
                        }
                    }
                }
                next.noises[state] = Some(noise);
            }
        }
        next.spread_over(path);
        next
    }
}
