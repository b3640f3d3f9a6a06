//! The class whose probability is highest, in each language that can choose.

use std::fmt::Write;

use super::excel::{cells, letters, string as cell_string};
use super::signature::{Naming, Signature};
use super::sympy::{python_string, sympy};
use super::{c, numpy, rust};
use crate::equation::Equation;
use crate::expr::Expr;

/// Exported probabilities to choose between. Of equal ones, the first wins.
pub(crate) struct Likeliest<'a> {
    pub target: &'a str,
    pub classes: &'a [String],
    /// With their derived inputs written out.
    pub probabilities: &'a [Equation],
    /// The names of their functions, in a language that has any.
    pub functions: Vec<String>,
}

/// The function that chooses, and its call of each probability's.
struct Calls {
    notes: String,
    function: String,
    arguments: Vec<String>,
    calls: Vec<String>,
}

impl Likeliest<'_> {
    fn calls(&self, naming: &Naming, comment: &str) -> Calls {
        let sum =
            self.probabilities.iter().fold(Expr::integer(0), |sum, own| sum + own.expr().clone());
        let all = Equation::new(self.target, sum, self.probabilities[0].schema().clone());
        let signature = Signature::new(&all, naming, &mut self.functions.clone());
        let identifiers = |equation: &Equation| {
            Vec::from_iter(
                equation.expr().inputs().into_iter().map(|input| signature.identifier(input)),
            )
        };
        let call =
            |(equation, function)| format!("{function}({})", identifiers(equation).join(", "));
        Calls {
            notes: signature.notes(comment),
            arguments: identifiers(&all),
            calls: self.probabilities.iter().zip(&self.functions).map(call).collect(),
            function: signature.function.clone(),
        }
    }

    fn labels(&self, literal: impl Fn(&str) -> String) -> String {
        Vec::from_iter(self.classes.iter().map(|class| literal(class))).join(", ")
    }

    pub(crate) fn numpy(&self) -> String {
        let Calls { notes, function, arguments, calls } = self.calls(&numpy::NAMING, "#");
        format!(
            "\n\n{notes}def {function}({}):\n    _chances = np.broadcast_arrays({})\n    \
             return np.array([{}])[np.argmax(_chances, axis=0)]",
            arguments.join(", "),
            calls.join(", "),
            self.labels(python_string),
        )
    }

    pub(crate) fn rust(&self) -> String {
        let Calls { notes, function, arguments, calls } = self.calls(&rust::NAMING, "//");
        format!(
            "{notes}#[allow(non_snake_case)]\npub fn {function}({}) -> &'static str {{\n    \
             let _chances = [{}];\n    \
             [{}][(0.._chances.len()).fold(0, |best, own| if _chances[own] > _chances[best] {{ own }} else {{ best }})]\n}}",
            Vec::from_iter(arguments.iter().map(|name| format!("{name}: f64"))).join(", "),
            calls.join(", "),
            self.labels(|class| format!("{class:?}")),
        )
    }

    pub(crate) fn c(&self) -> String {
        let Calls { notes, function, arguments, calls } = self.calls(&c::NAMING, "//");
        let arguments = Vec::from_iter(arguments.iter().map(|name| format!("double {name}")));
        format!(
            "\n{notes}const char *{function}({}) {{\n    const double _chances[] = {{{}}};\n    \
             static const char *const _classes[] = {{{}}};\n    int _best = 0;\n    \
             for (int _own = 1; _own < {}; _own++)\n        \
             if (_chances[_own] > _chances[_best]) _best = _own;\n    return _classes[_best];\n}}",
            if arguments.is_empty() { "void".to_owned() } else { arguments.join(", ") },
            calls.join(", "),
            self.labels(c_string),
            calls.len(),
        )
    }

    /// A `Lambda` names the probabilities, so that each is written once.
    pub(crate) fn sympy(&self) -> String {
        let mut stem = "p".to_owned();
        while self.classes.iter().any(|class| class.starts_with(&stem)) {
            stem.push('_');
        }
        let names = Vec::from_iter((0..self.classes.len()).map(|place| format!("{stem}{place}")));
        let piece = |(place, class): (usize, &String)| {
            let beats =
                names[place + 1..].iter().map(|other| format!("{} >= {other}", names[place]));
            // A value that is put in for an input must not replace a class of its name.
            let kind =
                if self.probabilities[0].inputs().contains(class) { "Dummy" } else { "Symbol" };
            format!("({kind}({}), And({}))", python_string(class), Vec::from_iter(beats).join(", "))
        };
        let pieces = Vec::from_iter(self.classes.iter().enumerate().map(piece)).join(", ");
        let texts = self.probabilities.iter().map(|own| sympy(own.expr(), own.inputs()));
        let (names, texts) = (names.join(", "), Vec::from_iter(texts).join(", "));
        format!("Lambda(({names}), Piecewise({pieces}))({texts})")
    }

    /// The probabilities stand side by side, after the inputs and a column for the true class.
    pub(crate) fn excel(&self) -> String {
        let first = cells(self.probabilities[0].schema()).len() + 1;
        let chances = format!("{}2:{}2", letters(first), letters(first + self.classes.len() - 1));
        format!("=CHOOSE(MATCH(MAX({chances}), {chances}, 0), {})", self.labels(cell_string))
    }
}

/// Octal escapes have a fixed length, so they cannot swallow what follows.
fn c_string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        let _ = match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => write!(literal, "{}", char::from(byte)),
            _ => write!(literal, "\\{byte:03o}"),
        };
    }
    literal + "\""
}
