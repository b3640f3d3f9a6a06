//! Turns entries of the hall into what the user sees: equations, with their loss on all rows.

use std::sync::Arc;

use rayon::prelude::*;

use super::evidence::NATS_PER_NODE;
use super::finish::Finisher;
use super::hall::Entry;
use super::problem::Problem;
use crate::{Cancel, Equation, Error, Expr, Front, Member};

pub(super) struct Output<'a> {
    pub target: &'a str,
    pub inputs: Arc<[String]>,
}

/// The best entry so far.
pub(super) struct Standing {
    pub source: Expr,
    pub member: Member,
    /// Whether it is exact on all rows, and not only on those of the check.
    pub exact: bool,
}

impl Output<'_> {
    pub(super) fn standing(&self, problem: &Problem, entry: &Entry) -> Standing {
        let member = self.member(problem, entry, entry.scored.expr.clone());
        let exact = entry.exact && problem.all.evidence.is_exact(member.loss);
        Standing { source: entry.scored.expr.clone(), member, exact }
    }

    /// Until `cancel` is raised, constants are fitted to any rows that the check did not have.
    pub(super) fn front(
        &self,
        problem: &Problem,
        entries: Vec<&Entry>,
        cancel: &Cancel,
    ) -> Result<Front, Error> {
        let all = Finisher::thorough(problem, &problem.all, cancel);
        let has_more_rows = problem.all.sample.rows() > problem.check.sample.rows();
        let member = |entry: &Entry| {
            let expr = entry.scored.expr.clone();
            let is_settled = || entry.exact && problem.all.evidence.is_exact(all.loss(&expr));
            let refit = has_more_rows && !cancel.is_cancelled() && !is_settled();
            self.member(problem, entry, if refit { all.fitted(expr).0 } else { expr })
        };
        let members = entries.into_par_iter().map(member).collect();
        Front::new(members, problem.all.evidence.floor)
            .ok_or_else(|| Error::NoFormula(self.target.to_owned()))
    }

    fn member(&self, problem: &Problem, entry: &Entry, mut expr: Expr) -> Member {
        let (never, evidence) = (Cancel::new(), &problem.all.evidence);
        let all = Finisher::thorough(problem, &problem.all, &never);
        let (mut loss, mut complexity) = (all.loss(&expr), entry.scored.complexity);
        if let Some(written_out) = problem.shifts.written_out(&expr) {
            expr = written_out;
            // The shift may merge with another constant, unless that loses too many digits.
            if let Some(merged) = problem.algebra().shortest(&expr, 2)
                && let Some(size) = problem.complexity(&merged).filter(|size| *size < complexity)
                && let merged_loss = all.loss(&merged)
                && evidence.excess(merged_loss) <= (1.0 + 1e-6) * evidence.excess(loss)
            {
                (expr, loss, complexity) = (merged, merged_loss, size);
            }
        }
        let saved = NATS_PER_NODE * (entry.scored.complexity - complexity) as f64;
        let length = entry.length(problem, &problem.all, loss) - saved;
        let expr = problem.settings.loss.link().around(expr);
        Member::new(Equation::new(self.target, expr, self.inputs.clone()), complexity, loss, length)
    }
}
