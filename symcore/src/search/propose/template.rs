//! Fits the constants of a template from many starts, and says why where that gives no answer.

use rand::SeedableRng;
use rayon::prelude::*;

use super::starts::{FEW_ROWS, HEAD_START, first_start, minima, starting_value};
use crate::cpu;
use crate::data::{DataError, Sample, Source, range};
use crate::error::Error;
use crate::expr::Expr;
use crate::loss::Link;
use crate::numbers::Rng;
use crate::search::problem::{Problem, few_rows};
use crate::search::refine::{Descent, Refiner};
use crate::search::score::{Family, Rows, Scored};
use crate::settings_error::SettingsError;
use crate::template::Form;

/// The groups on which starting values are compared.
const FEW_GROUPS: usize = 12;
/// The starting values that are tried in finding a row on which the formula never has a value.
const PROBES: usize = 100;

/// The template with a constant for each part, at its lowest minimum.
pub(crate) fn fitted_form(
    refiner: Refiner,
    form: &Form,
    rng: &mut Rng,
) -> Result<Option<Expr>, Error> {
    let Some(best) = minima(refiner, form, &[], rng).into_iter().next() else {
        return check_unfitted(refiner.problem(), form, rng).map(|()| None);
    };
    check_fitted(refiner, &best).map(|()| Some(best))
}

/// The same on rows in groups.
pub(crate) fn fitted_family(
    refiner: Refiner,
    form: &Form,
    rng: &mut Rng,
) -> Result<Option<Scored>, Error> {
    let (problem, groups) = (refiner.problem(), &refiner.rows.groups);
    let Some(start) = best_start(refiner, form, rng) else {
        return check_unfitted(problem, form, rng).map(|()| None);
    };
    let mut family = refiner.together(refiner.apart(&start), HEAD_START).family;

    // A peak or a wave of a group's own is found only from close by.
    let linear = family.first().linear_parameters();
    let is_hard = family.own.iter().any(|own| !linear.contains(own));
    for place in if is_hard { refiner.stragglers(&family) } else { Vec::new() } {
        let (group, expr) = (&groups[place], &mut family.formulas[place]);
        let alone = minima(refiner.on(&Rows::new(problem, group.alone())), form, &[], rng);
        let Some(alone) = alone.first() else { continue };
        let mut start = expr.clone();
        family.own.iter().for_each(|&own| start.parameters_mut()[own] = alone.parameters()[own]);
        let [old, new] =
            [expr.clone(), start].map(|own| refiner.fitted_in(own, &family.own, &group.sample));
        *expr = if new.1 < old.1 { new.0 } else { old.0 };
    }
    for (expr, group) in family.formulas.iter().zip(groups.iter()) {
        check_fitted(refiner.on(&Rows::new(problem, group.alone())), expr)?;
    }
    Ok(refiner.settled(family, |refiner, family| refiner.shared(family)))
}

/// The formula of the largest group, in the best joint fit to a few.
///
/// One curve cannot tell apart constants that may swap roles, such as the rates of absorption and
/// elimination. Only the joint fit shows which of them the groups share, so it starts from each
/// minimum of all rows together, and of the largest group alone.
fn best_start(refiner: Refiner, form: &Form, rng: &mut Rng) -> Option<Expr> {
    let (problem, rows, linear) =
        (refiner.problem(), refiner.rows, first_start(form).linear_parameters());
    let is_shared = |index: &usize| !form.constants[*index].varies && !linear.contains(index);
    let shared = Vec::from_iter((0..form.constants.len()).filter(is_shared));
    let samples =
        [few_rows(&rows.sample, FEW_ROWS, &mut Rng::seed_from_u64(0)), rows.groups[0].alone()];
    let of_sample =
        |sample: Sample| minima(refiner.on(&Rows::new(problem, sample)), form, &shared, rng);
    let starts = Vec::from_iter(samples.into_iter().flat_map(of_sample));

    let few = rows.with_largest_groups(FEW_GROUPS);
    let floors = few.groups.iter().map(|own| own.sample.mean(|y| problem.loss().floor(y)));
    let (floor, few) = (floors.sum::<f64>(), refiner.on(&few));
    let fitted = |start: &Expr| {
        let family = few.together(few.apart(start), HEAD_START).family;
        let Descent { family, loss, .. } =
            few.together(few.with_restarts(family), 0.01 * HEAD_START);
        let excess = loss - floor;
        (rows.evidence.errors(excess.max(rows.evidence.resolution)), family)
    };
    let fits: Vec<(f64, Family)> = starts.par_iter().map(fitted).collect();
    // Of fits that are as good, the earliest is the user's or the plainest.
    let least = fits.iter().map(|(nats, _)| *nats).fold(f64::INFINITY, f64::min);
    let best = fits.into_iter().find(|(nats, _)| *nats <= least + 0.05 * HEAD_START);
    best.map(|(_, family)| family.first().clone())
}

/// Says why the best fit of a given formula is no answer.
fn check_fitted(refiner: Refiner, best: &Expr) -> Result<(), Error> {
    let problem = refiner.problem();
    let far = |input: usize| {
        let name = Expr::input(input).text(problem.data.inputs().names());
        let low = range(&refiner.rows.sample.inputs[input]).0;
        format!(
            "{name} varies so little beside its size that rounding hides the minimum: write \
             ({name} {} {}) in its place",
            if low < 0.0 { '+' } else { '-' },
            low.abs()
        )
    };
    let flaw = problem.is_given().then(|| {
        let broken = problem.constraints.broken_by(best).map(str::to_owned);
        broken.or_else(|| refiner.input_lost_in_rounding(best).map(far))
    });
    flaw.flatten().map_or(Ok(()), |flaw| Err(SettingsError::Template(flaw).into()))
}

/// Says why a given formula has no fit at all, and names a row if that is to blame.
fn check_unfitted(problem: &Problem, form: &Form, rng: &mut Rng) -> Result<(), Error> {
    if !problem.is_given() {
        return Ok(());
    }
    let (sample, link) = (&problem.check, problem.loss().link());
    let lack = match link {
        Link::Identity => "has no value",
        Link::Exp => "does not give the positive rate that this loss needs",
        Link::Sigmoid => "does not give the probability that this loss needs",
    };
    let undefined_rows = |_| {
        let mut expr = first_start(form);
        for index in (0..form.constants.len()).filter(|&i| form.constants[i].name.is_some()) {
            expr.parameters_mut()[index] = starting_value(problem, form, index, false, rng);
        }
        let values = cpu::evaluate(&expr, &sample.inputs, sample.rows());
        let is_undefined =
            |&row: &usize| !link.saturated(values[row], sample.target()[row]).is_finite();
        Vec::from_iter((0..sample.rows()).filter(is_undefined))
    };
    let fewest = (0..PROBES).map(undefined_rows).min_by_key(Vec::len);
    let place = fewest
        .filter(|rows| rows.len() < sample.rows())
        .into_iter()
        .flatten()
        .min_by_key(|&place| sample.origin(place));
    let sources = problem.data.schema().sources();
    let inputs = form.inputs().into_iter().filter(|&i| !matches!(sources[i], Source::Level { .. }));
    // Domains end at 0, so the lowest input is the likeliest cause.
    let cell = place.and_then(|place| {
        let cells = inputs.map(|input| (sample.inputs[input][place], input));
        Some((place, cells.min_by(|a, b| a.0.total_cmp(&b.0))?))
    });
    Err(match cell {
        Some((place, (value, input))) => Error::from(DataError::Value {
            row: sample.origin(place),
            column: problem.data.inputs().names()[input].clone(),
            value,
            requirement: format!("the formula {lack} on that row, from any starting values"),
        }),
        None => SettingsError::Template(format!("it {lack} on some row, from any starting values"))
            .into(),
    })
}
