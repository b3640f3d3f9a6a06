//! The loss for counts: their negative log-likelihood, with its link.

use symcore::{Expr, Likelihood, Link, Loss, register};

use crate::formula;

register!(loss: Poisson);

/// `rate - count·ln(rate)`, for counts. Equations give the rate. Its name is `poisson`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Poisson;

impl Loss for Poisson {
    fn name(&self) -> &str {
        "poisson"
    }

    fn value(&self, log_rate: f64, count: f64) -> f64 {
        log_rate.exp() - count * log_rate
    }

    fn gradient(&self, log_rate: f64, count: f64) -> f64 {
        log_rate.exp() - count
    }

    /// The curvature, but far below the count a Newton step would overshoot without bound.
    fn working_weight(&self, log_rate: f64, count: f64) -> f64 {
        log_rate.exp().max(0.1 * count)
    }

    fn floor(&self, count: f64) -> f64 {
        if count == 0.0 { 0.0 } else { count - count * count.ln() }
    }

    fn likelihood(&self) -> Likelihood {
        Likelihood::Absolute
    }

    fn link(&self) -> Link {
        Link::Exp
    }

    fn formula(&self) -> Option<Expr> {
        formula("exp(p) - y*p")
    }

    fn check_target(&self, count: f64) -> Result<(), &'static str> {
        if count >= 0.0 { Ok(()) } else { Err("counts that are not negative") }
    }
}
