//! A candidate's way into the hall of fame.

use serde::{Deserialize, Serialize};

use crate::expr::{Expr, Node};
use crate::search::problem::Problem;
use crate::search::refine::Refiner;
use crate::search::score::Scored;

/// How hard to look for shorter bracketings of a formula, and of one that is exact.
const PATIENCE: usize = 1;
const EXACT_PATIENCE: usize = 12;

/// A candidate that has been fitted on many rows, but not refined.
#[derive(Serialize, Deserialize)]
pub(crate) struct Trial {
    pub size: usize,
    pub loss: f64,
    fitted: Expr,
    /// As its island left it.
    original: Expr,
}

impl Trial {
    pub(crate) fn new(refiner: Refiner, candidate: &Expr) -> Option<Self> {
        let problem = refiner.problem();
        let original = problem.repaired(with_free_numbers(problem, candidate))?;
        let size = problem.complexity(&original).filter(|_| !refiner.cancel.is_cancelled())?;
        let (fitted, loss) = refiner.quick().fitted(original.clone());
        let floor = refiner.rows.evidence.floor;
        let loss = floor + (loss - floor) * refiner.scorer.mimic_penalty(&fitted);
        let is_sound = loss.is_finite() && problem.meets_constraints(&fitted);
        is_sound.then_some(Self { size, loss, fitted, original })
    }

    /// For a formula that is to be refined however well it fits.
    pub(crate) fn as_it_is(problem: &Problem, expr: Expr) -> Option<Self> {
        let fitted = problem.repaired(expr)?;
        Some(Self { size: 0, loss: 0.0, original: fitted.clone(), fitted })
    }

    pub(crate) fn refined(&self, refiner: Refiner) -> Option<Scored> {
        let exact = Self::exact(refiner, self.original.clone());
        let is_exact = exact.is_some();
        let scored = match exact {
            Some(expr) => refiner.scored(expr)?,
            None => refiner.refined(refiner.fitted(self.fitted.clone()).0, PATIENCE)?,
        };
        // With nearly a constant for each row, a formula can pass through any rows at all.
        let searched = scored.expr.parameters().len() - refiner.problem().bounds().len();
        let is_supported = searched <= (2 * refiner.rows.sample.rows() / 3).max(2);
        is_supported.then(|| refiner.scorer.penalised(scored, is_exact))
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

        let mut refined = relative.refined(relative.fitted(expr).0, PATIENCE)?;
        if evidence.is_exact(refined.loss) {
            refined = relative.with_short_decimals(relative.refined(refined.expr, EXACT_PATIENCE)?);
        }
        let interpolates = refined.expr.parameters().len() >= relative.rows.sample.rows();
        (evidence.is_exact(refined.loss) && !interpolates).then_some(refined.expr)
    }
}

/// A simple number must earn its place by being fitted and then snapped, not by luck.
fn with_free_numbers(problem: &Problem, expr: &Expr) -> Expr {
    let freed = |part: &Expr| {
        let mut freed = part.clone();
        for (site, node) in
            part.nodes().iter().enumerate().filter(|(site, _)| !part.is_exponent(*site))
        {
            // A 1 is there to fix the scale of a sum.
            if let Node::Exact(exact) = node
                && exact.value().abs() != 1.0
            {
                freed = freed.replaced(site, &Expr::parameter(exact.value()));
            }
        }
        Some(freed)
    };
    let freed = problem.each_part(expr, freed).filter(|freed| problem.complexity(freed).is_some());
    freed.unwrap_or_else(|| expr.clone())
}
