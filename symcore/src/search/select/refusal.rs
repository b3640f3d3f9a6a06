//! Tells whether a constraint has kept a better formula out.

use super::hall::HallOfFame;
use super::trial::{NEAR_MISS, Trial};
use crate::equation::Equation;
use crate::outcome::Refusal;
use crate::search::refine::Refiner;

/// The hall's refused formula, if it is clearly likelier than the best, judged in the same way.
pub(crate) fn refusal(refiner: Refiner, hall: &HallOfFame) -> Option<Refusal> {
    let (problem, refused) = (refiner.problem(), hall.refused.as_ref()?);
    let best =
        hall.best().filter(|best| !best.exact).and_then(|own| Trial::new(refiner, &own.expr))?;
    let expr = problem.shifts.written_out(&refused.fitted);
    let reason = problem.constraints.broken_by(&expr)?;
    let shortest = problem.each_part(&expr, |part| problem.algebra().shortest(part, 1));
    let expr = problem.loss().link().around(shortest.unwrap_or(expr.into_owned()));
    let equation = Equation::new(problem.target, expr, problem.data.schema().clone());
    let is_better = refused.errors < best.errors && refused.length + NEAR_MISS < best.length;
    is_better.then_some(Refusal { equation, reason })
}
