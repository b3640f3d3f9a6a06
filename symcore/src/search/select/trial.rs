//! A candidate's way into the hall of fame.

use serde::{Deserialize, Serialize};

use crate::expr::{Expr, Node};
use crate::search::problem::Problem;
use crate::search::refine::{CLOSE, ROUGH, Refiner};
use crate::search::score::{Scored, rarity};

/// A formula this many nats behind another may still end up ahead of it, or be its alternative.
pub(super) const NEAR_MISS: f64 = 4.5;
/// How hard to look for shorter bracketings of a formula, and of one that is exact.
const PATIENCE: usize = 1;
const EXACT_PATIENCE: usize = 12;

/// A candidate that has been fitted on many rows, but not refined.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub size: usize,
    /// The nats for its errors and its rare parts, and its rough description length.
    pub errors: f64,
    pub length: f64,
    pub(super) fitted: Expr,
    /// Whether it breaks a constraint, and so only serves to say what that costs.
    pub is_refused: bool,
    /// As its island left it.
    original: Expr,
}

impl Trial {
    pub(crate) fn new(refiner: Refiner, candidate: &Expr) -> Option<Self> {
        let problem = refiner.problem();
        let original = problem.repaired(with_free_numbers(problem, candidate))?;
        let size = problem.complexity(&original).filter(|_| !refiner.cancel.is_cancelled())?;
        let (fitted, rows, loss, further_constants) = if refiner.rows.groups.is_empty() {
            let (fitted, rows) = refiner.quick().alternated(original.clone(), ROUGH)?;
            let loss = refiner.scorer.loss(&fitted, &rows);
            (fitted, rows, loss, 0)
        } else {
            let family = refiner.quick().apart(&original);
            let rows = refiner.rows.weighed_for(&family)?;
            let family = refiner.on(&rows).quick().with_restarts(family);
            let loss = family.loss(&rows.groups, problem.loss());
            (family.first().clone(), rows, loss, family.further_constants())
        };
        let errors = rows.evidence.errors(rows.evidence.excess(loss)) + rarity(problem, &fitted);
        let length = refiner.scorer.rough_length(&fitted, &rows, loss) + further_constants as f64;
        let is_refused = !problem.meets_constraints(&fitted);
        loss.is_finite().then_some(Self { size, errors, length, fitted, is_refused, original })
    }

    /// For a formula that is to be refined however well it fits.
    pub(crate) fn as_it_is(problem: &Problem, expr: Expr) -> Option<Self> {
        let fitted = problem.repaired(expr)?;
        Some(Self {
            size: 0,
            errors: 0.0,
            length: 0.0,
            is_refused: false,
            original: fitted.clone(),
            fitted,
        })
    }

    /// The refined formula, and any less trimmed ones that the rows allow as well.
    pub(crate) fn refined(&self, refiner: Refiner) -> Vec<Scored> {
        let mut found = if refiner.rows.groups.is_empty() {
            self.alone(refiner)
        } else {
            Vec::from_iter(self.pooled(refiner))
        };
        // With nearly a constant for each row, a formula can pass through any rows at all.
        let most = refiner.problem().bounds().len() * refiner.rows.groups.len().max(1)
            + (2 * refiner.rows.sample.rows() / 3).max(2);
        found.retain(|own| own.constants() <= most);
        // The best constant is the mean, however near that is to 0.
        found.retain(|own| own.exact || own.expr != Expr::integer(0));
        found
    }

    fn pooled(&self, refiner: Refiner) -> Option<Scored> {
        refiner.settled(refiner.apart(&self.fitted), |refiner, family| {
            Some(refiner.refined(refiner.pooled(family.first())?, PATIENCE))
        })
    }

    fn alone(&self, refiner: Refiner) -> Vec<Scored> {
        let (scorer, mut found) = (refiner.scorer, Vec::new());
        let mut exact = Self::exact(refiner, self.original.clone());
        if exact.is_none() {
            found = Self::inexact(refiner, self.fitted.clone()).unwrap_or_default();
            // A close fit may show it to be exact after all.
            let is_close = |own: &&Scored| {
                scorer.relative.evidence.is_exact(scorer.loss(&own.expr, &scorer.relative))
            };
            exact = found
                .last()
                .filter(is_close)
                .and_then(|own| Self::exact(refiner, own.expr.clone()));
        }
        if let Some(expr) = exact {
            found = Vec::from_iter(scorer.exact(expr, refiner.rows));
        }
        found
    }

    fn inexact(refiner: Refiner, expr: Expr) -> Option<Vec<Scored>> {
        let (scorer, problem) = (refiner.scorer, refiner.problem());
        let (expr, rows) = refiner.fitted_with_noise(expr, CLOSE)?;
        let start = scorer.scored(expr, &rows)?;
        let refined = refiner.on(&rows).refined(start.clone(), PATIENCE);
        if refined.expr.parameters().len() == start.expr.parameters().len() {
            return Some(Vec::from_iter(scorer.inexact(refined.expr, &rows)));
        }
        let tied = (start.length < refined.length + 2.0 * NEAR_MISS)
            .then(|| refiner.on(&rows).tied(&start));
        let near = tied
            .flatten()
            .into_iter()
            .chain([start])
            .filter(|own| own.length < refined.length + NEAR_MISS);
        let near = near.filter_map(|own| {
            problem.each_part(&own.expr, |part| problem.algebra().shortest(part, PATIENCE))
        });
        let whole_score = |expr: Expr| {
            let (expr, rows) = refiner.fitted_with_noise(expr, CLOSE)?;
            scorer.inexact(expr, &rows)
        };
        Some(near.chain([refined.expr.clone()]).filter_map(whole_score).collect())
    }

    /// The refined formula, if it fits every row down to its rounding, the smallest rows included.
    fn exact(refiner: Refiner, expr: Expr) -> Option<Expr> {
        let relative = refiner.on(&refiner.scorer.relative);
        let evidence = &relative.rows.evidence;
        let spread = relative.rows.sample.mean(|y| y * y);
        let (expr, loss) = relative.capped(1).fitted(expr);
        // A candidate that is still a thousandth off will not become exact.
        if loss - evidence.floor > (1e-6 * spread).max(evidence.resolution) {
            return None;
        }

        // With a constant for each row it is sure to, however simple they turn out.
        if expr.parameters().len() >= relative.rows.sample.rows() {
            return None;
        }
        let mut refined = relative.refined(relative.scored(relative.fitted(expr).0)?, PATIENCE);
        if evidence.is_exact(refined.loss) {
            refined = relative.with_short_decimals(relative.refined(refined, EXACT_PATIENCE));
        }
        evidence.is_exact(refined.loss).then_some(refined.expr)
    }
}

/// A simple number must earn its place by being fitted and then snapped, not by luck. A formula
/// with no number at all is left for the short end of the front.
fn with_free_numbers(problem: &Problem, expr: &Expr) -> Expr {
    let is_number = |(site, node): (usize, &Node)| {
        matches!(node, Node::Exact(_) | Node::Parameter(_)) && !expr.is_exponent(site)
    };
    let loosened = || problem.each_part(expr, |part| problem.algebra().loosened(part));
    let freed = expr.nodes().iter().enumerate().any(is_number).then(loosened).flatten();
    freed.filter(|freed| problem.complexity(freed).is_some()).unwrap_or_else(|| expr.clone())
}
