//! Tests a system on a record: a free run under its inputs, from starting values that fit its states.

use std::collections::BTreeMap;

use super::budget::GRID_SIZES;
use super::error::DynamicsError;
use super::free_run;
use super::record::{FEWEST_ROWS, Record};
use super::shooting::Course;
use super::system::System;
use crate::data::Table;
use crate::statistics::{mean, r_squared};

/// A system's free run through a record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The time and every state on each row of the record. They are NaN where it has no time.
    pub states: Table,
    /// One for each state that was measured.
    pub errors: Vec<ReplayError>,
}

/// How a free run agrees with the measurements of one state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReplayError {
    /// The state.
    pub name: String,
    /// How many values it has.
    pub values: usize,
    /// The root mean square of the errors.
    pub typical_error: f64,
    /// The share of their variance that the run explains.
    pub r_squared: f64,
}

impl System {
    /// Simulates each run of a record under its inputs, with the constants as they are.
    ///
    /// The starting values are fitted to the record's states, which may be blank after a few rows. A state
    /// with fewer than three values starts from that of the first row, unless the record
    /// [gives its start](Record::with_start).
    pub fn replay(&self, record: &Record) -> Result<Replay, DynamicsError> {
        let (mut columns, unwrapped) = (Vec::<(String, Vec<f64>)>::new(), record.unwrapped());
        let record = unwrapped.as_ref().map_or(record, |(own, _)| own);
        let category = self.equations.iter().flat_map(|own| own.categories()).next();
        for run in record.unchecked_runs() {
            let of_run = category
                .zip(run.label.as_deref())
                .map(|(name, label)| self.of_run(name, label))
                .transpose()?;
            let part = record.select(&run.all);
            let path = of_run.as_ref().unwrap_or(self).free_run(part)?;
            if columns.is_empty() {
                columns = path
                    .names()
                    .iter()
                    .map(|name| (name.clone(), vec![f64::NAN; record.rows()]))
                    .collect();
            }
            let times = path.column(self.time())?;
            for &row in &run.rows {
                let place = times.partition_point(|own| *own < record.times()[row]);
                columns
                    .iter_mut()
                    .zip(path.iter())
                    .for_each(|((_, all), (_, own))| all[row] = own[place]);
            }
        }
        let states = Table::new(columns)?;
        let error = |name: &String| {
            let pairs = states.column(name).ok()?.iter().zip(record.column(name).ok()?);
            let (found, measured): (Vec<f64>, Vec<f64>) =
                pairs.filter(|(a, b)| !(*a - *b).is_nan()).unzip();
            let typical_error =
                mean(found.iter().zip(&measured).map(|(a, b)| (a - b).powi(2))).sqrt();
            let (name, values, r_squared) =
                (name.clone(), found.len(), r_squared(&found, &measured));
            (values > 1).then_some(ReplayError { name, values, typical_error, r_squared })
        };
        Ok(Replay { errors: record.states().iter().filter_map(error).collect(), states })
    }

    /// At the distinct times of a record of one run, which is in order.
    fn free_run(&self, mut record: Record) -> Result<Table, DynamicsError> {
        let time = self.time();
        let Some(&first) = record.starts.get(time).or(record.times().first()) else {
            return Err(DynamicsError::ShortRun { run: None, rows: 0, needed: 1 });
        };
        let mut times = Vec::from_iter(
            [first].into_iter().chain(record.times().iter().copied().filter(|own| *own > first)),
        );
        times.dedup();
        let inputs =
            [time].into_iter().chain(self.inputs()).map(|name| Ok((name, record.column(name)?)));
        let inputs = Table::new(inputs.collect::<Result<Vec<_>, DynamicsError>>()?)?;
        let driven = self.clone().driven_by(&inputs)?;

        let is_sparse = |name: &&String| {
            record.columns[*name].iter().filter(|own| !own.is_nan()).count() < FEWEST_ROWS
        };
        let sparse = Vec::from_iter(record.states().iter().filter(is_sparse).cloned());
        for name in &sparse {
            let value = record.columns[name][0];
            if !value.is_nan() && record.times()[0] == first {
                record.starts.entry(name.clone()).or_insert(value);
            }
        }
        let record = record.without_states(&sparse).with_start(time, first);
        let mut start = record.starts.clone();
        if let Some(name) = self.states().iter().find(|name| !start.contains_key(*name)) {
            let fitted = (!record.states().is_empty())
                .then(|| self.fitted_start(&record))
                .transpose()?
                .flatten();
            start = fitted.ok_or_else(|| DynamicsError::NoStart(name.clone()))?;
        }
        start.remove(time);
        driven.simulate(start, &times)
    }

    fn fitted_start(
        &self,
        record: &Record,
    ) -> Result<Option<BTreeMap<String, f64>>, DynamicsError> {
        let (record, _) = record.prepared()?;
        let course = &Course::new(&record, self.variables.clone())?;
        let levels = Vec::from_iter(
            self.states().iter().map(|name| self.levels.get(name).copied().unwrap_or(1.0)),
        );
        let fit = free_run::started(
            course,
            &course.grid(GRID_SIZES[1]),
            self.rates(&self.equations),
            &levels,
        );
        Ok(fit.map(|fit| self.states().iter().cloned().zip(fit.path).collect()))
    }
}
