//! Drops, rounds and ties a system's constants, where that shortens its description.

use super::pool::Candidate;
use super::shapes::Shapes;
use crate::dynamics::shooting::{Effort, Field, Shooter};
use crate::expr::{Exact, Expr, Node};
use crate::search::score::exact_nats;

/// The changes that are fitted before the rest are given up.
const MOST_ATTEMPTS: usize = 4;
/// No change saves more than this, so one that would worsen the errors by more is not tried.
const MOST_SAVING: f64 = 30.0;
/// The first constant to be pinned makes the others cheap, so a change may cost this much.
const VENTURE: f64 = 2.5;

/// Takes one change after another, and gives the shortest description on the way.
pub(super) fn tidied(shooter: Shooter, shapes: &Shapes, start: &Candidate) -> Candidate {
    let (mut best, mut current) = (start.clone(), start.clone());
    loop {
        let mut changes = changes(shapes, &current);
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let bar = best.length() + VENTURE;
        let fitted = |(_, field): (f64, Field)| {
            let cost = shapes.cost(&field.rates)?;
            let effort = Effort { bar: bar - cost.nats + VENTURE, ..Effort::FAIR };
            let next = Candidate::new(shapes, shooter.refitted(field, &current.fit, effort)?.fit)?;
            (next.length() < bar).then_some(next)
        };
        let mut attempts = changes.into_iter().take(MOST_ATTEMPTS);
        match attempts.find_map(fitted).filter(|_| !shooter.cancel.is_cancelled()) {
            Some(next) => current = next,
            None => return best,
        }
        if current.length() < best.length() {
            best = current.clone();
        }
    }
}

/// Systems with a constant fewer, each with the nats by which it is expected to be longer.
fn changes(shapes: &Shapes, candidate: &Candidate) -> Vec<(f64, Field)> {
    let (field, values) = (&candidate.fit.field, candidate.fit.field.values());
    let covariance = candidate.fit.model.inverse(&Vec::from_iter(0..values.len()));
    let mut changes = Vec::new();
    for (state, parameter, constant) in field.uses() {
        let (rate, value) = (&field.rates[state], values[constant]);
        let site = rate.nodes().iter().position(|node| *node == Node::Parameter(parameter));
        let is_exponent = site.is_some_and(|site| rate.is_exponent(site));
        let variance = covariance[constant][constant];
        let is_redundant = variance * candidate.fit.model.curvature(constant, constant) > 1e11;
        let mut offer = |changed: Expr, shift: f64, variance: f64| {
            let worsening = if is_redundant { 0.0 } else { 0.5 * shift * shift / variance };
            if worsening < MOST_SAVING
                && let Some(changed) = shapes.spelled(&changed)
                && changed.parameters().len() < rate.parameters().len()
                && let next = field.with_rate(state, changed)
                && let Some(cost) = shapes.cost(&next.rates)
            {
                let digits = 0.5 * (value * value / variance).ln_1p();
                changes.push((worsening + cost.nats - candidate.cost.nats - digits, next));
            }
        };

        let halves = if is_exponent { 2 } else { 1 };
        let nearest =
            Exact::new((value * halves as f64).round().clamp(-1e3, 1e3) as i64, halves, 0);
        let one = Exact::integer(value.signum() as i16);
        // Near a loosely known coefficient there is always some whole number.
        let stands_out = |exact: &Exact| match is_redundant {
            true => *exact == one,
            false if is_exponent => true,
            false => (value.abs() / variance.sqrt()).ln() > exact_nats(*exact, false).max(3.0),
        };
        let mut simple = Vec::from_iter(nearest.into_iter().chain([one]).filter(stands_out));
        simple.retain(|exact| *exact != Exact::ZERO);
        simple.dedup();
        for exact in simple.into_iter().chain([Exact::ZERO]) {
            // The other constants move to make up for it, unless that is too far to trust.
            let step = (exact.value() - value) / variance;
            let moved =
                Vec::from_iter(values.iter().zip(&covariance[constant]).map(|(a, b)| a + step * b));
            let is_safe = |(own, is_linear): (usize, bool)| {
                own == constant || is_linear || (moved[own] / values[own] - 1.0).abs() < 0.5
            };
            let is_safe =
                step.is_finite() && field.linear_constants().into_iter().enumerate().all(is_safe);
            let from = if is_safe { &field.with_values(&moved).rates[state] } else { rate };
            let leaf = |leaf: &Node| (*leaf == Node::Parameter(parameter)).then(|| exact.into());
            offer(from.with_leaves(leaf), exact.value() - value, variance);
        }
        for other in field.places[state][..parameter].iter().flatten().copied() {
            let sign = (value * values[other]).signum();
            let (mut tied, shift) = (rate.clone(), sign * values[other] - value);
            tied.parameters_mut()[parameter] = sign * values[other];
            let both =
                variance + covariance[other][other] - 2.0 * sign * covariance[constant][other];
            if shift * shift < 7.0 * both && shift.abs() < 0.3 * value.abs() {
                offer(tied, shift, both);
            }
        }
    }
    changes.retain(|(nats, _)| *nats < 2.0 * VENTURE);
    changes
}
