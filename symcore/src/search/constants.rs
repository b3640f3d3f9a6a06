//! The names, standard errors and units of an equation's constants.

use super::problem::Problem;
use crate::cpu::{self, Objective};
use crate::linear::Quadratic;
use crate::solve::median;
use crate::{Constant, Expr, Likelihood, Link, Loss, SquaredError};

/// The rows cannot tell a constant from the others if freeing those widens its variance this much.
const MOST_WIDENING: f64 = 1e11;

impl Problem<'_> {
    /// `expr` is in the user's inputs, and has this loss on all rows.
    pub(super) fn constants(&self, expr: &Expr, loss: f64) -> Vec<Constant> {
        let (errors, units) = (self.standard_errors(expr, loss), self.demands.units(expr));
        let constant = |(index, &value): (usize, &f64)| {
            let name = match self.form.as_ref().and_then(|form| form.constants.get(index)) {
                Some(unknown) => Some(unknown.name.clone()?),
                None => None,
            };
            let unit = units.as_ref().map(|units| units[index].to_string());
            Some(Constant { name, value, error: errors[index], unit })
        };
        expr.parameters().iter().enumerate().filter_map(constant).collect()
    }

    fn standard_errors(&self, expr: &Expr, loss: f64) -> Vec<Option<f64>> {
        let (values, evidence, own) = (expr.parameters(), &self.all.evidence, &*self.settings.loss);
        let is_held = |index: usize| {
            let at_bound = self
                .bounds()
                .get(index)
                .is_some_and(|range| [range.start(), range.end()].contains(&&values[index]));
            at_bound || self.shifts.is_origin(values[index])
        };
        let free: Vec<usize> = (0..values.len()).filter(|&index| !is_held(index)).collect();
        let has_known_scale = evidence.likelihood == Likelihood::Absolute;
        let is_robust = !own.is_squared_error() && !has_known_scale && own.link() == Link::Identity;
        // Each fitted constant hides a row's worth of the errors.
        let inflation =
            if has_known_scale { 1.0 } else { evidence.rows / (evidence.rows - free.len() as f64) };
        let (modelled, scale): (&dyn Loss, f64) = if is_robust {
            (&SquaredError, inflation * self.robust_variance(expr) / evidence.rows)
        } else {
            (own, 0.5 / evidence.nats_per_loss(evidence.floor + inflation * evidence.excess(loss)))
        };

        let mut model = Quadratic::default();
        Objective::new(expr, &self.check.sample, modelled).model(values, &mut model);
        let mut errors = vec![None; values.len()];
        for (&index, row) in free.iter().zip(model.inverse(&free)) {
            let is_distinct =
                (0.5..MOST_WIDENING).contains(&(row[index] * model.curvature(index, index)));
            let error = (scale * row[index]).sqrt();
            errors[index] = (is_distinct && inflation > 0.0 && error.is_finite()).then_some(error);
        }
        errors
    }

    /// The variance of Gaussian errors that would leave the constants as uncertain: Huber's
    /// `E[ψ²]/E[ψ']²`, with the slope taken over a window, since ψ may be a step.
    fn robust_variance(&self, expr: &Expr) -> f64 {
        let (sample, loss) = (&self.check.sample, &self.settings.loss);
        let values = cpu::evaluate(expr, &sample.inputs, sample.rows());
        let rows = || values.iter().zip(sample.target());
        let window =
            2.0 * median(rows().map(|(p, y)| (p - y).abs())) * (values.len() as f64).powf(-0.2);
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            rows().zip(sample.weights()).map(|((&p, &y), weight)| weight * of(p, y)).sum::<f64>()
        };
        let rise = mean(&|p, y| loss.gradient(p + window, y) - loss.gradient(p - window, y));
        mean(&|p, y| loss.gradient(p, y).powi(2)) * (2.0 * window / rise).powi(2)
    }
}
