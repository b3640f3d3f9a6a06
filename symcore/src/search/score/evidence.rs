//! How much the data has to say: the description length of a formula and its errors.

use crate::data::{Dataset, Sample, Weighting};
use crate::expr::{Exact, Expr, Node};
use crate::linear::Quadratic;
use crate::loss::{Likelihood, Loss};
use crate::search::problem::Precision;

/// The nats for a fitted constant's sign and order of magnitude, before any of its digits.
pub(crate) const NATS_PER_PARAMETER: f64 = 3.0;
/// The same for an outer coefficient. Nearly every law in real units has those.
const NATS_PER_COEFFICIENT: f64 = 1.5;
/// The nats for each unit of complexity.
pub(crate) const NATS_PER_NODE: f64 = 1.6;

/// Turns a mean loss on one sample into nats.
#[derive(Clone, Copy)]
pub(crate) struct Evidence {
    /// How many independent rows the sample is worth.
    pub rows: f64,
    /// The loss of perfect predictions.
    pub floor: f64,
    /// The loss above the floor that rounding alone would cause. Less than this is no better.
    pub resolution: f64,
    /// The loss above the floor that the error bars lead one to expect.
    expected: Option<f64>,
    pub likelihood: Likelihood,
}

impl Evidence {
    pub(crate) fn new(
        data: &Dataset,
        sample: &Sample,
        loss: &dyn Loss,
        precision: Precision,
    ) -> Self {
        let link = loss.link();
        // The loss above the floor when a prediction is off by `error`, either way.
        let excess = |target: f64, error: f64| {
            let predictions = [error, -error].map(|error| link.invert(target + error));
            let finite = predictions.into_iter().filter(|prediction| prediction.is_finite());
            let sides = finite
                .map(|prediction| loss.value(prediction, target))
                .filter(|value| value.is_finite());
            0.5 * sides.map(|value| (value - loss.floor(target)).max(0.0)).sum::<f64>()
        };
        let floor = sample.mean(|target| loss.floor(target));
        let rounding = sample.mean(|target| excess(target, precision.at(target)));
        let expected = match data.weighting() {
            Weighting::ErrorBars(sigma) => {
                let rows = sample.dataset_rows().zip(sample.target()).zip(sample.weights());
                Some(rows.map(|((row, &target), weight)| weight * excess(target, sigma[row])).sum())
            }
            _ => None,
        };
        // A teacher's rates and probabilities do not scatter as counts and classes do.
        let likelihood = match (loss.likelihood(), data.independent_rows()) {
            (Likelihood::Absolute, Some(_)) => Likelihood::UnknownScale { degree: 2.0 },
            (own, _) => own,
        };
        let rows = match (likelihood, data.weighting()) {
            // Here a weight says how often the row was seen.
            (Likelihood::Absolute, Weighting::Weights(weights)) => {
                sample.dataset_rows().map(|row| weights[row]).sum()
            }
            _ => sample.rows() as f64,
        };
        let share = data
            .independent_rows()
            .map_or(1.0, |most| (most as f64 / sample.rows() as f64).min(1.0));
        Self {
            rows: rows * share,
            floor,
            resolution: rounding.max(1e-14 * sample.mean(|y| loss.floor(y).abs())).max(1e-300),
            expected: expected.filter(|expected: &f64| expected.is_normal()),
            likelihood,
        }
    }

    pub(crate) fn excess(&self, loss: f64) -> f64 {
        (loss - self.floor).max(self.resolution)
    }

    pub(crate) fn is_exact(&self, loss: f64) -> bool {
        loss - self.floor <= self.resolution
    }

    /// The negative log-likelihood of errors with this loss above the floor, up to a constant.
    pub(crate) fn errors(&self, excess: f64) -> f64 {
        match (self.likelihood, self.expected) {
            (Likelihood::Absolute, _) => self.rows * excess,
            // Error bars are believed until the errors exceed them. Then they are scaled up to fit.
            (Likelihood::UnknownScale { degree }, Some(expected)) if excess < expected => {
                self.rows / degree * (expected.ln() + excess / expected - 1.0)
            }
            (Likelihood::UnknownScale { degree }, _) => self.rows / degree * excess.ln(),
        }
    }

    /// The derivative of [`errors`](Self::errors): what a small change in the loss is worth.
    pub(crate) fn nats_per_loss(&self, loss: f64) -> f64 {
        match self.likelihood {
            Likelihood::Absolute => self.rows,
            Likelihood::UnknownScale { degree } => {
                self.rows / degree / self.excess(loss).max(self.expected.unwrap_or(0.0))
            }
        }
    }

    /// The nats to state all the constants of a fitted formula, given the model of its loss.
    pub(crate) fn constants(&self, expr: &Expr, loss: f64, model: &Quadratic) -> f64 {
        let linear = expr.linear_parameters();
        let nats = |(site, node): (usize, &Node)| {
            let (value, nats) = match *node {
                Node::Exact(exact) => (exact.value(), exact_nats(exact)),
                Node::Parameter(i) => {
                    let value = expr.parameters()[i];
                    let start =
                        if linear.contains(&i) { NATS_PER_COEFFICIENT } else { NATS_PER_PARAMETER };
                    (value, start + self.digits(value, model.curvature(i, i), loss))
                }
                _ => return 0.0,
            };
            // A high power mimics an exponential, and is far rarer in laws.
            let height = if expr.is_exponent(site) { (value.abs() / 4.0).max(1.0) } else { 1.0 };
            nats + 4.0 * height.ln()
        };
        expr.nodes().iter().enumerate().map(nats).sum()
    }

    /// The nats to state a fitted constant as precisely as the Fisher information supports.
    pub(crate) fn digits(&self, value: f64, curvature: f64, loss: f64) -> f64 {
        let information = (2.0 * self.nats_per_loss(loss)).ln() + curvature.ln();
        let digits = 0.5 * information + value.abs().ln();
        if digits.is_nan() { 0.0 } else { digits.clamp(0.0, 36.0) }
    }
}

/// Small whole numbers are cheap, and each further part costs more.
pub(crate) fn exact_nats(exact: Exact) -> f64 {
    let (numerator, denominator, pi_power) = exact.parts();
    let part = |n: i64| 2.0 * (n.abs().max(1) as f64).ln();
    let has_both = numerator.abs() > 1 && denominator > 1;
    part(numerator)
        + part(denominator)
        + 2.0 * f64::from(has_both)
        + 4.5 * f64::from(pi_power.abs())
}
