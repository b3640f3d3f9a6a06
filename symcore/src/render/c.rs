//! A C function that needs only `math.h`.

use std::collections::BTreeSet;

use super::infix::{Dialect, Fragment, in_primitives, spelled_out};
use super::signature::{Naming, Signature};
use crate::equation::Equation;
use crate::expr::Exact;
use crate::operator::{Binary, Op, Operator, Unary};

pub(super) const NAMING: Naming = Naming {
    reserved: "HUGE_VAL INFINITY M_E M_PI NAN acos alignas alignof asin asm atan auto bool break \
        case char const constexpr continue cos default do double else enum exp extern fabs false \
        float fmax fmin for goto if inline int linux log long nullptr pow register restrict return \
        short signed sin sizeof sqrt static struct switch tan tanh true typedef typeof union unix \
        unsigned void volatile while",
    // The standard library has taken names such as `y1`, `gamma` and `time`.
    prefix: "predict_",
};

struct C;

impl Dialect for C {
    fn exact(&self, exact: Exact) -> Fragment {
        self.real(exact.value())
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        match primitive {
            Unary::Abs => Fragment::call("fabs", &[argument]),
            Unary::Step => Fragment::atom(format!("({} > 0.0 ? 1.0 : 0.0)", argument.text)),
            _ => Fragment::call(primitive.name(), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Pow => Fragment::call("pow", &[left, right]),
            Binary::Min => Fragment::call("fmin", &[left, right]),
            Binary::Max => Fragment::call("fmax", &[left, right]),
            _ => self.infix(primitive, left, right),
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        match has_text(operator) {
            true => Fragment::foreign(
                self.delegate(arguments, |texts| operator.c(texts).unwrap_or_default()),
            ),
            false => spelled_out(self, operator, arguments),
        }
    }
}

fn has_text(operator: &dyn Operator) -> bool {
    operator.c(&vec!["x"; operator.arity().count()]).is_some()
}

pub(crate) fn c(equation: &Equation, functions: &mut Vec<String>) -> String {
    let (expr, signature) = (equation.expr(), Signature::new(equation, &NAMING, functions));
    let arguments =
        Vec::from_iter(signature.arguments.iter().map(|(_, name, _)| format!("double {name}")));
    let declaration = |op: &Op| match op {
        Op::Custom(operator) if !has_text(&**operator) && in_primitives(&**operator).is_none() => {
            let arguments = vec!["double"; op.arity().count()].join(", ");
            Some(format!("double op_{}({arguments}); // Define this yourself.\n", op.name()))
        }
        _ => None,
    };
    format!(
        "#include <math.h>\n\n{}{}double {}({}) {{\n    return {};\n}}",
        String::from_iter(BTreeSet::from_iter(expr.operators().filter_map(declaration))),
        signature.notes("//"),
        signature.function,
        if arguments.is_empty() { "void".to_owned() } else { arguments.join(", ") },
        C.render(expr, |index| signature.identifier(index)),
    )
}
