//! How islands differ from one another.
//!
//! Given every function and all the room, an island fills with long approximations that crowd out
//! the law. So most islands have little room at first, go without some functions, and start over
//! now and then. One in four has none of these limits, for data that has no short law.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::minibatch::Residuals;
use crate::block::BLOCK;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::operator::{Op, Unary};

/// The nodes that formulas may have at first, and the further nodes for each generation.
const ROOMS: [(f64, f64); 4] = [(35.0, 0.9), (20.0, 0.3), (25.0, 0.5), (30.0, 0.7)];
/// The generations after which a limited island starts over, however well it is doing.
const LIFETIME: usize = 80;
/// The chance that a limited island has any one kind of function.
const FUNCTION_CHANCE: f64 = 0.4;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub residuals: Residuals,
    tier: usize,
    /// The names of the operators that it goes without.
    banned: Vec<String>,
}

impl Limits {
    pub(crate) fn new(island: usize, grammar: &Grammar, rng: &mut Rng) -> Self {
        let tier = island / 2 % ROOMS.len();
        let kind = |op: &Op| if *op == Unary::Cos.into() { Unary::Sin.into() } else { op.clone() };
        let functions = || grammar.operators().filter(|op| !op.is_algebraic());
        let mut kinds: Vec<Op> = functions().map(kind).collect();
        kinds.sort();
        kinds.dedup();
        kinds.retain(|_| tier == 0 || rng.random_bool(FUNCTION_CHANCE));
        Self {
            residuals: if island.is_multiple_of(2) {
                Residuals::Plain
            } else {
                Residuals::Relative
            },
            tier,
            banned: functions()
                .filter(|op| !kinds.contains(&kind(op)))
                .map(|op| op.name().to_owned())
                .collect(),
        }
    }

    /// The part of the user's grammar that an island of this age may use.
    pub(crate) fn grammar(&self, whole: &Grammar, age: usize) -> Grammar {
        let (first, growth) = ROOMS[self.tier];
        let room = whole.typical_size((first + growth * age as f64) as usize);
        whole.narrowed(|op| !self.banned.iter().any(|name| name == op.name()), room)
    }

    /// What a formula may gain by chance on this many rows, in the logarithm of the loss.
    ///
    /// A limited island looks for a law, and a law has fewer constants than its approximations.
    pub(crate) fn gain_by_chance(&self, complexity: usize, constants: usize, rows: usize) -> f64 {
        let (per_unit, per_constant) = if self.tier == 0 { (0.7, 0.0) } else { (4.0, 14.0) };
        (per_unit * complexity as f64 + per_constant * constants as f64) / rows.max(BLOCK) as f64
    }

    pub(crate) fn has_expired(&self, age: usize) -> bool {
        self.tier > 0 && age >= LIFETIME
    }
}
