//! Candidates that evolution is slow to reach, read from more rows than an island sees.

use rayon::prelude::*;

use super::bank::power;
use super::features::{bump, waves};
use super::shapes::small_shapes;
use crate::cancel::Cancel;
use crate::cpu;
use crate::data::Sample;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::linear::{Screen, blocks, least_squares};
use crate::loss::Link;
use crate::numbers::Rng;
use crate::operator::Unary;
use crate::search::refine::Refiner;

/// Rows times frequencies for the periodogram of a single input. Several share less.
const WAVE_WORK: usize = 2 << 20;
/// Inputs times rows times terms for the linear formula.
const LINEAR_WORK: usize = 1 << 28;
/// Up to this many rows, the small shapes are tried in every survey.
const FEW_ROWS: usize = 128;
/// A peak is worth trying if it stands out by this many typical errors.
const PROMINENT: f64 = 10.0;

/// The candidates for this round, if it has any. `refiner` has the rows weighed for the `leader`.
pub(crate) fn survey(refiner: Refiner, leader: &Expr, round: usize, rng: &mut Rng) -> Vec<Expr> {
    let (problem, sample) = (refiner.problem(), &refiner.rows.sample);
    let inputs =
        Vec::from_iter(problem.usable.iter().copied().filter(|&i| !problem.shifts.has_copy(i)));
    let mut found = Vec::new();
    if problem.loss().link() == Link::Identity {
        let mean = Expr::parameter(sample.mean(|y| y));
        found.extend(with_features(if round == 0 { &mean } else { leader }, sample, &inputs));
        found.extend(
            (round == 0).then(|| linear(sample, &inputs, &problem.grammar, refiner.cancel)),
        );
    }
    let mut found =
        Vec::from_iter(found.iter().filter_map(|expr| problem.algebra().loosened(expr)));
    // On few rows these are most of the search, and gain from new starts and a better known noise.
    let is_short = sample.rows() <= FEW_ROWS;
    if inputs.len() == 1 && round == 0 || inputs.len() <= 2 && is_short {
        found.extend(small_shapes(refiner, &inputs, rng));
    }
    found
}

/// Whether a round has a survey. They grow rarer, as the leader does.
pub(crate) fn has_survey(round: usize) -> bool {
    round == 0 || round.is_power_of_two() && round.ilog2() % 2 == 1
}

/// The formula with each wave and peak that stands out in its errors.
fn with_features(formula: &Expr, sample: &Sample, inputs: &[usize]) -> Vec<Expr> {
    let values = cpu::evaluate(formula, &sample.inputs, sample.rows());
    let errors = Vec::from_iter(sample.target().iter().zip(values).map(|(y, f)| y - f));
    let (rows, number) = (sample.rows() as f64, Expr::parameter);
    let cycles = WAVE_WORK / sample.rows() / inputs.len().max(1).pow(2);
    let terms = |&input: &usize| {
        let (x, column) = (|| Expr::input(input), &sample.inputs[input]);
        // Noise has peaks too, of about the logarithm of their number.
        let wave = waves(column, &errors, sample.weights(), cycles).into_iter().next();
        let wave = wave.filter(|own| 0.5 * rows * own.share > rows.ln() + 5.0).map(|own| {
            let phase =
                number(own.frequency) * x() - number(own.frequency * own.origin + own.phase);
            number(own.amplitude) * phase.unary(Unary::Cos)
        });
        let peaks = bump(column, &errors).filter(|own| own.prominence > PROMINENT).map(|own| {
            let square = || number(own.width.powi(-2)) * power(x() - number(own.centre), 2);
            let bell = (number(-std::f64::consts::LN_2) * square()).unary(Unary::Exp);
            [number(own.height) / (Expr::integer(1) + square()), number(own.height) * bell]
        });
        wave.into_iter().chain(peaks.into_iter().flatten())
    };
    let inputs = if inputs.len() * sample.rows() > WAVE_WORK { &[] } else { inputs };
    inputs.par_iter().flat_map_iter(terms).map(|term| formula.clone() + term).collect()
}

/// A constant and a term for each input that explains more than chance would, by forward selection.
fn linear(sample: &Sample, inputs: &[usize], grammar: &Grammar, cancel: &Cancel) -> Expr {
    let weighted = |values: &[f64]| {
        blocks(values.iter().zip(sample.root_weights.iter()).map(|(x, root)| x * root))
    };
    let (mut columns, rows) = (vec![weighted(&vec![1.0; sample.rows()])], sample.rows());
    let (target, mut terms) = (weighted(sample.target()), vec![Expr::parameter(1.0)]);
    let sum =
        |terms: &[Expr]| terms[1..].iter().fold(terms[0].clone(), |sum, term| sum + term.clone());
    let mut screen = Screen::new(target.clone(), columns.clone());
    let mut open =
        Vec::from_iter(inputs.iter().map(|&input| (input, weighted(&sample.inputs[input]))));
    let (ones, mut work) = (blocks((0..rows).map(|_| 1.0)), 0);
    while 2 * terms.len() < rows && work < LINEAR_WORK && !cancel.is_cancelled() {
        work += open.len() * rows * terms.len() / 16;
        let best = screen.best(&ones, open.iter().map(|(_, own)| &own[..]).enumerate());
        let chance = (rows as f64 * inputs.len() as f64).ln() / rows as f64;
        let Some((place, _)) = best.filter(|(_, gain)| gain.fall > chance * screen.remaining())
        else {
            break;
        };
        let (input, column) = open.swap_remove(place);
        terms.push(Expr::parameter(1.0) * Expr::input(input));
        if grammar.complexity(&sum(&terms)).is_none() {
            terms.pop();
            break;
        }
        screen.include(column.clone());
        columns.push(column);
    }
    let mut formula = sum(&terms);
    formula.parameters_mut().copy_from_slice(&least_squares(&columns, &target));
    formula
}
