//! A spreadsheet's formula for the first row under the header.

use std::collections::HashMap;

use super::infix::{Binding, Dialect, Fragment, spelled_out};
use crate::data::{Inputs, Source};
use crate::expr::Expr;
use crate::operator::{Binary, Operator, Unary};

struct Excel;

impl Dialect for Excel {
    /// To a spreadsheet, `-A2^2` is `(-A2)^2`.
    const NEGATED: Binding = Binding::Atom;

    fn pi(&self) -> &str {
        "PI()"
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        match primitive {
            Unary::Log => Fragment::call("LN", &[argument]),
            Unary::Step => Fragment::atom(format!("IF({} > 0, 1, 0)", argument.text)),
            _ => Fragment::call(&primitive.name().to_uppercase(), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Min => Fragment::call("MIN", &[left, right]),
            Binary::Max => Fragment::call("MAX", &[left, right]),
            _ => self.infix(primitive, left, right),
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        spelled_out(self, operator, arguments)
    }
}

/// `expr` must have its derived inputs written out.
pub(crate) fn excel(expr: &Expr, inputs: &Inputs) -> String {
    let cells = cells(inputs);
    let formula = Excel.render(expr, |index| match &inputs.sources()[index] {
        Source::Level { category, label } => {
            format!("IF(EXACT({}, {}), 1, 0)", cells[category.as_str()], string(label))
        }
        _ => cells[inputs.names()[index].as_str()].clone(),
    });
    format!("={formula}")
}

/// The cell of each column of numbers or labels, by its name. They stand side by side from `A2` on.
pub(crate) fn cells(inputs: &Inputs) -> HashMap<&str, String> {
    let mut cells = HashMap::new();
    for (name, source) in inputs.names().iter().zip(inputs.sources()) {
        let column = match source {
            Source::Column => name,
            Source::Level { category, .. } => category,
            Source::Derived(_) => continue,
        };
        let place = cells.len();
        cells.entry(column.as_str()).or_insert_with(|| letters(place) + "2");
    }
    cells
}

pub(super) fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\"").replace(char::is_control, " "))
}

/// A to Z, then AA, AB and so on.
pub(super) fn letters(column: usize) -> String {
    let before = (column / 26).checked_sub(1).map_or_else(String::new, letters);
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
