//! Tables that have no law.
//!
//! A formula that leaves much unexplained is only an approximation, and its errors are no noise.
//! Their likelihood then overrates an odd formula that happens to pass through a few rows. So
//! shapes cost more there, and a [regression](super::regression) can compete.

use super::Scorer;
use super::evidence::Evidence;
use super::prior::shape_nats;
use crate::expr::Expr;

/// The shares of the loss that a formula leaves unexplained, between which it becomes clear that
/// the table has no law.
const LAWFUL_SHARE: f64 = 0.01;
pub(super) const LAWLESS_SHARE: f64 = 0.1;

impl Scorer<'_> {
    /// From 0, if a formula with this loss leaves as little unexplained as a law does, to 1.
    pub(crate) fn lawlessness(&self, evidence: &Evidence, loss: f64) -> f64 {
        let unexplained = evidence.excess(loss) / evidence.spread;
        let share = (unexplained / LAWFUL_SHARE).ln() / (LAWLESS_SHARE / LAWFUL_SHARE).ln();
        if self.problem.may_have_no_law && share > 0.0 { share.min(1.0) } else { 0.0 }
    }

    /// What a shape costs beyond its prior: as much again, where there clearly is no law.
    pub(super) fn oddness(&self, expr: &Expr, complexity: usize, lawlessness: f64) -> f64 {
        if lawlessness > 0.0 {
            lawlessness * shape_nats(&self.problem, expr, complexity)
        } else {
            0.0
        }
    }
}

impl Evidence {
    /// Whether a loss leaves as little unexplained as a law does.
    pub(crate) fn is_lawful(&self, loss: f64) -> bool {
        self.excess(loss) < LAWFUL_SHARE * self.spread
    }
}
