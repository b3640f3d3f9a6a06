//! What the rows say: the likelihood of a formula's errors, with its constants integrated out.

use crate::data::{Sample, Weighting};
use crate::expr::{Expr, Node};
use crate::linear::Quadratic;
use crate::loss::Likelihood;
use crate::numbers::sum_of_logs;
use crate::search::problem::Problem;

/// No constant is known to more than the digits of an f64.
const MOST_NATS_PER_CONSTANT: f64 = 36.0;

/// Turns a mean loss on one sample into nats.
#[derive(Clone, Copy)]
pub(crate) struct Evidence {
    /// How many independent rows the sample is worth.
    pub rows: f64,
    /// The loss of perfect predictions.
    pub floor: f64,
    /// The loss above the floor that rounding alone would cause. Less than this is no better.
    pub resolution: f64,
    /// The same for the steps of an instrument, though a formula within them is not exact.
    pub steps: f64,
    /// The loss above the floor that the error bars lead one to expect.
    pub expected: Option<f64>,
    pub likelihood: Likelihood,
    /// The loss above the floor of the mean, which is how much there is to explain.
    pub spread: f64,
    /// What the weights of the rows add to the nats of the errors.
    pub offset: f64,
    /// The constants that groups have beyond those of their formula.
    pub further_constants: usize,
}

impl Evidence {
    pub(crate) fn new(problem: &Problem, sample: &Sample) -> Self {
        let (data, loss, precision) = (&problem.data, problem.loss(), problem.precision);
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
        let likelihood = match (loss.likelihood(), problem.independent_rows) {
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
        let share =
            problem.independent_rows.map_or(1.0, |most| (most / sample.rows() as f64).min(1.0));
        let centre = link.invert(sample.mean(|y| y));
        let spread =
            if centre.is_finite() { sample.mean(|y| loss.value(centre, y)) - floor } else { 0.0 };
        Self {
            rows: rows * share,
            floor,
            resolution: rounding.max(1e-14 * sample.mean(|y| loss.floor(y).abs())).max(1e-300),
            steps: 0.0,
            expected: expected.filter(|expected: &f64| expected.is_normal()),
            likelihood,
            spread: spread.max(0.0),
            offset: 0.0,
            further_constants: 0,
        }
    }

    pub(crate) fn excess(&self, loss: f64) -> f64 {
        (loss - self.floor).max(self.resolution).max(self.steps)
    }

    pub(crate) fn is_exact(&self, loss: f64) -> bool {
        loss - self.floor <= self.resolution
    }

    /// Whether the errors are within a thousandth of the target's deviation.
    pub(crate) fn is_nearly_exact(&self, loss: f64) -> bool {
        self.excess(loss) <= (1e-6 * self.spread).max(self.resolution)
    }

    /// The negative log-likelihood of errors with this loss above the floor, up to a constant.
    pub(crate) fn errors(&self, excess: f64) -> f64 {
        self.offset
            + match (self.likelihood, self.expected) {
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

    /// By how much a fit of this many constants understates the noise. Each hides a row's worth.
    pub(crate) fn inflation(&self, constants: usize) -> f64 {
        match self.likelihood {
            Likelihood::Absolute => 1.0,
            Likelihood::UnknownScale { .. } => {
                self.rows / (self.rows - (constants + self.further_constants) as f64).max(0.25)
            }
        }
    }

    /// The Fisher information in each unit of the loss's curvature.
    pub(crate) fn information(&self, loss: f64, constants: usize) -> f64 {
        2.0 * self.nats_per_loss(self.floor + self.inflation(constants) * self.excess(loss))
    }

    /// The Occam factor of the fitted constants and the size of the noise, by Laplace's method.
    pub(crate) fn occam(&self, expr: &Expr, loss: f64, model: &Quadratic) -> f64 {
        let count = expr.parameters().len();
        let information = self.information(loss, count);
        let volume = Self::volume(
            model,
            (0..count).map(|index| information * self.reach(expr, model, index)),
        );
        let (fitted, true_size) = (self.excess(loss), self.inflation(count) * self.excess(loss));
        let hidden =
            self.errors(true_size) - self.errors(fitted) - 0.5 * information * (true_size - fitted);
        0.5 * volume + hidden.max(0.0)
    }

    /// Twice the logarithm of the factor by which the rows narrow the constants down. Each of the
    /// `reaches` is the square of that factor for one constant, with the others held.
    pub(super) fn volume(model: &Quadratic, reaches: impl Iterator<Item = f64>) -> f64 {
        let reaches = Vec::from_iter(
            reaches.map(|own| own.clamp(1e-6, (2.0 * MOST_NATS_PER_CONSTANT).exp())),
        );
        (sum_of_logs(&reaches) + model.log_determinant(|index| reaches[index].recip())).max(0.0)
    }

    /// The loss that it would add to move one constant, with the others held, as far as it might
    /// have lain before the rows were seen.
    ///
    /// That is as far as its own size, or as makes the formula vary as much as the target does.
    /// Neither depends on any unit. An exponent has no unit, and might have been off by 1.
    pub(crate) fn reach(&self, expr: &Expr, model: &Quadratic, index: usize) -> f64 {
        let (size, root) = (expr.parameters()[index].abs(), model.curvature(index, index).sqrt());
        let site = expr.nodes().iter().position(|node| *node == Node::Parameter(index));
        let reach = match site.is_some_and(|site| expr.is_exponent(site)) {
            true => (size.max(1.0) * root).powi(2),
            false => (size * root).powi(2) + self.spread,
        };
        if reach.is_nan() { self.spread } else { reach }
    }
}
