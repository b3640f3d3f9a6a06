//! What a formula costs before any row is seen.

use super::Scorer;
use super::evidence::NATS_PER_NODE;
use crate::cpu::Objective;
use crate::expr::{Expr, Node};
use crate::linear::Screen;
use crate::search::problem::has_pole;

/// The nats to say which function a node is, beyond those for any node.
const NATS_PER_FUNCTION: f64 = 4.0;
/// Powers beyond this are steep.
const STEEP: f64 = 12.5;
/// About what the [penalty](Scorer::mimic_penalty) for a mimic costs.
const MIMIC_NATS: f64 = 12.0;

impl Scorer<'_> {
    /// The nats to state a formula's tree. Arithmetic is far more common in laws than any function.
    pub(crate) fn structure(&self, expr: &Expr, complexity: usize) -> f64 {
        let which_input = (self.problem.usable.len().max(1) as f64).ln();
        let surcharge = |node: &Node| match node {
            Node::Input(_) => which_input,
            Node::Apply(op) if !op.is_algebraic() => NATS_PER_FUNCTION,
            _ => 0.0,
        };
        NATS_PER_NODE * complexity as f64 + expr.nodes().iter().map(surcharge).sum::<f64>()
    }

    /// What a formula's loss is multiplied by when it is compared with others.
    ///
    /// A steep power mimics an exponential, and the offset of an unshifted input serves as a free
    /// constant. Either saves a node or two, and would hide the natural form that fits as well.
    pub(crate) fn mimic_penalty(&self, expr: &Expr) -> f64 {
        let is_mimic = |(site, node): (usize, &Node)| match node {
            Node::Input(index) => self.problem.shifts.has_copy(*index),
            Node::Exact(exact) => exact.value().abs() > STEEP && expr.is_exponent(site),
            Node::Parameter(index) => {
                expr.parameters()[*index].abs() > STEEP && expr.is_exponent(site)
            }
            Node::Apply(_) => false,
        };
        if expr.nodes().iter().enumerate().any(is_mimic) {
            1.0 + (2.0 * MIMIC_NATS / self.check.evidence.rows).min(1.0)
        } else {
            1.0
        }
    }

    /// What a formula's loss is multiplied by when it is compared with others: 1 if it has no pole.
    ///
    /// Some laws do have one. But a pole can also be put beside a stray row to fit just that row,
    /// so such a formula is judged by how it would predict each row without having seen it, and
    /// must be twice as good as one without.
    pub(crate) fn pole_penalty(&self, expr: &Expr) -> f64 {
        let (sample, loss) = (&self.check.sample, self.problem.loss());
        let linearised = has_pole(expr, sample)
            .then(|| Objective::new(expr, sample, loss).linearise(expr.parameters()));
        linearised
            .flatten()
            .map_or(1.0, |fit| 2.0 * Screen::new(fit.residual, fit.columns).leave_one_out_ratio())
    }
}
