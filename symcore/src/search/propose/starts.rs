//! Starting values for the constants of a template.

use std::f64::consts::LN_10;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::backend::Job;
use crate::data::range;
use crate::error::Error;
use crate::expr::Expr;
use crate::loss::Link;
use crate::numbers::Rng;
use crate::search::problem::{Problem, few_rows};
use crate::search::refine::Refiner;
use crate::search::score::Rows;
use crate::settings_error::SettingsError;
use crate::template::{Filling, Form};

/// The starting values that are tried for a template's constants, and those that are followed up.
const STARTS: usize = 400;
const FINALISTS: usize = 12;
const FEW_ROWS: usize = 512;

/// The template with a constant for each part, fitted from many starting values.
pub(crate) fn fitted_form(
    refiner: Refiner,
    form: &Form,
    rng: &mut Rng,
) -> Result<Option<Expr>, Error> {
    let problem = refiner.problem();
    let parts = vec![Expr::parameter(1.0); form.parts.len()];
    let filled = |constants| form.fill(&Filling { constants, parts: parts.clone() });
    let first = filled(form.constants.iter().map(|c| c.start.unwrap_or(1.0)).collect());
    let is_open = form.constants.iter().any(|constant| constant.start.is_none());
    let drawn = |_| {
        filled((0..form.constants.len()).map(|i| starting_value(problem, form, i, rng)).collect())
    };
    let others = (1..if is_open { STARTS } else { 0 }).map(drawn);
    let starts: Vec<Expr> = [first].into_iter().chain(others).collect();

    let ranked = |mut fits: Vec<(Expr, f64)>, rows: &Rows| {
        // Signs and whole periods give many equal fits, and the plainest should win.
        let merit = |(expr, loss): &(Expr, f64)| {
            let values = expr.parameters().iter();
            let awkward: f64 = values.map(|v| v.abs().ln_1p() + f64::from(*v < 0.0)).sum();
            rows.evidence.errors(rows.evidence.excess(*loss)) + 1e-3 * awkward
        };
        fits.retain(|(_, loss)| loss.is_finite());
        fits.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        Vec::from_iter(fits.into_iter().take(FINALISTS).map(|(expr, _)| expr))
    };
    let few = Rows::new(problem, few_rows(&problem.check, FEW_ROWS, rng));
    let quick = Refiner { rows: &few, max_steps: 40, ..refiner };
    let finalists = ranked(starts.into_par_iter().map(|expr| quick.fitted(expr)).collect(), &few);
    let slow = Refiner { max_steps: 500, ..refiner };
    let fits = finalists.into_par_iter().map(|expr| slow.polished(slow.fitted(expr).0));
    let best = ranked(fits.collect(), refiner.rows).into_iter().next();

    let flaw = match (&best, problem.loss().link()) {
        _ if !form.parts.is_empty() => None,
        (Some(best), _) => problem.constraints.broken_by(best),
        (None, Link::Identity) => Some("it has no value on some row, from any starting values"),
        (None, Link::Exp) => Some("under this loss it must give a positive rate on every row"),
        (None, Link::Sigmoid) => Some("under this loss it must give a probability on every row"),
    };
    flaw.map_or(Ok(best), |flaw| Err(SettingsError::Template(flaw.to_owned()).into()))
}

/// A starting value for a constant of the template. It is on the scale of the data, or of its
/// reciprocal, since most constants are positions, sizes or rates.
pub(crate) fn starting_value(
    problem: &Problem,
    form: &Form,
    constant: usize,
    rng: &mut Rng,
) -> f64 {
    let bounds = &form.bounds[constant];
    let (low, high) = (*bounds.start(), *bounds.end());
    if let Some(start) = form.constants[constant].start {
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
