//! Text for `sympy.sympify`.

use super::infix::{Dialect, Fragment};
use super::name;
use super::offsets::delicate_parameters;
use crate::expr::Expr;
use crate::operator::{Binary, Operator, Unary};

#[derive(Default)]
pub(crate) struct SymPy {
    /// The constants that are written as rationals.
    rationals: Vec<f64>,
}

impl Dialect for SymPy {
    const POWER: &str = "**";

    fn real(&self, value: f64) -> Fragment {
        let float = Fragment::real(value);
        if self.rationals.contains(&value) {
            Fragment::atom(format!("Rational('{}')", float.text))
        } else {
            float
        }
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        match primitive {
            Unary::Abs => Fragment::call("Abs", &[argument]),
            Unary::Step => Fragment::call("Heaviside", &[argument, Fragment::atom("0")]),
            _ => Fragment::call(primitive.name(), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Min => Fragment::call("Min", &[left, right]),
            Binary::Max => Fragment::call("Max", &[left, right]),
            _ => self.infix(primitive, left, right),
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        Fragment::foreign(self.delegate(arguments, |arguments| operator.sympy(arguments)))
    }
}

pub(crate) fn sympy(expr: &Expr, inputs: &[String]) -> String {
    SymPy { rationals: delicate_parameters(expr) }.render(expr, |index| match name(inputs, index) {
        plain if is_free_in_sympy(&plain) => plain,
        other => format!("Symbol({})", python_string(&other)),
    })
}

/// SymPy has taken about a thousand names and takes more with each release, so only the forms
/// that it leaves alone are written bare: `x`, `T`, `x1`, `x_1`.
fn is_free_in_sympy(name: &str) -> bool {
    match name.as_bytes() {
        [b'E' | b'I' | b'N' | b'O' | b'Q' | b'S'] => false,
        [letter] => letter.is_ascii_alphabetic(),
        [b'a'..=b'z' | b'X', rest @ ..] => rest.iter().all(|c| c.is_ascii_digit() || *c == b'_'),
        _ => false,
    }
}

pub(super) fn python_string(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '\'' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}
