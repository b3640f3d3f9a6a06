//! Coefficients and exponents, which stay exact for as long as they can.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg};

use crate::expr::{Exact, Expr};

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Exact(Exact),
    Real(f64),
}

impl Number {
    pub(super) const ZERO: Self = Self::Exact(Exact::ZERO);
    pub(super) const ONE: Self = Self::Exact(Exact::ONE);
    pub(super) const TWO: Self = Self::Exact(Exact::integer(2));
    pub(super) const HALF: Self = Self::Exact(Exact::HALF);

    pub(super) fn value(self) -> f64 {
        match self {
            Self::Exact(exact) => exact.value(),
            Self::Real(value) => value,
        }
    }

    pub(super) fn exact(self) -> Option<Exact> {
        match self {
            Self::Exact(exact) => Some(exact),
            Self::Real(_) => None,
        }
    }

    pub(super) fn as_integer(self) -> Option<i32> {
        self.exact()?.as_integer()
    }

    pub(super) fn is_zero(self) -> bool {
        self.value() == 0.0
    }

    pub(super) fn is_negative(self) -> bool {
        self.value() < 0.0
    }

    /// Whether it is exactly 1 or -1, and so need not be written.
    pub(super) fn is_unit(self) -> bool {
        self.abs() == Self::ONE
    }

    pub(super) fn abs(self) -> Self {
        if self.is_negative() { -self } else { self }
    }

    pub(super) fn reciprocal(self) -> Self {
        self.exact().and_then(Exact::reciprocal).map_or(Self::Real(1.0 / self.value()), Self::Exact)
    }

    pub(super) fn pow(self, exponent: Self) -> Self {
        if self == Self::ONE {
            return self;
        }
        let exact = self.exact().zip(exponent.as_integer()).and_then(|(a, n)| a.checked_pow(n));
        exact.map_or_else(|| Self::Real(self.value().powf(exponent.value())), Self::Exact)
    }
}

impl From<Number> for Expr {
    fn from(number: Number) -> Self {
        match number {
            Number::Exact(exact) => exact.into(),
            Number::Real(value) => Self::parameter(value),
        }
    }
}

impl Add for Number {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let exact = self.exact().zip(other.exact()).and_then(|(a, b)| a.checked_add(b));
        exact.map_or_else(|| Self::Real(self.value() + other.value()), Self::Exact)
    }
}

impl Mul for Number {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::Exact(Exact::ONE), number) | (number, Self::Exact(Exact::ONE)) => number,
            (Self::Exact(a), Self::Exact(b)) if let Some(exact) = a.checked_mul(b) => {
                Self::Exact(exact)
            }
            _ => Self::Real(self.value() * other.value()),
        }
    }
}

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Self::Exact(exact) => Self::Exact(exact.negated()),
            Self::Real(value) => Self::Real(-value),
        }
    }
}

/// Any total order serves to bring like terms together. This one puts exact numbers first.
impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => a.cmp(b),
            (Self::Exact(_), Self::Real(_)) => Ordering::Less,
            (Self::Real(_), Self::Exact(_)) => Ordering::Greater,
            (Self::Real(a), Self::Real(b)) => a.total_cmp(b),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}
