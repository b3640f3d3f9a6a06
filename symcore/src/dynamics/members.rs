//! Turns a fitted system into what the user sees: its equations, with their constants and errors.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::delay::{Delay, Feed};
use super::discovery::Candidate;
use super::free_run;
use super::given::Given;
use super::lags::usual_step;
use super::shooting::{Course, Fit, Grid, Linear, MOST_STEPS, START_WIDTH, Scatter, Span};
use crate::block::Block;
use crate::data::{Inputs, Source};
use crate::equation::Equation;
use crate::expr::{Expr, Node};
use crate::front::{Constant, Covariance, Member};
use crate::linear::Triangle;
use crate::noise::Noise;
use crate::numbers::half_width;

const LEVEL: f64 = 0.95;
/// The rows cannot tell a constant from the others if freeing those widens its error this much.
const MOST_WIDENING: f64 = 1e7;
/// The share of a step by which a delay is moved to find its effect.
const DELAY_NUDGE: f64 = 0.05;

pub(super) struct Writer<'a> {
    course: &'a Course<'a>,
    grid: &'a Grid,
    given: Option<&'a Given>,
    schema: Arc<Inputs>,
}

/// For each constant and then each fitted delay: a row of a square root of the covariance, and its
/// error if it has one.
struct Doubts {
    root: Vec<Vec<f64>>,
    errors: Vec<Option<f64>>,
    degrees: f64,
}

impl<'a> Writer<'a> {
    pub(super) fn new(course: &'a Course, grid: &'a Grid, given: Option<&'a Given>) -> Self {
        let (mut schema, record) = (Inputs::default(), course.record);
        for name in course.variables.found_names() {
            schema.push(name.clone(), record.levels.get(&name).cloned().unwrap_or(Source::Column));
        }
        schema.time_scales.extend(record.time_scale.clone().map(|own| (record.time().into(), own)));
        Self { course, grid, given, schema: Arc::new(schema) }
    }

    /// One for each governed state, without their constants. `path` has the trajectories.
    pub(super) fn outline(&self, system: &Candidate, path: &[f64]) -> Vec<Member> {
        let (variables, grid, fit) = (&self.course.variables, self.grid, &system.fit);
        let member = |(owner, state): (usize, usize)| {
            let expr = fit.field.rates[state].clone();
            let equation = Equation::new(&variables.target(state), expr, self.schema.clone());
            let (size, loss) = (system.cost.sizes[owner], grid.mean_squared_error(path, owner));
            Member {
                effective_loss: (2.0 * fit.errors / grid.count() as f64 - 1.0).exp(),
                has_converged: self.given.is_none() || fit.has_converged,
                ..Member::new(equation, size, loss, system.length())
            }
        };
        variables.governed().enumerate().map(member).collect()
    }

    pub(super) fn members(&self, system: &Candidate, path: &[f64]) -> Vec<Member> {
        let (variables, field) = (&self.course.variables, &system.fit.field);
        let (doubts, (values, bounds)) = (self.doubts(&system.fit), self.constants(&system.fit));
        let symbols = (1..).map(|number| format!("c{number}"));
        let symbols = symbols.filter(|own| !variables.names.contains(own)).take(field.constants());
        let mut names = self.given.map_or_else(|| symbols.collect(), |own| own.constants.clone());
        names.extend(variables.lags.iter().map(|own| own.name.clone()));
        let constant = |place: usize| {
            let (bounds, value, name) = (&bounds[place], values[place], names[place].clone());
            let error = doubts.as_ref().and_then(|own| own.errors[place]);
            let width = half_width(LEVEL, doubts.as_ref().map(|own| own.degrees));
            let end = |shift: f64| (value + shift).clamp(*bounds.start(), *bounds.end());
            let interval = error.map(|error| [-width * error, width * error].map(end));
            let (name, symbol, group) =
                match name.strip_suffix(']').and_then(|own| own.split_once('[')) {
                    Some((symbol, label)) => {
                        (Some(name.clone()), Some(symbol.into()), Some(label.into()))
                    }
                    None if self.given.is_some() => (Some(name), None, None),
                    None => (None, Some(name), None),
                };
            Constant { name, symbol, group, error, interval, ..Constant::bare(value) }
        };

        let mut members = self.outline(system, path);
        for (member, state) in members.iter_mut().zip(variables.governed()) {
            let (rate, places) = (&field.rates[state], &field.places[state]);
            let units =
                self.course.balance(state).ok().flatten().and_then(|own| own.constants(rate));
            for (own, place) in
                places.iter().enumerate().filter(|(own, p)| !places[..*own].contains(p))
            {
                let unit = units.as_ref().map(|units| units[own].to_string());
                member.constants.extend(place.map(|place| Constant { unit, ..constant(place) }));
            }
            let feeds = rate
                .inputs()
                .into_iter()
                .filter_map(|own| variables.feeds.get(own.checked_sub(variables.states)?));
            let lag =
                |own: &Feed| if let Delay::Fitted(lag) = own.delay { Some(lag) } else { None };
            let lags = BTreeSet::from_iter(feeds.filter_map(lag));
            member.constants.extend(lags.iter().map(|lag| constant(field.constants() + lag)));
            let named = rate.with_leaves(|leaf| match leaf {
                Node::Parameter(own) => Some(Expr::input(variables.names.len() + places[*own]?)),
                _ => None,
            });
            let inputs = variables.names_with(|lag| lag.name.clone());
            member.form = (named != *rate || !lags.is_empty())
                .then(|| named.text(&[&inputs[..], &names].concat()));
            if member.constants.iter().any(|own| own.group.is_some()) {
                member.form =
                    self.given.map(|own| own.formulas[state - variables.governed().start].clone());
            }
            if let Some(Doubts { root, degrees, .. }) = &doubts {
                let row = |place: &Option<usize>| place.map_or(Vec::new(), |own| root[own].clone());
                let (root, degrees) = (places.iter().map(row).collect(), Some(*degrees));
                // A rate is not measured, so only its constants are in doubt.
                (member.covariance, member.noise) = (
                    Some(Covariance {
                        root,
                        degrees,
                        noise_by_level: Vec::new(),
                        wander: None,
                        state_noise: None,
                    }),
                    Some(Noise::even(0.0)),
                );
            }
        }
        members
    }

    /// The values and the bounds of the constants, and then of the fitted delays.
    fn constants(&self, Fit { field, .. }: &Fit) -> (Vec<f64>, Vec<RangeInclusive<f64>>) {
        let lags = self.course.variables.lags.iter().map(|own| (own.value, own.bounds.clone()));
        field.values().into_iter().zip(field.bounds.clone()).chain(lags).unzip()
    }

    fn doubts(&self, fit: &Fit) -> Option<Doubts> {
        let (grid, mut scatter) = (self.grid, fit.scatter.clone());
        let is_misfit = !scatter.has_drift() && scatter.leaves_smooth_errors(grid, &fit.path);
        scatter.worth = if is_misfit { free_run::worth(grid, &fit.path, 1) } else { 1.0 };
        scatter.start_width = START_WIDTH;
        let mut doubts = self.doubts_under(fit, &scatter)?;
        // Only the range of its start holds the scale of a hidden state, unless something else sets it.
        // The errors of the constants that go with that scale then narrow as the range does.
        if (0..self.course.variables.governed().len()).any(|state| grid.is_hidden(state)) {
            scatter.start_width = 0.1 * START_WIDTH;
            let narrower = self.doubts_under(fit, &scatter)?.errors;
            let follows = |(own, narrower): (&Option<f64>, Option<f64>)| {
                own.zip(narrower).is_some_and(|(a, b)| a > 3.0 * b)
            };
            let is_free = Vec::from_iter(doubts.errors.iter().zip(narrower).map(follows));
            if is_free.contains(&true) {
                doubts
                    .errors
                    .iter_mut()
                    .zip(is_free)
                    .for_each(|(error, is_free)| *error = error.filter(|_| !is_free));
                // A simulation is given its start, and that sets the scale.
                scatter.start_width = 1e-6 * START_WIDTH;
                doubts.root = self.doubts_under(fit, &scatter)?.root;
            }
        }
        Some(doubts)
    }

    /// The whitened errors, and how each constant and each fitted delay would explain them.
    fn columns(&self, fit: &Fit, scatter: &Scatter) -> Option<Vec<Vec<Block>>> {
        let on = |grid: &Grid| {
            let at = (fit.field.clone(), fit.path.clone());
            Some(Linear::new(grid, at, scatter.clone(), Span::Whole, MOST_STEPS)?.columns)
        };
        let (mut columns, nudge) = (on(self.grid)?, DELAY_NUDGE * usual_step(self.grid));
        for (lag, own) in self.course.variables.lags.iter().enumerate() {
            let errors = |value| {
                Some(
                    on(&self.course.with_lag(lag, value).driving(self.grid.clone()))?
                        .swap_remove(0),
                )
            };
            let (mut slopes, later) = (errors(own.value - nudge)?, errors(own.value + nudge)?);
            let pairs = slopes
                .iter_mut()
                .flat_map(|own| &mut own.0)
                .zip(later.iter().flat_map(|own| &own.0));
            pairs.for_each(|(slope, later)| *slope = (*slope - later) / (2.0 * nudge));
            columns.push(slopes);
        }
        Some(columns)
    }

    fn doubts_under(&self, fit: &Fit, scatter: &Scatter) -> Option<Doubts> {
        let (grid, columns, (values, bounds)) =
            (self.grid, self.columns(fit, scatter)?, self.constants(fit));
        let is_free =
            |&own: &usize| *bounds[own].start() < values[own] && values[own] < *bounds[own].end();
        let free = Vec::from_iter((0..values.len()).filter(is_free));
        let mut triangle = Triangle::new(values.len());
        triangle.add_rows(&mut [columns[1..].concat(), columns[0].clone()].concat());
        // A slight ridge shares the doubt among all the constants that can stand in for one another.
        let triangle = triangle.part(&free, |_| 0.03 / MOST_WIDENING);

        // The noise allows for the starting values, but not for what the constants have hidden.
        let rows =
            grid.count() as f64 - (grid.states * grid.stretches.len() - grid.fixed.len()) as f64;
        let degrees = Some(rows - free.len() as f64).filter(|degrees| *degrees > 0.0)?;
        let (mut root, mut errors) = (vec![Vec::new(); values.len()], vec![None; values.len()]);
        for (place, (&own, row)) in free.iter().zip(triangle.inverse_root()).enumerate() {
            root[own] = row.iter().map(|entry| entry * (rows / degrees).sqrt()).collect();
            let error = root[own].iter().fold(0.0, |length, entry| entry.hypot(length));
            errors[own] =
                (0.5..MOST_WIDENING).contains(&(error * triangle.length(place))).then_some(error);
        }
        root.iter().flatten().all(|entry| entry.is_finite()).then_some(Doubts {
            root,
            errors,
            degrees,
        })
    }
}
