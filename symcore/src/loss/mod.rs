//! What it means for a prediction to be wrong.

mod formula;
mod link;
mod logistic;

use std::sync::Arc;

pub use formula::LossFormula;
pub use link::Link;
pub use logistic::Logistic;

use crate::expr::Expr;
use crate::operator::Binary;
use crate::plugin::{self, Plugin, PluginError};

/// The penalty for one row's prediction. A formula's loss is the weighted mean over the rows.
///
/// `prediction` is the value of the formula before the [`link`](Self::link), and is always finite.
///
/// ```
/// use symcore::Loss;
///
/// struct LogCosh;
///
/// impl Loss for LogCosh {
///     fn name(&self) -> &str { "log-cosh" }
///     fn value(&self, prediction: f64, target: f64) -> f64 { (prediction - target).cosh().ln() }
///     fn gradient(&self, prediction: f64, target: f64) -> f64 { (prediction - target).tanh() }
/// }
///
/// symcore::register!(loss: LogCosh);
/// ```
pub trait Loss: Send + Sync + 'static {
    /// How it is called in settings.
    fn name(&self) -> &str;

    /// The loss of one row. It may be negative.
    fn value(&self, prediction: f64, target: f64) -> f64;

    /// The derivative of [`value`](Self::value) with respect to the prediction.
    fn gradient(&self, prediction: f64, target: f64) -> f64;

    /// The curvature, above zero, of a parabola that stands in for the loss while constants are
    /// fitted.
    ///
    /// The default is the parabola with the same slope whose lowest point is at the target. It
    /// suits any loss of the difference, those without curvature included. A loss with a link
    /// overrides it.
    fn working_weight(&self, prediction: f64, target: f64) -> f64 {
        let least = 1e-12 * target.abs().max(prediction.abs()).max(1e-100);
        let difference = prediction - target;
        let difference = difference.abs().max(least).copysign(difference);
        self.gradient(target + difference, target) / difference
    }

    /// The loss of a perfect prediction. A loss with a link overrides it.
    fn floor(&self, target: f64) -> f64 {
        self.value(target, target)
    }

    /// How the loss becomes a log-likelihood, by which formulas of different sizes are compared.
    fn likelihood(&self) -> Likelihood {
        Likelihood::UnknownScale { degree: 2.0 }
    }

    /// The function that turns the formula's value into a prediction of the target.
    fn link(&self) -> Link {
        Link::Identity
    }

    /// Refuses a target that the loss is not defined for, with what it requires instead, in words
    /// that follow "needs".
    fn check_target(&self, _target: f64) -> Result<(), &'static str> {
        Ok(())
    }

    /// The member of this family that a name such as `quantile(0.9)` asks for, or else what the
    /// family requires.
    fn with_parameter(&self, _parameter: f64) -> Result<Arc<dyn Loss>, &'static str> {
        Err("takes no parameter")
    }

    /// The parameter that makes it this member of its family, for [settings](crate::Settings) to
    /// record.
    fn parameter(&self) -> Option<f64> {
        None
    }

    /// [`value`](Self::value) as a formula whose input 0 is the prediction and input 1 the target.
    ///
    /// A back end that cannot call native code, as on a GPU, needs it.
    fn formula(&self) -> Option<Expr> {
        None
    }

    /// Whether this is exactly `(prediction - target)²`, for which back ends have faster code.
    fn is_squared_error(&self) -> bool {
        false
    }
}

/// How a loss relates to the probability of the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likelihood {
    /// The errors have a size that is not known beforehand, and the loss grows as this power of
    /// them: 2 for Gaussian errors, 1 for Laplace errors.
    UnknownScale {
        /// The power.
        degree: f64,
    },
    /// The loss is itself the negative log-likelihood, up to a constant.
    Absolute,
}

/// `(prediction - target)²`, the default loss. Its name is `squared`.
#[derive(Clone, Copy, Debug, Default)]
pub struct SquaredError;

impl Loss for SquaredError {
    fn name(&self) -> &str {
        "squared"
    }

    fn value(&self, prediction: f64, target: f64) -> f64 {
        (prediction - target).powi(2)
    }

    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        2.0 * (prediction - target)
    }

    fn working_weight(&self, _: f64, _: f64) -> f64 {
        2.0
    }

    fn formula(&self) -> Option<Expr> {
        Some((Expr::input(0) - Expr::input(1)).binary(Binary::Pow, Expr::integer(2)))
    }

    fn is_squared_error(&self) -> bool {
        true
    }
}

inventory::collect!(Plugin<Arc<dyn Loss>>);

/// The loss of this name. A parameter follows in brackets, as in `quantile(0.9)`.
pub fn registered(name: &str) -> Result<Arc<dyn Loss>, PluginError> {
    let call = name.strip_suffix(')').and_then(|call| call.split_once('('));
    let family = call.map_or(name, |(family, _)| family);
    let loss = plugin::find("loss", family, plugin::all::<Arc<dyn Loss>>(), |loss| loss.name())?;
    let Some((_, parameter)) = call else { return Ok(loss) };
    let parameter = parameter.trim().parse().map_err(|_| "needs a number in its brackets");
    parameter
        .and_then(|parameter| loss.with_parameter(parameter))
        .map_err(|requirement| PluginError::LossParameter { name: name.to_owned(), requirement })
}

/// A loss as settings spell it: by its registered name, or as a [`LossFormula`].
pub(crate) fn from_text(text: &str) -> Result<Arc<dyn Loss>, PluginError> {
    // Of the registered losses, only a number in brackets can follow the name.
    let (name, argument) = text.split_once('(').unwrap_or((text, ""));
    if name.contains(['*', '/', '^']) || text.contains("prediction") || argument.contains('y') {
        Ok(Arc::new(text.parse::<LossFormula>()?))
    } else {
        registered(text.trim())
    }
}

/// What [`from_text`] reads back.
pub(crate) fn to_text(loss: &dyn Loss) -> String {
    let name = loss.name();
    loss.parameter().map_or(name.to_owned(), |parameter| format!("{name}({parameter})"))
}
