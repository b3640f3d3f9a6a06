//! `symdistill export`

use std::io::Write;
use std::path::PathBuf;

use symdistill::{Format, Front, Model};

use crate::failure::Failure;
use crate::pick::PickOption;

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
    Dot,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = Model::load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    let known: Vec<String> = model.fronts().iter().map(|front| front.target().to_owned()).collect();
    if let Some(name) = arguments.target.clone().filter(|name| !known.contains(name)) {
        return Err(Failure::UnknownOutput { name, known });
    }
    let is_wanted =
        |front: &&Front| arguments.target.as_ref().is_none_or(|name| name == front.target());
    for front in model.fronts().iter().filter(is_wanted) {
        let equation = &front.chosen().equation;
        let text = match arguments.to {
            Language::Text => equation.to_string(),
            Language::Sympy => equation.export(Format::SymPy),
            Language::Numpy => equation.export(Format::NumPy),
            Language::Rust => equation.export(Format::Rust),
            Language::Latex => equation.export(Format::Latex),
            Language::Dot => equation.export(Format::Dot),
        };
        writeln!(out, "{text}")?;
    }
    Ok(())
}
