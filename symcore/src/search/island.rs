//! One population, as a state machine: ask it for candidates, and tell it how they fitted.

use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::archive::{Archive, Recent, Resident, shape_hash};
use super::moves::Breeder;
use super::problem::Problem;
use super::stage::{Lens, Stage};
use crate::expr::Node;
use crate::{Cancel, Expr, Fit, Rng};

/// Generations without progress after which an island starts over.
const PATIENCE: usize = 40;
/// The fall in the logarithm of the loss that counts as progress.
const PROGRESS: f64 = 0.1;
/// Generations for which a new island takes no migrants, so that it can find a way of its own.
const SHELTER: usize = 24;

pub(super) struct Island {
    pub lens: Lens,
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
    pub(super) fn new(lens: Lens, rng: Rng) -> Self {
        Self {
            lens,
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

    pub(super) fn ask(&mut self, problem: &Problem, stage: &Stage, cancel: &Cancel) -> Vec<Expr> {
        let mut candidates = if self.age == 0 {
            self.proposals(problem, stage, cancel)
        } else {
            // Each child has a stream of its own, so that threads can share an island.
            let seeds: Vec<u64> =
                (0..problem.settings.population).map(|_| self.rng.random()).collect();
            let breeder = Breeder::new(problem, stage, self.lens, &self.archive, cancel);
            seeds
                .into_par_iter()
                .filter_map(|seed| breeder.child(&mut Rng::seed_from_u64(seed)))
                .collect()
        };
        candidates.retain(|expr| self.tried.insert(shape_hash(expr)));
        candidates.append(&mut self.arrivals);
        candidates
    }

    fn proposals(&mut self, problem: &Problem, stage: &Stage, cancel: &Cancel) -> Vec<Expr> {
        let context = problem.context(&stage.rows(self.lens).sample);
        let mut proposals = vec![Expr::parameter(1.0), context.random_input(&mut self.rng)];
        for initialization in
            problem.settings.initializations.iter().filter(|_| !cancel.is_cancelled())
        {
            proposals.extend(initialization.propose(&context, &mut self.rng));
        }
        let inputs = context.sample().inputs().len();
        let is_stray = |node: &Node| matches!(node, Node::Input(index) if *index >= inputs);
        proposals.retain(|expr| !expr.nodes().iter().any(is_stray));
        proposals.iter().filter_map(|expr| problem.algebra().loosened(expr)).collect()
    }

    pub(super) fn tell(&mut self, problem: &Problem, stage: &Stage, results: Vec<(Expr, Fit)>) {
        let (settings, evidence) = (problem.settings, &stage.rows(self.lens).evidence);
        let resident = |(mut expr, fit): (Expr, Fit)| {
            expr.parameters_mut().copy_from_slice(&fit.parameters);
            let is_sound =
                fit.loss.is_finite() && fit.parameters.iter().all(|value| value.is_finite());
            let size = settings.grammar.complexity(&expr).filter(|_| is_sound)?;
            let cost = evidence.excess(fit.loss).ln() + settings.parsimony * size as f64;
            Some(Resident::new(expr, size, cost))
        };
        self.archive.admit(results.into_iter().filter_map(resident), settings.population);
        let best = self.leaders().map(|leader| leader.cost).fold(f64::INFINITY, f64::min);
        (self.age, self.idle) = (self.age + 1, self.idle + 1);
        if best < self.mark - PROGRESS {
            (self.mark, self.idle) = (best, 0);
        }
    }

    pub(super) fn leaders(&self) -> impl Iterator<Item = &Resident> {
        self.archive.leaders()
    }

    pub(super) fn emigrants(&mut self, count: usize) -> Vec<Expr> {
        let leaders = self.archive.leaders().map(|leader| leader.expr.clone());
        leaders.sample(&mut self.rng, count.min(4096))
    }

    pub(super) fn welcome(&mut self, migrants: impl IntoIterator<Item = Expr>) {
        if !self.has_started_over || self.age >= SHELTER {
            self.arrivals.extend(migrants);
        }
    }

    /// Empties the island before the rows change, and returns the residents to be fitted again.
    pub(super) fn evacuate(&mut self) -> Vec<Expr> {
        self.archive.take()
    }

    pub(super) fn start_over_if_stalled(&mut self) {
        if self.idle >= PATIENCE {
            *self = Self { has_started_over: true, ..Self::new(self.lens, self.rng.clone()) };
        }
    }
}
