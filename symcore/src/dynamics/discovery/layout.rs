//! Chooses what a system is made of before its rates are searched: hidden states, and delays.
//!
//! Linear systems show which of those are worth a try. Each such *layout* gets the opening of a search,
//! and the one with the shortest description goes on.

use super::Discovery;
use crate::dynamics::budget::GRID_SIZES;
use crate::dynamics::error::DynamicsError;
use crate::dynamics::lags::Delayed;
use crate::dynamics::shooting::{Course, Field, Fit, Shooter};
use crate::dynamics::starts::Starter;
use crate::dynamics::variables::Variables;
use crate::expr::Expr;

/// The share of the time that choosing may take.
const CHOOSING_SHARE: f64 = 0.3;
/// For saying that an input has a delay, and how long it is.
const NATS_FOR_DELAY: f64 = 10.0;
/// Of starting values for a linear system.
const BATCHES: usize = 2;

/// There is one of the `plain` layouts for each number of hidden states. None has a delay.
pub(crate) fn best_layout(mut plain: Vec<Discovery>) -> Result<Discovery, DynamicsError> {
    if plain.len() == 1 && delayable(&plain[0].course).next().is_none() {
        return Ok(plain.remove(0));
    }
    let mut layouts = Vec::new();
    let cancel = plain[0].budget.within_round(0.5 * CHOOSING_SHARE);
    for layout in plain {
        let grid = &layout.course.grid(GRID_SIZES[0]);
        let shooter = layout.shooter(grid, &cancel);
        let seeds = linear_systems(&layout.course, shooter, layout.search.settings.seed, false);
        let delayed = seeds.first().and_then(|seed| with_delays(&layout.course, shooter, seed));
        let has_hidden = layout.has_hidden(grid);
        if !has_hidden || !seeds.is_empty() {
            layouts.push(Discovery {
                seeds: if has_hidden { seeds } else { Vec::new() },
                ..layout.clone()
            });
        }
        layouts.extend(delayed.map(|own| Discovery {
            course: own.course,
            seeds: vec![own.fit],
            ..layout
        }));
    }
    if layouts.len() == 1 {
        return Ok(layouts.remove(0));
    }
    let (count, mut opened) = (layouts.len(), Vec::new());
    for (place, layout) in layouts.into_iter().enumerate() {
        let share = 0.5 * CHOOSING_SHARE * (1.0 + (place + 1) as f64 / count as f64);
        let Some(leader) = layout.opening(share)? else { continue };
        let length = leader.length() + NATS_FOR_DELAY * layout.course.variables.lags.len() as f64;
        opened.push((length, layout, leader.fit));
    }
    opened.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A delay that does not end the drift may only stand in for a hidden state, so those come first.
    if opened.first().is_some_and(|(.., fit)| fit.scatter.has_drift()) {
        let mut variables = opened.iter().map(|(_, own, _)| &own.course.variables);
        let states = variables.find(|own| own.lags.is_empty()).map(|own| own.states);
        opened.retain(|(_, own, _)| {
            states.is_none_or(|states| own.course.variables.states == states)
        });
    }
    let (_, mut layout, fit) = opened.into_iter().next().ok_or(DynamicsError::NoSystem)?;
    let (grid, cancel) = (&layout.course.grid(GRID_SIZES[0]), layout.budget.within_round(0.4));
    let leader = Delayed { course: layout.course.clone(), grid: grid.clone(), fit };
    let Delayed { course, fit, .. } = leader.refined(layout.shooter(grid, &cancel));
    layout.seeds.push(fit);
    Ok(Discovery { course, ..layout })
}

/// The forcings that are measured.
fn delayable<'a>(Course { variables, .. }: &'a Course) -> impl Iterator<Item = usize> + 'a {
    (0..variables.feeds.len()).filter(|&own| variables.feeds[own].input != variables.time)
}

/// With a delay for each input where that pays, if it does for any.
fn with_delays<'a>(course: &Course<'a>, shooter: Shooter, fit: &Fit) -> Option<Delayed<'a>> {
    let mut best = Delayed { course: course.clone(), grid: shooter.grid.clone(), fit: fit.clone() };
    for forcing in delayable(course) {
        let mut trial = best.clone();
        trial.course.variables = trial.course.variables.with_lag(forcing);
        let trial = trial.scanned(shooter);
        let is_late = trial.course.variables.lags.last().is_some_and(|own| own.value > 0.0);
        if is_late && trial.fit.nats() < best.fit.nats() - NATS_FOR_DELAY {
            best = trial;
        }
    }
    (!best.course.variables.lags.is_empty()).then_some(best)
}

/// Fitted, the likeliest first. Hidden states are a chain of first-order lags, from the inputs to the
/// measured states, or from the first of those back to them.
pub(super) fn linear_systems(
    course: &Course,
    shooter: Shooter,
    seed: u64,
    is_free: bool,
) -> Vec<Fit> {
    let (variables @ Variables { states, names, .. }, grid) = (&course.variables, shooter.grid);
    let hidden =
        Vec::from_iter((0..variables.governed().len()).filter(|&state| grid.is_hidden(state)));
    let Some(still) = shooter.still(variables) else { return Vec::new() };
    let term = |input: usize| Expr::parameter(1.0) * Expr::input(input);
    let velocity =
        |state: usize| Some(state + variables.governed().start).filter(|own| *own != state);
    let fitted = |is_feedback: bool| {
        let inputs = delayable(course).map(|forcing| states + forcing);
        let drive = inputs
            .enumerate()
            .map(|(place, own)| if place == 0 { Expr::input(own) } else { term(own) });
        let drive =
            if is_feedback { Some(Expr::input(0)) } else { drive.reduce(|sum, own| sum + own) };
        let rate = |state: usize| match hidden.iter().position(|own| *own == state) {
            Some(place) => {
                let source = hidden.get(place + 1).map(|own| Expr::input(*own)).or(drive.clone());
                let pull = source
                    .map_or(-term(state), |own| Expr::parameter(1.0) * (own - Expr::input(state)));
                velocity(state).into_iter().fold(pull, |sum, own| sum - term(own))
            }
            None => {
                let is_seen = |&own: &usize| match own < *states {
                    true => {
                        !hidden.iter().skip(1).any(|&h| h == own)
                            && !hidden.iter().any(|&h| velocity(h) == Some(own))
                    }
                    false => is_feedback || hidden.is_empty() || names[own] == variables.time,
                };
                (0..names.len())
                    .filter(is_seen)
                    .map(term)
                    .fold(Expr::parameter(1.0), |sum, own| sum + own)
            }
        };
        let field = &Field::new(variables.all_rates((0..variables.governed().len()).map(rate)));
        let known = vec![None; field.constants() + hidden.len()];
        let starter = Starter {
            field,
            shooter,
            still: still.clone(),
            hidden: hidden.clone(),
            known,
            is_free,
        };
        starter.best(course, seed, if hidden.is_empty() { 1 } else { BATCHES })
    };
    let kinds = [false, true].into_iter().take(if hidden.is_empty() { 1 } else { 2 });
    let mut fits = Vec::from_iter(kinds.filter_map(fitted));
    fits.sort_by(|a, b| a.nats().total_cmp(&b.nats()));
    fits
}
