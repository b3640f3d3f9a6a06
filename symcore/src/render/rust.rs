//! A Rust function that needs only `std`.

use super::infix::{Binding, Dialect, Fragment};
use super::signature::{Naming, Signature};
use crate::equation::Equation;
use crate::expr::Exact;
use crate::operator::{Binary, Operator, Unary};

pub(super) const NAMING: Naming = Naming {
    reserved: "Err None Ok Self Some abstract as async await become box break const continue \
    crate do dyn else enum extern false final fn for gen if impl in let loop macro main match mod \
    move mut override priv pub ref return self static struct super trait true try type typeof \
    unsafe unsized use virtual where while yield",
    prefix: "",
};

pub(crate) struct Rust;

impl Dialect for Rust {
    fn exact(&self, exact: Exact) -> Fragment {
        self.real(exact.value())
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        match primitive {
            Unary::Log => Fragment::call("f64::ln", &[argument]),
            Unary::Step => {
                Fragment::atom(format!("f64::ceil(f64::clamp({}, 0.0, 1.0))", argument.text))
            }
            _ => Fragment::call(&format!("f64::{}", primitive.name()), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        let comparison = match primitive {
            Binary::Pow => return Fragment::call("f64::powf", &[left, right]),
            Binary::Min => '<',
            Binary::Max => '>',
            _ => return self.infix(primitive, left, right),
        };
        // `f64::min` and `f64::max` would hide a NaN.
        let choose =
            format!("(|a: f64, b: f64| if a {comparison} b || a.is_nan() {{ a }} else {{ b }})");
        Fragment::call(&choose, &[left, right])
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        // A method cannot be called on a number whose type is still open.
        let typed = |argument: Fragment| match argument.has_input {
            true => argument,
            false => Fragment::new(
                format!("{} as f64", self.operand(argument, Binding::Atom)),
                Binding::Sum,
            ),
        };
        let arguments = arguments.into_iter().map(typed).collect();
        Fragment::foreign(self.delegate(arguments, |arguments| operator.rust(arguments)))
    }
}

pub(crate) fn rust(equation: &Equation, functions: &mut Vec<String>) -> String {
    let (expr, signature) = (equation.expr(), Signature::new(equation, &NAMING, functions));
    let arguments: Vec<String> =
        signature.arguments.iter().map(|(_, name, _)| format!("{name}: f64")).collect();
    format!(
        "{}#[allow(non_snake_case, unused_parens)]\npub fn {}({}) -> f64 {{\n    {}\n}}",
        signature.notes("//"),
        signature.function,
        arguments.join(", "),
        Rust.render(expr, |index| signature.identifier(index)),
    )
}
