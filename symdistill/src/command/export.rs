//! `symdistill export`

use std::io::Write;
use std::path::PathBuf;

use symcore::{Format, Front, Model};

use super::console::Console;
use super::digits;
use super::failure::Failure;
use super::options::PickOption;

pub const EXAMPLES: &str = "\
Examples:
  symdistill export orbits.json --to numpy > orbits.py
  symdistill export orbits.json --to latex --digits 4 --pick 9";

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
    /// Round the fitted constants to this many significant digits, or more where the fit needs them [default: full precision]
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
    Latex,
    Mathml,
    Dot,
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = Model::load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    let format = match arguments.to {
        Language::Text => Format::Text,
        Language::Sympy => Format::SymPy,
        Language::Numpy => Format::NumPy,
        Language::Rust => Format::Rust,
        Language::Latex => Format::Latex,
        Language::Mathml => Format::MathMl,
        Language::Dot => Format::Dot,
    };
    let mut fronts = match &arguments.target {
        None => model.fronts().to_vec(),
        Some(name) => vec![front_for(&model, name)?.clone()],
    };
    if let Some(digits) = arguments.digits {
        for front in &mut fronts {
            let rounded = digits::rounded(front, digits.into());
            if rounded != front.chosen().equation.rounded(digits.into()) {
                console.note(format_args!(
                    "the equation for {:?} keeps more than {digits} digit(s), since fewer could change its values",
                    front.target()
                ));
            }
            front.set_constants(rounded.expr().parameters().to_vec());
        }
    }
    Ok(Model::new(fronts)
        .into_iter()
        .try_for_each(|model| writeln!(out, "{}", model.export(format)))?)
}

fn front_for<'a>(model: &'a Model, name: &str) -> Result<&'a Front, Failure> {
    model.fronts().iter().find(|front| front.target() == name).ok_or_else(|| {
        let known = model.fronts().iter().map(|front| front.target().to_owned()).collect();
        Failure::UnknownOutput { name: name.to_owned(), known }
    })
}
