//! The `symdistill` command.

mod export;
mod failure;
mod fit;
mod options;
mod pick;
mod predict;
mod progress;
mod report;
mod roles;
mod sheet;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use failure::Failure;

/// Finds short equations in tables of numbers.
#[derive(Parser)]
#[command(version, name = "symdistill")]
enum Command {
    /// Search for equations that predict a column from the others
    #[command(after_help = fit::EXAMPLES)]
    Fit(Box<fit::Arguments>),
    /// Evaluate a saved model on a table, and print the predictions as CSV
    Predict(predict::Arguments),
    /// Print a saved model's equations in another language
    Export(export::Arguments),
}

fn main() -> ExitCode {
    let out = &mut io::BufWriter::new(io::stdout().lock());
    let result = match Command::parse() {
        Command::Fit(arguments) => fit::run(&arguments, out),
        Command::Predict(arguments) => predict::run(&arguments, out),
        Command::Export(arguments) => export::run(&arguments, out),
    };
    match result.and(out.flush().map_err(Failure::Output)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all it wants, as `head` does.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::from(if matches!(failure, Failure::Output(_)) { 1 } else { 2 })
        }
    }
}
