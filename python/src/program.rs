//! An equation as steps on a stack, which is all that a tensor library needs to evaluate it.

use pyo3::prelude::*;
use symdistill::{Equation, Expr, Unary, View};

use crate::convert::invalid;

#[derive(Clone, IntoPyObject)]
pub enum Step {
    /// `("column", name)`
    Column(&'static str, String),
    /// `("number", value)`
    Number(&'static str, f64),
    /// `("constant", place)`, or a primitive with the number of its arguments.
    Counted(&'static str, usize),
}

/// Derived inputs and defined operators are written out, and their numbers stay fixed.
pub fn steps(equation: &Equation) -> PyResult<Vec<Step>> {
    if let Some(category) = equation.categories().first() {
        return Err(invalid(format!("a tensor cannot hold the labels of column {category:?}")));
    }
    over_columns(equation, true)
}

fn over_columns(equation: &Equation, has_constants: bool) -> PyResult<Vec<Step>> {
    let input = |index: usize| {
        let name = &equation.inputs()[index];
        match equation.definitions().find(|own| own.target() == name) {
            Some(definition) => over_columns(&definition, false),
            None => Ok(vec![Step::Column("column", name.clone())]),
        }
    };
    postfix(equation.expr(), &input, has_constants)
}

fn postfix(
    expr: &Expr,
    input: &dyn Fn(usize) -> PyResult<Vec<Step>>,
    has_constants: bool,
) -> PyResult<Vec<Step>> {
    let applied = |name, arguments: &[Vec<Step>]| {
        Ok([arguments.concat(), vec![Step::Counted(name, arguments.len())]].concat())
    };
    expr.fold(|view: View<PyResult<Vec<Step>>>| match view {
        View::Input(index) => input(index),
        View::Exact(exact) => Ok(vec![Step::Number("number", exact.value())]),
        View::Parameter { index, .. } if has_constants => {
            Ok(vec![Step::Counted("constant", index)])
        }
        View::Parameter { value, .. } => Ok(vec![Step::Number("number", value)]),
        View::Unary(Unary::Neg, a) => applied("neg", &[a?]),
        View::Unary(primitive, a) => applied(primitive.name(), &[a?]),
        View::Binary(primitive, a, b) => applied(primitive.name(), &[a?, b?]),
        View::Custom(operator, arguments) => {
            let arguments: Vec<Vec<Step>> = arguments.into_iter().collect::<PyResult<_>>()?;
            let native = || invalid(format!("the operator {:?} has no formula", operator.name()));
            let body = operator.formula().ok_or_else(native)?.body();
            postfix(body, &|index| Ok(arguments[index].clone()), false)
        }
    })
}
