//! Remembers the shapes that have been tried, so that none is fitted twice.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashSet, FxHasher};
use serde::{Deserialize, Serialize};

use crate::expr::Expr;

/// The same for formulas that fitting would take to the same place: those that differ only in their
/// linear constants, and agree in the sign, exponent and first `bits` bits of the others.
pub(crate) fn shape_hash(expr: &Expr, bits: u32) -> u64 {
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
pub(crate) struct Recent {
    newer: FxHashSet<u64>,
    older: FxHashSet<u64>,
}

impl Recent {
    const HALF: usize = 1 << 14;

    /// Returns whether it is new.
    pub(crate) fn insert(&mut self, hash: u64) -> bool {
        if self.newer.len() == Self::HALF {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(hash) && !self.older.contains(&hash)
    }
}
