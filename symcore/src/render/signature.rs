//! Names for an exported function and its arguments.

use super::greek;
use crate::equation::Equation;

/// Characters beyond ASCII, and what stands for each of them.
const LOOKALIKES: &str = "àáâãäåą=a çćč=c èéêëęě=e ìíîï=i ł=l ñń=n òóôõöø=o ř=r śš=s ùúûü=u ýÿ=y \
    źżž=z ß=ss æ=ae ²=2 ³=3";

/// What a language allows as a name.
pub(super) struct Naming<'a> {
    /// Words with spaces between.
    pub reserved: &'a str,
    /// What a function's name starts with.
    pub prefix: &'static str,
}

/// Identifiers that are legal, distinct and as near to the columns' names as a language allows.
pub(super) struct Signature<'a> {
    pub function: String,
    target: &'a str,
    /// For each input that the formula uses: its number, its identifier and its column.
    pub arguments: Vec<(usize, String, &'a str)>,
}

impl<'a> Signature<'a> {
    /// The function's name is added to `functions`, which has those of the others in the same file.
    pub(super) fn new(
        equation: &'a Equation,
        naming: &Naming,
        functions: &mut Vec<String>,
    ) -> Self {
        let Naming { reserved, prefix } = naming;
        let (inputs, target) = (equation.inputs(), equation.target());
        let mut taken: Vec<String> = reserved.split_whitespace().map(str::to_owned).collect();
        taken.extend_from_slice(functions);
        let mut identifier = |name: &str| {
            let mut identifier = in_ascii(name);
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
        let function = identifier(&format!("{prefix}{target}"));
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

/// `Δp` becomes `Delta_p`, and `Größe` becomes `Grosse`. What has no such spelling becomes `_`.
fn in_ascii(name: &str) -> String {
    let mut spelled = String::new();
    let mut follows_greek = false;
    for character in name.chars().map(greek::unsubscripted) {
        let word = greek::name(character);
        let follows_letter = spelled.ends_with(|c: char| c.is_ascii_alphabetic());
        if follows_letter && (word.is_some() || follows_greek && character.is_alphabetic()) {
            spelled.push('_');
        }
        follows_greek = word.is_some();
        spelled += &word.or_else(|| lookalike(character)).unwrap_or_else(|| "_".to_owned());
    }
    spelled
}

fn lookalike(character: char) -> Option<String> {
    if character.is_ascii_alphanumeric() {
        return Some(character.into());
    }
    let small = character.to_lowercase().next()?;
    let mut entries = LOOKALIKES.split_whitespace().filter_map(|entry| entry.split_once('='));
    let (_, plain) = entries.find(|(accented, _)| accented.contains(small))?;
    Some(if character.is_uppercase() { plain.to_uppercase() } else { plain.to_owned() })
}
