//! Noise that is larger in some groups than in others.

use crate::search::problem::Group;
use crate::statistics::median;

/// A group's own rows are set against this many that have the typical size of noise.
const TYPICAL_ROWS: f64 = 2.0;

/// The variance of each group, over that of a typical one.
#[derive(Clone)]
pub(crate) struct Sizes {
    pub of_groups: Vec<f64>,
    pub(super) of_rows: Vec<f64>,
    /// What they cost against one size for all.
    pub(super) nats: f64,
}

impl Sizes {
    /// From the squared errors that a fit of `own` constants to each group has left.
    pub(super) fn new(squares: &[f64], groups: &[Group], own: usize) -> Self {
        let spare = |group: &Group| group.places.len().saturating_sub(own) as f64;
        let logarithm = |group: &Group| {
            (group.places.iter().map(|&row| squares[row]).sum::<f64>() / spare(group).max(1.0)).ln()
        };
        let logarithms = Vec::from_iter(groups.iter().map(logarithm));
        let typical = median(logarithms.iter().copied());
        let variance = |(group, own): (&Group, &f64)| {
            ((own - typical) * spare(group) / (spare(group) + TYPICAL_ROWS)).exp()
        };
        let of_groups = Vec::from_iter(groups.iter().zip(&logarithms).map(variance));
        let mut of_rows = vec![1.0; squares.len()];
        for (group, &variance) in groups.iter().zip(&of_groups) {
            group.places.iter().for_each(|&row| of_rows[row] = variance);
        }
        // The Occam factor of a deviation that might have been off by a factor of e.
        let nats = groups
            .iter()
            .map(|group| 0.5 * (1.0 + (2.0 * group.places.len() as f64).ln_1p()))
            .sum();
        Self { of_groups, of_rows, nats }
    }
}
