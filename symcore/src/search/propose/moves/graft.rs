//! Extends a formula by what its errors call for.
//!
//! A small change `c·g` at a subtree changes the formula by `c·g` times the subtree's adjoint. So
//! one pass over the bank, a few dot products for each item, tells which `g` would help most once
//! all the constants are refitted. That screens hundreds of children for the price of fitting two.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Breeder;
use super::site::random_site_under;
use crate::block::Block;
use crate::cpu::{Linearised, Objective};
use crate::expr::{Exact, Expr};
use crate::linear::{Gain, Screen, times};
use crate::numbers::Rng;
use crate::operator::{Binary, Unary};
use crate::search::propose::bank::{Found, Item, power};

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// `old + c·g`
    Add,
    /// `old·(1 + c·g)`, or another form that agrees with it while `c·g` is small
    Bend,
    /// `c·old·g`
    Multiply,
    /// `c·g`
    Replace,
}

impl Breeder<'_> {
    /// Only the subtree at `top` changes.
    pub(crate) fn graft(&self, parent: &Expr, top: usize, rng: &mut Rng) -> Option<Expr> {
        use Joint::{Add, Bend, Multiply, Replace};
        let joint = *[Add, Add, Add, Bend, Bend, Bend, Multiply, Multiply, Replace].choose(rng)?;
        let site = match rng.random_range(0..10) {
            0..2 if joint != Replace => top,
            2..4 if joint != Add => *parent.terms(top).choose(rng)?,
            _ => random_site_under(parent, top, rng),
        };
        let old = Item::new(&self.context.space, parent.subtree(site))?;
        let (screen, adjoint) =
            self.screen_at(parent, site, &old, matches!(joint, Multiply | Replace))?;

        // Laws repeat their parts, so the parent's own are candidates too.
        let own =
            |_| Item::new(&self.context.space, parent.subtree(random_site_under(parent, top, rng)));
        let parts: Vec<Item> = (0..3).filter_map(own).collect();
        let start = match joint {
            Bend | Multiply => Some(&old),
            Add | Replace => parts.first().filter(|_| rng.random_bool(0.3)),
        };
        let direction = start.map_or(adjoint.clone(), |start| times(&adjoint, &start.values));
        let Found { expr: found, gain: Gain { coefficient, .. }, .. } =
            self.context.bank.best_product(&screen, direction, &parts, rng)?;

        let term = |found: Expr| start.map_or(found.clone(), |start| start.expr.clone() * found);
        let new = match joint {
            Add => old.expr.clone() + Expr::parameter(0.3 * coefficient) * term(found),
            Bend => old.expr.clone() * self.bend(found, coefficient, rng)?,
            Multiply | Replace => Expr::parameter(coefficient) * term(found),
        };
        Some(parent.replaced(site, &new))
    }

    /// The least-squares problem for a change at `site`, and the column of a constant added there.
    ///
    /// With `without_old`, the problem is to supply the whole value there rather than a correction.
    fn screen_at(
        &self,
        parent: &Expr,
        site: usize,
        old: &Item,
        without_old: bool,
    ) -> Option<(Screen, Vec<Block>)> {
        let probe = parent.replaced(site, &(Expr::parameter(0.0) + old.expr.clone()));
        let Linearised { mut residual, mut columns } =
            Objective::new(&probe, self.context.space.sample, self.context.loss)
                .linearise(probe.parameters())?;
        let adjoint = columns.remove(parent.parameters_before(site));
        if without_old {
            for (residual, given_back) in residual.iter_mut().zip(times(&adjoint, &old.values)) {
                residual.iter_mut().zip(given_back.iter()).for_each(|(value, more)| *value += more);
            }
            // The constants of the same term would only bring the old value back.
            let term = parent
                .terms(parent.root())
                .into_iter()
                .filter(|&term| term >= site && parent.span(term).contains(&site))
                .min();
            let term = term.unwrap_or(site);
            let first = parent.parameters_before(term);
            columns.drain(first..first + parent.subtree(term).parameters().len());
        }
        Some((Screen::new(residual, columns), adjoint))
    }

    /// A factor that is about `1 + coefficient·found` where that is near 1.
    fn bend(&self, found: Expr, coefficient: f64, rng: &mut Rng) -> Option<Expr> {
        let largest =
            self.context.space.values(&found).into_iter().fold(0.0, |most, v| v.abs().max(most));
        let one = || Expr::integer(1);
        let halves = *[2, 2, -2, -2, -2, -2, 1, 1, -1, -1, 4, -4, 0, 0].choose(rng)?;
        let exponent = if halves == 0 { 1.0 } else { 0.5 * halves as f64 };
        let mut slope = coefficient / exponent;
        // Start gently, and where there is no pole in the way, sometimes far out.
        slope = slope.clamp(-0.5 / largest, 0.5 / largest);
        if rng.random_bool(0.3) && self.context.space.algebra.is_never_negative(&found) {
            slope = rng.random_range(0.0..2.0_f64).exp() / largest
                * if halves == 0 { slope.signum() } else { 1.0 };
        }
        let change = Expr::parameter(slope) * found;
        Some(match halves {
            0 => change.unary(Unary::Exp),
            2 => one() + change,
            -2 => power(one() + change, -1),
            _ => (one() + change).binary(Binary::Pow, Exact::new(halves, 2, 0)?.into()),
        })
    }
}
