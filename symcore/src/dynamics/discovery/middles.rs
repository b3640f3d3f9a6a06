//! The states halfway between the rows, and their slopes there as a table for the search.

use crate::data::{Column, DataError, Dataset};
use crate::dynamics::shooting::{Course, Effort, Fit, Flow, Grid, Linear, Shooter, Span};
use crate::statistics::{mean, median};

/// The slopes are smoothed over at most about this many rows.
const SMOOTHED_ROWS: f64 = 6.0;
/// What a rate misses is itself known only to this share, for it changes within an interval.
const SHARE_UNKNOWN: f64 = 0.05;

/// For each node and state.
pub(super) struct Middles {
    pub states: Vec<f64>,
    /// By how much the rate falls short of taking the path to the next node.
    shortfalls: Vec<f64>,
}

impl Middles {
    /// From where the flows from both ends meet, or else from the chord.
    pub(super) fn new(grid: &Grid, fit @ Fit { field, path, scatter, .. }: &Fit) -> Self {
        let accuracy = (&scatter.tolerances(grid)[..], fit.step_limit());
        let [first, second] = [Span::FirstHalf, Span::SecondHalf]
            .map(|span| Flow::new((field, path), grid, span, accuracy));
        let (mut states, mut shortfalls) = (path.clone(), vec![0.0; path.len()]);
        for (node, state) in grid.intervals().flat_map(|n| (0..grid.states).map(move |s| (n, s))) {
            let (place, step) = (node * grid.states + state, grid.steps[node]);
            let (start, end) = (path[place], path[place + grid.states]);
            let early = first.as_ref().map_or(start, |flow| flow.end(node, state));
            let late = second.as_ref().map_or(end - (early - start), |flow| flow.end(node, state));
            (states[place], shortfalls[place]) = (0.5 * (early + late), (late - early) / step);
        }
        Self { states, shortfalls }
    }

    /// Each variable at every node of the path, and then at every middle.
    pub(super) fn with_nodes(&self, grid: &Grid, path: &[f64]) -> Vec<Column> {
        let nodes = || 0..grid.nodes();
        let state = |state: usize| {
            Vec::from_iter(
                path.chunks(grid.states).chain(self.states.chunks(grid.states)).map(|x| x[state]),
            )
        };
        let forcing = |forcing: usize| {
            let at = move |share| nodes().map(move |node| grid.forcing(forcing, node, share));
            Vec::from_iter(at(0.0).chain(at(0.5)))
        };
        let all = (0..grid.states).map(state).chain((0..grid.forcings.len()).map(forcing));
        all.map(|values| Column::new(&values)).collect()
    }
}

/// For each governed state, its slopes against all variables. They are the system's own rates, and
/// what the rows add once every state is free to drift.
pub(super) fn slopes(
    shooter: Shooter,
    course: &Course,
    fit: &Fit,
) -> Result<Vec<Dataset>, DataError> {
    let (grid, variables) = (shooter.grid, &course.variables);
    let step = median(grid.intervals().map(|node| grid.steps[node]));
    let noise = |node: usize, state: usize| fit.scatter.variance_after(grid, node, state);
    let mut scatter = fit.scatter.clone();
    for state in variables.governed() {
        let least = median(grid.intervals().map(|node| noise(node, state))) / SMOOTHED_ROWS.powi(2);
        scatter.drifts[state] = scatter.drifts[state].max(least / step);
    }
    let once = Effort { iterations: 0, ..Effort::FAIR };
    let smoothed = |linear: Linear| {
        let ((_, path), _) = linear.moved(grid, &vec![0.0; fit.field.constants()]);
        Fit { path, ..linear.fit }
    };
    let loose = shooter.fitted(fit.field.clone(), fit.path.clone(), scatter, once).map(smoothed);
    let loose = loose.as_ref().unwrap_or(fit);
    let (middles, intervals) = (Middles::new(grid, loose), Vec::from_iter(grid.intervals()));
    let columns = middles.with_nodes(grid, &loose.path);
    let inputs =
        columns.iter().map(|own| Vec::from_iter(intervals.iter().map(|i| own[grid.nodes() + i])));
    let inputs = Vec::from_iter(inputs);

    let dataset = |state: usize| {
        let shortfall = |row: usize| middles.shortfalls[intervals[row] * grid.states + state];
        let rows = 0..intervals.len();
        let slope = |row: usize| {
            let point = Vec::from_iter(inputs.iter().map(|column| column[row]));
            let slope = loose.field.rates[state].evaluate(&point) + shortfall(row);
            if slope.is_finite() { slope } else { grid.slope(&loose.path, intervals[row], state) }
        };
        let slopes = Vec::from_iter(rows.clone().map(slope));
        let typical = median(rows.clone().map(|row| shortfall(row).abs()));
        let width = |node: usize| {
            (noise(node, state) / (loose.scatter.drifts[state] * grid.steps[node])).sqrt().max(1.0)
        };
        let variance = |row: usize| {
            let (node, scales) = (intervals[row], &fit.scatter.scales);
            let near = (row.saturating_sub(2)..(row + 3).min(slopes.len()))
                .map(|own| shortfall(own).abs());
            let blur = mean((0..grid.states).map(|own| noise(node, own) / scales[own].powi(2)));
            noise(node, state) / grid.steps[node].powi(2) / width(node).powi(3)
                + blur * slopes[row].powi(2) / width(node)
                + (SHARE_UNKNOWN * near.fold(typical, f64::max)).powi(2)
        };
        let variances = Vec::from_iter(rows.map(variance));
        let least = variances.iter().copied().fold(f64::INFINITY, f64::min);
        let weights = Vec::from_iter(variances.iter().map(|own| (least / own).max(1e-12)));
        let independent: f64 = intervals.iter().map(|&node| width(node).recip()).sum();

        let target = variables.target(state);
        let data = Dataset::new(variables.names.iter().zip(&inputs), [(&target, &slopes)])?;
        let mut data = data.with_weights("", weights)?.with_independent_rows(independent as usize);
        if let Some(balance) = course.balance(state)? {
            let units =
                variables.names.iter().zip(balance.inputs).chain([(&target, balance.target)]);
            for (name, unit) in units {
                data = data.with_unit(name, unit)?;
            }
        }
        Ok(data)
    };
    variables.governed().map(dataset).collect()
}
