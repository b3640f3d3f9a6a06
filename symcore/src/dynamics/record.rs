//! Measurements in time, and the runs that they fall into.

use std::collections::BTreeMap;

use super::error::DynamicsError;
use crate::data::labels::in_one_form;
use crate::data::{DataError, Source, Split};
use crate::statistics::mean;
use crate::unit::Unit;

/// Two rows show a rate, but cannot tell it from noise.
pub(super) const FEWEST_ROWS: usize = 3;

/// States that were measured in time, in one run or several.
///
/// The rows may be in any order and at uneven times. NaN is a gap, and a row without a time is
/// left out. Measurements of one run at one time count as their mean.
///
/// ```
/// use symcore::dynamics::Record;
///
/// let times = [0.0, 1.0, 2.5, 0.0, 2.0, 3.0];
/// let record = Record::new(("t", times), [("x", [1.0, 0.6, 0.3, 2.0, 0.7, 0.4])])?
///     .with_runs(["a", "a", "a", "b", "b", "b"])?;
/// assert_eq!(record.rows(), 6);
/// # Ok::<(), symcore::DataError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    time: String,
    pub(super) columns: BTreeMap<String, Vec<f64>>,
    states: Vec<String>,
    inputs: Vec<String>,
    /// The distinct labels, and for each row the place of its own among them.
    runs: Option<(Vec<String>, Vec<usize>)>,
    /// For each state that has weights or error bars.
    pub(super) scatters: BTreeMap<String, GivenScatter>,
    /// The inputs that are 1 in one run, and otherwise 0.
    pub(super) levels: BTreeMap<String, Source>,
    pub(super) units: BTreeMap<String, Unit>,
    pub(super) time_scale: Option<String>,
    /// What is known at the start of every run: states, and perhaps the time.
    pub(super) starts: BTreeMap<String, f64>,
}

/// How the user says that the noise of a state varies.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct GivenScatter {
    /// That of each row, over their harmonic mean.
    pub variances: Vec<f64>,
    /// That mean, for error bars. Weights promise none, which is 0.
    pub promised: f64,
}

/// The rows of one trajectory, in order of time.
pub(super) struct Run {
    pub label: Option<String>,
    /// From its start to the last with a state.
    pub rows: Vec<usize>,
    /// With those before and after, which may have inputs.
    pub all: Vec<usize>,
}

impl Record {
    /// Takes the time and the states as `(name, values)` pairs.
    pub fn new(
        (time, times): (impl Into<String>, impl Into<Vec<f64>>),
        states: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<f64>>)>,
    ) -> Result<Self, DataError> {
        let mut record = Self {
            time: time.into(),
            columns: BTreeMap::new(),
            states: Vec::new(),
            inputs: Vec::new(),
            runs: None,
            scatters: BTreeMap::new(),
            levels: BTreeMap::new(),
            units: BTreeMap::new(),
            time_scale: None,
            starts: BTreeMap::new(),
        };
        record.add(record.time.clone(), times.into())?;
        for (name, values) in states {
            let name = name.into();
            record.add(name.clone(), values.into())?;
            record.states.push(name);
        }
        Ok(record)
    }

    /// Adds a measured forcing, which rates may depend on but which has no rate of its own.
    pub fn with_input(
        mut self,
        name: &str,
        values: impl Into<Vec<f64>>,
    ) -> Result<Self, DataError> {
        self.add(name.to_owned(), values.into())?;
        self.inputs.push(name.to_owned());
        Ok(self)
    }

    /// Lets the search use the time itself. A given formula may always do so.
    pub fn with_time_as_input(mut self) -> Self {
        if !self.inputs.contains(&self.time) {
            self.inputs.push(self.time.clone());
        }
        self
    }

    /// Fixes the value that a state has at the start of every run, as a dose does, or the time of that
    /// start. A run then starts on its first row, even if no state was measured there.
    pub fn with_start(mut self, name: &str, value: f64) -> Self {
        self.starts.insert(name.to_owned(), value);
        self
    }

    /// Says which run each row belongs to. All runs obey one system, each from its own start.
    pub fn with_runs(
        self,
        labels: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        let (mut distinct, mut known) = (Vec::new(), BTreeMap::new());
        let mut place = |label: &str| {
            known.get(label).copied().unwrap_or_else(|| {
                known.insert(label.to_owned(), distinct.len());
                distinct.push(label.to_owned());
                distinct.len() - 1
            })
        };
        let labels = Vec::from_iter(labels);
        let places = Vec::from_iter(in_one_form(&labels).into_iter().map(&mut place));
        self.check_length("the runs", places.len())?;
        Ok(Self { runs: Some((distinct, places)), ..self })
    }

    /// Weighs each row, in place of any error bars. A row of weight 0 is left out.
    pub fn with_weights(mut self, name: &str, weights: &[f64]) -> Result<Self, DataError> {
        for state in self.states.clone() {
            self.check_given(
                (name, weights),
                &state,
                "a weight must be finite and not negative",
                |own| own >= 0.0,
            )?;
            let values = self.columns.get_mut(&state).into_iter().flatten();
            values
                .zip(weights)
                .filter(|(_, weight)| **weight == 0.0)
                .for_each(|(own, _)| *own = f64::NAN);
            self.give_scatter(&state, weights.iter().map(|weight| weight.recip()).collect(), false);
        }
        Ok(self)
    }

    /// Gives the standard deviation of each value of a state. They are believed unless the errors
    /// exceed them. `name` is what errors call the column.
    pub fn with_error_bars(
        mut self,
        state: &str,
        name: &str,
        sigma: &[f64],
    ) -> Result<Self, DataError> {
        self.check_given((name, sigma), state, "an error bar must be finite and above 0", |own| {
            own > 0.0
        })?;
        self.give_scatter(state, sigma.iter().map(|sigma| sigma * sigma).collect(), true);
        Ok(self)
    }

    /// A value is needed only beside one of the state.
    fn check_given(
        &self,
        (name, given): (&str, &[f64]),
        state: &str,
        requirement: &str,
        is_valid: fn(f64) -> bool,
    ) -> Result<(), DataError> {
        self.check_length(name, given.len())?;
        let values = self.column(state).ok().filter(|_| self.states.iter().any(|own| own == state));
        let values = values.ok_or_else(|| DataError::MissingColumn(state.to_owned()))?;
        let is_bad =
            |&row: &usize| !(values[row].is_nan() || is_valid(given[row]) && given[row] < 1e60);
        (0..given.len()).find(is_bad).map_or(Ok(()), |row| {
            let (column, requirement) = (name.to_owned(), requirement.to_owned());
            Err(DataError::Value { row, column, value: given[row], requirement })
        })
    }

    fn give_scatter(&mut self, state: &str, variances: Vec<f64>, is_promise: bool) {
        let known = || variances.iter().copied().filter(|own| own.is_normal());
        // The integrator's tolerance follows this, so it must lie near those of the precise rows.
        let typical = Some(mean(known().map(f64::recip)).recip()).filter(|own| own.is_normal());
        let typical = typical.unwrap_or(1.0);
        let relative = |own: &f64| if own.is_normal() { own / typical } else { 1.0 };
        let scatter = GivenScatter {
            variances: variances.iter().map(relative).collect(),
            promised: if is_promise { typical } else { 0.0 },
        };
        self.scatters.insert(state.to_owned(), scatter);
    }

    /// The runs to search on, and about `share` of the rows in whole runs that are held out. Each
    /// keeps all rows in their places, and those of the other have no time.
    pub fn split(&self, share: f64, seed: u64) -> Result<(Self, Self), DataError> {
        let label = |row: usize| {
            self.runs.as_ref().map_or(String::new(), |(labels, places)| labels[places[row]].clone())
        };
        let labels = Vec::from_iter((0..self.rows()).map(label));
        let (kept, held) = Split::Groups(&labels, seed).rows(self.rows(), share)?;
        let without = |rows: Vec<usize>| {
            let mut part = self.clone();
            for times in part.columns.get_mut(&self.time).into_iter() {
                rows.iter().for_each(|&row| times[row] = f64::NAN);
            }
            part
        };
        Ok((without(held), without(kept)))
    }

    /// With an input called `category=label` for each run.
    pub(super) fn with_levels(mut self, category: &str) -> Result<Self, DynamicsError> {
        for Run { label, all: rows, .. } in self.runs()? {
            let label =
                label.ok_or(DynamicsError::Unsupported("a constant by run, but no runs"))?;
            let (name, mut values) = (format!("{category}={label}"), vec![0.0; self.rows()]);
            rows.into_iter().for_each(|row| values[row] = 1.0);
            self = self.with_input(&name, values)?;
            self.levels.insert(name, Source::Level { category: category.to_owned(), label });
        }
        Ok(self)
    }

    /// Gives the unit of the time, a state or an input. Then they all need one.
    pub fn with_unit(mut self, column: &str, unit: Unit) -> Result<Self, DataError> {
        self.column(column)?;
        self.units.insert(column.to_owned(), unit);
        Ok(self)
    }

    /// Says how the times were made from dates, for equations and model files to
    /// [remember](crate::Equation::time_scale).
    pub fn with_time_scale(self, scale: &str) -> Self {
        Self { time_scale: Some(scale.to_owned()), ..self }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.times().len()
    }

    /// The name of the time.
    pub fn time(&self) -> &str {
        &self.time
    }

    /// The names of the states.
    pub fn states(&self) -> &[String] {
        &self.states
    }

    /// The names of the inputs.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The values of the time, a state or an input.
    pub fn column(&self, name: &str) -> Result<&[f64], DataError> {
        let values = self.columns.get(name).map(Vec::as_slice);
        values.ok_or_else(|| DataError::MissingColumn(name.to_owned()))
    }

    pub(super) fn times(&self) -> &[f64] {
        self.column(&self.time).unwrap_or_default()
    }

    fn add(&mut self, name: String, values: Vec<f64>) -> Result<(), DataError> {
        if !self.columns.is_empty() {
            self.check_length(&name, values.len())?;
        }
        // Variances are squares, and the filter multiplies them.
        if let Some(row) = values.iter().position(|value| value.abs() > 1e60) {
            let requirement = "no value may be beyond 1e60".to_owned();
            return Err(DataError::Value { row, column: name, value: values[row], requirement });
        }
        match self.columns.insert(name.clone(), values) {
            Some(_) => Err(DataError::DuplicateColumn(name)),
            None => Ok(()),
        }
    }

    fn check_length(&self, name: &str, found: usize) -> Result<(), DataError> {
        let (column, expected) = (name.to_owned(), self.rows());
        if found == expected { Ok(()) } else { Err(DataError::Length { column, expected, found }) }
    }

    /// With only these rows, in this order. A row may be repeated.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let selected = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let scatter =
            |own: &GivenScatter| GivenScatter { variances: selected(&own.variances), ..*own };
        Self {
            time: self.time.clone(),
            columns: self.columns.iter().map(|(name, own)| (name.clone(), selected(own))).collect(),
            states: self.states.clone(),
            inputs: self.inputs.clone(),
            runs: self.runs.as_ref().map(|(labels, places)| {
                (labels.clone(), rows.iter().map(|&row| places[row]).collect())
            }),
            scatters: self
                .scatters
                .iter()
                .map(|(name, own)| (name.clone(), scatter(own)))
                .collect(),
            levels: self.levels.clone(),
            units: self.units.clone(),
            time_scale: self.time_scale.clone(),
            starts: self.starts.clone(),
        }
    }

    /// With a blank row for each run that has none at the time of its start.
    pub(super) fn with_first_rows(&self) -> Option<Self> {
        let (start, times) = (*self.starts.get(&self.time)?, self.times());
        let lacking = self
            .unchecked_runs()
            .into_iter()
            .filter(|run| run.all.iter().all(|&row| times[row] != start));
        let mut record = self.select(&Vec::from_iter(
            (0..self.rows()).chain(lacking.filter_map(|run| run.all.first().copied())),
        ));
        for (name, values) in &mut record.columns {
            values[self.rows()..].fill(if *name == self.time { start } else { f64::NAN });
        }
        Some(record)
    }

    /// As hidden states, which have no column.
    pub(super) fn without_states(mut self, names: &[String]) -> Self {
        self.states.retain(|own| !names.contains(own));
        self.columns.retain(|own, _| !names.contains(own));
        self
    }

    /// In the order in which their labels first appear. Each has all its rows that have a time.
    pub(super) fn unchecked_runs(&self) -> Vec<Run> {
        let run = |label: Option<&String>| Run {
            label: label.cloned(),
            rows: Vec::new(),
            all: Vec::new(),
        };
        let (times, mut runs) = (self.times(), vec![run(None)]);
        if let Some((labels, _)) = self.runs.as_ref().filter(|_| !times.is_empty()) {
            runs = labels.iter().map(Some).map(run).collect();
        }
        for row in (0..times.len()).filter(|&row| !times[row].is_nan()) {
            runs[self.runs.as_ref().map_or(0, |(_, places)| places[row])].all.push(row);
        }
        // A label that has no time at all is that of empty rows.
        if runs.iter().any(|run| !run.all.is_empty()) {
            runs.retain(|run| !run.all.is_empty());
        }
        for Run { rows, all, .. } in &mut runs {
            all.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            let start = self.starts.get(&self.time).copied().unwrap_or(f64::NEG_INFINITY);
            *rows = all[all.partition_point(|&row| times[row] < start)..].to_vec();
        }
        runs
    }

    /// Those that have enough values to fit to.
    pub(super) fn runs(&self) -> Result<Vec<Run>, DynamicsError> {
        let mut runs = self.unchecked_runs();
        runs.iter_mut().try_for_each(|run| self.trim(run))?;
        for name in &self.states {
            let (values, rows) = (self.column(name)?, runs.iter().flat_map(|run| &run.rows));
            if rows.filter(|&&row| !values[row].is_nan()).nth(FEWEST_ROWS - 1).is_none() {
                return Err(DynamicsError::FewValues { column: name.clone(), run: None });
            }
        }
        Ok(runs)
    }

    fn trim(&self, Run { label, rows, .. }: &mut Run) -> Result<(), DynamicsError> {
        let states = Vec::from_iter(self.states.iter().flat_map(|name| self.column(name)));
        let has_state = |row: &usize| states.iter().any(|values| !values[*row].is_nan());
        let count = rows.iter().filter(|row| has_state(row)).count();
        if count < FEWEST_ROWS {
            return Err(DynamicsError::ShortRun {
                run: label.clone(),
                rows: count,
                needed: FEWEST_ROWS,
            });
        }
        rows.truncate(rows.iter().rposition(has_state).map_or(0, |last| last + 1));
        if self.starts.is_empty() {
            rows.drain(..rows.iter().position(has_state).unwrap_or(0));
        }
        Ok(())
    }
}
