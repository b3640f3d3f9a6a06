//! The simplifier.
//!
//! An expression is *read* into a normal form, in which like terms and factors have merged, and
//! *written* back with the operators of a grammar. A result has the value of the original, up to
//! rounding, wherever the original has one. It may have a value in more places: `x/x` becomes 1.

mod form;
mod identities;
mod loosen;
mod number;
mod quotients;
mod read;
mod rewrite;
mod write;

use form::{Base, Sum};
use number::Number;
pub(crate) use quotients::divided_through;
use rand::seq::IndexedRandom;

use crate::expr::{Exact, Expr, Node};
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::operator::{Arity, Binary, Formula, Op, Operator, Unary};

/// Trying every bracketing takes cubic time, so longer formulas only have like parts merged.
const MOST_NODES_TO_REBRACKET: usize = 120;
/// The normal form is recursive, so formulas deeper than this are left alone.
const MOST_NODES_TO_READ: usize = 2000;

/// Simplifies within a grammar.
#[derive(Clone, Copy)]
pub(crate) struct Algebra<'a> {
    pub grammar: &'a Grammar,
    /// The lowest value of each input, as far as that is known.
    pub lowest: &'a [f64],
    /// Whether terms whose fitted coefficients are equal get one between them.
    pub shares_fitted: bool,
}

impl Algebra<'_> {
    /// With like terms and factors merged, if the grammar admits that or else `expr` itself.
    pub(crate) fn merged(&self, expr: &Expr) -> Option<Expr> {
        let as_it_is = || self.grammar.complexity(expr).map(|_| expr.clone());
        self.admitted(&self.read(expr)).map(|(_, merged)| merged).or_else(as_it_is)
    }

    /// Merged, and with as many of its coefficients free to be fitted as the grammar admits.
    pub(crate) fn loosened(&self, expr: &Expr) -> Option<Expr> {
        let attempt = |inside: bool| {
            let mut sum = self.read(expr);
            if inside {
                sum.loosen_inside();
            }
            sum.free_coefficients();
            // Coefficients that start equal must be free to part.
            Self { shares_fitted: false, ..*self }.admitted(&sum).map(|(_, loose)| loose)
        };
        attempt(true).or_else(|| attempt(false)).or_else(|| self.merged(expr))
    }

    /// Bracketed in another way, chosen at random.
    pub(crate) fn rebracketed(&self, expr: &Expr, rng: &mut Rng) -> Option<Expr> {
        self.write(self.neighbours(&self.read(expr)).choose(rng)?)
    }

    /// The least complex spelling that the grammar admits, by best-first search.
    ///
    /// `patience` is how many bracketings are explored in a row without finding a shorter one.
    pub(crate) fn shortest(&self, expr: &Expr, patience: usize) -> Option<Expr> {
        let start = self.read(expr);
        let weighed = |(size, expr): (usize, Expr)| (demerit(size, &expr), expr);
        let as_it_is = self.grammar.complexity(expr).map(|size| (size, expr.clone()));
        let mut best = self
            .admitted(&start)
            .into_iter()
            .chain(as_it_is)
            .map(weighed)
            .min_by_key(|(size, _)| *size);
        let mut seen = std::collections::BTreeSet::from([start.clone()]);
        let mut open = vec![(Default::default(), start)];
        let mut idle = if expr.nodes().len() > MOST_NODES_TO_REBRACKET { patience } else { 0 };
        while idle < patience
            && let Some((_, sum)) = open.pop()
        {
            idle += 1;
            for neighbour in self.neighbours(&sum) {
                if seen.insert(neighbour.clone())
                    && let Some((size, written)) = self.admitted(&neighbour).map(weighed)
                {
                    if best.as_ref().is_none_or(|(least, _)| size < *least) {
                        (best, idle) = (Some((size, written)), 0);
                    }
                    open.push((size, neighbour));
                }
            }
            open.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
        }
        best.map(|(_, shortest)| shortest)
    }

    pub(crate) fn is_never_negative(&self, expr: &Expr) -> bool {
        self.read(expr).0.iter().all(|term| self.is_nonnegative(term))
    }

    fn admitted(&self, sum: &Sum) -> Option<(usize, Expr)> {
        let expr = self.write(sum)?;
        Some((self.grammar.complexity(&expr)?, expr))
    }
}

/// Orders spellings: the least complex, then the fewest fitted constants, then one with a fitted
/// constant so near 1 that it may yet be dropped, then the fewest inputs and minus signs.
fn demerit(complexity: usize, expr: &Expr) -> (usize, usize, bool, usize, usize) {
    let has_minus = |node: &&Node| match node {
        Node::Exact(exact) => exact.value() < 0.0,
        Node::Parameter(index) => expr.parameters()[*index] < 0.0,
        Node::Apply(op) => matches!(op, Op::Unary(Unary::Neg) | Op::Binary(Binary::Sub)),
        Node::Input(_) => false,
    };
    let near_one = expr.parameters().iter().any(|value| (value.abs() - 1.0).abs() < 0.02);
    let inputs = expr.nodes().iter().filter(|node| matches!(node, Node::Input(_))).count();
    let minuses = expr.nodes().iter().filter(has_minus).count();
    (complexity, expr.parameters().len(), !near_one, inputs, minuses)
}

impl Expr {
    /// An expression of no more nodes with the same value, up to rounding, wherever this has one.
    ///
    /// It folds constants, merges like terms and powers, and factors where that is shorter. It
    /// never drops a term for being small.
    ///
    /// ```
    /// use symcore::Expr;
    ///
    /// let expr = Expr::parse("x*y*x + 2*x^2*z/2 + log(exp(0))", &["x", "y", "z"])?;
    /// assert_eq!(expr.simplified().text(&["x", "y", "z"]), "x^2*(y + z)");
    /// # Ok::<(), symcore::ParseError>(())
    /// ```
    pub fn simplified(&self) -> Self {
        if self.nodes().len() > MOST_NODES_TO_READ {
            return self.clone();
        }
        let algebra = Algebra {
            grammar: &Grammar::unlimited(self.operators()),
            lowest: &[],
            shares_fitted: true,
        };
        algebra.shortest(self, 4).unwrap_or_else(|| self.clone())
    }
}

impl Formula {
    /// The whole power that it raises its one argument to, if that is all it does.
    pub(crate) fn as_power(&self) -> Option<Exact> {
        let grammar = Grammar::new([]);
        let sum = Algebra { grammar: &grammar, lowest: &[], shares_fitted: true }.read(self.body());
        let factor = sum.as_factor().filter(|factor| matches!(factor.base, Base::Input(0)))?;
        let is_power = factor.exponent.as_integer().is_some() && factor.exponent != Number::ONE;
        factor.exponent.exact().filter(|_| is_power && self.arity() == Arity::Unary)
    }
}
