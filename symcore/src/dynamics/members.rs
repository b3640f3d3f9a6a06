//! Turns a fitted system into what the user sees: its equations, with their constants and errors.

use std::sync::Arc;

use super::discovery::Candidate;
use super::given::Given;
use super::shooting::{Course, Grid, Linear, MOST_STEPS, Span};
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

pub(super) struct Writer<'a> {
    course: &'a Course<'a>,
    grid: &'a Grid,
    given: Option<&'a Given>,
    schema: Arc<Inputs>,
}

/// A row of a square root of the covariance for each constant, and its error if it has one.
struct Doubts {
    root: Vec<Vec<f64>>,
    errors: Vec<Option<f64>>,
    degrees: f64,
}

impl<'a> Writer<'a> {
    pub(super) fn new(course: &'a Course, grid: &'a Grid, given: Option<&'a Given>) -> Self {
        let (mut schema, record) = (Inputs::default(), course.record);
        for name in &course.variables.names {
            schema.push(name.clone(), record.levels.get(name).cloned().unwrap_or(Source::Column));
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
        let (doubts, values) = (self.doubts(system), field.values());
        let symbols = (1..).map(|number| format!("c{number}"));
        let symbols = symbols.filter(|own| !variables.names.contains(own)).take(values.len());
        let names = self.given.map_or_else(|| symbols.collect(), |own| own.constants.clone());
        let constant = |place: usize| {
            let (bounds, value, name) = (&field.bounds[place], values[place], names[place].clone());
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
            let named = rate.with_leaves(|leaf| match leaf {
                Node::Parameter(own) => Some(Expr::input(variables.names.len() + places[*own]?)),
                _ => None,
            });
            member.form =
                (named != *rate).then(|| named.text(&[&variables.names[..], &names].concat()));
            if member.constants.iter().any(|own| own.group.is_some()) {
                member.form =
                    self.given.map(|own| own.formulas[state - variables.governed().start].clone());
            }
            if let Some(Doubts { root, degrees, .. }) = &doubts {
                let row = |place: &Option<usize>| place.map_or(Vec::new(), |own| root[own].clone());
                let (root, degrees) = (places.iter().map(row).collect(), Some(*degrees));
                // A rate is not measured, so only its constants are in doubt.
                (member.covariance, member.noise) = (
                    Some(Covariance { root, degrees, noise_by_level: Vec::new(), wander: None }),
                    Some(Noise::even(0.0)),
                );
            }
        }
        members
    }

    fn doubts(&self, Candidate { fit, .. }: &Candidate) -> Option<Doubts> {
        let (grid, field, values) = (self.grid, &fit.field, fit.field.values());
        let at = (field.clone(), fit.path.clone());
        let columns = Linear::new(grid, at, fit.scatter.clone(), Span::Whole, MOST_STEPS)?.columns;
        let is_free = |&own: &usize| {
            *field.bounds[own].start() < values[own] && values[own] < *field.bounds[own].end()
        };
        let free = Vec::from_iter((0..values.len()).filter(is_free));
        let mut triangle = Triangle::new(values.len());
        triangle.add_rows(&mut [columns[1..].concat(), columns[0].clone()].concat());
        // A slight ridge shares the doubt among all the constants that can stand in for one another.
        let triangle = triangle.part(&free, |_| 0.03 / MOST_WIDENING);

        // The noise allows for the starting values, but not for what the constants have hidden.
        let rows = grid.count() as f64 - (grid.states * grid.stretches.len()) as f64;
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
