//! The loss for classes.

use super::{Likelihood, Link, Loss};
use crate::expr::Expr;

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
        Expr::parse("log(1 + exp(p)) - y*p", &["p", "y"]).ok()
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
