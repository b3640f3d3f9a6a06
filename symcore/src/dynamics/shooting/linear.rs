//! The likelihood of a system near one path, as least squares in its constants.

use std::sync::Arc;

use super::MOST_STEPS;
use super::field::Field;
use super::filter::{Filter, Smoothed, gap};
use super::flow::{Flow, Span};
use super::grid::Grid;
use super::noise::LeftOut;
use super::scatter::Scatter;
use crate::block::Block;
use crate::expr::Node;
use crate::linear::{Quadratic, Solver};
use crate::numbers::sum_of_logs;
use crate::statistics::mean;

/// A path follows its flow if its gaps are within this share of the noise.
const CLOSED_GAP: f64 = 0.2;

/// A system with its constants, its path and its scatter.
#[derive(Clone)]
pub(crate) struct Fit {
    pub field: Field,
    /// Each state at each node.
    pub path: Vec<f64>,
    pub scatter: Scatter,
    /// The negative log-likelihood of the rows, with what the scatter costs.
    pub errors: f64,
    /// The Occam factor of the constants.
    pub occam: f64,
    /// Of twice the errors, in the constants.
    pub model: Quadratic,
    pub has_converged: bool,
    /// Of the integrator, between two rows.
    pub steps: usize,
}

impl Fit {
    /// Its description length, but for the shapes of its rates.
    pub(crate) fn nats(&self) -> f64 {
        self.errors + self.occam
    }

    /// The steps between two rows that a system near this one may take.
    pub(crate) fn step_limit(&self) -> usize {
        (40 + 4 * self.steps).min(MOST_STEPS)
    }
}

/// A fit with all that it takes to move on from it.
pub(crate) struct Linear {
    pub fit: Fit,
    pub flow: Arc<Flow>,
    pub filter: Filter,
    /// The whitened errors, and then how each constant would explain them.
    pub columns: Vec<Vec<Block>>,
    /// The sum of the squares of those errors.
    pub squares: f64,
    /// The nats that moving the path alone promises.
    pub slack: f64,
    /// For each constant, the square of how far it might have lain before the rows were seen.
    reaches: Vec<f64>,
}

impl Linear {
    pub(crate) fn new(
        grid: &Grid,
        (field, mut path): (Field, Vec<f64>),
        mut scatter: Scatter,
        span: Span,
        most_steps: usize,
    ) -> Option<Self> {
        grid.fixed.iter().for_each(|&(place, value)| path[place] = value);
        scatter.rescale_hidden(&path);
        let flow = Flow::new((&field, &path), grid, span, (&scatter.tolerances(grid), most_steps))?;
        let reaches = reaches(grid, &field, &flow, &speeds(grid, &path, &scatter));
        Self::along(grid, Arc::new(flow), (field, path), scatter, reaches)
    }

    /// The same flow under another scatter.
    pub(crate) fn under(&self, grid: &Grid, scatter: Scatter) -> Option<Self> {
        let same = (self.fit.field.clone(), self.fit.path.clone());
        Self::along(grid, self.flow.clone(), same, scatter, self.reaches.clone())
    }

    /// With any noise that grows taken from its own path. An earlier path that kept closer to the
    /// rows would give them away.
    pub(crate) fn consistent(self, grid: &Grid) -> Self {
        let Fit { scatter, path, has_converged, .. } = &self.fit;
        let own = scatter.grows().then(|| self.under(grid, scatter.clone().along(path))).flatten();
        let has_converged = *has_converged;
        own.map_or(self, |own| Self { fit: Fit { has_converged, ..own.fit }, ..own })
    }

    fn along(
        grid: &Grid,
        flow: Arc<Flow>,
        (field, path): (Field, Vec<f64>),
        scatter: Scatter,
        reaches: Vec<f64>,
    ) -> Option<Self> {
        let (filter, width) = (Filter::new(grid, &flow, &scatter), 1 + field.constants());
        // What the path costs as it stands, of which the filter gives the least that it could.
        let mut as_it_stands = 0.0;
        let mut columns = filter.whiten((grid, &flow), Some(&path), width, |node, _, next| {
            for (state, row) in next.chunks_exact_mut(width).enumerate() {
                let (gap, place) =
                    (gap(grid, &flow, &path, node, state), node * grid.states + state);
                row[0] -= gap;
                row[1..].iter_mut().zip(flow.by_constants(node, state)).for_each(|(a, b)| *a += b);
                let allowed = CLOSED_GAP.powi(2) * scatter.variance_after(grid, node, state);
                as_it_stands += gap * gap / (scatter.wander(grid, node, state) + allowed);
                if !grid.values[place].is_nan() {
                    as_it_stands +=
                        (grid.values[place] - path[place]).powi(2) / scatter.variance(place);
                }
            }
        });
        let squares: f64 = columns[0].iter().flat_map(|block| &block.0).map(|x| x * x).sum();
        let slack = 0.5 * (as_it_stands - squares).max(0.0);
        let errors =
            scatter.worth * 0.5 * (squares + filter.log_determinant) + scatter.nats() + slack;
        let (weight, squares) = (scatter.worth.sqrt(), scatter.worth * squares);
        if weight < 1.0 {
            columns
                .iter_mut()
                .flatten()
                .flat_map(|block| &mut block.0)
                .for_each(|own| *own *= weight);
        }
        let model = Quadratic::new(&columns[1..], &columns[0]);

        let known = |i: usize| (reaches[i] * model.curvature(i, i)).clamp(1e-6, 1e32);
        let known = Vec::from_iter((0..reaches.len()).map(known));
        let volume = sum_of_logs(&known) + model.log_determinant(|i| known[i].recip());
        let (occam, steps) = (0.5 * volume.max(0.0), flow.steps);
        let fit = Fit { field, path, scatter, errors, occam, model, has_converged: false, steps };
        let is_finite = fit.nats().is_finite() && as_it_stands.is_finite() && volume.is_finite();
        is_finite.then_some(Self { fit, flow, filter, columns, squares, slack, reaches })
    }

    /// What the errors will be once the path has moved.
    pub(crate) fn hopeful_errors(&self) -> f64 {
        self.fit.errors - self.slack
    }

    pub(crate) fn hopeful_nats(&self) -> f64 {
        self.hopeful_errors() + self.fit.occam
    }

    /// The step in the constants, and the nats that it promises.
    pub(crate) fn step(&self, damping: f64) -> (Vec<f64>, f64) {
        let (Fit { field, model, .. }, values) = (&self.fit, self.fit.field.values());
        let is_free = |&i: &usize| match model.descent(i) > 0.0 {
            true => values[i] < *field.bounds[i].end(),
            false => values[i] > *field.bounds[i].start(),
        };
        let free = Vec::from_iter((0..values.len()).filter(is_free));
        // A constant that the rows hardly see stays within its reach.
        let held = |i: usize| damping + (self.reaches[i] * model.curvature(i, i)).recip();
        let mut step = vec![0.0; values.len()];
        let fall = Solver::default().step(model, &free, held, &mut step);
        (step, 0.5 * fall)
    }

    /// The system and its likeliest path after a step, and how that predicts each value.
    pub(crate) fn moved(&self, grid: &Grid, step: &[f64]) -> ((Field, Vec<f64>), LeftOut) {
        let (Fit { field, path, scatter, .. }, values) = (&self.fit, self.fit.field.values());
        let moved = field.with_values(&Vec::from_iter(values.iter().zip(step).map(|(a, b)| a + b)));
        let step = Vec::from_iter(moved.values().iter().zip(&values).map(|(a, b)| a - b));
        let Smoothed { path, left_out } =
            self.filter.smooth((grid, &self.flow), path, scatter, &step);
        ((moved, path), left_out)
    }
}

/// How fast each state typically changes.
pub(crate) fn speeds(grid: &Grid, path: &[f64], scatter: &Scatter) -> Vec<f64> {
    let duration = grid.steps.iter().sum::<f64>();
    let speed = |state: usize| {
        let squares = grid.intervals().map(|node| grid.slope(path, node, state).powi(2));
        mean(squares).sqrt().max(scatter.scales[state] / duration)
    };
    (0..grid.states).map(speed).collect()
}

/// As for a table: as far as a constant's own size, or as makes a rate as large as it is. An
/// exponent might have been off by 1.
fn reaches(grid: &Grid, field: &Field, flow: &Flow, speeds: &[f64]) -> Vec<f64> {
    let mut effects = vec![0.0; field.constants()];
    for node in grid.intervals() {
        for (state, speed) in speeds.iter().enumerate() {
            let unit = (speed * grid.steps[node]).recip();
            let pairs = effects.iter_mut().zip(flow.by_constants(node, state));
            pairs.for_each(|(sum, slope)| *sum += (slope * unit).powi(2));
        }
    }
    let (values, count) = (field.values(), grid.intervals().count() as f64);
    let reach = |(value, effect): (&f64, f64)| value * value + count / effect.max(1e-200);
    let mut reaches = Vec::from_iter(values.iter().zip(effects).map(reach));
    for (state, parameter, constant) in field.uses() {
        let rate = &field.rates[state];
        let site = rate.nodes().iter().position(|node| *node == Node::Parameter(parameter));
        if site.is_some_and(|site| rate.is_exponent(site)) {
            reaches[constant] = values[constant].powi(2).max(1.0);
        }
    }
    reaches
}
