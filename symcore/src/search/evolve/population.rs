//! An island's best formulas of every size and kind.

use std::hash::{Hash, Hasher};

use rand::RngExt;
use rustc_hash::{FxHashSet, FxHasher};
use serde::{Deserialize, Serialize};

use crate::expr::{Expr, Node};
use crate::numbers::Rng;
use crate::operator::{Binary, Op, Unary};

const TOURNAMENT: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Individual {
    pub expr: Expr,
    pub complexity: usize,
    /// The logarithm of the loss above its floor, plus a penalty for its size and its rare parts.
    pub cost: f64,
    /// Formulas with the same functions and inputs, and of about the same size, compete for one
    /// place.
    niche: u64,
    /// The leading bits of its loss.
    fit: u64,
    /// How many other individuals are as simple and fit better.
    rank: usize,
}

impl Individual {
    pub(crate) fn new(expr: Expr, complexity: usize, excess: f64, penalty: f64) -> Self {
        let hash = |node: &Node| {
            let mut hasher = FxHasher::default();
            node.hash(&mut hasher);
            hasher.finish()
        };
        let arithmetic = |op: &Op| {
            matches!(
                op,
                Op::Unary(Unary::Neg) | Op::Binary(Binary::Add | Binary::Sub | Binary::Mul)
            )
        };
        let functions = expr.operators().filter(|op| !arithmetic(op));
        let kinds = functions
            .map(|op| Node::Apply(op.clone()))
            .chain(expr.inputs().into_iter().map(Node::Input));
        let niche = kinds.map(|node| hash(&node)).fold(complexity as u64 / 2, u64::wrapping_add);
        let cost = excess.ln() + penalty;
        Self { expr, complexity, cost, niche, fit: excess.to_bits() >> 32, rank: 0 }
    }

    /// Its loss above the floor, to six digits.
    pub(crate) fn excess(&self) -> f64 {
        f64::from_bits(self.fit << 32)
    }
}

/// Individuals in order of complexity.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Population {
    individuals: Vec<Individual>,
}

impl Population {
    pub(crate) fn admit(
        &mut self,
        newcomers: impl IntoIterator<Item = Individual>,
        capacity: usize,
    ) {
        let individuals = &mut self.individuals;

        individuals.extend(newcomers);
        individuals.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(a.complexity.cmp(&b.complexity)));
        let mut niches = FxHashSet::default();
        individuals.retain(|individual| niches.insert(individual.niche));
        // An equal fit means the same function spelled in another way. The shortest comes first.
        let mut fits = FxHashSet::default();
        individuals.retain(|individual| fits.insert(individual.fit));
        for index in 0..individuals.len() {
            let size = individuals[index].complexity;
            individuals[index].rank =
                individuals[..index].iter().filter(|r| r.complexity <= size).count();
        }
        individuals.sort_by_key(|individual| individual.rank);
        individuals.truncate(capacity);
        individuals.sort_by_key(|individual| individual.complexity);
    }

    pub(crate) fn select(&self, rng: &mut Rng) -> Option<&Individual> {
        let draw = |_| self.individuals.get(rng.random_range(0..self.individuals.len().max(1)));
        (0..TOURNAMENT).filter_map(draw).min_by_key(|individual| individual.rank)
    }

    /// The individuals that no simpler one beats.
    pub(crate) fn leaders(&self) -> impl Iterator<Item = &Individual> {
        self.individuals.iter().filter(|individual| individual.rank == 0)
    }

    pub(crate) fn take(&mut self) -> Vec<Expr> {
        self.individuals.drain(..).map(|individual| individual.expr).collect()
    }
}
