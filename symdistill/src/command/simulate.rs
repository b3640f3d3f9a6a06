//! `symdistill simulate`

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use symcore::dynamics::{DynamicsError, Record, Replay, ReplayError, System};
use symcore::{Model, Table};

use super::console::Console;
use super::failure::Failure;
use super::options::{PickOption, TableOptions, assignment};
use super::predict::{inert, io_error};
use crate::report::quality::r_squared_text;

pub const EXAMPLES: &str = "\
Examples:
  symdistill simulate pelts.json --from hare=30,lynx=4 --to 20 > path.csv
  symdistill simulate swing.json --from t=5,x=1,x_dot=0 --to 8 --step 0.01
  symdistill simulate tank.json --from level=2 --to 60 --inputs inflow.csv
  symdistill simulate tank.json --record tuesday.csv --interval 0.95";

const DEFAULT_STEPS: f64 = 200.0;
const MOST_STEPS: f64 = 1e7;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, as saved by `dynamics --output`
    model: PathBuf,
    /// The value of each state at the start. The time is 0 unless it is among them, and an input that is among them stays constant. Where constants vary by run, name one, as in run=a
    #[arg(long, required_unless_present = "record", value_name = "NAME=X,...")]
    from: Vec<String>,
    /// The time or the date to end at, which may be before the start
    #[arg(
        long,
        value_name = "TIME",
        allow_negative_numbers = true,
        required_unless_present = "record"
    )]
    to: Option<String>,
    /// The time between rows [default: a 200th of the whole]
    #[arg(long, value_name = "TIME")]
    step: Option<f64>,
    /// A table with the time and the course of the inputs
    #[arg(long, value_name = "TABLE")]
    inputs: Option<PathBuf>,
    /// Follow this table's times and inputs, from starting values that fit its states, and give the error
    #[arg(long, value_name = "TABLE", conflicts_with_all = ["to", "step", "inputs"])]
    record: Option<PathBuf>,
    /// The column of labels that tells the record's trajectories apart
    #[arg(long, value_name = "NAME", requires = "record")]
    run: Option<String>,
    /// Also print the ends of the range that this share of measurements will lie in, such as 0.95
    #[arg(long, value_name = "LEVEL")]
    interval: Option<f64>,
    #[command(flatten)]
    pick: PickOption,
    #[command(flatten)]
    options: TableOptions,
}

pub fn run(arguments: &Arguments, console: &Console, out: &mut impl Write) -> Result<(), Failure> {
    let mut model = Model::load(&arguments.model)?;
    arguments.pick.apply(&mut model)?;
    let mut system = match arguments.interval {
        Some(level) => System::with_intervals(&model, level)?,
        None => System::of(&model)?,
    };
    let (reader, time) = (arguments.options.reader_for(&model), system.time().to_owned());
    let scale = reader.scale_for(system.time_scale())?;
    console.notes(system.time_scale().map(|_| format!("{time:?} is in {scale}")));
    let has_dates = system.time_scale().is_some();
    let number = |option, text: &str, may_be_date: bool| {
        let number = text.parse().ok().or_else(|| scale.number(text).filter(|_| may_be_date));
        number.ok_or_else(|| {
            let dates =
                (has_dates && may_be_date).then(|| format!(", or a date to count in {scale}"));
            let dates = dates.unwrap_or_default();
            Failure::Invalid { option, reason: format!("{text:?} is not a number{dates}") }
        })
    };
    let (mut from, mut start) = (Vec::new(), None);
    let mut unnamed = BTreeSet::from_iter(model.equations().flat_map(|own| own.categories()));
    for (name, text) in assignments(&arguments.from)? {
        if unnamed.remove(&*name) {
            system = system.of_run(&name, text.trim())?;
            continue;
        }
        match number("--from", &text, name == time)? {
            value if name == time => start = Some(value),
            value => from.push((name, value)),
        }
    }
    if let Some(path) = &arguments.record {
        let runs = arguments.run.as_deref().map(str::trim).or(unnamed.first().copied());
        from.extend(start.map(|start| (time.clone(), start)));
        let (record, notes) = reader.record(path, &system, runs, &from)?;
        console.notes(notes);
        return replay(&system, &record, console, out);
    }
    if let Some(name) = unnamed.first() {
        let reason = format!("a constant varies by {name:?}, so name one, as in {name}=LABEL");
        return Err(Failure::Invalid { option: "--from", reason });
    }
    if let Some(path) = &arguments.inputs {
        let (inputs, notes) = reader.forcings(path, &system)?;
        console.notes(notes);
        system = system.driven_by(&inputs)?;
    }
    let end = number("--to", arguments.to.as_deref().unwrap_or_default().trim(), true)?;
    let result = system.simulate(from, &times(start.unwrap_or(0.0), end, arguments.step)?);
    match &result {
        Ok(table) => write(table, out)?,
        Err(DynamicsError::BlowUp { so_far, .. }) => write(so_far, out)?,
        Err(_) => {}
    }
    Ok(result.map(drop)?)
}

fn replay(
    system: &System,
    record: &Record,
    console: &Console,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let Replay { states, errors, .. } = system.replay(record)?;
    write(&states, out)?;
    console.notes(errors.iter().map(
        |ReplayError { name, values, typical_error, r_squared, .. }| {
            format!(
                "on the {values} values of {name:?}: {}",
                r_squared_text(*r_squared, *typical_error)
            )
        },
    ));
    Ok(())
}

/// A name may itself have a comma, so one counts only after a value.
fn assignments(lists: &[String]) -> Result<Vec<(String, String)>, Failure> {
    let mut values = Vec::new();
    for mut rest in lists.iter().map(|list| list.trim()) {
        while !rest.is_empty() {
            let value = rest.find('=').unwrap_or(rest.len());
            let end = rest[value..].find(',').map_or(rest.len(), |comma| value + comma);
            let invalid = |reason| Failure::Invalid { option: "--from", reason };
            values.push(assignment(&rest[..end]).map_err(invalid)?);
            rest = rest[end..].trim_start_matches(',').trim();
        }
    }
    Ok(values)
}

fn times(start: f64, end: f64, step: Option<f64>) -> Result<Vec<f64>, Failure> {
    let (span, invalid) = (end - start, |option, reason| Err(Failure::Invalid { option, reason }));
    if !span.is_finite() || span == 0.0 {
        return invalid(
            "--to",
            format!("the simulation starts at {start}, so it cannot end at {end}"),
        );
    }
    let count = step.map_or(DEFAULT_STEPS, |step| span.abs() / step);
    if !(count > 0.0 && count <= MOST_STEPS) {
        return invalid(
            "--step",
            format!("it must be above 0, and give at most {MOST_STEPS} rows"),
        );
    }
    // Rounded, so that three steps of 0.1 print as 0.3.
    let time = |index: u32| {
        let time = start + span * (f64::from(index) / count);
        format!("{time:.14e}").parse().ok().filter(|_| index > 0).unwrap_or(time)
    };
    Ok((0..(count * (1.0 - 1e-9)).ceil() as u32).map(time).chain([end]).collect())
}

fn write(table: &Table, out: &mut impl Write) -> Result<(), Failure> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(table.names().iter().map(|name| inert(name))).map_err(io_error)?;
    for row in 0..table.rows() {
        writer
            .write_record(
                table
                    .row(row)
                    .iter()
                    .map(|value| if value.is_nan() { String::new() } else { format!("{value:?}") }),
            )
            .map_err(io_error)?;
    }
    Ok(writer.flush()?)
}
