//! The names that a system's formulas are written in, and how its rates are called.

use std::ops::Range;

use super::delay::{Delay, Feed, Lag, delayed};
use super::error::{DynamicsError, MOST_STATES};
use crate::data::{DataError, Table};
use crate::equation::Equation;
use crate::expr::Expr;
use crate::numbers::significant;

/// Those of a fitted delay in the name of its input.
const DELAY_DIGITS: usize = 6;

/// A formula's inputs are numbered as the `names` are.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variables {
    pub time: String,
    /// The states, under order 2 their velocities, and then the forcings, which may have the time
    /// among them.
    pub names: Vec<String>,
    /// How many of those are integrated.
    pub states: usize,
    order: usize,
    /// One for each forcing.
    pub feeds: Vec<Feed>,
    pub lags: Vec<Lag>,
}

impl Variables {
    pub(super) fn new(
        time: &str,
        states: &[String],
        order: usize,
        forcings: &[String],
    ) -> Result<Self, DynamicsError> {
        let count = order * states.len();
        if !(1..=MOST_STATES).contains(&count) {
            return Err(DynamicsError::States(count));
        }
        let velocities = states.iter().filter(|_| order == 2).map(|state| velocity(state));
        let mut names = Vec::from_iter(states.iter().cloned().chain(velocities));
        let is_taken = |place: &usize| {
            let name = &names[*place];
            name == time || names[..*place].contains(name) || forcings.contains(name)
        };
        if let Some(place) = (0..count).find(is_taken) {
            return Err(DataError::DuplicateColumn(names.swap_remove(place)).into());
        }
        names.extend_from_slice(forcings);
        let mut lags = Vec::new();
        let feeds = forcings.iter().map(|name| Feed::new(name, time, &mut lags)).collect();
        Ok(Self { time: time.to_owned(), names, states: count, order, feeds, lags })
    }

    /// With a delay to fit for a forcing that has none. It keeps its name.
    pub(super) fn with_lag(mut self, forcing: usize) -> Self {
        let is_alone = self.feeds.iter().filter(|own| own.input != self.time).count() == 1;
        let name =
            if is_alone { "lag".to_owned() } else { format!("lag_{}", self.feeds[forcing].input) };
        self.feeds[forcing].delay = Delay::Fitted(self.lags.len());
        self.lags.push(Lag { name, value: 0.0, bounds: 0.0..=f64::INFINITY });
        self
    }

    pub(super) fn delay(&self, feed: &Feed) -> f64 {
        match feed.delay {
            Delay::Given(value) => value,
            Delay::Fitted(lag) => self.lags[lag].value,
        }
    }

    /// The names in the rates that are found, where a fitted delay is a number.
    pub(super) fn found_names(&self) -> Vec<String> {
        self.names_with(|lag| significant(lag.value, DELAY_DIGITS).to_string())
    }

    /// With each fitted delay spelled in this way.
    pub(super) fn names_with(&self, spelled: impl Fn(&Lag) -> String) -> Vec<String> {
        let mut names = self.names.clone();
        for (name, Feed { input, delay }) in names[self.states..].iter_mut().zip(&self.feeds) {
            if let Delay::Fitted(lag) = *delay {
                *name = delayed(input, &self.time, spelled(&self.lags[lag]));
            }
        }
        names
    }

    /// The states whose rates are formulas. The rate of any other is its velocity.
    pub(super) fn governed(&self) -> Range<usize> {
        self.states - self.states / self.order..self.states
    }

    /// A rate for every state, from those of the governed ones.
    pub(super) fn all_rates(&self, rates: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        let velocities = self.governed().filter(|_| self.order == 2).map(Expr::input);
        velocities.chain(rates).collect()
    }

    /// The state that the user would say a governed one belongs to.
    pub(super) fn owner(&self, governed: usize) -> &str {
        &self.names[governed - self.governed().start]
    }

    /// What the rate of a governed state is called.
    pub(super) fn target(&self, governed: usize) -> String {
        let (state, time) = (self.owner(governed), &self.time);
        if self.order == 2 { format!("d2{state}/d{time}2") } else { format!("d{state}/d{time}") }
    }

    /// The formula of an equation over these variables, which are found by name.
    pub(super) fn renumbered(&self, equation: &Equation) -> Result<Expr, DataError> {
        let equation = equation.written_out();
        let mut inputs = vec![Expr::integer(0); equation.inputs().len()];
        for (input, name) in equation.expr().inputs().into_iter().zip(equation.used_inputs()) {
            let place = |name: &str| self.names.iter().position(|own| own == name);
            let place =
                place(name).or_else(|| place(&Feed::new(name, &self.time, &mut Vec::new()).input));
            inputs[input] = Expr::input(place.ok_or(DataError::MissingColumn(name.to_owned()))?);
        }
        Ok(equation.expr().composed(&inputs))
    }

    /// From the states row by row, which may end before the times do.
    pub(super) fn table(&self, times: &[f64], rows: &[f64]) -> Result<Table, DataError> {
        let column = |state| Vec::from_iter(rows.chunks(self.states).map(|row| row[state]));
        let states = (0..self.states).map(|state| (&self.names[state], column(state)));
        let times = times[..rows.len() / self.states].to_vec();
        Table::new([(&self.time, times)].into_iter().chain(states))
    }
}

pub(super) fn velocity(state: &str) -> String {
    format!("{state}_dot")
}

/// The state, the order and the time in the name of a rate, whose state must be among `inputs`.
pub(super) fn read_target<'a>(
    target: &'a str,
    inputs: &'a [String],
) -> Option<(&'a String, usize, &'a str)> {
    let time = |prefix: &str, state: &str| {
        target.strip_prefix(prefix)?.strip_prefix(state)?.strip_prefix("/d")
    };
    inputs.iter().find_map(|state| {
        let second = time("d2", state).and_then(|time| time.strip_suffix('2'));
        let second = second.filter(|_| inputs.contains(&velocity(state)));
        second.map(|time| (state, 2, time)).or_else(|| Some((state, 1, time("d", state)?)))
    })
}
