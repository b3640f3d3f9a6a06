//! Interval arithmetic: bounds on a formula, and on its slope, that hold over a whole box.
//!
//! The ends are not rounded outwards. Rounding keeps the order of numbers, so they bound what the
//! evaluator computes, and a formula that reaches a limit exactly is seen to keep it.

mod enclosure;

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::{Add, Mul, Neg, Sub};

pub(crate) use enclosure::enclosure;

use crate::operator::{Binary, Unary};

/// The numbers from `low` to `high`, which may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub(crate) const ZERO: Self = Self::point(0.0);
    pub(crate) const ONE: Self = Self::point(1.0);
    pub(crate) const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub(crate) const NOT_NEGATIVE: Self = Self { low: 0.0, ..Self::ALL };

    pub(crate) const fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// The least interval that holds these numbers. A NaN among them could be anything.
    fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let intervals = values
            .into_iter()
            .map(|value| if value.is_nan() { Self::ALL } else { Self::point(value) });
        intervals.reduce(Self::hull).unwrap_or(Self::ALL)
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub(crate) fn middle(self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    /// How far it reaches outside another.
    pub(crate) fn beyond(self, other: Self) -> f64 {
        (other.low - self.low).max(0.0) + (self.high - other.high).max(0.0)
    }

    /// Under a function that only rises or only falls.
    fn mapped(self, function: impl Fn(f64) -> f64) -> Self {
        Self::around([self.low, self.high].map(function))
    }

    /// Whether it holds `phase` plus some multiple of `period`.
    fn meets(self, phase: f64, period: f64) -> bool {
        ((self.low - phase) / period).ceil() <= ((self.high - phase) / period).floor()
    }

    /// For a wave that peaks at this phase.
    fn wave(self, function: fn(f64) -> f64, peak: f64) -> Self {
        let ends = self.mapped(function);
        Self {
            low: if self.meets(peak + PI, TAU) { -1.0 } else { ends.low },
            high: if self.meets(peak, TAU) { 1.0 } else { ends.high },
        }
    }

    fn abs(self) -> Self {
        let ends = self.mapped(f64::abs);
        if self.contains(0.0) { ends.hull(Self::ZERO) } else { ends }
    }

    /// It is unbounded towards an end that is 0, as slopes may be.
    fn reciprocal(self) -> Self {
        match self {
            Self { low: 0.0.., .. } => self.mapped(|value| value.abs().recip()),
            Self { high: ..=0.0, .. } => self.mapped(|value| -value.abs().recip()),
            _ => Self::ALL,
        }
    }

    /// Likewise unbounded towards a base of 0.
    fn power(self, exponent: Self) -> Self {
        let whole = Some(exponent.low).filter(|own| *own == exponent.high && own.fract() == 0.0);
        match whole {
            Some(0.0) => Self::ONE,
            Some(count @ ..0.0) => self.power(Self::point(-count)).reciprocal(),
            Some(count) if count % 2.0 == 0.0 => self.abs().mapped(|base| base.powf(count)),
            _ => self.corners(exponent, f64::powf),
        }
    }

    /// Under a function that, along either argument, only rises or only falls.
    fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let along = |own: f64| other.mapped(|theirs| function(own, theirs));
        along(self.low).hull(along(self.high))
    }

    /// `None` if the primitive may have a pole or no value somewhere in it.
    fn unary(self, primitive: Unary) -> Option<Self> {
        let has_gap = match primitive {
            Unary::Tan => self.meets(FRAC_PI_2, PI),
            Unary::Log => self.low <= 0.0,
            _ => [self.low, self.high].iter().any(|&end| primitive.value(end).is_nan()),
        };
        (!has_gap).then(|| match primitive {
            Unary::Sin => self.wave(f64::sin, FRAC_PI_2),
            Unary::Cos => self.wave(f64::cos, 0.0),
            Unary::Abs => self.abs(),
            _ => self.mapped(|value| primitive.value(value)),
        })
    }

    fn binary(self, primitive: Binary, other: Self) -> Option<Self> {
        let is_whole = other.low == other.high && other.low.fract() == 0.0;
        Some(match primitive {
            Binary::Div if other.contains(0.0) => return None,
            Binary::Pow if self.low < 0.0 && !is_whole => return None,
            Binary::Pow if self.contains(0.0) && other.low < 0.0 => return None,
            Binary::Pow => self.power(other),
            _ => self.corners(other, |a, b| primitive.value(a, b)),
        })
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::around([self.low + other.low, self.high + other.high])
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// For slopes, where 0 times anything is 0.
impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.corners(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
    }
}
