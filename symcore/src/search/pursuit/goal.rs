//! What a pursuit's formula should equal, and how hard it tries.

use rand::RngExt;

use super::dictionary::usual_size;
use crate::numbers::Rng;
use crate::statistics::median;

/// The fewest and the most products that one core screens for each cost of their first factor.
const PAIRS: [f64; 2] = [800.0, 40_000.0];

/// No one way to weigh the rows suits both a law that spans decades and one with poles. And most
/// laws gain more from many narrow screenings than from a wide one. So chance decides those.
pub(super) struct Goal {
    pub values: Vec<f64>,
    /// Makes each row's error a relative error of the target.
    pub scales: Vec<f64>,
    /// A row counts for less from this many times the median error on.
    pub tolerance: f64,
    pub pairs: usize,
}

impl Goal {
    pub(super) fn new(values: Vec<f64>, root_weights: &[f64], rng: &mut Rng) -> Self {
        let share = [0.03, 0.3, 0.3, 3.0, 30.0][rng.random_range(0..5)];
        let usual = usual_size(&values);
        let typical = median(root_weights.iter().copied());
        let scale = |(value, root): (&f64, &f64)| {
            root / typical * (1.0 + share) / (share * value.abs() + usual)
        };
        Self {
            scales: values.iter().zip(root_weights).map(scale).collect(),
            values,
            tolerance: [3.0, 8.0, 20.0][rng.random_range(0..3)],
            // Each doubling is half as likely, and so takes as much of the time.
            pairs: (PAIRS[0] / rng.random_range(PAIRS[0] / PAIRS[1]..1.0)) as usize,
        }
    }
}
