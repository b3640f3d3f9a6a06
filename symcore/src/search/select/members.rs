//! Turns formulas into what the user sees: equations, with their loss on all rows.

use rayon::prelude::*;

use crate::equation::Equation;
use crate::error::Error;
use crate::expr::Expr;
use crate::front::{Front, Member};
use crate::search::refine::{Refiner, listed_constants};
use crate::search::score::{Scored, Scorer};

/// The front of sums whose coefficients were fitted in some other way, scored just as they are.
pub(crate) fn front_of(scorer: &Scorer, formulas: Vec<Expr>) -> Result<Front, Error> {
    let member = |expr: Expr| {
        let scored = scorer.scored(expr.clone(), &scorer.check)?;
        let (linear, all) = (expr.linear_parameters(), 0..expr.parameters().len());
        let fixed = Vec::from_iter(all.filter(|index| !linear.contains(index)));
        Some(member_with(scorer, &scored, expr, &fixed))
    };
    assembled(scorer, formulas.into_par_iter().filter_map(member).collect())
}

pub(crate) fn member(scorer: &Scorer, scored: &Scored) -> Member {
    member_with(scorer, scored, scored.expr.clone(), &[])
}

/// Unless it is cancelled, constants are fitted to any rows that the check did not have.
pub(crate) fn refitted_front(refiner: Refiner, entries: Vec<&Scored>) -> Result<Front, Error> {
    let (scorer, problem) = (refiner.scorer, refiner.problem());
    let all = refiner.on(&scorer.all);
    let has_more_rows = scorer.all.sample.rows() > scorer.check.sample.rows();
    let member = |entry: &Scored| {
        let expr = &entry.expr;
        let is_settled = || entry.exact && scorer.all.evidence.is_exact(all.loss(expr));
        let refitted = match &problem.form {
            _ if refiner.cancel.is_cancelled() => None,
            // Here the constants are the answer, so they are fitted to the last digit.
            Some(_) => {
                (!is_settled()).then(|| all.polished(all.fitted_to(expr.clone(), 1e-15).0).0)
            }
            None => (has_more_rows && !is_settled()).then(|| all.fitted(expr.clone()).0),
        };
        let expr = refitted.filter(|new| problem.meets_constraints(new)).unwrap_or(expr.clone());
        member_with(scorer, entry, expr, &[])
    };
    assembled(scorer, entries.into_par_iter().map(member).collect())
}

fn assembled(scorer: &Scorer, members: Vec<Member>) -> Result<Front, Error> {
    Front::new(members, scorer.all.evidence.floor)
        .ok_or_else(|| Error::NoFormula(scorer.problem.target.to_owned()))
}

fn member_with(scorer: &Scorer, entry: &Scored, shifted: Expr, fixed: &[usize]) -> Member {
    let (problem, evidence) = (&scorer.problem, &scorer.all.evidence);
    let (mut loss, mut complexity) = (scorer.loss(&shifted, &scorer.all), entry.complexity);
    let mut expr = problem.shifts.written_out(&shifted).into_owned();
    // A shift may merge with another constant, unless that loses too many digits.
    if expr != shifted
        && let Some(merged) = problem.algebra().shortest(&expr, 2)
        && let Some(size) = problem.complexity(&merged).filter(|size| *size < complexity)
        && let merged_loss = scorer.loss(&merged, &scorer.all)
        && evidence.excess(merged_loss) <= (1.0 + 1e-6) * evidence.excess(loss)
        && problem.meets_constraints(&merged)
    {
        (expr, loss, complexity) = (merged, merged_loss, size);
    }
    let length = scorer.final_length(entry, loss, complexity);
    let constants = listed_constants(scorer, &expr, loss, fixed);
    let shown = if problem.form.is_some() { expr.with_plain_signs() } else { expr };
    let shown = problem.loss().link().around(shown);
    let equation = Equation::new(problem.target, shown, problem.data.schema().clone());
    Member { constants, ..Member::new(equation, complexity, loss, length) }
}
