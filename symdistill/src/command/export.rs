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
    /// Print only the equation for this target [default: every target, in order]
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
    Excel,
    Latex,
    Mathml,
    Dot,
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = console.load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    let format = match arguments.to {
        Language::Text => Format::Text,
        Language::Sympy => Format::SymPy,
        Language::Numpy => Format::NumPy,
        Language::Rust => Format::Rust,
        Language::C => Format::C,
        Language::Excel => Format::Excel,
        Language::Latex => Format::Latex,
        Language::Mathml => Format::MathMl,
        Language::Dot => Format::Dot,
    };
    let fronts = match &arguments.target {
        None => model.fronts(),
        Some(name) => std::slice::from_ref(front_for(&model, name)?),
    };
    let equations = fronts.iter().map(|front| equation(arguments, front, console));
    let equations: Vec<Equation> = equations.collect::<Result<_, _>>()?;
    let columns = equations.iter().flat_map(|own| own.columns().into_iter().chain([own.target()]));
    for column in BTreeSet::from_iter(columns) {
        let scale = model.equation().time_scale(column);
        console.notes(scale.map(|scale| format!("{column:?} is in {scale}")));
    }
    let classifier = model
        .classifier()
        .filter(|_| arguments.target.is_none() && arguments.derivative.is_empty());
    let classifier = classifier.and_then(|own| own.with_equations(&equations));
    let shown = classifier.as_ref().map_or(&equations[..], Classifier::probabilities);
    for equation in shown.iter().filter(|_| format == Format::Excel) {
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
    Ok(writeln!(out, "{text}")?)
}

fn equation(arguments: &Arguments, front: &Front, console: &Console) -> Result<Equation, Failure> {
    let mut inputs = arguments.derivative.iter();
    let exact = inputs.try_fold(front.chosen().equation.clone(), |own, by| own.derivative(by))?;
    let Some(digits) = arguments.digits.map(usize::from) else {
        let is_typeset = matches!(arguments.to, Language::Latex | Language::Mathml);
        return Ok(if is_typeset { digits::rounded(&exact, front, TYPESET_DIGITS) } else { exact });
    };
    let rounded = digits::rounded(&exact, front, digits);
    if rounded != exact.rounded(digits) {
        console.note(format_args!(
            "the equation for {:?} keeps more than {digits} digit(s), since fewer could change its values",
            exact.target()
        ));
    }
    Ok(rounded)
}

fn front_for<'a>(model: &'a Model, name: &str) -> Result<&'a Front, Failure> {
    model.fronts().iter().find(|front| front.target() == name).ok_or_else(|| {
        let known = model.fronts().iter().map(|front| front.target().to_owned()).collect();
        Failure::UnknownOutput { name: name.to_owned(), known }
    })
}
