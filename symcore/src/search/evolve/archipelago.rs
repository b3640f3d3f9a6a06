//! Islands that work on the same rows in the same variables, and trade migrants.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Recipe;
use super::heat::Leader;
use super::island::Island;
use super::minibatch::{Draw, Minibatch, Residuals};
use super::population::Individual;
use crate::backend::{Fit, Fitter, Job, fit_checked};
use crate::cancel::Cancel;
use crate::cpu;
use crate::error::Error;
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::search::problem::Problem;
use crate::search::propose::Initialization;
use crate::search::score::{Rows, Scorer, rarity};
use crate::settings_error::SettingsError;
use crate::statistics::median;
use crate::units::Groups;

/// Candidates are fitted until a step promises less than this share of their loss.
const TOLERANCE: f64 = 0.01;
const STOCK_INITIALIZATIONS: [&str; 6] = ["products", "sums", "sparse", "grow", "full", "ramped"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn {
    /// One generation, which an initialization fills.
    Opening,
    /// Some generations, and then a migration.
    Round,
}

/// What an island tells all processes after a turn.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub archipelago: usize,
    pub island: usize,
    pub leaders: Vec<Leader>,
    emigrants: Vec<Expr>,
    /// What a pursuit found meanwhile. The island takes it in.
    pub pursued: Option<Expr>,
    /// The median error of its best formula.
    pub error: Option<f64>,
}

pub(crate) struct Archipelago<'a> {
    recipe: Recipe<'a>,
    pub scorer: Arc<Scorer<'a>>,
    /// Set if its inputs are dimensionless groups, and its target is divided by their scale.
    groups: Option<Groups>,
    fitter: Box<dyn Fitter>,
    minibatch: Minibatch,
    /// Whether the individuals have yet to be fitted on this minibatch.
    has_new_rows: bool,
    /// Those that this process holds.
    pub islands: Vec<Island>,
}

impl<'a> Archipelago<'a> {
    pub(crate) fn new(
        recipe: Recipe<'a>,
        scorer: Arc<Scorer<'a>>,
        groups: Option<Groups>,
        minibatch: Minibatch,
        guesses: &[Expr],
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let problem = &scorer.problem;
        let island = |index| {
            let mut island = Island::new(index, &problem.grammar, Rng::seed_from_u64(rng.random()));
            island.immigrate(guesses.to_vec());
            island
        };
        Ok(Self {
            fitter: recipe.backend.prepare(&problem.task)?,
            minibatch,
            has_new_rows: false,
            islands: (0..recipe.islands()).map(island).collect(),
            recipe,
            scorer,
            groups,
        })
    }

    /// The stock ones find nothing under some grammars, and are then no mistake.
    pub(crate) fn check_initializations(&self) -> Result<(), SettingsError> {
        let (problem, evolution) = (&self.scorer.problem, self.recipe.evolution);
        let is_useless = |own: &&Arc<dyn Initialization>| {
            let given = (evolution, problem, &self.minibatch);
            !STOCK_INITIALIZATIONS.contains(&own.name())
                && problem.form.is_none()
                && self.islands[0].gets_only_unusable(&***own, given)
        };
        match self.recipe.initializations.iter().find(is_useless) {
            Some(own) => Err(SettingsError::Proposals(own.name().to_owned())),
            None => Ok(()),
        }
    }

    pub(crate) fn is_reduced(&self) -> bool {
        self.groups.is_some()
    }

    pub(crate) fn rows(&self) -> usize {
        self.minibatch.rows(Residuals::Plain).sample.rows()
    }

    /// With `is_new`, the individuals were fitted on other rows than these.
    pub(crate) fn set_minibatch(&mut self, whole: &Scorer, draw: &Draw, is_new: bool) {
        (self.minibatch, self.has_new_rows) = (Minibatch::new(&self.scorer, whole, draw), is_new);
    }

    /// `whole` is the problem of the hall, and `archipelago` the number of this one.
    pub(crate) fn evolve(
        &mut self,
        (whole, archipelago): (&Problem, usize),
        turn: Turn,
        cancel: &Cancel,
    ) -> Result<Vec<Report>, Error> {
        let mut islands = std::mem::take(&mut self.islands);
        // Islands do not meet within a turn, so one half can breed while the other is fitted.
        let half = islands.len().div_ceil(2).max(1);
        let evolved =
            islands.par_chunks_mut(half).try_for_each(|half| self.generations(half, turn, cancel));
        let report = |island: &mut Island| {
            let refused = island.refused.take();
            let leaders =
                island.leaders().chain(&refused).filter_map(|own| self.leader(whole, island, own));
            let (leaders, error) = (leaders.collect(), self.median_error(island));
            let mut emigrants = Vec::new();
            if turn == Turn::Round {
                island.start_over_if_due(&self.scorer.problem.grammar);
                emigrants = island.emigrants(self.recipe.evolution.migrants);
            }
            Report { archipelago, island: island.index(), leaders, emigrants, pursued: None, error }
        };
        let reports = islands.par_iter_mut().map(report).collect();
        (self.islands, self.has_new_rows) = (islands, false);
        evolved.map(|()| reports)
    }

    fn generations(
        &self,
        islands: &mut [Island],
        turn: Turn,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        if self.has_new_rows {
            let individuals = islands.iter_mut().map(Island::take_population).collect();
            self.fit(islands, individuals, cancel)?;
        }
        let count = if turn == Turn::Round { self.recipe.evolution.generations } else { 1 };
        for _ in (0..count).take_while(|_| !cancel.is_cancelled()) {
            let ask = |island: &mut Island| {
                island.ask(self.recipe, &self.scorer, &self.minibatch, cancel)
            };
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
        let Self { recipe, scorer, minibatch, .. } = self;
        let mut results =
            self.fitted(islands.iter().map(|own| own.rows(minibatch)), candidates, cancel)?;
        // Each further group adds its loss, as a share of what it has to explain.
        let mut others = Vec::from_iter(islands.iter().map(|own| own.other_rows(minibatch)));
        while let Some(rows) = others
            .iter_mut()
            .map(Iterator::next)
            .collect::<Option<Vec<_>>>()
            .filter(|own| !own.is_empty())
        {
            results.iter_mut().for_each(|own| own.retain(|(_, loss)| loss.is_finite()));
            let starts =
                results.iter().map(|own| own.iter().map(|(expr, _)| expr.clone()).collect());
            let fits = self.fitted(rows.iter().copied(), starts.collect(), cancel)?;
            for (place, island) in islands.iter().enumerate() {
                let (first, other) = (&island.rows(minibatch).evidence, &rows[place].evidence);
                let scale =
                    Some(first.spread / other.spread).filter(|own| own.is_normal()).unwrap_or(1.0);
                let losses = results[place].iter_mut().zip(&fits[place]);
                losses.for_each(|((_, total), (_, loss))| *total += scale * (loss - other.floor));
            }
        }
        let tell = |(island, results): (&mut Island, _)| {
            island.tell(recipe.evolution, scorer, minibatch, results)
        };
        islands.par_iter_mut().zip(results).for_each(tell);
        Ok(())
    }

    /// Fits each list of candidates to its rows, all in one batch. Gives each with its loss.
    fn fitted<'b>(
        &self,
        rows: impl Iterator<Item = &'b Rows>,
        candidates: Vec<Vec<Expr>>,
        cancel: &Cancel,
    ) -> Result<Vec<Vec<(Expr, f64)>>, Error> {
        let (steps, bounds) = (self.recipe.evolution.fitting_steps, self.scorer.problem.bounds());
        let mut jobs = Vec::new();
        for (Rows { sample, .. }, exprs) in rows.zip(&candidates) {
            let job = |expr| Job { tolerance: TOLERANCE, bounds, ..Job::new(expr, sample, steps) };
            jobs.extend(exprs.iter().map(job));
        }
        let mut fits = fit_checked(&*self.fitter, &jobs, cancel)?.into_iter();
        let fitted = |(mut expr, fit): (Expr, Fit)| {
            expr.parameters_mut().copy_from_slice(&fit.parameters);
            (expr, fit.loss)
        };
        Ok(candidates
            .into_iter()
            .map(|exprs| exprs.into_iter().zip(&mut fits).map(fitted).collect())
            .collect())
    }

    /// Takes in the emigrants from the island before each of its own in the ring. `reports` are
    /// those of all the archipelago's islands, in order.
    pub(crate) fn immigrate(&mut self, reports: &[Report]) {
        for island in &mut self.islands {
            let before = &reports[(island.index() + reports.len() - 1) % reports.len()];
            island.immigrate(before.emigrants.clone());
            island.immigrate(Vec::from_iter(reports[island.index()].pursued.clone()));
        }
    }

    /// Gives each island its share of formulas that were found in some other way.
    pub(crate) fn seed(&mut self, formulas: &[Expr]) {
        let islands = self.recipe.islands();
        for island in &mut self.islands {
            island.immigrate(
                formulas
                    .iter()
                    .skip(island.index() % formulas.len().max(1))
                    .step_by(islands)
                    .cloned()
                    .collect(),
            );
        }
    }

    fn leader(&self, whole: &Problem, island: &Island, own: &Individual) -> Option<Leader> {
        let (rows, excess) = (island.rows(&self.minibatch), own.excess());
        Some(Leader {
            expr: self.expanded(whole, &own.expr)?,
            size: own.complexity,
            residuals: island.residuals(),
            nats: rows.evidence.errors(excess) + rarity(&self.scorer.problem, &own.expr),
            length: self.scorer.rough_length(&own.expr, rows, rows.evidence.floor + excess),
        })
    }

    /// A formula of an island, in the inputs of the hall.
    fn expanded(&self, whole: &Problem, expr: &Expr) -> Option<Expr> {
        let Some(Groups { scale, groups }) = &self.groups else { return Some(expr.clone()) };
        let expr = self.scorer.problem.shifts.written_out(expr).composed(groups);
        whole.algebra().merged(&(scale.clone() * expr))
    }

    fn median_error(&self, island: &Island) -> Option<f64> {
        let sample = &self.minibatch.rows(Residuals::Plain).sample;
        let values = cpu::evaluate(&island.leaders().last()?.expr, &sample.inputs, sample.rows());
        Some(median(values.iter().zip(sample.target()).map(|(a, b)| (a - b).abs())))
    }
}
