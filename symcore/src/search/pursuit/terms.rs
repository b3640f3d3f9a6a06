//! A formula as sums within sums: where a term can be added, and which can be dropped.

use crate::expr::{Expr, Node, View};
use crate::operator::{Binary, Op, Unary};

/// The nats that a term must gain. They grow as the number of terms like it does.
pub(super) fn price(term: &Expr) -> f64 {
    let cost = |(site, node): (usize, &Node)| match node {
        Node::Input(_) => 1.0,
        Node::Exact(exact) if term.is_exponent(site) => {
            exact.value().abs().log2().abs() + f64::from(exact.value() < 0.0)
        }
        Node::Exact(_) | Node::Parameter(_) => 1.0,
        Node::Apply(Op::Unary(Unary::Neg) | Op::Binary(Binary::Mul | Binary::Pow)) => 0.0,
        Node::Apply(Op::Binary(Binary::Div)) => 1.0,
        Node::Apply(Op::Binary(Binary::Add | Binary::Sub)) => 2.0,
        Node::Apply(_) => 2.3,
    };
    3.0 * term.nodes().iter().enumerate().map(cost).sum::<f64>()
}

fn is_sum(node: &Node) -> bool {
    matches!(node, Node::Apply(Op::Binary(Binary::Add | Binary::Sub)))
}

fn is_product(node: &Node) -> bool {
    matches!(node, Node::Apply(Op::Unary(Unary::Neg) | Op::Binary(Binary::Mul | Binary::Div)))
}

pub(super) fn parameters_in(formula: &Expr, site: usize) -> usize {
    let nodes = &formula.nodes()[formula.span(site)];
    nodes.iter().filter(|node| matches!(node, Node::Parameter(_))).count()
}

/// The root, each argument of a function, and each sum that is a factor. Each is a sum of one term
/// or more.
pub(super) fn sums(formula: &Expr) -> Vec<usize> {
    let nodes = formula.nodes();
    let within = |(site, node): (usize, &Node)| {
        let mut arguments = if is_sum(node) { Vec::new() } else { formula.arguments(site) };
        let is_power = *node == Node::Apply(Op::Binary(Binary::Pow));
        arguments.retain(|&own| {
            is_sum(&nodes[own])
                || !is_product(node)
                    && (!is_power || parameters_in(formula, own) > 0)
                    && !formula.is_exponent(own)
        });
        arguments
    };
    nodes.iter().enumerate().flat_map(within).chain([formula.root()]).collect()
}

/// A term whose coefficient is its only fitted constant.
pub(super) struct Plain {
    pub site: usize,
    /// The number of that constant.
    pub parameter: usize,
    /// The term with 1 in its place.
    pub bare: Expr,
}

/// The sites of all terms, with that of the coefficient of each.
fn with_coefficients(formula: &Expr) -> impl Iterator<Item = (usize, usize)> {
    let terms = sums(formula).into_iter().flat_map(|sum| formula.terms(sum));
    terms.filter_map(|term| {
        let first = *formula.span(term).start();
        let leads = matches!(formula.nodes()[first], Node::Parameter(_))
            && formula.factors(term).contains(&first);
        leads.then_some((term, first))
    })
}

pub(super) fn plain_terms(formula: &Expr) -> Vec<Plain> {
    let plain = with_coefficients(formula).filter(|&(term, _)| parameters_in(formula, term) == 1);
    let term = |(site, _)| {
        let bare = formula.subtree(site).replaced(0, &Expr::integer(1));
        Plain { site, parameter: formula.parameters_before(site), bare }
    };
    plain.map(term).collect()
}

/// The coefficients of the other terms. Each can grow into a sum.
pub(super) fn outer_coefficients(formula: &Expr) -> impl Iterator<Item = usize> {
    let nested = with_coefficients(formula).filter(|&(term, _)| parameters_in(formula, term) > 1);
    nested.map(|(_, coefficient)| coefficient)
}

/// With each term added at its site.
pub(super) fn with_terms(formula: &Expr, mut terms: Vec<(usize, Expr)>) -> Expr {
    // A change leaves the sites before it where they were.
    terms.sort_by_key(|(site, _)| std::cmp::Reverse(*site));
    terms.into_iter().fold(formula.clone(), |formula, (site, term)| {
        formula.replaced(site, &(formula.subtree(site) + term))
    })
}

/// Without the terms at these sites, none of which is within another.
pub(super) fn without_terms(formula: &Expr, mut sites: Vec<usize>) -> Expr {
    let zero = Expr::integer(0);
    sites.sort_by_key(|site| std::cmp::Reverse(*site));
    let blanked = sites.into_iter().fold(formula.clone(), |own, site| own.replaced(site, &zero));
    blanked.fold(|view| match view {
        View::Binary(Binary::Add | Binary::Sub, a, b) if b == zero => a,
        View::Binary(Binary::Add, a, b) if a == zero => b,
        other => Expr::assemble(other),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::score::fixture::{parse, text};

    const FORMULA: &str = "1.5*x - 2.5*z*sqrt(3.5*x + 4.5*z)";

    #[test]
    fn terms_come_and_go_at_any_depth() {
        let formula = parse(FORMULA);
        let terms = sums(&formula).into_iter().map(|site| (site, parse("1"))).collect();
        assert_eq!(text(&with_terms(&formula, terms)), "1.5*x - 2.5*z*sqrt(3.5*x + 4.5*z + 1) + 1");

        let plain = plain_terms(&formula);
        let mut parameters = Vec::from_iter(plain.iter().map(|own| own.parameter));
        parameters.sort_unstable();
        assert_eq!(parameters, [0, 2, 3]);
        let first = plain.iter().filter(|own| own.parameter == 2).map(|own| own.site).collect();
        assert_eq!(text(&without_terms(&formula, first)), "1.5*x - 2.5*z*sqrt(4.5*z)");
    }
}
