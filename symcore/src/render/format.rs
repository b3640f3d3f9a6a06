//! The languages that equations are exported to.

use super::excel::{MOST_CHARACTERS, cells, excel};
use super::single::Single;
use super::{c, dot, latex, mathml, numpy, rust, sympy};
use crate::equation::Equation;

/// A language that an [`Equation`] can be exported to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The library's own notation, as the equation displays.
    Text,
    /// An expression for `sympy.sympify`, which needs no further arguments.
    SymPy,
    /// A Python module with one function, of the inputs that the equation uses.
    NumPy,
    /// A Rust function of the inputs that the equation uses.
    Rust,
    /// LaTeX for math mode, with `amsmath`.
    Latex,
    /// A MathML element, which browsers typeset.
    MathMl,
    /// The expression tree for Graphviz.
    Dot,
    /// A C function of the inputs that the equation uses, called `predict_` and its target.
    C,
    /// A spreadsheet's formula, over the [cells](Equation::cells) of one row. It may be too
    /// [long](Self::check).
    Excel,
    /// As [`Rust`](Self::Rust), in f32. It calls the crate `libm`, and so needs no `std`.
    RustF32,
    /// As [`C`](Self::C), in `float`.
    CF32,
}

impl Format {
    /// [Exports](Equation::export) equations one after another. Functions get distinct names.
    pub fn export<'a>(self, equations: impl IntoIterator<Item = &'a Equation>) -> String {
        let mut functions = Vec::new();
        let export = |equation: &Equation| equation.export_beside(self, &mut functions);
        Vec::from_iter(equations.into_iter().map(export)).join("\n")
    }

    /// Checks that the language's programs accept an export. Only a spreadsheet has a limit.
    pub fn check(self, export: &str) -> Result<(), TooLong> {
        let lengths = export.lines().map(|formula| formula.encode_utf16().count());
        match lengths.max().filter(|_| self == Self::Excel) {
            Some(length) if length > MOST_CHARACTERS => Err(TooLong(length)),
            _ => Ok(()),
        }
    }
}

/// A formula has this many characters, which is more than a spreadsheet's cell takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the formula has {0} characters, and a spreadsheet takes at most {MOST_CHARACTERS}")]
pub struct TooLong(pub usize);

impl Equation {
    /// The equation in another language, at full precision and with derived inputs written out.
    pub fn export(&self, format: Format) -> String {
        format.export([self])
    }

    /// Each column that it needs, with the cell that [`Format::Excel`] takes it from. All the
    /// columns that it could have used stand side by side from `A2` on.
    pub fn cells(&self) -> Vec<(&str, String)> {
        let (columns, categories) = (self.columns(), self.categories());
        let mut cells = Vec::from_iter(cells(self.schema()));
        cells.retain(|(name, _)| columns.contains(name) || categories.contains(name));
        cells.sort_by_key(|(_, cell)| (cell.len(), cell.clone()));
        cells
    }

    /// `functions` collects the names of the functions that share one file.
    pub(crate) fn export_beside(&self, format: Format, functions: &mut Vec<String>) -> String {
        let equation = &self.written_out();
        let (expr, inputs, target) = (equation.expr(), self.inputs(), self.target());
        match format {
            Format::Text => equation.to_string(),
            Format::SymPy => sympy::sympy(expr, inputs),
            Format::NumPy => numpy::numpy(equation, functions),
            Format::Rust => rust::rust(equation, functions),
            Format::C => c::c(equation, functions),
            Format::RustF32 => Single::Rust.function_for(equation, functions),
            Format::CF32 => Single::C.function_for(equation, functions),
            Format::Excel => excel(expr, self.schema()),
            Format::Latex => latex::latex(expr, inputs, target),
            Format::MathMl => mathml::mathml(expr, inputs, target),
            Format::Dot => dot::dot(expr, inputs, target),
        }
    }
}
