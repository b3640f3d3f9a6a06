//! Chooses the rows to fit to: all of a short record, and a fair part of a long one.

use std::sync::Arc;

use super::grid::Grid;
use crate::data::DataError;
use crate::dynamics::delay::Feed;
use crate::dynamics::error::DynamicsError;
use crate::dynamics::integrate::Forcing;
use crate::dynamics::record::{Record, Run};
use crate::dynamics::signal::Signal;
use crate::dynamics::variables::Variables;
use crate::statistics::deviation;
use crate::unit::Unit;
use crate::units::Balance;

/// A long record is thinned until its columns change by this share of their deviation in a step.
const THINNED_CHANGE: f64 = 0.25;
/// What is still too long is cut down to about this many stretches.
const WINDOWS: usize = 4;
const FEWEST_WINDOW_ROWS: usize = 64;
/// A pause this many times as long as the steps on both sides of it ends a stretch.
const PAUSE: f64 = 30.0;
/// The memory for a node grows with the square of the states, so many states get fewer nodes.
const MOST_ENTRIES: usize = 600_000;

/// A record that has been checked, with the variables that it is read in.
#[derive(Clone)]
pub(crate) struct Course<'a> {
    pub record: &'a Record,
    pub variables: Variables,
    /// Each with its forcings, before any delay.
    pub runs: Arc<[(Run, Vec<Forcing>)]>,
}

impl<'a> Course<'a> {
    pub(crate) fn new(record: &'a Record, variables: Variables) -> Result<Self, DynamicsError> {
        let known =
            [&variables.names[..variables.states], std::slice::from_ref(&variables.time)].concat();
        for (name, value) in &record.starts {
            if !known.contains(name) {
                return Err(DynamicsError::UnknownName { name: name.clone(), known });
            } else if !value.is_finite() {
                return Err(DynamicsError::NoStart(name.clone()));
            }
        }
        let with_forcings = |run: Run| {
            let forcing = |Feed { input, .. }: &Feed| {
                if *input == variables.time {
                    return Ok(Forcing::Time);
                }
                let (times, values) = (record.times(), record.column(input)?);
                let signal = Signal::of_input(run.all.iter().map(|&row| (times[row], values[row])));
                let (column, run) = (input.clone(), run.label.clone());
                signal.map(Forcing::Measured).ok_or(DynamicsError::FewValues { column, run })
            };
            let forcings: Result<_, _> = variables.feeds.iter().map(forcing).collect();
            Ok((run, forcings?))
        };
        let runs: Result<_, DynamicsError> =
            record.runs()?.into_iter().map(with_forcings).collect();
        Ok(Self { record, runs: runs?, variables })
    }

    pub(crate) fn forcings(&self, run: usize) -> Vec<Forcing> {
        let delayed = |(forcing, feed): (&Forcing, &Feed)| match forcing {
            Forcing::Measured(signal) => {
                Forcing::Measured(signal.delayed(self.variables.delay(feed)))
            }
            other => other.clone(),
        };
        self.runs[run].1.iter().zip(&self.variables.feeds).map(delayed).collect()
    }

    /// With another value for one of the fitted delays.
    pub(crate) fn with_lag(&self, lag: usize, value: f64) -> Self {
        let mut course = self.clone();
        course.variables.lags[lag].value = value;
        course
    }

    /// The same nodes under the forcings of this course.
    pub(crate) fn driving(&self, mut grid: Grid) -> Grid {
        grid.forcings = vec![Vec::new(); self.variables.feeds.len()];
        for (nodes, run) in &grid.stretches {
            for (cubics, forcing) in grid.forcings.iter_mut().zip(self.forcings(*run)) {
                let intervals = nodes.clone().map(|node| (grid.times[node], grid.steps[node]));
                cubics.extend(intervals.map(|(time, step)| match &forcing {
                    Forcing::Time => [time, step, 0.0, 0.0],
                    Forcing::Constant(value) => [*value, 0.0, 0.0, 0.0],
                    Forcing::Measured(signal) => signal.between(time, time + step),
                }));
            }
        }
        grid
    }

    pub(crate) fn rows(&self) -> usize {
        self.runs.iter().map(|(run, _)| run.rows.len()).sum()
    }

    /// What the units demand of a state's rate, if any are given.
    pub(crate) fn balance(&self, state: usize) -> Result<Option<Balance>, DataError> {
        let (units, variables) = (&self.record.units, &self.variables);
        if units.is_empty() {
            return Ok(None);
        }
        let given =
            |name: &str| units.get(name).copied().ok_or(DataError::MissingUnit(name.into()));
        let (time, governed) = (given(&variables.time)?, variables.governed());
        let unit = |(place, name): (usize, &String)| match governed.contains(&place) {
            true if governed.start > 0 => Ok(given(variables.owner(place))? / time),
            _ if self.record.levels.contains_key(name) => Ok(Unit::ONE),
            _ if place >= variables.states => {
                given(&variables.feeds[place - variables.states].input)
            }
            _ => given(name),
        };
        let inputs: Vec<_> =
            variables.names.iter().enumerate().map(unit).collect::<Result<_, _>>()?;
        Ok(Some(Balance { target: inputs[state] / time, inputs }))
    }

    /// With at most about this many nodes.
    pub(crate) fn grid(&self, most: usize) -> Grid {
        let Variables { names, states, .. } = &self.variables;
        let columns = Vec::from_iter(names[..*states].iter().map(|n| self.record.column(n).ok()));
        let scatters =
            Vec::from_iter(names[..*states].iter().map(|name| self.record.scatters.get(name)));
        let mut grid = Grid {
            variances: Vec::new(),
            promised: scatters.iter().map(|own| own.map(|own| own.promised)).collect(),
            states: *states,
            rows: Vec::new(),
            times: Vec::new(),
            steps: Vec::new(),
            values: Vec::new(),
            forcings: Vec::new(),
            stretches: Vec::new(),
            cuts: Vec::new(),
            fixed: Vec::new(),
        };
        for (run, rows) in self.windows(most.min(MOST_ENTRIES / states.pow(2))) {
            let times = Vec::from_iter(rows.iter().map(|&row| self.record.times()[row]));
            let step = |node: usize| times.get(node + 1).map_or(0.0, |next| next - times[node]);
            let mut first = grid.rows.len();
            grid.cuts.extend(grid.stretches.last().filter(|(_, own)| *own == run).map(|_| first));
            for (state, name) in
                names[..*states].iter().enumerate().filter(|_| rows[0] == self.runs[run].0.rows[0])
            {
                grid.fixed.extend(
                    self.record.starts.get(name).map(|value| (first * states + state, *value)),
                );
            }
            for (node, (&row, &time)) in rows.iter().zip(&times).enumerate() {
                let is_pause = node > 0 && step(node) > PAUSE * step(node - 1).max(step(node + 1));
                let step = if is_pause && node + 2 < rows.len() { 0.0 } else { step(node) };
                grid.rows.push(row);
                grid.times.push(time);
                grid.steps.push(step);
                grid.values.extend(columns.iter().map(|own| own.map_or(f64::NAN, |own| own[row])));
                grid.variances
                    .extend(scatters.iter().map(|own| own.map_or(1.0, |own| own.variances[row])));
                if step == 0.0 {
                    grid.stretches.push((first..grid.rows.len(), run));
                    first = grid.rows.len();
                }
            }
        }
        self.driving(grid)
    }

    /// Evenly spread pieces of the thinned runs, each with its run.
    fn windows(&self, most: usize) -> Vec<(usize, Vec<usize>)> {
        let stride = self.stride(self.rows().div_ceil(most));
        let thinned = self.runs.iter().map(|(run, _)| self.thinned(&run.rows, stride));
        let thinned = Vec::from_iter(thinned.enumerate());
        let count: usize = thinned.iter().map(|(_, rows)| rows.len()).sum();
        if count <= most + most / 4 {
            return thinned;
        }
        let length = (most / WINDOWS.max(thinned.len())).max(FEWEST_WINDOW_ROWS);
        let pieces = thinned.iter().flat_map(|(run, rows)| {
            let even = rows.len().div_ceil(rows.len().div_ceil(length));
            rows.chunks(even).map(move |piece| (*run, piece))
        });
        let pieces = Vec::from_iter(pieces);
        let wanted = (pieces.len() * most).div_ceil(count);
        let chosen = (0..wanted).map(|place| pieces[place * pieces.len() / wanted]);
        chosen.map(|(run, rows)| (run, rows.to_vec())).collect()
    }

    /// Of each few rows, the first of those with the most states, and so that a run keeps some.
    fn thinned(&self, rows: &[usize], stride: usize) -> Vec<usize> {
        let states = self.record.states().iter().flat_map(|name| self.record.column(name));
        let states = Vec::from_iter(states);
        let fullest = |(place, few): (usize, &[usize])| {
            // Where states take turns to be measured, they take turns to be kept.
            let favoured = states[place % states.len()];
            let gaps = |row: usize| states.iter().filter(|own| own[row].is_nan()).count();
            let is_start = place == 0 && !self.record.starts.is_empty();
            few.iter()
                .copied()
                .min_by_key(|&row| (!is_start).then(|| (favoured[row].is_nan(), gaps(row))))
        };
        rows.chunks(stride.min(rows.len() / 16).max(1)).enumerate().filter_map(fullest).collect()
    }

    /// The longest, up to `most`, over which no column changes much more than its noise does.
    fn stride(&self, most: usize) -> usize {
        let Variables { time, names, states, feeds, .. } = &self.variables;
        let names = names[..*states]
            .iter()
            .chain(feeds.iter().map(|own| &own.input))
            .filter(|name| *name != time);
        let mut stride = most;
        for column in names.flat_map(|name| self.record.column(name)).filter(|_| most > 1) {
            let rows = self.runs.iter().flat_map(|(run, _)| &run.rows);
            let values = Vec::from_iter(rows.map(|&row| column[row]).filter(|x| !x.is_nan()));
            let count = values.len();
            let change = |lag: usize| {
                let places = (0..count - lag).step_by(count / 4096 + 1);
                let squares = places.clone().map(|i| (values[i + lag] - values[i]).powi(2));
                squares.sum::<f64>() / places.count() as f64
            };
            if count < 4 {
                continue;
            }
            let bar = change(1) + (THINNED_CHANGE * deviation(values.iter().copied())).powi(2);
            let mut lag = 1;
            while lag < most && 4 * lag < count && change(lag + lag.div_ceil(4)) <= bar {
                lag += lag.div_ceil(4);
            }
            stride = stride.min(lag * (self.rows() / count));
        }
        stride.max(1)
    }
}
