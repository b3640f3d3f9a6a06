//! The terms that a rate is screened for: products of a few small factors.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::factors;
use super::shapes::Shapes;
use super::terms::{basin, terms};
use crate::data::Dataset;
use crate::expr::{Expr, Node};
use crate::grammar::Grammar;
use crate::operator::{Binary, Op, Unary};

use crate::search::score::NATS_PER_NODE;

const MOST_TERMS: usize = 900;
const MOST_MONOMIALS: usize = 300;
const MOST_VARIATIONS: usize = 300;
/// About what the digits of a constant inside a term cost.
const NATS_PER_INNER_CONSTANT: f64 = 2.5;

#[derive(Clone)]
pub(super) struct LibraryTerm {
    pub expr: Expr,
    /// What it adds to the cost of a sum, but for the digits of its coefficient.
    pub nats: f64,
    /// Its degree, if it is a product of inputs.
    pub degree: Option<usize>,
}

pub(super) struct Library {
    pub terms: Vec<LibraryTerm>,
    /// What a term that is in use may be multiplied by.
    factors: Vec<Expr>,
}

impl Library {
    /// These terms and no others.
    pub(super) fn given(shapes: &Shapes, terms: Vec<Expr>) -> Self {
        Self { terms: costed(shapes, terms), factors: Vec::new() }
    }

    /// For the rates of these slopes, which all have the same inputs.
    pub(super) fn new(shapes: &Shapes, grammar: &Grammar, slopes: &[Dataset], time: &str) -> Self {
        let inputs = slopes[0].inputs();
        let variables = Vec::from_iter((0..inputs.names().len()).map(Expr::input));
        let columns = || variables.iter().zip(inputs.iter());
        let mut plain = Vec::from_iter(variables.iter().flat_map(|x| factors::plain(grammar, x)));
        let mut tuned = Vec::from_iter(columns().flat_map(|(x, (_, own))| factors::tuned(x, own)));
        if let Some((t, (_, times))) = columns().find(|(_, (name, _))| *name == time) {
            let targets = slopes.iter().flat_map(|data| data.targets().iter());
            tuned.extend(targets.flat_map(|(_, slopes)| factors::periodic(t, times, slopes)));
        }

        let (mut single, mut scaled, mut pairs) =
            ([&plain[..], &tuned].concat(), Vec::new(), Vec::new());
        for (place, x) in variables.iter().enumerate() {
            let differences = variables[..place].iter().map(|y| y.clone() - x.clone());
            single.extend(differences.map(|difference| difference.unary(Unary::Sin)));
            scaled.extend(plain.iter().chain(&tuned).map(|factor| factor.clone() * x.clone()));
        }
        for (place, first) in plain.iter().enumerate() {
            pairs.extend(plain[..=place].iter().map(|second| first.clone() * second.clone()));
        }
        // With many variables, only the cheapest products are kept.
        let mut terms = costed(shapes, [monomials(&variables), single].concat());
        if terms.len() < MOST_TERMS {
            let mut products = costed(shapes, [scaled, pairs].concat());
            products.retain(|own| terms.iter().all(|known| known.expr != own.expr));
            products.sort_by(|a, b| a.nats.total_cmp(&b.nats));
            terms.extend(products);
        }
        terms.truncate(MOST_TERMS);

        plain.extend(columns().flat_map(|(x, (_, own))| factors::saturating(x, own)));
        Self { terms, factors: [variables, plain].concat() }
    }

    /// Its own terms, those that the rates have, and each of those with a factor more or fewer. Also
    /// gives the places among them of each rate's own.
    pub(super) fn around(
        &self,
        shapes: &Shapes,
        rates: &[Expr],
    ) -> (Vec<LibraryTerm>, Vec<Vec<usize>>) {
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
        let shortened = all.iter().flat_map(|LibraryTerm { expr, .. }| {
            expr.factors(expr.root()).into_iter().map(|site| expr.replaced(site, &Expr::integer(1)))
        });
        let mut varied =
            costed(shapes, shortened.chain(varied).take(2 * MOST_VARIATIONS).collect());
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
fn costed(shapes: &Shapes, terms: Vec<Expr>) -> Vec<LibraryTerm> {
    let term = |expr: Expr| {
        let expr = expr.simplified();
        let inner = NATS_PER_INNER_CONSTANT * expr.parameters().len() as f64;
        let nats = shapes.cost_of_term(&expr)? + NATS_PER_NODE + inner;
        Some(LibraryTerm { nats, degree: degree(&expr), expr })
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
