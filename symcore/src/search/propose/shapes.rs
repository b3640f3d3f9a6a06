//! Every small shape of one or two inputs.
//!
//! On few rows many shapes fit about as well, and an island keeps only the closest of each size.
//! There are few enough to fit them all. Their constants start on the scales of the data, so the
//! result is the same in any units.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::bank::{power, scaled_to_one};
use super::seen::shape_hash;
use super::space::Space;
use crate::block::BLOCK;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::operator::{Arity, Binary, Op, Unary};
use crate::search::problem::few_rows;
use crate::search::refine::Refiner;
use crate::search::score::Rows;

const MOST_STEPS: usize = 3;
/// The starting values that a short shape gets.
const STARTS: usize = 6;
const MOST_FITS: usize = 5000;
/// The shapes that go on to a trial.
const FINALISTS: usize = 40;

/// One way to make a quantity into a larger shape.
#[derive(Clone, Copy, PartialEq)]
enum Step<'a> {
    /// Adds a constant.
    Shift,
    Reciprocal,
    Square,
    /// Raises it to a fitted power.
    Power,
    /// Takes a function of a multiple of it.
    Call(&'a Op),
    /// The same, less the function's value at 0.
    CallFromZero(&'a Op),
    Times(usize),
    Over(usize),
    Plus(usize),
    /// Adds a function of a multiple of an input, or with none a fitted power of it.
    PlusCurve(usize, Option<&'a Op>),
}

/// The likeliest shapes, fitted.
pub(super) fn small_shapes(refiner: Refiner, inputs: &[usize], rng: &mut Rng) -> Vec<Expr> {
    let (problem, sample) = (refiner.problem(), &refiner.rows.sample);
    let rows = Rows::new(problem, few_rows(sample, BLOCK, rng));
    let (space, quick) =
        (Space::new(problem, &problem.grammar, &rows.sample), refiner.on(&rows).capped(20));
    let recipes = Vec::from_iter(
        recipes(&problem.grammar, inputs, rng).into_iter().map(|own| (own, rng.random())),
    );
    let fitted = |((input, steps), seed): ((usize, Vec<Step>), u64)| {
        let rng = &mut Rng::seed_from_u64(Some(seed).filter(|_| !refiner.cancel.is_cancelled())?);
        let shape = steps
            .iter()
            .try_fold(Expr::input(input), |shape, step| step.taken(shape, &space, rng))?;
        let size = space.magnitude(&shape)?;
        let (expr, loss) = quick.fitted(
            space.algebra.loosened(&(Expr::parameter(problem.small_target / size) * shape))?,
        );
        loss.is_finite().then(|| (refiner.scorer.rough_length(&expr, &rows, loss), expr))
    };
    let mut fits = Vec::from_par_iter(recipes.into_par_iter().filter_map(fitted));
    fits.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut seen = FxHashSet::default();
    let shapes = fits.into_iter().map(|(_, expr)| expr);
    shapes.filter(|expr| seen.insert(shape_hash(expr, 0))).take(FINALISTS).collect()
}

/// An input and the steps from it. Short ones come several times, for several starting values.
fn recipes<'a>(
    grammar: &'a Grammar,
    inputs: &[usize],
    rng: &mut Rng,
) -> Vec<(usize, Vec<Step<'a>>)> {
    let mut steps = vec![Step::Shift, Step::Reciprocal, Step::Square, Step::Power];
    for op in grammar.operators().filter(|op| op.arity() == Arity::Unary) {
        steps.push(Step::Call(op));
        steps.extend((*op == Unary::Exp.into()).then_some(Step::CallFromZero(op)));
    }
    steps.extend(inputs.iter().flat_map(|&i| [Step::Times(i), Step::Over(i), Step::Plus(i)]));

    let (mut all, mut last) =
        (Vec::new(), Vec::from_iter(inputs.iter().map(|&input| (input, Vec::new()))));
    for length in 1..=MOST_STEPS {
        let longer = |(input, before): &(usize, Vec<Step<'a>>)| {
            let next = steps.iter().filter(|step| step.can_follow(before));
            Vec::from_iter(next.map(|&step| (*input, [&before[..], &[step]].concat())))
        };
        last = last.iter().flat_map(longer).collect();
        let mut repeated = Vec::from_iter(
            (0..if length < MOST_STEPS { STARTS } else { 2 }).flat_map(|_| last.clone()),
        );
        if length == MOST_STEPS {
            // A last constant is so common that it does not count as a step.
            let shifted = last.iter().filter(|(_, own)| Step::Shift.can_follow(own));
            repeated
                .extend(shifted.map(|(input, own)| (*input, [&own[..], &[Step::Shift]].concat())));
            repeated.shuffle(rng);
        }
        all.extend(repeated);
    }
    all.truncate(MOST_FITS);
    // Two processes often add up, and neither fits much alone.
    let functions =
        grammar.operators().filter(|op| op.arity() == Arity::Unary && !op.is_algebraic());
    let curves =
        Vec::from_iter(inputs.iter().flat_map(|&input| {
            functions.clone().map(Some).chain([None]).map(move |op| (input, op))
        }));
    for (place, &(input, op)) in curves.iter().enumerate() {
        for &(other, other_op) in &curves[..=place] {
            let steps = vec![op.map_or(Step::Power, Step::Call), Step::PlusCurve(other, other_op)];
            all.extend(std::iter::repeat_n((input, steps), STARTS));
        }
    }
    all
}

impl Step<'_> {
    /// Not if it only undoes or repeats the last step, or would nest one function in another.
    fn can_follow(self, before: &[Self]) -> bool {
        let is_function = |step: &Self| matches!(step, Self::Call(op) | Self::CallFromZero(op) if !op.is_algebraic());
        let is_power = |step: Self| match step {
            Self::Call(op) => op.is_algebraic(),
            _ => matches!(step, Self::Reciprocal | Self::Square | Self::Power),
        };
        let is_idle = before.last().is_some_and(|&last| match (last, self) {
            (Self::Times(a), Self::Over(b))
            | (Self::Over(a), Self::Times(b))
            | (Self::Plus(a), Self::Plus(b)) => a == b,
            (Self::Shift | Self::CallFromZero(_), Self::Shift) => true,
            _ => {
                is_power(last)
                    && is_power(self)
                    && (self != Self::Reciprocal || [Self::Reciprocal, Self::Power].contains(&last))
            }
        });
        !(is_idle || is_function(&self) && before.iter().any(is_function))
    }

    fn taken(self, shape: Expr, space: &Space, rng: &mut Rng) -> Option<Expr> {
        let like = |other: Expr, rng: &mut Rng| {
            let sign = if rng.random_bool(0.75) { 1.0 } else { -0.1 };
            let ratio = space.magnitude(&shape)? / space.magnitude(&other)?;
            Some(Expr::parameter(sign * ratio * rng.random_range(-3.0..1.0_f64).exp()) * other)
        };
        Some(match self {
            Self::Shift => like(Expr::integer(1), rng)? + shape,
            Self::Plus(input) => like(Expr::input(input), rng)? + shape,
            Self::PlusCurve(input, op) => {
                like(
                    op.map_or(Self::Power, Self::Call).taken(Expr::input(input), space, rng)?,
                    rng,
                )? + shape
            }
            Self::Reciprocal => power(shape, -1),
            Self::Square => power(shape, 2),
            Self::Power => shape.binary(Binary::Pow, Expr::parameter(rng.random_range(-2.0..3.0))),
            Self::Call(op @ Op::Unary(Unary::Log | Unary::Sqrt)) => Expr::apply(op, [shape])?,
            Self::Call(op) => Expr::apply(op, [scaled_to_one(space, shape, rng)?])?,
            Self::CallFromZero(op) => Self::Call(op).taken(shape, space, rng)? - Expr::integer(1),
            Self::Times(input) => shape * Expr::input(input),
            Self::Over(input) => shape / Expr::input(input),
        })
    }
}
