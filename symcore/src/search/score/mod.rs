//! The one place that says how good a formula is: its description length, in nats.

mod evidence;
mod noise;
mod prior;

use serde::{Deserialize, Serialize};

use crate::cpu::Objective;
use crate::data::Sample;
use crate::expr::Expr;
use crate::linear::Quadratic;
use crate::search::problem::Problem;
pub(crate) use evidence::{Evidence, NATS_PER_NODE, NATS_PER_PARAMETER, exact_nats};

/// Rows, and what a loss on them is worth.
#[derive(Clone)]
pub(crate) struct Rows {
    pub sample: Sample,
    pub evidence: Evidence,
}

/// A formula that the grammar admits, scored on some rows.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Scored {
    pub expr: Expr,
    pub complexity: usize,
    pub loss: f64,
    /// The description length.
    pub length: f64,
    /// The part of it that describes the errors.
    pub errors: f64,
    pub model: Quadratic,
    /// Whether it fits down to the rounding of the data.
    pub exact: bool,
    /// What its loss is multiplied by when it is compared. Above 1 for a pole or a mimic.
    pub penalty: f64,
    /// The share of its loss that counts against it in the pick.
    share: f64,
}

pub(crate) struct Scorer<'a> {
    pub problem: Problem<'a>,
    /// Every row that counts.
    pub all: Rows,
    /// The rows that candidates for the front are compared on.
    pub check: Rows,
    /// The same rows weighted for relative error, which is how exactness is judged.
    pub relative: Rows,
}

impl Rows {
    pub(crate) fn new(problem: &Problem, sample: Sample) -> Self {
        let evidence = Evidence::new(&problem.data, &sample, problem.loss(), problem.precision);
        Self { sample, evidence }
    }
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(problem: Problem<'a>) -> Self {
        Self {
            all: Rows::new(&problem, problem.task.sample().clone()),
            check: Rows::new(&problem, problem.check.clone()),
            relative: Rows::new(&problem, problem.relative(&problem.check, problem.small_target)),
            problem,
        }
    }

    pub(crate) fn loss(&self, expr: &Expr, rows: &Rows) -> f64 {
        Objective::new(expr, &rows.sample, self.problem.loss()).value(expr.parameters())
    }

    /// Without any penalty.
    pub(crate) fn scored(&self, expr: Expr, rows: &Rows) -> Option<Scored> {
        let (problem, Rows { sample, evidence }) = (&self.problem, rows);
        let complexity = problem.complexity(&expr).filter(|_| problem.meets_constraints(&expr))?;
        let mut model = Quadratic::default();
        let loss =
            Objective::new(&expr, sample, problem.loss()).model(expr.parameters(), &mut model);
        let typical = if loss.is_finite() { self.typical_share(&expr, sample) } else { 1.0 };
        let errors = evidence.errors((typical * evidence.excess(loss)).max(evidence.resolution));
        let length =
            errors + self.structure(&expr, complexity) + evidence.constants(&expr, loss, &model);
        let scored = Scored {
            expr,
            complexity,
            loss,
            length,
            errors,
            model,
            exact: false,
            penalty: 1.0,
            share: 1.0,
        };
        (loss.is_finite() && length.is_finite()).then_some(scored)
    }

    /// With the penalties of a candidate for the front. It was scored on the rows of the check.
    pub(crate) fn penalised(&self, scored: Scored, exact: bool) -> Scored {
        let Scored { ref expr, loss, .. } = scored;
        let penalty = if exact { 1.0 } else { self.pole_penalty(expr) * self.mimic_penalty(expr) };
        let share =
            self.typical_share(expr, &self.check.sample) * self.proportional_share(expr, loss);
        let scored = Scored { exact, penalty, share, ..scored };
        Scored { length: self.length(&scored, &self.check, loss), ..scored }
    }

    /// The description length, given its loss on `rows`.
    fn length(&self, scored: &Scored, rows: &Rows, loss: f64) -> f64 {
        let (evidence, Scored { expr, complexity, model, .. }) = (&rows.evidence, scored);
        let mut excess =
            (scored.share * evidence.excess(loss)).max(evidence.resolution) * scored.penalty;
        // The largest rows set the loss, but an exact formula has explained the small ones as well.
        if scored.exact && evidence.is_exact(loss) {
            excess = excess.min(self.relative.evidence.resolution);
        }
        evidence.errors(excess)
            + self.structure(expr, *complexity)
            + evidence.constants(expr, loss, model)
    }

    /// The description length on all rows, once it is spelled with this complexity.
    pub(crate) fn final_length(&self, scored: &Scored, loss: f64, complexity: usize) -> f64 {
        self.length(scored, &self.all, loss)
            - NATS_PER_NODE * (scored.complexity - complexity) as f64
    }

    /// A description length that leaves out the constants.
    pub(crate) fn rough_length(&self, expr: &Expr, rows: &Rows, loss: f64) -> f64 {
        rows.evidence.errors(rows.evidence.excess(loss)) + self.structure(expr, expr.nodes().len())
    }
}
