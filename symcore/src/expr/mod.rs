//! Expressions: how they are stored, built and walked.

mod derivative;
mod edit;
mod exact;
mod lag;
mod lex;
mod look_up;
mod parse;
mod wire;

use std::sync::Arc;

pub use derivative::NoDerivative;
pub use exact::Exact;
pub use lag::{Lag, MOST_LAG};
#[cfg(feature = "dynamics")]
pub(crate) use lex::{DelayedName, delayed_names};
pub(crate) use lex::{category_names, is_identifier};
pub(crate) use look_up::{Excerpt, Outline};
pub(crate) use parse::{Blank, MAX_NODES, Parser};
pub use parse::{ParseError, ParseProblem};

use crate::operator::{Binary, Op, Operator, Unary};

/// A formula over numbered inputs.
///
/// Its constants are either [`Exact`] or *parameters*, which fitting may change and which live in a
/// table beside the nodes.
///
/// ```
/// use symcore::{Expr, Unary};
///
/// let built = Expr::parameter(2.5) * Expr::input(0).unary(Unary::Cos) + Expr::integer(1);
/// assert_eq!(built, Expr::parse("2.5*cos(t) + 1", &["t"])?);
/// assert_eq!(built.parameters(), [2.5]);
/// assert_eq!(built.evaluate(&[0.0]), 3.5);
/// # Ok::<(), symcore::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    // Invariant: the nodes are one complete tree in postfix order, and every `Node::Parameter`
    // indexes `parameters`. Only a template puts one parameter at several places.
    nodes: Vec<Node>,
    parameters: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum Node {
    Input(usize),
    Exact(Exact),
    Parameter(usize),
    Apply(Op),
}

impl Node {
    pub(crate) fn arity(&self) -> usize {
        match self {
            Self::Apply(op) => op.arity().count(),
            _ => 0,
        }
    }
}

/// One node of an expression, with its arguments already reduced to `T`. See [`Expr::fold`].
pub enum View<'a, T> {
    /// The input with this number.
    Input(usize),
    /// A constant that is never fitted.
    Exact(Exact),
    /// A fitted constant.
    Parameter {
        /// Its place in [`Expr::parameters`].
        index: usize,
        /// Its present value.
        value: f64,
    },
    /// A primitive of one argument.
    Unary(Unary, T),
    /// A primitive of two arguments.
    Binary(Binary, T, T),
    /// A formula or native operator.
    Custom(&'a Arc<dyn Operator>, Vec<T>),
}

impl Expr {
    fn leaf(node: Node) -> Self {
        // Most leaves are about to be built on.
        let mut nodes = Vec::with_capacity(8);
        nodes.push(node);
        Self { nodes, parameters: Vec::new() }
    }

    /// The nodes may share parameters. Any edit gives each place its own again.
    pub(crate) fn from_table(nodes: Vec<Node>, parameters: Vec<f64>) -> Self {
        Self { nodes, parameters }
    }

    /// The input with this number, counted from 0.
    pub fn input(index: usize) -> Self {
        Self::leaf(Node::Input(index))
    }

    /// A constant to be fitted, starting from `value`.
    pub fn parameter(value: f64) -> Self {
        let mut leaf = Self::leaf(Node::Parameter(0));
        leaf.parameters.push(value);
        leaf
    }

    /// An exact whole number. Dividing two of them gives an exact fraction.
    pub fn integer(value: i16) -> Self {
        Exact::integer(value).into()
    }

    /// Applies a primitive to this expression.
    pub fn unary(mut self, primitive: Unary) -> Self {
        // A negative constant is one node, whether it was typed or built.
        match (primitive, self.nodes.as_mut_slice()) {
            (Unary::Neg, [Node::Exact(exact)]) => *exact = exact.negated(),
            (Unary::Neg, [Node::Parameter(index)]) => self.parameters[*index] *= -1.0,
            _ => self.nodes.push(Node::Apply(primitive.into())),
        }
        self
    }

    /// Applies a primitive to this expression and `right`.
    pub fn binary(mut self, primitive: Binary, right: Self) -> Self {
        // Likewise, `3*pi/4` is one node.
        let folded = self.as_exact().zip(right.as_exact()).and_then(|(a, b)| match primitive {
            Binary::Mul => a.checked_mul(b),
            Binary::Div => a.checked_mul(b.reciprocal()?),
            _ => None,
        });
        if let Some(exact) = folded {
            return exact.into();
        }
        self.append(&right.nodes, &right.parameters);
        self.nodes.push(Node::Apply(primitive.into()));
        self
    }

    /// Applies any operator. Returns `None` if it takes another number of arguments.
    pub fn apply(op: &Op, arguments: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut arguments = arguments.into_iter();
        let (mut first, second) = (arguments.next()?, arguments.next());
        if 1 + usize::from(second.is_some()) + arguments.count() != op.arity().count() {
            return None;
        }
        Some(match op {
            Op::Unary(primitive) => first.unary(*primitive),
            Op::Binary(primitive) => first.binary(*primitive, second?),
            Op::Custom(_) => {
                if let Some(second) = second {
                    first.append(&second.nodes, &second.parameters);
                }
                first.nodes.push(Node::Apply(op.clone()));
                first
            }
        })
    }

    /// Copies nodes to the end, giving each parameter among them a new place in the table.
    fn append(&mut self, nodes: &[Node], parameters: &[f64]) {
        self.nodes.extend(nodes.iter().map(|node| match node {
            Node::Parameter(index) => {
                self.parameters.push(parameters[*index]);
                Node::Parameter(self.parameters.len() - 1)
            }
            other => other.clone(),
        }));
    }

    /// The fitted constants, from left to right.
    pub fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    /// The fitted constants, to be changed.
    pub fn parameters_mut(&mut self) -> &mut [f64] {
        &mut self.parameters
    }

    /// The numbers of the inputs that appear, in increasing order.
    pub fn inputs(&self) -> Vec<usize> {
        let index = |node: &Node| if let Node::Input(index) = node { Some(*index) } else { None };
        let mut inputs: Vec<usize> = self.nodes.iter().filter_map(index).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// The operator of every inner node.
    pub fn operators(&self) -> impl Iterator<Item = &Op> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Apply(op) => Some(op),
            _ => None,
        })
    }

    /// Reduces the tree from its leaves to its root, without recursion.
    ///
    /// Evaluation, rendering and differentiation are all folds.
    #[inline]
    pub fn fold<'a, T>(&'a self, mut reduce: impl FnMut(View<'a, T>) -> T) -> T {
        let mut stack: Vec<T> = Vec::with_capacity(self.nodes.len().min(16));
        let pop = |stack: &mut Vec<T>| stack.pop().expect("the nodes are a complete tree");
        for node in &self.nodes {
            let view = match node {
                Node::Input(index) => View::Input(*index),
                Node::Exact(exact) => View::Exact(*exact),
                &Node::Parameter(index) => View::Parameter { index, value: self.parameters[index] },
                Node::Apply(Op::Unary(primitive)) => View::Unary(*primitive, pop(&mut stack)),
                Node::Apply(Op::Binary(primitive)) => {
                    let right = pop(&mut stack);
                    View::Binary(*primitive, pop(&mut stack), right)
                }
                Node::Apply(Op::Custom(operator)) => {
                    View::Custom(operator, stack.split_off(stack.len() - node.arity()))
                }
            };
            stack.push(reduce(view));
        }
        pop(&mut stack)
    }

    /// The value at one row: NaN outside an operator's domain, or if the row lacks an input.
    ///
    /// For many rows, [`Equation::predict`](crate::Equation::predict) is far faster.
    pub fn evaluate(&self, row: &[f64]) -> f64 {
        self.fold(|view| match view {
            View::Input(index) => row.get(index).copied().unwrap_or(f64::NAN),
            View::Exact(exact) => exact.value(),
            View::Parameter { value, .. } => value,
            View::Unary(primitive, a) => primitive.value(a),
            View::Binary(primitive, a, b) => primitive.value(a, b),
            View::Custom(_, arguments) if arguments.iter().any(|a| a.is_nan()) => f64::NAN,
            View::Custom(operator, arguments) => operator.value(&arguments),
        })
    }

    /// The number of nodes once each formula operator is written out, as exports do.
    pub(crate) fn written_size(&self) -> usize {
        self.written_size_with(&[])
    }

    pub(crate) fn written_size_with(&self, inputs: &[usize]) -> usize {
        self.fold(|view: View<usize>| match view {
            View::Input(index) => inputs.get(index).copied().unwrap_or(1),
            View::Exact(_) | View::Parameter { .. } => 1,
            View::Unary(_, a) => a.saturating_add(1),
            View::Binary(_, a, b) => a.saturating_add(b).saturating_add(1),
            View::Custom(operator, sizes) => match operator.formula() {
                Some(formula) => formula.body().written_size_with(&sizes),
                None => sizes.into_iter().fold(1, usize::saturating_add),
            },
        })
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn as_exact(&self) -> Option<Exact> {
        match self.nodes.as_slice() {
            [Node::Exact(exact)] => Some(*exact),
            _ => None,
        }
    }
}

impl From<Exact> for Expr {
    fn from(exact: Exact) -> Self {
        Self::leaf(Node::Exact(exact))
    }
}

macro_rules! arithmetic {
    ($($name:ident :: $method:ident),*) => {$(
        impl std::ops::$name for Expr {
            type Output = Self;

            fn $method(self, right: Self) -> Self {
                self.binary(Binary::$name, right)
            }
        }
    )*};
}

arithmetic!(Add::add, Sub::sub, Mul::mul, Div::div);

impl std::ops::Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}
