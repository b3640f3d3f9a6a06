//! Whether errors are noise, or agree between rows that are near one another.

use super::rows::Rows;
use crate::cpu::{self, Objective};
use crate::data::Sample;
use crate::expr::Expr;
use crate::noise::{Correlation, Tails};
use crate::numbers::mean;
use crate::search::problem::{Neighbours, Problem, replicates};

/// Neighbours must agree by this many standard errors, since they are sought in many ways.
const SIGNIFICANT: f64 = 4.5;
/// The most distances between rows, times the inputs, that are computed to find neighbours.
const MOST_WORK: usize = 1 << 23;

/// How a formula's errors differ from noise.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pattern {
    /// Neighbours agree, along this input unless it takes several. The roughness is one less the
    /// correlation between the nearest.
    Bias { input: Option<usize>, roughness: f64 },
    /// Their size follows this input, and not just the value.
    Spread { input: usize },
    /// They crowd at both extremes, as the values of a wave do that is too fast for the rows.
    Wave,
}

impl Pattern {
    /// There is a formula for each part of the `rows`, which have been weighed for them.
    pub(crate) fn of(problem: &Problem, formulas: &[Expr], rows: &Rows) -> Option<Self> {
        let [errors, values] = errors_and_values(problem, formulas, rows)?;
        // Replicates may share an error, so each set is one row here.
        let sets = replicates(&rows.sample);
        let sample = rows.sample.select(&Vec::from_iter(sets.iter().map(|set| (set[0], 1.0))));
        let [errors, values] = [errors, values].map(|all| {
            Vec::from_iter(sets.iter().map(|set| mean(set.iter().map(|&row| all[row]))))
        });
        let mut inputs = problem.usable.clone();
        inputs.retain(|input| !problem.shifts.copies().contains(input));
        let plainest = |errors: &[f64]| {
            let each =
                inputs.iter().map(|&own| (agreement_along(&sample.inputs[own], errors), own));
            each.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|own| own.0 > SIGNIFICANT)
        };

        let bounded = clipped(errors.iter().copied());
        let mut views = vec![inputs.clone(), problem.shifts.written_out(&formulas[0]).inputs()];
        views.retain(|view| !view.is_empty());
        views.dedup();
        let nearby =
            Vec::from_iter(views.iter().map(|view| agreement_nearby(&sample, view, &bounded)));
        let joint =
            nearby.iter().map(|own| own.0).fold(agreement_along(&values, &bounded), f64::max);
        let input = plainest(&bounded).map(|(_, input)| input);
        if input.is_some() || joint > SIGNIFICANT {
            let roughness = nearby.iter().map(|own| own.1).fold(1.0, f64::min);
            return Some(Self::Bias { input, roughness });
        }

        // Sizes mean something only against a noise that has been learned.
        let tails = rows.learned.as_ref().filter(|_| sets.len() == rows.sample.rows())?.noise.tails;
        let sizes = clipped(errors.iter().map(|own| own.abs()));
        let spread = plainest(&sizes).filter(|own| own.0 > 2.0 * agreement_along(&values, &sizes));
        let is_wave = !matches!(tails, Tails::Student(_)) && is_flatter_than_rounding(&errors);
        spread.map(|(_, input)| Self::Spread { input }).or(is_wave.then_some(Self::Wave))
    }
}

/// Rounding is uniform, with a kurtosis of 1.8 ± 1.15/√n, and no noise is flatter. A wave has 1.5.
fn is_flatter_than_rounding(errors: &[f64]) -> bool {
    let variance = mean(errors.iter().map(|own| own * own));
    let kurtosis = mean(errors.iter().map(|own| (own * own / variance).powi(2)));
    kurtosis < 1.8 - SIGNIFICANT * 1.15 / (errors.len() as f64).sqrt()
}

/// On each row, the weighted error that no drift accounts for, and the formula's value.
fn errors_and_values(problem: &Problem, formulas: &[Expr], rows: &Rows) -> Option<[Vec<f64>; 2]> {
    let [mut errors, mut values] = [(); 2].map(|()| vec![0.0; rows.sample.rows()]);
    let drifts =
        rows.correlated.iter().any(|own| matches!(own.correlation, Correlation::Drift { .. }));
    for (part, (expr, sample)) in formulas.iter().zip(rows.parts()).enumerate() {
        let mut sample = sample.clone();
        sample.whitening.take_if(|_| !drifts);
        let fit = Objective::new(expr, &sample, problem.loss()).linearise(expr.parameters())?;
        let own = cpu::evaluate(expr, &sample.inputs, sample.rows());
        for (row, pair) in fit.residual.iter().flat_map(|block| block.0).zip(own).enumerate() {
            let place = rows.groups.get(part).map_or(row, |group| group.places[row]);
            (errors[place], values[place]) = pair;
        }
    }
    Some([errors, values])
}

/// In units of three times their mean size, at most 1, and then less their mean.
fn clipped(errors: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let limit = 3.0 * mean(errors.clone().map(f64::abs));
    let scaled = errors.map(|own| (own / limit).clamp(-1.0, 1.0));
    let centre = mean(scaled.clone());
    scaled.map(|own| own - centre).collect()
}

/// A sum of products of two errors, over its standard error if their signs were random.
fn significance([sum, squares]: [f64; 2]) -> f64 {
    if squares > 0.0 { sum / squares.sqrt() } else { 0.0 }
}

/// In the order of a key: between rows that are at most 3 apart, or a thirtieth of all.
fn agreement_along(key: &[f64], errors: &[f64]) -> f64 {
    let mut order = Vec::from_iter(0..errors.len());
    order.sort_by(|&a, &b| key[a].total_cmp(&key[b]));
    let mut before = vec![[0.0; 2]];
    for &row in &order {
        let [sum, squares] = before[before.len() - 1];
        before.push([sum + errors[row], squares + errors[row].powi(2)]);
    }
    let within = |reach: usize| {
        let add = |[sum, squares]: [f64; 2], (place, &row): (usize, &usize)| {
            let window = [0, 1].map(|i| before[place][i] - before[place.saturating_sub(reach)][i]);
            [sum + errors[row] * window[0], squares + errors[row].powi(2) * window[1]]
        };
        significance(order.iter().enumerate().fold([0.0; 2], add))
    };
    within(3).max(within(errors.len() / 30))
}

/// Between the rows that are nearest in these inputs, and the roughness there.
fn agreement_nearby(sample: &Sample, inputs: &[usize], errors: &[f64]) -> (f64, f64) {
    let (neighbours, rows) = (Neighbours::new(sample, inputs), errors.len());
    let probed = (0..rows).step_by((rows * rows * inputs.len()).div_ceil(MOST_WORK));
    let pairs = probed.flat_map(|row| {
        neighbours.of(row).into_iter().map(move |own| (row.min(own), row.max(own)))
    });
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable();
    pairs.dedup();
    let products = pairs.into_iter().map(|(a, b)| errors[a] * errors[b]);
    let sums = products.fold([0.0; 2], |[sum, squares], own| [sum + own, squares + own * own]);
    (significance(sums), neighbours.roughness(errors))
}
