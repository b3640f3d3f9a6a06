//! Inputs that are formulas over other inputs.

use crate::cpu;
use crate::data::{Column, DataError, Dataset, Source, require_finite};
use crate::expr::{Expr, ParseProblem};

impl Dataset {
    /// Adds an input that is a formula over the others, such as `r = sqrt(dx^2 + dy^2)`.
    ///
    /// It counts as one input in a formula's complexity. Equations remember it, so
    /// [`predict`](crate::Equation::predict) needs only the columns that it is made from.
    pub fn with_derived(self, definition: &str) -> Result<Self, DataError> {
        let invalid = |reason: String| DataError::Definition {
            definition: definition.chars().take(100).collect(),
            reason,
        };
        let sides = definition.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, formula) = sides.ok_or_else(|| invalid("expected name = formula".to_owned()))?;
        let formula = Expr::parse(formula, self.inputs().names())
            .map_err(|error| invalid(error.problem.to_string()))?;
        if !self.schema().can_write_out(&formula) {
            return Err(invalid(ParseProblem::TooLong.to_string()));
        }
        let values = cpu::evaluate(&formula, self.inputs().columns(), self.rows());
        require_finite(name.trim(), &values)?;
        self.with_input(name.trim(), Column::new(&values), Source::Derived(formula))
    }
}
