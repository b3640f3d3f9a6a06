//! The trajectories of a fitted system through the record.

use super::integrate::Integrator;
use super::shooting::{Course, Fit, Grid};
use crate::data::{DataError, Table};

const TOLERANCE: f64 = 1e-6;
const STEPS_PER_ROW: usize = 300;
/// A state has blown up once it is this many times as large as it ever was in the record.
const BLOWN_UP: f64 = 100.0;
/// The points that the curves of all trajectories have together, if there are fewer rows.
const CURVE_POINTS: usize = 1500;

/// How the picked system goes through one run, or one stretch of a long run.
///
/// Without drift it is the one trajectory that fits the rows best, which for a chaotic system no
/// simulation from a rounded start can follow for long. With drift it is a simulation from the fitted
/// start.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trajectory {
    /// The label of the run, if there are labels.
    pub run: Option<String>,
    /// The rows of the record that it was fitted to, in order of time.
    pub rows: Vec<usize>,
    /// The time and every state on those rows. The first has the starting values.
    pub states: Table,
    /// The same at enough times to draw it.
    pub curve: Table,
}

/// The states at some times from those at a node, if they stay finite.
fn followed(
    course: &Course,
    fit: &Fit,
    (node, run): (usize, usize),
    times: &[f64],
) -> Option<Vec<f64>> {
    let (states, (own, forcings)) = (course.variables.states, &course.runs[run]);
    let limit = |state: usize| {
        let sizes = fit.path.chunks(states).map(|node| node[state].abs());
        BLOWN_UP * sizes.fold(fit.scatter.scales[state], f64::max)
    };
    let integrator = Integrator {
        rates: &fit.field.rates,
        forcings,
        tolerance: TOLERANCE,
        most_steps: STEPS_PER_ROW * (own.rows.len() + 30),
        limits: &Vec::from_iter((0..states).map(limit)),
    };
    let (rows, halt) = integrator.follow(&fit.path[node * states..][..states], times);
    halt.is_none().then_some(rows)
}

/// Whether a simulation gets through each stretch of the grid.
pub(super) fn stays_finite(course: &Course, grid: &Grid, fit: &Fit) -> bool {
    grid.stretches.iter().all(|(nodes, run)| {
        let ends = [nodes.start, nodes.end - 1].map(|node| grid.times[node]);
        followed(course, fit, (nodes.start, *run), &ends).is_some()
    })
}

/// Whether one gets from the first stretch of each run to the end of that run.
pub(super) fn outlasts_record(course: &Course, grid: &Grid, fit: &Fit) -> bool {
    grid.stretches.chunk_by(|a, b| a.1 == b.1).all(|stretches| {
        let (first, run) = (stretches[0].0.start, stretches[0].1);
        let last = course.runs[run].0.rows.last().map_or(0.0, |&row| course.record.times()[row]);
        followed(course, fit, (first, run), &[grid.times[first], last]).is_some()
    })
}

/// Each state at each node, as a [`Trajectory`] has it.
pub(super) fn on_nodes(course: &Course, grid: &Grid, fit: &Fit) -> Option<Vec<f64>> {
    if !fit.scatter.has_drift() {
        return Some(fit.path.clone());
    }
    let stretches = grid
        .stretches
        .iter()
        .map(|(nodes, run)| followed(course, fit, (nodes.start, *run), &grid.times[nodes.clone()]));
    Some(stretches.collect::<Option<Vec<_>>>()?.concat())
}

/// `path` is what [`on_nodes`] gave.
pub(super) fn trajectories(
    course: &Course,
    grid: &Grid,
    fit: &Fit,
    path: &[f64],
) -> Result<Vec<Trajectory>, DataError> {
    let (fit, parts) = (&Fit { path: path.to_vec(), ..fit.clone() }, CURVE_POINTS / grid.nodes());
    let at = |node: usize| &path[node * grid.states..][..grid.states];
    let trajectory = |(nodes, run): &(std::ops::Range<usize>, usize)| {
        let (mut times, mut curve) = (Vec::new(), Vec::new());
        for node in nodes.clone() {
            let time =
                |part: usize| grid.times[node] + grid.steps[node] * part as f64 / parts as f64;
            let within = Vec::from_iter((0..parts).map(time));
            let is_drawn = parts > 1 && grid.steps[node] > 0.0;
            let rows = is_drawn.then(|| followed(course, fit, (node, *run), &within)).flatten();
            times.extend_from_slice(if rows.is_some() {
                &within
            } else {
                &grid.times[node..=node]
            });
            curve.extend_from_slice(rows.as_deref().unwrap_or(at(node)));
        }
        let states = &path[nodes.start * grid.states..nodes.end * grid.states];
        Ok(Trajectory {
            run: course.runs[*run].0.label.clone(),
            rows: grid.rows[nodes.clone()].to_vec(),
            states: course.variables.table(&grid.times[nodes.clone()], states)?,
            curve: course.variables.table(&times, &curve)?,
        })
    };
    grid.stretches.iter().map(trajectory).collect()
}
