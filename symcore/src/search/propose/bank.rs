//! Small expressions and their values, from which formulas are extended.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::space::Space;
use crate::block::{BLOCK, Block};
use crate::cpu::Evaluator;
use crate::data::{is_far_from_zero, range};
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::linear::{Gain, Screen, times};
use crate::numbers::Rng;
use crate::operator::{Arity, Binary, Op, Unary};

/// Bounds the inputs whose pairs are listed, since those grow with the square of their number.
const MOST_PAIRED_INPUTS: usize = 10;
/// The most whole periods over an input's range that are looked for.
const MOST_PERIODS: f64 = 8.0;
/// How many of the compound items the search for one product looks at.
const COMPOUNDS_TRIED: usize = 128;
const MOST_FACTORS: usize = 5;

pub(crate) struct Item {
    pub expr: Expr,
    /// On the rows of the sample.
    pub values: Vec<Block>,
}

/// Expressions that the grammar admits, that are finite on a sample and that differ on it.
#[derive(Default)]
pub(crate) struct Bank {
    /// Each input and its reciprocal.
    inputs: Vec<Arc<Item>>,
    /// Other powers and functions of one input.
    simple: Vec<Arc<Item>>,
    /// Expressions with two inputs or with constants, in random order.
    compound: Vec<Arc<Item>>,
}

/// A product of items.
pub(crate) struct Found {
    pub expr: Expr,
    /// Its values, times the direction that it was found for.
    pub column: Vec<Block>,
    pub gain: Gain,
}

impl Bank {
    /// `favoured` inputs are paired before the others.
    pub(crate) fn new(space: &Space, favoured: &[usize], rng: &mut Rng) -> Self {
        // An input that lies far from zero has a shifted copy, and functions of that serve better.
        let can_shift = [Binary::Add, Binary::Sub].into_iter().any(|op| space.grammar().allows(op));
        let is_near = |&index: &usize| !can_shift || !is_far_from_zero(&space.sample.inputs[index]);
        let mut order: Vec<usize> = space.inputs.iter().copied().filter(is_near).collect();
        order.shuffle(rng);
        order.sort_by_key(|index| !favoured.contains(index));
        let paired = &order[..order.len().min(MOST_PAIRED_INPUTS)];

        let inputs = space.inputs.iter().copied().map(Expr::input);
        let mut compound = Vec::new();
        for &i in paired {
            with_constants(space, i, rng, &mut compound);
            for &j in paired.iter().filter(|&&j| j < i) {
                // With the larger first, a difference that keeps its sign can have a root.
                let is_larger = space.sample.inputs[i][0].abs() > space.sample.inputs[j][0].abs();
                let pair = if is_larger { [i, j] } else { [j, i] };
                pairs(space, pair.map(Expr::input), rng, &mut compound);
            }
        }
        // With few inputs there is room for more of the random constants.
        while compound.len() < 200 && !paired.is_empty() {
            with_constants(space, paired[rng.random_range(0..paired.len())], rng, &mut compound);
        }
        compound.shuffle(rng);

        let mut seen = FxHashSet::default();
        let mut items = |exprs: Vec<Expr>| {
            let mut items: Vec<Item> =
                exprs.par_iter().filter_map(|e| Item::admitted(space, e)).collect();
            items.retain(|item| item.fingerprint().is_some_and(|print| seen.insert(print)));
            items.into_iter().map(Arc::new).collect()
        };
        Self {
            inputs: items(inputs.flat_map(|x| [x.clone(), power(x, -1)]).collect()),
            simple: items(
                order.iter().flat_map(|&i| functions_of(space, Expr::input(i))).collect(),
            ),
            compound: items(compound),
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Item> {
        self.inputs.iter().chain(&self.simple).chain(&self.compound).map(Arc::as_ref)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Item> {
        self.inputs.iter().map(Arc::as_ref).filter(|item| item.expr.nodes().len() == 1)
    }

    /// The items whose operators `grammar` allows.
    pub(crate) fn within(&self, grammar: &Grammar) -> Self {
        self.filtered(|expr| expr.operators().all(|op| grammar.allows(op.clone())))
    }

    /// The items that use no other inputs than these.
    pub(crate) fn over(&self, inputs: &[usize]) -> Self {
        self.filtered(|expr| expr.inputs().iter().all(|input| inputs.contains(input)))
    }

    fn filtered(&self, keep: impl Fn(&Expr) -> bool) -> Self {
        let allowed = |item: &&Arc<Item>| keep(&item.expr);
        let [inputs, simple, compound] = [&self.inputs, &self.simple, &self.compound]
            .map(|items| items.iter().filter(allowed).cloned().collect());
        Self { inputs, simple, compound }
    }

    /// A product of items and `extras` that, times `direction`, would add much to a fit.
    ///
    /// It is built greedily, and with some chance in it, so that runners-up get their turn.
    pub(crate) fn best_product(
        &self,
        screen: &Screen,
        direction: Vec<Block>,
        extras: &[Item],
        rng: &mut Rng,
    ) -> Option<Found> {
        let mut found = Found { expr: Expr::integer(1), column: direction, gain: Gain::default() };
        let (factors, total) = (rng.random_range(1..=MOST_FACTORS), screen.remaining());
        // The compound items are many, so they get one turn: the first or the last.
        let compound_turn = if rng.random_bool(0.6) { 0 } else { factors - 1 };
        for turn in 0..factors {
            let from = rng.random_range(0..self.compound.len().max(1));
            let count = if turn == compound_turn { COMPOUNDS_TRIED } else { 0 };
            let compounds = self.compound[from..].iter().chain(&self.compound[..from]).take(count);
            let simple = if rng.random_bool(0.6) { &self.simple[..] } else { &[] };
            let items =
                self.inputs.iter().chain(simple).chain(compounds).map(Arc::as_ref).chain(extras);
            let items = items.filter(|_| turn > 0 || rng.random_bool(0.7));
            let best = screen.best(&found.column, items.map(|item| (item, &item.values[..])));
            let is_better = |gain: &Gain| {
                gain.fall > 1.15 * found.gain.fall
                    || total - gain.fall < 0.8 * (total - found.gain.fall)
            };
            if let Some((item, gain)) = best.filter(|(_, gain)| is_better(gain)) {
                found = Found {
                    expr: found.expr * item.expr.clone(),
                    column: times(&found.column, &item.values),
                    gain,
                };
            }
        }
        (found.gain.fall > 0.0).then_some(found)
    }

    pub(crate) fn random(&self, rng: &mut Rng) -> Option<&Item> {
        [&self.inputs, &self.inputs, &self.simple, &self.compound]
            .choose(rng)?
            .choose(rng)
            .map(Arc::as_ref)
    }
}

impl Item {
    pub(crate) fn new(space: &Space, expr: Expr) -> Option<Self> {
        let mut evaluator = Evaluator::new(&expr, &space.sample.inputs);
        let blocks = 0..space.sample.rows().div_ceil(BLOCK);
        let values: Vec<Block> = blocks.map(|block| *evaluator.forward(block)).collect();
        drop(evaluator);
        let finite = |block: &Block| block.iter().fold(true, |all, value| all & value.is_finite());
        values.iter().all(finite).then_some(Self { expr, values })
    }

    pub(crate) fn one(blocks: usize) -> Self {
        Self { expr: Expr::integer(1), values: vec![Block([1.0; BLOCK]); blocks] }
    }

    fn admitted(space: &Space, expr: &Expr) -> Option<Self> {
        Self::new(space, space.algebra.merged(expr)?)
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

fn functions<'a>(space: &'a Space) -> impl Iterator<Item = &'a Op> {
    space.grammar().operators().filter(|op| op.arity() == Arity::Unary)
}

fn functions_of(space: &Space, x: Expr) -> Vec<Expr> {
    let calls = functions(space).filter_map(|op| Expr::apply(op, [x.clone()]));
    let powers = [2, -2, 3, -3].map(|exponent| power(x.clone(), exponent));
    let squared_waves = [Unary::Sin, Unary::Cos].map(|wave| power(x.clone().unary(wave), 2));
    calls.chain(powers).chain(squared_waves).collect()
}

/// `argument` times a random constant that brings it to about 1, where functions bend.
pub(crate) fn scaled_to_one(space: &Space, argument: Expr, rng: &mut Rng) -> Option<Expr> {
    let sign = if rng.random_bool(0.6) { -1.0 } else { 1.0 };
    let scale = sign * rng.random_range(-1.2..1.5_f64).exp() / space.magnitude(&argument)?;
    Some(Expr::parameter(scale) * argument)
}

fn pairs(space: &Space, [a, b]: [Expr; 2], rng: &mut Rng, out: &mut Vec<Expr>) {
    let (a, b) = (|| a.clone(), || b.clone());
    let (sum, difference, product) = (a() + b(), a() - b(), a() * b());
    let squares = power(a(), 2) + power(b(), 2);
    out.extend([-1, 2].map(|exponent| power(difference.clone(), exponent)));
    out.extend([power(sum.clone(), -1), power(product.clone(), -1), sum, squares.clone()]);
    out.extend([squares, power(a(), 2) - power(b(), 2)].map(|base| power(base, -1)));
    for argument in [difference, product, a() / b(), b() / a()] {
        out.extend(functions(space).filter_map(|op| Expr::apply(op, [argument.clone()])));
        let scaled = scaled_to_one(space, argument.clone(), rng);
        out.extend(functions(space).choose(rng).and_then(|op| Expr::apply(op, scaled)));
        out.push(argument);
    }
    let others = space.grammar().operators().filter(|op| {
        !matches!(op, Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div))
    });
    out.extend(
        others.flat_map(|op| [[a(), b()], [b(), a()]].map(|ab| Expr::apply(op, ab))).flatten(),
    );
}

fn with_constants(space: &Space, input: usize, rng: &mut Rng, out: &mut Vec<Expr>) {
    let (x, column) = (|| Expr::input(input), &space.sample.inputs[input]);
    let (low, high) = range(column);
    let somewhere = |rng: &mut Rng| Expr::parameter(column[rng.random_range(0..column.len())]);
    let beyond = |rng: &mut Rng| (high - low) * rng.random_range(-4.0..1.0_f64).exp();
    let shifts = [Expr::integer(1), Expr::integer(-1), Expr::parameter(low - beyond(rng))];
    for shift in shifts.into_iter().chain([Expr::parameter(high + beyond(rng)), somewhere(rng)]) {
        let shifted = x() - shift;
        out.extend([power(shifted.clone(), -1), power(shifted.clone(), 2), shifted.clone()]);
        out.extend(functions(space).choose(rng).and_then(|op| Expr::apply(op, [shifted])));
    }
    for multiple in [Expr::integer(2) * x(), x() / Expr::integer(2)] {
        out.extend(functions(space).filter_map(|op| Expr::apply(op, [multiple.clone()])));
    }
    for op in space.grammar().operators() {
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
                let scaled = arguments.map(|argument| scaled_to_one(space, argument, rng));
                out.extend(scaled.into_iter().filter_map(|argument| Expr::apply(op, argument)));
                continue;
            }
        };
        out.extend(call);
    }
}
