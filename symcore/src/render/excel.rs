//! A spreadsheet's formula for the first row under the header.

use std::collections::{BTreeMap, HashMap};

use super::infix::{Binding, Dialect, Fragment, spelled_out};
use crate::data::labels::{value_of, with_value};
use crate::data::{Inputs, Source};
use crate::expr::Expr;
use crate::operator::{Binary, Operator, Unary};

/// What a cell takes.
pub(crate) const MOST_CHARACTERS: usize = 8192;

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
            Unary::Step => Fragment::atom(format!("IF({} > 0, 1, 0)", as_number(argument).text)),
            _ => Fragment::call(&primitive.name().to_uppercase(), &[argument]),
        }
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Min => Fragment::call("MIN", &[left, right].map(as_number)),
            Binary::Max => Fragment::call("MAX", &[left, right].map(as_number)),
            _ => self.infix(primitive, left, right),
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        spelled_out(self, operator, arguments)
    }
}

/// A cell may hold TRUE or FALSE. Arithmetic takes those for 1 and 0, but `MAX` skips them, and
/// both are greater than any number.
fn as_number(value: Fragment) -> Fragment {
    let is_cell = value.text.strip_suffix('2').is_some_and(|column| {
        !column.is_empty() && column.chars().all(|letter| letter.is_ascii_uppercase())
    });
    if is_cell { Excel.infix(Binary::Add, value, Fragment::atom("0".to_owned())) } else { value }
}

/// `expr` must have its derived inputs written out.
pub(crate) fn excel(expr: &Expr, inputs: &Inputs) -> String {
    let cells = cells(inputs);
    let (mut checks, mut tests) = (BTreeMap::new(), HashMap::new());
    for index in expr.inputs() {
        if let Source::Level { category, .. } = &inputs.sources()[index] {
            checks.entry(category).or_insert_with(|| {
                let (indices, labels): (Vec<_>, Vec<_>) = inputs.levels(category).unzip();
                let test = |label: &&str| has_label(&cells[category.as_str()], label, &labels);
                let own = Vec::from_iter(labels.iter().map(test));
                tests.extend(indices.into_iter().zip(own.clone()));
                format!("OR({})", own.join(", "))
            });
        }
    }
    let formula = Excel.render(expr, |index| match tests.get(&index) {
        Some(test) => format!("IF({test}, 1, 0)"),
        None => cells[inputs.names()[index].as_str()].clone(),
    });
    // A label that was not fitted has no value, if there is room to say so.
    let checked = |formula, check| format!("IF({check}, {formula}, NA())");
    let guarded = checks.into_values().fold(formula.clone(), checked);
    let fits = guarded.encode_utf16().count() < MOST_CHARACTERS;
    format!("={}", if fits { guarded } else { formula })
}

/// A spreadsheet keeps a label such as `0.50` or `2024-03-01` as a value, and forgets its spelling.
fn has_label(cell: &str, label: &str, labels: &[&str]) -> String {
    let (text, value) = (string(label), value_of(label));
    let as_value = match value.filter(|&value| with_value(value, labels).is_some()) {
        Some(value) if label.starts_with(char::is_alphabetic) => {
            format!("EXACT({cell}, {})", if value == 0.0 { "FALSE" } else { "TRUE" })
        }
        // As text, so that an empty cell is not 0.
        Some(value) => format!("EXACT({cell}, {value})"),
        None if value.is_none() && label.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("IFERROR({cell} = VALUE({text}), FALSE)")
        }
        None => return format!("EXACT({cell}, {text})"),
    };
    match value {
        Some(value) if value.to_string() == label => as_value,
        _ => format!("OR({as_value}, EXACT({cell}, {text}))"),
    }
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
