//! Names for an exported function and its arguments.

use crate::Expr;

/// Identifiers that are legal, distinct and as near to the columns' names as a language allows.
pub(super) struct Signature<'a> {
    pub function: String,
    /// For each input that the formula uses: its number, its identifier and its column.
    pub arguments: Vec<(usize, String, &'a str)>,
}

impl<'a> Signature<'a> {
    /// `reserved` is a list of words with spaces between.
    pub(super) fn new(expr: &Expr, inputs: &'a [String], target: &str, reserved: &str) -> Self {
        let mut taken: Vec<String> = reserved.split_whitespace().map(str::to_owned).collect();
        let mut identifier = |name: &str| {
            let mut identifier = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            if !identifier.starts_with(|c: char| c.is_ascii_alphabetic()) {
                identifier.insert(0, 'v');
            }
            while taken.contains(&identifier) {
                identifier.push('_');
            }
            taken.push(identifier.clone());
            identifier
        };
        let argument = |index: usize| (index, identifier(&inputs[index]), inputs[index].as_str());
        let arguments = expr.inputs().into_iter().map(argument).collect();
        Self { function: identifier(target), arguments }
    }

    pub(super) fn identifier(&self, input: usize) -> String {
        let argument = self.arguments.iter().find(|(index, ..)| *index == input);
        argument.map(|(_, identifier, _)| identifier.clone()).unwrap_or_default()
    }

    /// A comment line for each argument that is not called as its column is.
    pub(super) fn notes(&self, comment: &str) -> String {
        let renamed = self.arguments.iter().filter(|(_, identifier, column)| identifier != column);
        renamed
            .map(|(_, name, column)| format!("{comment} {name} is the column {column:?}\n"))
            .collect()
    }
}
