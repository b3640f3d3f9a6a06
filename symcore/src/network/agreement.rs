//! Measures of how closely values agree with a network's.

use std::fmt;

use super::classes::Logits;
use super::error::BlockError;
use super::matrix::{Matrix, columns};
use super::ports::Ports;

/// Beyond this many outputs, a table shows only their total.
const MOST_LISTED: usize = 16;

/// How values agree with the network's, in the units that the network sees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The share of the variance that is explained, where there are values. Each feature is
    /// measured about its own mean.
    pub r_squared: f64,
    /// The largest absolute difference.
    pub largest_error: f64,
    /// How many values are not finite.
    pub undefined: usize,
}

/// How logits agree with the network's. A single logit is the log-odds of two classes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Classes {
    /// The share of rows that get the network's class.
    pub agreement: f64,
    /// The mean Kullback–Leibler divergence from the network's probabilities, in nats.
    pub divergence: f64,
}

/// How closely a block's equations give the outputs of its network. It displays as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fidelity {
    /// All the outputs together.
    pub overall: Agreement,
    /// Each output, by name.
    pub outputs: Vec<(String, Agreement)>,
    /// If the outputs were distilled as [logits](super::Recording::with_classes).
    pub classes: Option<Classes>,
}

impl Agreement {
    /// Of all columns together.
    pub fn new(found: &Matrix, expected: &Matrix) -> Self {
        Self::of_columns(columns(found).zip(columns(expected)))
    }

    fn of_columns<'a>(features: impl IntoIterator<Item = (&'a [f64], &'a [f64])>) -> Self {
        let (mut errors, mut spread, mut largest_error) = (0.0, 0.0, 0.0);
        let (mut undefined, mut has_values) = (0, false);
        for (found, expected) in features {
            let pairs = || found.iter().zip(expected).filter(|(found, _)| found.is_finite());
            let count = pairs().count();
            let mean = pairs().map(|(_, expected)| expected).sum::<f64>() / count as f64;
            for (found, expected) in pairs() {
                errors += (found - expected).powi(2);
                spread += (expected - mean).powi(2);
                largest_error = (found - expected).abs().max(largest_error);
            }
            (undefined, has_values) = (undefined + found.len() - count, has_values || count > 0);
        }
        let r_squared = if errors == 0.0 && has_values { 1.0 } else { 1.0 - errors / spread };
        Self { r_squared, largest_error, undefined }
    }
}

impl Classes {
    /// With a column for each logit.
    pub fn new(found: &Matrix, expected: &Matrix) -> Self {
        let (mut same, mut divergence) = (0.0, 0.0);
        for row in 0..found.nrows() {
            let [own, network] = [found, expected].map(|logits| log_probabilities(logits, row));
            same += f64::from(likeliest(&own).is_some_and(|own| Some(own) == likeliest(&network)));
            let possible = network.iter().zip(&own).filter(|(network, _)| network.is_finite());
            divergence += possible.map(|(p, q)| p.exp() * (p - q)).sum::<f64>();
        }
        let rows = found.nrows() as f64;
        Self { agreement: same / rows, divergence: divergence / rows }
    }
}

pub(crate) fn log_probabilities(logits: &Matrix, row: usize) -> Vec<f64> {
    let mut logits = Vec::from_iter(logits.row(row).iter().copied());
    logits.extend((logits.len() == 1).then_some(0.0));
    let top = logits.iter().copied().fold(f64::MIN, f64::max);
    let total = top + logits.iter().map(|logit| (logit - top).exp()).sum::<f64>().ln();
    logits.iter().map(|logit| logit - total).collect()
}

fn likeliest(scores: &[f64]) -> Option<usize> {
    let classes = (0..scores.len()).filter(|&class| !scores[class].is_nan());
    classes.max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
}

impl Fidelity {
    /// Of the `listed` outputs, where each matrix has a column for every output of the block.
    pub fn new(
        [mut found, mut expected]: [Matrix; 2],
        ports: &Ports,
        listed: &[usize],
        logits: Option<Logits>,
    ) -> Result<Self, BlockError> {
        if found.shape() != expected.shape() || found.ncols() != ports.outputs.len() {
            return Err(BlockError::Width { expected: expected.ncols(), found: found.ncols() });
        }
        if let Some(logits) = logits {
            logits.subtract_reference(&mut found);
            logits.subtract_reference(&mut expected);
        }
        let (found, expected, reference) =
            (&found, &expected, logits.and_then(|own| own.reference));
        let listed =
            listed.iter().filter(|&&output| Some(output) != reference && output < found.ncols());
        let listed = Vec::from_iter(listed.map(|&own| (own, ports.output_name(own))));
        let pairs = Vec::from_iter(columns(found).zip(columns(expected)));
        let own = |(place, name): &(usize, String)| {
            (name.clone(), Agreement::of_columns([pairs[*place]]))
        };
        Ok(Self {
            overall: Agreement::of_columns(listed.iter().map(|(place, _)| pairs[*place])),
            outputs: listed.iter().map(own).collect(),
            classes: logits.map(|_| Classes::new(found, expected)),
        })
    }
}

impl Fidelity {
    /// The outputs if they are few, their total if they are several, and then any further line.
    pub fn write_table(
        &self,
        f: &mut fmt::Formatter<'_>,
        further: Option<(&str, &Agreement)>,
    ) -> fmt::Result {
        let Self { outputs, overall, classes } = self;
        write!(f, "{:<14}{:>10}{:>15}{:>11}", "", "R²", "largest error", "undefined")?;
        let listed = outputs.iter().filter(|_| outputs.len() <= MOST_LISTED);
        let total = (outputs.len() > 1).then_some(("all outputs", overall));
        let lines = listed.map(|(name, own)| (name.as_str(), own)).chain(total).chain(further);
        for (name, Agreement { r_squared, largest_error, undefined }) in lines {
            write!(f, "\n{name:<14}{r_squared:>10.5}{largest_error:>15.2e}{undefined:>11}")?;
        }
        classes.iter().try_for_each(|Classes { agreement, divergence }| {
            let share = 100.0 * agreement;
            write!(f, "\nthe same class on {share:.2}% of rows, KL divergence {divergence:.4} nats")
        })
    }
}

impl fmt::Display for Fidelity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(f, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_ignore_a_shift_and_count_a_nan_as_wrong() {
        let network = Matrix::from_row_slice(2, 2, &[0.0, 3f64.ln(), 1.0, 0.0]);
        let shifted = Classes::new(&network.add_scalar(7.0), &network);
        assert!(shifted.agreement == 1.0 && shifted.divergence.abs() < 1e-12);

        // From (1/4, 3/4) to (3/4, 1/4) is ln(3)/2, on one row of two.
        let turned =
            Classes::new(&Matrix::from_row_slice(2, 2, &[3f64.ln(), 0.0, 1.0, 0.0]), &network);
        assert!(turned.agreement == 0.5 && (turned.divergence - 3f64.ln() / 4.0).abs() < 1e-12);
        assert_eq!(Classes::new(&(&network * f64::NAN), &network).agreement, 0.0);
    }
}
