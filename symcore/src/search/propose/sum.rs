//! Finds a sum of products by stepwise regression, and a ratio of two such sums.

use super::bank::{Bank, Item};
use crate::block::Block;
use crate::expr::Expr;
use crate::linear::{Screen, blocks, least_squares};
use crate::numbers::Rng;

struct Summand {
    expr: Expr,
    /// Whether it belongs to the denominator.
    below: bool,
    column: Vec<Block>,
}

/// A weighted fit of `target = P`, or of `target·(1 + Q) = P`, which is linear in both sums.
pub(crate) struct Sum {
    weights: Vec<Block>,
    /// Times the weights.
    target: Vec<Block>,
    is_ratio: bool,
    terms: Vec<Summand>,
    remaining: f64,
}

impl Sum {
    /// `weights` multiply the errors, before those are squared.
    pub(crate) fn new(target: &[f64], weights: &[f64], is_ratio: bool) -> Self {
        let target = blocks(target.iter().zip(weights).map(|(y, weight)| y * weight));
        let remaining = Screen::new(target.clone(), []).remaining();
        Self {
            weights: blocks(weights.iter().copied()),
            target,
            is_ratio,
            terms: Vec::new(),
            remaining,
        }
    }

    /// Adds the best term, and then lets each earlier one go or give way to a better. Returns
    /// whether the fit improved enough to go on.
    pub(crate) fn extend(&mut self, bank: &Bank, rng: &mut Rng) -> bool {
        let before = self.remaining;
        self.improve(None, bank, rng);
        for index in (0..self.terms.len().saturating_sub(1)).rev() {
            self.improve(Some(index), bank, rng);
        }
        self.remaining < 0.9 * before
    }

    /// Whether only rounding is left.
    pub(crate) fn is_exact(&self) -> bool {
        self.remaining < 1e-22 * Screen::new(self.target.clone(), []).remaining()
    }

    /// Looks for a further term, or for one to take the place of the term `without`.
    fn improve(&mut self, without: Option<usize>, bank: &Bank, rng: &mut Rng) {
        let kept = self.terms.iter().enumerate().filter(|(index, _)| Some(*index) != without);
        let mut screen =
            Screen::new(self.target.clone(), kept.map(|(_, term)| term.column.clone()));
        // A term may go if the fit is hardly worse without it. Rounding errors vary more.
        let slack = if self.is_exact() { 1e3 } else { 1.05 };
        if let Some(index) = without
            && screen.remaining() < slack * self.remaining
        {
            self.terms.remove(index);
            self.remaining = screen.remaining();
            return;
        }
        let one = [Item::one(self.weights.len())];
        let mut best_in = |below: bool| {
            let direction = if below { &self.target } else { &self.weights };
            let found =
                bank.best_product(&screen, direction.clone(), if below { &[] } else { &one }, rng)?;
            Some((found.gain.fall, Summand { expr: found.expr, below, column: found.column }))
        };
        let sides = [best_in(false), self.is_ratio.then(|| best_in(true)).flatten()];
        let Some((_, term)) = sides.into_iter().flatten().max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return;
        };
        screen.include(term.column.clone());
        if screen.remaining() < 0.99 * self.remaining {
            self.remaining = screen.remaining();
            match without {
                Some(index) => self.terms[index] = term,
                None => self.terms.push(term),
            }
        }
    }

    pub(crate) fn expr(&self) -> Option<Expr> {
        let columns: Vec<_> = self.terms.iter().map(|term| term.column.clone()).collect();
        let coefficients = least_squares(&columns, &self.target);
        let side = |below: bool| {
            let terms =
                self.terms.iter().zip(&coefficients).filter(move |(term, _)| term.below == below);
            terms.map(|(term, &coefficient)| Expr::parameter(coefficient) * term.expr.clone())
        };
        let denominator = side(true).fold(Expr::integer(1), |sum, term| sum - term);
        Some(side(false).reduce(|sum, term| sum + term)? / denominator)
    }
}
