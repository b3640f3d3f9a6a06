//! What stays fixed while one target is searched.

use super::evidence::{Evidence, NATS_PER_NODE};
use super::precision::Precision;
use super::shift::Shifts;
use super::{Search, sampling};
use crate::algebra::Algebra;
use crate::data::range;
use crate::expr::Node;
use crate::init::Context;
use crate::solve::bank::Bank;
use crate::{Dataset, Expr, Grammar, Rng, Sample};

/// Candidates for the front are compared on about this many rows at most.
const CHECK_ROWS: usize = 4096;
/// The nats to say which function a node is, beyond those for any node.
const NATS_PER_FUNCTION: f64 = 4.0;
/// Powers beyond this are steep.
const STEEP: f64 = 12.5;
/// About what the [handicap](Problem::handicap) costs.
const MIMIC_NATS: f64 = 12.0;

/// Rows, and what a loss on them is worth.
#[derive(Clone)]
pub(super) struct Rows {
    pub sample: Sample,
    pub evidence: Evidence,
}

pub(super) struct Problem<'a> {
    pub settings: &'a Search,
    pub data: &'a Dataset,
    /// Every row that counts.
    pub all: Rows,
    /// The rows that candidates for the front are compared on.
    pub check: Rows,
    /// The same rows weighted for relative error, which is how exactness is judged.
    pub check_relative: Rows,
    /// The size below which a target is more likely a cancellation than a small quantity.
    pub small_target: f64,
    pub shifts: Shifts,
    /// The lowest value of each input.
    lowest: Vec<f64>,
    precision: Precision,
}

impl<'a> Problem<'a> {
    pub(super) fn new(
        settings: &'a Search,
        data: &'a Dataset,
        all: &Sample,
        shifts: Shifts,
        rng: &mut Rng,
    ) -> Self {
        let check = sampling::representative(all, CHECK_ROWS, rng);
        let mut sizes: Vec<f64> =
            check.target().iter().map(|y| y.abs()).filter(|y| *y > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let small = sizes
            .get(sizes.len() / 10)
            .map_or(1.0, |&size| size.max(1e-100 * sizes[sizes.len() - 1]));
        let precision = Precision::of(check.target());
        let rows = |sample: Sample| Rows::new(settings, data, sample, precision);
        Self {
            settings,
            data,
            all: rows(all.clone()),
            check_relative: rows(relative(settings, &check, small)),
            check: rows(check),
            small_target: small,
            shifts,
            lowest: all.inputs().map(|column| range(column).0).collect(),
            precision,
        }
    }

    pub(super) fn rows(&self, sample: Sample) -> Rows {
        Rows::new(self.settings, self.data, sample, self.precision)
    }

    /// The complexity that the user will see, if the grammar admits the formula.
    pub(super) fn complexity(&self, expr: &Expr) -> Option<usize> {
        self.settings.grammar.complexity(self.shifts.written_out(expr).as_ref().unwrap_or(expr))
    }

    /// The nats to state a formula's tree. Arithmetic is far more common in laws than any function.
    pub(super) fn structure(&self, expr: &Expr, complexity: usize) -> f64 {
        let which_input = (self.lowest.len() as f64).ln();
        let surcharge = |node: &Node| match node {
            Node::Input(_) => which_input,
            Node::Apply(op) if !op.is_algebraic() => NATS_PER_FUNCTION,
            _ => 0.0,
        };
        NATS_PER_NODE * complexity as f64 + expr.nodes().iter().map(surcharge).sum::<f64>()
    }

    /// What a formula's loss is multiplied by when it is compared with others.
    ///
    /// A steep power mimics an exponential, and the offset of an unshifted input serves as a free
    /// constant. Either saves a node or two, and would hide the natural form that fits as well.
    pub(super) fn handicap(&self, expr: &Expr) -> f64 {
        let is_mimic = |(site, node): (usize, &Node)| match node {
            Node::Input(index) => self.shifts.has_copy(*index),
            Node::Exact(exact) => exact.value().abs() > STEEP && expr.is_exponent(site),
            Node::Parameter(index) => {
                expr.parameters()[*index].abs() > STEEP && expr.is_exponent(site)
            }
            Node::Apply(_) => false,
        };
        if expr.nodes().iter().enumerate().any(is_mimic) {
            1.0 + (2.0 * MIMIC_NATS / self.check.evidence.rows).min(1.0)
        } else {
            1.0
        }
    }

    pub(super) fn algebra(&self) -> Algebra<'_> {
        Algebra { grammar: &self.settings.grammar, lowest: &self.lowest }
    }

    pub(super) fn context<'b>(
        &'b self,
        grammar: &'b Grammar,
        sample: &'b Sample,
        bank: &'b Bank,
    ) -> Context<'b> {
        let Search { loss, constants, population, .. } = self.settings;
        Context {
            algebra: Algebra { grammar, ..self.algebra() },
            sample,
            bank,
            loss: &**loss,
            constants,
            population: *population,
        }
    }
}

impl Rows {
    fn new(settings: &Search, data: &Dataset, sample: Sample, precision: Precision) -> Self {
        Self { evidence: Evidence::new(data, &sample, &*settings.loss, precision), sample }
    }
}

/// Weighted so that squared error becomes relative error, for targets above `small`.
///
/// Other losses have their own idea of scale, and are left alone.
pub(super) fn relative(settings: &Search, sample: &Sample, small: f64) -> Sample {
    if settings.loss.is_squared_error() {
        sample.reweighted(|target| 1.0 / (1.0 + (target / small).powi(2)))
    } else {
        sample.clone()
    }
}
