//! One population, as a state machine: ask it for candidates, and tell it how they fitted.

use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Recipe;
use super::limits::Limits;
use super::minibatch::{Minibatch, Residuals};
use super::population::{Individual, Population};
use crate::block::BLOCK;
use crate::cancel::Cancel;
use crate::config::Evolution;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::search::problem::Problem;
use crate::search::propose::{Bank, Breeder, Context, Initialization, Recent, Space, shape_hash};
use crate::search::refine::Refiner;
use crate::search::score::{Rows, Scorer, rarity};

/// Generations without progress after which an island starts over.
const PATIENCE: usize = 20;
/// The fall in the logarithm of the loss that counts as progress.
const PROGRESS: f64 = 0.1;
/// Generations for which an island that has started over takes no migrants, to find its own way.
const SHELTER: usize = 12;
/// The calls in which an initialization must propose something usable.
const TRIES: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Island {
    index: usize,
    limits: Limits,
    population: Population,
    tried: Recent,
    /// Formulas to be fitted in the next generation, besides the island's own children.
    arrivals: Vec<Expr>,
    /// The best candidate of this turn that broke a constraint, if it beat all that did not.
    #[serde(skip)]
    pub refused: Option<Individual>,
    rng: Rng,
    /// Generations since it started or started over.
    age: usize,
    /// Generations since its best cost last fell below `mark`.
    idle: usize,
    mark: f64,
    has_started_over: bool,
}

impl Island {
    pub(crate) fn new(index: usize, grammar: &Grammar, mut rng: Rng) -> Self {
        Self {
            index,
            limits: Limits::new(index, grammar, &mut rng),
            population: Population::default(),
            tried: Recent::default(),
            arrivals: Vec::new(),
            refused: None,
            rng,
            age: 0,
            idle: 0,
            mark: f64::INFINITY,
            has_started_over: false,
        }
    }

    pub(crate) fn index(&self) -> usize {
        self.index
    }

    pub(crate) fn residuals(&self) -> Residuals {
        self.limits.residuals
    }

    /// The rows that its candidates are to be fitted on.
    pub(crate) fn rows<'a>(&self, minibatch: &'a Minibatch) -> &'a Rows {
        minibatch.rows(self.limits.residuals)
    }

    /// Those of further groups, where the rows are in groups.
    pub(crate) fn other_rows<'a>(
        &self,
        minibatch: &'a Minibatch,
    ) -> impl Iterator<Item = &'a Rows> + use<'a> {
        minibatch.others(self.limits.residuals)
    }

    /// The candidates of the next generation: first those of each initialization, then children.
    pub(crate) fn ask(
        &mut self,
        recipe: Recipe,
        scorer: &Scorer,
        minibatch: &Minibatch,
        cancel: &Cancel,
    ) -> Vec<Expr> {
        let (problem, evolution, rows) = (&scorer.problem, recipe.evolution, self.rows(minibatch));
        let initialization = recipe.initializations.get(self.age);
        // What an initialization proposes may have any size.
        let age = if initialization.is_some() { usize::MAX } else { self.age };
        let grammar = self.limits.grammar(&problem.island_grammar, age);
        let bank = minibatch.bank.within(&grammar);
        let space = Space::new(problem, &grammar, &rows.sample);
        let context = Context { space, bank: &bank, loss: problem.loss(), evolution };
        let parts = problem.form.iter().flat_map(|form| &form.parts);
        let part_banks: Vec<Bank> = parts.map(|inputs| bank.over(inputs)).collect();
        let mut candidates = match (initialization, &problem.form) {
            _ if cancel.is_cancelled() => Vec::new(),
            (Some(initialization), None) => self.proposals(&**initialization, &context),
            // Initializations know nothing of a template, so random drafts take their turns.
            (_, form) => {
                // Each child has a stream of its own, so that threads can share an island.
                let seeds: Vec<u64> =
                    (0..evolution.population).map(|_| self.rng.random()).collect();
                let refiner = Refiner { scorer, rows, max_steps: evolution.fitting_steps, cancel };
                let (logarithms, population) = (&minibatch.logarithms[..], &self.population);
                let select = &|rng: &mut Rng| Some(&population.select(rng)?.expr);
                let breeder =
                    Breeder { context, refiner, logarithms, select, part_banks: &part_banks };
                let is_start = initialization.is_some() || population.leaders().next().is_none();
                let child = |mut rng: Rng| match form {
                    Some(form) if is_start => breeder.draft(form, &mut rng),
                    _ => breeder.child(&mut rng),
                };
                seeds.into_par_iter().map(Rng::seed_from_u64).filter_map(child).collect()
            }
        };
        if self.age == 0 && problem.form.is_none() {
            let leaves = [Expr::parameter(1.0), space.random_input(&mut self.rng)];
            candidates.extend(leaves.iter().filter_map(|leaf| space.algebra.loosened(leaf)));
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

    /// Whether an initialization proposes something in a few tries, and nothing that can be used.
    pub(crate) fn gets_only_unusable(
        &self,
        initialization: &dyn Initialization,
        (evolution, problem, minibatch): (&Evolution, &Problem, &Minibatch),
    ) -> bool {
        let (grammar, mut rng) = (&problem.island_grammar, self.rng.clone());
        let (space, bank) = (
            Space::new(problem, grammar, &self.rows(minibatch).sample),
            minibatch.bank.within(grammar),
        );
        let context = Context { space, bank: &bank, loss: problem.loss(), evolution };
        let mut proposals =
            (0..TRIES).flat_map(|_| initialization.propose(&context, &mut rng)).peekable();
        let is_usable = |expr: Expr| {
            space.sample.has_inputs_of(&expr)
                && !expr.parameters().iter().any(|own| own.is_nan())
                && space.algebra.loosened(&expr).is_some()
        };
        proposals.peek().is_some() && !proposals.any(is_usable)
    }

    fn proposals(&mut self, initialization: &dyn Initialization, context: &Context) -> Vec<Expr> {
        let mut proposals = initialization.propose(context, &mut self.rng);
        proposals.retain(|expr| context.space.sample.has_inputs_of(expr));
        proposals.iter().filter_map(|expr| context.space.algebra.loosened(expr)).collect()
    }

    /// Takes the fitted candidates, each with its loss.
    pub(crate) fn tell(
        &mut self,
        evolution: &Evolution,
        scorer: &Scorer,
        minibatch: &Minibatch,
        results: Vec<(Expr, f64)>,
    ) {
        let (problem, Rows { sample, evidence, .. }) = (&scorer.problem, self.rows(minibatch));
        let individual = |(expr, loss): (Expr, f64)| {
            let is_finite = loss.is_finite() && expr.parameters().iter().all(|own| own.is_finite());
            let size = problem.complexity(&expr).filter(|_| is_finite)?;
            // Of two shapes that fit alike, the rarer must not hide the other from the hall of fame.
            let rare = 2.0 * rarity(problem, &expr) / scorer.check.evidence.rows.max(BLOCK as f64);
            let chance = self.limits.gain_by_chance(size, expr.parameters().len(), sample.rows());
            let penalty = evolution.parsimony * size as f64 + chance + rare;
            Some(Individual::new(expr, size, evidence.excess(loss), penalty))
        };
        let is_sound = |own: &Individual| {
            problem.constraints.seems_sound(&problem.shifts.written_out(&own.expr))
        };
        let (sound, refused): (Vec<_>, Vec<_>) =
            results.into_iter().filter_map(individual).partition(is_sound);
        self.population.admit(sound, evolution.population);
        let best = self.leaders().map(|leader| leader.cost).fold(f64::INFINITY, f64::min);
        let refused = refused.into_iter().chain(self.refused.take()).filter(|own| own.cost < best);
        self.refused = refused.min_by(|a, b| a.cost.total_cmp(&b.cost));
        if best < self.mark - PROGRESS {
            (self.mark, self.idle) = (best, 0);
        }
    }

    pub(crate) fn leaders(&self) -> impl Iterator<Item = &Individual> {
        self.population.leaders()
    }

    pub(crate) fn emigrants(&mut self, count: usize) -> Vec<Expr> {
        self.population.leaders().map(|leader| leader.expr.clone()).sample(&mut self.rng, count)
    }

    pub(crate) fn immigrate(&mut self, migrants: Vec<Expr>) {
        if !self.has_started_over || self.age >= SHELTER {
            self.arrivals.extend(migrants);
        }
    }

    /// Empties the island before the rows change, and returns the individuals to be fitted again.
    pub(crate) fn take_population(&mut self) -> Vec<Expr> {
        self.population.take()
    }

    pub(crate) fn start_over_if_due(&mut self, grammar: &Grammar) {
        if self.idle >= PATIENCE || self.limits.has_expired(self.age) {
            *self =
                Self { has_started_over: true, ..Self::new(self.index, grammar, self.rng.clone()) };
        }
    }
}
