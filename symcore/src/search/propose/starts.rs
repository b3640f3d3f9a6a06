//! Starting values for the constants of a template.

use std::f64::consts::{LN_10, TAU};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::features::{bump, waves};
use crate::backend::Job;
use crate::cpu;
use crate::data::{Sample, Source, range};
use crate::error::Error;
use crate::expr::Expr;
use crate::loss::Link;
use crate::numbers::Rng;
use crate::operator::{Op, Unary};
use crate::search::problem::{Problem, few_rows};
use crate::search::refine::Refiner;
use crate::search::score::{Family, Rows, Scored};
use crate::settings_error::SettingsError;
use crate::template::{Filling, Form};

/// The starting values that are drawn, unless all constants are linear.
const STARTS: usize = 500;
/// Then some constants of the best fits are drawn again, until that has twice failed to help.
const MOST_HOPS: usize = 12;
const FINALISTS: usize = 8;
const FEW_ROWS: usize = 512;
/// The nats by which another fit must beat the one from the user's starting values.
const HEAD_START: f64 = 1.0;

/// A fit, and the nats that it is ranked by.
type Ranked = (f64, Expr);

/// The template with a constant for each part, fitted from many starting values.
pub(crate) fn fitted_form(
    refiner: Refiner,
    form: &Form,
    rng: &mut Rng,
) -> Result<Option<Expr>, Error> {
    let best = best_fit(refiner, form, rng);
    check_form(refiner.problem(), form, best.as_ref()).map(|()| best)
}

/// The same on rows in groups. It starts from a fit to all of them, and from one to the largest.
pub(crate) fn fitted_family(
    refiner: Refiner,
    form: &Form,
    rng: &mut Rng,
) -> Result<Option<Scored>, Error> {
    let (problem, groups) = (refiner.problem(), &refiner.rows.groups);
    let mut fitted_to =
        |sample: Sample| best_fit(refiner.on(&Rows::new(problem, sample)), form, rng);
    let starts =
        [few_rows(&refiner.rows.sample, FEW_ROWS, &mut Rng::seed_from_u64(0)), groups[0].alone()];
    let families = starts
        .into_iter()
        .filter_map(&mut fitted_to)
        .map(|start| refiner.together(refiner.apart(&start), HEAD_START).0);
    let loss = |family: &Family| family.loss(groups, problem.loss());
    let Some(mut family) = families.min_by(|a, b| loss(a).total_cmp(&loss(b))) else {
        return check_form(problem, form, None).map(|()| None);
    };

    // A peak or a wave of a group's own is found only from close by.
    let linear = family.first().linear_parameters();
    let is_hard = family.own.iter().any(|own| !linear.contains(own));
    for place in if is_hard { refiner.stragglers(&family) } else { Vec::new() } {
        let (group, expr) = (&groups[place], &mut family.formulas[place]);
        let Some(alone) = fitted_to(group.alone()) else { continue };
        let mut start = expr.clone();
        family.own.iter().for_each(|&own| start.parameters_mut()[own] = alone.parameters()[own]);
        let [old, new] =
            [expr.clone(), start].map(|own| refiner.fitted_in(own, &family.own, &group.sample));
        *expr = if new.1 < old.1 { new.0 } else { old.0 };
    }
    family.formulas.iter().try_for_each(|expr| check_form(problem, form, Some(expr)))?;
    Ok(refiner.settled(family, |refiner, family| refiner.shared(family)))
}

fn best_fit(refiner: Refiner, form: &Form, rng: &mut Rng) -> Option<Expr> {
    let parts = vec![Expr::parameter(1.0); form.parts.len()];
    let constants = form.constants.iter().zip(&form.bounds);
    let constants =
        constants.map(|(own, range)| own.start.unwrap_or(1f64.clamp(*range.start(), *range.end())));
    let first = form.fill(&Filling { constants: constants.collect(), parts });

    let thorough = Refiner { max_steps: 500, ..refiner };
    let closely = |expr: Expr| {
        let (expr, rows) = thorough.fitted_with_noise(expr, 1e-3)?;
        let (expr, loss) = thorough.on(&rows).polished(expr);
        ranked(expr, loss, &rows)
    };
    let is_given = form.constants.iter().any(|own| own.name.is_some() && own.start.is_some());
    let given =
        closely(first.clone()).map(|(nats, expr)| (nats - HEAD_START * f64::from(is_given), expr));
    let finalists =
        explored(refiner, form, &first, rng).into_par_iter().filter_map(|(_, expr)| closely(expr));
    let fits = given.into_iter().chain(Vec::from_par_iter(finalists));
    fits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, expr)| expr)
}

/// Says why the best fit of a formula that has nothing to search for is no answer.
fn check_form(problem: &Problem, form: &Form, best: Option<&Expr>) -> Result<(), Error> {
    let flaw = match (best, problem.loss().link()) {
        _ if !form.parts.is_empty() => None,
        (Some(best), _) => problem.constraints.broken_by(best),
        (None, Link::Identity) => Some("it has no value on some row, from any starting values"),
        (None, Link::Exp) => Some("under this loss it must give a positive rate on every row"),
        (None, Link::Sigmoid) => Some("under this loss it must give a probability on every row"),
    };
    flaw.map_or(Ok(()), |flaw| Err(SettingsError::Template(flaw.to_owned()).into()))
}

/// The best few of many quick fits, which differ from `first` in the template's constants.
fn explored(refiner: Refiner, form: &Form, first: &Expr, rng: &mut Rng) -> Vec<Ranked> {
    let (problem, linear) = (refiner.problem(), first.linear_parameters());
    let open =
        Vec::from_iter((0..form.constants.len()).filter(|&i| form.constants[i].name.is_some()));
    let hard = Vec::from_iter(open.iter().copied().filter(|i| !linear.contains(i)));
    let count = if hard.is_empty() { 2 * FINALISTS } else { STARTS };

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
        ranked(expr.clone(), refiner.scorer.loss(&expr, &rows), &rows)
    };

    let (mut best, mut failures): (Vec<Ranked>, _) = (Vec::new(), 0);
    for hop in 0..=if hard.is_empty() { 0 } else { MOST_HOPS } {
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
        best.sort_by(|a, b| a.0.total_cmp(&b.0));
        best.dedup_by(|a, b| a.0 - b.0 < 0.05);
        best.truncate(FINALISTS);
        failures += usize::from(best.first().is_none_or(|(nats, _)| *nats > before - 0.5));
        if failures == 2 {
            break;
        }
    }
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
