//! Rows with their weights, and what a loss on them is worth.

use std::sync::Arc;

use super::correlation::{Correlated, Orders};
use super::evidence::Evidence;
use super::family::Family;
use super::growth::Growth;
use super::learner::{LARGE_SHARE, Learned, NoiseLearner};
use crate::cpu::{self, Linearised, Objective};
use crate::data::Sample;
use crate::expr::Expr;
use crate::loss::SquaredError;
use crate::noise::{Correlation, Noise};
use crate::search::problem::{Group, Problem};

#[derive(Clone)]
pub(crate) struct Rows {
    pub sample: Sample,
    pub evidence: Evidence,
    /// The noise that the weights follow.
    pub learned: Option<Arc<Learned>>,
    /// Set if the samples whiten their errors.
    pub correlated: Option<Arc<Correlated>>,
    /// Empty unless the formulas for these rows are [families](super::Family).
    pub groups: Arc<[Group]>,
    pub(super) learner: Option<Arc<NoiseLearner>>,
    pub(super) orders: Option<Arc<Orders>>,
    /// Set once it is settled how the noise grows.
    pub(super) growth: Option<Growth>,
}

impl Rows {
    /// Rows whose weights stay as they are.
    pub(crate) fn new(problem: &Problem, sample: Sample) -> Self {
        let evidence = Evidence::new(problem, &sample);
        Self {
            sample,
            evidence,
            learned: None,
            correlated: None,
            groups: Arc::new([]),
            learner: None,
            orders: None,
            growth: None,
        }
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
        let orders = Orders::new(problem, &self.parts());
        Self { learner: Some(Arc::new(learner)), orders: Some(Arc::new(orders)), ..self }
    }

    /// The sample of each group, or else the only one.
    pub(crate) fn parts(&self) -> Vec<&Sample> {
        let groups = self.groups.iter().map(|group| &group.sample);
        groups.chain(self.groups.is_empty().then_some(&self.sample)).collect()
    }

    pub(crate) fn with_growth(&self, growth: Option<Growth>) -> Self {
        Self { growth, ..self.clone() }
    }

    /// With the weights that they have now, for good.
    pub(crate) fn fixed(&self) -> Self {
        Self { learner: None, orders: None, ..self.clone() }
    }

    /// Whether their errors drift along the time or the rows.
    pub(crate) fn drift(&self) -> bool {
        self.correlated.iter().any(|own| matches!(own.correlation, Correlation::Drift { .. }))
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

    /// The same, even where the formula leaves too much unexplained for its noise to steer a fit.
    /// That noise still describes its errors, unless it would need rows to be set aside.
    pub(crate) fn weighed_freely(&self, expr: &Expr) -> Option<Self> {
        let learner = self.learner.as_ref().and_then(|own| own.unbounded()).map(Arc::new);
        let free = learner.and_then(|own| {
            Self { learner: Some(own), growth: None, ..self.clone() }.weighed(expr)
        });
        let keeps_all = |rows: &Self| rows.sample.weights().iter().all(|weight| *weight > 0.0);
        free.filter(keeps_all).or_else(|| self.weighed(expr))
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

    /// These rows, which have been weighed for a formula, with any correlation that its errors have.
    pub(crate) fn correlated(self, expr: &Expr) -> Self {
        let all = Vec::from_iter(0..expr.parameters().len());
        self.with_correlation(std::slice::from_ref(expr), &all).unwrap_or(self)
    }

    /// The same for a family, whose shared constants absorb next to nothing of any group's errors.
    pub(crate) fn correlated_for(self, family: &Family) -> Self {
        self.with_correlation(&family.formulas, &family.own).unwrap_or(self)
    }

    /// There is a formula for each part, whose `own` constants are fitted to that part alone.
    fn with_correlation(&self, formulas: &[Expr], own: &[usize]) -> Option<Self> {
        let (orders, learned, parts) =
            (self.orders.as_ref()?, self.learned.as_ref()?, self.parts());
        // Such errors are too far from Gaussian for the filter's likelihood to hold.
        if learned.growth.is_skewed && learned.noise.scale > LARGE_SHARE {
            return None;
        }
        let each = || formulas.iter().zip(&parts);
        let errors = |(expr, sample): (&Expr, &&Sample)| {
            let values = cpu::evaluate(expr, &sample.inputs, sample.rows());
            let rows = values.iter().zip(sample.target()).zip(sample.root_weights.iter());
            Vec::from_iter(rows.map(|((f, y), root)| root * (y - f)))
        };
        let linearised = |(expr, sample): (&Expr, &&Sample)| {
            let all = Objective::new(expr, sample, &SquaredError).linearise(expr.parameters())?;
            let columns = own.iter().map(|&index| all.columns[index].clone()).collect();
            Some(Linearised { columns, ..all })
        };
        let mut errors = Vec::from_iter(each().map(errors));
        let (correlated, whitenings) =
            orders.learn((&parts, &self.evidence), &errors, || each().map(linearised).collect())?;

        let loss = |errors: &[Vec<f64>]| errors.iter().flatten().map(|own| own * own).sum();
        let (before, mut rows) = (self.evidence.excess(loss(&errors)), self.clone());
        whitenings.iter().zip(&mut errors).for_each(|(own, errors)| own.apply(&mut [errors]));
        rows.evidence.offset += correlated.nats;
        rows.evidence.steps /= correlated.white;
        let after = rows.evidence.excess(loss(&errors));
        let variance = |loss: f64| loss.max(self.evidence.expected.unwrap_or(0.0));
        let noise = learned.noise.times((variance(after) / variance(before)).sqrt());
        rows.learned = Some(Arc::new(Learned {
            noise: Noise { correlation: Some(correlated.correlation), ..noise },
            errors: rows.evidence.errors(after),
            ..Learned::clone(learned)
        }));
        rows.correlated = Some(Arc::new(correlated));

        let mut whitenings = whitenings.into_iter().map(Arc::new);
        let mut whitened = |sample: &Sample| {
            let mut sample = sample.clone();
            sample.whitening = whitenings.next();
            sample
        };
        let group = |group: &Group| Group { sample: whitened(&group.sample), ..group.clone() };
        rows.groups = self.groups.iter().map(group).collect();
        rows.sample = whitened(&self.sample);
        Some(rows)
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
            steps: learner.precision.of_steps(),
            spread: sample.mean(|y| (y - centre).powi(2)),
            offset: 0.0,
            ..self.evidence
        };
        let mut learned = learned;
        learned.errors = learned.errors.max(0.5 * values.len() as f64 * evidence.steps.ln());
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
            correlated: None,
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
