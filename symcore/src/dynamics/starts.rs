//! Fits a given system from many starting values.

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::free_run;
use super::shooting::{Course, Effort, Field, Fit, Flow, Grid, MOST_STEPS, Shooter, Span, speeds};
use super::trajectory::stays_finite;
use crate::numbers::Rng;
use crate::statistics::mean;

const STARTS_PER_BATCH: usize = 16;
/// Of each batch, those that get a scatter of their own.
const MOST_SETTLED: usize = 4;
/// The best fit is believed once this many batches have reached it.
const CONFIRMATIONS: usize = 3;

pub(super) struct Starter<'a> {
    pub field: &'a Field,
    pub shooter: Shooter<'a>,
    pub still: Fit,
    pub hidden: Vec<usize>,
    /// What the user gave for each constant, and then for each hidden state.
    pub known: Vec<Option<f64>>,
    /// Whether systems are fitted and compared as [free runs](free_run).
    pub is_free: bool,
}

impl Starter<'_> {
    pub(super) fn best(&self, course: &Course, seed: u64, batches: usize) -> Option<Fit> {
        let (shooter, mut best, mut confirmations) = (self.shooter, None::<Fit>, 0);
        let is_convex = !self.is_free
            && self.hidden.is_empty()
            && !self.field.linear_constants().contains(&false);
        for batch in 0..batches {
            let first = batch * STARTS_PER_BATCH;
            let attempts =
                first..first + if is_convex && batch == 0 { 1 } else { STARTS_PER_BATCH };
            let attempts = attempts.into_par_iter().filter_map(|attempt| {
                let fit = self.attempt(attempt, seed)?;
                if self.is_free { free_run::fitted(course, shooter, &fit) } else { Some(fit) }
            });
            let mut fits = Vec::from_par_iter(attempts);
            fits.sort_by(|a, b| a.errors.total_cmp(&b.errors));
            fits.truncate(if self.is_free { 1 } else { MOST_SETTLED });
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
        let known = |place: usize| self.known[place].filter(|_| attempt.is_multiple_of(2));
        let (mut path, mut scatter) = (self.still.path.clone(), self.still.scatter.clone());
        let measured = (0..grid.states).filter(|&state| !grid.is_hidden(state));
        let sizes = measured.map(|state| mean(grid.measured(state).map(|(_, value)| value.abs())));
        let sizes = Vec::from_iter(sizes.filter(|size| size.is_normal()).chain([1.0]));
        let size = |rng: &mut Rng| sizes[rng.random_range(0..sizes.len())];
        let decades = |rng: &mut Rng, range| {
            if attempt == 0 { 1.0 } else { 10f64.powf(rng.random_range(range)) }
        };

        for (place, &state) in (self.field.constants()..).zip(&self.hidden) {
            let fixed =
                grid.fixed.iter().find(|(own, value)| own % grid.states == state && *value != 0.0);
            let level = known(place)
                .or(fixed.map(|own| own.1))
                .unwrap_or_else(|| size(rng) * decades(rng, -1.0..1.5));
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
        let mut speeds = speeds(grid, &path, &scatter);
        // A hidden state stands still so far, but may well move as briskly as the others.
        let pace = speeds
            .iter()
            .zip(&scatter.scales)
            .map(|(speed, scale)| speed / scale)
            .fold(0.0, f64::max);
        for &state in self.hidden.iter().filter(|_| !attempt.is_multiple_of(3)) {
            speeds[state] = 3.0 * pace * scatter.scales[state];
        }
        for place in open {
            let effect = effect(grid, &flow, &speeds, place);
            values[place] =
                if effect.is_normal() { 0.3 * decades(rng, -1.0..1.0) / effect } else { 1.0 };
        }
        let steps = if attempt == 0 { MOST_STEPS } else { MOST_STEPS / 10 };
        let effort =
            Effort { iterations: if self.is_free { 0 } else { 25 }, steps, ..Effort::FAIR };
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
