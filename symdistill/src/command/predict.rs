//! `symdistill predict`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use symcore::error::IntervalError;
use symcore::{Front, Model};

use super::console::Console;
use super::failure::Failure;
use super::options::{PickOption, TableOptions};

pub const EXAMPLES: &str = "\
Examples:
  symdistill predict orbits.json new.csv > periods.csv
  symdistill predict orbits.json new.csv --interval 0.95
  symdistill predict assay.json unknowns.csv --solve dose --interval 0.95
  symdistill predict orbits.json book.xlsx --sheet comets --pick 9";

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, as saved by `fit --output`
    model: PathBuf,
    /// A CSV, TSV or .xlsx file with the columns that the equations use, or - for standard input
    table: PathBuf,
    /// Also print the ends of the range that this share of new rows will lie in, such as 0.95
    #[arg(long, value_name = "LEVEL")]
    interval: Option<f64>,
    /// Find this input from the target, which the table then has in its place, as on a calibration curve
    #[arg(long, value_name = "INPUT")]
    solve: Option<String>,
    #[command(flatten)]
    pick: PickOption,
    #[command(flatten)]
    options: TableOptions,
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = Model::load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    if let Some(input) = &arguments.solve {
        return solve(arguments, &model, input.trim(), console, out);
    }
    let (fronts, has_intervals) = (model.fronts(), arguments.interval.is_some());
    let (reader, path) = (arguments.options.reader_for(&model), &arguments.table);
    let (table, notes) = match has_intervals {
        true => reader.table_for_intervals(path, fronts)?,
        false => {
            reader.table(path, &Vec::from_iter(fronts.iter().map(|own| &own.chosen().equation)))?
        }
    };
    console.notes(notes);
    let intervals = arguments.interval.map(|level| model.intervals(&table, level)).transpose()?;
    let table = model.with_lags(&table)?;
    let times = fronts.iter().filter_map(Front::wandering_time);
    let lacking = times.filter(|time| has_intervals && table.column(time).is_err()).take(1);
    console.notes(lacking.map(|time| format!("the errors wander along {time:?}: with that column, the intervals widen beyond the record")));

    let (mut names, mut predictions) = (Vec::new(), Vec::new());
    let classifier = model.classifier();
    let classes = classifier.as_ref().map(|own| own.predict(&table)).transpose()?;
    if let Some(classifier) = classifier.as_ref().filter(|_| !has_intervals) {
        names.push(inert(classifier.target()));
        for probability in classifier.probabilities() {
            names.push(probability.target().to_owned());
            predictions.push(probability.predict(&table)?);
        }
    } else {
        for (place, front) in fronts.iter().enumerate() {
            names.push(inert(front.target()));
            predictions.push(front.predict(&table)?);
            if let Some(intervals) = intervals.as_ref().map(|all| &all[place]) {
                names.extend(["low", "high"].map(|end| format!("{}_{end}", inert(front.target()))));
                predictions
                    .extend([0, 1].map(|end| intervals.iter().map(|own| own[end]).collect()));
            }
        }
    }

    write(names, classes.as_deref(), &predictions, table.rows(), out)?;

    let new = fronts[0].new_label_rows(&table)?;
    if let Some(first) = new.first().filter(|_| classifier.is_none()) {
        let (count, row) = (new.len(), first + 1);
        console.note(format_args!(
            "{count} row(s) have a label that was not fitted, first row {row}, and get the mean of the groups"
        ));
    }
    let mut beyond = BTreeMap::new();
    for front in fronts {
        beyond.extend(front.extrapolated_rows(&table)?);
    }
    if let Some((first, column)) = beyond.first_key_value() {
        let (count, row) = (beyond.len(), first + 1);
        console.note(format_args!(
            "{count} row(s) lie outside the range that was fitted, first row {row} in {column:?}"
        ));
    }
    let mut undefined =
        (0..table.rows()).filter(|&row| predictions.iter().any(|values| values[row].is_nan()));
    if let Some(first) = undefined.next() {
        console.note(format_args!(
            "{} row(s) have no value, first row {}: an input or its lag is missing or out of the domain, or a label is not one that was fitted",
            1 + undefined.count(),
            first + 1
        ));
    }
    Ok(())
}

fn solve(
    arguments: &Arguments,
    model: &Model,
    input: &str,
    console: &Console,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let ([front], None) = (model.fronts(), model.classifier()) else {
        return Err(Failure::Needs {
            option: "--solve",
            needed: "a model of one target of numbers",
        });
    };
    if !front.chosen().equation.columns().contains(input) {
        return Err(IntervalError::Unsolvable(input.to_owned()).into());
    }
    let (table, notes) =
        arguments.options.reader_for(model).table_for_solving(&arguments.table, front, input)?;
    console.notes(notes);
    let table = model.with_lags(&table)?;
    console.notes(
        front.chosen().equation.time_scale(input).map(|scale| format!("{input:?} is in {scale}")),
    );
    let (mut names, mut columns) = (vec![inert(input)], vec![front.solve(input, &table)?]);
    if let Some(level) = arguments.interval {
        let intervals = front.solution_intervals(input, &table, level)?;
        names.extend(["low", "high"].map(|end| format!("{}_{end}", inert(input))));
        columns.extend([0, 1].map(|end| intervals.iter().map(|ends| ends[end]).collect()));
    }
    write(names, None, &columns, table.rows(), out)?;

    let [low, high] = front.fitted_range(input).unwrap_or_default();
    let note = |what: &str, applies: &dyn Fn(f64) -> bool| {
        let mut rows = (1..).zip(&columns[0]).filter(|(_, value)| applies(**value));
        let first = rows.next().map(|(row, _)| row);
        console.notes(
            first.map(|first| format!("{} row(s) {what}, first row {first}", 1 + rows.count())),
        );
    };
    note("lie outside the range that was fitted", &|value| value < low || value > high);
    note("have no solution near that range, or more than one", &f64::is_nan);
    Ok(())
}

/// With any classes in the first column.
fn write(
    names: Vec<String>,
    classes: Option<&[Option<&str>]>,
    columns: &[Vec<f64>],
    rows: usize,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(names).map_err(io_error)?;
    for row in 0..rows {
        let class = classes.iter().map(|all| all[row].map(inert).unwrap_or_default());
        let cell = |values: &Vec<f64>| {
            if values[row].is_nan() { String::new() } else { format!("{:?}", values[row]) }
        };
        writer.write_record(class.chain(columns.iter().map(cell))).map_err(io_error)?;
    }
    Ok(writer.flush()?)
}

/// A spreadsheet would run a cell that starts like a formula.
pub(super) fn inert(name: &str) -> String {
    let is_number = name.parse::<f64>().is_ok_and(f64::is_finite);
    if name.starts_with(['=', '+', '-', '@']) && !is_number {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}

/// The crate's own conversion hides the kind, by which a closed pipe is recognised.
pub(super) fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
