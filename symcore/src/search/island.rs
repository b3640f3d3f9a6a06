//! One population, as a state machine: ask it for candidates, and tell it how they fitted.

use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::archive::{Archive, Recent, Resident, shape_hash};
use super::finish::Finisher;
use super::habitat::Habitat;
use super::moves::Breeder;
use super::problem::{Problem, Rows};
use super::stage::Stage;
use crate::init::Context;
use crate::solve::bank::Bank;
use crate::{Cancel, Expr, Fit, Grammar, Initialization, Rng};

/// Generations without progress after which an island starts over.
const PATIENCE: usize = 40;
/// The fall in the logarithm of the loss that counts as progress.
const PROGRESS: f64 = 0.1;
/// Generations for which an island that has started over takes no migrants, to find its own way.
const SHELTER: usize = 24;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Island {
    index: usize,
    habitat: Habitat,
    archive: Archive,
    tried: Recent,
    /// Formulas to be fitted in the next generation, besides the island's own children.
    arrivals: Vec<Expr>,
    rng: Rng,
    /// Generations since it started or started over.
    age: usize,
    /// Generations since its best cost last fell below `mark`.
    idle: usize,
    mark: f64,
    has_started_over: bool,
}

impl Island {
    pub(super) fn new(index: usize, grammar: &Grammar, mut rng: Rng) -> Self {
        Self {
            index,
            habitat: Habitat::new(index, grammar, &mut rng),
            archive: Archive::default(),
            tried: Recent::default(),
            arrivals: Vec::new(),
            rng,
            age: 0,
            idle: 0,
            mark: f64::INFINITY,
            has_started_over: false,
        }
    }

    pub(super) fn index(&self) -> usize {
        self.index
    }

    /// The rows that its candidates are to be fitted on.
    pub(super) fn rows<'a>(&self, stage: &'a Stage) -> &'a Rows {
        stage.rows(self.habitat.lens)
    }

    /// The candidates of the next generation: first those of each initialization, then children.
    pub(super) fn ask(&mut self, problem: &Problem, stage: &Stage, cancel: &Cancel) -> Vec<Expr> {
        let (settings, rows) = (problem.settings, self.rows(stage));
        let initialization = settings.initializations.get(self.age);
        // What an initialization proposes may have any size.
        let age = if initialization.is_some() { usize::MAX } else { self.age };
        let grammar = self.habitat.grammar(&settings.grammar, age);
        let bank = stage.bank.within(&grammar);
        let context = problem.context(&grammar, &rows.sample, &bank);
        let parts = problem.form.iter().flat_map(|form| &form.parts);
        let part_banks: Vec<Bank> = parts.map(|inputs| bank.over(inputs)).collect();
        let mut candidates = match (initialization, &problem.form) {
            _ if cancel.is_cancelled() => Vec::new(),
            (Some(initialization), None) => self.proposals(&**initialization, &context),
            // Initializations know nothing of a template, so random drafts take their turns.
            (_, form) => {
                // Each child has a stream of its own, so that threads can share an island.
                let seeds: Vec<u64> = (0..settings.population).map(|_| self.rng.random()).collect();
                let finisher =
                    Finisher { problem, rows, max_steps: settings.fitting_steps, cancel };
                let (logarithms, archive) = (&stage.logarithms[..], &self.archive);
                let breeder =
                    Breeder { context, finisher, logarithms, archive, part_banks: &part_banks };
                let is_start = initialization.is_some() || archive.leaders().next().is_none();
                let child = |mut rng: Rng| match form {
                    Some(form) if is_start => breeder.draft(form, &mut rng),
                    _ => breeder.child(&mut rng),
                };
                seeds.into_par_iter().map(Rng::seed_from_u64).filter_map(child).collect()
            }
        };
        if self.age == 0 && problem.form.is_none() {
            let leaves = [Expr::parameter(1.0), context.random_input(&mut self.rng)];
            candidates.extend(leaves.iter().filter_map(|leaf| context.algebra.loosened(leaf)));
        }
        // Under a template, few constants are linear and many fits of one shape differ.
        let bits = if problem.form.is_some() { 4 } else { 1 };
        candidates.retain(|expr| self.tried.insert(shape_hash(expr, bits)));
        let fits_in = |expr: &Expr| problem.complexity_in(&grammar, expr).is_some();
        candidates.extend(self.arrivals.drain(..).filter(fits_in));
        self.age += 1;
        self.idle += 1;
        candidates
    }

    fn proposals(&mut self, initialization: &dyn Initialization, context: &Context) -> Vec<Expr> {
        let mut proposals = initialization.propose(context, &mut self.rng);
        proposals.retain(|expr| context.sample.has_inputs_of(expr));
        proposals.iter().filter_map(|expr| context.algebra.loosened(expr)).collect()
    }

    pub(super) fn tell(&mut self, problem: &Problem, stage: &Stage, results: Vec<(Expr, Fit)>) {
        let (settings, Rows { sample, evidence }) = (problem.settings, self.rows(stage));
        let parsimony = settings.parsimony + self.habitat.parsimony(sample.rows());
        let resident = |(mut expr, fit): (Expr, Fit)| {
            expr.parameters_mut().copy_from_slice(&fit.parameters);
            let is_sound = fit.loss.is_finite()
                && fit.parameters.iter().all(|value| value.is_finite())
                && problem.demands.seems_finite(&problem.shifts.written_out(&expr));
            let size = problem.complexity(&expr).filter(|_| is_sound)?;
            let excess = evidence.excess(fit.loss) * problem.handicap(&expr);
            Some(Resident::new(expr, size, excess, parsimony))
        };
        self.archive.admit(results.into_iter().filter_map(resident), settings.population);
        let best = self.leaders().map(|leader| leader.cost).fold(f64::INFINITY, f64::min);
        if best < self.mark - PROGRESS {
            (self.mark, self.idle) = (best, 0);
        }
    }

    pub(super) fn leaders(&self) -> impl Iterator<Item = &Resident> {
        self.archive.leaders()
    }

    pub(super) fn emigrants(&mut self, count: usize) -> Vec<Expr> {
        self.archive.leaders().map(|leader| leader.expr.clone()).sample(&mut self.rng, count)
    }

    pub(super) fn welcome(&mut self, migrants: Vec<Expr>) {
        if !self.has_started_over || self.age >= SHELTER {
            self.arrivals.extend(migrants);
        }
    }

    /// Empties the island before the rows change, and returns the residents to be fitted again.
    pub(super) fn evacuate(&mut self) -> Vec<Expr> {
        self.archive.take()
    }

    pub(super) fn start_over_if_due(&mut self, grammar: &Grammar) {
        if self.idle >= PATIENCE || self.habitat.has_expired(self.age) {
            *self =
                Self { has_started_over: true, ..Self::new(self.index, grammar, self.rng.clone()) };
        }
    }
}
