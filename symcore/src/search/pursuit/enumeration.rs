//! Every small expression without constants, the cheapest first, and each function only once.
//!
//! An input costs 1, and so do a reciprocal, a square, a sum and the 1 in it. A product is free,
//! and any other operator costs 2. Expressions are told apart by their values on a few rows.

use rustc_hash::FxHashSet;

use crate::data::Sample;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::operator::{Arity, Binary, Op};
use crate::search::propose::power;

const TELLING_ROWS: usize = 12;
const MOST_COST: usize = 12;
/// How deeply functions may be nested.
const MOST_DEPTH: usize = 2;

type Values = [f64; TELLING_ROWS];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Kind {
    /// A product of whole powers of inputs.
    Monomial,
    /// Anything else that does not multiply out.
    Term,
    Sum,
}

pub(super) struct Item {
    pub expr: Expr,
    pub cost: usize,
    pub kind: Kind,
    pub depth: usize,
    values: Values,
}

struct Level {
    items: Vec<Item>,
    cost: usize,
    seen: FxHashSet<u64>,
    /// How many more items there may be that are not sums.
    room: usize,
}

/// At most `count` items that are not sums, and the sums that are no dearer.
pub(super) fn enumerated(
    sample: &Sample,
    inputs: &[usize],
    grammar: &Grammar,
    count: usize,
) -> Vec<Item> {
    let mut next = Level { items: Vec::new(), cost: 1, seen: FxHashSet::default(), room: count };
    for &input in inputs {
        // An input that is seldom anything but 0 may not vary on the few rows.
        let (column, expr) = (&sample.inputs[input], Expr::input(input));
        let values: Values = std::array::from_fn(|row| column[row * sample.rows() / TELLING_ROWS]);
        next.seen.extend(fingerprint(&values));
        let item = || Item { expr, cost: 1, kind: Kind::Monomial, depth: 0, values };
        next.items.extend(fingerprint(column).is_some().then(item));
    }
    let mut levels = vec![Vec::new(), std::mem::take(&mut next.items)];
    while next.room > 0 && next.cost < MOST_COST {
        next.cost += 1;
        next.products(&levels, grammar, Kind::Monomial);
        next.calls(&levels, grammar);
        next.products(&levels, grammar, Kind::Term);
        next.sums(&levels, 2 * count);
        levels.push(std::mem::take(&mut next.items));
    }
    levels.into_iter().flatten().collect()
}

impl Level {
    fn offer(
        &mut self,
        kind: Kind,
        depth: usize,
        value: impl Fn(usize) -> f64,
        expr: impl FnOnce() -> Option<Expr>,
    ) {
        if self.room == 0 && kind != Kind::Sum || !value(0).is_finite() {
            return;
        }
        let values: Values = std::array::from_fn(value);
        if fingerprint(&values).is_some_and(|own| self.seen.insert(own))
            && let Some(expr) = expr()
        {
            self.room -= usize::from(kind != Kind::Sum);
            self.items.push(Item { expr, cost: self.cost, kind, depth, values });
        }
    }

    /// Reciprocals, squares and products of this kind.
    fn products(&mut self, levels: &[Vec<Item>], grammar: &Grammar, kind: Kind) {
        let is_own = |own: Kind| (own == Kind::Monomial) == (kind == Kind::Monomial);
        let divides = grammar.allows(Binary::Div) || grammar.allows(Binary::Pow);
        for a in levels[self.cost - 1].iter().filter(|a| is_own(a.kind)) {
            let raised = |exponent| Some(power(a.expr.clone(), exponent));
            if divides {
                self.offer(kind, a.depth, |row| a.values[row].recip(), || raised(-1));
            }
            self.offer(a.kind, a.depth, |row| a.values[row].powi(2), || raised(2));
        }
        for (a, b) in pairs(levels, self.cost) {
            let own = if a.kind > b.kind { a.kind } else { b.kind };
            if self.room == 0 {
                break;
            } else if own == kind {
                let value = |row: usize| a.values[row] * b.values[row];
                let expr = || Some(a.expr.clone() * b.expr.clone());
                self.offer(kind, a.depth.max(b.depth), value, expr);
            }
        }
    }

    fn calls(&mut self, levels: &[Vec<Item>], grammar: &Grammar) {
        use Binary::{Add, Div, Mul, Pow, Sub};
        let (unary, binary): (Vec<&Op>, Vec<&Op>) = grammar
            .operators()
            .filter(|op| !matches!(op, Op::Binary(Add | Sub | Mul | Div | Pow)))
            .partition(|op| op.arity() == Arity::Unary);
        for a in levels[self.cost - 2].iter().filter(|a| a.depth < MOST_DEPTH) {
            for (op, sign) in unary.iter().flat_map(|op| [(op, 1.0), (op, -1.0)]) {
                let argument = || if sign > 0.0 { a.expr.clone() } else { -a.expr.clone() };
                let value = |row: usize| op.value(&[sign * a.values[row]]);
                self.offer(Kind::Term, a.depth + 1, value, || Expr::apply(op, [argument()]));
            }
        }
        for op in binary {
            for (a, b) in pairs(levels, self.cost - 2).flat_map(|(a, b)| [(a, b), (b, a)]) {
                let value = |row: usize| op.value(&[a.values[row], b.values[row]]);
                let expr = || Expr::apply(op, [a.expr.clone(), b.expr.clone()]);
                self.offer(Kind::Term, a.depth.max(b.depth) + 1, value, expr);
            }
        }
    }

    fn sums(&mut self, levels: &[Vec<Item>], most: usize) {
        let one = Item {
            expr: Expr::integer(1),
            cost: 1,
            kind: Kind::Monomial,
            depth: 0,
            values: [1.0; TELLING_ROWS],
        };
        let shifted = levels[self.cost - 2].iter().map(|a| (a, &one));
        for (a, b) in shifted.chain(pairs(levels, self.cost - 1)).take(most) {
            for (sign, op) in [(1.0, Binary::Add), (-1.0, Binary::Sub)] {
                let value = |row: usize| a.values[row] + sign * b.values[row];
                let expr = || Some(a.expr.clone().binary(op, b.expr.clone()));
                self.offer(Kind::Sum, a.depth.max(b.depth), value, expr);
            }
        }
    }
}

/// Each pair whose costs add up to `cost`, once.
fn pairs(levels: &[Vec<Item>], cost: usize) -> impl Iterator<Item = (&Item, &Item)> {
    (1..=cost / 2).flat_map(move |low| {
        levels[low].iter().enumerate().flat_map(move |(place, a)| {
            let from = if 2 * low == cost { place } else { 0 };
            levels[cost - low][from..].iter().map(move |b| (a, b))
        })
    })
}

/// The same for values that are proportional. Those that are constant, or not finite, have none.
pub(super) fn fingerprint(values: &[f64]) -> Option<u64> {
    let first = values.iter().find(|value| **value != 0.0)?;
    let ratios = || values.iter().map(|value| value / first);
    let varies = ratios().any(|ratio| (ratio - 1.0).abs() > 1e-7);
    let mixed = ratios().zip(2..).map(|(own, row)| own / (1.0 + own.abs()) / f64::from(row));
    Some(mixed.sum::<f64>()).filter(|sum| varies && sum.is_finite()).map(|sum| sum.to_bits() >> 14)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operator::Unary;
    use crate::search::score::fixture::{noisy, text};

    fn texts(operators: &[Op], cost: usize) -> Vec<String> {
        let (scorer, grammar) = (noisy("x", 64, 0.1), Grammar::new(operators.iter().cloned()));
        let items = enumerated(&scorer.problem.check, &[0, 1], &grammar, 200);
        items.iter().filter(|own| own.cost <= cost).map(|own| text(&own.expr)).collect()
    }

    #[test]
    fn each_function_comes_once() {
        let operators = [Binary::Add, Binary::Mul, Binary::Div].map(Op::from);
        assert_eq!(texts(&operators, 2), ["x", "z", "x^(-1)", "x^2", "z^(-1)", "z^2", "x*z"]);
    }

    #[test]
    fn the_functions_are_those_of_the_grammar() {
        let found = texts(&[Binary::Mul.into(), Unary::Tanh.into()], 3);
        let calls = found.iter().filter(|own| own.contains(|c| ('a'..'x').contains(&c)));
        assert_eq!(Vec::from_iter(calls), ["tanh(x)", "tanh(z)"]);
    }
}
