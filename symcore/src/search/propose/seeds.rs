//! The formulas that the hall of fame starts with, however soon the search is cut short.

use rayon::prelude::*;

use super::seen::{Recent, shape_hash};
use crate::algebra::Algebra;
use crate::data::{DataError, range};
use crate::equation::Equation;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::loss::Link;
use crate::numbers::Rng;
use crate::operator::{Binary, Unary};
use crate::search::problem::{Problem, few_rows};
use crate::search::refine::Refiner;
use crate::search::score::Rows;

const FEW_ROWS: usize = 512;
const NEARLY_FLAT: f64 = 1e-3;

/// The mean, and each input alone.
pub(crate) fn leaves(problem: &Problem) -> Vec<Expr> {
    let mean = problem.loss().link().invert(problem.check.mean(|y| y));
    // Through a link, targets that are all 0 have no finite mean.
    let constant = Expr::parameter(if mean.is_finite() { mean } else { 40f64.copysign(mean) });
    let inputs = problem.usable.iter().filter(|input| !problem.shifts.copies().contains(input));
    [constant].into_iter().chain(inputs.copied().map(Expr::input)).collect()
}

/// A linear map that is clipped to the range of the target, and one that bends towards its ends.
/// Moves would seldom build either, since each needs all of its terms at once.
pub(crate) fn saturating(problem: &Problem) -> Vec<Expr> {
    let (low, high) = range(problem.check.target());
    let (middle, reach) = (low.midpoint(high), (high - low) / 2.0);
    let columns = Vec::from_iter(problem.check.inputs());
    // It is nearly flat, so the first step of its fit is the regression on all rows.
    let linear = |offset: f64, size: f64| {
        let inputs = problem.usable.iter().filter(|own| !problem.shifts.copies().contains(own));
        inputs.fold(Expr::parameter(offset), |sum, &input| {
            let (least, most) = range(columns[input]);
            let largest = least.abs().max(most.abs());
            sum + Expr::parameter(NEARLY_FLAT * size / largest) * Expr::input(input)
        })
    };
    let plain = linear(middle + NEARLY_FLAT * reach, reach);
    let clipped = plain
        .clone()
        .binary(Binary::Max, Expr::parameter(low))
        .binary(Binary::Min, Expr::parameter(high));
    let bent = Expr::parameter(middle)
        + Expr::parameter(reach) * linear(NEARLY_FLAT, 1.0).unary(Unary::Tanh);
    let is_allowed =
        |seed: &Expr| problem.loss().link() == Link::Identity && problem.complexity(seed).is_some();
    let mut seeds = Vec::from_iter([clipped, bent].into_iter().filter(is_allowed));
    // Either can imitate the plain map, and must not be found before it.
    seeds.extend((!seeds.is_empty()).then_some(plain));
    seeds
}

/// The user's guesses for this target, in the inputs of the data and inside the link.
pub(crate) fn renumbered(problem: &Problem, guesses: &[Equation]) -> Result<Vec<Expr>, DataError> {
    let is_only_target = problem.data.targets().names().len() == 1;
    let in_data = |guess: &Equation| {
        let mut inputs = vec![Expr::integer(0); guess.inputs().len()];
        for input in guess.expr().inputs() {
            inputs[input] = Expr::input(problem.data.schema().position(&guess.inputs()[input])?);
        }
        Ok(problem.loss().link().inside(guess.expr().composed(&inputs)))
    };
    guesses
        .iter()
        .filter(|guess| is_only_target || guess.target() == problem.target)
        .map(|guess| in_data(guess).or_else(|_: DataError| in_data(&guess.written_out())))
        .collect()
}

/// What is left of the formulas as the part that matters least is cut away, again and again.
pub(crate) fn pruned(refiner: Refiner, formulas: &[Expr], rng: &mut Rng) -> Vec<Expr> {
    let (problem, cancel) = (refiner.problem(), refiner.cancel);
    let rows = Rows::new(problem, few_rows(&problem.check, FEW_ROWS, rng));
    let refiner = refiner.on(&rows).quick();
    // A formula may be beyond the limits until enough of it has gone.
    let grammar = Grammar::new(problem.grammar.operators().cloned()).max_size(usize::MAX);
    let algebra = Algebra { grammar: &grammar, ..problem.algebra() };
    let fitted = |expr: &Expr, shorter_than: usize| {
        let loose = [algebra.loosened(expr), algebra.merged(expr)].into_iter().flatten();
        let (expr, loss) =
            refiner.fitted(loose.into_iter().find(|e| e.nodes().len() < shorter_than)?);
        loss.is_finite().then(|| (refiner.scorer.rough_length(&expr, &rows, loss), expr))
    };
    let (mut found, mut seen) = (Vec::new(), Recent::default());
    for formula in formulas {
        let mut next = fitted(formula, usize::MAX);
        while let Some((_, expr)) = next.filter(|(_, expr)| seen.insert(shape_hash(expr, 2))) {
            let sites = (0..=expr.root()).into_par_iter().filter(|_| !cancel.is_cancelled());
            let cuts = sites.flat_map_iter(|site| {
                let (expr, constant) = (&expr, Expr::parameter(1.0));
                let parts = expr.arguments(site).into_iter().map(|part| expr.subtree(part));
                parts.chain([constant]).map(move |part| expr.replaced(site, &part))
            });
            let cuts: Vec<_> = cuts.filter_map(|cut| fitted(&cut, expr.nodes().len())).collect();
            next = cuts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
            found.push(expr);
        }
    }
    found
}
