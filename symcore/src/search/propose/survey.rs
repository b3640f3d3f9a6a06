//! Candidates that evolution is slow to reach, read from more rows than an island sees.

use rand::RngExt;
use rayon::prelude::*;

use super::bank::power;
use super::features::{bump, waves};
use super::linear::linear;
use super::regression::regression;
use super::shapes::small_shapes;
use crate::cpu;
use crate::data::Sample;
use crate::expr::Expr;
use crate::loss::Link;
use crate::numbers::Rng;
use crate::operator::Unary;
use crate::search::refine::Refiner;
use crate::search::score::{Rows, Scored};

/// Rows times frequencies for the periodogram of a single input. Several share less.
const WAVE_WORK: usize = 2 << 20;
/// No regression will catch up with a leader that has this share of the linear formula's loss.
const UNBEATABLE_SHARE: f64 = 0.25;
/// Up to this many rows, the small shapes are tried in every survey.
const FEW_ROWS: usize = 128;
/// A peak is worth trying if it stands out by this many typical errors.
const PROMINENT: f64 = 10.0;

#[derive(Default)]
pub(crate) struct Survey {
    pub candidates: Vec<Expr>,
    /// It has a score of its own, and needs no trial.
    pub regression: Option<Scored>,
}

/// What this round finds, if anything. The `leader` is the best of the `front`.
pub(crate) fn survey(
    refiner: Refiner,
    leader: &Scored,
    front: &[&Expr],
    round: usize,
    rng: &mut Rng,
) -> Survey {
    let Some((rows, leader)) = surveyed_rows(refiner, leader, rng) else {
        return Survey::default();
    };
    let (problem, refiner, sample) = (refiner.problem(), refiner.on(&rows), &rows.sample);
    let inputs =
        Vec::from_iter(problem.usable.iter().copied().filter(|&i| !problem.shifts.has_copy(i)));
    let mean = Expr::parameter(problem.loss().link().invert(sample.mean(|y| y)));
    let is_lawless = refiner.scorer.lawlessness(&rows.evidence, refiner.loss(leader)) > 0.0;
    let line = (round == 0 || is_lawless).then(|| linear(refiner, &mean, &inputs)).flatten();
    let excess = |expr: &Expr| rows.evidence.excess(refiner.loss(expr));
    let start =
        line.as_ref().filter(|line| is_lawless && excess(leader) > UNBEATABLE_SHARE * excess(line));
    let regression = start.and_then(|start| regression(refiner, start, front));

    let mut found = Vec::from_iter(line.filter(|_| round == 0));
    if problem.loss().link() == Link::Identity {
        found.extend(with_features(if round == 0 { &mean } else { leader }, sample, &inputs));
    }
    let mut found =
        Vec::from_iter(found.iter().filter_map(|expr| problem.algebra().loosened(expr)));
    // On few rows these are most of the search, and gain from new starts and a better known noise.
    let is_short = sample.rows() <= FEW_ROWS;
    if inputs.len() == 1 && round == 0 || inputs.len() <= 2 && is_short {
        found.extend(small_shapes(refiner, &inputs, rng));
    }
    Survey { candidates: found, regression }
}

/// The rows weighed for the leader, and its formula. Of groups, a survey sees one.
fn surveyed_rows<'a>(
    refiner: Refiner,
    leader: &'a Scored,
    rng: &mut Rng,
) -> Option<(Rows, &'a Expr)> {
    let Some(family) = &leader.family else {
        return Some((refiner.rows.weighed(&leader.expr)?, &leader.expr));
    };
    let place = rng.random_range(0..family.formulas.len().div_ceil(2));
    Some((
        Rows::new(refiner.problem(), refiner.rows.groups[place].alone()),
        &family.formulas[place],
    ))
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
