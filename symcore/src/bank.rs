//! Small expressions and their values, from which formulas are extended.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::cpu::Evaluator;
use crate::data::{BLOCK, Block};
use crate::init::Context;
use crate::{Arity, Binary, Expr, Op, Rng, Unary};

/// Bounds the inputs whose pairs are listed, since those grow with the square of their number.
const MOST_PAIRED_INPUTS: usize = 10;
/// The most whole periods over an input's range that are looked for.
const MOST_PERIODS: f64 = 8.0;

pub(crate) struct Item {
    pub expr: Expr,
    /// On the rows of the sample.
    pub values: Vec<Block>,
}

/// Expressions that the grammar admits, that are finite on a sample and that differ on it.
pub(crate) struct Bank {
    /// Each input and its reciprocal.
    pub inputs: Vec<Item>,
    /// Other powers and functions of one input.
    pub simple: Vec<Item>,
    /// Expressions with two inputs or with constants, in random order.
    pub compound: Vec<Item>,
}

impl Bank {
    /// `favoured` inputs are paired before the others.
    pub(crate) fn new(context: &Context, favoured: &[usize], rng: &mut Rng) -> Self {
        let count = context.sample.inputs.len();
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(rng);
        order.sort_by_key(|index| !favoured.contains(index));
        let paired = &order[..count.min(MOST_PAIRED_INPUTS)];

        let inputs = (0..count).map(Expr::input);
        let mut compound = Vec::new();
        for &i in paired {
            with_constants(context, i, rng, &mut compound);
            for &j in paired.iter().filter(|&&j| j < i) {
                pairs(context, [i, j].map(Expr::input), rng, &mut compound);
            }
        }
        // With few inputs there is room for more of the random constants.
        while compound.len() < 200 && !paired.is_empty() {
            with_constants(context, paired[rng.random_range(0..paired.len())], rng, &mut compound);
        }
        compound.shuffle(rng);

        let mut seen = FxHashSet::default();
        let mut items = |exprs: Vec<Expr>| {
            let mut items: Vec<Item> =
                exprs.par_iter().filter_map(|e| Item::admitted(context, e)).collect();
            items.retain(|item| item.fingerprint().is_some_and(|print| seen.insert(print)));
            items
        };
        Self {
            inputs: items(inputs.clone().flat_map(|x| [x.clone(), power(x, -1)]).collect()),
            simple: items(inputs.flat_map(|x| functions_of(context, x)).collect()),
            compound: items(compound),
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Item> {
        self.inputs.iter().chain(&self.simple).chain(&self.compound)
    }

    pub(crate) fn random(&self, rng: &mut Rng) -> Option<&Item> {
        [&self.inputs, &self.inputs, &self.simple, &self.compound].choose(rng)?.choose(rng)
    }
}

impl Item {
    pub(crate) fn new(context: &Context, expr: Expr) -> Option<Self> {
        let mut evaluator = Evaluator::new(&expr, &context.sample.inputs);
        let blocks = 0..context.sample.rows().div_ceil(BLOCK);
        let values: Vec<Block> = blocks.map(|block| *evaluator.forward(block)).collect();
        drop(evaluator);
        let finite = |block: &Block| block.iter().fold(true, |all, value| all & value.is_finite());
        values.iter().all(finite).then_some(Self { expr, values })
    }

    fn admitted(context: &Context, expr: &Expr) -> Option<Self> {
        Self::new(context, context.algebra.merged(expr)?)
    }

    /// The same for items whose values are proportional. A constant item has none.
    fn fingerprint(&self) -> Option<u64> {
        let values = || self.values.iter().flat_map(|block| block.iter());
        let first = *values().find(|value| **value != 0.0)?;
        let varies = values().any(|value| (value / first - 1.0).abs() > 1e-9);
        let mixed = values().zip(1..).map(|(value, row)| value / first / f64::from(row));
        varies.then(|| mixed.sum::<f64>().to_bits() >> 12)
    }
}

pub(crate) fn power(base: Expr, exponent: i16) -> Expr {
    base.binary(Binary::Pow, Expr::integer(exponent))
}

fn functions<'a>(context: &'a Context) -> impl Iterator<Item = &'a Op> {
    context.grammar().operators().filter(|op| op.arity() == Arity::Unary)
}

fn functions_of(context: &Context, x: Expr) -> Vec<Expr> {
    let calls = functions(context).filter_map(|op| Expr::apply(op, [x.clone()]));
    let powers = [2, -2, 3, -3].map(|exponent| power(x.clone(), exponent));
    let squared_waves = [Unary::Sin, Unary::Cos].map(|wave| power(x.clone().unary(wave), 2));
    calls.chain(powers).chain(squared_waves).collect()
}

/// `argument` times a random constant that brings it to about 1, where functions bend.
pub(crate) fn scaled_to_one(context: &Context, argument: Expr, rng: &mut Rng) -> Option<Expr> {
    let sign = if rng.random_bool(0.6) { -1.0 } else { 1.0 };
    let scale = sign * rng.random_range(-1.2..1.5_f64).exp() / context.magnitude(&argument)?;
    Some(Expr::parameter(scale) * argument)
}

fn pairs(context: &Context, [a, b]: [Expr; 2], rng: &mut Rng, out: &mut Vec<Expr>) {
    let (a, b) = (|| a.clone(), || b.clone());
    let (sum, difference, product) = (a() + b(), a() - b(), a() * b());
    let squares = power(a(), 2) + power(b(), 2);
    out.extend([-1, 2].map(|exponent| power(difference.clone(), exponent)));
    out.extend([power(sum.clone(), -1), power(product.clone(), -1), sum, squares.clone()]);
    out.extend([squares, power(a(), 2) - power(b(), 2)].map(|base| power(base, -1)));
    for argument in [difference, product, a() / b(), b() / a()] {
        out.extend(functions(context).filter_map(|op| Expr::apply(op, [argument.clone()])));
        let scaled = scaled_to_one(context, argument.clone(), rng);
        out.extend(functions(context).choose(rng).and_then(|op| Expr::apply(op, scaled)));
        out.push(argument);
    }
    let others = context.grammar().operators().filter(|op| {
        !matches!(op, Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div))
    });
    out.extend(
        others.flat_map(|op| [[a(), b()], [b(), a()]].map(|ab| Expr::apply(op, ab))).flatten(),
    );
}

fn with_constants(context: &Context, input: usize, rng: &mut Rng, out: &mut Vec<Expr>) {
    let (x, column) = (|| Expr::input(input), &context.sample.inputs[input]);
    let (low, high) = column.iter().fold((f64::MAX, f64::MIN), |(l, h), &v| (l.min(v), h.max(v)));
    let somewhere = |rng: &mut Rng| Expr::parameter(column[rng.random_range(0..column.len())]);
    let beyond = |rng: &mut Rng| (high - low) * rng.random_range(-4.0..1.0_f64).exp();
    let shifts = [Expr::integer(1), Expr::integer(-1), Expr::parameter(low - beyond(rng))];
    for shift in shifts.into_iter().chain([Expr::parameter(high + beyond(rng)), somewhere(rng)]) {
        let shifted = x() - shift;
        out.extend([power(shifted.clone(), -1), power(shifted.clone(), 2), shifted.clone()]);
        out.extend(functions(context).choose(rng).and_then(|op| Expr::apply(op, [shifted])));
    }
    for op in context.grammar().operators() {
        let centred = x() - somewhere(rng);
        let call = match op {
            Op::Unary(wave @ (Unary::Sin | Unary::Cos)) => {
                // A frequency can be fitted only from within about half a period over the range.
                let first = rng.random_range(0.2..0.7);
                let periods = (0..).map(|step| first + 0.5 * f64::from(step));
                for periods in periods.take_while(|&periods| periods < MOST_PERIODS) {
                    let frequency = Expr::parameter(std::f64::consts::TAU * periods / (high - low));
                    out.push((frequency * x()).unary(*wave));
                }
                continue;
            }
            Op::Binary(Binary::Min | Binary::Max) => Expr::apply(op, [x(), somewhere(rng)]),
            _ => {
                let arguments =
                    [x(), power(x(), -1), power(x(), 2), power(centred.clone(), 2), centred];
                let scaled = arguments.map(|argument| scaled_to_one(context, argument, rng));
                out.extend(scaled.into_iter().filter_map(|argument| Expr::apply(op, argument)));
                continue;
            }
        };
        out.extend(call);
    }
}
