//! Functions in f32, for small devices: C with `math.h`, and Rust with `libm` and no `std`.

use std::collections::BTreeSet;

use super::infix::{Dialect, Fragment, in_primitives, spelled_out};
use super::signature::{Naming, Signature};
use super::{c, rust};
use crate::equation::Equation;
use crate::expr::Exact;
use crate::operator::{Binary, Op, Operator, Unary};

/// Both have the functions of C, under the same names.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Single {
    C,
    Rust,
}

impl Single {
    fn call(self, function: &str, arguments: &[Fragment]) -> Fragment {
        let library = if self == Self::Rust { "libm::" } else { "" };
        Fragment::call(&format!("{library}{function}f"), arguments)
    }

    pub(crate) fn function_for(self, equation: &Equation, functions: &mut Vec<String>) -> String {
        let Naming { reserved, prefix } = if self == Self::C { c::NAMING } else { rust::NAMING };
        let reserved = &format!(
            "{reserved} acosf asinf atanf cosf expf fabsf fmaxf fminf logf powf sinf sqrtf tanf tanhf"
        );
        let (expr, signature) =
            (equation.expr(), Signature::new(equation, &Naming { reserved, prefix }, functions));
        let (notes, name) = (signature.notes("//"), &signature.function);
        let body = self.render(expr, |index| signature.identifier(index));
        let typed = |(_, name, _): &(_, String, _)| match self {
            Self::C => format!("float {name}"),
            Self::Rust => format!("{name}: f32"),
        };
        let arguments = Vec::from_iter(signature.arguments.iter().map(typed)).join(", ");
        let declaration = |op: &Op| match (op, self) {
            (Op::Custom(operator), _) if in_primitives(&**operator).is_some() => None,
            (Op::Custom(_), Self::Rust) => Some(format!("// Define op_{} yourself.\n", op.name())),
            (Op::Custom(_), Self::C) => {
                let arguments = vec!["float"; op.arity().count()].join(", ");
                Some(format!("float op_{}({arguments}); // Define this yourself.\n", op.name()))
            }
            _ => None,
        };
        let head = String::from_iter(BTreeSet::from_iter(expr.operators().filter_map(declaration)))
            + &notes;
        match (self, if arguments.is_empty() { "void" } else { &arguments }) {
            (Self::C, arguments) => format!(
                "#include <math.h>\n\n{head}float {name}({arguments}) {{\n    return {body};\n}}"
            ),
            (Self::Rust, _) => format!(
                "{head}#[allow(non_snake_case, unused_parens)]\npub fn {name}({arguments}) -> f32 {{\n    {body}\n}}"
            ),
        }
    }
}

impl Dialect for Single {
    fn real(&self, value: f64) -> Fragment {
        let suffix = if *self == Self::C { "f" } else { "" };
        // A number that f32 cannot hold stays, for the compiler to point out.
        match Some(value as f32).filter(|own| own.is_normal()) {
            Some(value) => Fragment::number(format!("{value:?}{suffix}")),
            None => Fragment::number(format!("{value:?}{suffix}")),
        }
    }

    fn exact(&self, exact: Exact) -> Fragment {
        self.real(exact.value())
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        match (primitive, self) {
            (Unary::Abs, _) => self.call("fabs", &[argument]),
            (Unary::Step, Self::C) => {
                Fragment::atom(format!("({} > 0.0f ? 1.0f : 0.0f)", argument.text))
            }
            (Unary::Step, Self::Rust) => {
                Fragment::atom(format!("f32::from({} > 0.0)", argument.text))
            }
            _ => self.call(primitive.name(), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Pow => self.call("pow", &[left, right]),
            Binary::Min => self.call("fmin", &[left, right]),
            Binary::Max => self.call("fmax", &[left, right]),
            _ => self.infix(primitive, left, right),
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        spelled_out(self, operator, arguments)
    }
}
