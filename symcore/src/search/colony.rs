//! Islands that work on the same rows in the same variables, and trade migrants.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::island::Island;
use super::problem::Problem;
use super::stage::{Lens, Plan, Stage};
use crate::backend::fit_checked;
use crate::numbers::median;
use crate::units::Groups;
use crate::{Cancel, Dataset, Error, Expr, Fitter, Job, Likelihood, Rng, cpu};

/// Candidates are fitted until a step promises less than this share of their loss.
const TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    /// One generation, which an initialization fills.
    Opening,
    /// Some generations, and then a migration.
    Round,
}

/// What an island tells all processes after a turn.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    pub colony: usize,
    pub island: usize,
    /// In the inputs of the hall.
    pub leaders: Vec<Expr>,
    emigrants: Vec<Expr>,
    /// The median error of its best formula.
    pub error: Option<f64>,
}

pub(super) struct Colony<'a> {
    pub problem: Arc<Problem<'a>>,
    /// Set if its inputs are dimensionless groups, and its target is divided by their scale.
    groups: Option<Groups>,
    fitter: Box<dyn Fitter>,
    stage: Stage,
    /// Whether the residents have yet to be fitted on this stage.
    is_restaged: bool,
    /// Those that this process holds.
    pub islands: Vec<Island>,
}

impl<'a> Colony<'a> {
    pub(super) fn new(
        problem: Arc<Problem<'a>>,
        groups: Option<Groups>,
        plan: &Plan,
        guesses: &[Expr],
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let settings = problem.settings;
        let island = |index| {
            let mut island =
                Island::new(index, &settings.grammar, Rng::seed_from_u64(rng.random()));
            island.welcome(guesses.to_vec());
            island
        };
        Ok(Self {
            fitter: settings.backend.prepare(&problem.task)?,
            stage: Stage::new(&problem, plan),
            is_restaged: false,
            islands: (0..settings.island_count()).map(island).collect(),
            problem,
            groups,
        })
    }

    /// The problem of predicting the target over its scale from the groups, if all are defined.
    pub(super) fn reduced(
        whole: &Problem<'a>,
        groups: &Groups,
        rng: &mut Rng,
    ) -> Option<Problem<'a>> {
        let sample = &whole.check.sample;
        let values = |expr: &Expr| cpu::evaluate(expr, &sample.inputs, sample.rows());
        let scale = values(&groups.scale);
        let target: Vec<f64> =
            sample.target().iter().zip(&scale).map(|(y, scale)| y / scale).collect();
        let inputs =
            groups.groups.iter().enumerate().map(|(i, group)| (i.to_string(), values(group)));
        // The errors should count as they do in the user's units.
        let degree = match whole.settings.loss.likelihood() {
            Likelihood::UnknownScale { degree } => degree,
            Likelihood::Absolute => 0.0,
        };
        let largest = scale.iter().fold(0.0, |most, scale| scale.abs().max(most));
        let weight = |(weight, scale): (&f64, &f64)| weight * (scale.abs() / largest).powf(degree);
        let weights: Vec<f64> = sample.weights().iter().zip(&scale).map(weight).collect();
        let data =
            Dataset::new(inputs, [("target", target)]).ok()?.with_weights("", weights).ok()?;
        Problem::new(whole.settings, &data, "target", rng).ok()
    }

    pub(super) fn is_reduced(&self) -> bool {
        self.groups.is_some()
    }

    pub(super) fn rows(&self) -> usize {
        self.stage.rows(Lens::Plain).sample.rows()
    }

    /// With `is_new`, the residents were fitted on other rows than these.
    pub(super) fn set_stage(&mut self, plan: &Plan, is_new: bool) {
        (self.stage, self.is_restaged) = (Stage::new(&self.problem, plan), is_new);
    }

    /// `whole` is the problem of the hall, and `colony` the number of this one.
    pub(super) fn evolve(
        &mut self,
        (whole, colony): (&Problem, usize),
        turn: Turn,
        cancel: &Cancel,
    ) -> Result<Vec<Report>, Error> {
        let mut islands = std::mem::take(&mut self.islands);
        // Islands do not meet within a turn, so one half can breed while the other is fitted.
        let half = islands.len().div_ceil(2).max(1);
        let evolved =
            islands.par_chunks_mut(half).try_for_each(|half| self.generations(half, turn, cancel));
        let report = |island: &mut Island| {
            let leaders = island.leaders().filter_map(|leader| self.expanded(whole, &leader.expr));
            let (leaders, error) = (leaders.collect(), self.median_error(island));
            let mut emigrants = Vec::new();
            if turn == Turn::Round {
                island.start_over_if_due(&self.problem.settings.grammar);
                emigrants = island.emigrants(self.problem.settings.migrants);
            }
            Report { colony, island: island.index(), leaders, emigrants, error }
        };
        let reports = islands.par_iter_mut().map(report).collect();
        (self.islands, self.is_restaged) = (islands, false);
        evolved.map(|()| reports)
    }

    fn generations(
        &self,
        islands: &mut [Island],
        turn: Turn,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        if self.is_restaged {
            let residents = islands.iter_mut().map(Island::evacuate).collect();
            self.fit(islands, residents, cancel)?;
        }
        let count = if turn == Turn::Round { self.problem.settings.generations } else { 1 };
        for _ in (0..count).take_while(|_| !cancel.is_cancelled()) {
            let ask = |island: &mut Island| island.ask(&self.problem, &self.stage, cancel);
            let candidates = islands.par_iter_mut().map(ask).collect();
            self.fit(islands, candidates, cancel)?;
        }
        Ok(())
    }

    /// Fits the candidates of the islands as one batch, and tells each island its results.
    fn fit(
        &self,
        islands: &mut [Island],
        candidates: Vec<Vec<Expr>>,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        let Self { problem, stage, .. } = self;
        let mut jobs = Vec::new();
        for (island, exprs) in islands.iter().zip(&candidates) {
            let (sample, steps) = (&island.rows(stage).sample, problem.settings.fitting_steps);
            let job = |expr| Job {
                tolerance: TOLERANCE,
                bounds: problem.bounds(),
                ..Job::new(expr, sample, steps)
            };
            jobs.extend(exprs.iter().map(job));
        }
        let mut fits = fit_checked(&*self.fitter, &jobs, cancel)?.into_iter();
        let results: Vec<Vec<_>> = candidates
            .into_iter()
            .map(|exprs| exprs.into_iter().zip(&mut fits).collect())
            .collect();
        let tell = |(island, results): (&mut Island, _)| island.tell(problem, stage, results);
        islands.par_iter_mut().zip(results).for_each(tell);
        Ok(())
    }

    /// Takes in the emigrants from the island before each of its own in the ring. `reports` are
    /// those of all the colony's islands, in order.
    pub(super) fn welcome(&mut self, reports: &[Report]) {
        for island in &mut self.islands {
            let before = &reports[(island.index() + reports.len() - 1) % reports.len()];
            island.welcome(before.emigrants.clone());
        }
    }

    /// A formula of an island, in the inputs of the hall.
    fn expanded(&self, whole: &Problem, expr: &Expr) -> Option<Expr> {
        let Some(Groups { scale, groups }) = &self.groups else { return Some(expr.clone()) };
        let expr = self.problem.shifts.written_out(expr).composed(groups);
        whole.algebra().merged(&(scale.clone() * expr))
    }

    fn median_error(&self, island: &Island) -> Option<f64> {
        let sample = &self.stage.rows(Lens::Plain).sample;
        let values = cpu::evaluate(&island.leaders().last()?.expr, &sample.inputs, sample.rows());
        Some(median(values.iter().zip(sample.target()).map(|(a, b)| (a - b).abs())))
    }
}
