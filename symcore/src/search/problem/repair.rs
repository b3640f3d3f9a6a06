//! Brings a candidate within the constraints, at the least change to its values.

use super::Problem;
use crate::cpu;
use crate::data::range;
use crate::expr::{Expr, View};
use crate::operator::{Op, Unary};
use crate::units::Groups;

impl Problem<'_> {
    /// With a term for each required input that it lacks, and any constants that its units need.
    pub(crate) fn repaired(&self, mut expr: Expr) -> Option<Expr> {
        for input in
            Vec::from_iter(self.constraints.missing_inputs(&self.shifts.written_out(&expr)))
        {
            expr = self.with_input(expr, input)?;
        }
        if self.constraints.balance.is_some() && !self.meets_constraints(&expr) {
            expr = self.each_part(&expr, |part| Some(with_scaled_logarithms(part)))?;
        }
        Some(expr)
    }

    /// Nearly the same formula, but with this input in it.
    fn with_input(&self, expr: Expr, input: usize) -> Option<Expr> {
        let slight = |term: Expr, size: f64| {
            let values = cpu::evaluate(&term, &self.check.inputs, self.check.rows());
            let (low, high) = range(&values);
            Expr::parameter(1e-6 * size / high.max(-low)) * term
        };
        let term = slight(Expr::input(input), self.small_target);
        match (&self.form, &self.constraints.groups) {
            (Some(form), _) => {
                let mut filling = form.split(&expr)?;
                let part =
                    &mut filling.parts[form.parts.iter().position(|own| own.contains(&input))?];
                *part = part.clone() + term;
                Some(form.fill(&filling))
            }
            (None, Some(Groups { groups, .. })) if self.constraints.dimensionless => {
                let group = groups.iter().find(|group| group.inputs().contains(&input))?;
                self.algebra().merged(&(expr * (Expr::integer(1) + slight(group.clone(), 1.0))))
            }
            (None, _) => Some(expr + term),
        }
    }
}

/// With a constant inside each logarithm. Candidates lack one, as it cannot change their fit, but
/// it can cancel the unit of the argument.
fn with_scaled_logarithms(expr: &Expr) -> Expr {
    if !expr.operators().any(|op| *op == Op::Unary(Unary::Log)) {
        return expr.clone();
    }
    expr.fold(|view| match view {
        View::Unary(Unary::Log, argument) => (Expr::parameter(1.0) * argument).unary(Unary::Log),
        other => Expr::assemble(other),
    })
}
