//! Intervals by profile likelihood, as Bates and Watts define them.
//!
//! A constant is held at a value θ while the others are fitted again. Its interval ends where
//! `τ = √((loss(θ) − least loss)/variance)` reaches Student's t. If the formula is linear in its
//! constants, that is the symmetric interval.

use super::{Estimates, Refiner};
use crate::numbers::half_width;
use crate::search::score::{Family, Held};

const LEVEL: f64 = 0.95;
/// With more rows or constants than these, the intervals stay symmetric.
const MOST_ROWS: usize = 1024;
const MOST_CONSTANTS: usize = 32;
/// A symmetric end is kept if its τ is off by less than this share.
const AS_GOOD: f64 = 0.02;
/// The distance from the estimate is doubled this often before an end is taken not to exist.
const MOST_DOUBLINGS: usize = 14;
const BISECTIONS: usize = 10;
const MOST_STEPS: usize = 25;
/// In nats.
const TOLERANCE: f64 = 1e-5;

impl Refiner<'_> {
    /// Gives the estimates of each part of the rows their intervals. The family is at its minimum.
    pub(crate) fn profile(&self, family: &Family, estimates: &mut [Estimates]) {
        let (first, parts) = (family.first(), self.rows.parts());
        let count = first.parameters().len();
        let is_linear = self.problem().loss().is_squared_error()
            && self.free_constants(first).iter().all(|own| first.linear_parameters().contains(own));
        let is_large = self.rows.sample.rows() > MOST_ROWS
            || count + family.further_constants() > MOST_CONSTANTS;
        let Some(variance) = estimates[0].variance.filter(|_| !is_linear && !is_large) else {
            return;
        };
        let refiner = Self { max_steps: MOST_STEPS, ..*self };
        let least = refiner.descent(family.clone(), &parts, None, TOLERANCE).loss;
        let width = half_width(LEVEL, estimates[0].degrees);

        for (group, estimates) in estimates.iter_mut().enumerate() {
            for index in (0..count).filter(|index| group == 0 || family.own.contains(index)) {
                let Some(error) = estimates.errors[index] else { continue };
                let held = Held { index, group: family.own.contains(&index).then_some(group) };
                let profile =
                    Profile { refiner, family, held, least, at_the_end: variance * width * width };
                estimates.intervals[index] =
                    Some([-width, width].map(|side| profile.end(side * error)));
            }
        }
    }
}

struct Profile<'a> {
    refiner: Refiner<'a>,
    family: &'a Family,
    held: Held,
    least: f64,
    /// How far the loss has risen at an end.
    at_the_end: f64,
}

impl Profile<'_> {
    fn value(&self, family: &Family) -> f64 {
        family.formulas[self.held.group.unwrap_or(0)].parameters()[self.held.index]
    }

    /// The family fitted with the constant at `value`, and its τ as a share of t.
    fn at(&self, value: f64, from: &Family) -> (Family, f64) {
        let mut start = from.clone();
        for (group, expr) in start.formulas.iter_mut().enumerate() {
            if self.held.is(group, self.held.index) {
                expr.parameters_mut()[self.held.index] = value;
            }
        }
        let fit =
            self.refiner.descent(start, &self.refiner.rows.parts(), Some(self.held), TOLERANCE);
        let share = ((fit.loss - self.least).max(0.0) / self.at_the_end).sqrt();
        (fit.family, if fit.loss.is_finite() { share } else { f64::INFINITY })
    }

    /// The end on the side of the symmetric one, which lies `step` from the estimate.
    fn end(&self, step: f64) -> f64 {
        let (estimate, bounds) =
            (self.value(self.family), self.refiner.problem().bounds_of(self.held.index));
        let bounded = |value: f64| value.clamp(*bounds.start(), *bounds.end());
        let symmetric = bounded(estimate + step);
        if (self.at(symmetric, self.family).1 - 1.0).abs() < AS_GOOD {
            return symmetric;
        }
        // Short steps at first, so as not to leap over a pole.
        let mut inside = self.family.clone();
        for doubling in 0..MOST_DOUBLINGS {
            let mut outside = bounded(estimate + step * 2f64.powi(doubling as i32 - 3));
            let (fit, share) = self.at(outside, &inside);
            if share < 1.0 {
                inside = fit;
                continue;
            }
            for _ in 0..BISECTIONS {
                let middle = 0.5 * (self.value(&inside) + outside);
                match self.at(middle, &inside) {
                    (fit, ..1.0) => inside = fit,
                    _ => outside = middle,
                }
            }
            return 0.5 * (self.value(&inside) + outside);
        }
        bounded(f64::MAX.copysign(step))
    }
}
