//! The names, standard errors and units of an equation's constants.

use crate::backend::Job;
use crate::cpu::{self, Objective};
use crate::expr::Expr;
use crate::front::Constant;
use crate::loss::{Likelihood, Link, Loss, SquaredError};
use crate::numbers::median;
use crate::search::score::Scorer;

/// The rows cannot tell a constant from the others if freeing those widens its variance this much.
const MOST_WIDENING: f64 = 1e20;

/// `expr` is in the user's inputs, and has this loss on all rows. The `fixed` parameters were
/// never fitted.
pub(crate) fn listed_constants(
    scorer: &Scorer,
    expr: &Expr,
    loss: f64,
    fixed: &[usize],
) -> Vec<Constant> {
    let (values, units) = (expr.parameters(), scorer.problem.constraints.units(expr));
    let listed = || (0..values.len()).filter(|index| !fixed.contains(index));
    let is_free = |&index: &usize| {
        let bounds = scorer.problem.bounds().get(index).unwrap_or(&Job::UNBOUNDED);
        let is_at_bound = [bounds.start(), bounds.end()].contains(&&values[index]);
        !is_at_bound && !scorer.problem.shifts.is_origin(values[index])
    };
    let errors = standard_errors(scorer, expr, loss, &Vec::from_iter(listed().filter(is_free)));
    let constant = |index: usize| {
        let name = match scorer.problem.form.as_ref().and_then(|form| form.constants.get(index)) {
            Some(unknown) => Some(unknown.name.clone()?),
            None => None,
        };
        let unit = units.as_ref().map(|units| units[index].to_string());
        Some(Constant { name, value: values[index], error: errors[index], unit })
    };
    listed().filter_map(constant).collect()
}

fn standard_errors(scorer: &Scorer, expr: &Expr, loss: f64, free: &[usize]) -> Vec<Option<f64>> {
    let (values, evidence, own) = (expr.parameters(), &scorer.all.evidence, scorer.problem.loss());
    let has_known_scale = evidence.likelihood == Likelihood::Absolute;
    let is_robust = !own.is_squared_error() && !has_known_scale && own.link() == Link::Identity;
    // Each fitted constant hides a row's worth of the errors.
    let inflation =
        if has_known_scale { 1.0 } else { evidence.rows / (evidence.rows - free.len() as f64) };
    let (modelled, scale): (&dyn Loss, f64) = if is_robust {
        (&SquaredError, inflation * robust_variance(scorer, expr) / evidence.rows)
    } else {
        (own, 0.5 / evidence.nats_per_loss(evidence.floor + inflation * evidence.excess(loss)))
    };

    let model = Objective::new(expr, &scorer.check.sample, modelled).precise_model(values, free);
    // A slight ridge shares the doubt among all the constants that can stand in for one another.
    let model = model.part(&Vec::from_iter(0..free.len()), |_| 0.1 / MOST_WIDENING.sqrt());
    let mut errors = vec![None; values.len()];
    for (place, (&index, variance)) in free.iter().zip(model.variances()).enumerate() {
        let is_distinct = (0.5..MOST_WIDENING).contains(&(variance * model.length(place).powi(2)));
        let error = (scale * variance).sqrt();
        errors[index] = (is_distinct && inflation > 0.0 && error.is_finite()).then_some(error);
    }
    errors
}

/// The variance of Gaussian errors that would leave the constants as uncertain: Huber's
/// `E[ψ²]/E[ψ']²`, with the slope taken over a window, since ψ may be a step.
fn robust_variance(scorer: &Scorer, expr: &Expr) -> f64 {
    let (sample, loss) = (&scorer.check.sample, scorer.problem.loss());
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
