//! Fits the delays of inputs. A delay moves a forcing and no parameter, so each value of it takes a
//! fit of its own.

use rayon::prelude::*;

use super::shooting::{Course, Effort, Fit, Grid, Shooter};
use crate::statistics::median;

/// Delays are scanned row by row up to this many, and then in steps of that share.
const SCANNED_ROWS: f64 = 16.0;
/// The longest that is scanned, as a share of the longest stretch.
const LONGEST_SHARE: f64 = 0.3;
/// Of golden-section search, which narrows its range to 0.618 in each.
const MOST_STEPS: usize = 28;
/// The most times that the delays and the scatter are fitted in turn.
const MOST_PASSES: usize = 3;

/// A fit with the delays that it has.
#[derive(Clone)]
pub(super) struct Delayed<'a> {
    pub course: Course<'a>,
    pub grid: Grid,
    pub fit: Fit,
}

impl Delayed<'_> {
    /// With each delay at the best of all that the record could show. The `shooter` lends its settings.
    pub(super) fn scanned(mut self, shooter: Shooter) -> Self {
        let (step, times) = (usual_step(&self.grid), &self.grid.times);
        let durations =
            self.grid.stretches.iter().map(|(nodes, _)| times[nodes.end - 1] - times[nodes.start]);
        let longest = LONGEST_SHARE * durations.fold(0.0, f64::max);
        for lag in 0..self.course.variables.lags.len() {
            let (low, high) = self.course.variables.lags[lag].bounds.clone().into_inner();
            let next = |value: &f64| Some(value + step.max((value - low) / SCANNED_ROWS));
            let values = std::iter::successors(Some(low), next)
                .take_while(|own| *own <= high.min(low + longest));
            let values = Vec::from_iter(values.take(200));
            let nats = |value: &f64| {
                self.at(shooter, lag, *value).map_or(f64::INFINITY, |own| own.fit.nats())
            };
            let nats = Vec::from_par_iter(values.par_iter().map(nats));
            // A periodic input fits as well a period later, so the shortest of the best counts.
            let least = nats.iter().copied().fold(f64::INFINITY, f64::min);
            let best = values.iter().zip(&nats).find(|(_, own)| **own < least + 2.0);
            let better = best.filter(|_| least < self.fit.nats() - 2.0);
            self = better.and_then(|(value, _)| self.at(shooter, lag, *value)).unwrap_or(self);
        }
        self.refined(shooter)
    }

    /// With each delay at its nearest minimum.
    pub(super) fn refined(mut self, shooter: Shooter) -> Self {
        for _ in 0..MOST_PASSES.min(self.course.variables.lags.len() * MOST_PASSES) {
            let before = self.fit.nats();
            for lag in 0..self.course.variables.lags.len() {
                self = self.narrowed(shooter, lag);
            }
            let shooter = Shooter { grid: &self.grid, ..shooter };
            let again = shooter.refitted(self.fit.field.clone(), &self.fit, Effort::FAIR);
            let settled = again.map(|own| shooter.finished(shooter.settled(own, Effort::FAIR).fit));
            self.fit = settled.filter(|own| own.nats() < self.fit.nats() + 0.5).unwrap_or(self.fit);
            if before - self.fit.nats() < 0.5 {
                break;
            }
        }
        self
    }

    fn narrowed(mut self, shooter: Shooter, lag: usize) -> Self {
        let own = &self.course.variables.lags[lag];
        let width = usual_step(&self.grid).max(own.value / SCANNED_ROWS);
        let mut ends = [-width, width]
            .map(|side| (own.value + side).clamp(*own.bounds.start(), *own.bounds.end()));
        let mut rises = [f64::INFINITY; 2];
        for _ in 0..MOST_STEPS {
            let best = self.course.variables.lags[lag].value;
            let side = usize::from(ends[1] - best > best - ends[0]);
            let value = best + 0.382 * (ends[side] - best);
            if rises.iter().all(|own| *own < 0.005) || value == best {
                break;
            }
            let trial = self.at(shooter, lag, value);
            let rise = trial.as_ref().map_or(f64::INFINITY, |own| own.fit.nats() - self.fit.nats());
            match trial.filter(|_| rise < 0.0) {
                Some(better) => (ends[1 - side], rises[1 - side], self) = (best, -rise, better),
                None => (ends[side], rises[side]) = (value, rise),
            }
        }
        self
    }

    fn at(&self, shooter: Shooter, lag: usize, value: f64) -> Option<Self> {
        let course =
            Some(self.course.with_lag(lag, value)).filter(|_| !shooter.cancel.is_cancelled())?;
        let (grid, effort) =
            (course.driving(self.grid.clone()), Effort { tolerance: 0.003, ..Effort::FAIR });
        let fit = Shooter { grid: &grid, ..shooter }
            .refitted(self.fit.field.clone(), &self.fit, effort)?
            .fit;
        Some(Self { course, grid, fit })
    }
}

pub(super) fn usual_step(grid: &Grid) -> f64 {
    median(grid.intervals().map(|node| grid.steps[node]))
}
