//! Fits constants to their last digits, and tells whether they are at a minimum.
//!
//! The back end's normal equations cannot resolve constants that nearly stand in for one another,
//! such as the slope and the intercept of a line through Unix times. These steps use a QR
//! factorisation.

use super::Refiner;
use crate::cpu::Objective;
use crate::expr::Expr;
use crate::linear::Triangle;

const MOST_STEPS: usize = 200;
/// Each step is tried with these ridges and at these shares of its length, until one helps.
const ATTEMPTS: [(f64, f64); 8] = [
    (0.0, 1.0),
    (0.0, 0.3),
    (0.0, 0.1),
    (1e-6, 1.0),
    (1e-4, 1.0),
    (0.0, 0.01),
    (1e-2, 1.0),
    (1.0, 1.0),
];
/// A fit has converged if no step promises more nats than this.
const CONVERGED: f64 = 0.1;

impl Refiner<'_> {
    /// The formula at its minimum, with its [sure loss](Self::sure_loss).
    pub(crate) fn polished(&self, mut expr: Expr) -> (Expr, f64) {
        let (sample, floor) = (&self.rows.sample, self.rows.evidence.floor);
        let mut loss = self.sure_loss(&expr, sample);
        let mut last_promise = f64::INFINITY;
        for _ in (0..MOST_STEPS).take_while(|_| !self.cancel.is_cancelled()) {
            let (free, model, units) = self.free_model(&expr);
            // The loss is too flat at its minimum to show the last digits, but the steps still shrink.
            let (promise, excess) = (model.fall(), loss - floor);
            let is_closing_in = (1e-24 * excess..0.9 * last_promise).contains(&promise);
            let bar = excess * if is_closing_in { 1.0 + 1e-13 } else { 1.0 - 1e-13 };
            last_promise = promise;
            let stepped = |(ridge, share): (f64, f64)| {
                let steps = model.part(&Vec::from_iter(0..free.len()), |_| ridge).solution().0;
                let mut next = expr.clone();
                for ((&index, step), unit) in free.iter().zip(&steps).zip(&units) {
                    let (value, bounds) =
                        (&mut next.parameters_mut()[index], self.problem().bounds_of(index));
                    *value = (*value + share * step * unit).max(*bounds.start()).min(*bounds.end());
                }
                let is_finite = next.parameters().iter().all(|value| value.is_finite());
                let new = self.sure_loss(&next, sample);
                (is_finite && new - floor < bar).then_some((next, new))
            };
            let Some(better) = ATTEMPTS.into_iter().find_map(stepped) else { break };
            (expr, loss) = better;
        }
        (expr, loss)
    }

    /// Whether no step promises much, and no constant has run off so far that it has ceased to matter.
    pub(crate) fn has_converged(&self, expr: &Expr) -> bool {
        let (loss, evidence, (free, model, _)) =
            (self.loss(expr), &self.rows.evidence, self.free_model(expr));
        let all = Vec::from_iter(0..free.len());
        let model = model.part(&all, |_| 0.0);
        // Those that always stand in for one another do so at tamer values too.
        let rank_at = |power: f64| {
            let mut values = expr.parameters().to_vec();
            free.iter().for_each(|&i| values[i] = values[i].abs().powf(power).copysign(values[i]));
            let mut objective = Objective::new(expr, &self.rows.sample, self.problem().loss());
            objective.precise_model(&values, &free).0.part(&all, |_| 0.0).rank()
        };
        let has_run_off = || {
            model.rank() < free.len()
                && [0.3, 0.03].into_iter().any(|power| rank_at(power) > model.rank())
        };
        evidence.is_exact(loss)
            || model.fall() * evidence.nats_per_loss(loss) < CONVERGED && !has_run_off()
    }

    /// The constants that are not at a bound.
    pub(super) fn free_constants(&self, expr: &Expr) -> Vec<usize> {
        let values = expr.parameters();
        (0..values.len()).filter(|&i| self.problem().is_free(i, values[i])).collect()
    }

    /// The free constants, the model of the loss in them, and their units.
    fn free_model(&self, expr: &Expr) -> (Vec<usize>, Triangle, Vec<f64>) {
        let free = self.free_constants(expr);
        let mut objective = Objective::new(expr, &self.rows.sample, self.problem().loss());
        let (model, units) = objective.precise_model(expr.parameters(), &free);
        (free, model, units)
    }
}
