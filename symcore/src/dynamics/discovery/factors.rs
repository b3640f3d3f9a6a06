//! The small functions of one variable that terms are made of.

use std::f64::consts::{PI, TAU};

use crate::data::range;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::operator::{Arity, Binary, Unary};
use crate::search::propose::power;

/// The strongest frequencies that are offered for a forcing in time.
const MOST_FREQUENCIES: usize = 3;

/// Those without a constant.
pub(super) fn plain(grammar: &Grammar, x: &Expr) -> Vec<Expr> {
    let functions = grammar.operators().filter(|op| op.arity() == Arity::Unary);
    let calls = functions.filter_map(|op| Expr::apply(op, [x.clone()]));
    let [sine, cosine] = [Unary::Sin, Unary::Cos].map(|wave| x.clone().unary(wave));
    let waves = [sine.clone() / cosine.clone(), cosine / sine.clone(), power(sine, 2)];
    calls.chain([power(x.clone(), -1), (-x.clone()).unary(Unary::Exp)]).chain(waves).collect()
}

/// Those that level a term off within the range of the values.
pub(super) fn saturating(x: &Expr, values: &[f64]) -> Vec<Expr> {
    let size = values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64;
    let of_knee = |knee: f64| {
        [x.clone() + Expr::parameter(knee), power(x.clone(), 2) + Expr::parameter(knee * knee)]
    };
    [0.08, 0.4, 2.0]
        .into_iter()
        .flat_map(|share| of_knee(share * size))
        .map(|own| power(own, -1))
        .collect()
}

/// Curves that bend within the range of the values, for fitting to start from.
pub(super) fn tuned(x: &Expr, values: &[f64]) -> Vec<Expr> {
    let mut factors = saturating(x, values);
    let (x, number, one) = (|| x.clone(), Expr::parameter, || Expr::integer(1));
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64) as usize];
    let width = quantile(0.9) - quantile(0.1);
    if !width.is_normal() {
        return Vec::new();
    }
    factors.extend(factors.clone().into_iter().map(|factor| x() * factor));
    factors.extend([0.6, 1.6].map(|exponent| x().binary(Binary::Pow, number(exponent))));
    for middle in [0.2, 0.5, 0.8].map(quantile) {
        for rate in [-10.0, -3.0, 3.0, 10.0].map(|steepness| steepness / width) {
            let exponent = number(rate) * x() - number(rate * middle);
            factors.push(one() / (one() + exponent.unary(Unary::Exp)));
        }
        factors.push(power(x(), 2) / (power(x(), 2) + number(middle * middle)));
        factors.push(one() / (x().binary(Binary::Pow, number(4.0)) + number(middle.powi(4))));
    }
    factors
        .extend([-5.0, -1.5, 1.5, 5.0].map(|rate| (number(rate / width) * x()).unary(Unary::Exp)));
    for frequency in [2.5, 6.0].map(|turn| turn / width) {
        factors.extend([Unary::Sin, Unary::Cos].map(|wave| (number(frequency) * x()).unary(wave)));
    }
    factors
}

/// Waves in time, at the peaks of the periodogram of some slopes. A forcing shows in those, though
/// with another phase.
pub(super) fn periodic(time: &Expr, times: &[f64], slopes: &[f64]) -> Vec<Expr> {
    let (start, end) = range(times);
    let frequency = |step: usize| TAU * step as f64 / (4.0 * (end - start));
    let strength = |step: usize| {
        let parts = times.iter().zip(slopes).map(|(t, slope)| {
            let (sine, cosine) = (frequency(step) * (t - start)).sin_cos();
            (slope * sine, slope * cosine)
        });
        let (sine, cosine) = parts.fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        f64::hypot(sine, cosine)
    };
    let strengths = Vec::from_iter((0..times.len()).map(strength));
    let is_peak = |&step: &usize| strengths[step] > strengths[step - 1].max(strengths[step + 1]);
    let mut peaks = Vec::from_iter((2..times.len().saturating_sub(1)).filter(is_peak));
    peaks.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
    let waves = peaks.into_iter().take(MOST_FREQUENCIES).flat_map(|step| {
        [0.125, 0.375, 0.625, 0.875].map(|turn| {
            let phase =
                Expr::parameter(frequency(step)) * time.clone() + Expr::parameter(turn * PI);
            phase.unary(Unary::Sin)
        })
    });
    waves.collect()
}
