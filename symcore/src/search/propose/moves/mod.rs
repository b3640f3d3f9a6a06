//! The ways in which a child differs from its parent.

mod blind;
mod exponents;
mod graft;
mod parts;
mod recast;
mod site;
#[cfg(test)]
mod tests;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::bank::Bank;
use super::initialization::Context;
use super::space::Logarithm;
use crate::config::Move;
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::search::refine::Refiner;

/// Makes children from the individuals of one island. A move that does not apply gives `None`.
#[derive(Clone, Copy)]
pub(crate) struct Breeder<'a> {
    pub context: Context<'a>,
    pub refiner: Refiner<'a>,
    pub logarithms: &'a [Logarithm],
    /// Draws a parent.
    pub select: &'a (dyn Fn(&mut Rng) -> Option<&'a Expr> + Sync),
    /// For each part of a template, the items over its inputs.
    pub part_banks: &'a [Bank],
}

impl Breeder<'_> {
    pub(crate) fn child(&self, rng: &mut Rng) -> Option<Expr> {
        let parent = (self.select)(rng).filter(|_| !self.refiner.cancel.is_cancelled())?;
        match &self.refiner.problem().form {
            Some(form) => self.varied_within(form, parent, rng),
            None => self.varied(parent, rng),
        }
    }

    fn random_move(&self, rng: &mut Rng) -> Option<Move> {
        Move::ALL.choose_weighted(rng, |of| self.weight(*of)).ok().copied()
    }

    fn varied(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let (algebra, first) = (self.context.space.algebra, self.random_move(rng)?);
        let mut child = self.make(first, parent, rng)?;

        // A change of form often pays only once its powers are right, and a cut once it is mended.
        let (next, chance) = match first {
            Move::Graft | Move::Wrap => (Move::Exponents, 0.15),
            Move::Hoist | Move::Rebracket => (Move::Graft, 0.25),
            _ => (first, 0.0),
        };
        if self.weight(next) > 0.0 && rng.random_bool(chance) {
            child = algebra.loosened(&child)?;
            if next == Move::Graft {
                child = self.refiner.capped(3).fitted(child).0;
            }
            child = self.make(next, &child, rng).unwrap_or(child);
        }

        self.with_constants(child, rng)
    }

    /// Most children get every constant. A few go without, for the short end of the front, and a
    /// few get a constant term.
    fn with_constants(&self, child: Expr, rng: &mut Rng) -> Option<Expr> {
        let algebra = self.context.space.algebra;
        if rng.random_bool(0.05) {
            return algebra.merged(&child);
        }
        if rng.random_bool(0.15) {
            let offset = 1e-6 * self.context.space.magnitude(&child)?;
            let shifted = algebra.loosened(&(child.clone() + Expr::parameter(offset)));
            return shifted.or_else(|| algebra.loosened(&child));
        }
        algebra.loosened(&child)
    }

    fn weight(&self, of: Move) -> f64 {
        self.context.evolution.weight(of)
    }

    fn make(&self, of: Move, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        match of {
            Move::Crossover => self.crossover(parent, rng),
            Move::Subtree => self.subtree(parent, rng),
            Move::Hoist => self.hoist(parent, rng),
            Move::Point => self.point(parent, rng),
            Move::Wrap => self.wrap(parent, rng),
            Move::Graft => self.graft(parent, parent.root(), rng),
            Move::Exponents => self.exponents(parent, rng),
            Move::Recast => self.recast(parent, rng),
            Move::Trim => self.refiner.trimmed(parent.clone()),
            Move::Rebracket => self.context.space.algebra.rebracketed(parent, rng),
        }
    }
}
