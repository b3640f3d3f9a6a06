//! The `symdistill` command, for a program of your own to offer along with its plugins.
//!
//! Unlike the rest of the library, it prints and takes signals.
//!
//! ```no_run
//! symdistill::register!(formula: "logit(p) = log(p/(1 - p))");
//!
//! fn main() -> std::process::ExitCode {
//!     symdistill::command::main()
//! }
//! ```

mod call;
mod console;
mod digits;
mod dynamics;
mod export;
mod failure;
mod fit;
mod options;
mod page;
mod predict;
mod print;
mod progress;
mod simulate;
mod sparse;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

pub use call::{Call, CallError, Reply, describe};
use clap::{CommandFactory, Parser};
use console::Console;
pub use export::format_named;
use failure::Failure;
pub use options::pick_rule;
pub use page::Page;

/// Finds short equations in tables of numbers.
#[derive(Parser)]
#[command(version, name = "symdistill", after_help = EXAMPLES)]
enum Command {
    /// Search for equations that predict a column from the others, or fit a given formula
    #[command(after_help = fit::EXAMPLES)]
    Fit(Box<fit::Arguments>),
    /// Find a short sum of polynomials, functions and steps by sparse regression
    #[command(after_help = sparse::EXAMPLES)]
    Sparse(Box<sparse::Arguments>),
    /// Find the differential equations behind a record in time, or fit given ones
    #[command(after_help = dynamics::EXAMPLES)]
    Dynamics(Box<dynamics::Arguments>),
    /// Integrate saved differential equations, and print the trajectory as CSV
    #[command(after_help = simulate::EXAMPLES)]
    Simulate(simulate::Arguments),
    /// Evaluate a saved model on a table, and print the predictions as CSV
    #[command(after_help = predict::EXAMPLES)]
    Predict(predict::Arguments),
    /// Print a saved model's equations in another language
    #[command(after_help = export::EXAMPLES)]
    Export(export::Arguments),
}

const EXAMPLES: &str = "\
Examples:
  symdistill fit orbits.csv --target period --output orbits.json --report orbits.html
  symdistill predict orbits.json new.csv
  symdistill export orbits.json --to latex";

/// Runs the command that the process's arguments ask for. Bad input gives the exit code 2.
pub fn main() -> ExitCode {
    main_with(std::env::args_os()).into()
}

/// As [`main`], for these words, of which the first is the program.
pub fn main_with(words: impl IntoIterator<Item = OsString>) -> u8 {
    let words = Vec::from_iter(words);
    let console = Console::new(words.iter().map(|word| word.to_string_lossy().into()).collect());
    let result = match Command::try_parse_from(words) {
        Ok(command) => run(command, &console),
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = console.leads().then(|| usage.print());
            return usage.exit_code() as u8;
        }
    };
    match result {
        Ok(()) => 0,
        // The reader has all it wants, as `head` does.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(failure) => {
            console.say("error", &failure);
            failure.exit_code()
        }
    }
}

/// The subcommands and their options, from which a binding can take its own.
pub fn definition() -> clap::Command {
    Command::command()
}

fn run(command: Command, console: &Console) -> Result<(), Failure> {
    let out = &mut io::BufWriter::new(io::stdout().lock());
    dispatch(command, console, out).and(out.flush().map_err(Failure::Output))
}

fn dispatch(command: Command, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    match command {
        Command::Fit(arguments) => fit::run(&arguments, console, out),
        _ if !console.leads() => Ok(()),
        Command::Sparse(arguments) => sparse::run(&arguments, console, out),
        Command::Dynamics(arguments) => dynamics::run(&arguments, console, out),
        Command::Simulate(arguments) => simulate::run(&arguments, console, out),
        Command::Predict(arguments) => predict::run(&arguments, console, out),
        Command::Export(arguments) => export::run(&arguments, console, out),
    }
}
