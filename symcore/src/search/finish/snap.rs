//! Replaces fitted constants by 0, by simple numbers or by one another, where the data allows.

use std::sync::LazyLock;

use super::{Finisher, Scored};
use crate::Exact;
use crate::expr::Node;
use crate::search::evidence::{NATS_PER_NODE, exact_nats};

/// Refits that may fail before the rest of the proposals are given up.
const MOST_FAILURES: usize = 4;
/// A constant is redundant if freeing the others widens its variance by this much.
const REDUNDANT_WIDENING: f64 = 1e11;

/// The fractions and multiples of π that are easier to read than their decimals, in increasing order.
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
pub(super) enum Goal {
    /// Only drop terms and round exponents.
    Shape,
    /// Also make coefficients simple.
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
}

impl Finisher<'_> {
    pub(super) fn snapped(&self, mut best: Scored, goal: Goal) -> Scored {
        let mut failures = 0;
        'improved: loop {
            let covariance = best.model.inverse();
            let mut proposals = self.proposals(&best, &covariance, goal);
            proposals.sort_by(|a, b| b.saving.total_cmp(&a.saving));
            for proposal in proposals {
                if failures == MOST_FAILURES || self.cancel.is_cancelled() {
                    break;
                }
                match self.attempt(&best, &covariance, &proposal) {
                    Some(next) if next.length < best.length => {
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
        let (evidence, values) = (&self.rows.evidence, fit.expr.parameters());
        let penalty = |shift: f64, variance: f64| {
            let excess = (fit.loss - evidence.floor) + shift * (shift / variance);
            evidence.errors(excess.max(evidence.resolution))
                - evidence.errors(evidence.excess(fit.loss))
        };
        let mut proposals = Vec::new();
        for (site, node) in fit.expr.nodes().iter().enumerate() {
            let &Node::Parameter(parameter) = node else { continue };
            let (value, variance) = (values[parameter], covariance[parameter][parameter]);
            // Among loosely known values there is always some fraction, so only the digits that
            // hold with the other constants free count in a fraction's favour.
            let stated = evidence.parameter(value, 1.0 / variance, fit.loss);
            let written =
                evidence.parameter(value, fit.model.curvature(parameter, parameter), fit.loss);
            let widening = variance * fit.model.curvature(parameter, parameter);
            let is_redundant = !(0.5..REDUNDANT_WIDENING).contains(&widening);
            let is_exponent = fit.expr.is_exponent(site);
            let saving = |exact: Exact| {
                // A 0 takes its term with it, and a 1 its multiplication.
                let (stated, nodes) = match exact.as_integer().map(i32::abs) {
                    Some(0) => (written, 5.0),
                    Some(1) => (written, 2.0),
                    Some(2) => (written, 0.0),
                    _ => (stated, 0.0),
                };
                let error = match exact.value().abs() {
                    _ if !is_redundant => penalty(value - exact.value(), variance),
                    // The others can make up for any change of scale, but seldom for a 0: try 1 first.
                    1.0 => 0.0,
                    _ => 4.0 * NATS_PER_NODE,
                };
                stated + NATS_PER_NODE * nodes - exact_nats(exact) - error
            };
            let simple = simple_numbers_near(value)
                .filter(|exact| if is_exponent { exact.parts().2 == 0 } else { goal == Goal::Tidy })
                .max_by(|a, b| saving(*a).total_cmp(&saving(*b)));
            // The best constant is the mean, however near that is to 0.
            let zero = Some(Exact::ZERO).filter(|_| fit.expr.root() > 0 || value == 0.0);
            for exact in simple.into_iter().chain(zero) {
                proposals.push(Proposal {
                    parameter,
                    change: Change::To(exact),
                    saving: saving(exact),
                });
            }
            for (other, &twin) in
                values[..parameter].iter().enumerate().filter(|_| goal == Goal::Tidy)
            {
                let sign = (value * twin).signum();
                let variance =
                    variance + covariance[other][other] - 2.0 * sign * covariance[parameter][other];
                if (value / twin * sign - 1.0).abs() < 0.1 {
                    // It pays only if brackets can then share the constant, so it comes last.
                    let saving = (stated - penalty(value - sign * twin, variance)).min(1e-3);
                    proposals.push(Proposal {
                        parameter,
                        change: Change::Tie(other, sign),
                        saving,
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
        let (algebra, parameter) = (self.problem.algebra(), proposal.parameter);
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
                algebra.merged(&expr.with_leaves(leaf))?
            }
            Change::Tie(other, sign) => {
                expr.parameters_mut()[parameter] = sign * expr.parameters()[other];
                algebra
                    .shortest(&expr, 2)
                    .filter(|tied| tied.parameters().len() < expr.parameters().len())?
            }
        };
        self.scored(self.fitted(changed).0)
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
