//! Losses that grow only in proportion to large errors, so that outliers count for less.

use std::sync::Arc;

use symcore::{Expr, Likelihood, Loss, register};

use crate::formula;

register!(loss: Absolute);
register!(loss: Huber { delta: 1.0 });
register!(loss: Quantile { level: 0.5 });

/// `|prediction - target|`, which fits the median. Its name is `absolute`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Absolute;

impl Loss for Absolute {
    fn name(&self) -> &str {
        "absolute"
    }

    fn value(&self, prediction: f64, target: f64) -> f64 {
        (prediction - target).abs()
    }

    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        f64::from(prediction > target) - f64::from(prediction < target)
    }

    fn formula(&self) -> Option<Expr> {
        formula("abs(p - y)")
    }

    fn likelihood(&self) -> Likelihood {
        Likelihood::UnknownScale { degree: 1.0 }
    }
}

/// Half the squared error up to an error of δ, and linear beyond.
///
/// Its name is `huber` for δ = 1, or `huber(δ)`.
#[derive(Clone, Copy, Debug)]
pub struct Huber {
    delta: f64,
}

impl Huber {
    /// `delta` is in the target's units. Gives `None` unless it is finite and above 0.
    pub fn new(delta: f64) -> Option<Self> {
        (delta > 0.0 && delta.is_finite()).then_some(Self { delta })
    }
}

impl Loss for Huber {
    fn name(&self) -> &str {
        "huber"
    }

    fn value(&self, prediction: f64, target: f64) -> f64 {
        let error = (prediction - target).abs();
        let slope = error.min(self.delta);
        slope * (error - 0.5 * slope)
    }

    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        (prediction - target).clamp(-self.delta, self.delta)
    }

    fn formula(&self) -> Option<Expr> {
        let slope = format!("min(abs(p - y), {:?})", self.delta);
        formula(&format!("{slope}*(abs(p - y) - {slope}/2)"))
    }

    fn parameter(&self) -> Option<f64> {
        Some(self.delta)
    }

    fn with_parameter(&self, delta: f64) -> Result<Arc<dyn Loss>, &'static str> {
        Ok(Arc::new(Self::new(delta).ok_or("needs a threshold above 0")?))
    }
}

/// The pinball loss, whose best prediction has the share τ of the targets below it.
///
/// Its name is `quantile` for τ = 0.5, or `quantile(τ)`.
#[derive(Clone, Copy, Debug)]
pub struct Quantile {
    level: f64,
}

impl Quantile {
    /// Gives `None` unless `level` is strictly between 0 and 1.
    pub fn new(level: f64) -> Option<Self> {
        (level > 0.0 && level < 1.0).then_some(Self { level })
    }
}

impl Loss for Quantile {
    fn name(&self) -> &str {
        "quantile"
    }

    fn value(&self, prediction: f64, target: f64) -> f64 {
        self.gradient(prediction, target) * (prediction - target)
    }

    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        f64::from(prediction > target) - self.level
    }

    fn formula(&self) -> Option<Expr> {
        formula(&format!("(step(p - y) - {:?})*(p - y)", self.level))
    }

    fn likelihood(&self) -> Likelihood {
        Likelihood::UnknownScale { degree: 1.0 }
    }

    fn parameter(&self) -> Option<f64> {
        Some(self.level)
    }

    fn with_parameter(&self, level: f64) -> Result<Arc<dyn Loss>, &'static str> {
        Ok(Arc::new(Self::new(level).ok_or("needs a level between 0 and 1")?))
    }
}
