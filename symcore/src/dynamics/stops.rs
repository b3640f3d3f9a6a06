//! The times that an integrator must not step over.
//!
//! Its steps grow tenfold while the rates stay the same, so it would never see a pulse.

use std::collections::VecDeque;

use super::integrate::Forcing;
use crate::expr::{Expr, Node};
use crate::interval::{Interval, enclosure};

/// A function of time is followed down to this share of its range.
const RESOLUTION: f64 = 1e-3;
/// Stops are at least this share of the span apart.
const LEAST_GAP: f64 = 1e-11;
/// A function that turns more often than this leaves no level stretch for the steps to grow on.
const MOST_PIECES: usize = 10_000;

/// As rising shares of the span, of which the last is 1. Between them, each measured input is one
/// cubic, and each part of a rate mostly rises or mostly falls with the time, if the states stay at
/// their `start`.
pub(super) fn stops(
    rates: &[Expr],
    forcings: &[Forcing],
    start: &[f64],
    (origin, span): (f64, f64),
) -> Vec<f64> {
    let mut shares = Vec::new();
    for (input, forcing) in (rates.len()..).zip(forcings) {
        match forcing {
            Forcing::Measured(signal) => {
                let times = signal.changes(origin.min(origin + span), origin.max(origin + span));
                shares.extend(times.map(|time| (time - origin) / span));
            }
            Forcing::Time => {
                let known = |leaf: &Node| match *leaf {
                    Node::Input(own) if own < start.len() => Some(Expr::parameter(start[own])),
                    Node::Input(own) => match forcings.get(own - start.len())? {
                        Forcing::Constant(value) => Some(Expr::parameter(*value)),
                        _ => None,
                    },
                    _ => None,
                };
                for rate in rates.iter().map(|rate| rate.inlined().with_leaves(known)) {
                    let parts = (0..rate.nodes().len()).map(|site| rate.subtree(site));
                    for part in parts.filter(|part| part.inputs() == [input]) {
                        let time = Expr::parameter(origin) + Expr::parameter(span) * Expr::input(0);
                        shares.extend(turns(&part.composed(&vec![time; input + 1])));
                    }
                }
            }
            Forcing::Constant(_) => {}
        }
    }
    shares.retain(|share| (LEAST_GAP..1.0 - LEAST_GAP).contains(share));
    shares.sort_by(f64::total_cmp);
    shares.dedup_by(|later, earlier| *later - *earlier < LEAST_GAP);
    shares.push(1.0);
    shares
}

/// Halves the range from 0 to 1 until the ends of each piece show at least half of what interval
/// arithmetic allows within it.
fn turns(function: &Expr) -> Vec<f64> {
    let width = |low: f64, high: f64| {
        let bounds = enclosure(function, &[Interval { low, high }], None);
        bounds.map_or(f64::INFINITY, |own| own.value.high - own.value.low)
    };
    let slight = Some(RESOLUTION * width(0.0, 1.0)).filter(|own| own.is_finite()).unwrap_or(0.0);
    let (mut pieces, mut turns) = (VecDeque::from([(0.0, 1.0)]), Vec::new());
    while let Some((low, high)) = pieces.pop_front().filter(|_| turns.len() < MOST_PIECES) {
        let rise = (function.evaluate(&[high]) - function.evaluate(&[low])).abs();
        if width(low, high) > 2.0 * rise + slight && high - low > LEAST_GAP {
            let middle = 0.5 * (low + high);
            turns.push(middle);
            pieces.extend([(low, middle), (middle, high)]);
        }
    }
    turns
}
