//! How finely a target was stored, which is how closely an exact formula can fit it.

use std::f64::consts::{E, TAU};

use crate::data::range;

/// The relative error that a long chain of f64 arithmetic may leave.
const F64: f64 = 1e-12;
/// The least that a sum with a large offset leaves.
const LAST_BITS: f64 = 4.0 * f64::EPSILON;
/// The relative error that f32 arithmetic may leave.
const F32: f64 = 2e-6;
/// The same for f64 where digits cancel, as in `exp(u) - 1` for a small `u`.
const CANCELLED: f64 = 1e-10;
/// Numbers with fewer significant digits are taken to be exact or noisy, rather than rounded.
const FEWEST_ROUNDED_DIGITS: i32 = 6;
/// Where the values hardly vary, their last digits may be all that there is to explain. So rounding
/// never excuses an error of more than this share of their range.
const MOST_OF_RANGE: f64 = 1e-4;
/// Rounding to steps of 1 has a variance of a twelfth. This leaves a margin for chance.
const VARIANCE_OF_STEP: f64 = 0.11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Precision {
    relative: f64,
    absolute: f64,
    /// The unit of the last decimal place that any value has.
    last_digit: f64,
    /// The least difference between two values, if most values recur, and otherwise 0.
    step: f64,
    range: f64,
}

impl Precision {
    pub(crate) fn of(values: &[f64]) -> Self {
        // Whole numbers are counts or sums, not rounded, as far as a float can hold them.
        let is_whole = values.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e15);
        let (mut digits, mut last_place) = (0, i32::MAX);
        for (own, exponent) in values.iter().filter_map(|&value| decimal(value)) {
            (digits, last_place) = (digits.max(own), last_place.min(exponent + 1 - own));
        }
        let last_digit = if digits == 0 { 0.0 } else { 10f64.powi(last_place) };
        let (low, high) = range(values);
        let (range, step) = (high - low, step(values));
        if digits < FEWEST_ROUNDED_DIGITS || is_whole {
            return Self { relative: F64, absolute: 0.0, last_digit, step, range };
        }
        // Short decimals such as 1000.25 fit in an f32 too, without having come from one.
        let is_single = digits > 9 && values.iter().all(|&value| f64::from(value as f32) == value);
        let relative = (5.0 * 10f64.powi(-digits)).max(if is_single { F32 } else { F64 });
        let most = MOST_OF_RANGE * range;
        Self {
            relative: relative.min(most / high.abs().max(low.abs())).max(LAST_BITS),
            absolute: (0.5 * last_digit).min(most),
            last_digit,
            step,
            range,
        }
    }

    /// The Gaussian error under which a value is certain to have its last digit. Rounded values can
    /// agree with a formula more closely than that, but only by chance.
    pub(crate) fn of_last_digit(self) -> f64 {
        self.last_digit / (TAU * E).sqrt()
    }

    /// The mean square error that the steps of an instrument cause. Along a slow curve these errors
    /// form a sawtooth, which is neither drift nor a part of the law.
    pub(crate) fn of_steps(self) -> f64 {
        VARIANCE_OF_STEP * self.step * self.step
    }

    /// An error below this may be digits that were lost in computing the value. It does not make a
    /// formula exact, but no formula gains by fitting it.
    pub(crate) fn of_cancellation(self, value: f64) -> f64 {
        CANCELLED * value.abs().min(self.range)
    }

    /// The error that rounding explains in this value.
    pub(crate) fn at(self, value: f64) -> f64 {
        (self.relative * value.abs()).max(self.absolute)
    }
}

fn step(values: &[f64]) -> f64 {
    let mut levels = values.to_vec();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    let gaps = levels.windows(2).map(|pair| pair[1] - pair[0]);
    let least = gaps.fold(f64::INFINITY, f64::min);
    // Two or three levels are states, such as on and off, and not readings.
    if (4..=values.len() / 2).contains(&levels.len()) { least } else { 0.0 }
}

/// The number of digits and the exponent of the shortest decimal for a value other than 0.
fn decimal(value: f64) -> Option<(i32, i32)> {
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e').filter(|_| value != 0.0)?;
    Some((digits.bytes().filter(u8::is_ascii_digit).count() as i32, exponent.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_how_the_values_were_stored() {
        let roots = [2f64.sqrt(), 3f64.sqrt(), 5f64.sqrt()];
        let near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 1e-9;
        assert!(near(Precision::of(&roots).at(1.0), F64));
        assert!(near(Precision::of(&roots.map(|root| f64::from(root as f32))).at(1.0), F32));
        assert!(near(Precision::of(&[1.234567, 0.001732, 22.360680]).at(0.001), 5e-7));
        assert!(near(Precision::of(&[1.23456, 0.00173205, 2236.07]).at(1000.0), 5e-3));
        assert!(near(Precision::of(&[1.0, 4.0, 9.0]).at(1.0), F64));
        assert!(Precision::of(&[2.0, 1_000_001.0]).at(1e6) < 1e-3);
    }
}
