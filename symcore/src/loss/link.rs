//! The function between a formula and its prediction.

use crate::expr::{Expr, Node};
use crate::operator::{Binary, Op, Unary};

/// The log-odds beyond which f64 rounds a probability to 1.
const SURE: f64 = 37.0;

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
        self.argument(&prediction).unwrap_or_else(|| wrapped(prediction, &self.shapes().1))
    }

    /// The formula, if the prediction is written as the link around it.
    pub(crate) fn argument(self, prediction: &Expr) -> Option<Expr> {
        unwrapped(prediction, &self.shapes().0)
    }

    /// The prediction with the link written as this module writes it, if it has another spelling.
    /// Inverting that by arithmetic would lose the rows whose probability rounds to 1.
    pub(crate) fn respelled(self, prediction: Expr) -> Expr {
        let is_other = self == Self::Sigmoid && self.argument(&prediction).is_none();
        let log_odds = is_other.then(|| log_odds(&prediction.inlined())).flatten();
        log_odds.map_or(prediction, |log_odds| self.around(log_odds))
    }

    /// The formula's value, made finite where the prediction is a certainty that the target bears
    /// out: a probability of 0 or 1, or a rate of 0.
    pub(crate) fn saturated(self, value: f64, target: f64) -> f64 {
        match (self, value) {
            (Self::Sigmoid, f64::INFINITY) if target > 0.5 => SURE,
            (Self::Sigmoid, f64::NEG_INFINITY) if target < 0.5 => -SURE,
            (Self::Exp, f64::NEG_INFINITY) if target == 0.0 => -SURE,
            _ => value,
        }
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

/// Of `a/(a + b)`, where each of those is 1 or an exponential, and of 1 less such a probability.
fn log_odds(probability: &Expr) -> Option<Expr> {
    let sides = |expr: &Expr, primitive: Binary| {
        let is_applied = expr.nodes()[expr.root()] == Node::Apply(primitive.into());
        is_applied.then(|| [0, 1].map(|side| expr.subtree(expr.arguments(expr.root())[side])))
    };
    let is_one = |expr: &Expr| expr.nodes().len() == 1 && expr.evaluate(&[]) == 1.0;
    if let Some([_, complement]) = sides(probability, Binary::Sub).filter(|[a, _]| is_one(a)) {
        return log_odds(&complement).map(negated);
    }
    let [yes, all] = sides(probability, Binary::Div)?;
    let is_yes = |term: &Expr| *term == yes || is_one(term) && is_one(&yes);
    let [first, second] = sides(&all, Binary::Add)?;
    let no = if is_yes(&first) { second } else { is_yes(&second).then_some(first)? };
    match [&yes, &no].map(|term| Link::Exp.argument(term)) {
        [Some(yes), Some(no)] => Some(yes - no),
        [Some(yes), None] if is_one(&no) => Some(yes),
        [None, Some(no)] if is_one(&yes) => Some(negated(no)),
        _ => None,
    }
}

/// Without a double minus sign.
fn negated(expr: Expr) -> Expr {
    match expr.nodes()[expr.root()] {
        Node::Apply(Op::Unary(Unary::Neg)) => expr.subtree(expr.root() - 1),
        _ => -expr,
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
