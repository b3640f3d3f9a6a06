//! The rows nearest to a row. Noise ignores them, and anything smooth agrees with them.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::data::{Column, Sample, range};

const NEAREST: usize = 5;
/// A longer table is thinned to about this many rows, among which neighbours are looked for.
const MOST_ROWS: usize = 1 << 14;
/// With this many inputs, no row is near another anyway.
const MOST_INPUTS: usize = 128;
/// The rows on which roughness is measured.
const PROBED_ROWS: usize = 192;
/// A smooth function of one or two inputs would otherwise count for too little to pay for any law.
pub(crate) const FEWEST_INDEPENDENT_ROWS: usize = 40;

pub(crate) struct Neighbours {
    /// Each input that varies, and the reciprocal of its range.
    columns: Vec<(Column, f64)>,
    rows: usize,
    /// Few rows are ever asked about.
    known: Mutex<FxHashMap<usize, Vec<usize>>>,
}

impl Neighbours {
    pub(crate) fn new(sample: &Sample, inputs: &[usize]) -> Self {
        let scaled = |&input: &usize| {
            let (low, high) = range(&sample.inputs[input]);
            (high > low).then(|| (sample.inputs[input].clone(), (high - low).recip()))
        };
        let columns = inputs.iter().filter_map(scaled).take(MOST_INPUTS).collect();
        Self { columns, rows: sample.rows(), known: Mutex::default() }
    }

    /// One less the correlation between neighbours: about 1 for noise, and 0 for a smooth function.
    pub(crate) fn roughness(&self, values: &[f64]) -> f64 {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let (mut steps, mut spread) = (0.0, 0.0);
        for row in (0..self.rows).step_by(self.rows.div_ceil(PROBED_ROWS)) {
            let nearest = self.of(row).first().copied().unwrap_or(row);
            let (own, next) = (values[row] - mean, values[nearest] - mean);
            (steps, spread) = (steps + (own - next).powi(2), spread + own * own + next * next);
        }
        if spread > 0.0 { steps / spread } else { 0.0 }
    }

    /// The nearest first.
    pub(crate) fn of(&self, row: usize) -> Vec<usize> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(nearest) = known().get(&row) {
            return nearest.clone();
        }
        let stride = self.rows.div_ceil(MOST_ROWS);
        let mut squares = vec![0.0; self.rows.div_ceil(stride)];
        for (column, scale) in &self.columns {
            let own = column[row];
            for (square, run) in squares.iter_mut().zip(column.chunks(stride)) {
                *square += ((run[0] - own) * scale).powi(2);
            }
        }
        // Of rows that are as near, those closer in the table come first.
        let mut best = [(f64::INFINITY, usize::MAX, row); NEAREST];
        for (&square, other) in squares.iter().zip((0..).step_by(stride)) {
            // A distance that overflowed is NaN, and counts as the furthest.
            let square = square.min(f64::INFINITY);
            let key = (square, row.abs_diff(other), other);
            if square <= best[NEAREST - 1].0 && key < best[NEAREST - 1] && other != row {
                let place = best.partition_point(|own| *own < key);
                best[place..].rotate_right(1);
                best[place] = key;
            }
        }
        let nearest = Vec::from_iter(best.into_iter().map(|own| own.2).filter(|&own| own != row));
        known().insert(row, nearest.clone());
        nearest
    }
}

/// How many independent rows some of this roughness are worth, as those of a first-order
/// autoregression.
pub(crate) fn independent_rows(rows: f64, roughness: f64) -> f64 {
    let roughness = roughness.min(1.0);
    rows * roughness / (2.0 - roughness)
}
