//! What a formula risks on new rows, beyond what its errors on these rows show.

use super::Scored;
use super::evidence::Evidence;
use super::rows::Rows;
use crate::cpu::{self, Objective};
use crate::data::{Column, Sample, range};
use crate::expr::Expr;
use crate::linear::Screen;
use crate::loss::{Link, Loss};
use crate::search::problem::Problem;

/// For blowing up between the rows.
const NATS_PER_POLE: f64 = 3.0;
/// A new row may well lie this much further from the mean than the furthest so far.
const OUTREACH: f64 = 0.25;
/// What one such row costs at most, as it does where the formula has no value.
const MOST_NATS_PER_ROW: f64 = 30.0;

/// By how much more a sum of squares grows, when each of so many `rows` is left out of its own fit,
/// than it would if all had the same leverage. It takes the error and the leverage of each.
pub(crate) fn leaning(fits: impl Iterator<Item = (f64, f64)>, rows: usize) -> f64 {
    let (mut seen, mut unseen, mut constants) = (0.0, 0.0, 0.0);
    for (error, leverage) in fits {
        seen += error * error;
        unseen += (error / (1.0 - leverage).max(1e-12)).powi(2);
        constants += leverage;
    }
    (unseen - seen / (1.0 - constants / rows as f64).powi(2)).max(0.0)
}

/// A fitted formula on the rows that it was fitted to.
pub(super) struct Fragility<'a> {
    expr: &'a Expr,
    sample: &'a Sample,
    loss: &'a dyn Loss,
    evidence: &'a Evidence,
    /// Its loss above the floor.
    excess: f64,
}

impl<'a> Fragility<'a> {
    pub(super) fn new(problem: &'a Problem, scored: &'a Scored, rows: &'a Rows) -> Self {
        let (Rows { sample, evidence, .. }, expr) = (rows, &scored.expr);
        Self { expr, sample, loss: problem.loss(), evidence, excess: evidence.excess(scored.loss) }
    }

    /// The part of one group in a family's fit, as if all its constants were its own.
    pub(super) fn in_group(self, expr: &'a Expr, sample: &'a Sample) -> Self {
        Self { expr, sample, ..self }
    }

    /// Some laws do have a pole. But one can also be put beside a row to fit just that row, so such
    /// a formula is judged by how it would predict each row without having seen it, and must be
    /// twice as good as one without.
    pub(super) fn of_pole(&self) -> f64 {
        let nats = |fit: Screen| self.nats_at(2.0 * fit.leave_one_out_ratio() * self.excess);
        NATS_PER_POLE + self.linearised().map_or(0.0, nats)
    }

    /// For predicting unseen rows worse than it would if all rows had the same leverage.
    pub(super) fn of_leverage(&self) -> f64 {
        self.linearised().map_or(0.0, |fit| {
            let rise = leaning(fit.rows(), self.sample.rows());
            self.nats_at(self.excess + rise)
        })
    }

    /// For curving away from all its fitted values, once each row is moved a little outwards.
    pub(super) fn of_outreach(&self) -> f64 {
        if self.loss.link() != Link::Identity {
            return 0.0;
        }
        let [inner, own, outer] = [-1.0, 0.0, 1.0].map(|side| self.values_moved(side));
        let (low, high) = range(&own);
        let per_square =
            self.evidence.nats_per_loss(self.evidence.floor + self.excess) / own.len() as f64;
        let nats = |row: usize| {
            let curving = (outer[row] - 2.0 * own[row] + inner[row]).abs();
            let beyond = outer[row] - outer[row].clamp(low, high);
            let square = beyond.clamp(-curving.max(0.0), curving.max(0.0)).powi(2);
            (per_square * square).min(MOST_NATS_PER_ROW)
        };
        (0..own.len()).map(nats).sum()
    }

    /// With each row moved outwards, or as far inwards. A positive input at most halves, but a count
    /// of 1 may be 0.
    fn values_moved(&self, side: f64) -> Vec<f64> {
        let (mut inputs, rows) = (self.sample.inputs.clone(), self.sample.rows());
        for input in self.expr.inputs() {
            let column = &self.sample.inputs[input];
            let (mean, lowest) = (column.iter().sum::<f64>() / rows as f64, range(column).0);
            let least_step = |x: f64| if lowest >= 0.0 { -0.5 * x } else { f64::MIN };
            let is_count = lowest == 1.0 && column.iter().all(|x| x.fract() == 0.0);
            let step = |x: f64| match x {
                1.0 if is_count => -1.0,
                _ => (OUTREACH * (x - mean)).max(least_step(x)),
            };
            let moved = |&x: &f64| x + side * step(x);
            inputs[input] = Column::new(&Vec::from_iter(column.iter().map(moved)));
        }
        cpu::evaluate(self.expr, &inputs, rows)
    }

    fn linearised(&self) -> Option<Screen> {
        let fit =
            Objective::new(self.expr, self.sample, self.loss).linearise(self.expr.parameters())?;
        Some(Screen::new(fit.residual, fit.columns))
    }

    fn nats_at(&self, excess: f64) -> f64 {
        self.evidence.errors(excess) - self.evidence.errors(self.excess)
    }
}
