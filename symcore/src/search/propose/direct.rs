//! The direct solvers, which settle easy problems at once and give the others a start.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::bank::power;
use super::initialization::{Context, Initialization};
use super::product::{Factor, Product};
use super::sum::Sum;
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::operator::{Op, Unary};

/// Factors tried beyond the powers of the inputs themselves.
const MOST_FACTORS: usize = 3;
const MOST_TERMS: usize = 7;
/// The forms of sum that one island tries.
const ATTEMPTS: usize = 4;

/// Finds products such as `c·a^2·cos(b)/(d - e)`, by stepwise regression on logarithms.
///
/// It does the same inside each operator that has an inverse. Its name is `products`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Products;

/// Finds sums of products, and ratios of two such sums, by stepwise regression.
///
/// It also looks under a reciprocal, inside each operator that has an inverse, and behind the
/// factors that a power law makes clear. Its name is `sums`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums;

/// The target on the scale of the formula, before the loss's link.
fn target(context: &Context) -> Vec<f64> {
    context.space.sample.target.iter().map(|&y| context.loss.link().invert(y)).collect()
}

/// The operators that could stand around the whole formula, each with what its argument must be.
fn inversions<'a>(
    context: &'a Context,
    target: &'a [f64],
) -> impl Iterator<Item = (&'a Op, Vec<f64>)> {
    context.grammar().operators().filter_map(|op| {
        let inverse = |&y: &f64| op.inverse(y).filter(|inner| inner.is_finite());
        Some((op, target.iter().map(inverse).collect::<Option<_>>()?))
    })
}

impl Initialization for Products {
    fn name(&self) -> &str {
        "products"
    }

    fn propose(&self, context: &Context, _: &mut Rng) -> Vec<Expr> {
        let mut factors: Vec<Factor> = context.bank.all().filter_map(Factor::power).collect();
        if context.grammar().allows(Unary::Exp) {
            factors.extend(context.bank.all().map(Factor::exponential));
        }
        let solve = |target: &[f64]| {
            let mut product = Product::new(&context.space, target, &factors);
            let mut found = vec![product.rounded(), product.unrounded()];
            while found.len() <= 2 * MOST_FACTORS && product.extend() {
                found.extend([product.rounded(), product.unrounded()]);
            }
            found.into_iter().flatten()
        };
        let target = target(context);
        // A root of a product is a product.
        let inside = inversions(context, &target).filter(|(op, _)| **op != Unary::Sqrt.into());
        let wrapped = inside
            .flat_map(|(op, inner)| solve(&inner).filter_map(|found| Expr::apply(op, [found])));
        solve(&target).chain(wrapped).collect()
    }
}

/// What stands around a sum.
#[derive(Clone, Copy)]
enum Outside<'a> {
    Nothing,
    Reciprocal,
    Call(&'a Op),
}

impl Initialization for Sums {
    fn name(&self) -> &str {
        "sums"
    }

    fn propose(&self, context: &Context, rng: &mut Rng) -> Vec<Expr> {
        let target = target(context);
        let inputs: Vec<Factor> = context.bank.inputs().filter_map(Factor::power).collect();
        let clear = Product::new(&context.space, &target, &inputs).clear_factors();
        let mut found = Vec::new();
        for _ in 0..ATTEMPTS {
            let factor = if rng.random_bool(0.6) { clear.clone() } else { Expr::integer(1) };
            let sums = sums_behind(context, &target, &factor, rng);
            found.extend(sums.into_iter().map(|sum| factor.clone() * sum));
        }
        found
    }
}

/// Formulas of one random form for `target / factor`, with more and more terms.
fn sums_behind(context: &Context, target: &[f64], factor: &Expr, rng: &mut Rng) -> Vec<Expr> {
    let scales = context.space.values(factor);
    let rest: Vec<f64> = target.iter().zip(&scales).map(|(y, scale)| y / scale).collect();
    let mut forms = vec![Outside::Nothing, Outside::Nothing, Outside::Nothing, Outside::Reciprocal];
    forms.extend(inversions(context, &rest).map(|(op, _)| Outside::Call(op)));
    let outside = *forms.choose(rng).unwrap_or(&Outside::Nothing);
    let invert = |value: f64| match outside {
        Outside::Nothing => value,
        Outside::Reciprocal => 1.0 / value,
        Outside::Call(op) => op.inverse(value).unwrap_or(f64::NAN),
    };
    // Errors in the sum are weighed by what they do to the whole formula.
    let weight = |((&value, scale), root): ((&f64, &f64), &f64)| {
        let step = 1e-6 * value.abs().max(1e-150);
        (root * scale * step / (invert(value + step) - invert(value))).abs()
    };
    let weights: Vec<f64> = rest
        .iter()
        .zip(&scales)
        .zip(context.space.sample.root_weights.iter())
        .map(weight)
        .collect();
    let inner: Vec<f64> = rest.iter().map(|&value| invert(value)).collect();

    let mut sum = Sum::new(&inner, &weights, rng.random_bool(0.35));
    let mut found = Vec::new();
    while found.len() < MOST_TERMS && !sum.is_exact() && sum.extend(context.bank, rng) {
        found.push(sum.expr().and_then(|sum| match outside {
            Outside::Nothing => Some(sum),
            Outside::Reciprocal => Some(power(sum, -1)),
            Outside::Call(op) => Expr::apply(op, [sum]),
        }));
    }
    found.into_iter().flatten().collect()
}
