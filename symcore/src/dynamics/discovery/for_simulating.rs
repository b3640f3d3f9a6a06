//! The search among free runs, which follows that under drift if no system has explained the record.

use rayon::prelude::*;

use super::explorer::Explorer;
use super::layout::linear_systems;
use super::pool::{Candidate, Pool};
use super::{Discovery, FINALISTS, IDLE_ROUNDS, PATIENCE, SEARCHING_SHARE};
use crate::dynamics::free_run;
use crate::dynamics::shooting::{Fit, Shooter};
use crate::dynamics::trajectory::stays_finite;
use crate::error::Error;

/// Single terms seldom pay for themselves, so at first the rows count this many times their worth.
const EAGERNESS: f64 = 3.0;
/// The share of the time by which that must end.
const EAGER_SHARE: f64 = 0.8;
/// The most times that the rows' worth is found anew, with each eagerness.
const MOST_STAGES: usize = 8;

impl Discovery<'_> {
    /// The best systems for simulating, if the leader needs drift and yet some free run follows the record.
    pub(super) fn free_runs(&self, drifting: &Explorer) -> Result<Option<Pool>, Error> {
        let (course, grid) = (&self.course, drifting.shooter.grid);
        let (eager, last) =
            (&self.budget.within_round(EAGER_SHARE), &self.budget.within_round(SEARCHING_SHARE));
        let leader =
            Shooter { cancel: last, ..drifting.shooter }.finished(drifting.pool.0[0].fit.clone());
        if !free_run::is_wanted(drifting.shooter, &leader) {
            return Ok(None);
        }
        let shooter = Shooter { grid, learns_noise: false, cancel: eager };
        let mut all = Vec::from_iter(
            drifting.pool.finalists([3, 8], |_| true).into_iter().map(|own| own.fit),
        );
        if self.sparse.is_none() {
            all.extend(linear_systems(course, shooter, self.search.settings.seed, true));
        }
        let mut fits = Vec::from_par_iter(
            all.par_iter().filter_map(|own| free_run::fitted(course, shooter, own)),
        );
        fits.sort_by(|a, b| a.errors.total_cmp(&b.errors));
        let will_do = |fit: &Fit| !self.search.learns_noise || free_run::follows(grid, fit);
        if !fits.first().is_some_and(will_do) {
            return Ok(None);
        }
        let pool = self.climbed((drifting, shooter), fits, (EAGERNESS, EAGER_SHARE))?;
        let shooter = Shooter { cancel: last, ..shooter };
        let pool = self.climbed(
            (drifting, shooter),
            self.best_of(&pool, shooter),
            (1.0, SEARCHING_SHARE),
        )?;
        Ok(pool.0.first().is_some_and(|own| will_do(&own.fit)).then_some(pool))
    }

    /// In stages, each of which takes the worth of a row from the errors of its first system.
    fn climbed(
        &self,
        (vocabulary, shooter): (&Explorer, Shooter),
        mut fits: Vec<Fit>,
        (eagerness, share): (f64, f64),
    ) -> Result<Pool, Error> {
        let (mut pool, mut idle) = (Pool::default(), 0);
        for stage in 0..MOST_STAGES {
            let Some(best) = fits.first() else { break };
            let worth = (eagerness * free_run::worth(shooter.grid, &best.path, 2)).min(1.0);
            let counted =
                fits.into_iter().filter_map(|own| free_run::counted_as(shooter, own, worth));
            let mut explorer = vocabulary.anew(shooter, counted);
            let lead = explorer.pool.lead();
            explorer.climb(PATIENCE);
            if self.sparse.is_none() && self.budget.stop(stage, share).is_none() {
                self.round(&mut explorer, stage, share)?;
            }
            pool = explorer.pool;
            idle = if pool.lead() < lead - 1.0 { 0 } else { idle + 1 };
            let patience = if eagerness > 1.0 && self.budget.stop(stage, share).is_none() {
                IDLE_ROUNDS
            } else {
                1
            };
            if idle >= patience || shooter.cancel.is_cancelled() {
                break;
            }
            fits = self.best_of(&pool, shooter);
        }
        Ok(pool)
    }

    fn best_of(&self, pool: &Pool, shooter: Shooter) -> Vec<Fit> {
        let is_sound = |own: &Candidate| stays_finite(&self.course, shooter.grid, &own.fit);
        pool.finalists(FINALISTS, is_sound).into_iter().map(|own| own.fit).collect()
    }
}
