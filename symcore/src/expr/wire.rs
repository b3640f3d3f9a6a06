//! Expressions in checkpoints and in messages between processes.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Exact, Expr, Node};
use crate::operator::{Binary, Formula, Op, Operator, Unary};

/// The short names keep messages small. They are part of the checkpoint format.
#[derive(Serialize, Deserialize)]
enum Stored {
    #[serde(rename = "x")]
    Input(usize),
    #[serde(rename = "e")]
    Exact(i64, i64, i8),
    #[serde(rename = "c")]
    Parameter(usize),
    /// A place in [`Unary::ALL`].
    #[serde(rename = "u")]
    Unary(usize),
    /// A place in [`Binary::ALL`].
    #[serde(rename = "b")]
    Binary(usize),
    Formula(String),
    Registered(String),
}

impl Stored {
    fn new(node: &Node) -> Self {
        match node {
            Node::Input(index) => Self::Input(*index),
            Node::Exact(exact) => {
                let (numerator, denominator, pi_power) = exact.parts();
                Self::Exact(numerator, denominator, pi_power)
            }
            Node::Parameter(index) => Self::Parameter(*index),
            Node::Apply(Op::Unary(primitive)) => Self::Unary(*primitive as usize),
            Node::Apply(Op::Binary(primitive)) => Self::Binary(*primitive as usize),
            Node::Apply(op) => match op.formula().filter(|formula| formula.name() == op.name()) {
                Some(formula) => Self::Formula(formula.to_string()),
                None => Self::Registered(op.name().to_owned()),
            },
        }
    }

    fn restore(self, parameters: usize) -> Option<Node> {
        Some(match self {
            Self::Input(index) => Node::Input(index),
            Self::Exact(above, below, pi_power) => {
                let [above, below] = [above, below].map(|part| i32::try_from(part).ok());
                Node::Exact(Exact::new(above?.into(), below?.into(), pi_power.max(-2))?)
            }
            Self::Parameter(index) => Node::Parameter(Some(index).filter(|&i| i < parameters)?),
            Self::Unary(index) => Node::Apply((*Unary::ALL.get(index)?).into()),
            Self::Binary(index) => Node::Apply((*Binary::ALL.get(index)?).into()),
            Self::Formula(definition) => Node::Apply(definition.parse::<Formula>().ok()?.into()),
            Self::Registered(name) => Node::Apply(Op::stored_as(&name).ok()?),
        })
    }
}

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Vec::from_iter(self.nodes.iter().map(Stored::new)), &self.parameters).serialize(serializer)
    }
}

/// A native operator must be registered.
impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (stored, parameters) = <(Vec<Stored>, Vec<f64>)>::deserialize(deserializer)?;
        let nodes = stored.into_iter().map(|node| node.restore(parameters.len()));
        let is_one_tree = |nodes: &Vec<Node>| {
            nodes.iter().try_fold(0usize, |open, node| Some(open.checked_sub(node.arity())? + 1))
                == Some(1)
        };
        let nodes = nodes.collect::<Option<_>>().filter(is_one_tree);
        let nodes = nodes.ok_or_else(|| {
            de::Error::custom("an expression is damaged, or has an unknown operator")
        })?;
        Ok(Self { nodes, parameters })
    }
}
