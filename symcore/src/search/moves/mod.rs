//! The ways in which a child differs from its parent.

mod blind;
mod exponents;
mod graft;
mod parts;
mod recast;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::archive::Archive;
use super::finish::Finisher;

use super::stage::Logarithm;
use crate::init::Context;
use crate::solve::bank::Bank;
use crate::{Expr, Rng};

/// Sizes at which a quantity may well need no constant before it.
const NEAR_ONE: std::ops::Range<f64> = 0.03..30.0;

/// A kind of variation. Set how often each is made with [`Search::weight`](crate::Search::weight).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Move {
    /// Replaces a subtree by one from another formula, or joins the two.
    ///
    /// Its default weight is 2.
    Crossover,
    /// Replaces a subtree by a small random one.
    ///
    /// Its default weight is 0.5.
    Subtree,
    /// Replaces a subtree by a part of itself, which drops a term, a factor or a function.
    ///
    /// Its default weight is 2.
    Hoist,
    /// Changes one operator, input or constant.
    ///
    /// Its default weight is 1.
    Point,
    /// Puts a subtree inside a function, a power or another operator.
    ///
    /// Its default weight is 2.
    Wrap,
    /// Adds, multiplies in or swaps in the small expression that best explains the errors.
    ///
    /// Its default weight is 5.
    Graft,
    /// Fits the powers of all inputs in some terms as real numbers, and rounds them.
    ///
    /// Its default weight is 1.
    Exponents,
    /// Solves afresh for a product of the inputs and of functions of one of the formula's parts.
    ///
    /// Its default weight is 0.5.
    Recast,
    /// Drops the terms that the data does not support.
    ///
    /// Its default weight is 0.5.
    Trim,
    /// Factors or multiplies out, which gives later moves other subtrees to work on.
    ///
    /// Its default weight is 0.5.
    Rebracket,
}

impl Move {
    /// Every move.
    pub const ALL: [Self; 10] = [
        Self::Crossover,
        Self::Subtree,
        Self::Hoist,
        Self::Point,
        Self::Wrap,
        Self::Graft,
        Self::Exponents,
        Self::Recast,
        Self::Trim,
        Self::Rebracket,
    ];

    pub(super) fn default_weight(self) -> f64 {
        match self {
            Self::Graft => 5.0,
            Self::Crossover | Self::Hoist | Self::Wrap => 2.0,
            Self::Point | Self::Exponents => 1.0,
            Self::Subtree | Self::Recast | Self::Trim | Self::Rebracket => 0.5,
        }
    }
}

/// Makes children from the residents of one island. A move that does not apply gives `None`.
#[derive(Clone, Copy)]
pub(super) struct Breeder<'a> {
    pub context: Context<'a>,
    pub finisher: Finisher<'a>,
    pub logarithms: &'a [Logarithm],
    pub archive: &'a Archive,
    /// For each part of a template, the items over its inputs.
    pub part_banks: &'a [Bank],
}

impl Breeder<'_> {
    pub(super) fn child(&self, rng: &mut Rng) -> Option<Expr> {
        let parent =
            &self.archive.select(rng).filter(|_| !self.finisher.cancel.is_cancelled())?.expr;
        match &self.finisher.problem.form {
            Some(form) => self.varied_within(form, parent, rng),
            None => self.varied(parent, rng),
        }
    }

    fn random_move(&self, rng: &mut Rng) -> Option<Move> {
        Move::ALL.choose_weighted(rng, |of| self.weight(*of)).ok().copied()
    }

    fn varied(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let (algebra, first) = (self.context.algebra, self.random_move(rng)?);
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
                child = self.finisher.capped(3).fitted(child).0;
            }
            child = self.make(next, &child, rng).unwrap_or(child);
        }

        self.with_constants(child, rng)
    }

    /// Most children get every constant. A few go without, for the short end of the front, and a
    /// few get a constant term.
    fn with_constants(&self, child: Expr, rng: &mut Rng) -> Option<Expr> {
        let algebra = self.context.algebra;
        if rng.random_bool(0.05) {
            return algebra.merged(&child);
        }
        if rng.random_bool(0.15) {
            let offset = 1e-6 * self.context.magnitude(&child)?;
            let shifted = algebra.loosened(&(child.clone() + Expr::parameter(offset)));
            return shifted.or_else(|| algebra.loosened(&child));
        }
        algebra.loosened(&child)
    }

    fn weight(&self, of: Move) -> f64 {
        self.finisher.problem.settings.weights[of as usize]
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
            Move::Trim => self.finisher.trimmed(parent.clone()),
            Move::Rebracket => self.context.algebra.rebracketed(parent, rng),
        }
    }
}

/// A random site that is not an exponent.
fn random_site(expr: &Expr, rng: &mut Rng) -> usize {
    random_site_under(expr, expr.root(), rng)
}

/// The same within the subtree at `top`.
fn random_site_under(expr: &Expr, top: usize, rng: &mut Rng) -> usize {
    let site = rng.random_range(expr.span(top));
    if site < top && expr.is_exponent(site) && expr.nodes()[site].arity() == 0 {
        site + 1
    } else {
        site
    }
}
