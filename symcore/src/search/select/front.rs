//! Makes the front: the best formulas, fitted and scored on all rows.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::family::family_member;
use super::hall::HallOfFame;
use super::member::member;
use crate::cancel::Cancel;
use crate::data::range;
use crate::error::Error;
use crate::expr::Expr;
use crate::front::{FittedRows, Front, Member};
use crate::search::refine::Refiner;
use crate::search::score::{Rows, Scored, Scorer};

/// The nats to which the last fit of the noise and the constants is taken.
const FINAL: f64 = 1e-7;
/// The steps of the fit on further rows when time is up. They start from close by.
const HURRIED_STEPS: usize = 1;

/// The front of sums whose coefficients were fitted in some other way, scored just as they are.
pub(crate) fn front_of(scorer: &Scorer, formulas: Vec<Expr>) -> Result<Front, Error> {
    let as_it_is = |expr: Expr| {
        let fixed = nonlinear(&expr);
        Some(member(scorer, &scorer.scored(expr, &scorer.all)?, &fixed))
    };
    let members = Vec::from_par_iter(formulas.into_par_iter().filter_map(as_it_is));
    Ok(with_rows(assembled(scorer, members.clone(), members)?, scorer, Vec::new()))
}

pub(crate) fn refitted_front(refiner: Refiner, hall: &HallOfFame) -> Result<Front, Error> {
    let scorer = refiner.scorer;
    // A loss that the user chose is to be lowered as far as the search got, and so is a teacher's.
    let front = if scorer.all.learns_noise() { hall.supported_front() } else { hall.front() };
    let (mut entries, rivals) = (hall.rivals(), hall.rivals().len());
    let place =
        |entries: &[&Scored], entry: &Scored| entries.iter().position(|own| own.expr == entry.expr);
    for entry in &front {
        entries.extend(place(&entries, entry).is_none().then_some(entry));
    }
    let finished = Vec::from_par_iter(entries.par_iter().map(|entry| finished(refiner, entry)));
    let member_at = |place: usize| finished[place].as_ref().map(|(member, _)| member.clone());
    let members = front.iter().filter_map(|entry| member_at(place(&entries, entry)?)).collect();
    let front = assembled(scorer, members, (0..rivals).filter_map(member_at).collect())?;
    let best =
        finished.into_iter().flatten().find(|(own, _)| own.equation == front.chosen().equation);
    Ok(with_rows(front, scorer, best.map(|(_, strays)| strays).unwrap_or_default()))
}

/// The member that an entry would be, without the last fit.
pub(crate) fn provisional(refiner: Refiner, entry: &Scored) -> Option<Member> {
    match &entry.family {
        Some(family) => family_member(refiner, family).map(|(member, _)| member),
        None => Some(member(refiner.scorer, entry, &[])),
    }
}

/// The member, and the rows of the dataset that it sets aside. Its constants are fitted once more.
fn finished(refiner: Refiner, entry: &Scored) -> Option<(Member, Vec<usize>)> {
    let (member, rows) = match &entry.family {
        Some(family) => family_member(refiner, family)?,
        None if entry.is_regression => regression_member(refiner, entry)?,
        None => refitted_member(refiner, entry)?,
    };
    let trust = rows.learned.iter().flat_map(|learned| &learned.trust);
    let strays = rows.sample.dataset_rows().zip(trust).filter(|(_, trust)| **trust == 0.0);
    Some((member, strays.map(|(row, _)| row).collect()))
}

/// Its coefficients stay shrunk, unless further rows outweigh that or the user chose least squares.
fn regression_member(refiner: Refiner, entry: &Scored) -> Option<(Member, Rows)> {
    let (scorer, problem, fixed) = (refiner.scorer, refiner.problem(), nonlinear(&entry.expr));
    let (mut expr, rows) = (entry.expr.clone(), scorer.all.weighed(&entry.expr)?);
    let is_least_squares = problem.loss().is_squared_error() && !rows.learns_noise();
    if is_least_squares || rows.sample.rows() > scorer.check.sample.rows() {
        let refiner = Refiner { rows: &rows, cancel: &Cancel::new(), ..refiner };
        let refitted = refiner
            .quick()
            .fitted_in(expr.clone(), &entry.expr.linear_parameters(), &rows.sample)
            .0;
        expr = if problem.meets_constraints(&refitted) { refitted } else { expr };
    }
    let member = member(scorer, &scorer.rescored(entry, expr, &rows)?, &fixed);
    Some((Member { is_regression: true, ..member }, rows))
}

/// The parameters within the terms of a sum.
fn nonlinear(expr: &Expr) -> Vec<usize> {
    let linear = expr.linear_parameters();
    (0..expr.parameters().len()).filter(|index| !linear.contains(index)).collect()
}

fn refitted_member(refiner: Refiner, entry: &Scored) -> Option<(Member, Rows)> {
    let (scorer, problem) = (refiner.scorer, refiner.problem());
    let has_more_rows = scorer.all.sample.rows() > scorer.check.sample.rows();
    let all = scorer.all.with_growth(entry.growth);
    let loss = entry.exact.then(|| scorer.loss(&entry.expr, &all));
    let exact_loss = loss.filter(|&loss| all.evidence.is_exact(loss));
    let is_exact = exact_loss.is_some();
    // A template's constants are the answer, so they are fitted even to rounding errors.
    let is_settled = exact_loss
        .is_some_and(|loss| problem.form.is_none() || loss <= 1e-24 * all.sample.mean(|y| y * y));

    let fixed = all.fixed();
    let start = || {
        Some((entry.expr.clone(), if is_exact { fixed.clone() } else { all.weighed(&entry.expr)? }))
    };
    let (expr, rows) = match (is_settled, has_more_rows, refiner.cancel.is_cancelled()) {
        (true, ..) | (false, false, true) => start()?,
        (false, false, false) => refiner
            .on(if is_exact { &fixed } else { &all })
            .fitted_with_noise(entry.expr.clone(), FINAL)?,
        // The noise is known well enough, but the errors will claim the precision of all rows.
        (false, true, is_late) => {
            let ((expr, rows), cancel) = (start()?, &Cancel::new());
            let max_steps = if is_late { HURRIED_STEPS } else { refiner.max_steps };
            (Refiner { rows: &rows, max_steps, cancel, ..refiner }.fitted(expr).0, rows)
        }
    };
    let is_polished = problem.form.is_some() && !is_settled;
    let expr = if is_polished { refiner.on(&rows).polished(expr).0 } else { expr };
    let expr = if problem.meets_constraints(&expr) { expr } else { entry.expr.clone() };
    let has_converged =
        problem.has_room() || problem.form.is_none() || refiner.on(&rows).has_converged(&expr);
    let scored =
        if is_exact { scorer.exact(expr, &all)? } else { scorer.rescored(entry, expr, &rows)? };
    Some((Member { has_converged, ..member(scorer, &scored, &[]) }, rows))
}

fn assembled(scorer: &Scorer, members: Vec<Member>, rivals: Vec<Member>) -> Result<Front, Error> {
    Front::new(members, rivals, scorer.all.evidence.floor)
        .ok_or_else(|| Error::NoFormula(scorer.problem.target.to_owned()))
}

/// With what it needs to know of the rows that it was fitted to.
fn with_rows(mut front: Front, Scorer { problem, all, .. }: &Scorer, stray: Vec<usize>) -> Front {
    let columns = BTreeSet::from_iter(front.all().flat_map(|member| member.equation.columns()));
    let kept = |values: &[f64]| {
        let rows = all.sample.dataset_rows().zip(values);
        Vec::from_iter(rows.filter(|(row, _)| stray.binary_search(row).is_err()).map(|(_, x)| *x))
    };
    let ranges = problem.data.inputs().names().iter().zip(all.sample.inputs());
    let ranges = ranges.filter(|(name, _)| columns.contains(name.as_str()));
    let ranges = ranges.map(|(name, values)| (name.clone(), range(&kept(values)).into())).collect();
    let target = problem.data.targets().column(problem.target).unwrap_or_default();
    let stray_targets = stray.iter().map(|&row| target[row]).collect();
    front.rows = Some(FittedRows { count: problem.data.rows(), stray, stray_targets, ranges });
    front
}
