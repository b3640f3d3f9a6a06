//! `symdistill export`

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use symcore::dynamics::System;
use symcore::{Classifier, Equation, Format, Front, Model};

use super::console::Console;
use super::digits;
use super::failure::Failure;
use super::options::PickOption;

pub const EXAMPLES: &str = "\
Examples:
  symdistill export orbits.json --to numpy > orbits.py
  symdistill export orbits.json --to latex --digits 4 --pick 9
  symdistill export orbits.json --to sympy --derivative distance";

/// As many as the screen shows.
const TYPESET_DIGITS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, as saved by `fit --output`
    model: PathBuf,
    /// The language to print
    #[arg(long, value_name = "LANGUAGE")]
    to: Language,
    /// Print only the equation for this target, or a probability such as P(setosa) [default: every target, in order]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// Print the partial derivative by this input; repeat it for higher ones
    #[arg(long, value_name = "NAME")]
    derivative: Vec<String>,
    /// Round the fitted constants to this many significant digits, or more where the fit needs them [default: 5 for latex and mathml, and otherwise all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=17))]
    digits: Option<u8>,
    #[command(flatten)]
    pick: PickOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Text,
    Sympy,
    Numpy,
    Rust,
    C,
    RustF32,
    #[value(name = "c-f32")]
    CF32,
    Excel,
    Latex,
    Mathml,
    Dot,
}

impl From<Language> for Format {
    fn from(language: Language) -> Self {
        match language {
            Language::Text => Self::Text,
            Language::Sympy => Self::SymPy,
            Language::Numpy => Self::NumPy,
            Language::Rust => Self::Rust,
            Language::C => Self::C,
            Language::RustF32 => Self::RustF32,
            Language::CF32 => Self::CF32,
            Language::Excel => Self::Excel,
            Language::Latex => Self::Latex,
            Language::Mathml => Self::MathMl,
            Language::Dot => Self::Dot,
        }
    }
}

/// The format that `export --to` calls by this name.
pub fn format_named(name: &str) -> Option<Format> {
    <Language as clap::ValueEnum>::from_str(name, false).ok().map(Format::from)
}

impl Arguments {
    fn is_typeset(&self) -> bool {
        matches!(self.to, Language::Latex | Language::Mathml)
    }
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = console.load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    let format = Format::from(arguments.to);
    let (equations, classifier) = equations(arguments, &model, console)?;
    let columns = equations.iter().flat_map(|own| own.columns().into_iter().chain([own.target()]));
    for column in BTreeSet::from_iter(columns) {
        let scale = model.equation().time_scale(column);
        console.notes(scale.map(|scale| format!("{column:?} is in {scale}")));
    }
    for equation in equations.iter().filter(|_| format == Format::Excel) {
        let cells = equation.cells().into_iter().map(|(name, cell)| format!("{name:?} in {cell}"));
        let cells = Some(Vec::from_iter(cells).join(", ")).filter(|cells| !cells.is_empty());
        console
            .notes(cells.map(|own| format!("the formula for {:?} takes {own}", equation.target())));
    }
    // The rates of a whole system also get a function for `solve_ivp`.
    let is_whole = format == Format::NumPy && equations.len() == model.fronts().len();
    let text = match (classifier, is_whole.then(|| System::new(&equations))) {
        (Some(classifier), _) => classifier.export(format),
        (_, Some(Ok(system))) => system.numpy(),
        _ => format.export(&equations),
    };
    format.check(&text)?;
    Ok(writeln!(out, "{text}")?)
}

/// What is to be printed, and the classifier if that is all of one.
///
/// A classifier's outputs are the probabilities of its classes. The links of its chain are exported
/// only under their own names.
fn equations(
    arguments: &Arguments,
    model: &Model,
    console: &Console,
) -> Result<(Vec<Equation>, Option<Classifier>), Failure> {
    let is_wanted = |name: &str| arguments.target.as_ref().is_none_or(|target| target == name);
    let derived = |equation: &Equation| {
        arguments.derivative.iter().try_fold(equation.clone(), |own, by| own.derivative(by))
    };
    let (fronts, classifier) = (model.fronts(), model.classifier());
    let links = fronts.iter().map(|front| (&front.chosen().equation, front));
    let chances =
        classifier.iter().flat_map(Classifier::probabilities).map(|own| (own, &fronts[0]));
    let known =
        Vec::from_iter(chances.clone().chain(links.clone()).map(|own| own.0.target().into()));
    let is_whole = arguments.target.is_none() && arguments.derivative.is_empty();
    let mut wanted = Vec::from_iter(chances.filter(|own| !is_whole && is_wanted(own.0.target())));
    if wanted.is_empty() {
        wanted.extend(links.filter(|own| is_wanted(own.0.target())));
    }
    let mut equations = Vec::new();
    for (equation, front) in wanted {
        let is_plain = arguments.derivative.is_empty() && classifier.is_none();
        let short = front.chosen().with_look_ups().filter(|_| is_plain && arguments.is_typeset());
        equations.push(rounded(
            arguments,
            derived(short.as_ref().unwrap_or(equation))?,
            front,
            console,
        ));
    }
    if let Some(whole) =
        classifier.filter(|_| is_whole).and_then(|own| own.with_equations(&equations))
    {
        return Ok((whole.probabilities().to_vec(), Some(whole)));
    }
    match arguments.target.clone().filter(|_| equations.is_empty()) {
        Some(name) => Err(Failure::UnknownOutput { name, known }),
        None => Ok((equations, None)),
    }
}

fn rounded(arguments: &Arguments, exact: Equation, front: &Front, console: &Console) -> Equation {
    let Some(digits) = arguments.digits.map(usize::from) else {
        return if arguments.is_typeset() {
            digits::rounded(&exact, front, TYPESET_DIGITS)
        } else {
            exact
        };
    };
    let rounded = digits::rounded(&exact, front, digits);
    if rounded != exact.rounded(digits) {
        console.note(format_args!(
            "the equation for {:?} keeps more than {digits} digit(s), since fewer could change its values",
            exact.target()
        ));
    }
    rounded
}
