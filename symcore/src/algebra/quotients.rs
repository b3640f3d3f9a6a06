//! Spells quotients so that their inputs appear fewer times.

use super::Algebra;
use crate::expr::{Expr, Node};
use crate::grammar::Grammar;
use crate::operator::{Binary, Op};

/// With each `n/(a + b)` as `1/(a/n + b/n)`, and common factors cancelled. Interval arithmetic
/// overrates a range where an input appears twice, as in `x/(k + x)`.
pub(crate) fn divided_through(expr: &Expr) -> Expr {
    let Node::Apply(op) = &expr.nodes()[expr.root()] else { return expr.clone() };
    let arguments = expr.arguments(expr.root()).into_iter();
    match (op, &Vec::from_iter(arguments.map(|site| divided_through(&expr.subtree(site))))[..]) {
        (Op::Binary(Binary::Div), [above, below]) => Expr::integer(1) / each_over(below, above),
        (_, arguments) => {
            Expr::apply(op, arguments.iter().cloned()).unwrap_or_else(|| expr.clone())
        }
    }
}

fn each_over(sum: &Expr, divisor: &Expr) -> Expr {
    if let Node::Apply(Op::Binary(sign @ (Binary::Add | Binary::Sub))) = sum.nodes()[sum.root()] {
        let term =
            |place: usize| each_over(&sum.subtree(sum.arguments(sum.root())[place]), divisor);
        return term(0).binary(sign, term(1));
    }
    let quotient = sum.clone() / divisor.clone();
    let grammar = &Grammar::unlimited(quotient.operators());
    Algebra { grammar, lowest: &[], shares_fitted: false }.merged(&quotient).unwrap_or(quotient)
}
