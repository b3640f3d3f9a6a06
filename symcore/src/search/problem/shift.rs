//! Inputs that lie far from zero, such as years and Unix times.
//!
//! A function of such an input is all but constant, or overflows, until its offset is right. So the
//! search also gets a copy of the input, less a round number within its range. That subtraction is
//! written out, and counted, in whatever is returned.

use std::borrow::Cow;

use crate::data::{Column, Dataset, is_far_from_zero, range};
use crate::expr::{Exact, Expr, Node};
use crate::grammar::Grammar;
use crate::numbers::significant;

pub(crate) struct Shifts {
    /// The number of the first copy, which is the number of the user's inputs.
    first: usize,
    /// Each copy, in terms of the user's inputs.
    definitions: Vec<Expr>,
}

impl Shifts {
    /// The shifts of `inputs` that `grammar` can spell, and `data` with a further input for each.
    pub(crate) fn new(data: &Dataset, inputs: &[usize], grammar: &Grammar) -> (Self, Dataset) {
        let (mut definitions, mut copies) = (Vec::new(), Vec::new());
        // An exact number has no unit.
        let number =
            |value| if data.units().is_empty() { number(value) } else { Expr::parameter(value) };
        for &index in inputs {
            let column = &data.inputs().columns()[index];
            let Some(origin) = origin(column) else { continue };
            let spellings =
                [Expr::input(index) - number(origin), Expr::input(index) + number(-origin)];
            if let Some(shifted) = spellings.into_iter().find(|e| grammar.complexity(e).is_some()) {
                definitions.push(shifted);
                copies.push(Column::new(&column.iter().map(|x| x - origin).collect::<Vec<_>>()));
            }
        }
        (
            Self { first: data.inputs().names().len(), definitions },
            data.clone().with_unnamed_inputs(copies),
        )
    }

    /// The numbers of the copies.
    pub(crate) fn copies(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.definitions.len()
    }

    /// Whether a constant is the origin of a shift, and so was never fitted.
    pub(crate) fn is_origin(&self, value: f64) -> bool {
        self.definitions.iter().any(|definition| definition.parameters() == [value])
    }

    pub(crate) fn has_copy(&self, input: usize) -> bool {
        self.definitions.iter().any(|definition| definition.nodes()[0] == Node::Input(input))
    }

    /// `expr` in terms of the user's inputs.
    pub(crate) fn written_out<'a>(&self, expr: &'a Expr) -> Cow<'a, Expr> {
        let definition = |node: &Node| match node {
            Node::Input(index) => self.definitions.get(index.checked_sub(self.first)?),
            _ => None,
        };
        let uses_copy = expr.nodes().iter().any(|node| definition(node).is_some());
        if uses_copy {
            Cow::Owned(expr.with_leaves(|leaf| definition(leaf).cloned()))
        } else {
            Cow::Borrowed(expr)
        }
    }
}

/// The number with the fewest digits within the range of values that are far from zero.
fn origin(values: &[f64]) -> Option<f64> {
    let (low, high) = range(values);
    let is_far = is_far_from_zero(values);
    let rounded = (1..=17).map(|digits| significant(low + 0.5 * (high - low), digits));
    rounded.take_while(|_| is_far).find(|origin| (low - 0.1 * (high - low)..=high).contains(origin))
}

fn number(value: f64) -> Expr {
    let whole = Exact::new(value as i64, 1, 0).filter(|whole| whole.value() == value);
    whole.map_or(Expr::parameter(value), Expr::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origin_is_a_round_number_in_range() {
        assert_eq!(origin(&[1987.0, 2024.0]), Some(2000.0));
        assert_eq!(origin(&[-1_700_012_345.0, -1_700_298_765.0]), Some(-1_700_200_000.0));
        assert_eq!(origin(&[280.0, 500.0]), None);
        assert_eq!(origin(&[7.0, 7.0]), None);
    }
}
