//! Fits constants to their last digits, and tells whether they are at a minimum.
//!
//! The back end's normal equations cannot resolve constants that nearly stand in for one another,
//! such as the slope and the intercept of a line through Unix times. These steps use a QR
//! factorisation.

use super::Refiner;
use crate::cpu::Objective;
use crate::data::Sample;
use crate::expr::Expr;
use crate::search::score::{Family, Held};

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

/// Where the steps have led.
pub(crate) struct Descent {
    pub family: Family,
    /// The sum of each part's [sure loss](Refiner::sure_loss).
    pub loss: f64,
    /// Whether they ended before their cap.
    pub has_converged: bool,
}

impl Refiner<'_> {
    /// The formula at its minimum, with its [sure loss](Self::sure_loss).
    pub(crate) fn polished(&self, expr: Expr) -> (Expr, f64) {
        let (alone, parts) =
            (Family { formulas: vec![expr], own: Vec::new() }, [&self.rows.sample]);
        let refiner = Self { max_steps: MOST_STEPS, ..*self };
        let Descent { mut family, loss, .. } =
            refiner.descent(alone, &parts, None, f64::NEG_INFINITY);
        (family.formulas.swap_remove(0), loss)
    }

    /// Fits the constants of all groups at once, until a step gains fewer than `tolerance` nats.
    pub(crate) fn together(&self, family: Family, tolerance: f64) -> Descent {
        self.descent(family, &self.rows.parts(), None, tolerance)
    }

    /// Damped Gauss–Newton steps, for a formula on each of the `parts`.
    pub(super) fn descent(
        &self,
        mut family: Family,
        parts: &[&Sample],
        held: Option<Held>,
        tolerance: f64,
    ) -> Descent {
        let (problem, evidence) = (self.problem(), &self.rows.evidence);
        let loss_of = |family: &Family| -> f64 {
            family.formulas.iter().zip(parts).map(|(expr, part)| self.sure_loss(expr, part)).sum()
        };
        let (mut loss, mut last_promise) = (loss_of(&family), f64::INFINITY);
        for _ in (0..self.max_steps).take_while(|_| !self.cancel.is_cancelled()) {
            let mut joint = family.joint(problem, parts, problem.loss());
            joint.held = held;
            // The loss is too flat at its minimum to show the last digits, but the steps still shrink.
            let (promise, excess) = (joint.fall(), loss - evidence.floor);
            let is_closing_in = (1e-24 * excess..0.9 * last_promise).contains(&promise);
            let bar = excess * if is_closing_in { 1.0 + 1e-13 } else { 1.0 - 1e-13 };
            let stepped = |(ridge, share): (f64, f64)| {
                let next = joint.stepped(&family, problem, ridge, share)?;
                let new = loss_of(&next);
                (new - evidence.floor < bar).then_some((next, new))
            };
            let Some((next, new)) = ATTEMPTS.into_iter().find_map(stepped) else {
                return Descent { family, loss, has_converged: true };
            };
            if (loss - new) * evidence.nats_per_loss(loss) < tolerance {
                return Descent { family: next, loss: new, has_converged: true };
            }
            (family, loss, last_promise) = (next, new, promise);
        }
        Descent { family, loss, has_converged: false }
    }

    /// Whether no step promises much, and no constant has run off so far that it has ceased to matter.
    pub(crate) fn has_converged(&self, expr: &Expr) -> bool {
        let (loss, evidence, free) =
            (self.loss(expr), &self.rows.evidence, self.free_constants(expr));
        let model_at = |values: &[f64]| {
            let mut objective = Objective::new(expr, &self.rows.sample, self.problem().loss());
            objective.precise_model(values, &free).0.part(&Vec::from_iter(0..free.len()), |_| 0.0)
        };
        let model = model_at(expr.parameters());
        // Those that always stand in for one another do so at tamer values too.
        let rank_at = |power: f64| {
            let mut values = expr.parameters().to_vec();
            free.iter().for_each(|&i| values[i] = values[i].abs().powf(power).copysign(values[i]));
            model_at(&values).rank()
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
}
