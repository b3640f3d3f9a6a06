//! `symdistill sparse`

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::console::Console;
use super::failure::Failure;
use super::options::{ResultOptions, Roles, Set, UsableRows, assignment, seconds};
use super::print::{Fitted, Remarks};
use super::progress::spinner;
use crate::sampling::within;
use crate::{Expr, Formula, Op, SparseFit, SparseRegression, SquaredError, find_steps};

pub const EXAMPLES: &str = "\
Examples:
  symdistill sparse flow.csv --target dx --degree 3
  symdistill sparse flow.csv --target dx --functions sin,cos --threshold 0.05 --alpha 0.001
  symdistill sparse flow.csv --target dx --step x=4 --find-steps 2 --product-degree 1";

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV, TSV or .xlsx file whose header names the columns, or - for standard input
    table: PathBuf,
    /// Offer every product of the inputs up to this degree [default: 2, or 3 in a sweep with rows to spare]
    #[arg(long, value_name = "N", help_heading = "Terms")]
    degree: Option<usize>,
    /// Offer no constant term
    #[arg(long, help_heading = "Terms")]
    no_intercept: bool,
    /// Offer these operators of each input, or of each pair
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Terms")]
    functions: Vec<String>,
    /// Offer one more operator, such as 'gauss(x)=exp(-x^2)'
    #[arg(long, value_name = "DEFINITION", help_heading = "Terms")]
    define: Vec<Formula>,
    /// Offer a formula over the inputs
    #[arg(long, value_name = "FORMULA", help_heading = "Terms")]
    term: Vec<String>,
    /// Offer a term that is 1 where an input is above a position, such as x=4
    #[arg(long, value_name = "NAME=X", value_parser = assignment::<f64>, help_heading = "Terms")]
    step: Vec<(String, f64)>,
    /// Find up to this many further steps from the data
    #[arg(long, value_name = "N", help_heading = "Terms")]
    find_steps: Option<usize>,
    /// Also offer each function, term and step times the products up to this degree
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Terms")]
    product_degree: usize,
    /// Also offer the product of each two functions, terms and steps
    #[arg(long, help_heading = "Terms")]
    pairs: bool,
    /// Drop the terms whose coefficient is below this [default: sweep it, for a whole front]
    #[arg(long, value_name = "X", help_heading = "Selection")]
    threshold: Option<f64>,
    /// The ridge penalty [default: 0 with a threshold, and several in a sweep]
    #[arg(long, value_name = "X", help_heading = "Selection")]
    alpha: Option<f64>,
    /// Select as if each term's column had length 1 [default: only in a sweep]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Selection")]
    normalise: Option<bool>,
    /// Keep the penalised coefficients, rather than refit without the penalty
    #[arg(long, help_heading = "Selection")]
    no_refit: bool,
    /// End within this many seconds, on a sample of the rows if all would take longer
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true, help_heading = "Selection")]
    max_seconds: Option<f64>,
    /// Use only this many rows, drawn at random [default: all, or as many as --max-seconds allows]
    #[arg(long, value_name = "N", help_heading = "Selection")]
    sample: Option<usize>,
    #[command(flatten)]
    roles: Roles,
    #[command(flatten)]
    results: ResultOptions,
}

/// The rows of the first attempt under a time limit: enough for the most terms that there may be.
const FEWEST_ROWS: usize = 4096;
/// The rest of a time limit is kept for describing the result.
const FITTING_SHARE: f64 = 0.8;

struct Attempt {
    rows: UsableRows,
    steps: Option<Vec<(String, f64)>>,
    fit: SparseFit,
}

/// The regression on as many of the rows as the options allow.
fn in_time(
    arguments: &Arguments,
    regression: &SparseRegression,
    rows: &UsableRows,
    console: &Console,
) -> Result<Attempt, Failure> {
    let most = rows.data.rows().min(arguments.sample.unwrap_or(usize::MAX));
    let spinner = spinner(console);
    let attempt = |count: usize| {
        spinner.set_prefix(format!("fitting {count} of {} rows", rows.data.rows()));
        let rows = rows.sample(count)?;
        let find = |most| find_steps(regression, &rows.data, most);
        let steps = arguments.find_steps.map(find).transpose()?;
        let with_step = |own: SparseRegression, (input, at): &(String, f64)| own.step(input, *at);
        let regression = regression.clone().set(steps.iter().flatten(), with_step);
        let fit = regression.run(&rows.data).map_err(|error| rows.locate(error))?;
        Ok(Attempt { rows, steps, fit })
    };
    let limit = |all: f64| Duration::try_from_secs_f64(FITTING_SHARE * all).ok();
    match arguments.max_seconds.and_then(limit) {
        Some(limit) => within(limit, FEWEST_ROWS..=most, 1.0, attempt),
        None => attempt(most),
    }
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let Arguments { table, roles, results, .. } = arguments;
    let functions: Vec<Op> =
        arguments.functions.iter().map(|name| Op::named(name.trim())).collect::<Result<_, _>>()?;
    let regression = SparseRegression::new()
        .set(arguments.degree, SparseRegression::degree)
        .intercept(!arguments.no_intercept)
        .product_degree(arguments.product_degree)
        .pairs(arguments.pairs)
        .refit(!arguments.no_refit)
        .set(functions, SparseRegression::function)
        .set(arguments.define.iter().cloned(), SparseRegression::function)
        .set(&arguments.term, |own, formula| own.term(formula))
        .set(&arguments.step, |own, (input, position)| own.step(input, *position))
        .set(arguments.threshold, SparseRegression::threshold)
        .set(arguments.alpha, SparseRegression::alpha)
        .set(arguments.normalise, SparseRegression::normalise);
    results.check(table, None, roles)?;
    let seed = roles.seed.unwrap_or_default();
    let rows = roles.rows(table, None, &[], (seed, false), console)?;
    let all = rows.data.counted_rows().len();
    let Attempt { rows, steps, fit } = in_time(arguments, &regression, &rows, console)?;

    let (mut remarks, used) = (Remarks::new(seed, &roles.table.missing), rows.data.rows());
    if used < all {
        let line = format!("All that follows is for a sample of the {all} rows (--sample {used}).");
        remarks.lines.push(line);
        remarks.keys.insert("sample".to_owned(), json!(used));
    }
    remarks.lines.push(format!("Offered {} term(s).", fit.terms.len()));
    if let Some(steps) = steps {
        let listed = Vec::from_iter(
            steps.iter().map(|(input, position)| format!(" {input} > {position:.6}")),
        );
        remarks.lines.push(format!("Found {} step(s):{}", steps.len(), listed.join(",")));
        remarks.keys.insert("steps".to_owned(), json!(steps));
    }
    if let Some(first) = fit.undefined.first() {
        console.note(format_args!(
            "{} term(s) have no value on some row and are left out, first {first}",
            fit.undefined.len()
        ));
    }
    for front in fit
        .outcome
        .model
        .fronts()
        .iter()
        .filter(|front| *front.chosen().equation.expr() == Expr::integer(0))
    {
        console.note(format_args!("the model for {:?} is empty: no term is left", front.target()));
    }
    let fitted = Fitted {
        data: &rows.data,
        held_out: rows.held_out.as_ref(),
        numbers: (0..rows.data.rows()).map(|row| rows.number(row)).collect(),
    };
    results.deliver(
        fit.outcome,
        (&rows, &fitted, &SquaredError),
        (&remarks, &|_, _| Ok(())),
        console,
        out,
    )
}
