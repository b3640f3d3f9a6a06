//! Constants that are known exactly.

use std::f64::consts::PI;

/// A fraction, possibly multiplied or divided by π: `2`, `-1/3`, `pi/4`, `1/(2*pi)`.
///
/// Fitting never changes an exact constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Exact {
    // In lowest terms, with a positive denominator. The numerator is never `i32::MIN`.
    numerator: i32,
    denominator: i32,
    pi_power: i8,
}

impl Exact {
    pub(crate) const ZERO: Self = Self::integer(0);
    pub(crate) const ONE: Self = Self::integer(1);
    pub(crate) const HALF: Self = Self { numerator: 1, denominator: 2, pi_power: 0 };
    pub(crate) const PI: Self = Self { numerator: 1, denominator: 1, pi_power: 1 };

    pub(crate) const fn integer(value: i16) -> Self {
        Self { numerator: value as i32, denominator: 1, pi_power: 0 }
    }

    /// `numerator / denominator * π^pi_power`, if that can be represented.
    pub(crate) fn new(numerator: i64, denominator: i64, pi_power: i8) -> Option<Self> {
        if denominator == 0 || pi_power.abs() > 1 {
            return None;
        }
        let divisor = greatest_common_divisor(numerator, denominator) * denominator.signum();
        Some(Self {
            numerator: i32::try_from(numerator / divisor).ok().filter(|&n| n != i32::MIN)?,
            denominator: i32::try_from(denominator / divisor).ok()?,
            pi_power: if numerator == 0 { 0 } else { pi_power },
        })
    }

    /// The value as a float.
    pub fn value(self) -> f64 {
        let (numerator, denominator) = (f64::from(self.numerator), f64::from(self.denominator));
        match self.pi_power {
            0 => numerator / denominator,
            1 => numerator * PI / denominator,
            _ => numerator / (denominator * PI),
        }
    }

    /// The numerator, the denominator and the power of π.
    pub(crate) fn parts(self) -> (i64, i64, i8) {
        (self.numerator.into(), self.denominator.into(), self.pi_power)
    }

    pub(crate) fn as_integer(self) -> Option<i32> {
        (self.denominator == 1 && self.pi_power == 0).then_some(self.numerator)
    }

    pub(crate) fn negated(self) -> Self {
        Self { numerator: -self.numerator, ..self }
    }

    pub(crate) fn reciprocal(self) -> Option<Self> {
        let (numerator, denominator, pi_power) = self.parts();
        Self::new(denominator, numerator, -pi_power)
    }

    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        match (self.parts(), other.parts()) {
            ((0, ..), _) => Some(other),
            (_, (0, ..)) => Some(self),
            ((a, b, p), (c, d, q)) if p == q => Self::new(a * d + c * b, b * d, p),
            _ => None,
        }
    }

    pub(crate) fn checked_mul(self, other: Self) -> Option<Self> {
        let ((a, b, p), (c, d, q)) = (self.parts(), other.parts());
        Self::new(a * c, b * d, p + q)
    }

    pub(crate) fn checked_pow(self, exponent: i32) -> Option<Self> {
        let base = if exponent < 0 { self.reciprocal()? } else { self };
        let (numerator, denominator, pi_power) = base.parts();
        let count = i8::try_from(exponent.unsigned_abs()).ok()?;
        let raise = |n: i64| n.checked_pow(exponent.unsigned_abs()).filter(|&n| n != i64::MIN);
        Self::new(raise(numerator)?, raise(denominator)?, pi_power * count)
    }
}

fn greatest_common_divisor(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_stays_in_lowest_terms() {
        let third = Exact::new(-2, -6, 0).unwrap();
        assert_eq!(third.checked_add(Exact::new(1, 6, 0).unwrap()), Some(Exact::HALF));
        assert_eq!(third.checked_pow(-2), Some(Exact::integer(9)));
        assert_eq!(Exact::PI.checked_mul(Exact::new(1, 2, -1).unwrap()), Some(Exact::HALF));
    }

    #[test]
    fn what_cannot_be_represented_is_refused() {
        assert_eq!(Exact::ZERO.reciprocal(), None);
        assert_eq!(Exact::PI.checked_add(Exact::ONE), None);
        assert_eq!(Exact::PI.checked_pow(2), None);
        assert_eq!(Exact::integer(10).checked_pow(10), None);
        assert_eq!(Exact::integer(-2).checked_pow(63), None);
    }
}
