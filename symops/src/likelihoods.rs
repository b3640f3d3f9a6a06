//! Losses for counts and classes: negative log-likelihoods, each with its link.

use symcore::{Expr, Likelihood, Link, Loss, register};

use crate::formula;

register!(loss: Poisson);
register!(loss: Logistic);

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
        count - x_ln_x(count)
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

/// The cross-entropy, for targets from 0 to 1. Equations give the probability. Its name is
/// `logistic`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logistic;

impl Loss for Logistic {
    fn name(&self) -> &str {
        "logistic"
    }

    fn value(&self, log_odds: f64, class: f64) -> f64 {
        (log_odds.max(0.0) - class * log_odds) + (-log_odds.abs()).exp().ln_1p()
    }

    fn gradient(&self, log_odds: f64, class: f64) -> f64 {
        sigmoid(log_odds) - class
    }

    /// The curvature, but on a confident mistake a Newton step would overshoot without bound.
    fn working_weight(&self, log_odds: f64, class: f64) -> f64 {
        (sigmoid(log_odds) * sigmoid(-log_odds)).max(0.02 * self.gradient(log_odds, class).abs())
    }

    fn floor(&self, class: f64) -> f64 {
        0.0 - x_ln_x(class) - x_ln_x(1.0 - class)
    }

    fn likelihood(&self) -> Likelihood {
        Likelihood::Absolute
    }

    fn link(&self) -> Link {
        Link::Sigmoid
    }

    fn formula(&self) -> Option<Expr> {
        formula("log(1 + exp(p)) - y*p")
    }

    fn check_target(&self, class: f64) -> Result<(), &'static str> {
        if (0.0..=1.0).contains(&class) { Ok(()) } else { Err("targets from 0 to 1") }
    }
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn x_ln_x(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * x.ln() }
}
