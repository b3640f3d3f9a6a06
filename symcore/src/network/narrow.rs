//! The search in a block's own inputs: for a law, and failing that for an approximation.

use super::budget::Budget;
use super::error::BlockError;
use super::recording::Recording;
use crate::data::Dataset;
use crate::equation::Equation;
use crate::expr::Expr;
use crate::front::{Front, Pick};
use crate::model::Model;
use crate::outcome::{Outcome, Stop};

/// Below this R², an equation lacks more than the errors that a network makes about a law.
pub(crate) const LAW: f64 = 0.95;

/// A network's errors about a law are smooth, and a formula should not follow them. Where no law
/// gives the fidelity, those errors are what is wanted, and every row counts.
pub(crate) fn search(rows: &Recording, budget: &mut Budget) -> Result<Outcome, BlockError> {
    let (data, margin) = (rows.weighted()?, rows.margin);
    if rows.logits.is_some() {
        return budget.search(&data, margin);
    }
    let is_open = |outcome: &Outcome| !matches!(outcome.stop, Stop::Cancelled | Stop::Exact);
    let mut outcome = budget.begin(&data, margin)?;
    if is_open(&outcome) && !rows.differences.is_empty() && budget.takes_guesses() {
        let derived = in_differences(&data, &rows.differences)?;
        outcome = budget.search_by_way_of(&derived, &outcome, &data, margin)?;
    }
    let falls_short = |front: &&Front| match rows.fidelity {
        Some(wanted) => shortest(front, &data, wanted).is_none(),
        None => r_squared(&front.chosen().equation, &data) < LAW && !rows.has_given_worth,
    };
    let lawless =
        Vec::from_iter(outcome.model.fronts().iter().filter(falls_short).map(Front::target));
    if is_open(&outcome) && !lawless.is_empty() {
        let targets = data.targets().iter().filter(|(name, _)| lawless.contains(name));
        let part = data.clone().with_targets(targets)?.with_random_errors();
        outcome = merged(&outcome, budget.search_again(&outcome, &part, margin)?);
        budget.has_approximated = true;
    } else if outcome.stop == Stop::Time {
        outcome = budget.go_on(outcome, &data, margin)?;
    }
    let Some(wanted) = rows.fidelity else { return Ok(outcome) };
    let mut fronts = outcome.model.fronts().to_vec();
    for front in &mut fronts {
        front.choose(shortest(front, &data, wanted).unwrap_or(Pick::Accuracy))?;
    }
    Ok(with_fronts(outcome, fronts))
}

/// The later outcome, with the earlier fronts of the targets that it lacks.
fn merged(earlier: &Outcome, later: Outcome) -> Outcome {
    let newest = |old: &Front| {
        let new = later.model.fronts().iter().find(|new| new.target() == old.target());
        new.unwrap_or(old).clone()
    };
    let fronts = earlier.model.fronts().iter().map(newest).collect();
    with_fronts(later, fronts)
}

/// With the difference of each pair in its place.
fn in_differences(data: &Dataset, pairs: &[[usize; 2]]) -> Result<Dataset, BlockError> {
    let names = data.inputs().names();
    pairs.iter().try_fold(data.clone(), |data, &[a, b]| {
        let formula = (Expr::input(a) - Expr::input(b)).text(names);
        let data = data.with_derived(&format!("difference_{a}_{b} = {formula}"))?;
        Ok(data.with_hidden(&names[a])?.with_hidden(&names[b])?)
    })
}

fn with_fronts(mut outcome: Outcome, fronts: Vec<Front>) -> Outcome {
    if fronts != outcome.model.fronts() {
        outcome.model = Model::new(fronts).unwrap_or(outcome.model);
    }
    outcome
}

/// The pick of the first member that has the fidelity.
fn shortest(front: &Front, data: &Dataset, wanted: f64) -> Option<Pick> {
    let member = front.members().iter().find(|own| r_squared(&own.equation, data) >= wanted);
    member.map(|own| Pick::AtMost(own.complexity))
}

/// Each row counts by its weight.
fn r_squared(equation: &Equation, data: &Dataset) -> f64 {
    let found = equation.predict(data.inputs()).unwrap_or_default();
    let actual = data.targets().column(equation.target()).unwrap_or_default();
    let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
    let sum = |term: &dyn Fn(usize) -> f64| -> f64 {
        (0..found.len().min(actual.len())).map(|row| weight(row) * term(row)).sum()
    };
    let mean = sum(&|row| actual[row]) / sum(&|_| 1.0);
    let errors = sum(&|row| (found[row] - actual[row]).powi(2));
    if errors == 0.0 { 1.0 } else { 1.0 - errors / sum(&|row| (actual[row] - mean).powi(2)) }
}
