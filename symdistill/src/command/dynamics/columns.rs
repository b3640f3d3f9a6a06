//! Which column of a record in time is what.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use symcore::dynamics::{Record, columns_in};
use symcore::{Template, Unit};

use crate::command::console::Console;
use crate::command::failure::Failure;
use crate::command::options::TableOptions;
use crate::table::{Selection, Sheet};

/// Each name with a number, or for the time perhaps a date.
type Starts = [(String, String)];

#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The column of times or dates
    #[arg(long, value_name = "NAME")]
    pub time: String,
    /// The columns to find rates for [default: all the other columns of numbers]
    #[arg(long, value_name = "NAMES")]
    states: Vec<String>,
    /// Measured forcings, which rates may use but which have none; the time may be one
    #[arg(long, value_name = "NAMES")]
    inputs: Vec<String>,
    /// A column of labels that tells separate trajectories apart
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    /// A column of row weights
    #[arg(long, value_name = "NAME", conflicts_with = "sigma")]
    weights: Option<String>,
    /// The standard deviation of a state's values, or without STATE= of all: a column or one number
    #[arg(long, value_name = "[STATE=]NAME|X")]
    sigma: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "NAMES")]
    ignore: Vec<String>,
    #[command(flatten)]
    pub table: TableOptions,
}

impl Columns {
    /// It has every row of the table in its place. Under formulas, the states are the columns that
    /// have one, and any other column that they name is an input.
    pub fn record(
        &self,
        path: &Path,
        formulas: &[(&str, &str)],
        (units, starts): (&[(String, Unit)], &Starts),
        console: &Console,
    ) -> Result<Record, Failure> {
        let run = self.run.as_deref().map(str::trim);
        let reader = self.table.reader().expecting([self.time.trim()]).labels(run);
        let mut sheet = console.read(&reader, path)?;
        console.notes(sheet.take_notes());
        let (time, run) = (&*sheet.spelled(self.time.trim()), run.map(|run| sheet.spelled(run)));
        let (states, inputs) = self.cast(&mut sheet, (time, run.as_ref()), formulas)?;
        let mut categories = formulas.iter().flat_map(|(_, own)| Template::new(own).categories());
        if let Some(name) = categories.find(|own| Some(own) != run.as_ref()) {
            return Err(Failure::Invalid {
                option: "--formula",
                reason: format!("a constant by {name:?} needs --run {name}"),
            });
        }

        let labelled = Vec::from_iter(run.clone());
        let Selection { numbers, labels, places } =
            sheet.select([time.to_owned()].into_iter(), &labelled)?;
        let moment =
            |(row, time): (usize, &f64)| (labels.first().map(|own| &own[row]), time.to_bits());
        let moments = HashSet::<_>::from_iter(numbers[0].1.iter().enumerate().map(moment));
        console.notes(
            Some(places.len() - moments.len()).filter(|count| *count > 0).map(|count| {
                format!("{count} row(s) repeat a time: replicates count as their mean")
            }),
        );
        let mut times = vec![f64::NAN; sheet.rows()];
        places.iter().zip(&numbers[0].1).for_each(|(&row, &time)| times[row] = time);
        let mut numbers = |names: &[String]| -> Result<Vec<_>, Failure> {
            let names = names.iter().filter(|name| *name != time);
            names.map(|name| Ok((name.clone(), sheet.take_numbers(name)?))).collect()
        };
        let (states, forcings) = (numbers(&states)?, numbers(&inputs)?);
        console.notes(sheet.take_notes());

        let mut record = self.with_scatter(Record::new((time, times), states)?, &mut sheet)?;
        for (name, values) in forcings {
            record = record.with_input(&name, values)?;
        }
        if inputs.iter().any(|name| name == time) {
            record = record.with_time_as_input();
        }
        if let Some(run) = run {
            record = record.with_runs(sheet.labels(&run)?)?;
        }
        if let Some((_, scale)) = sheet.time_scales.first() {
            record = record.with_time_scale(&scale.to_string());
            if let Some(unit) = scale.unit().filter(|_| !units.is_empty()) {
                record = record.with_unit(time, unit)?;
            }
        }
        for (name, unit) in units {
            let name = &sheet.spelled(name);
            // A unit for a column that is not used does no harm.
            if record.column(name).is_ok() || sheet.position(name).is_err() {
                record = record.with_unit(name, *unit)?;
            }
        }
        with_starts(record, starts, &sheet)
    }

    /// Each `--sigma` as its state, if it names one, and its column or number.
    fn error_bars(&self, sheet: &Sheet) -> Vec<(Option<String>, String)> {
        let sides = |text: &String| match text.split_once('=') {
            Some((state, own)) => (Some(sheet.spelled(state.trim())), sheet.spelled(own.trim())),
            None => (None, sheet.spelled(text.trim())),
        };
        self.sigma.iter().map(sides).collect()
    }

    fn with_scatter(&self, mut record: Record, sheet: &mut Sheet) -> Result<Record, Failure> {
        if let Some(name) = self.weights.as_ref().map(|name| sheet.spelled(name.trim())) {
            record = record.with_weights(&name, &sheet.take_numbers(&name)?)?;
        }
        let mut columns = HashMap::new();
        let mut error_bars = Vec::from_iter(self.error_bars(sheet));
        // Those of one state take the place of those for all.
        error_bars.sort_by_key(|(state, _)| state.is_some());
        for (state, name) in error_bars {
            if !columns.contains_key(&name) {
                let number = name.parse().ok().filter(|_| sheet.position(&name).is_err());
                let sigma = number.map_or_else(
                    || sheet.take_numbers(&name),
                    |own| Ok(vec![own; record.rows()]),
                )?;
                columns.insert(name.clone(), sigma);
            }
            for state in state.map_or(record.states().to_vec(), |own| vec![own]) {
                record = record.with_error_bars(&state, &name, &columns[&name])?;
            }
        }
        Ok(record)
    }

    /// The states in the order of the table, and the inputs.
    fn cast(
        &self,
        sheet: &mut Sheet,
        (time, run): (&str, Option<&String>),
        formulas: &[(&str, &str)],
    ) -> Result<(Vec<String>, Vec<String>), Failure> {
        let [mut states, mut inputs, ignored] =
            [&self.states, &self.inputs, &self.ignore].map(|lists| listed(lists, sheet));
        let bars = self.error_bars(sheet).into_iter().map(|(_, name)| name);
        let bars = BTreeSet::from_iter(bars.filter(|name| sheet.position(name).is_ok()));
        let weights = self.weights.iter().map(|name| sheet.spelled(name.trim()));
        let own = Vec::from_iter(
            [time.to_owned()].into_iter().chain(run.cloned()).chain(weights).chain(bars),
        );
        let others =
            states.iter().chain(inputs.iter().filter(|name| *name != time)).chain(&ignored);
        let mut taken = HashSet::new();
        for name in own.into_iter().chain(others.cloned()) {
            sheet.position(&name)?;
            if !taken.insert(name.clone()) {
                return Err(Failure::TwoRoles(name));
            }
        }
        let free =
            Vec::from_iter(sheet.names().filter(|name| !taken.contains(*name)).map(str::to_owned));
        let has_formula = |name: &String| formulas.iter().any(|(state, _)| state == name);
        if states.is_empty() && formulas.is_empty() {
            states = sheet.other_inputs(&taken, &[]);
        } else if states.is_empty() {
            states = free.iter().filter(|name| has_formula(name)).cloned().collect();
            if states.is_empty() {
                return Err(Failure::NoStateMeasured(free));
            }
        }
        for (_, formula) in formulas {
            let columns = free.iter().chain(&inputs).filter(|name| !has_formula(name)).cloned();
            for name in columns_in(formula, time, &Vec::from_iter(columns))? {
                inputs.extend((!inputs.contains(&name)).then_some(name));
            }
        }
        states.sort_by_cached_key(|name| sheet.position(name).ok());
        Ok((states, inputs))
    }
}

fn with_starts(mut record: Record, starts: &Starts, sheet: &Sheet) -> Result<Record, Failure> {
    let (invalid, time) =
        (|reason| Failure::Invalid { option: "--from", reason }, record.time().to_owned());
    for (name, text) in starts {
        let date = || sheet.time_scales.first().filter(|_| *name == time)?.1.number(text);
        let value = text.parse().ok().or_else(date);
        record = record
            .with_start(name, value.ok_or_else(|| invalid(format!("{text:?} is not a number")))?);
    }
    // Where the first row is soon after 0, either could be meant.
    let times = record.column(&time)?.iter().copied();
    let (first, last) = (times.clone().fold(f64::INFINITY, f64::min), times.fold(0.0, f64::max));
    if !starts.is_empty()
        && starts.iter().all(|(name, _)| *name != time)
        && first > 0.0
        && 2.0 * first < last
    {
        return Err(invalid(format!(
            "say when that is: add {time}=0, or {time}={first} for the first row"
        )));
    }
    Ok(record)
}

fn listed(lists: &[String], sheet: &Sheet) -> Vec<String> {
    let names = lists.iter().flat_map(|list| {
        let is_one_name = sheet.names().any(|name| name == sheet.spelled(list.trim()));
        list.split(move |c| c == ',' && !is_one_name)
    });
    names.map(|name| sheet.spelled(name.trim())).collect()
}
