//! `symdistill dynamics`

mod columns;
mod knowledge;
mod print;

use std::io::Write;
use std::path::PathBuf;

use columns::Columns;
use knowledge::Knowledge;
use symcore::dynamics::Dynamics;
use symcore::{Op, SparseRegression};

use super::console::Console;
use super::failure::Failure;
use super::fit::cancel_on_signal;
use super::options::{GrammarOptions, Override, ResultOptions, SearchOptions, Set, search_from};
use super::page::Page;
use super::print::Remarks;
use super::progress::Bar;
use crate::report::Report;
use crate::report::readable::Readable;

pub const EXAMPLES: &str = "\
Examples:
  symdistill dynamics pelts.csv --time year --output pelts.json --report pelts.html
  symdistill dynamics tank.csv --time t --states level --inputs inflow --run batch
  symdistill dynamics swing.csv --time t --order 2
  symdistill dynamics oven.csv --time t --formula 'T=(gain*power(t - lag) + room - T)/tau'
  symdistill dynamics flu.csv --time day --formula 'S=-b*S*I' --formula 'I=b*S*I - g*I'";

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV, TSV or .xlsx file whose header names the columns, or - for standard input
    table: PathBuf,
    /// 2 finds accelerations from positions alone; the velocity of x is then called x_dot
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    order: u8,
    /// Let the search add up to this many states that were not measured, called h1, h2 and so on
    #[arg(long, value_name = "N", conflicts_with = "formula")]
    hidden: Option<usize>,
    /// Hold out about this share of the rows, in whole runs, and show each system's loss on them
    #[arg(long, value_name = "SHARE", requires = "run")]
    validate: Option<f64>,
    /// The seed of all randomness [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    grammar: GrammarOptions,
    #[command(flatten)]
    knowledge: Knowledge,
    #[command(flatten)]
    sparse: Sparse,
    #[command(flatten)]
    search: SearchOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sparse regression")]
struct Sparse {
    /// Make each rate a short sum of given terms, in place of the search
    #[arg(long)]
    sparse: bool,
    /// Offer every product of the states and inputs up to this degree [default: 3, or 2 on few rows]
    #[arg(long, value_name = "N", requires = "sparse")]
    degree: Option<usize>,
    /// Offer these operators of each state and input, or of each pair
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "sparse")]
    functions: Vec<String>,
    /// Offer a formula over the states and inputs
    #[arg(long, value_name = "FORMULA", requires = "sparse", allow_hyphen_values = true)]
    term: Vec<String>,
}

impl Sparse {
    fn regression(&self) -> Result<Option<SparseRegression>, Failure> {
        let functions = self.functions.iter().map(|name| Op::named(name.trim()));
        let regression = SparseRegression::new()
            .set(self.degree, SparseRegression::degree)
            .set(functions.collect::<Result<Vec<_>, _>>()?, SparseRegression::function)
            .set(&self.term, |own, formula| own.term(formula));
        Ok(self.sparse.then_some(regression))
    }
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let Arguments { table, columns, results, knowledge, .. } = arguments;
    let mut settings = arguments.search.settings()?;
    arguments.grammar.apply(&mut settings.grammar);
    knowledge.apply(&mut settings.prior);
    settings.seed.take_from(&arguments.seed);
    let search =
        knowledge.with_saved_guesses(results.repeatable(search_from(settings.clone())?))?;
    results.check_paths(table, None)?;

    let remarks = Remarks::new(settings.seed, &columns.table.missing);
    let formulas = knowledge.formulas(&columns.time);
    let record = columns.record(table, &formulas, (&knowledge.unit, &knowledge.from), console)?;
    let parts = arguments.validate.map(|share| record.split(share, settings.seed)).transpose()?;
    let (record, held_out) = parts.map_or((record, None), |(kept, held)| (kept, Some(held)));
    let dynamics = knowledge
        .given(Dynamics::new(), &columns.time)
        .search(search.cancel(cancel_on_signal(console)))
        .order(arguments.order.into())
        .set(arguments.hidden, Dynamics::hidden)
        .set(held_out, Dynamics::held_out)
        .set(results.pick.rule, Dynamics::pick)
        .set(arguments.sparse.regression()?, Dynamics::sparse);
    let solution =
        dynamics.run_observed(&record, &mut Bar::new(&settings, Readable::default(), console))?;

    let page =
        Page::new((solution.clone(), record.clone()), |own| Report::dynamics(&own.0, &own.1));
    let written = results.write(&solution.outcome, &remarks, page, None, console);
    let printed = match results.json {
        true => print::json(&solution, &remarks, out),
        false => print::text(&solution, out),
    };
    written.and(printed)
}
