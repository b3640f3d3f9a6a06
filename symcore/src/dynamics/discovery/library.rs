//! The terms that a rate is screened for: products of a few small factors.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::shapes::Shapes;
use super::terms::{basin, terms};
use crate::data::Table;
use crate::expr::{Expr, Node};
use crate::grammar::Grammar;
use crate::operator::{Arity, Binary, Op, Unary};
use crate::search::propose::power;
use crate::search::score::NATS_PER_NODE;

const MOST_TERMS: usize = 900;
const MOST_MONOMIALS: usize = 300;
const MOST_VARIATIONS: usize = 300;
/// About what the digits of a constant inside a term cost.
const NATS_PER_INNER_CONSTANT: f64 = 2.5;

#[derive(Clone)]
pub(super) struct Term {
    pub expr: Expr,
    /// What it adds to the cost of a sum, but for the digits of its coefficient.
    pub nats: f64,
    /// Its degree, if it is a product of inputs.
    pub degree: Option<usize>,
}

pub(super) struct Library {
    pub terms: Vec<Term>,
    /// What a term that is in use may be multiplied by.
    factors: Vec<Expr>,
}

impl Library {
    /// These terms and no others.
    pub(super) fn given(shapes: &Shapes, terms: Vec<Expr>) -> Self {
        Self { terms: costed(shapes, terms), factors: Vec::new() }
    }

    /// For inputs with these values.
    pub(super) fn new(shapes: &Shapes, grammar: &Grammar, inputs: &Table) -> Self {
        let variables = Vec::from_iter((0..inputs.names().len()).map(Expr::input));
        let mut plain = Vec::from_iter(variables.iter().flat_map(|x| plain_factors(grammar, x)));
        let tuned =
            variables.iter().zip(inputs.iter()).flat_map(|(x, own)| tuned_factors(x, own.1));
        let tuned = Vec::from_iter(tuned);

        let mut others = [&plain[..], &tuned].concat();
        for (place, x) in variables.iter().enumerate() {
            let differences = variables[..place].iter().map(|y| y.clone() - x.clone());
            others.extend(differences.map(|difference| difference.unary(Unary::Sin)));
            others.extend(plain.iter().chain(&tuned).map(|factor| factor.clone() * x.clone()));
        }
        for (place, first) in plain.iter().enumerate() {
            others.extend(plain[..=place].iter().map(|second| first.clone() * second.clone()));
        }
        let mut terms = costed(shapes, [monomials(&variables), others].concat());
        terms.sort_by(|a, b| {
            a.degree.is_none().cmp(&b.degree.is_none()).then(a.nats.total_cmp(&b.nats))
        });
        terms.truncate(MOST_TERMS);

        let waves =
            variables.iter().flat_map(|x| [Unary::Sin, Unary::Cos].map(|w| x.clone().unary(w)));
        plain.extend(waves.map(|wave| power(wave, -1)));
        let saturations = variables.iter().zip(inputs.iter()).flat_map(|(x, (_, values))| {
            knees(values).map(|knee| power(x.clone() + Expr::parameter(knee), -1))
        });
        plain.extend(saturations);
        Self { terms, factors: [variables, plain].concat() }
    }

    /// Its own terms, those that the rates have, and each of those times one more factor. Also
    /// gives the places among them of each rate's own.
    pub(super) fn around(&self, shapes: &Shapes, rates: &[Expr]) -> (Vec<Term>, Vec<Vec<usize>>) {
        let own = Vec::from_iter(rates.iter().map(terms));
        let mut all = costed(shapes, own.concat());
        let places = |terms: &Vec<Expr>| {
            let place = |term: &Expr| all.iter().position(|own| basin(&own.expr) == basin(term));
            terms.iter().filter_map(place).collect()
        };
        let places = own.iter().map(places).collect();

        let varied = all
            .iter()
            .flat_map(|term| self.factors.iter().map(|factor| term.expr.clone() * factor.clone()));
        let mut varied = costed(shapes, varied.take(2 * MOST_VARIATIONS).collect());
        varied.sort_by(|a, b| a.nats.total_cmp(&b.nats));
        varied.truncate(MOST_VARIATIONS);
        for term in self.terms.iter().chain(&varied) {
            if all.iter().all(|known| known.expr != term.expr) {
                all.push(term.clone());
            }
        }
        (all, places)
    }
}

/// The distinct ones that the grammar admits.
fn costed(shapes: &Shapes, terms: Vec<Expr>) -> Vec<Term> {
    let term = |expr: Expr| {
        let expr = expr.simplified();
        let inner = NATS_PER_INNER_CONSTANT * expr.parameters().len() as f64;
        let nats = shapes.cost_of_term(&expr)? + NATS_PER_NODE + inner;
        Some(Term { nats, degree: degree(&expr), expr })
    };
    let (mut terms, mut seen) =
        (Vec::from_par_iter(terms.into_par_iter().filter_map(term)), FxHashSet::default());
    terms.retain(|term| seen.insert(term.expr.text(&[] as &[&str])));
    terms
}

fn degree(term: &Expr) -> Option<usize> {
    let is_plain = |node: &Node| match node {
        Node::Exact(exact) => exact.as_integer().is_some_and(|whole| whole > 0),
        Node::Apply(op) => matches!(op, Op::Binary(Binary::Mul | Binary::Pow)),
        Node::Input(_) => true,
        Node::Parameter(_) => false,
    };
    let twos = vec![2.0; term.inputs().last().map_or(0, |last| last + 1)];
    term.nodes().iter().all(is_plain).then(|| term.evaluate(&twos).log2().round() as usize)
}

/// Up to the cubes, and for few variables up to the fifth degree.
fn monomials(variables: &[Expr]) -> Vec<Expr> {
    let (mut all, mut last) = (vec![Expr::integer(1)], vec![(0, Expr::integer(1))]);
    for degree in 1..=5 {
        let longer = last.iter().flat_map(|(first, term): &(usize, Expr)| {
            (*first..variables.len()).map(|next| (next, term.clone() * variables[next].clone()))
        });
        last = longer.collect();
        let room = if degree <= 3 { MOST_MONOMIALS } else { 16 };
        if degree > 2 && all.len() + last.len() > room {
            break;
        }
        all.extend(last.iter().map(|(_, term)| term.clone()));
    }
    all
}

/// Those without a constant.
fn plain_factors(grammar: &Grammar, x: &Expr) -> Vec<Expr> {
    let functions = grammar.operators().filter(|op| op.arity() == Arity::Unary);
    let calls = functions.filter_map(|op| Expr::apply(op, [x.clone()]));
    calls.chain([power(x.clone(), -1), (-x.clone()).unary(Unary::Exp)]).collect()
}

/// Curves that bend within the range of the values, for fitting to start from.
fn tuned_factors(x: &Expr, values: &[f64]) -> Vec<Expr> {
    let (x, number, one) = (|| x.clone(), Expr::parameter, || Expr::integer(1));
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64) as usize];
    let width = quantile(0.9) - quantile(0.1);
    if !width.is_normal() {
        return Vec::new();
    }
    let mut factors = Vec::from([0.6, 1.6].map(|p| x().binary(Binary::Pow, number(p))));
    for knee in knees(values) {
        factors.push(power(x() + number(knee), -1));
        factors.push(power(x(), 2) / (power(x(), 2) + number(knee * knee)));
    }
    for rate in [-5.0, -1.5, 1.5, 5.0].map(|steepness| steepness / width) {
        factors.push((number(rate) * x()).unary(Unary::Exp));
        for middle in [0.2, 0.5, 0.8].map(quantile) {
            let exponent = number(2.0 * rate) * x() - number(2.0 * rate * middle);
            factors.push(one() / (one() + exponent.unary(Unary::Exp)));
        }
    }
    for frequency in [2.5, 6.0].map(|turn| turn / width) {
        factors.extend([Unary::Sin, Unary::Cos].map(|wave| (number(frequency) * x()).unary(wave)));
    }
    factors
}

/// Where a saturation in these values might set in.
fn knees(values: &[f64]) -> [f64; 3] {
    let size = values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64;
    [0.08, 0.4, 2.0].map(|share| share * size)
}
