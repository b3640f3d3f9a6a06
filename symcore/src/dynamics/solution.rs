//! What was found in a record.

use std::time::Duration;

use rayon::prelude::*;

use super::discovery::{Candidate, Found};
use super::error::DynamicsError;
use super::members::Writer;
use super::shooting::{Course, Fit, Grid};
use super::system::System;
use super::trajectory::{Trajectory, on_nodes, outlasts_record, stays_finite, trajectories};
use crate::data::range;
use crate::expr::Expr;
use crate::front::{FittedRows, Front, Member, Pick, Reason};
use crate::model::Model;
use crate::noise::Noise;
use crate::numbers::{deviation, mean};
use crate::outcome::Outcome;
use crate::search::driver::Search;

/// An alternative has at least this share of the pick's weight.
const LEAST_ODDS: f64 = 0.01;

/// What was found in a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// Its model has a front for each state, whose chosen member is that state's rate in the pick.
    pub outcome: Outcome,
    /// The pick, ready to simulate.
    pub system: System,
    /// The pick, and then the few systems that the rows cannot tell from it.
    pub likeliest: Vec<Contender>,
    /// The best systems that are simpler than the pick, from the simplest up.
    pub simpler: Vec<Contender>,
    /// How the pick explains each state that was measured.
    pub states: Vec<StateFit>,
    /// The pick's trajectories, one for each run unless the record is long or pauses.
    pub trajectories: Vec<Trajectory>,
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
}

impl Solution {
    /// `names` are those of a given system's constants.
    pub(super) fn new(
        (course, search, pick): (&Course, &Search, Pick),
        Found { grid, mut systems, stop, rounds }: Found,
        names: Option<&[String]>,
        elapsed: impl Fn() -> Duration,
    ) -> Result<Self, DynamicsError> {
        let (grid, writer) = (&grid, Writer::new(course, &grid, names));
        systems.retain(|own| stays_finite(course, grid, &own.fit));
        if pick != Pick::DescriptionLength {
            let picked = picked_length(&writer, &systems, pick)?;
            systems.retain(|own| own.length() >= picked);
        }
        let is_whole = grid.nodes() == course.rows() && grid.stretches.len() == course.runs.len();
        let first =
            systems.iter().position(|own| is_whole || outlasts_record(course, grid, &own.fit));
        let systems = &systems[first.ok_or(DynamicsError::NoSystem)?..];
        let best = &systems[0];
        let path = on_nodes(course, grid, &best.fit).ok_or(DynamicsError::NoSystem)?;

        let fits =
            |fit: &Fit, path: &[f64]| state_fits(course, grid, fit, path, search.learns_noise);
        let contender = |own: &Candidate| {
            let path = on_nodes(course, grid, &own.fit)?;
            Some(Contender {
                rates: writer.members(own, &path),
                complexity: own.cost.complexity(),
                weight: (best.length() - own.length()).exp(),
                r_squared: mean(fits(&own.fit, &path).iter().map(|state| state.r_squared)),
            })
        };
        let mut all = Vec::from_par_iter(systems.par_iter().filter_map(contender));
        let count = all.iter().take_while(|own| own.weight >= LEAST_ODDS).count();
        let total: f64 = all[..count].iter().map(|own| own.weight).sum();
        all.iter_mut().for_each(|own| own.weight /= total);
        let (mut simpler, mut least) = (Vec::new(), usize::MAX);
        for own in &all {
            simpler.extend((own.complexity < least).then(|| own.clone()));
            least = least.min(own.complexity);
        }

        let model = model(course, grid, (&all, count), &best.fit).ok_or(DynamicsError::NoSystem)?;
        let model = model.with_settings(search.settings.repeating(rounds));
        all.truncate(count);
        Ok(Self {
            system: System::of(&model)?,
            likeliest: all,
            simpler: simpler.into_iter().skip(1).rev().collect(),
            states: fits(&best.fit, &path),
            trajectories: trajectories(course, grid, &best.fit, &path)?,
            outcome: Outcome { stop, rounds, ..Outcome::solved(model, elapsed()) },
        })
    }
}

/// The description length of the system that a rule picks, as it would from a front.
fn picked_length(writer: &Writer, systems: &[Candidate], pick: Pick) -> Result<f64, DynamicsError> {
    let whole = |own: &Candidate| {
        let member = writer.outline(own, &own.fit.path).swap_remove(0);
        Member { complexity: own.cost.complexity(), ..member }
    };
    let front = Front::new(systems.iter().map(whole).collect(), Vec::new(), 0.0);
    Ok(front.ok_or(DynamicsError::NoSystem)?.pick(pick)?.description_length)
}

/// The first `likely` of the systems are the pick and its alternatives.
fn model(
    course: &Course,
    grid: &Grid,
    (all, likely): (&[Contender], usize),
    best: &Fit,
) -> Option<Model> {
    let states =
        (0..grid.states).map(|own| Vec::from_iter(best.path.chunks(grid.states).map(|x| x[own])));
    let forcings =
        grid.forcings.iter().map(|cubics| Vec::from_iter(cubics.iter().map(|own| own[0])));
    let ranges = states.chain(forcings).map(|values| range(&values).into());
    let ranges = course.variables.names.iter().cloned().zip(ranges).collect();
    let rows = FittedRows {
        count: course.record.rows(),
        stray: Vec::new(),
        stray_targets: Vec::new(),
        ranges,
    };
    let front = |state: usize| {
        let members = Vec::from_iter(all.iter().map(|own| own.rates[state].clone()));
        let mut front = Front::new(members.clone(), members[..likely].to_vec(), 0.0)?;
        front.rows = Some(rows.clone());
        front.judge(reason(course, grid, best, state));
        Some(front)
    };
    Model::new((0..course.variables.governed().len()).map(front).collect::<Option<_>>()?)
}

/// A rate is a law if the trajectories leave only noise, and no drift makes up for what it lacks.
fn reason(
    course: &Course,
    grid: &Grid,
    Fit { field, path, scatter, .. }: &Fit,
    rate: usize,
) -> Reason {
    let state = course.variables.governed().start + rate;
    let drifts = scatter.drifts[state] > 0.0;
    match () {
        () if field.rates[state] == Expr::integer(0) && drifts => Reason::OnlyDrift,
        () if field.rates[state] == Expr::integer(0) => Reason::Constant,
        () if (0..grid.states).all(|own| scatter.is_exact(own)) => Reason::Exact,
        () if drifts || scatter.leaves_smooth_errors(grid, path) => {
            Reason::Pattern(Some(course.record.time().to_owned()))
        }
        () => Reason::Noise,
    }
}

fn state_fits(
    course: &Course,
    grid: &Grid,
    fit: &Fit,
    path: &[f64],
    is_learned: bool,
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
            noise: fit.scatter.noise(grid, state, is_learned)?,
            drift: fit.scatter.drifts[governed].sqrt(),
            stray_rows,
        })
    };
    course.variables.governed().enumerate().filter_map(state_fit).collect()
}
