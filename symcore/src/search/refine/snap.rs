//! Replaces fitted constants by 0, by simple numbers or by one another, where the data allows.

use std::sync::LazyLock;

use super::Refiner;
use crate::expr::{Exact, Node};
use crate::search::score::{Evidence, NATS_PER_NODE, NATS_PER_PARAMETER, Scored, exact_nats};

/// Refits that may fail before the rest of the proposals are given up.
const MOST_FAILURES: usize = 4;
/// A change that costs the fit fewer nats than this is within about 2.6 standard errors.
const WITHIN_ERROR: f64 = 3.5;
/// A constant is redundant if freeing the others widens its variance by this much.
const REDUNDANT_WIDENING: f64 = 1e11;

/// The fractions and multiples of π that are easier to read than their decimals, in increasing
/// order.
static SIMPLE: LazyLock<Vec<Exact>> = LazyLock::new(|| {
    let fractions = (1..=9).flat_map(|p| (1..=8).map(move |q| (p, q, 0)));
    let reciprocals = [9, 10, 12, 16, 20, 24, 32, 100].map(|q| (1, q, 0));
    let with_pi = [1, 2, 3, 4, 6, 8].into_iter().flat_map(|p| {
        [1, 2, 3, 4, 6, 8, 16].into_iter().flat_map(move |q| [(p, q, 1), (p, q, -1)])
    });
    let all = fractions.chain(reciprocals).chain(with_pi).chain([(1, 180, 1), (180, 1, -1)]);
    let mut all: Vec<Exact> =
        all.filter_map(|(p, q, pi_power)| Exact::new(p, q, pi_power)).collect();
    all.sort_by(|a, b| a.value().total_cmp(&b.value()));
    all.dedup();
    all
});

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// Drop terms and round exponents, whenever that shortens the description.
    Shape,
    /// Also make coefficients simple, but change none by more than its error.
    Tidy,
}

#[derive(Clone, Copy)]
enum Change {
    To(Exact),
    /// To another parameter, times 1 or -1.
    Tie(usize, f64),
}

struct Proposal {
    parameter: usize,
    change: Change,
    /// The nats that it is expected to save, by the quadratic model of the loss.
    saving: f64,
    /// The nats by which the fit may worsen.
    allowance: f64,
}

impl Refiner<'_> {
    pub(crate) fn snapped(&self, mut best: Scored, goal: Goal) -> Scored {
        let mut failures = 0;
        'improved: loop {
            let covariance = best.model.inverse(&Vec::from_iter(0..best.expr.parameters().len()));
            let mut proposals = self.proposals(&best, &covariance, goal);
            proposals.sort_by(|a, b| b.saving.total_cmp(&a.saving));
            for proposal in proposals {
                if failures == MOST_FAILURES || self.cancel.is_cancelled() {
                    break;
                }
                match self.attempt(&best, &covariance, &proposal) {
                    Some(next)
                        if next.length < best.length
                            && next.errors < best.errors + proposal.allowance =>
                    {
                        (best, failures) = (next, 0);
                        continue 'improved;
                    }
                    _ => failures += 1,
                }
            }
            return best;
        }
    }

    fn proposals(&self, fit: &Scored, covariance: &[Vec<f64>], goal: Goal) -> Vec<Proposal> {
        // The constants of a template stay as the user named them.
        let (mut proposals, named) = (Vec::new(), self.problem().bounds().len());
        for (site, node) in fit.expr.nodes().iter().enumerate() {
            let parameter = match *node {
                Node::Parameter(index) if index >= named => index,
                _ => continue,
            };
            let estimate = Estimate::new(
                &self.rows.evidence,
                fit,
                parameter,
                covariance[parameter][parameter],
            );
            let is_exponent = fit.expr.is_exponent(site);
            let suits =
                |exact: &Exact| if is_exponent { exact.parts().2 == 0 } else { goal == Goal::Tidy };
            let simple = simple_numbers_near(estimate.value)
                .filter(|exact| suits(exact) && estimate.can_single_out(*exact, is_exponent))
                .max_by(|a, b| estimate.saving(*a).total_cmp(&estimate.saving(*b)));
            // The best constant is the mean, however near that is to 0.
            let zero = Some(Exact::ZERO).filter(|_| fit.expr.root() > 0 || estimate.value == 0.0);
            // Real data is seldom as clean as its scatter suggests, and a simple exponent is
            // likely.
            let allowance =
                if is_exponent || goal == Goal::Shape { f64::INFINITY } else { WITHIN_ERROR };
            let to = |exact| Proposal {
                parameter,
                change: Change::To(exact),
                saving: estimate.saving(exact),
                allowance,
            };
            proposals.extend(simple.into_iter().chain(zero).map(to));

            let earlier =
                if goal == Goal::Tidy { &fit.expr.parameters()[..parameter] } else { &[] };
            for (other, &twin) in earlier.iter().enumerate().skip(named) {
                let sign = (estimate.value * twin).signum();
                let variance = estimate.variance + covariance[other][other]
                    - 2.0 * sign * covariance[parameter][other];
                let gap = estimate.value - sign * twin;
                if (gap / twin).abs() < 0.1 && estimate.error(gap, variance) < WITHIN_ERROR {
                    // It pays only if brackets can then share the constant, so it comes last.
                    proposals.push(Proposal {
                        parameter,
                        change: Change::Tie(other, sign),
                        saving: f64::MIN_POSITIVE,
                        allowance,
                    });
                }
            }
        }
        proposals.retain(|proposal| proposal.saving > 0.0);
        proposals
    }

    fn attempt(
        &self,
        fit: &Scored,
        covariance: &[Vec<f64>],
        proposal: &Proposal,
    ) -> Option<Scored> {
        let (algebra, parameter) = (self.problem().algebra(), proposal.parameter);
        let mut expr = fit.expr.clone();
        let changed = match proposal.change {
            Change::To(exact) => {
                // The other constants move to make up for it, unless that is too far to trust.
                let (values, column) = (expr.parameters_mut(), &covariance[parameter]);
                let step = (exact.value() - values[parameter]) / column[parameter];
                let linear = fit.expr.linear_parameters();
                let is_safe = |i: usize| {
                    i == parameter
                        || linear.contains(&i)
                        || (step * column[i]).abs() <= 0.5 * values[i].abs()
                };
                if step.is_finite() && (0..values.len()).all(is_safe) {
                    values.iter_mut().zip(column).for_each(|(value, entry)| *value += step * entry);
                }
                let leaf =
                    |leaf: &Node| (*leaf == Node::Parameter(parameter)).then(|| exact.into());
                self.problem().each_part(&expr.with_leaves(leaf), |part| algebra.merged(part))?
            }
            Change::Tie(other, sign) => {
                expr.parameters_mut()[parameter] = sign * expr.parameters()[other];
                self.problem()
                    .each_part(&expr, |part| algebra.shortest(part, 2))
                    .filter(|tied| tied.parameters().len() < expr.parameters().len())?
            }
        };
        self.scored(self.fitted(changed).0)
    }
}

/// What the quadratic model of the loss says about one parameter.
struct Estimate<'a> {
    evidence: &'a Evidence,
    loss: f64,
    value: f64,
    /// A shift of the parameter, with the others free, raises the loss by its square over this.
    variance: f64,
    /// The nats to state it.
    length: f64,
    is_redundant: bool,
}

impl<'a> Estimate<'a> {
    fn new(evidence: &'a Evidence, fit: &Scored, parameter: usize, variance: f64) -> Self {
        let (value, curvature) =
            (fit.expr.parameters()[parameter], fit.model.curvature(parameter, parameter));
        Self {
            evidence,
            loss: fit.loss,
            value,
            variance,
            length: NATS_PER_PARAMETER + evidence.digits(value, curvature, fit.loss),
            is_redundant: !(0.5..REDUNDANT_WIDENING).contains(&(variance * curvature)),
        }
    }

    /// The nats by which the fit worsens.
    fn error(&self, shift: f64, variance: f64) -> f64 {
        let nats = |loss: f64| self.evidence.errors(self.evidence.excess(loss));
        nats(self.loss + shift * (shift / variance)) - nats(self.loss)
    }

    /// Near a loosely known value there is always some fraction. So the less simple a number is,
    /// the better the value must be known: to 14% for 1, 3% for 3, and 0.6% for π.
    fn can_single_out(&self, exact: Exact, is_exponent: bool) -> bool {
        if self.is_redundant {
            return exact.value().abs() == 1.0;
        }
        // Simple exponents are the rule, and simple coefficients the exception.
        let size = if is_exponent { 3.0 * self.value.abs().max(1.0) } else { self.value.abs() };
        let error = (self.variance / (2.0 * self.evidence.nats_per_loss(self.loss))).sqrt();
        (size / error).ln() > 2.0 + 0.7 * exact_nats(exact)
    }

    fn saving(&self, exact: Exact) -> f64 {
        // A 0 takes its term with it, and a 1 its multiplication. Where the other constants can
        // make up for a change of scale, they seldom can for a 0, so the 1 is tried first.
        let (nodes, if_redundant) = match exact.value().abs() {
            0.0 => (5.0, 4.0 * NATS_PER_NODE),
            1.0 => (2.0, 0.0),
            _ => (0.0, 0.0),
        };
        let error = if self.is_redundant {
            if_redundant
        } else {
            self.error(self.value - exact.value(), self.variance)
        };
        self.length + NATS_PER_NODE * nodes - exact_nats(exact) - error
    }
}

fn simple_numbers_near(value: f64) -> impl Iterator<Item = Exact> {
    let size = value.abs();
    let place = SIMPLE.partition_point(|exact| exact.value() < size);
    let neighbours = &SIMPLE[place.saturating_sub(8)..(place + 8).min(SIMPLE.len())];
    let whole = Exact::new(size.round().clamp(1.0, 1e6) as i64, 1, 0);
    let sizes = neighbours.iter().copied().chain(whole).chain([Exact::ONE]);
    sizes.map(move |exact| if value < 0.0 { exact.negated() } else { exact })
}
