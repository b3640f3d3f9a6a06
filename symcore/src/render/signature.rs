//! Names for an exported function and its arguments.

use crate::equation::Equation;

/// Identifiers that are legal, distinct and as near to the columns' names as a language allows.
pub(super) struct Signature<'a> {
    pub function: String,
    target: &'a str,
    /// For each input that the formula uses: its number, its identifier and its column.
    pub arguments: Vec<(usize, String, &'a str)>,
}

impl<'a> Signature<'a> {
    /// `reserved` is a list of words with spaces between. The function's name is added to
    /// `functions`, which has those of the other functions in the same file.
    pub(super) fn new(equation: &'a Equation, reserved: &str, functions: &mut Vec<String>) -> Self {
        let (inputs, target) = (equation.inputs(), equation.target());
        let mut taken: Vec<String> = reserved.split_whitespace().map(str::to_owned).collect();
        taken.extend_from_slice(functions);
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
        let arguments = equation.expr().inputs().into_iter().map(argument).collect();
        let function = identifier(target);
        functions.push(function.clone());
        Self { function, target, arguments }
    }

    pub(super) fn identifier(&self, input: usize) -> String {
        let argument = self.arguments.iter().find(|(index, ..)| *index == input);
        argument.map(|(_, identifier, _)| identifier.clone()).unwrap_or_default()
    }

    /// A comment line for the function and each argument that is not called as its column is.
    pub(super) fn notes(&self, comment: &str) -> String {
        let arguments = self.arguments.iter().map(|(_, identifier, column)| (identifier, *column));
        let renamed = [(&self.function, self.target)]
            .into_iter()
            .chain(arguments)
            .filter(|(name, column)| name != column);
        renamed
            .map(|(name, column)| format!("{comment} {name} is the column {column:?}\n"))
            .collect()
    }
}
