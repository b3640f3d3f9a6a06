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
    let format = match arguments.to {
        Language::Text => Format::Text,
        Language::Sympy => Format::SymPy,
        Language::Numpy => Format::NumPy,
        Language::Rust => Format::Rust,
        Language::Latex => Format::Latex,
        Language::Dot => Format::Dot,
    };
    let text = match &arguments.target {
        None => model.export(format),
        Some(name) => front_for(&model, name)?.chosen().equation.export(format),
    };
    Ok(writeln!(out, "{text}")?)
}

fn front_for<'a>(model: &'a Model, name: &str) -> Result<&'a Front, Failure> {
    model.fronts().iter().find(|front| front.target() == name).ok_or_else(|| {
        let known = model.fronts().iter().map(|front| front.target().to_owned()).collect();
        Failure::UnknownOutput { name: name.to_owned(), known }
    })
}
