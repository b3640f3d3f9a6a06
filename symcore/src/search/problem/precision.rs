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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Precision {
    relative: f64,
    absolute: f64,
    /// The unit of the last decimal place that any value has.
    last_digit: f64,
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
        let range = high - low;
        if digits < FEWEST_ROUNDED_DIGITS || is_whole {
            return Self { relative: F64, absolute: 0.0, last_digit, range };
        }
        // Short decimals such as 1000.25 fit in an f32 too, without having come from one.
        let is_single = digits > 9 && values.iter().all(|&value| f64::from(value as f32) == value);
        let relative = (5.0 * 10f64.powi(-digits)).max(if is_single { F32 } else { F64 });
        let most = MOST_OF_RANGE * range;
        Self {
            relative: relative.min(most / high.abs().max(low.abs())).max(LAST_BITS),
            absolute: (0.5 * last_digit).min(most),
            last_digit,
            range,
        }
    }

    /// The Gaussian error under which a value is certain to have its last digit. Rounded values can
    /// agree with a formula more closely than that, but only by chance.
    pub(crate) fn of_last_digit(self) -> f64 {
        self.last_digit / (TAU * E).sqrt()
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
