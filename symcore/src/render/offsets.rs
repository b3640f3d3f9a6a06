//! The constants that SymPy must be given as rationals.
//!
//! It multiplies `0.01*(t - 1.7e9)` out as it parses, and keeps 15 digits of a float product. It then
//! splits a float term off `exp(0.01*t - 1.7e7)`, as a factor that f64 cannot hold. With rationals
//! it does neither harm.

use crate::expr::{Expr, View};
use crate::operator::{Binary, Unary};

/// From here on, an offset that is multiplied out costs a noticeable share of the digits.
const LARGE_OFFSET: f64 = 1e6;
/// From here on, the factor that is split off an exponential may overflow in a product.
const LARGE_EXPONENT: f64 = 100.0;

/// A subtree as SymPy multiplies it out: a constant term, and others.
#[derive(Default)]
struct Sum {
    constant: f64,
    has_input: bool,
    has_scaled_offset: bool,
    /// Those in the constant term and in the coefficients of the others.
    parameters: Vec<f64>,
}

/// The values of the parameters in each sum that would be spoilt.
pub(super) fn delicate_parameters(expr: &Expr) -> Vec<f64> {
    let mut delicate = Vec::new();
    let root = expr.fold(|view: View<Sum>| match view {
        View::Input(_) => Sum { has_input: true, ..Sum::default() },
        View::Exact(exact) => Sum { constant: exact.value(), ..Sum::default() },
        View::Parameter { value, .. } => {
            Sum { constant: value, parameters: vec![value], ..Sum::default() }
        }
        View::Unary(Unary::Neg, a) => Sum { constant: -a.constant, ..a },
        View::Unary(primitive, a) if !a.has_input => {
            Sum { constant: primitive.value(a.constant), ..a }
        }
        View::Unary(primitive, a) => applied([a], primitive == Unary::Exp, &mut delicate),
        View::Binary(primitive, a, b) => {
            let is_scaling = primitive == Binary::Mul && a.has_input != b.has_input
                || primitive == Binary::Div && a.has_input && !b.has_input;
            let has_input = a.has_input || b.has_input;
            if has_input && !is_scaling && !matches!(primitive, Binary::Add | Binary::Sub) {
                return applied([a, b], false, &mut delicate);
            }
            let offset = if a.has_input { a.constant } else { b.constant };
            Sum {
                constant: primitive.value(a.constant, b.constant),
                has_input,
                has_scaled_offset: a.has_scaled_offset
                    || b.has_scaled_offset
                    || is_scaling && offset.abs() >= LARGE_OFFSET,
                parameters: [a.parameters, b.parameters].concat(),
            }
        }
        // It may have an exponential inside, as a sigmoid does.
        View::Custom(_, arguments) => applied(arguments, true, &mut delicate),
    });
    applied([root], false, &mut delicate);
    delicate
}

/// Ends the sums that are the arguments of a function, whose value is one term.
fn applied(
    arguments: impl IntoIterator<Item = Sum>,
    is_exponential: bool,
    delicate: &mut Vec<f64>,
) -> Sum {
    for sum in arguments {
        let overflows = is_exponential && sum.has_input && sum.constant.abs() >= LARGE_EXPONENT;
        if overflows || sum.has_scaled_offset {
            delicate.extend(sum.parameters);
        }
    }
    Sum { has_input: true, ..Sum::default() }
}
