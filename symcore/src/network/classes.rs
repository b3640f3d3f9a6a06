//! Logits, of which only the differences matter, and those mostly where two classes are close.

use serde::{Deserialize, Serialize};

use super::agreement::log_probabilities;
use super::matrix::Matrix;

/// A row counts half if this share of the rows is closer to a change of class.
const CLOSE_SHARE: f64 = 0.1;

/// Marks the outputs of a block as logits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Logits {
    /// The class whose logit is taken from all, which leaves it 0. A single logit needs none.
    pub reference: Option<usize>,
}

impl Logits {
    /// The reference is the class that is most often in doubt, since a boundary with it is where a
    /// single equation changes its sign.
    pub(crate) fn new(logits: &Matrix) -> Self {
        let mut doubts = vec![0.0; logits.ncols()];
        for row in 0..logits.nrows() {
            let probabilities = log_probabilities(logits, row).into_iter().map(f64::exp);
            doubts.iter_mut().zip(probabilities).for_each(|(doubt, p)| *doubt += p * (1.0 - p));
        }
        let most = (0..doubts.len()).max_by(|&a, &b| doubts[a].total_cmp(&doubts[b]));
        Self { reference: most.filter(|_| doubts.len() > 1) }
    }

    pub(crate) fn subtract_reference(self, logits: &mut Matrix) {
        if let Some(reference) = self.reference.map(|own| logits.column(own).into_owned()) {
            logits.column_iter_mut().for_each(|mut column| column -= &reference);
        }
    }
}

/// A weight for each row, which falls as the square of the lead of its likeliest class. So the
/// error that counts is the one relative to that lead.
pub(crate) fn weights(logits: &Matrix) -> Vec<f64> {
    let lead = |row| {
        let mut scores = log_probabilities(logits, row);
        scores.sort_by(|a, b| b.total_cmp(a));
        scores[0] - scores[1]
    };
    let leads = Vec::from_iter((0..logits.nrows()).map(lead));
    let mut sorted = leads.clone();
    sorted.sort_by(f64::total_cmp);
    let close = sorted[(CLOSE_SHARE * sorted.len() as f64) as usize].max(1e-6);
    leads.iter().map(|lead| 1.0 / (1.0 + (lead / close).powi(2))).collect()
}

/// As many row numbers as there are weights, each in proportion to its weight.
pub(crate) fn resampled(weights: &[f64]) -> Vec<usize> {
    let (mean, mut rows, mut due) =
        (weights.iter().sum::<f64>() / weights.len() as f64, Vec::new(), 0.5);
    for (row, weight) in weights.iter().enumerate() {
        due += weight / mean;
        rows.resize(due as usize, row);
    }
    rows
}

/// The mean total variation between two sets of probabilities. It estimates the share of rows whose
/// class changes, and is steadier than counting those.
pub(crate) fn distance(found: &Matrix, expected: &Matrix) -> f64 {
    let own = |row| {
        let pairs = log_probabilities(found, row).into_iter().zip(log_probabilities(expected, row));
        pairs.map(|(q, p)| (q.exp() - p.exp()).abs() / 2.0).sum::<f64>()
    };
    (0..found.nrows()).map(own).sum::<f64>() / found.nrows() as f64
}
