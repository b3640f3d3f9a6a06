//! The trajectories of a fitted system through the record.

use std::ops::Range;

use super::integrate::Integrator;
use super::shooting::{Course, Fit, Grid};
use crate::data::{DataError, Table};
use crate::statistics::mean;

const TOLERANCE: f64 = 1e-6;
const STEPS_PER_ROW: usize = 300;
/// A state has blown up once it is this many times as large as it ever was in the record.
const BLOWN_UP: f64 = 100.0;
/// The points that the curves of all trajectories have together, if there are fewer rows.
const CURVE_POINTS: usize = 1500;
/// A free run goes on for about this many rows of a record, and then starts again.
const LONGEST_FREE_RUN: usize = 1 << 15;
/// A system is chaotic if a start that is off by this share of each state's deviation loses the track.
const NUDGE: f64 = 1e-5;

/// How the picked system goes through one run, or one stretch of a long run.
///
/// It is a free run from the fitted start. For a chaotic system it is the one trajectory that fits the
/// rows best, which no simulation from a rounded start can follow for long.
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
    /// On the rows: the time, the measured states as they were fitted, and the inputs as the rates get them.
    pub measured: Table,
}

/// The states at some times from those at a node, if they stay finite.
fn followed(
    course: &Course,
    fit: &Fit,
    (node, run): (usize, usize),
    times: &[f64],
) -> Option<Vec<f64>> {
    let (states, (own, _)) = (course.variables.states, &course.runs[run]);
    let limit = |state: usize| {
        let sizes = fit.path.chunks(states).map(|node| node[state].abs());
        BLOWN_UP * sizes.fold(fit.scatter.scales[state], f64::max)
    };
    let integrator = Integrator {
        rates: &fit.field.rates,
        forcings: &course.forcings(run),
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

/// Each state at each node, where each stretch is simulated from its own start.
pub(super) fn by_stretches(course: &Course, grid: &Grid, fit: &Fit) -> Option<Vec<f64>> {
    simulated(course, grid, fit, &grid.stretches)
}

/// The same where a run is simulated through its cuts.
fn free_run(course: &Course, grid: &Grid, fit: &Fit) -> Option<Vec<f64>> {
    let mut joined: Vec<(Range<usize>, usize)> = Vec::new();
    for (nodes, run) in &grid.stretches {
        let (rows, times) = (&course.runs[*run].0.rows, course.record.times());
        let row = |node: usize| rows.partition_point(|&row| times[row] < grid.times[node]);
        match joined.last_mut() {
            Some((last, _))
                if grid.cuts.contains(&nodes.start)
                    && row(nodes.start) - row(last.start) < LONGEST_FREE_RUN =>
            {
                last.end = nodes.end;
            }
            _ => joined.push((nodes.clone(), *run)),
        }
    }
    simulated(course, grid, fit, &joined)
}

fn simulated(
    course: &Course,
    grid: &Grid,
    fit: &Fit,
    pieces: &[(Range<usize>, usize)],
) -> Option<Vec<f64>> {
    let piece = |(nodes, run): &(Range<usize>, usize)| {
        followed(course, fit, (nodes.start, *run), &grid.times[nodes.clone()])
    };
    Some(pieces.iter().map(piece).collect::<Option<Vec<_>>>()?.concat())
}

/// Whether two free runs from almost the same start part by a tenth of a state's deviation.
pub(super) fn is_chaotic(course: &Course, grid: &Grid, fit: &Fit) -> bool {
    let scales = || fit.scatter.scales.iter().cycle();
    let path = fit.path.iter().zip(scales()).map(|(value, scale)| value + NUDGE * scale).collect();
    let runs =
        free_run(course, grid, fit).zip(free_run(course, grid, &Fit { path, ..fit.clone() }));
    runs.is_some_and(|(a, b)| {
        mean(a.iter().zip(b).zip(scales()).map(|((a, b), scale)| ((a - b) / scale).powi(2))) > 0.01
    })
}

/// Each state at each node, as a [`Trajectory`] has it.
pub(super) fn on_nodes(course: &Course, grid: &Grid, fit: &Fit) -> Option<Vec<f64>> {
    if !fit.scatter.has_drift() && grid.cuts.is_empty() {
        return Some(fit.path.clone());
    }
    let free = free_run(course, grid, fit)?;
    let is_lost =
        !fit.scatter.has_drift() && grid.r_squared(&free) < 0.9 * grid.r_squared(&fit.path);
    Some(if is_lost && is_chaotic(course, grid, fit) { fit.path.clone() } else { free })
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
    let trajectory = |(nodes, run): &(Range<usize>, usize)| {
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
        let (time, names) = (&course.variables.time, course.variables.found_names());
        let value = |place: usize, node: usize| match place.checked_sub(grid.states) {
            Some(forcing) => grid.forcing(forcing, node, 0.0),
            None => grid.values[node * grid.states + place],
        };
        let measured = names.iter().enumerate().filter(|&(place, name)| {
            name != time && (place >= grid.states || !grid.is_hidden(place))
        });
        let measured = measured.map(|(place, name)| {
            (name, Vec::from_iter(nodes.clone().map(|node| value(place, node))))
        });
        Ok(Trajectory {
            measured: Table::new(
                [(time, grid.times[nodes.clone()].to_vec())].into_iter().chain(measured),
            )?,
            run: course.runs[*run].0.label.clone(),
            rows: grid.rows[nodes.clone()].to_vec(),
            states: course.variables.table(&grid.times[nodes.clone()], states)?,
            curve: course.variables.table(&times, &curve)?,
        })
    };
    grid.stretches.iter().map(trajectory).collect()
}
