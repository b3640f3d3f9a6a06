//! Fits a system whose formulas are given, from many starting values.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::budget::{Budget, GRID_SIZES};
use super::discovery::{Candidate, Found};
use super::error::DynamicsError;
use super::shooting::{
    Course, Effort, Field, Fit, Flow, Grid, MOST_STEPS, Shooter, Span, mean, speeds,
};
use super::trajectory::stays_finite;
use super::variables::Variables;
use crate::backend::Job;
use crate::expr::{Blank, Expr, Node, Parser};
use crate::numbers::Rng;
use crate::outcome::Stop;
use crate::search::driver::Search;
use crate::settings_error::SettingsError;

const STARTS_PER_BATCH: usize = 16;
const MOST_BATCHES: usize = 12;
/// Of each batch, those that get a scatter of their own.
const MOST_SETTLED: usize = 4;
/// The best fit is believed once this many batches have reached it.
const CONFIRMATIONS: usize = 3;

/// The formulas of all states, with their named constants.
pub(super) struct Given {
    pub field: Field,
    pub constants: Vec<String>,
}

pub(super) fn mistake(text: String) -> DynamicsError {
    SettingsError::Template(text).into()
}

impl Given {
    /// There is a formula for each governed state. A named constant starts as 1.
    pub(super) fn parse(variables: &Variables, formulas: &[&str]) -> Result<Self, DynamicsError> {
        let (mut constants, mut rates) = (Vec::<String>::new(), Vec::new());
        let mut places = vec![Vec::new(); variables.governed().start];
        for text in formulas {
            let (expr, blanks) = Parser::parse_with_blanks(text, &variables.names)
                .map_err(|error| mistake(error.to_string()))?;
            if let Some(blank) = blanks.iter().find(|own| !matches!(own, Blank::Constant(_))) {
                return Err(mistake(format!(
                    "{:?} is not an operator or a plain constant",
                    blank.name()
                )));
            }
            let mut own = Vec::new();
            rates.push(expr.with_leaves(|leaf| match *leaf {
                Node::Input(input) if input >= variables.names.len() => {
                    let name = blanks[input - variables.names.len()].name();
                    let place = constants.iter().take_while(|known| *known != name).count();
                    constants.extend((place == constants.len()).then(|| name.to_owned()));
                    own.push(Some(place));
                    Some(Expr::parameter(1.0))
                }
                Node::Parameter(_) => {
                    own.push(None);
                    None
                }
                _ => None,
            }));
            places.push(own);
        }
        let bounds = vec![Job::UNBOUNDED; constants.len()];
        Ok(Self { field: Field { rates: variables.all_rates(rates), places, bounds }, constants })
    }

    pub(super) fn bounded(
        mut self,
        bounds: &BTreeMap<String, RangeInclusive<f64>>,
    ) -> Result<Self, DynamicsError> {
        for (name, range) in bounds {
            let place = self.constants.iter().position(|own| own == name);
            let place =
                place.ok_or_else(|| mistake(format!("it has no constant {name:?} to bound")))?;
            if range.is_empty() || *range.start() == f64::INFINITY || *range.end() == -f64::INFINITY
            {
                return Err(mistake(format!("the bounds of {name:?} leave it no value")));
            }
            self.field.bounds[place] = range.clone();
        }
        Ok(self)
    }

    /// `starts` may have values for the constants and for the hidden states.
    pub(super) fn fit(
        &self,
        (course, search, budget): (&Course, &Search, &Budget),
        starts: &BTreeMap<String, f64>,
    ) -> Result<Found, DynamicsError> {
        let (variables, mut grid) = (&course.variables, course.grid(GRID_SIZES[0]));
        let hidden = (0..variables.governed().len()).filter(|&state| grid.is_hidden(state));
        let hidden = Vec::from_iter(hidden);
        let names =
            self.constants.iter().chain(hidden.iter().map(|&state| &variables.names[state]));
        let is_bad = |(name, value): &(&String, &f64)| {
            !value.is_finite() || !names.clone().any(|n| n == *name)
        };
        if let Some((name, value)) = starts.iter().find(is_bad) {
            return Err(mistake(format!(
                "it has no constant or hidden state {name:?} to start at {value}"
            )));
        }
        let known = Vec::from_iter(names.map(|name| starts.get(name).copied()));

        let (cancel, learns_noise) = (budget.within_round(0.8), search.learns_noise);
        let shooter = Shooter { grid: &grid, learns_noise, cancel: &cancel };
        let still = shooter.still(variables).ok_or(DynamicsError::NoSystem)?;
        let starter = Starter { field: &self.field, shooter, still, hidden, known };
        let mut fit = starter.best(course, search.settings.seed).ok_or(DynamicsError::NoSystem)?;
        let stop = budget.stop(0, 0.8).filter(|stop| *stop != Stop::Rounds).unwrap_or(Stop::Solved);

        let cancel = budget.within_round(1.0);
        if grid.nodes() < course.rows() {
            let larger = course.grid(GRID_SIZES[2]);
            let shooter = Shooter { grid: &larger, learns_noise, cancel: &cancel };
            let carried = shooter.carried(variables, std::slice::from_ref(&fit));
            if let Some(own) = carried.into_iter().flatten().find(|own| own.has_converged) {
                (fit, grid) = (own, larger);
            }
        }
        let shooter = Shooter { grid: &grid, learns_noise, cancel: &cancel };
        let mut fit = shooter.finished(fit);
        // Errors that run smoothly are the system's own, and say nothing of how noise grows.
        let Fit { scatter, path, .. } = &fit;
        if scatter.grows() && !scatter.has_drift() && scatter.leaves_smooth_errors(&grid, path) {
            fit = Shooter { learns_noise: false, ..shooter }.finished(fit);
        }
        Ok(Found { grid, systems: vec![Candidate::given(fit, variables)], stop, rounds: 0 })
    }
}

struct Starter<'a> {
    field: &'a Field,
    shooter: Shooter<'a>,
    still: Fit,
    hidden: Vec<usize>,
    /// What the user gave for each constant, and then for each hidden state.
    known: Vec<Option<f64>>,
}

impl Starter<'_> {
    fn best(&self, course: &Course, seed: u64) -> Option<Fit> {
        let (shooter, mut best, mut confirmations) = (self.shooter, None::<Fit>, 0);
        let is_convex = self.hidden.is_empty() && !self.field.linear_constants().contains(&false);
        for batch in 0..MOST_BATCHES {
            let first = batch * STARTS_PER_BATCH;
            let attempts =
                first..first + if is_convex && batch == 0 { 1 } else { STARTS_PER_BATCH };
            let attempts =
                attempts.into_par_iter().filter_map(|attempt| self.attempt(attempt, seed));
            let mut fits = Vec::from_par_iter(attempts);
            fits.sort_by(|a, b| a.errors.total_cmp(&b.errors));
            fits.truncate(MOST_SETTLED);
            let settled = |Fit { field, path, mut scatter, .. }: Fit| {
                scatter.rescale(&path);
                let effort = Effort { iterations: 30, ..Effort::FAIR };
                let fit =
                    shooter.settled(shooter.fitted(field, path, scatter, effort)?, effort).fit;
                Some(shooter.finished(fit)).filter(|fit| stays_finite(course, shooter.grid, fit))
            };
            let fits = Vec::from_par_iter(fits.into_par_iter().filter_map(settled));
            if let Some(own) = fits.into_iter().min_by(|a, b| a.nats().total_cmp(&b.nats())) {
                let lead = best.as_ref().map_or(f64::INFINITY, Fit::nats);
                confirmations += usize::from(own.nats() < lead + 1.0);
                // What the user's values led to stays, unless another is clearly better.
                if own.nats() < lead - 1.0 {
                    (best, confirmations) = (Some(own), 1);
                }
            }
            if confirmations >= if is_convex { 1 } else { CONFIRMATIONS }
                || shooter.cancel.is_cancelled()
            {
                break;
            }
        }
        best
    }

    /// The first keeps to what the user gave, and so does every second one after it.
    fn attempt(&self, attempt: usize, seed: u64) -> Option<Fit> {
        if attempt > 0 && self.shooter.cancel.is_cancelled() {
            return None;
        }
        let (grid, rng) =
            (self.shooter.grid, &mut Rng::seed_from_u64(seed ^ (attempt as u64) << 32));
        let known = |place: usize| self.known[place].filter(|_| attempt % 2 == 0);
        let (mut path, mut scatter) = (self.still.path.clone(), self.still.scatter.clone());
        let measured = (0..grid.states).filter(|&state| !grid.is_hidden(state));
        let sizes = measured.map(|state| mean(grid.measured(state).map(|(_, value)| value.abs())));
        let sizes = Vec::from_iter(sizes.filter(|size| size.is_normal()).chain([1.0]));
        let size = |rng: &mut Rng| sizes[rng.random_range(0..sizes.len())];
        let decades = |rng: &mut Rng, range| {
            if attempt == 0 { 1.0 } else { 10f64.powf(rng.random_range(range)) }
        };

        for (place, &state) in (self.field.constants()..).zip(&self.hidden) {
            let level = known(place).unwrap_or_else(|| size(rng) * decades(rng, -1.0..1.5));
            path.chunks_mut(grid.states).for_each(|node| node[state] = level);
        }
        scatter.rescale(&path);
        let duration = grid.steps.iter().sum::<f64>() / grid.stretches.len() as f64;
        let draw = |place: usize| {
            let unit =
                [1.0, 1.0, size(rng), size(rng).recip(), 10.0 / duration][rng.random_range(0..5)];
            let sign = if attempt > 0 && rng.random_bool(0.15) { -1.0 } else { 1.0 };
            known(place).unwrap_or(if attempt == 0 {
                1.0
            } else {
                sign * unit * decades(rng, -1.0..1.0)
            })
        };
        let mut values = Vec::from_iter((0..self.field.constants()).map(draw));

        // A factor starts where its term is somewhat smaller than the rate, whatever the units.
        let is_factor = self.field.linear_constants();
        let is_open = |place: &usize| is_factor[*place] && known(*place).is_none();
        let open = Vec::from_iter((0..values.len()).filter(is_open));
        open.iter().for_each(|&place| values[place] = 0.0);
        let accuracy = (&scatter.tolerances(grid)[..], MOST_STEPS / 10);
        let flow =
            Flow::new((&self.field.with_values(&values), &path), grid, Span::Whole, accuracy)?;
        let speeds = speeds(grid, &path, &scatter);
        for place in open {
            let effect = effect(grid, &flow, &speeds, place);
            values[place] =
                if effect.is_normal() { 0.3 * decades(rng, -1.0..1.0) / effect } else { 1.0 };
        }
        let steps = if attempt == 0 { MOST_STEPS } else { MOST_STEPS / 10 };
        let effort = Effort { iterations: 25, steps, ..Effort::FAIR };
        Some(self.shooter.fitted(self.field.with_values(&values), path, scatter, effort)?.fit)
    }
}

/// The largest share of a state's speed that a unit of a constant makes up.
fn effect(grid: &Grid, flow: &Flow, speeds: &[f64], constant: usize) -> f64 {
    let share = |(state, speed): (usize, &f64)| {
        let slope = |node: usize| flow.by_constants(node, state)[constant] / grid.steps[node];
        mean(grid.intervals().map(|node| slope(node).powi(2))).sqrt() / speed
    };
    speeds.iter().enumerate().map(share).fold(0.0, f64::max)
}
