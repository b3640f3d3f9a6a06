//! Fits a system to the rows by multiple shooting, and says how likely they then are.
//!
//! The states at every row are unknowns, as the constants are. The [`flow`] integrates each interval
//! from them, so no error has time to grow. The [`filter`] joins the intervals up, as tightly as the
//! [`scatter`] says.

mod course;
mod field;
mod filter;
mod flow;
mod grid;
mod linear;
mod noise;
mod scatter;

pub(super) use course::Course;
pub(super) use field::Field;
pub(super) use filter::add_multiple;
pub(super) use flow::{Flow, Span};
pub(super) use grid::Grid;
pub(super) use linear::{Fit, Linear, speeds};
pub(super) use scatter::{START_WIDTH, Scatter};

use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::dynamics::variables::Variables;
use crate::expr::Expr;
use crate::statistics::mean;

/// Each step is tried with these dampings and at these shares of its length, until one helps. The
/// last moves only the path.
const ATTEMPTS: [(f64, f64); 5] = [(0.0, 1.0), (1e-4, 0.5), (1e-2, 0.3), (1.0, 0.3), (0.0, 0.0)];
/// The most steps of the integrator between two rows.
pub(super) const MOST_STEPS: usize = 3000;
/// A state may stop drifting at once only if its drift is worth fewer constants than this share of
/// its rows. Otherwise its path is too far from any trajectory.
const SLIGHT_DRIFT: f64 = 0.15;
/// The most times that the scatter and the constants are fitted in turn.
const MOST_PASSES: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Shooter<'a> {
    pub grid: &'a Grid,
    /// Whether the noise may grow with the value, and have stray rows.
    pub learns_noise: bool,
    pub cancel: &'a Cancel,
}

/// How hard to try.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub iterations: usize,
    /// A fit has converged when a step promises fewer nats.
    pub tolerance: f64,
    /// Of the integrator, between two rows.
    pub steps: usize,
    /// A fit is given up when it does not promise to get below these nats.
    pub bar: f64,
}

impl Effort {
    pub(super) const FAIR: Self =
        Self { iterations: 12, tolerance: 0.1, steps: MOST_STEPS, bar: f64::INFINITY };
    pub(super) const FINAL: Self = Self { iterations: 60, tolerance: 1e-3, ..Self::FAIR };
}

impl Shooter<'_> {
    /// The system in which nothing moves but by drift. Its path is the rows, smoothed.
    pub(super) fn still(&self, variables: &Variables) -> Option<Fit> {
        let positions = variables.governed().start;
        let field = Field::new(variables.all_rates(variables.governed().map(|_| Expr::integer(0))));
        let path = self.grid.bridged(positions);
        let mut scatter = Scatter::of_rough(self.grid, &path, positions);
        let mut fit = self.fitted(field, path, scatter, Effort::FAIR)?;
        // Differences of noise are no measure of a velocity.
        for _ in 0..if positions > 0 { 2 } else { 1 } {
            let Fit { field, path, scatter: learned, .. } = self.settled(fit, Effort::FAIR).fit;
            scatter = learned;
            scatter.rescale(&path);
            fit = self.fitted(field, path, scatter, Effort::FAIR)?;
        }
        Some(fit.fit)
    }

    /// Another system, fitted from the path of an earlier one and under its scatter.
    pub(super) fn refitted(&self, field: Field, from: &Fit, effort: Effort) -> Option<Linear> {
        let effort = Effort { steps: from.step_limit(), ..effort };
        self.fitted(field, from.path.clone(), from.scatter.clone(), effort)
    }

    /// Fits the constants and the path by Gauss–Newton steps.
    pub(super) fn fitted(
        &self,
        field: Field,
        path: Vec<f64>,
        scatter: Scatter,
        effort: Effort,
    ) -> Option<Linear> {
        let mut now = Linear::new(self.grid, (field, path), scatter, Span::Whole, effort.steps)?;
        for iteration in 0..=effort.iterations {
            let promise = now.step(0.0).1;
            if now.hopeful_nats() - promise > effort.bar {
                return None;
            }
            now.fit.has_converged = promise < effort.tolerance && now.slack < 0.1;
            if now.fit.has_converged || iteration == effort.iterations || self.is_cancelled() {
                break;
            }
            // While the path is off its flow, its nats are only an estimate.
            let bar = now.hopeful_errors() + now.slack.clamp(0.3, 0.3 + 0.1 * now.squares);
            let attempt = |(damping, share): (f64, f64)| {
                if share == 0.0 && now.slack < 0.1 || self.is_cancelled() {
                    return None;
                }
                let step = Vec::from_iter(now.step(damping).0.iter().map(|own| share * own));
                let (moved, scatter) = (now.moved(self.grid, &step).0, now.fit.scatter.clone());
                let next = Linear::new(self.grid, moved, scatter, Span::Whole, effort.steps)?;
                (share == 0.0 || next.hopeful_errors() < bar).then_some(next)
            };
            match ATTEMPTS.into_iter().find_map(attempt) {
                // Along a direction that the rows do not see, a step promises a little and changes nothing.
                Some(next)
                    if promise > 0.5
                        || now.slack > 0.1
                        || (next.fit.errors - now.fit.errors).abs() > 0.01 * promise =>
                {
                    now = next
                }
                _ => {
                    now.fit.has_converged = promise + now.slack < 0.5;
                    break;
                }
            }
        }
        Some(now)
    }

    /// Fits the scatter and the constants in turn.
    pub(super) fn settled(&self, mut now: Linear, effort: Effort) -> Linear {
        now = now.consistent(self.grid);
        for _ in (0..MOST_PASSES).take_while(|_| !self.is_cancelled()) {
            let Some(scatter) = self.better_scatter(&now) else { break };
            let from = Fit { scatter, ..now.fit.clone() };
            let next = self.refitted(from.field.clone(), &from, effort);
            let next = next.map(|next| next.consistent(self.grid));
            let Some(next) = next.filter(|next| next.fit.nats() < now.fit.nats()) else { break };
            let gain = now.fit.nats() - next.fit.nats();
            now = next;
            if gain < 10.0 * effort.tolerance {
                break;
            }
        }
        now
    }

    /// Fitted to the last digits, and without drift unless the rows insist on it. Plain least squares
    /// has none.
    pub(super) fn finished(&self, fit: Fit) -> Fit {
        if self.is_cancelled() {
            return fit;
        }
        let is_tried = fit.scatter.has_drift() || !self.learns_noise;
        let strict = is_tried.then(|| self.without_drift(fit.clone(), Effort::FAIR)).flatten();
        let is_kept =
            |own: &Fit| own.nats() < fit.nats() || !self.learns_noise && own.has_converged;
        let fit = strict.map(|own| own.fit).filter(is_kept).unwrap_or(fit);
        let polished = self.refitted(fit.field.clone(), &fit, Effort::FINAL);
        let polished = polished.map(|own| self.settled(own, Effort::FINAL).fit);
        polished.filter(|own| own.nats() < fit.nats() + 1.0).unwrap_or(fit)
    }

    /// Systems that were fitted to another grid, fitted to this one. `None` if the first cannot be, or
    /// the time runs out.
    pub(super) fn carried(&self, variables: &Variables, fits: &[Fit]) -> Option<Vec<Fit>> {
        let still = self.still(variables)?;
        let carried = |fit: &Fit| {
            let (mut path, states) = (still.path.clone(), self.grid.states);
            // Nothing is known of a hidden state here but its level.
            for state in (0..variables.governed().len()).filter(|&own| self.grid.is_hidden(own)) {
                let level = mean(fit.path.chunks(states).map(|node| node[state]));
                path.chunks_mut(states).for_each(|node| node[state] = level);
            }
            let scatter =
                Some(fit.scatter.carried_to(self.grid, &path)).filter(|_| !self.is_cancelled())?;
            let linear = self.fitted(fit.field.clone(), path, scatter, Effort::FAIR)?;
            Some(self.settled(linear, Effort::FAIR).fit)
        };
        let carried = Vec::from_par_iter(fits.par_iter().map(carried));
        let is_done = carried.first().is_some_and(Option::is_some) && !self.is_cancelled();
        is_done.then(|| carried.into_iter().flatten().collect())
    }

    /// The same system as one whose trajectories alone must explain the rows.
    pub(super) fn without_drift(&self, mut fit: Fit, effort: Effort) -> Option<Linear> {
        // The noise has more to explain as the drift goes, and the constants need time to follow.
        for share in [0.1, 0.1, 0.1, 0.0] {
            let drifts = Vec::from_iter(fit.scatter.drifts.iter().map(|drift| share * drift));
            let now = self.refitted(fit.field.clone(), &fit, effort)?;
            let ((_, path), left_out) = now.moved(self.grid, &now.step(0.0).0);
            let scatter = fit.scatter.updated(self.grid, &path, &left_out, self.learns_noise);
            fit = Fit { scatter: scatter.with_drifts(drifts), ..now.fit };
        }
        Some(self.settled(self.refitted(fit.field.clone(), &fit, effort)?, effort))
    }

    /// One that the linear model says is clearly likelier, if there is one.
    fn better_scatter(&self, start: &Linear) -> Option<Scatter> {
        let nats = |own: &Linear| own.hopeful_nats() - own.step(0.0).1;
        let mut best: Option<Linear> = None;
        for _ in 0..3 {
            let now = best.as_ref().unwrap_or(start);
            let (before, ((_, path), left_out)) =
                (nats(now), now.moved(self.grid, &now.step(0.0).0));
            let mut scatter =
                now.fit.scatter.updated(self.grid, &path, &left_out, self.learns_noise);
            let is_falling = |&state: &usize| {
                scatter.drifts[state] < now.fit.scatter.drifts[state]
                    && left_out.drift_offered[state] < 4.0 + SLIGHT_DRIFT * self.grid.nodes() as f64
            };
            let (falling, drifts) =
                (Vec::from_iter((0..self.grid.states).filter(is_falling)), scatter.drifts.clone());
            let plain = now.fit.scatter.clone().with_drifts(drifts);
            let mut offer = |scatter: Scatter| {
                let bar = nats(best.as_ref().unwrap_or(start));
                let next = start.under(self.grid, scatter).filter(|next| nats(next) < bar);
                let is_better = next.is_some();
                best = next.or(best.take());
                is_better
            };
            // The noise is chosen by another measure than this, and now and then they disagree.
            if !offer(scatter.clone()) {
                offer(plain.clone());
                scatter = plain;
            }
            for state in falling {
                let drift = std::mem::take(&mut scatter.drifts[state]);
                if !offer(scatter.clone()) {
                    scatter.drifts[state] = drift;
                }
            }
            if before - nats(best.as_ref()?) < 1.0 {
                break;
            }
        }
        best.filter(|best| nats(best) < nats(start) - 0.2).map(|best| best.fit.scatter)
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }
}
