//! Losses that are defined by a formula.

use std::str::FromStr;

use crate::expr::Expr;
use crate::loss::{Likelihood, Loss};
use crate::plugin::PluginError;

/// A loss written as a formula in `prediction` and `y`, which is lowest where the two are equal.
///
/// A number that is merely added to it is dropped.
///
/// ```
/// use symcore::{Loss, LossFormula};
///
/// let relative: LossFormula = "((prediction - y)/y)^2".parse()?;
/// assert_eq!(relative.value(3.0, 2.0), 0.25);
/// assert_eq!(relative.gradient(3.0, 2.0), 0.5);
/// # Ok::<(), symcore::PluginError>(())
/// ```
#[derive(Clone, Debug)]
pub struct LossFormula {
    text: String,
    value: Expr,
    gradient: Expr,
}

impl FromStr for LossFormula {
    type Err = PluginError;

    fn from_str(text: &str) -> Result<Self, PluginError> {
        let invalid = |reason: String| PluginError::Definition {
            definition: text.chars().take(100).collect(),
            reason,
        };
        let value = Expr::parse(text, &["prediction", "y"]).map_err(|error| {
            invalid(format!("{}; a loss is in prediction and y", error.problem))
        })?;
        if value.inputs() != [0, 1] {
            return Err(invalid("a loss must use both prediction and y".to_owned()));
        }
        let value = without_offset(value);
        let gradient = value.derivative(0).map_err(|error| invalid(error.to_string()))?;
        Ok(Self { text: text.trim().to_owned(), value, gradient })
    }
}

/// A constant term changes no fit, but its rounding would hide small losses.
fn without_offset(loss: Expr) -> Expr {
    let is_constant = |&site: &usize| loss.subtree(site).inputs().is_empty();
    // From right to left, so that the sites stay valid.
    let mut offsets = Vec::from_iter(loss.terms(loss.root()).into_iter().filter(is_constant));
    offsets.sort_unstable();
    offsets.iter().rfold(loss.clone(), |loss, &site| loss.replaced(site, &Expr::integer(0)))
}

impl Loss for LossFormula {
    fn name(&self) -> &str {
        &self.text
    }

    fn value(&self, prediction: f64, target: f64) -> f64 {
        self.value.evaluate(&[prediction, target])
    }

    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        self.gradient.evaluate(&[prediction, target])
    }

    /// At the edge of the domain, as for `y*log(prediction)` at 0, it is the limit from within.
    fn floor(&self, target: f64) -> f64 {
        let near = [target, target.next_up(), target.next_down()].into_iter();
        near.map(|at| self.value(at, target)).find(|loss| loss.is_finite()).unwrap_or(f64::NAN)
    }

    /// The power at which the loss grows with small errors, to the nearest quarter.
    fn likelihood(&self) -> Likelihood {
        let excess = |error: f64| self.value(0.5 + error, 0.5) - self.floor(0.5);
        let degree = (4.0 * (excess(2e-3) / excess(1e-3)).log2()).round() / 4.0;
        Likelihood::UnknownScale { degree: if degree.is_normal() { degree.max(0.25) } else { 2.0 } }
    }

    fn check_target(&self, target: f64) -> Result<(), &'static str> {
        let (floor, error) = (self.floor(target), 1e-3 * if target == 0.0 { 1.0 } else { target });
        let is_lower = |at: f64| self.value(at, target) < floor - 1e-12 * floor.abs();
        if floor.is_nan() || is_lower(target + error) || is_lower(target - error) {
            return Err("to be finite and lowest where the prediction is y");
        }
        Ok(())
    }

    fn formula(&self) -> Option<Expr> {
        Some(self.value.clone())
    }
}
