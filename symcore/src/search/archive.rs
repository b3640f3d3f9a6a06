//! What an island remembers: its best formulas of every size and kind, and the shapes it has tried.

use std::hash::{Hash, Hasher};

use rand::RngExt;
use rustc_hash::{FxHashSet, FxHasher};
use serde::{Deserialize, Serialize};

use crate::expr::Node;
use crate::{Binary, Expr, Op, Rng, Unary};

const TOURNAMENT: usize = 3;

/// The same for formulas that fitting would take to the same place: those that differ only in their
/// linear constants, and agree in the sign, exponent and first `bits` bits of the others.
pub(super) fn shape_hash(expr: &Expr, bits: u32) -> u64 {
    let mut hasher = FxHasher::default();
    expr.nodes().hash(&mut hasher);
    let linear = expr.linear_parameters();
    for (_, value) in expr.parameters().iter().enumerate().filter(|(i, _)| !linear.contains(i)) {
        (value.to_bits() >> (52 - bits)).hash(&mut hasher);
    }
    hasher.finish()
}

/// A set that forgets its older half when it is full.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Recent {
    newer: FxHashSet<u64>,
    older: FxHashSet<u64>,
}

impl Recent {
    const HALF: usize = 1 << 14;

    /// Returns whether it is new.
    pub(super) fn insert(&mut self, hash: u64) -> bool {
        if self.newer.len() == Self::HALF {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(hash) && !self.older.contains(&hash)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Resident {
    pub expr: Expr,
    pub complexity: usize,
    /// The logarithm of the loss above its floor, plus the parsimony's charge for its size.
    pub cost: f64,
    /// Formulas with the same functions and inputs, and of about the same size, compete for one
    /// place.
    niche: u64,
    /// The leading bits of its loss.
    fit: u64,
    /// How many other residents are as simple and fit better.
    rank: usize,
}

impl Resident {
    pub(super) fn new(expr: Expr, complexity: usize, excess: f64, parsimony: f64) -> Self {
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
        let cost = excess.ln() + parsimony * complexity as f64;
        Self { expr, complexity, cost, niche, fit: excess.to_bits() >> 32, rank: 0 }
    }
}

/// Residents in order of complexity.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Archive {
    residents: Vec<Resident>,
}

impl Archive {
    pub(super) fn admit(&mut self, newcomers: impl IntoIterator<Item = Resident>, capacity: usize) {
        let residents = &mut self.residents;

        residents.extend(newcomers);
        residents.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(a.complexity.cmp(&b.complexity)));
        let mut niches = FxHashSet::default();
        residents.retain(|resident| niches.insert(resident.niche));
        // An equal fit means the same function spelled in another way. The shortest comes first.
        let mut fits = FxHashSet::default();
        residents.retain(|resident| fits.insert(resident.fit));
        for index in 0..residents.len() {
            let size = residents[index].complexity;
            residents[index].rank =
                residents[..index].iter().filter(|r| r.complexity <= size).count();
        }
        residents.sort_by_key(|resident| resident.rank);
        residents.truncate(capacity);
        residents.sort_by_key(|resident| resident.complexity);
    }

    pub(super) fn select(&self, rng: &mut Rng) -> Option<&Resident> {
        let draw = |_| self.residents.get(rng.random_range(0..self.residents.len().max(1)));
        (0..TOURNAMENT).filter_map(draw).min_by_key(|resident| resident.rank)
    }

    /// The residents that no simpler one beats.
    pub(super) fn leaders(&self) -> impl Iterator<Item = &Resident> {
        self.residents.iter().filter(|resident| resident.rank == 0)
    }

    pub(super) fn take(&mut self) -> Vec<Expr> {
        self.residents.drain(..).map(|resident| resident.expr).collect()
    }
}
