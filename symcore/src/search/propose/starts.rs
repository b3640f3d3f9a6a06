//! Starting values for the constants of a template.

use std::f64::consts::{LN_10, TAU};

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::features::{bump, waves};
use crate::backend::Job;
use crate::cpu;
use crate::data::{Source, range};
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::operator::{Op, Unary};
use crate::search::problem::{Problem, few_rows};
use crate::search::refine::Refiner;
use crate::search::score::Rows;
use crate::template::{Effort, Filling, Form};

/// The starting values that are drawn, unless all constants are linear.
const STARTS: usize = 500;
/// At a glance, those for each constant that is not.
const GLANCED_STARTS: usize = 16;
/// Then some constants of the best fits are drawn again, until that has twice failed to help.
const MOST_HOPS: usize = 12;
const FINALISTS: usize = 8;
pub(super) const FEW_ROWS: usize = 512;
/// The nats by which another fit must beat the one from the user's starting values.
pub(super) const HEAD_START: f64 = 1.0;

/// A fit, and the nats that it is ranked by.
type Ranked = (f64, Expr);

/// The template at the user's starting values, or else at 1, with a constant for each part.
pub(super) fn first_start(form: &Form) -> Expr {
    let parts = vec![Expr::parameter(1.0); form.parts.len()];
    let constants = form.constants.iter().zip(&form.bounds);
    let constants =
        constants.map(|(own, range)| own.start.unwrap_or(1f64.clamp(*range.start(), *range.end())));
    form.fill(&Filling { constants: constants.collect(), parts })
}

/// The lowest minima that many starts reach, the best first. Of those that fit equally well only
/// one is kept, unless they differ in a constant that is `telling`.
pub(super) fn minima(refiner: Refiner, form: &Form, telling: &[usize], rng: &mut Rng) -> Vec<Expr> {
    let max_steps = if form.effort == Effort::Glance { 10 } else { 500 };
    let (first, thorough) = (first_start(form), Refiner { max_steps, ..refiner });
    let closely = |expr: Expr| {
        let (expr, rows) = thorough.fitted_with_noise(expr, 1e-3)?;
        let (expr, loss) = match form.effort {
            Effort::Glance => thorough.on(&rows).fitted(expr),
            _ => thorough.on(&rows).polished(expr),
        };
        ranked(expr, loss, &rows)
    };
    let is_given = form.constants.iter().any(|own| own.name.is_some() && own.start.is_some());
    let given =
        closely(first.clone()).map(|(nats, expr)| (nats - HEAD_START * f64::from(is_given), expr));
    let finalists = explored(refiner, form, (&first, telling), rng);
    let mut fits = Vec::from_iter(given);
    fits.par_extend(finalists.into_par_iter().filter_map(|(_, expr)| closely(expr)));
    keep_best(&mut fits, telling);
    fits.into_iter().map(|(_, expr)| expr).collect()
}

fn keep_best(fits: &mut Vec<Ranked>, telling: &[usize]) {
    let is_same = |(nats, expr): &Ranked, (other_nats, other): &Ranked| {
        let is_near = |&index: &usize| {
            let [own, theirs] = [expr, other].map(|own| own.parameters()[index]);
            (own - theirs).abs() <= 0.1 * own.abs()
        };
        nats - other_nats < 0.05 && telling.iter().all(is_near)
    };
    fits.sort_by(|a, b| a.0.total_cmp(&b.0));
    for fit in std::mem::take(fits) {
        if fits.len() < FINALISTS && !fits.iter().any(|better| is_same(&fit, better)) {
            fits.push(fit);
        }
    }
}

/// The best few of many quick fits, which differ from `first` in the template's constants.
fn explored(
    refiner: Refiner,
    form: &Form,
    (first, telling): (&Expr, &[usize]),
    rng: &mut Rng,
) -> Vec<Ranked> {
    let (problem, linear) = (refiner.problem(), first.linear_parameters());
    let open =
        Vec::from_iter((0..form.constants.len()).filter(|&i| form.constants[i].name.is_some()));
    let hard = Vec::from_iter(open.iter().copied().filter(|i| !linear.contains(i)));
    let (count, hops, finalists) = match form.effort {
        Effort::Refit => return Vec::new(),
        Effort::Glance if hard.is_empty() => return Vec::new(),
        Effort::Glance => (GLANCED_STARTS * hard.len(), 0, 1),
        Effort::Thorough if hard.is_empty() => (2 * FINALISTS, 0, FINALISTS),
        Effort::Thorough => (STARTS, MOST_HOPS, FINALISTS),
    };

    let mut few = Rows::new(problem, few_rows(&refiner.rows.sample, FEW_ROWS, rng));
    // A stray row can draw every fit to itself. Some halves of the rows are without it.
    let halves = (0..FINALISTS)
        .filter(|_| refiner.rows.learns_noise() && few.sample.rows() >= 4 * open.len() + 4);
    let halves = Vec::from_iter(
        halves.map(|_| Rows::new(problem, few_rows(&few.sample, few.sample.rows() / 2, rng))),
    );
    if refiner.rows.learns_noise() {
        few = few.learning(problem);
    }
    let quickly = |(place, expr): (usize, Expr)| {
        let rows = halves.get(place / 2 % FINALISTS).filter(|_| place % 2 == 1).unwrap_or(&few);
        let expr = Refiner { rows, max_steps: 40, ..refiner }.fitted(expr).0;
        let rows = few.weighed(&expr)?;
        ranked(expr.clone(), refiner.on(&rows).sure_loss(&expr, &rows.sample), &rows)
    };

    let (mut best, mut failures): (Vec<Ranked>, _) = (Vec::new(), 0);
    for hop in 0..=hops {
        let landmarks = landmarks(refiner, form, best.first().map(|(_, expr)| expr));
        let start = |_| {
            let (mut expr, changed) = match best.choose(rng) {
                Some((_, expr)) => {
                    let changed = rng.random_range(1..=3);
                    (expr.clone(), Vec::from_iter(hard.sample(rng, changed).copied()))
                }
                None => (first.clone(), open.clone()),
            };
            for index in changed {
                let bounds = &form.bounds[index];
                expr.parameters_mut()[index] = match landmarks
                    .choose(rng)
                    .filter(|_| rng.random_bool(0.4))
                {
                    Some(value) => value.clamp(*bounds.start(), *bounds.end()),
                    None => {
                        starting_value(problem, form, index, hop == 0 && rng.random_bool(0.5), rng)
                    }
                };
            }
            expr
        };
        let starts = Vec::from_iter((0..if hop == 0 { count } else { count / 4 }).map(start));
        let before = best.first().map_or(f64::INFINITY, |(nats, _)| *nats);
        best.par_extend(starts.into_par_iter().enumerate().filter_map(quickly));
        keep_best(&mut best, telling);
        failures += usize::from(best.first().is_none_or(|(nats, _)| *nats > before - 0.5));
        if failures == 2 {
            break;
        }
    }
    best.truncate(finalists);
    best
}

/// Signs and whole periods give many equal fits, and the plainest should win.
fn ranked(expr: Expr, loss: f64, rows: &Rows) -> Option<Ranked> {
    let awkward: f64 =
        expr.parameters().iter().map(|v| v.abs().ln_1p() + f64::from(*v < 0.0)).sum();
    let nats = rows.evidence.errors(rows.evidence.excess(loss)) + 1e-3 * awkward;
    (loss.is_finite() && nats.is_finite()).then_some((nats, expr))
}

/// The places, widths, frequencies and periods that stand out in the target, or in a fit's errors.
fn landmarks(refiner: Refiner, form: &Form, fit: Option<&Expr>) -> Vec<f64> {
    let (problem, sample) = (refiner.problem(), &refiner.rows.sample);
    let link = problem.loss().link();
    let values = cpu::evaluate(
        &fit.map_or(Expr::integer(0), |fit| link.around(fit.clone())),
        &sample.inputs,
        sample.rows(),
    );
    let errors = Vec::from_iter(sample.target().iter().zip(values).map(|(y, f)| y - f));
    let has_wave =
        form.operators().any(|op| matches!(op, Op::Unary(Unary::Sin | Unary::Cos | Unary::Tan)));
    let mut inputs = form.inputs();
    inputs.sort_unstable();
    inputs.dedup();
    inputs.retain(|&input| !matches!(problem.data.schema().sources()[input], Source::Level { .. }));
    let mut found = Vec::new();
    for x in inputs.into_iter().map(|input| &sample.inputs[input]) {
        found.extend(bump(x, &errors).into_iter().flat_map(|own| {
            [
                own.centre,
                own.centre,
                own.centre - own.width,
                own.centre + own.width,
                own.width,
                own.width.powi(-2),
            ]
        }));
        let peaks = waves(x, &errors, sample.weights(), if has_wave { sample.rows() } else { 0 });
        found.extend(
            peaks
                .iter()
                .take(3)
                .flat_map(|own| [own.frequency, own.frequency / TAU, TAU / own.frequency]),
        );
    }
    found.retain(|value| value.is_finite());
    found
}

/// A starting value for a constant of the template: the user's if that is `wanted`, or one on the
/// scale of the data or of its reciprocal, since most constants are positions, sizes or rates.
pub(crate) fn starting_value(
    problem: &Problem,
    form: &Form,
    constant: usize,
    wanted: bool,
    rng: &mut Rng,
) -> f64 {
    let bounds = &form.bounds[constant];
    let (low, high) = (*bounds.start(), *bounds.end());
    if let Some(start) = form.constants[constant].start.filter(|_| wanted) {
        return start;
    }
    if *bounds != Job::UNBOUNDED && (high - low).is_finite() && rng.random_bool(0.5) {
        return low + (high - low) * rng.random::<f64>();
    }
    let sample = &problem.check;
    let input = form.inputs().choose(rng).map(|&input| &*sample.inputs[input]);
    let column = input.filter(|_| rng.random_bool(0.8)).unwrap_or(sample.target());
    let (least, most) = range(column);
    let somewhere = column[rng.random_range(0..column.len())];
    let scatter = (LN_10 * rng.random_range(-1.0..1.0_f64)).exp();
    let sign = if rng.random_bool(0.75) { 1.0 } else { -1.0 };
    let value = match rng.random_range(0..6) {
        0 => somewhere,
        1 => sign * scatter,
        2 => sign * scatter * (most - least),
        3 => sign * scatter / somewhere,
        _ => sign * scatter * 6.0 / (most - least),
    };
    if value.is_finite() { value } else { 1.0 }.clamp(low, high)
}
