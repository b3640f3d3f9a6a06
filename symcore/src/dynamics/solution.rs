//! What was found in a record.

use std::time::Duration;

use rayon::prelude::*;

use super::budget::GRID_SIZES;
use super::discovery::{Candidate, Found};
use super::error::DynamicsError;
use super::free_run::{self, FOLLOWS};
use super::given::Given;
use super::members::Writer;
use super::prepare::Turns;
use super::shooting::{Course, Fit, Grid};
use super::system::System;
use super::trajectory::{
    Trajectory, is_chaotic, on_nodes, outlasts_record, stays_finite, trajectories,
};
use crate::data::range;
use crate::expr::Expr;
use crate::front::{FittedRows, LEAST_ODDS, Member, Pick, Reason};
use crate::model::{Model, Systems};
use crate::noise::Noise;
use crate::outcome::Outcome;
use crate::search::driver::Search;
use crate::statistics::{deviation, mean};

/// What was found in a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// Its model has a front for each state, whose chosen member is that state's rate in the pick.
    pub outcome: Outcome,
    /// The pick, ready to simulate.
    pub system: System,
    /// The pick, and then any others that are at least a hundredth as probable as the likeliest.
    pub likeliest: Vec<Contender>,
    /// The best systems that are simpler than the pick, from the simplest up.
    pub simpler: Vec<Contender>,
    /// How the pick explains each state that was measured.
    pub states: Vec<StateFit>,
    /// The pick's trajectories, one for each run unless the record is long or pauses.
    pub trajectories: Vec<Trajectory>,
    /// Whether the pick's free runs part from one another, however close their starts.
    pub is_chaotic: bool,
}

/// A system with its figures.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contender {
    /// A rate for each state. Its loss is the mean squared error of that state's trajectories, and
    /// 0 if the state is hidden. Its effective loss and description length are the whole system's.
    pub rates: Vec<Member>,
    /// The sum of their complexities.
    pub complexity: usize,
    /// Its probability, if one of the [likeliest](Solution::likeliest) systems is right.
    pub weight: f64,
    /// The mean over the measured states of the R² of its trajectories.
    pub r_squared: f64,
}

/// How the picked system explains one state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StateFit {
    /// The state.
    pub name: String,
    /// Of the trajectories, on the rows that were fitted and are not stray.
    pub r_squared: f64,
    /// The root mean square of their errors there.
    pub typical_error: f64,
    /// The noise of measuring it.
    pub noise: Noise,
    /// The deviation by which it wanders off its equation in one unit of time, which grows with the
    /// root of the time. Under order 2 it is its velocity that does. It is 0 where the trajectories
    /// explain the rows.
    pub drift: f64,
    /// The rows of the record on which its value is set aside.
    pub stray_rows: Vec<usize>,
    /// The full turn by which it jumped, if it is an angle that was unwrapped.
    pub turn: Option<f64>,
}

/// What a solution is made from, beside the systems.
pub(super) struct Context<'a> {
    pub search: &'a Search,
    pub pick: Pick,
    pub given: Option<&'a Given>,
    pub held_out: Option<&'a Course<'a>>,
    pub turns: &'a Turns,
}

impl Solution {
    pub(super) fn new(
        Context { search, pick, given, held_out, turns }: Context,
        Found { course, grid, mut systems, stop, rounds, is_cut }: Found,
        elapsed: impl Fn() -> Duration,
    ) -> Result<Self, DynamicsError> {
        let (course, grid) = (&course, &grid);
        let writer = Writer::new(course, grid, given);
        let is_whole = grid.nodes() == course.rows() && grid.stretches.len() == course.runs.len();
        systems.retain(|own| stays_finite(course, grid, &own.fit));
        let first =
            systems.iter().position(|own| is_whole || outlasts_record(course, grid, &own.fit));
        let systems = &systems[first.ok_or(DynamicsError::NoSystem)?..];

        let fits = |fit: &Fit, path: &[f64]| {
            state_fits(course, grid, fit, path, (search.learns_noise, turns))
        };
        let contender = |own: &Candidate| {
            let path = on_nodes(course, grid, &own.fit)?;
            let (mut rates, states) = (writer.members(own, &path), fits(&own.fit, &path));
            let losses = held_out.map(|course| held_out_losses(course, &own.fit));
            for (place, rate) in rates.iter_mut().enumerate() {
                let state = states.iter().find(|own| own.name == course.variables.names[place]);
                if let Some(covariance) = &mut rate.covariance {
                    covariance.state_noise =
                        state.filter(|own| own.drift == 0.0).map(|own| own.noise);
                }
                rate.relative_error = state.map(|own| (1.0 - own.r_squared).sqrt());
                rate.held_out_loss = losses.as_ref().zip(state).map(|(losses, _)| losses[place]);
            }
            let r_squared = mean(states.iter().map(|state| state.r_squared));
            Some(Contender { rates, complexity: own.cost.complexity(), weight: 1.0, r_squared })
        };
        let contenders = systems.par_iter().filter_map(|own| Some((&own.fit, contender(own)?)));
        let mut contenders = Vec::from_par_iter(contenders);
        // One that cannot follow the record does not beat one that can.
        if let Some(first) = contenders.iter().position(|(_, own)| own.r_squared >= FOLLOWS) {
            let has_excuse = first > 0 && is_chaotic(course, grid, contenders[0].0);
            contenders.drain(..if has_excuse { 0 } else { first });
        }
        let (fitted, mut all): (Vec<&Fit>, Vec<Contender>) = contenders.into_iter().unzip();
        let least = all.first().map_or(0.0, |own| own.rates[0].description_length);
        all.iter_mut().for_each(|own| own.weight = (least - own.rates[0].description_length).exp());
        let likely = all.iter().take_while(|own| own.weight >= LEAST_ODDS * all[0].weight).count();
        let total: f64 = all[..likely].iter().map(|own| own.weight).sum();
        all.iter_mut().for_each(|own| own.weight /= total);

        let (likeliest, rates) =
            (fitted.first().ok_or(DynamicsError::NoSystem)?, course.variables.governed().len());
        let reasons = (0..rates).map(|rate| Some(reason(course, grid, likeliest, rate))).collect();
        let systems = Systems { all: all.iter().map(|own| own.rates.clone()).collect(), reasons };
        let chosen = systems.picked(pick)?;
        let model = Model::of_systems(systems, chosen, Some(&fitted_rows(course, grid, likeliest)));
        let model =
            model.ok_or(DynamicsError::NoSystem)?.with_settings(search.settings.repeating(rounds));

        let (mut simpler, mut least) = (Vec::new(), all[chosen].complexity);
        for own in &all {
            simpler.extend((own.complexity < least).then(|| own.clone()));
            least = least.min(own.complexity);
        }
        simpler.reverse();
        let others = (0..likely).filter(|&place| place != chosen);
        let path = on_nodes(course, grid, fitted[chosen]).ok_or(DynamicsError::NoSystem)?;
        Ok(Self {
            system: System::of(&model)?,
            likeliest: [chosen].into_iter().chain(others).map(|place| all[place].clone()).collect(),
            simpler,
            is_chaotic: is_chaotic(course, grid, fitted[chosen]),
            states: fits(fitted[chosen], &path),
            trajectories: trajectories(course, grid, fitted[chosen], &path)?,
            outcome: Outcome {
                stop,
                rounds,
                is_repeatable: !is_cut,
                ..Outcome::solved(model, elapsed())
            },
        })
    }
}

/// The mean squared error of each state on other runs, where only the starting values are fitted.
fn held_out_losses(course: &Course, fit: &Fit) -> Vec<f64> {
    let grid = &course.grid(GRID_SIZES[1]);
    let level = |state: usize| mean(fit.path.chunks(grid.states).map(|node| node[state]));
    let started = free_run::started(
        course,
        grid,
        fit.field.rates.clone(),
        &Vec::from_iter((0..grid.states).map(level)),
    );
    let path = started.and_then(|fit| on_nodes(course, grid, &fit));
    let loss = |state: usize| {
        path.as_ref().map_or(f64::INFINITY, |path| grid.mean_squared_error(path, state))
    };
    (0..grid.states).map(loss).collect()
}

fn fitted_rows(course: &Course, grid: &Grid, fit: &Fit) -> FittedRows {
    let states =
        (0..grid.states).map(|own| Vec::from_iter(fit.path.chunks(grid.states).map(|x| x[own])));
    let forcings =
        grid.forcings.iter().map(|cubics| Vec::from_iter(cubics.iter().map(|own| own[0])));
    let ranges = states.chain(forcings).map(|values| range(&values).into());
    let ranges = course.variables.found_names().into_iter().zip(ranges).collect();
    FittedRows { count: course.record.rows(), stray: Vec::new(), stray_targets: Vec::new(), ranges }
}

/// A rate is a law if the trajectories leave only noise, and no drift makes up for what it lacks.
fn reason(
    course: &Course,
    grid: &Grid,
    Fit { field, path, scatter, .. }: &Fit,
    rate: usize,
) -> Reason {
    let state = course.variables.governed().start + rate;
    // Only the other states can show what the rate of a hidden one lacks.
    let drifts = scatter.drifts[state] > 0.0 || grid.is_hidden(rate) && scatter.has_drift();
    match () {
        () if field.rates[state] == Expr::integer(0) && drifts => Reason::OnlyDrift,
        () if field.rates[state] == Expr::integer(0) => Reason::Constant,
        () if (0..grid.states).all(|own| scatter.is_exact(own)) => Reason::Exact,
        () if drifts || scatter.leaves_smooth_errors(grid, path) => {
            Reason::Pattern(Some(course.record.time().to_owned()))
        }
        () if scatter.exceeds_error_bars(grid, rate) => Reason::ErrorBars,
        () => Reason::Noise,
    }
}

fn state_fits(
    course: &Course,
    grid: &Grid,
    fit: &Fit,
    path: &[f64],
    (is_learned, turns): (bool, &Turns),
) -> Vec<StateFit> {
    let state_fit = |(state, governed): (usize, usize)| {
        let place = |node: usize| node * grid.states + state;
        let is_stray = |(node, _): &(usize, f64)| fit.scatter.is_stray[place(*node)];
        let kept = grid.measured(state).filter(|own| !is_stray(own));
        let error =
            mean(kept.clone().map(|(node, value)| (value - path[place(node)]).powi(2))).sqrt();
        let spread = deviation(kept.map(|(_, value)| value)).max(1e-6 * fit.scatter.scales[state]);
        let mut stray_rows =
            Vec::from_iter(grid.measured(state).filter(is_stray).map(|own| grid.rows[own.0]));
        stray_rows.sort_unstable();
        Some(StateFit {
            name: course.variables.names[state].clone(),
            r_squared: 1.0 - (error / spread).powi(2),
            typical_error: error,
            noise: fit.scatter.noise(grid, state, is_learned && grid.promised[state].is_none())?,
            drift: fit.scatter.drifts[governed].sqrt(),
            stray_rows,
            turn: turns.iter().find(|own| own.0 == course.variables.names[state]).map(|own| own.1),
        })
    };
    course.variables.governed().enumerate().filter_map(state_fit).collect()
}
