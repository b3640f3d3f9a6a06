//! Decides which constants the groups share. Sharing is tried like a snap, and kept if it shortens
//! the description.

use super::{CLOSE, Refiner};
use crate::expr::{Expr, Node};
use crate::search::score::{Family, Scored};

/// Sharing is not tried where it would cost more than this for each group.
const HOPELESS_NATS: f64 = 20.0;
const MOST_ATTEMPTS: usize = 2;

/// A constant that varies, and what it would be if it were shared.
struct Sharing {
    constant: usize,
    value: f64,
    /// By how much the loss would rise, by its quadratic model.
    rise: f64,
}

impl Refiner<'_> {
    /// The best family of this formula, in any spelling that lets it share more.
    pub(crate) fn pooled(&self, expr: &Expr) -> Option<Scored> {
        let plain = self.shared(self.apart(expr))?;
        let factored = plain
            .family
            .as_ref()
            .and_then(|family| self.shared(self.apart(&self.factored(family)?)));
        Some(factored.filter(|own| own.length < plain.length).unwrap_or(plain))
    }

    /// Shares one constant after another, for as long as that shortens the description.
    pub(crate) fn shared(&self, family: Family) -> Option<Scored> {
        let scored =
            |family: Family| self.scorer.family(self.together(family, CLOSE).family, self.rows);
        let mut best = scored(family)?;
        while let Some(family) = best.family.as_ref().filter(|_| !self.cancel.is_cancelled()) {
            let attempts = self.sharings(family, best.loss).into_iter().take(MOST_ATTEMPTS);
            let mut attempts =
                attempts.filter_map(|sharing| scored(self.with_shared(family, &sharing)));
            let Some(next) = attempts.find(|next| next.length < best.length) else { break };
            best = next;
        }
        Some(best)
    }

    /// Those that are worth a try, the likeliest first.
    fn sharings(&self, family: &Family, loss: f64) -> Vec<Sharing> {
        let (problem, groups, evidence) = (self.problem(), &self.rows.groups, &self.rows.evidence);
        let (joint, all) = (
            family.joint(problem, &self.rows.parts(), problem.loss()),
            Vec::from_iter(0..family.own.len()),
        );
        let covariances = Vec::from_iter(joint.own_models().map(|model| model.inverse(&all)));
        let sharing = |(place, &constant): (usize, &usize)| {
            let estimates = family.formulas.iter().zip(&covariances).map(|(expr, covariance)| {
                let precision =
                    Some(covariance[place][place].recip()).filter(|own| own.is_finite());
                (expr.parameters()[constant], precision.unwrap_or(f64::MIN_POSITIVE))
            });
            let total: f64 = estimates.clone().map(|(_, precision)| precision).sum();
            let value: f64 =
                estimates.clone().map(|(own, precision)| own * (precision / total)).sum();
            let rise = estimates.map(|(own, precision)| precision * (own - value).powi(2)).sum();
            Sharing { constant, value, rise }
        };
        let nats = |loss: f64| evidence.errors(evidence.excess(loss));
        let is_worth_a_try = |own: &Sharing| {
            !self.must_vary(own.constant)
                && nats(loss + own.rise) - nats(loss) < HOPELESS_NATS * groups.len() as f64
        };
        let mut sharings =
            Vec::from_iter(family.own.iter().enumerate().map(sharing).filter(is_worth_a_try));
        sharings.sort_by(|a, b| a.rise.total_cmp(&b.rise));
        sharings
    }

    fn with_shared(&self, family: &Family, sharing: &Sharing) -> Family {
        let mut family = family.clone();
        family.own.retain(|own| *own != sharing.constant);
        family
            .formulas
            .iter_mut()
            .for_each(|expr| expr.parameters_mut()[sharing.constant] = sharing.value);
        self.with_restarts(family)
    }

    /// With one coefficient taken out of all the terms whose coefficients vary, since their ratios
    /// may not.
    fn factored(&self, family: &Family) -> Option<Expr> {
        let (problem, expr) = (self.problem(), family.first());
        let linear = expr.linear_parameters();
        let varying = Vec::from_iter(linear.iter().copied().filter(|own| family.own.contains(own)));
        let (&[pivot, _, ..], None) = (&varying[..], &problem.form) else { return None };
        let scale = expr.parameters()[pivot];
        let with_varying = |coefficient: &dyn Fn(usize) -> Expr| {
            expr.with_leaves(|leaf| match leaf {
                Node::Parameter(index) if varying.contains(index) => Some(coefficient(*index)),
                _ => None,
            })
        };
        let rest = problem.algebra().merged(&with_varying(&|_| Expr::integer(0)))?;
        let ratio = |index: usize| {
            if index == pivot {
                Expr::integer(1)
            } else {
                Expr::parameter(expr.parameters()[index] / scale)
            }
        };
        let factored = Expr::parameter(scale)
            * problem.algebra().merged(&(with_varying(&ratio) - rest.clone()))?;
        Some(if rest == Expr::integer(0) { factored } else { factored + rest })
    }
}
