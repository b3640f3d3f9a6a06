//! Compares the leaders of islands on the rows that they share, before any is tried on many rows.

use serde::{Deserialize, Serialize};

use super::minibatch::Residuals;
use crate::expr::Expr;

/// A formula this many nats behind on a few rows will hardly be ahead on many.
const OUTCLASSED: f64 = 8.0;

/// A formula that no simpler one on its island beats.
#[derive(Serialize, Deserialize)]
pub(crate) struct Leader {
    /// In the inputs of the hall.
    pub expr: Expr,
    pub(super) size: usize,
    pub(super) residuals: Residuals,
    /// For its errors on the minibatch, and its rare parts.
    pub(super) nats: f64,
    /// Its rough description length there.
    pub(super) length: f64,
}

/// The leaders of one archipelago that none of at most their size outclasses: those that may be the
/// best of all, and the others.
pub(crate) fn finalists(mut leaders: Vec<Leader>) -> [Vec<Expr>; 2] {
    let kind = |leader: &Leader| usize::from(leader.residuals == Residuals::Relative);
    let [mut least, mut shortest] = [[f64::INFINITY; 2]; 2];
    leaders.sort_by(|a, b| a.size.cmp(&b.size).then(a.nats.total_cmp(&b.nats)));
    leaders.retain(|own| {
        least[kind(own)] = least[kind(own)].min(own.nats);
        shortest[kind(own)] = shortest[kind(own)].min(own.length);
        own.nats < least[kind(own)] + OUTCLASSED
    });
    let behind = |own: &Leader| own.length - shortest[kind(own)];
    leaders.sort_by(|a, b| behind(a).total_cmp(&behind(b)));
    let (best, others) = leaders.into_iter().partition(|own| behind(own) < OUTCLASSED);
    [best, others].map(|leaders: Vec<Leader>| leaders.into_iter().map(|own| own.expr).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_formula_that_is_no_longer_and_weighs_the_rows_alike_outclasses_another() {
        use Residuals::{Plain, Relative};
        let entrants = [
            (5, Plain, 50.0),
            (5, Plain, 45.0),
            (7, Plain, 60.0),
            (9, Plain, 0.0),
            (11, Relative, 70.0),
        ];
        let leader = |(input, (size, residuals, nats))| {
            let length = nats + size as f64;
            Leader { expr: Expr::input(input), size, residuals, nats, length }
        };
        let kept = finalists(entrants.into_iter().enumerate().map(leader).collect());
        let names = kept.map(|all| Vec::from_iter(all.iter().flat_map(Expr::inputs)));
        assert_eq!(names, [[3, 4], [1, 0]]);
    }
}
