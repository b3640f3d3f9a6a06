//! Where in a formula a move is made.

use rand::RngExt;

use crate::expr::Expr;
use crate::numbers::Rng;

/// A random site that is not an exponent.
pub(super) fn random_site(expr: &Expr, rng: &mut Rng) -> usize {
    random_site_under(expr, expr.root(), rng)
}

/// The same within the subtree at `top`.
pub(super) fn random_site_under(expr: &Expr, top: usize, rng: &mut Rng) -> usize {
    let site = rng.random_range(expr.span(top));
    if site < top && expr.is_exponent(site) && expr.nodes()[site].arity() == 0 {
        site + 1
    } else {
        site
    }
}
