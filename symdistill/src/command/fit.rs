//! `symdistill fit`

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::console::Console;
use super::failure::Failure;
use super::options::{
    AnalysisOptions, GrammarOptions, Override, PriorOptions, ResultOptions, Roles, SearchOptions,
    Set, TeacherOptions, UsableRows, search_from,
};
use super::print::{Fitted, Remarks};
use super::progress::Bar;
use crate::report::readable::Readable;
use crate::{Cancel, Error, FittedForest, Search};

pub const EXAMPLES: &str = "\
Examples:
  symdistill fit orbits.csv --target period --output orbits.json --report orbits.html
  symdistill fit rates.xlsx --target v --operators '+,-,*,/,exp' --max-seconds 30
  symdistill fit decay.csv --target n --formula 'a*exp(-b*t) + c' --bound b=0,inf
  symdistill fit doses.csv --target effect --formula hill --rival michaelis_menten --plot effect.svg
  symdistill fit assay.csv --target rate --by mutant --increasing dose
  symdistill fit swing.csv --target x --template 'A[site]*exp(-f(t))*cos(g(t))'
  symdistill fit fall.csv --target h --unit h=m --unit t=s --unit v=m/s
  symdistill fit plant.csv --target yield --teacher forest --validate 0.2 --pick held-out";

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV, TSV or .xlsx file whose header names the columns, or - for standard input
    table: PathBuf,
    #[command(flatten)]
    roles: Roles,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    analysis: AnalysisOptions,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    prior: PriorOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    teacher: TeacherOptions,
}

/// All that comes before the search, which each process of an MPI job does by itself.
struct Prepared {
    search: Search,
    rows: UsableRows,
    forest: Option<FittedForest>,
    remarks: Remarks,
}

fn search(arguments: &Arguments, console: &Console) -> Result<Search, Failure> {
    let Arguments { table, roles, results, .. } = arguments;
    let mut settings = arguments.search.settings()?;
    arguments.grammar.apply(&mut settings.grammar);
    arguments.prior.apply(&mut settings.prior)?;
    settings.seed.take_from(&roles.seed);
    let search = results.repeatable(search_from(settings)?);
    if console.leads() {
        results.check(table, search.settings().checkpoint.as_ref(), roles)?;
    }
    Ok(search.set(console.cluster.clone(), Search::cluster))
}

fn prepare(search: Search, arguments: &Arguments, console: &Console) -> Result<Prepared, Failure> {
    let (Arguments { table, roles, prior, .. }, settings) = (arguments, search.settings().clone());
    let (template, seed) = (settings.prior.template.as_ref(), settings.seed);
    let is_0_2 = search.resumes_0_2();
    console.notes(is_0_2.then_some(
        "an earlier release began this checkpoint, so the table is read by that release's rules",
    ));
    let naming = arguments.analysis.naming_the_columns(template);
    let rows = roles.rows(table, naming.as_ref(), &prior.unit, (seed, is_0_2), console)?;
    arguments.analysis.check(&rows.data)?;
    let template = template.map(|template| template.written_out(&rows.data)).transpose()?;
    let mut remarks = Remarks::new(seed, &roles.table.missing);
    if let Some((line, names)) = prior.reading(template.as_ref(), &rows.data)? {
        remarks.lines.push(line);
        remarks.keys.insert("names".to_owned(), names);
    }
    let search = prior.with_guesses(search.suited_to(&rows.data), &rows.data, console)?;
    let forest = arguments.teacher.forest(&rows, &settings, console.cluster.is_some());
    let forest = forest.map_err(|error| rows.locate(error))?;
    if let Some(forest) = &forest {
        let (lines, account) = TeacherOptions::account(forest, &rows);
        remarks.lines.extend(lines);
        remarks.keys.insert("forest".to_owned(), account);
    }
    Ok(Prepared { search, rows, forest, remarks })
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let search = console.agree(search(arguments, console))?;
    let Prepared { search, rows, forest, remarks } =
        console.agree(prepare(search, arguments, console))?;
    let data = forest.as_ref().map_or(&rows.data, |forest| forest.cleaned().data());
    let search = search.cancel(cancel_on_signal(console));
    let result = {
        let mut bar = Bar::new(search.settings(), Readable::new(data)?, console);
        match &forest {
            Some(forest) => forest.distill_observed(&search, &mut bar),
            None => search.run_observed(data, &mut bar),
        }
    };
    let (outcome, interruption) = match result {
        Ok(outcome) => (outcome, None),
        Err(Error::Interrupted { cause, outcome }) => {
            ((*outcome).clone(), Some(Error::Interrupted { cause, outcome }))
        }
        Err(error) => return Err(rows.locate(error)),
    };
    if console.leads() {
        let place = |row: usize| forest.as_ref().map_or(row, |forest| forest.cleaned().rows()[row]);
        let numbers = (0..data.rows()).map(|row| rows.number(place(row))).collect();
        arguments.results.deliver(
            outcome,
            (
                &rows,
                &Fitted { data, numbers, held_out: rows.held_out.as_ref() },
                search.loss_function(),
            ),
            (&remarks, &|model, all| arguments.analysis.run(&search, data, model, all)),
            console,
            out,
        )?;
    }
    interruption.map_or(Ok(()), |error| Err(error.into()))
}

/// Ctrl-C or SIGTERM ends the search, and a second Ctrl-C ends the program.
pub fn cancel_on_signal(console: &Console) -> Cancel {
    if let Some(call) = console.call {
        return call.cancel.clone();
    }
    let flag = Arc::new(AtomicBool::new(false));
    let handled = signal_hook::flag::register_conditional_shutdown(SIGINT, 130, flag.clone())
        .and_then(|_| signal_hook::flag::register(SIGTERM, flag.clone()))
        .and_then(|_| signal_hook::flag::register(SIGINT, flag.clone()));
    if let Err(error) = handled {
        console.note(format_args!("Ctrl-C will not keep the results: {error}"));
    }
    flag.into()
}
