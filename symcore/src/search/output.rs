//! Turns entries of the hall into what the user sees: equations, with their loss on all rows.

use rand::SeedableRng;
use rayon::prelude::*;

use super::Search;
use super::evidence::NATS_PER_NODE;
use super::finish::Finisher;
use super::hall::Entry;
use super::problem::Problem;
use crate::{Cancel, Dataset, Equation, Error, Expr, Front, Member, Rng};

pub(super) struct Output<'a> {
    pub problem: &'a Problem<'a>,
    pub target: &'a str,
}

/// The best entry so far.
pub(super) struct Standing {
    pub source: Expr,
    pub member: Member,
    /// Whether it is exact on all rows, and not only on those of the check.
    pub exact: bool,
}

/// The front of sums whose coefficients were fitted in some other way, scored just as they are.
pub(crate) fn front_of(
    settings: &Search,
    data: &Dataset,
    target: &str,
    formulas: Vec<Expr>,
) -> Result<Front, Error> {
    let (never, mut rng) = (Cancel::new(), Rng::seed_from_u64(settings.seed));
    let problem = &Problem::new(settings, data, target, &mut rng)?;
    let output = Output { problem, target };
    let member = |expr: Expr| {
        let scored = Finisher::thorough(problem, &problem.check, &never).scored(expr.clone())?;
        let (linear, all) = (expr.linear_parameters(), 0..expr.parameters().len());
        let fixed = Vec::from_iter(all.filter(|index| !linear.contains(index)));
        Some(output.member(&Entry::as_it_is(scored), expr, &fixed))
    };
    output.assemble(formulas.into_par_iter().filter_map(member).collect())
}

impl Output<'_> {
    pub(super) fn standing(&self, entry: &Entry) -> Standing {
        let member = self.member(entry, entry.scored.expr.clone(), &[]);
        let exact = entry.exact && self.problem.all.evidence.is_exact(member.loss);
        Standing { source: entry.scored.expr.clone(), member, exact }
    }

    /// Until `cancel` is raised, constants are fitted to any rows that the check did not have.
    pub(super) fn front(&self, entries: Vec<&Entry>, cancel: &Cancel) -> Result<Front, Error> {
        let problem = self.problem;
        let all = Finisher::thorough(problem, &problem.all, cancel);
        let has_more_rows = problem.all.sample.rows() > problem.check.sample.rows();
        let member = |entry: &Entry| {
            let expr = &entry.scored.expr;
            let is_settled = || entry.exact && problem.all.evidence.is_exact(all.loss(expr));
            let refitted = match &problem.form {
                _ if cancel.is_cancelled() => None,
                // Here the constants are the answer, so they are fitted to the last digit.
                Some(_) => {
                    (!is_settled()).then(|| all.polished(all.fitted_to(expr.clone(), 1e-15).0).0)
                }
                None => (has_more_rows && !is_settled()).then(|| all.fitted(expr.clone()).0),
            };
            self.member(
                entry,
                refitted.filter(|new| problem.meets_demands(new)).unwrap_or(expr.clone()),
                &[],
            )
        };
        self.assemble(entries.into_par_iter().map(member).collect())
    }

    fn assemble(&self, members: Vec<Member>) -> Result<Front, Error> {
        Front::new(members, self.problem.all.evidence.floor)
            .ok_or_else(|| Error::NoFormula(self.target.to_owned()))
    }

    fn member(&self, entry: &Entry, shifted: Expr, fixed: &[usize]) -> Member {
        let (problem, never) = (self.problem, Cancel::new());
        let (all, evidence) =
            (Finisher::thorough(problem, &problem.all, &never), &problem.all.evidence);
        let (mut loss, mut complexity) = (all.loss(&shifted), entry.scored.complexity);
        let mut expr = problem.shifts.written_out(&shifted).into_owned();
        // A shift may merge with another constant, unless that loses too many digits.
        if expr != shifted
            && let Some(merged) = problem.algebra().shortest(&expr, 2)
            && let Some(size) = problem.complexity(&merged).filter(|size| *size < complexity)
            && let merged_loss = all.loss(&merged)
            && evidence.excess(merged_loss) <= (1.0 + 1e-6) * evidence.excess(loss)
            && problem.meets_demands(&merged)
        {
            (expr, loss, complexity) = (merged, merged_loss, size);
        }
        let saved = NATS_PER_NODE * (entry.scored.complexity - complexity) as f64;
        let length = entry.length(problem, &problem.all, loss) - saved;
        let constants = problem.constants(&expr, loss, fixed);
        let shown = if problem.form.is_some() { expr.with_plain_signs() } else { expr };
        let shown = problem.settings.loss.link().around(shown);
        let equation = Equation::new(self.target, shown, problem.data.schema().clone());
        Member { constants, ..Member::new(equation, complexity, loss, length) }
    }
}
