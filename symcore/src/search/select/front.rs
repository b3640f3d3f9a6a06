//! Makes the front: the best formulas, fitted and scored on all rows.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::family::family_member;
use super::hall::HallOfFame;
use super::judgement::Judgement;
use super::member::{Inference, member};
use crate::cancel::Cancel;
use crate::data::range;
use crate::error::Error;
use crate::expr::Expr;
use crate::front::{FittedRows, Front, Member, Reason, Verdict};
use crate::search::refine::Refiner;
use crate::search::score::{Rows, Scored, Scorer};
use crate::template::Effort;

/// The nats to which the last fit of the noise and the constants is taken.
const FINAL: f64 = 1e-7;
/// The steps of the fit on further rows when time is up. They start from close by.
const HURRIED_STEPS: usize = 1;

/// An entry after its last fit.
struct Finished {
    member: Member,
    scored: Scored,
    /// The rows of the dataset that it sets aside.
    strays: Vec<usize>,
}

/// The front of sums whose coefficients were fitted in some other way, scored just as they are.
pub(crate) fn front_of(scorer: &Scorer, formulas: Vec<Expr>) -> Result<Front, Error> {
    let as_it_is = |expr: Expr| {
        let scored = scorer.scored(expr, &scorer.check)?;
        Some(Scored { exact: scorer.check.evidence.is_exact(scored.loss), ..scored })
    };
    let mut entries = Vec::from_par_iter(formulas.into_par_iter().filter_map(as_it_is));
    entries.sort_by_key(|entry| entry.complexity);
    let entries = Vec::from_iter(&entries);
    let leader = entries.iter().min_by(|a, b| a.length.total_cmp(&b.length));
    let leader = leader.ok_or_else(|| no_formula(scorer))?;
    let judgement = Judgement::new(scorer, &entries, leader);
    let finished = |entry: &Scored| {
        let scored = scorer.scored(entry.expr.clone(), &scorer.all)?;
        let member =
            member(scorer, (&scored, &scorer.all), &nonlinear(&entry.expr), Inference::PLAIN);
        Some(Finished { member, scored, strays: Vec::new() })
    };
    assembled(scorer, [&entries, &entries], leader, judgement, finished)
}

pub(crate) fn refitted_front(refiner: Refiner, hall: &HallOfFame) -> Result<Front, Error> {
    let scorer = refiner.scorer;
    let leader = hall.best().ok_or_else(|| no_formula(scorer))?;
    let judgement = Judgement::new(scorer, &hall.front(), leader);
    // A loss that the user chose is to be lowered as far as the search got, and so is a teacher's.
    let front = if scorer.all.learns_noise() { hall.supported_front() } else { hall.front() };
    let (informative, problem) = (judgement.informative, &scorer.problem);
    let is_final = match &problem.form {
        Some(form) if problem.is_given() => form.effort != Effort::Glance,
        _ => judgement.reason.verdict() == Verdict::Law,
    };
    let is_profiled =
        is_final && !leader.exact && !leader.is_regression && problem.independent_rows.is_none();
    assembled(scorer, [&front, &hall.rivals()], leader, judgement, |entry| {
        finished(
            refiner,
            entry,
            Inference { informative, is_profiled: is_profiled && entry.expr == leader.expr },
        )
    })
}

fn assembled(
    scorer: &Scorer,
    [front, rivals]: [&[&Scored]; 2],
    leader: &Scored,
    Judgement { reason, approximation, .. }: Judgement,
    finish: impl Fn(&Scored) -> Option<Finished> + Sync,
) -> Result<Front, Error> {
    let is_among =
        |entries: &[&Scored], entry: &Scored| entries.iter().any(|own| own.expr == entry.expr);
    let (entries, all) = (
        front,
        Vec::from_iter(rivals.iter().chain(front.iter().filter(|own| !is_among(rivals, own)))),
    );
    let mut finished =
        Vec::from_par_iter(all.into_par_iter().filter_map(|own| Some((*own, finish(own)?))));
    // A given formula has no others to be chosen from, and keeps the length that its rivals are compared by.
    if let Some(approximation) = approximation.as_ref().filter(|_| !scorer.problem.is_given()) {
        let enough =
            finished.iter().filter(|(own, _)| Some(own.complexity) == approximation.enough);
        let least =
            enough.map(|(_, own)| own.scored.errors).reduce(f64::min).unwrap_or(f64::NEG_INFINITY);
        finished.par_iter_mut().for_each(|(_, Finished { member, scored, .. })| {
            member.description_length = approximation.length(scorer, scored, least);
        });
    }
    let members = |is_wanted: &dyn Fn(&Scored) -> bool| {
        Vec::from_iter(
            finished
                .iter()
                .filter(|(entry, _)| is_wanted(entry))
                .map(|(_, own)| own.member.clone()),
        )
    };
    // The hall's rivals are those of the leader, which an approximation may be far from.
    let rivals = members(&|entry| approximation.is_some() || is_among(rivals, entry));
    let mut front =
        Front::new(members(&|entry| is_among(front, entry)), rivals, scorer.all.evidence.floor)
            .ok_or_else(|| no_formula(scorer))?;
    let best = finished.into_iter().find(|(_, own)| own.member.equation == front.chosen().equation);
    front.judge(match &best {
        Some((entry, _)) if entry.is_regression => Reason::Regression,
        // All rows may favour another formula than those of the check did.
        Some((entry, _)) if approximation.is_none() && entry.expr != leader.expr => {
            Judgement::new(scorer, entries, entry).reason
        }
        _ => reason,
    });
    Ok(with_rows(front, scorer, best.map(|(_, own)| own.strays).unwrap_or_default()))
}

fn no_formula(scorer: &Scorer) -> Error {
    Error::NoFormula(scorer.problem.target.to_owned())
}

/// The member that an entry would be, without the last fit.
pub(crate) fn provisional(refiner: Refiner, entry: &Scored) -> Option<Member> {
    match &entry.family {
        Some(family) => family_member(refiner, family, Inference::PLAIN).map(|(member, ..)| member),
        None => Some(member(refiner.scorer, (entry, refiner.rows), &[], Inference::PLAIN)),
    }
}

/// Its constants are fitted once more.
fn finished(refiner: Refiner, entry: &Scored, inference: Inference) -> Option<Finished> {
    let (scorer, problem) = (refiner.scorer, refiner.problem());
    let (member, scored, rows) = match &entry.family {
        Some(family) => family_member(refiner, family, inference)?,
        None if entry.is_regression => {
            let (scored, rows) = refitted_regression(refiner, entry)?;
            let member = member(scorer, (&scored, &rows), &nonlinear(&entry.expr), inference);
            (Member { is_regression: true, ..member }, scored, rows)
        }
        None => {
            let (scored, rows) = refitted(refiner, entry)?;
            let has_converged = problem.has_room()
                || problem.form.is_none()
                || refiner.on(&rows).has_converged(&scored.expr);
            (
                Member { has_converged, ..member(scorer, (&scored, &rows), &[], inference) },
                scored,
                rows,
            )
        }
    };
    let trust = rows.learned.iter().flat_map(|learned| &learned.trust);
    let strays = rows.sample.dataset_rows().zip(trust).filter(|(_, trust)| **trust == 0.0);
    Some(Finished { member, scored, strays: strays.map(|(row, _)| row).collect() })
}

/// Its coefficients stay shrunk, unless further rows outweigh that or the user chose least squares.
fn refitted_regression(refiner: Refiner, entry: &Scored) -> Option<(Scored, Rows)> {
    let (scorer, problem) = (refiner.scorer, refiner.problem());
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
    Some((scorer.rescored(entry, expr, &rows)?, rows))
}

/// The parameters within the terms of a sum.
fn nonlinear(expr: &Expr) -> Vec<usize> {
    let linear = expr.linear_parameters();
    (0..expr.parameters().len()).filter(|index| !linear.contains(index)).collect()
}

fn refitted(refiner: Refiner, entry: &Scored) -> Option<(Scored, Rows)> {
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
        Some((
            entry.expr.clone(),
            if is_exact {
                fixed.clone()
            } else {
                all.weighed(&entry.expr)?.correlated(&entry.expr)
            },
        ))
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
    let scored =
        if is_exact { scorer.exact(expr, &all)? } else { scorer.rescored(entry, expr, &rows)? };
    Some((scored, rows))
}

/// With what it needs to know of the rows that it was fitted to.
fn with_rows(mut front: Front, Scorer { problem, all, .. }: &Scorer, stray: Vec<usize>) -> Front {
    let times =
        front.all().filter_map(|own| Some(own.covariance.as_ref()?.wander.as_ref()?.time.as_str()));
    let columns =
        BTreeSet::from_iter(front.all().flat_map(|member| member.equation.columns()).chain(times));
    let kept = |values: &[f64]| {
        let rows = all.sample.dataset_rows().zip(values);
        Vec::from_iter(rows.filter(|(row, _)| stray.binary_search(row).is_err()).map(|(_, x)| *x))
    };
    let ranges = problem.data.inputs().names().iter().zip(&all.sample.inputs);
    let ranges = ranges.filter(|(name, _)| columns.contains(name.as_str()));
    let ranges = ranges.map(|(name, values)| (name.clone(), range(&kept(values)).into())).collect();
    let target = problem.data.targets().column(problem.target).unwrap_or_default();
    let stray_targets = stray.iter().map(|&row| target[row]).collect();
    front.rows = Some(FittedRows { count: problem.data.rows(), stray, stray_targets, ranges });
    front
}
