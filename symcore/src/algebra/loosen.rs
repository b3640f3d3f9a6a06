//! Gives a formula every constant that can change its shape, and none that is redundant.
//!
//! The search compares shapes by their best fit. `sin(x)` and `sin(2*x)` are then one candidate
//! rather than two, and constants that turn out to be 1 are removed when an answer is finished.

use std::f64::consts::TAU;

use super::form::{Base, Factor, Sum};
use super::number::Number;
use crate::operator::{Binary, Op, Unary};

/// Beyond this, a constant stays in its exponential, lest the coefficient overflow.
const LARGEST_EXPONENT: f64 = 50.0;

impl Sum {
    /// Lets the coefficient of each term be fitted.
    pub(super) fn free_coefficients(&mut self) {
        self.0
            .iter_mut()
            .for_each(|term| term.coefficient = Number::Real(term.coefficient.value()));
    }

    /// Does the same for the sums inside the terms.
    pub(super) fn loosen_inside(&mut self) {
        for term in &mut self.0 {
            for factor in &mut term.factors {
                let scale = factor.loosen();
                if scale != 1.0 {
                    term.coefficient = Number::Real(term.coefficient.value() * scale);
                }
            }
        }
    }

    /// Frees all coefficients but one that is ±1, since a scale outside can stand in for that one.
    fn free_all_but(&mut self, pivot: Option<usize>) {
        let kept = pivot.map(|pivot| (pivot, self.0[pivot].coefficient));
        self.free_coefficients();
        if let Some((pivot, coefficient)) = kept {
            self.0[pivot].coefficient = coefficient;
        }
    }

    fn unit_term(&self) -> Option<usize> {
        self.0.iter().rposition(|term| term.coefficient.is_unit())
    }
}

impl Factor {
    /// Returns the number that this took out of the factor.
    fn loosen(&mut self) -> f64 {
        match &mut self.base {
            Base::Input(_) => 1.0,
            Base::Group(sum) => {
                sum.loosen_inside();
                let (pivot, mut taken) = (sum.unit_term().or(sum.0.len().checked_sub(1)), 1.0);
                if let Some(pivot) = pivot {
                    let coefficient = sum.0[pivot].coefficient;
                    taken = coefficient.value().abs();
                    for term in &mut sum.0 {
                        term.coefficient = Number::Real(term.coefficient.value() / taken);
                    }
                    sum.0[pivot].coefficient =
                        if coefficient.is_negative() { -Number::ONE } else { Number::ONE };
                }
                taken.powf(self.exponent.value())
            }
            Base::Call(op, arguments) => {
                for (index, argument) in arguments.iter_mut().enumerate() {
                    argument.loosen_inside();
                    let scale_is_redundant = matches!(
                        (&*op, index),
                        (Op::Unary(Unary::Log | Unary::Abs | Unary::Step), _)
                            | (Op::Binary(Binary::Pow | Binary::Min | Binary::Max), 0)
                    );
                    argument.free_all_but(argument.unit_term().filter(|_| scale_is_redundant));
                }
                match (op, arguments[0].constant_term().map(Number::value)) {
                    (Op::Unary(Unary::Exp), Some(shift)) if shift.abs() < LARGEST_EXPONENT => {
                        arguments[0].0.remove(0);
                        shift.exp()
                    }
                    (Op::Unary(Unary::Sin | Unary::Cos), Some(phase)) => {
                        arguments[0].0[0].coefficient =
                            Number::Real(phase - TAU * (phase / TAU).round());
                        1.0
                    }
                    _ => 1.0,
                }
            }
        }
    }
}
