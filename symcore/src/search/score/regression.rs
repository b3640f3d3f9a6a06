//! The score of a regression: a sum of many small effects, for a table that has no law.
//!
//! Under the [prior of laws](super::prior) every further term is a surprise, so the pick would drop
//! effects that any linear model profits from. Here the coefficients of the standardised terms are
//! drawn from one Gaussian, which shrinks them.

use super::evidence::Evidence;
use super::fragility::Fragility;
use super::prior::shape_nats;
use super::rows::Rows;
use super::{Scored, Scorer};
use crate::expr::Expr;
use crate::linear::Change;
use crate::search::problem::Problem;

/// For being a regression at all, which keeps pure noise from getting one, and more where the table
/// seems to have a law.
const NATS_FOR_REGRESSION: f64 = 7.0;
const NATS_AGAINST_A_LAW: f64 = 14.0;
/// A term that is only likely to be real still predicts better than none, once it is shrunk. So it
/// pays only this share of the nats to name it.
const SHARE_OF_CHOICE: f64 = 0.5;
const NATS_PER_BEND: f64 = 0.5;
/// For each constant within a term that the search found.
const NATS_PER_INNER_CONSTANT: f64 = 3.0;

/// How a term came to be offered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// An input.
    Line,
    /// One of a few curves of an input.
    Bend,
    /// Part of a formula that the search found, which costs this many nats.
    Found(f64),
}

/// What it costs to say which terms a regression has.
pub(crate) struct Choice {
    /// How many of each there were to choose from, before any screening.
    lines: f64,
    bends: f64,
}

impl Choice {
    pub(crate) fn new(problem: &Problem, offered: impl Iterator<Item = Effect> + Clone) -> Self {
        let screening = problem.choices as f64 / problem.usable.len() as f64;
        let count =
            |kind: Effect| screening * offered.clone().filter(|own| *own == kind).count() as f64;
        Self { lines: count(Effect::Line), bends: count(Effect::Bend) }
    }

    /// Each further term of a kind costs less, as when the false discovery rate is controlled
    /// (Abramovich et al. 2006).
    pub(crate) fn nats(&self, chosen: impl Iterator<Item = Effect>) -> f64 {
        let (mut lines, mut bends) = (0.0, 0.0);
        let next = |offered: f64, taken: &mut f64| {
            *taken += 1.0;
            SHARE_OF_CHOICE * (offered / *taken).ln()
        };
        let nats = |effect: Effect| match effect {
            Effect::Line => next(self.lines, &mut lines),
            Effect::Bend => NATS_PER_BEND + next(self.bends, &mut bends),
            Effect::Found(nats) => nats,
        };
        chosen.map(nats).sum()
    }
}

impl Evidence {
    /// The evidence for a ridge regression with this penalised loss above the floor.
    pub(crate) fn of_regression(&self, Change { squares, log_determinant }: Change) -> f64 {
        self.errors(squares) + 0.5 * log_determinant
    }
}

impl Scorer<'_> {
    pub(crate) fn found_effect(&self, term: &Expr) -> Effect {
        let (size, constants) = (term.nodes().len() + 1, term.parameters().len() as f64);
        let shape = shape_nats(&self.problem, term, size) + self.oddness(term, size, 1.0);
        Effect::Found(shape + NATS_PER_INNER_CONSTANT * constants)
    }

    /// The whole score of a regression, whose terms and coefficients cost these nats.
    pub(crate) fn regression(&self, expr: Expr, rows: &Rows, nats: f64) -> Option<Scored> {
        let (scored, evidence) = (self.scored(expr, rows)?, &rows.evidence);
        let lawlessness = self.lawlessness(evidence, scored.loss);
        let of_intercept = 0.5 * (evidence.spread * evidence.information(scored.loss, 1)).ln_1p();
        let penalty = lawlessness * Fragility::new(&self.problem, &scored, rows).of_outreach();
        let length = scored.errors
            + of_intercept
            + nats
            + penalty
            + NATS_FOR_REGRESSION
            + NATS_AGAINST_A_LAW * (1.0 - lawlessness);
        Some(Scored { length, penalty, is_regression: true, ..scored })
    }
}
