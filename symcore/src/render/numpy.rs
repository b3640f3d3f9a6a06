//! A Python function over NumPy arrays.

use std::fmt::Write;

use super::infix::{Dialect, Fragment};
use super::signature::{Naming, Signature};
use super::sympy::python_string;
use crate::equation::Equation;
use crate::expr::{Exact, Expr};
use crate::operator::{Binary, Op, Operator, Unary};

pub(super) const NAMING: Naming = Naming {
    reserved: "False None True and as assert async await break class continue def del elif \
    else except finally float for from global if import in is lambda nonlocal not np or pass raise \
    return sympy try while with yield",
    prefix: "",
};

pub(crate) struct NumPy;

impl Dialect for NumPy {
    const POWER: &str = "**";

    fn pi(&self) -> &str {
        "np.pi"
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        match primitive {
            Unary::Asin => Fragment::call("np.arcsin", &[argument]),
            Unary::Acos => Fragment::call("np.arccos", &[argument]),
            Unary::Atan => Fragment::call("np.arctan", &[argument]),
            Unary::Step => Fragment::call("np.heaviside", &[argument, self.exact(Exact::ZERO)]),
            _ => Fragment::call(&format!("np.{}", primitive.name()), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Min => Fragment::call("np.minimum", &[left, right]),
            Binary::Max => Fragment::call("np.maximum", &[left, right]),
            _ => self.infix(primitive, left, right),
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        Fragment::foreign(self.delegate(arguments, |arguments| {
            let helper = || format!("_{}({})", operator.name(), arguments.join(", "));
            operator.numpy(arguments).unwrap_or_else(helper)
        }))
    }
}

pub(crate) fn numpy(equation: &Equation, functions: &mut Vec<String>) -> String {
    let (expr, signature) = (equation.expr(), Signature::new(equation, &NAMING, functions));
    let names: Vec<&str> = signature.arguments.iter().map(|(_, name, _)| name.as_str()).collect();
    let mut code = format!("import numpy as np\n{}\n\n", helpers(expr));
    code += &signature.notes("#");
    let value = NumPy.render(expr, |index| signature.identifier(index));
    if names.is_empty() {
        let _ = writeln!(code, "def {}(*columns, **named):", signature.function);
        code += "    shapes = [np.shape(column) for column in (*columns, *named.values())]\n";
        return code
            + &format!("    return np.full(np.broadcast_shapes(*shapes), {value}, dtype=float)");
    }
    let _ = writeln!(code, "def {}({}):", signature.function, names.join(", "));
    for name in names {
        let _ = writeln!(code, "    {name} = np.asarray({name}, dtype=float)");
    }
    code + "    return " + &value
}

/// Has SymPy make a function for each operator that has no NumPy renderer.
fn helpers(expr: &Expr) -> String {
    let helper = |op: &Op| {
        let Op::Custom(operator) = op else { return None };
        let arguments = &["a", "b"][..op.arity().count()];
        operator.numpy(arguments).is_none().then(|| {
            let (symbols, body) = (arguments.join(" "), python_string(&operator.sympy(arguments)));
            format!("_{op:?} = sympy.lambdify(sympy.symbols('{symbols}'), sympy.sympify({body}))\n")
        })
    };
    let helpers: std::collections::BTreeSet<String> = expr.operators().filter_map(helper).collect();
    if helpers.is_empty() {
        String::new()
    } else {
        format!("import sympy\n\n{}", String::from_iter(helpers))
    }
}
