//! A rate as a sum of terms.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::expr::{Expr, Node, View};
use crate::operator::{Binary, Op, Unary};

/// Brackets are not multiplied out into more terms than this.
const MOST_TERMS: usize = 64;

/// With the brackets multiplied out, and without their coefficients. A constant term is 1.
pub(super) fn terms(rate: &Expr) -> Vec<Expr> {
    if *rate == Expr::integer(0) {
        return Vec::new();
    }
    let (_, terms) = rate.fold(|view: View<(Expr, Vec<Expr>)>| {
        let whole = |expr: Expr| {
            let term = if expr.inputs().is_empty() { Expr::integer(1) } else { expr.clone() };
            (expr, vec![term])
        };
        match view {
            View::Unary(Unary::Neg, (a, terms)) => (-a, terms),
            View::Binary(op @ (Binary::Add | Binary::Sub), (a, left), (b, right)) => {
                (a.binary(op, b), [left, right].concat())
            }
            View::Binary(Binary::Mul, (a, left), (b, right))
                if left.len() * right.len() <= MOST_TERMS =>
            {
                let pairs = left.iter().flat_map(|l| right.iter().map(|r| l.clone() * r.clone()));
                (a * b, pairs.collect())
            }
            View::Binary(Binary::Div, (a, left), (b, right)) => {
                let divisor = if let [only] = &right[..] { only } else { &b };
                let terms = left.into_iter().map(|term| term / divisor.clone()).collect();
                (a / b, terms)
            }
            View::Binary(op, (a, _), (b, _)) => whole(a.binary(op, b)),
            View::Unary(op, (a, _)) => whole(a.unary(op)),
            View::Custom(op, all) => {
                whole(Expr::assemble(View::Custom(op, all.into_iter().map(|a| a.0).collect())))
            }
            View::Input(index) => whole(Expr::input(index)),
            View::Exact(exact) => whole(exact.into()),
            View::Parameter { value, .. } => whole(Expr::parameter(value)),
        }
    });
    let mut distinct: Vec<Expr> = Vec::new();
    for term in terms.iter().map(Expr::simplified) {
        distinct.extend((!distinct.contains(&term)).then_some(term));
    }
    distinct
}

/// The sum of terms times their coefficients, which are to be fitted.
pub(super) fn sum<'a>(terms: impl Iterator<Item = (&'a Expr, f64)>) -> Expr {
    let terms = terms.map(|(term, coefficient)| Expr::parameter(coefficient) * term.clone());
    terms.reduce(|sum, term| sum + term).unwrap_or(Expr::integer(0))
}

/// The same for rates that have the same terms, whatever their constants, signs and brackets.
pub(super) fn identity(rate: &Expr) -> u64 {
    terms(rate).iter().map(|term| hashed(term, |_| 0)).fold(0, u64::wrapping_add)
}

/// The same only if their inner constants also have the same signs and about the same sizes, so
/// that fitting takes them to the same place.
pub(super) fn basin(rate: &Expr) -> u64 {
    let of_term = |term: &Expr| hashed(term, |value| value.to_bits() >> 53);
    terms(rate).iter().map(of_term).fold(0, u64::wrapping_add)
}

fn hashed(term: &Expr, class: impl Fn(f64) -> u64) -> u64 {
    let mut hasher = FxHasher::default();
    for node in term.nodes() {
        match node {
            Node::Parameter(index) => class(term.parameters()[*index]).hash(&mut hasher),
            Node::Apply(Op::Binary(Binary::Sub)) => Op::from(Binary::Add).hash(&mut hasher),
            Node::Apply(op) => op.hash(&mut hasher),
            other => other.hash(&mut hasher),
        }
    }
    // These are added up, which the hash alone is too nearly linear for.
    let hash = hasher.finish();
    (hash ^ hash >> 29).wrapping_mul(hash | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Expr {
        Expr::parse(text, &["x", "y"]).unwrap()
    }

    #[test]
    fn brackets_are_multiplied_out_but_not_those_of_a_divisor() {
        let texts = terms(&parse("2.5*x*(1 - x/7.5) - 3.5*y/(y + 0.5) + 4"));
        assert_eq!(texts, ["x", "x^2", "y/(y + 0.5)", "1"].map(parse));
        assert_eq!(identity(&parse("x*(1.5 - y)")), identity(&parse("0.2*y*x + 3.1*x")));
        assert_ne!(identity(&parse("x*(1.5 - y)")), identity(&parse("y*(1.5 - x)")));
    }
}
