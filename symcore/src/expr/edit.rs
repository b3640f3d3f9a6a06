//! Taking expressions apart. A *site* is the position of a node, and stands for the subtree there.

use std::ops::RangeInclusive;

use super::{Expr, Node, View};
use crate::operator::{Binary, Op, Unary};

impl Expr {
    pub(crate) fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// The nodes of the subtree at `site`.
    pub(crate) fn span(&self, site: usize) -> RangeInclusive<usize> {
        let mut start = site;
        let mut missing = self.nodes[site].arity();
        while missing > 0 {
            start -= 1;
            missing = missing - 1 + self.nodes[start].arity();
        }
        start..=site
    }

    /// The sites of the arguments at `site`, from left to right.
    pub(crate) fn arguments(&self, site: usize) -> Vec<usize> {
        match self.nodes[site].arity() {
            0 => Vec::new(),
            1 => vec![site - 1],
            _ => vec![self.span(site - 1).start() - 1, site - 1],
        }
    }

    pub(crate) fn subtree(&self, site: usize) -> Self {
        let mut subtree = Self { nodes: Vec::new(), parameters: Vec::new() };
        subtree.append(&self.nodes[self.span(site)], &self.parameters);
        subtree
    }

    pub(crate) fn replaced(&self, site: usize, replacement: &Self) -> Self {
        let mut result = Self {
            nodes: Vec::with_capacity(self.nodes.len() + replacement.nodes.len()),
            parameters: Vec::with_capacity(self.parameters.len() + replacement.parameters.len()),
        };
        result.append(&self.nodes[..*self.span(site).start()], &self.parameters);
        result.append(&replacement.nodes, &replacement.parameters);
        result.append(&self.nodes[site + 1..], &self.parameters);
        result
    }

    /// Replaces the leaves for which `substitute` gives an expression.
    pub(crate) fn with_leaves(&self, mut substitute: impl FnMut(&Node) -> Option<Self>) -> Self {
        let mut result =
            Self { nodes: Vec::with_capacity(self.nodes.len()), parameters: Vec::new() };
        for node in &self.nodes {
            match if node.arity() == 0 { substitute(node) } else { None } {
                Some(new) => result.append(&new.nodes, &new.parameters),
                None => result.append(std::slice::from_ref(node), &self.parameters),
            }
        }
        result
    }

    /// Puts `arguments` in the place of the first inputs.
    pub fn composed(&self, arguments: &[Self]) -> Self {
        self.with_leaves(|leaf| match leaf {
            Node::Input(index) => arguments.get(*index).cloned(),
            _ => None,
        })
    }

    /// With each formula operator replaced by its definition.
    pub(crate) fn inlined(&self) -> Self {
        self.fold(|view: View<Self>| match view {
            View::Custom(operator, arguments) if let Some(formula) = operator.formula() => {
                formula.body().composed(&arguments)
            }
            other => Self::assemble(other),
        })
    }

    /// Built again from its leaves, so that it is as its own text would be read.
    pub(crate) fn rebuilt(&self) -> Self {
        self.fold(Self::assemble)
    }

    /// One node with its arguments.
    pub(crate) fn assemble(view: View<Self>) -> Self {
        match view {
            View::Input(index) => Self::input(index),
            View::Exact(exact) => exact.into(),
            View::Parameter { value, .. } => Self::parameter(value),
            View::Unary(primitive, a) => a.unary(primitive),
            View::Binary(primitive, a, b) => a.binary(primitive, b),
            View::Custom(operator, arguments) => {
                Self::apply(&Op::Custom(operator.clone()), arguments).unwrap_or(Self::integer(0))
            }
        }
    }

    /// With the same value to the bit, and `a - 2.5*b` for `a + -2.5*b`, `-2.5*b` for `-(2.5*b)`.
    pub(crate) fn with_plain_signs(&self) -> Self {
        let coefficient = |expr: &Self| {
            let leads =
                expr.nodes[0] == Node::Parameter(0) && expr.factors(expr.root()).contains(&0);
            leads.then(|| expr.parameters[0])
        };
        let negated = |mut expr: Self| {
            expr.parameters[0] *= -1.0;
            expr
        };
        self.fold(|view| match view {
            View::Unary(Unary::Neg, a) if coefficient(&a).is_some() => negated(a),
            View::Binary(Binary::Add, a, b) if coefficient(&b).is_some_and(|c| c < 0.0) => {
                a - negated(b)
            }
            View::Binary(Binary::Sub, a, b) if coefficient(&b).is_some_and(|c| c < 0.0) => {
                a + negated(b)
            }
            other => Self::assemble(other),
        })
    }

    /// How many parameters stand to the left of the subtree at `site`.
    pub(crate) fn parameters_before(&self, site: usize) -> usize {
        let before = &self.nodes[..*self.span(site).start()];
        before.iter().filter(|node| matches!(node, Node::Parameter(_))).count()
    }

    /// Whether the node at `site` is the exponent of a power.
    pub(crate) fn is_exponent(&self, site: usize) -> bool {
        self.nodes.get(site + 1) == Some(&Node::Apply(Op::Binary(Binary::Pow)))
    }

    /// The sites of the terms whose sum is the subtree at `site`.
    pub(crate) fn terms(&self, site: usize) -> Vec<usize> {
        self.operands(site, [Binary::Add, Binary::Sub])
    }

    /// The sites of the factors whose product or quotient is the subtree at `site`.
    pub(crate) fn factors(&self, site: usize) -> Vec<usize> {
        self.operands(site, [Binary::Mul, Binary::Div])
    }

    fn operands(&self, site: usize, of: [Binary; 2]) -> Vec<usize> {
        let (mut operands, mut pending) = (Vec::new(), vec![site]);
        while let Some(site) = pending.pop() {
            match &self.nodes[site] {
                Node::Apply(Op::Binary(own)) if of.contains(own) => {
                    pending.extend(self.arguments(site))
                }
                _ => operands.push(site),
            }
        }
        operands
    }

    /// Indices of parameters in which, taken together, the expression is linear.
    ///
    /// Under squared loss their best values follow from one least-squares solve.
    pub fn linear_parameters(&self) -> Vec<usize> {
        // Each subtree counts how many at the end of the list are its own.
        let mut linear = Vec::with_capacity(self.parameters.len());
        self.fold(|view: View<usize>| {
            let end = linear.len();
            let (own, dropped) = match view {
                View::Parameter { index, .. } => {
                    linear.push(index);
                    return 1;
                }
                View::Input(_) | View::Exact(_) => return 0,
                View::Unary(Unary::Neg, a) => return a,
                View::Binary(Binary::Add | Binary::Sub, a, b) => return a + b,
                View::Binary(Binary::Mul, a, b) if b > a => (b, end - b - a..end - b),
                View::Binary(Binary::Mul | Binary::Div, a, b) => (a, end - b..end),
                View::Unary(_, a) => (0, end - a..end),
                View::Binary(_, a, b) => (0, end - a - b..end),
                View::Custom(_, counts) => (0, end - counts.iter().sum::<usize>()..end),
            };
            linear.drain(dropped);
            own
        });
        let places = || self.nodes.iter().filter(|node| matches!(node, Node::Parameter(_)));
        if places().count() > self.parameters.len() {
            linear.retain(|&index| places().filter(|n| **n == Node::Parameter(index)).count() == 1);
        }
        linear
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Expr {
        Expr::parse(text, &["x", "y"]).unwrap()
    }

    #[test]
    fn replacing_a_subtree_renumbers_the_parameters() {
        let expr = parse("1.5*sin(2.5*x) + 3.5");
        let sine = expr.arguments(expr.arguments(expr.root())[0])[1];
        assert_eq!(expr.subtree(sine), parse("sin(2.5*x)"));
        assert_eq!(expr.replaced(sine, &parse("y")), parse("1.5*y + 3.5"));
    }

    #[test]
    fn only_outer_coefficients_are_linear() {
        assert_eq!(parse("1.5*sin(2.5*x) - 3.5/(y + 4.5) + 5.5").linear_parameters(), [0, 2, 4]);
        assert_eq!(parse("1.5*(2.5*x + 3.5)").linear_parameters(), [1, 2]);
    }
}
