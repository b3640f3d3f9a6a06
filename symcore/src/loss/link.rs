//! The function between a formula and its prediction.

use crate::expr::{Expr, Node};
use crate::operator::{Op, Unary};

/// The function between a formula and its prediction.
///
/// It is part of every equation that is returned, but counts towards no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The formula predicts the target.
    Identity,
    /// The formula is the logarithm of a rate.
    Exp,
    /// The formula is the log-odds of a probability.
    Sigmoid,
}

impl Link {
    /// The prediction, given the formula.
    pub(crate) fn around(self, formula: Expr) -> Expr {
        let (forwards, backwards) = self.shapes();
        unwrapped(&formula, &backwards).unwrap_or_else(|| wrapped(formula, &forwards))
    }

    /// The formula, given the prediction.
    pub fn inside(self, prediction: Expr) -> Expr {
        let (forwards, backwards) = self.shapes();
        unwrapped(&prediction, &forwards).unwrap_or_else(|| wrapped(prediction, &backwards))
    }

    /// The link and its inverse, each with one place for its argument.
    fn shapes(self) -> (Expr, Expr) {
        let (x, one) = (|| Expr::input(0), || Expr::integer(1));
        match self {
            Self::Identity => (x(), x()),
            Self::Exp => (x().unary(Unary::Exp), x().unary(Unary::Log)),
            Self::Sigmoid => (
                one() / (one() + (-x()).unary(Unary::Exp)),
                -(one() / x() - one()).unary(Unary::Log),
            ),
        }
    }

    pub(crate) fn invert(self, prediction: f64) -> f64 {
        match self {
            Self::Identity => prediction,
            Self::Exp => prediction.ln(),
            Self::Sigmoid => (prediction / (1.0 - prediction)).ln(),
        }
    }
}

fn wrapped(argument: Expr, shape: &Expr) -> Expr {
    shape.composed(&[argument]).rebuilt()
}

/// The argument, if `expr` has this shape.
fn unwrapped(expr: &Expr, shape: &Expr) -> Option<Expr> {
    let place = shape.nodes().iter().position(|node| *node == Node::Input(0))?;
    let (before, after) = (&shape.nodes()[..place], &shape.nodes()[place + 1..]);
    let inner = |after: &[Node]| {
        let site = expr.root().checked_sub(after.len())?;
        let surrounds =
            expr.nodes().ends_with(after) && &expr.nodes()[..*expr.span(site).start()] == before;
        surrounds.then(|| expr.subtree(site))
    };
    // A minus sign before the argument may have merged with it.
    let negated = || inner(after.strip_prefix(&[Node::Apply(Op::Unary(Unary::Neg))])?).map(|a| -a);
    inner(after).or_else(negated)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn around_and_inside_undo_each_other() {
        for link in [Link::Identity, Link::Exp, Link::Sigmoid] {
            for text in ["0.25", "0.25*x + 0.125", "sin(x)"] {
                let expr = Expr::parse(text, &["x"]).unwrap();
                assert_eq!(link.inside(link.around(expr.clone())), expr);
                assert_eq!(link.around(link.inside(expr.clone())), expr);
                let value = link.inside(expr.clone()).evaluate(&[1.0]);
                assert!((value - link.invert(expr.evaluate(&[1.0]))).abs() < 1e-15);
            }
        }
    }
}
