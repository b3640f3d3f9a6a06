//! Makes the front: the best formulas, fitted and scored on all rows.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::hall::HallOfFame;
use super::member::member;
use crate::data::range;
use crate::error::Error;
use crate::expr::Expr;
use crate::front::{Front, Member};
use crate::search::refine::Refiner;
use crate::search::score::{Rows, Scored, Scorer};

/// The nats to which the last fit of the noise and the constants is taken.
const FINAL: f64 = 1e-7;
/// The same where there are more rows than the check has, and each pass is costly.
const FINAL_ON_MANY: f64 = 1.0;

/// The front of sums whose coefficients were fitted in some other way, scored just as they are.
pub(crate) fn front_of(scorer: &Scorer, formulas: Vec<Expr>) -> Result<Front, Error> {
    let as_it_is = |expr: Expr| {
        let (linear, all) = (expr.linear_parameters(), 0..expr.parameters().len());
        let fixed = Vec::from_iter(all.filter(|index| !linear.contains(index)));
        Some(member(scorer, &scorer.scored(expr, &scorer.all)?, &fixed))
    };
    let members = Vec::from_par_iter(formulas.into_par_iter().filter_map(as_it_is));
    assembled(scorer, members.clone(), members)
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
    let mut front = assembled(scorer, members, (0..rivals).filter_map(member_at).collect())?;
    let best =
        finished.into_iter().flatten().find(|(own, _)| own.equation == front.chosen().equation);
    front.stray_rows = best.map(|(_, strays)| strays).unwrap_or_default();
    Ok(front)
}

/// The member, and the rows of the dataset that it sets aside. Unless the work is cancelled, its
/// constants are fitted once more.
fn finished(refiner: Refiner, entry: &Scored) -> Option<(Member, Vec<usize>)> {
    let (scorer, problem) = (refiner.scorer, refiner.problem());
    let has_more_rows = scorer.all.sample.rows() > scorer.check.sample.rows();
    let all = scorer.all.with_growth(entry.growth);
    let loss = scorer.loss(&entry.expr, &all);
    let is_exact = entry.exact && all.evidence.is_exact(loss);
    // A template's constants are the answer, so they are fitted even to rounding errors.
    let is_settled =
        is_exact && (problem.form.is_none() || loss <= 1e-24 * all.sample.mean(|y| y * y));

    let refitted = || {
        let tolerance = if has_more_rows { FINAL_ON_MANY } else { FINAL };
        let own = if is_exact { &Rows::new(problem, all.sample.clone()) } else { &all };
        let (mut expr, rows) = refiner.on(own).fitted_with_noise(entry.expr.clone(), tolerance)?;
        if problem.form.is_some() {
            expr = refiner.on(&rows).polished(expr).0;
        }
        problem.meets_constraints(&expr).then_some((expr, rows))
    };
    let refitted = (!is_settled && !refiner.cancel.is_cancelled()).then(refitted).flatten();
    let (expr, rows) = match refitted {
        Some(refitted) => refitted,
        None if is_exact => (entry.expr.clone(), all.clone()),
        None => (entry.expr.clone(), all.weighed(&entry.expr)?),
    };
    let has_converged =
        problem.has_room() || problem.form.is_none() || refiner.on(&rows).has_converged(&expr);
    let scored =
        if is_exact { scorer.exact(expr, &all)? } else { scorer.rescored(entry, expr, &rows)? };
    let trust = rows.learned.iter().flat_map(|learned| &learned.trust);
    let strays = rows.sample.dataset_rows().zip(trust).filter(|(_, trust)| **trust == 0.0);
    Some((
        Member { has_converged, ..member(scorer, &scored, &[]) },
        strays.map(|(row, _)| row).collect(),
    ))
}

fn assembled(scorer: &Scorer, members: Vec<Member>, rivals: Vec<Member>) -> Result<Front, Error> {
    let Scorer { problem, all, .. } = scorer;
    let mut front = Front::new(members, rivals, all.evidence.floor)
        .ok_or_else(|| Error::NoFormula(problem.target.to_owned()))?;
    let columns = BTreeSet::from_iter(front.all().flat_map(|member| member.equation.columns()));
    let ranges = problem.data.inputs().names().iter().zip(all.sample.inputs());
    let ranges = ranges.filter(|(name, _)| columns.contains(name.as_str()));
    front.ranges = ranges.map(|(name, values)| (name.clone(), range(values).into())).collect();
    Ok(front)
}
