//! The rows that a system is fitted to, in order of time.

use std::ops::Range;

use crate::dynamics::signal::Signal;
use crate::statistics::{deviation, mean};

/// Its *nodes* are rows in order of time. Each *stretch* of them has a start of its own.
#[derive(Clone)]
pub(crate) struct Grid {
    pub states: usize,
    /// The row of the record at each node.
    pub rows: Vec<usize>,
    pub times: Vec<f64>,
    /// The time to the next node, and 0 at the end of a stretch.
    pub steps: Vec<f64>,
    /// Each state at each node, or NaN where it was not measured.
    pub values: Vec<f64>,
    /// For each value, the variance of its noise over that of a typical one, as the user gave it.
    pub variances: Vec<f64>,
    /// For each state with weights or error bars, the variance that they promise for a typical value.
    /// Weights promise 0.
    pub promised: Vec<Option<f64>>,
    /// For each forcing and node, a cubic in the share of the step.
    pub forcings: Vec<Vec<[f64; 4]>>,
    /// The nodes of each stretch, and its run.
    pub stretches: Vec<(Range<usize>, usize)>,
    /// The first nodes of the stretches that begin only because their run is too long.
    pub cuts: Vec<usize>,
    /// The starting values that were given, each with its place among the values, in rising order.
    pub fixed: Vec<(usize, f64)>,
}

impl Grid {
    pub(crate) fn nodes(&self) -> usize {
        self.rows.len()
    }

    /// The nodes at which a state was measured, with its values there.
    pub(crate) fn measured(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let values = self.values.iter().copied().skip(state).step_by(self.states);
        values.enumerate().filter(|(_, value)| !value.is_nan())
    }

    /// Of a path in one state. It is 0 if that was not measured.
    pub(crate) fn mean_squared_error(&self, path: &[f64], state: usize) -> f64 {
        mean(
            self.measured(state)
                .map(|(node, value)| (value - path[node * self.states + state]).powi(2)),
        )
    }

    /// The mean of a path's R² over the states that were measured.
    pub(crate) fn r_squared(&self, path: &[f64]) -> f64 {
        let own = |state: usize| {
            let spread = deviation(self.measured(state).map(|(_, value)| value));
            (spread > 0.0).then(|| 1.0 - self.mean_squared_error(path, state) / spread.powi(2))
        };
        mean((0..self.states).filter_map(own))
    }

    pub(crate) fn is_fixed(&self, place: usize) -> bool {
        self.fixed.binary_search_by_key(&place, |own| own.0).is_ok()
    }

    pub(crate) fn is_hidden(&self, state: usize) -> bool {
        self.measured(state).next().is_none()
    }

    /// The number of values that were measured.
    pub(crate) fn count(&self) -> usize {
        self.values.iter().filter(|value| !value.is_nan()).count()
    }

    /// The nodes that have a next one.
    pub(crate) fn intervals(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes()).filter(|&node| self.steps[node] > 0.0)
    }

    /// How fast a state of a path changes from a node to the next.
    pub(crate) fn slope(&self, path: &[f64], node: usize, state: usize) -> f64 {
        let place = node * self.states + state;
        (path[place + self.states] - path[place]) / self.steps[node]
    }

    pub(crate) fn forcing(&self, forcing: usize, node: usize, share: f64) -> f64 {
        let [a, b, c, d] = self.forcings[forcing][node];
        a + share * (b + share * (c + share * d))
    }

    /// The measured values with their gaps bridged. The first `positions` states have the next as
    /// their velocities, and any other that was never measured is 0.
    pub(crate) fn bridged(&self, positions: usize) -> Vec<f64> {
        let (mut path, states) = (self.values.clone(), self.states);
        for state in 0..states {
            let typical = mean(self.measured(state).map(|(_, value)| value));
            for (nodes, _) in &self.stretches {
                let point = |node: usize| (self.times[node], self.values[node * states + state]);
                let signal = Signal::new(nodes.clone().map(point));
                for node in nodes.clone() {
                    path[node * states + state] = match state.checked_sub(positions) {
                        Some(position) if position < positions && nodes.len() > 1 => {
                            self.slope(&path, node.min(nodes.end - 2), position)
                        }
                        _ => signal.as_ref().map_or(typical, |own| own.at(self.times[node])),
                    };
                }
            }
        }
        path
    }
}
