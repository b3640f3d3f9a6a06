//! The one place that says how good a formula is.
//!
//! Its description length is −ln p(rows | formula) − ln p(formula), in nats. The first term is the
//! [`evidence`], under the noise that the [`learner`] finds in its errors. The second is the [`prior`] over shapes
//! and over the [`scales`] that they pin.

mod correlation;
mod evidence;
mod family;
#[cfg(test)]
pub(crate) mod fixture;
mod fragility;
mod growth;
mod lawless;
mod learner;
mod left_out;
mod pattern;
mod prior;
mod regression;
mod robust;
mod rows;
mod scales;
mod series;
mod sizes;
mod tails;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::block::BLOCK;
use crate::cpu::Objective;
use crate::data::{Column, Sample};
use crate::expr::{Expr, Node};
use crate::linear::Quadratic;
use crate::loss::Link;
use crate::search::problem::{Problem, between_rows, has_pole};
pub(crate) use correlation::Correlated;
pub(crate) use evidence::Evidence;
pub(crate) use family::{Family, Held};
use fragility::Fragility;
pub(crate) use fragility::leaning;
pub(crate) use growth::Growth;
pub(crate) use left_out::Regions;
pub(crate) use pattern::Pattern;
pub(crate) use prior::{NATS_PER_CONSTANT, NATS_PER_NODE, exact_nats, rarity};
use prior::{base_rate_nats, shape_nats, slow_wave_nats};
pub(crate) use regression::{Choice, Effect};
use robust::typical_share;
pub(crate) use rows::Rows;
use scales::{NATURAL_ODDS, pinned_nats, pinned_scales};
#[cfg(feature = "dynamics")]
pub(crate) use {
    growth::Standardised,
    learner::{LARGE_SHARE, ROUGH_AS_NOISE},
    tails::TailFit,
};

/// Many tables have no noise at all, and that is far likelier than any one size of it.
const NATS_FOR_NO_NOISE: f64 = 7.0;

/// A formula that the grammar admits, scored on some rows.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Scored {
    pub expr: Expr,
    pub complexity: usize,
    /// Under the weights of those rows.
    pub loss: f64,
    /// The loss that errors as likely as its own would have, if they were even and Gaussian. `None`
    /// if they are.
    pub effective_loss: Option<f64>,
    /// The description length.
    pub length: f64,
    /// The part of it that describes the errors.
    pub errors: f64,
    /// The part that is for its [`fragility`].
    pub penalty: f64,
    /// The part that is for the first pinned scale, and that any further ones share.
    pub entry_fee: f64,
    /// Whether it fits down to the rounding of the data.
    pub exact: bool,
    pub growth: Option<Growth>,
    /// Where the rows are in groups. The formula is that of the first.
    #[serde(default)]
    pub family: Option<Family>,
    /// Whether it is a [`regression`], whose coefficients are shrunk.
    #[serde(default)]
    pub is_regression: bool,
    /// The model of its loss, which only refining needs.
    #[serde(skip)]
    pub model: Quadratic,
}

impl Scored {
    /// How many were fitted, those of all groups included.
    pub(crate) fn constants(&self) -> usize {
        self.expr.parameters().len() + self.family.as_ref().map_or(0, Family::further_constants)
    }
}

pub(crate) struct Scorer<'a> {
    pub problem: Problem<'a>,
    /// Every row that counts.
    pub all: Rows,
    /// The rows that candidates for the front are compared on.
    pub check: Rows,
    /// The same rows weighted for relative error, which is how exactness is judged.
    pub relative: Rows,
    /// The effective loss of an exact formula, which has explained the smallest rows as well.
    exact_loss: f64,
    /// The inputs at one block of points among the rows.
    probes: Vec<Column>,
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(problem: Problem<'a>) -> Self {
        let rows = |sample: &Sample| match Rows::new(&problem, sample.clone()).in_groups(&problem) {
            rows if problem.learns_noise => rows.learning(&problem),
            rows => rows,
        };
        let (check, sample) = (rows(&problem.check), &problem.check);
        let has_more = problem.task.sample().rows() > sample.rows();
        let mut exact_loss = check.evidence.resolution;
        if problem.loss().is_squared_error() {
            let sizes = || sample.target().iter().map(|y| y.abs());
            let smallest = sizes().filter(|size| *size > 0.0).fold(problem.small_target, f64::min);
            let rounding = sizes().zip(sample.weights()).map(|(size, weight)| {
                2.0 * problem.precision.at(size.max(smallest)).ln()
                    + (weight * sample.rows() as f64).ln()
            });
            exact_loss =
                (rounding.sum::<f64>() / sample.rows() as f64).exp().clamp(1e-300, exact_loss);
        }
        Self {
            all: if has_more { rows(problem.task.sample()) } else { check.clone() },
            relative: Rows::new(&problem, problem.relative(sample, problem.small_target)),
            probes: between_rows(sample, &Vec::from_iter(0..sample.inputs.len()), BLOCK),
            check,
            exact_loss,
            problem,
        }
    }

    pub(crate) fn loss(&self, expr: &Expr, rows: &Rows) -> f64 {
        Objective::new(expr, &rows.sample, self.problem.loss()).value(expr.parameters())
    }

    /// Under the weights that the rows have, and without the search for a pole.
    pub(crate) fn scored(&self, expr: Expr, rows: &Rows) -> Option<Scored> {
        let (problem, sample) = (&self.problem, &rows.sample);
        problem.complexity(&expr).filter(|_| problem.meets_constraints(&expr))?;
        let mut model = Quadratic::default();
        let loss =
            Objective::new(&expr, sample, problem.loss()).model(expr.parameters(), &mut model);
        let typical = loss.is_finite().then(|| typical_share(&expr, sample, problem.loss()))?;
        self.assembled(expr, rows, (loss, typical), model)
    }

    /// From the loss, the share of it that is typical, and its model.
    fn assembled(
        &self,
        expr: Expr,
        rows: &Rows,
        (loss, typical): (f64, f64),
        model: Quadratic,
    ) -> Option<Scored> {
        let (problem, Rows { sample, evidence, learned, .. }) = (&self.problem, rows);
        let complexity = problem.complexity(&expr).filter(|_| loss.is_finite())?;
        let typical = typical * evidence.excess(loss);
        let errors = evidence.errors(typical.max(evidence.resolution));

        let (prior, entry_fee) = self.prior(&expr, complexity);
        let oddness = self.oddness(&expr, complexity, self.lawlessness(evidence, loss));
        let length = errors + evidence.occam(&expr, loss, &model) + prior + oddness;
        let is_plain = learned.as_ref().is_none_or(|own| own.noise.is_plain());
        length.is_finite().then(|| Scored {
            complexity,
            loss,
            effective_loss: (!is_plain).then(|| (2.0 * errors / sample.rows() as f64).exp()),
            length,
            errors,
            penalty: 0.0,
            entry_fee,
            exact: false,
            growth: learned.as_ref().map(|own| own.growth),
            family: None,
            is_regression: false,
            model,
            expr,
        })
    }

    /// What a formula costs before any row is seen, and the [entry fee](Scored::entry_fee) in that.
    pub(crate) fn prior(&self, expr: &Expr, complexity: usize) -> (f64, f64) {
        let problem = &self.problem;
        if problem.form.as_ref().is_some_and(|form| form.has_even_odds) {
            return (NATS_PER_CONSTANT * expr.parameters().len() as f64, 0.0);
        }
        let written_out = problem.shifts.written_out(expr);
        let pinned =
            pinned_scales(&written_out, &self.probes, problem.loss().link() == Link::Identity);
        let odds = if problem.constraints.balance.is_some() { 1.0 } else { NATURAL_ODDS };
        let fee = |pinned| pinned_nats(pinned, expr.parameters().len(), odds);
        let shape = shape_nats(problem, expr, complexity)
            + slow_wave_nats(expr, &self.probes)
            + base_rate_nats(problem, expr);
        (shape + fee(pinned), fee(pinned.min(1)))
    }

    /// The whole score of a formula that fits `rows` down to their rounding.
    pub(crate) fn exact(&self, expr: Expr, rows: &Rows) -> Option<Scored> {
        // Short decimals and whole numbers say no more for a formula than their digits do.
        let digit =
            if rows.learns_noise() { self.problem.precision.of_last_digit().powi(2) } else { 0.0 };
        let mut coarse = rows.clone();
        coarse.evidence.resolution = rows.evidence.resolution.max(digit);
        // A round number such as 1200 may be cheaper to state as a fitted one.
        let as_fitted = expr.with_leaves(|leaf| match leaf {
            Node::Exact(own) if own.value().abs() > 9.0 => Some(Expr::parameter(own.value())),
            _ => None,
        });
        let mut scored = self.scored(expr, &coarse)?;
        if as_fitted != scored.expr
            && let Some(other) = self.scored(as_fitted, &coarse)
        {
            scored.length = scored.length.min(other.length);
        }
        let errors = rows.evidence.errors(self.exact_loss.max(digit)) - NATS_FOR_NO_NOISE;
        if rows.learns_noise() {
            scored.effective_loss = Some(self.exact_loss).filter(|own| *own < scored.loss);
        }
        Some(Scored {
            exact: true,
            length: scored.length - scored.errors + errors,
            errors,
            ..scored
        })
    }

    /// The whole score of any other formula, on rows that have been weighed for it.
    pub(crate) fn inexact(&self, expr: Expr, rows: &Rows) -> Option<Scored> {
        let scored = self.scored(expr, rows)?;
        if !self.problem.is_given() && self.is_lost_in_rounding(&scored.expr, scored.loss, rows) {
            return None;
        }
        let fragility = Fragility::new(&self.problem, &scored, rows);
        let mut penalty =
            if has_pole(&scored.expr, &rows.sample) { fragility.of_pole() } else { 0.0 };
        // A law can be trusted on rows unlike those that it was fitted to. Nothing else can.
        let lawlessness = self.lawlessness(&rows.evidence, scored.loss);
        if lawlessness > 0.0 {
            penalty += lawlessness * (fragility.of_leverage() + fragility.of_outreach());
        }
        Some(Scored { penalty, length: scored.length + penalty, ..scored })
    }

    /// Whether a formula's rounding errors may be as large as its errors, and those are not slight.
    pub(crate) fn is_lost_in_rounding(&self, expr: &Expr, loss: f64, rows: &Rows) -> bool {
        let mut objective = Objective::new(expr, &rows.sample, self.problem.loss());
        !rows.evidence.is_nearly_exact(loss)
            && objective.rounding(expr.parameters()) > rows.evidence.excess(loss)
    }

    /// The same on other rows or after another fit, which changes nothing about its fragility.
    pub(crate) fn rescored(&self, earlier: &Scored, expr: Expr, rows: &Rows) -> Option<Scored> {
        let (scored, growth) =
            (self.scored(expr, rows)?, self.all.evidence.rows / self.check.evidence.rows);
        let penalty = earlier.penalty * growth;
        let mut length = scored.length;
        if earlier.is_regression {
            let more_digits = 0.5 * earlier.expr.linear_parameters().len() as f64 * growth.ln();
            length =
                scored.errors + (earlier.length - earlier.errors - earlier.penalty) + more_digits;
        }
        Some(Scored { penalty, length: length + penalty, ..scored })
    }

    /// A quick description length, which takes every constant to be as costly as an outer factor.
    pub(crate) fn rough_length(&self, expr: &Expr, rows: &Rows, loss: f64) -> f64 {
        let (evidence, count) = (&rows.evidence, expr.parameters().len());
        evidence.errors(evidence.excess(loss))
            + 0.5 * count as f64 * (evidence.spread * evidence.information(loss, count)).ln_1p()
            + shape_nats(&self.problem, expr, expr.nodes().len())
            + self.oddness(expr, expr.nodes().len(), self.lawlessness(evidence, loss))
    }
}
