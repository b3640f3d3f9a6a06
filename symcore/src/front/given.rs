//! The front of an equation that no search has scored.

use super::{Constant, Front, Member};
use crate::equation::Equation;
use crate::grammar::Grammar;

impl Front {
    /// With this equation as its only member, whose losses and description length are NaN.
    ///
    /// [`Model::validate`](crate::Model::validate) measures it on rows of your choice.
    pub fn unscored(equation: Equation) -> Self {
        let expr = equation.expr();
        let complexity = Grammar::unlimited(expr.operators()).complexity(expr).unwrap_or(1);
        let constants = expr.parameters().iter().copied().map(Constant::bare).collect();
        Self::of_one(Member { constants, ..Member::new(equation, complexity, f64::NAN, f64::NAN) })
    }

    pub(crate) fn of_one(member: Member) -> Self {
        Self {
            members: vec![member],
            alternatives: Vec::new(),
            floor: 0.0,
            chosen: 0,
            rows: None,
            reason: None,
        }
    }
}
