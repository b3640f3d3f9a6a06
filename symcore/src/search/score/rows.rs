//! Rows with their weights, and what a loss on them is worth.

use std::sync::Arc;

use super::evidence::Evidence;
use super::family::Family;
use super::growth::Growth;
use super::learner::{Learned, NoiseLearner};
use crate::cpu;
use crate::data::Sample;
use crate::expr::Expr;
use crate::search::problem::{Group, Problem};

#[derive(Clone)]
pub(crate) struct Rows {
    pub sample: Sample,
    pub evidence: Evidence,
    /// The noise that the weights follow.
    pub learned: Option<Arc<Learned>>,
    /// Empty unless the formulas for these rows are [families](super::Family).
    pub groups: Arc<[Group]>,
    pub(super) learner: Option<Arc<NoiseLearner>>,
    /// Set once it is settled how the noise grows.
    pub(super) growth: Option<Growth>,
}

impl Rows {
    /// Rows whose weights stay as they are.
    pub(crate) fn new(problem: &Problem, sample: Sample) -> Self {
        let evidence = Evidence::new(problem, &sample);
        Self { sample, evidence, learned: None, groups: Arc::new([]), learner: None, growth: None }
    }

    /// Split into the problem's groups, if it has any.
    pub(super) fn in_groups(self, problem: &Problem) -> Self {
        let groups =
            problem.grouping.iter().flat_map(|grouping| grouping.split(&self.sample)).collect();
        Self { groups, ..self }
    }

    /// With only the largest groups. Their losses are parts of the loss on all.
    pub(crate) fn with_largest_groups(&self, most: usize) -> Self {
        Self { groups: self.groups.iter().take(most).cloned().collect(), ..self.clone() }
    }

    /// Lets their weights follow the noise.
    pub(crate) fn learning(self, problem: &Problem) -> Self {
        let learner = NoiseLearner::new(problem, &self.sample, &self.evidence);
        Self { learner: Some(Arc::new(learner)), ..self }
    }

    pub(crate) fn with_growth(&self, growth: Option<Growth>) -> Self {
        Self { growth, ..self.clone() }
    }

    /// With the weights that they have now, for good.
    pub(crate) fn fixed(&self) -> Self {
        Self { learner: None, ..self.clone() }
    }

    pub(crate) fn is_growth_open(&self) -> bool {
        self.growth.is_none()
    }

    pub(crate) fn learns_noise(&self) -> bool {
        self.learner.is_some()
    }

    /// The rows weighted by the noise that this formula leaves, if they learn it and it has a value
    /// on each. For this formula, their evidence then gives the likelihood under that noise, and for
    /// a nearby one nearly so.
    pub(crate) fn weighed(&self, expr: &Expr) -> Option<Self> {
        let Some(learner) = &self.learner else { return Some(self.clone()) };
        let values = cpu::evaluate(expr, &self.sample.inputs, self.sample.rows());
        self.under(
            learner,
            &values,
            learner.learn(&values, expr.parameters().len(), self.growth, None)?,
        )
    }

    /// The same for a family, whose groups may each have noise of their own size.
    pub(crate) fn weighed_for(&self, family: &Family) -> Option<Self> {
        let Some(learner) = &self.learner else { return Some(self.clone()) };
        let values = family.values(&self.groups);
        let constants = family.first().parameters().len() + family.further_constants();
        let sizes = learner.sizes_by_group(&values, &self.groups, family.own.len());
        let learn = |sizes| learner.learn(&values, constants, self.growth, sizes);
        let both = learn(None).into_iter().chain(sizes.as_ref().and_then(|own| learn(Some(own))));
        self.under(learner, &values, both.min_by(|a, b| a.errors.total_cmp(&b.errors))?)
    }

    fn under(&self, learner: &NoiseLearner, values: &[f64], learned: Learned) -> Option<Self> {
        let given = &learner.sample;
        let factors = || learned.trust.iter().zip(&learned.variances).map(|(trust, v)| trust / v);
        let sample = match learned.noise.is_plain() {
            true => given.clone(),
            false => given.with_weights(given.weights().iter().zip(factors()).map(|(w, f)| w * f)),
        };

        let rows = || sample.weights().iter().zip(sample.target());
        let loss: f64 = rows().zip(values).map(|((weight, y), f)| weight * (y - f).powi(2)).sum();
        let centre = sample.mean(|y| y);
        let mut evidence = Evidence {
            rows: learned.rows,
            resolution: sample.mean(|y| learner.rounding(y).powi(2)).max(1e-300),
            spread: sample.mean(|y| (y - centre).powi(2)),
            offset: 0.0,
            ..self.evidence
        };
        evidence.offset = learned.errors - evidence.errors(evidence.excess(loss));
        let learned = Some(Arc::new(learned));
        let reweighted = |group: &Group| Group {
            sample: group.sample.clone().weighted_as(&sample, &group.places),
            ..group.clone()
        };
        let groups = self.groups.iter().map(reweighted).collect();
        evidence.offset.is_finite().then(|| Self {
            sample,
            evidence,
            learned,
            groups,
            ..self.clone()
        })
    }

    pub(crate) fn leaves_only_noise(&self, expr: &Expr) -> bool {
        let values = cpu::evaluate(expr, &self.sample.inputs, self.sample.rows());
        let errors = Vec::from_iter(values.iter().zip(self.sample.target()).map(|(f, y)| y - f));
        self.learner.as_ref().is_some_and(|learner| learner.are_scattered(&errors))
    }
}
