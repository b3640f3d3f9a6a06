//! The normal form: a sum of products of powers.

use super::number::Number;
use crate::operator::{Op, Unary};

/// Terms in order of their factors, no two with the same factors and none with coefficient 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sum(pub Vec<Term>);

/// Factors in order of their bases, no two with the same base and none with exponent 0. At most one
/// is an exponential, and its exponent is 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub factors: Vec<Factor>,
    pub coefficient: Number,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub base: Base,
    pub exponent: Number,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Base {
    Input(usize),
    /// Brackets that are not multiplied out.
    Group(Sum),
    Call(Op, Vec<Sum>),
}

impl Sum {
    pub(super) fn as_number(&self) -> Option<Number> {
        match self.0.as_slice() {
            [] => Some(Number::ZERO),
            [term] if term.factors.is_empty() => Some(term.coefficient),
            _ => None,
        }
    }

    /// The factor that is the whole sum, if one is.
    pub(super) fn as_factor(&self) -> Option<&Factor> {
        match self.0.as_slice() {
            [Term { factors, coefficient }]
                if factors.len() == 1 && *coefficient == Number::ONE =>
            {
                factors.first()
            }
            _ => None,
        }
    }

    /// The term without factors, which sorts first.
    pub(super) fn constant_term(&self) -> Option<Number> {
        self.0.first().filter(|term| term.factors.is_empty()).map(|term| term.coefficient)
    }

    pub(super) fn plus(mut self, other: Self) -> Self {
        for term in other.0 {
            match self.0.binary_search_by(|own| own.factors.cmp(&term.factors)) {
                Ok(like) => {
                    self.0[like].coefficient = self.0[like].coefficient + term.coefficient;
                    if self.0[like].coefficient.is_zero() {
                        self.0.remove(like);
                    }
                }
                Err(place) => self.0.insert(place, term),
            }
        }
        self
    }

    pub(super) fn scaled(mut self, scale: Number) -> Self {
        self.0.iter_mut().for_each(|term| term.coefficient = term.coefficient * scale);
        self.0.retain(|term| !term.coefficient.is_zero());
        self
    }

    pub(super) fn negated(self) -> Self {
        self.scaled(-Number::ONE)
    }

    /// The sum as one term, in brackets if it has several.
    pub(super) fn into_term(mut self) -> Term {
        match self.0.len() {
            0 | 1 => self.0.pop().unwrap_or(Number::ZERO.into()),
            _ => Base::Group(self).raised(Number::ONE),
        }
    }
}

impl Base {
    pub(super) fn raised(self, exponent: Number) -> Term {
        Term { factors: vec![Factor { base: self, exponent }], coefficient: Number::ONE }
    }

    /// The sums directly inside it.
    pub(super) fn sums(&self) -> &[Sum] {
        match self {
            Self::Input(_) => &[],
            Self::Group(sum) => std::slice::from_ref(sum),
            Self::Call(_, arguments) => arguments,
        }
    }

    pub(super) fn argument_of(&self, primitive: Unary) -> Option<&Sum> {
        match self {
            Self::Call(Op::Unary(own), arguments) if *own == primitive => arguments.first(),
            _ => None,
        }
    }
}

impl From<Number> for Term {
    fn from(coefficient: Number) -> Self {
        Self { factors: Vec::new(), coefficient }
    }
}

impl From<Number> for Sum {
    fn from(number: Number) -> Self {
        Term::from(number).into()
    }
}

/// Brackets that are only multiplied by a number are multiplied out.
impl From<Term> for Sum {
    fn from(mut term: Term) -> Self {
        match term.factors.as_mut_slice() {
            _ if term.coefficient.is_zero() => Self::default(),
            [Factor { base: Base::Group(sum), exponent }] if *exponent == Number::ONE => {
                std::mem::take(sum).scaled(term.coefficient)
            }
            _ => Self(vec![term]),
        }
    }
}

impl FromIterator<Sum> for Sum {
    fn from_iter<I: IntoIterator<Item = Sum>>(sums: I) -> Self {
        sums.into_iter().reduce(Self::plus).unwrap_or_default()
    }
}
