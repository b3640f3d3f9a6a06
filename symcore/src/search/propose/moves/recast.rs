//! Finds the function that an approximation stands in for.
//!
//! A formula that is nearly right often has the right quantity `u` in it, inside the wrong
//! function: `1 - u/2 + u^2/12` where the law has `u/(exp(u) - 1)`. No small step leads from one to
//! the other. So this takes `u` from the parent and solves afresh for a product of the inputs and
//! of functions of `u`.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::Breeder;
use crate::expr::{Expr, Node};
use crate::numbers::Rng;
use crate::operator::{Arity, Binary, Op, Unary};
use crate::search::propose::bank::{Item, power};
use crate::search::propose::product::{Factor, Product};
use crate::search::propose::space::NEAR_ONE;

/// The scales of `u` that are tried, each this many times the one before.
const SCALE_RATIO: f64 = 1.6;
const SCALES: i32 = 8;

impl Breeder<'_> {
    pub(crate) fn recast(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let site = if rng.random_bool(0.7) {
            parent.root()
        } else {
            *parent.terms(parent.root()).choose(rng)?
        };
        let others = parent.replaced(site, &Expr::integer(0));
        let link = self.context.loss.link();
        let target =
            self.context.space.sample.target.iter().zip(self.context.space.values(&others));
        let target: Vec<f64> = target.map(|(&y, others)| link.invert(y) - others).collect();

        let (quantity, mut exprs) = self.functions_of(self.quantity(parent, rng)?, rng)?;
        exprs.extend(
            parent
                .factors(site)
                .into_iter()
                .filter(|_| rng.random_bool(0.5))
                .map(|site| parent.subtree(site)),
        );
        let items: Vec<Item> =
            exprs.into_iter().filter_map(|expr| Item::new(&self.context.space, expr)).collect();
        let quantity = Item::new(&self.context.space, quantity)?;

        let mut factors: Vec<Factor> = self
            .context
            .bank
            .inputs()
            .chain(&items)
            .chain([&quantity])
            .filter_map(Factor::power)
            .collect();
        if self.context.grammar().allows(Unary::Exp) {
            factors.push(Factor::exponential(&quantity));
        }
        let mut product = Product::new(&self.context.space, &target, &factors);
        (0..rng.random_range(1..=3)).take_while(|_| product.extend()).last()?;
        Some(others + product.rounded()?)
    }

    /// An argument of a function or a power, the ratio of two terms, or an input.
    fn quantity(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let suits = |&site: &usize| {
            !matches!(
                parent.nodes()[site],
                Node::Parameter(_)
                    | Node::Exact(_)
                    | Node::Apply(Op::Binary(Binary::Mul | Binary::Div))
            )
        };
        let inner = (0..=parent.root())
            .filter(suits)
            .filter(|&site| parent.nodes()[site].arity() > 0 || rng.random_bool(0.25));
        let site = *inner.collect::<Vec<_>>().choose(rng)?;
        let mut parts = parent.arguments(site).into_iter().map(|site| parent.subtree(site));
        let quantity = match (&parent.nodes()[site], parts.next(), parts.next()) {
            (Node::Apply(Op::Binary(Binary::Add | Binary::Sub)), Some(a), Some(b)) => {
                match rng.random_range(0..5) {
                    0 => parent.subtree(site),
                    1 | 2 => a / b,
                    _ => b / a,
                }
            }
            (_, first, _) => first.unwrap_or_else(|| parent.subtree(site)),
        };
        self.context
            .space
            .algebra
            .merged(&quantity)
            .filter(|quantity| !quantity.inputs().is_empty())
    }

    /// The quantity, and functions of multiples of it.
    ///
    /// In natural units a law has few constants, so one try in three drops those of the quantity
    /// and takes only its half, itself and its double. The others go up a ladder of scales.
    fn functions_of(&self, quantity: Expr, rng: &mut Rng) -> Option<(Expr, Vec<Expr>)> {
        let functions = self
            .context
            .grammar()
            .operators()
            .filter(|op| op.arity() == Arity::Unary && !op.is_algebraic());
        let bare = quantity.with_leaves(|leaf| match leaf {
            Node::Parameter(index) => {
                Some(Expr::integer(quantity.parameters()[*index].signum() as i16))
            }
            _ => None,
        });
        let is_natural =
            self.context.space.magnitude(&bare).is_some_and(|size| NEAR_ONE.contains(&size));
        let (quantity, scales, functions): (_, Vec<f64>, Vec<&Op>) =
            if is_natural && rng.random_ratio(1, 3) {
                (bare, vec![0.5, 1.0, 2.0], functions.collect())
            } else {
                let first = rng.random_range(0.15..0.15 * SCALE_RATIO)
                    / self.context.space.magnitude(&quantity)?;
                let ladder = (0..SCALES).map(|step| first * SCALE_RATIO.powi(step));
                (quantity, ladder.collect(), functions.choose(rng).into_iter().collect())
            };
        let multiples = scales.into_iter().map(|scale| Expr::parameter(scale) * quantity.clone());
        let found = multiples.flat_map(|u| shapes(&u, &functions)).collect();
        Some((quantity, found))
    }
}

/// `1 ± u` and `1 ± u²`, and each function of `u` alone and beside 1.
fn shapes(u: &Expr, functions: &[&Op]) -> Vec<Expr> {
    let beside_one = |part: Expr| [Expr::integer(1) + part.clone(), Expr::integer(1) - part];
    let mut found =
        Vec::from_iter([u.clone(), power(u.clone(), 2)].into_iter().flat_map(beside_one));
    for &op in functions {
        let call = |argument: Expr| Expr::apply(op, [argument]);
        match op {
            // The logarithm of a multiple differs only by a constant.
            Op::Unary(Unary::Log) => {
                found.extend(beside_one(u.clone()).into_iter().filter_map(call))
            }
            // The exponential alone is fitted as such.
            Op::Unary(Unary::Exp) => found
                .extend([u.clone(), -u.clone()].into_iter().filter_map(call).flat_map(beside_one)),
            _ => found.extend(
                call(u.clone())
                    .into_iter()
                    .flat_map(|f| beside_one(f.clone()).into_iter().chain([f])),
            ),
        }
    }
    found
}
