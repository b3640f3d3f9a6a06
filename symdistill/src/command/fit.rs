//! `symdistill fit`

use std::io::Write;
use std::path::{Path, PathBuf};

use symdistill::{Cancel, Error};

use crate::failure::Failure;
use crate::options::{GrammarOptions, SearchOptions};
use crate::pick::PickOption;
use crate::progress::Bar;
use crate::report::{self, Readable};
use crate::roles::Roles;
use crate::sheet::Sheet;

pub const EXAMPLES: &str = "\
Examples:
  symdistill fit orbits.csv --target period --output orbits.json
  symdistill fit rates.csv --target v --sigma dv --operators '+,-,*,/,exp' --max-seconds 30";

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file whose first row names the columns
    table: PathBuf,
    /// Save the fronts as a model file
    #[arg(long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Print one JSON object instead of the readable front
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pick: PickOption,
    #[command(flatten)]
    roles: Roles,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    search: SearchOptions,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Failure> {
    let search = arguments.search.search()?.grammar(arguments.grammar.grammar()?);
    if let Some(path) = &arguments.output {
        check_destination(path, &arguments.table)?;
    }
    let (data, kept) = arguments.roles.dataset(Sheet::read(&arguments.table)?)?;
    let readable = Readable::new(&data)?;

    let outcome = {
        let mut bar = Bar::new(&arguments.search, &readable);
        search.cancel(cancel_on_interrupt()).run_observed(&data, &mut bar)
    };
    let mut outcome = outcome.map_err(|error| match error {
        Error::Data(error) => kept.locate(error),
        other => other.into(),
    })?;

    // None of these three may lose the search to a failure in another.
    let picked = arguments.pick.apply(&mut outcome.model);
    let saved = arguments.output.iter().try_for_each(|path| outcome.model.save(path));
    let printed = if arguments.json {
        report::json(&outcome, out)
    } else {
        report::text(&outcome, &readable, out)
    };
    saved?;
    picked?;
    Ok(printed?)
}

/// Catches before the search what would otherwise show only after it.
fn check_destination(path: &Path, table: &Path) -> Result<(), Failure> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let reason = if folder.is_some_and(|folder| !folder.is_dir()) {
        "its folder does not exist"
    } else if path.exists() && !path.is_file() {
        "it is not a regular file"
    } else if path.exists() && path.canonicalize().ok() == table.canonicalize().ok() {
        "that would overwrite the table"
    } else {
        return Ok(());
    };
    Err(Failure::Destination { path: path.to_owned(), reason })
}

/// The first Ctrl-C ends the search, and a second one ends the program.
fn cancel_on_interrupt() -> Cancel {
    let cancel = Cancel::new();
    let flag = cancel.clone();
    let handler = move || if flag.is_cancelled() { std::process::exit(130) } else { flag.cancel() };
    if let Err(error) = ctrlc::set_handler(handler) {
        eprintln!("note: Ctrl-C will not keep the results: {error}");
    }
    cancel
}
