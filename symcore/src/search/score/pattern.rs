//! Whether errors are noise, or agree between rows that are near one another.

use rand::{RngExt, SeedableRng};

use super::rows::Rows;
use crate::cpu::{self, Objective};
use crate::data::{Sample, range};
use crate::expr::Expr;
use crate::linear::{Screen, blocks};
use crate::loss::Likelihood;
use crate::noise::Tails;
use crate::numbers::Rng;
use crate::search::problem::{Neighbours, Problem, replicates};
use crate::statistics::{FTest, mean, median};

/// Neighbours must agree by this many standard errors, since they are sought in many ways.
const SIGNIFICANT: f64 = 4.5;
/// On few rows nothing reaches that, and an F test must reach this chance instead.
const CHANCE: f64 = 1e-3;
/// A drift that moves by this many median steps at once has jumped.
const JUMP: f64 = 9.0;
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
        let [mut errors, values] = errors_and_values(problem, formulas, rows)?;
        let (evidence, loss) = (&rows.evidence, errors.iter().map(|own| own * own).sum::<f64>());
        if loss < 2.0 * evidence.steps && !rows.drift() {
            return None;
        }
        // Where a class or a count is almost certain, all errors are tiny and have one sign. Noise
        // of the size that is expected of them hides that.
        if evidence.likelihood == Likelihood::Absolute {
            // A plain seed could be the one that the user drew the inputs with.
            let rng = &mut Rng::seed_from_u64(!(errors.len() as u64));
            let size = (2.0 * evidence.rows).sqrt().recip();
            errors.iter_mut().for_each(|own| *own += rng.random_range(-size..size));
        }
        // Replicates may share an error, so each set is one row here.
        let sets = replicates(&rows.sample);
        let sample = rows.sample.select(&Vec::from_iter(sets.iter().map(|set| (set[0], 1.0))));
        let (all_errors, constants) = (errors.clone(), formulas[0].parameters().len());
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
        // The F tests take the errors for Gaussian and independent.
        let tails = rows.learned.as_ref().map(|own| own.noise.tails);
        let is_gaussian =
            problem.loss().is_squared_error() && !matches!(tails, Some(Tails::Student(_)));
        let is_bent = |input: &usize| {
            is_gaussian
                && !rows.drift()
                && chance_of_bend(&sample.inputs[*input], &errors, constants)
                    * (inputs.len() as f64)
                    < CHANCE
        };
        let lacks_fit = is_gaussian
            && match rows.correlated {
                None => {
                    problem.learns_noise && chance_of_misfit(&sets, &all_errors, constants) < CHANCE
                }
                Some(_) => rows.drift() && has_jump(&all_errors),
            };
        let input = plainest(&bounded)
            .map(|(_, input)| input)
            .or_else(|| inputs.iter().copied().find(is_bent));
        if input.is_some() || joint > SIGNIFICANT || lacks_fit {
            let roughness = nearby.iter().map(|own| own.1).fold(1.0, f64::min);
            return Some(Self::Bias { input, roughness });
        }

        // Sizes mean something only against a noise that has been learned.
        tails.filter(|_| sets.len() == rows.sample.rows())?;
        let sizes = clipped(errors.iter().map(|own| own.abs()));
        let spread = plainest(&sizes).filter(|own| own.0 > 2.0 * agreement_along(&values, &sizes));
        let is_wave = is_gaussian && is_flatter_than_rounding(&errors);
        spread.map(|(_, input)| Self::Spread { input }).or(is_wave.then_some(Self::Wave))
    }
}

/// That noise would give two sums of squares, each with its degrees of freedom, a greater ratio.
fn chance_of_ratio(sums: [(f64, f64); 2]) -> f64 {
    FTest::new(sums).map_or(1.0, |test| test.p)
}

/// That a line, a parabola or a cubic in an input would explain as much more of noise than the one
/// before it, as it does of these errors.
fn chance_of_bend(input: &[f64], errors: &[f64], constants: usize) -> f64 {
    let (low, high) = range(input);
    let power = |degree: usize| {
        blocks(input.iter().map(|x| (2.0 * (x - low) / (high - low) - 1.0).powi(degree as i32)))
    };
    let mut screen = Screen::new(blocks(errors.iter().copied()), [power(0)]);
    let chance = |degree: usize| {
        let before = screen.remaining();
        screen.include(power(degree));
        let spare = errors.len() as f64 - 1.0 - constants.max(degree) as f64;
        chance_of_ratio([(before - screen.remaining(), 1.0), (screen.remaining(), spare)])
    };
    3.0 * (1..=3).map(chance).fold(1.0, f64::min)
}

/// The test for lack of fit: that the means of these sets of replicates would err as much, given the
/// scatter within them.
fn chance_of_misfit(sets: &[Vec<usize>], errors: &[f64], constants: usize) -> f64 {
    let of_set =
        |set: &Vec<usize>| set.len() as f64 * mean(set.iter().map(|&row| errors[row])).powi(2);
    let (between, all) =
        (sets.iter().map(of_set).sum::<f64>(), errors.iter().map(|own| own * own).sum::<f64>());
    let [count, rows] = [sets.len(), errors.len()].map(|own| own as f64);
    chance_of_ratio([(between, count - constants as f64), (all - between, rows - count)])
}

fn has_jump(innovations: &[f64]) -> bool {
    let sizes = || innovations.iter().map(|own| own.abs());
    sizes().fold(0.0, f64::max) > JUMP * median(sizes())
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
    for (part, (expr, sample)) in formulas.iter().zip(rows.parts()).enumerate() {
        let mut sample = sample.clone();
        sample.whitening.take_if(|_| !rows.drift());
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
