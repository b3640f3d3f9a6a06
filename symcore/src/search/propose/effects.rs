//! The terms that a regression may be made of.

use rayon::prelude::*;

use super::bank::power;
use crate::cpu;
use crate::data::is_far_from_zero;
use crate::expr::{Expr, Node};
use crate::numbers::significant;
use crate::operator::Unary;
use crate::search::refine::Refiner;
use crate::search::score::Effect;

/// The quantiles of an input at which a smooth step and a bump are offered.
const PLACES: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
/// The products of all pairs of terms are needed, so only this many inputs get bends.
const MOST_BENT_INPUTS: usize = 64;

pub(super) struct Regressor {
    /// With a coefficient of 1 as its first parameter.
    pub expr: Expr,
    pub effect: Effect,
    /// What it adds to the complexity of a sum.
    pub size: usize,
    pub mean: f64,
    pub deviation: f64,
    pub standardised: Vec<f64>,
}

/// A line and some bends for each input, and the terms of the `found` formulas.
pub(super) fn terms(refiner: Refiner, found: &[&Expr]) -> Vec<Regressor> {
    let (problem, favoured) =
        (refiner.problem(), Vec::from_iter(found.iter().flat_map(|own| own.inputs())));
    let mut inputs = Vec::from_iter(
        problem.usable.iter().copied().filter(|own| !problem.shifts.copies().contains(own)),
    );
    let scaled = |shape: Expr| Expr::parameter(1.0) * shape;
    let mut offered =
        Vec::from_iter(inputs.iter().map(|&input| (scaled(Expr::input(input)), Effect::Line)));
    inputs.sort_by_key(|input| !favoured.contains(input));
    inputs.truncate(MOST_BENT_INPUTS);
    inputs.sort_unstable();
    offered.extend(
        inputs.iter().flat_map(|&input| bends(refiner, input)).map(|own| (own, Effect::Bend)),
    );

    let parts = found
        .iter()
        .flat_map(|own| own.terms(own.root()).into_iter().map(|site| own.subtree(site)));
    for shape in parts.filter(|own| own.inputs().len() > 1).filter_map(|own| unscaled(refiner, own))
    {
        let (effect, expr) = (refiner.scorer.found_effect(&shape), scaled(shape));
        if !offered.iter().any(|(own, _)| own.nodes() == expr.nodes()) {
            offered.push((expr, effect));
        }
    }
    offered
        .into_par_iter()
        .filter_map(|(expr, effect)| Regressor::new(refiner, expr, effect))
        .collect()
}

impl Regressor {
    fn new(refiner: Refiner, expr: Expr, effect: Effect) -> Option<Self> {
        let (problem, sample, constant) =
            (refiner.problem(), &refiner.rows.sample, Expr::parameter(1.0));
        let size = problem.complexity(&(constant.clone() + expr.clone()))?
            - problem.complexity(&constant)?;
        let values = cpu::evaluate(&expr, &sample.inputs, sample.rows());
        let average = |of: &dyn Fn(f64) -> f64| {
            values.iter().zip(sample.weights()).map(|(&x, weight)| weight * of(x)).sum::<f64>()
        };
        let mean = average(&|x| x);
        let deviation = average(&|x| (x - mean).powi(2)).sqrt();
        let standardised = values.iter().map(|x| (x - mean) / deviation).collect();
        (deviation.is_normal() && deviation > 1e-12 * mean.abs()).then_some(Self {
            expr,
            effect,
            size,
            mean,
            deviation,
            standardised,
        })
    }
}

/// Without the constant that scales it.
fn unscaled(refiner: Refiner, mut term: Expr) -> Option<Expr> {
    if let [scale] = term.linear_parameters()[..] {
        term = term.with_leaves(|leaf| (*leaf == Node::Parameter(scale)).then(|| Expr::integer(1)));
    }
    refiner.problem().algebra().merged(&term)
}

/// Curves that level off, and so stay tame on a row beyond the others. Their numbers are not fitted.
fn bends(refiner: Refiner, input: usize) -> Vec<Expr> {
    let mut values = refiner.rows.sample.inputs[input].to_vec();
    values.sort_by(f64::total_cmp);
    if values.chunk_by(|a, b| a == b).count() < 3 {
        return Vec::new();
    }
    let rows = values.len() as f64;
    let mean = values.iter().sum::<f64>() / rows;
    let deviation = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / rows).sqrt();
    let (x, one) = (|| Expr::input(input), || Expr::parameter(1.0));
    let rate = |value: f64| Expr::parameter(significant(value, 2));

    // A place has the digits that tell it from its neighbours.
    let rounded = |place: f64| {
        significant(place, (2.0 + (place.abs() / deviation).log10().max(0.0).round()) as usize)
    };
    let mut places = Vec::from(PLACES.map(|share| rounded(values[(share * rows) as usize])));
    places.dedup();
    let distance = |place: f64| if place == 0.0 { x() } else { x() - Expr::parameter(place) };
    let bump = |place: f64| one() / (power(distance(place), 2) + rate(deviation * deviation));
    let step = |place: f64| {
        one() / (Expr::integer(1) + (rate(-2.0 / deviation) * distance(place)).unary(Unary::Exp))
    };
    let mut bends = Vec::from_iter(places.into_iter().flat_map(|place| [step(place), bump(place)]));
    if refiner.problem().lowest[input] >= 0.0 && !is_far_from_zero(&values) {
        bends.push(one() * x().unary(Unary::Sqrt));
        bends.extend(
            [-0.5, -1.0, -2.0].map(|times| one() * (rate(times / mean) * x()).unary(Unary::Exp)),
        );
    }
    bends
}
