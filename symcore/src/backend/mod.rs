//! The interface between the search and whatever evaluates its candidates.

mod conformance;
mod product;
mod screening;
mod screening_checks;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub use conformance::{Nonconformance, check_backend};
pub(crate) use screening::screen_checked;
pub use screening::{Columns, Hit, Query, Screener};

use crate::cancel::Cancel;
use crate::data::{DataError, Dataset, Poles, Sample};
use crate::expr::Expr;
use crate::loss::Loss;
use crate::operator::Op;
use crate::plugin::{self, Plugin, PluginError};

/// Fits the search's candidates a batch at a time, and screens the terms that might extend them.
///
/// Whatever a back end reports only steers the search. The equations that are returned have been
/// fitted and scored again on the CPU, in f64. Test yours with [`check_backend`].
pub trait Backend: Send + Sync + 'static {
    /// How it is called in settings.
    fn name(&self) -> &str;

    /// Gets ready for one target, before the search starts. This is the place to upload data,
    /// compile kernels and refuse an operator or a loss.
    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError>;

    /// How many islands keep it busy. A search has these unless it is told otherwise.
    fn islands(&self) -> usize {
        8
    }

    /// Takes a bank of columns, which will be screened many times. By default that is a matrix
    /// product on the CPU.
    fn screener(&self, bank: Columns) -> Result<Box<dyn Screener>, BackendError> {
        Ok(Box::new(product::MatrixProduct::new(&bank)))
    }

    /// How many times as many terms it can afford to screen as one core can. At most 256 counts.
    fn breadth(&self) -> usize {
        1
    }
}

inventory::collect!(Plugin<Arc<dyn Backend>>);

/// The back end of this name.
pub fn registered(name: &str) -> Result<Arc<dyn Backend>, PluginError> {
    plugin::find("back end", name, plugin::all::<Arc<dyn Backend>>(), |backend| backend.name())
}

/// A back end that has been prepared for one [`Task`].
pub trait Fitter: Send + Sync {
    /// One result for each job, in order. Once `cancel` is raised, jobs may be given up.
    ///
    /// Two batches can be under way at once, so that one is bred while the other is fitted.
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError>;
}

/// Why a back end cannot do its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BackendError {
    /// It cannot evaluate the operator of this name.
    #[error("the back end cannot evaluate the operator {0:?}")]
    Operator(String),
    /// It cannot compute the loss of this name.
    #[error("the back end cannot compute the loss {0:?}")]
    Loss(String),
    /// Its number type cannot hold a column.
    #[error("the back end cannot hold {column}: {reason}")]
    Range {
        /// The column, in words.
        column: String,
        /// Why not.
        reason: String,
    },
    /// It returned another number of results, or of parameters, than it was asked for.
    #[error("the back end's results do not match its jobs")]
    Mismatch,
    /// Anything else, such as a lost device.
    #[error("the back end failed: {0}")]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

/// What stays the same for all the jobs of one target.
#[derive(Clone)]
pub struct Task {
    sample: Sample,
    loss: Arc<dyn Loss>,
    operators: Vec<Op>,
}

impl Task {
    /// The task of predicting the column `target` of `data`.
    pub fn new(
        data: &Dataset,
        target: &str,
        loss: Arc<dyn Loss>,
        operators: impl IntoIterator<Item = Op>,
    ) -> Result<Self, DataError> {
        let mut sample = Sample::whole(data, target, &*loss)?;
        sample.poles = Poles::Undefined;
        let mut distinct: Vec<Op> = Vec::new();
        for op in operators {
            if !distinct.contains(&op) {
                distinct.push(op);
            }
        }
        Ok(Self { sample, loss, operators: distinct })
    }

    /// The same for some of its rows.
    pub(crate) fn on(self, sample: Sample) -> Self {
        Self { sample, ..self }
    }

    /// Lets formulas take their limits at poles.
    pub(crate) fn allow_limits(&mut self) {
        self.sample.poles = Poles::Infinite;
    }

    /// All the rows that count. The sample of every job is drawn from them.
    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    /// The loss to minimise.
    pub fn loss(&self) -> &Arc<dyn Loss> {
        &self.loss
    }

    /// The operators that jobs may use. Where `-` is among them, so is a leading minus sign.
    pub fn operators(&self) -> &[Op] {
        &self.operators
    }
}

/// One expression to fit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Job<'a> {
    /// The expression, with starting values for its parameters. It knows its own
    /// [linear parameters](Expr::linear_parameters).
    pub expr: &'a Expr,
    /// The rows to fit it on.
    pub sample: &'a Sample,
    /// The most steps that the optimiser may take. With 0, the parameters stay as they are.
    pub max_steps: usize,
    /// The fit may end once a step promises less than this share of the loss above its floor.
    pub tolerance: f64,
    /// The range of each parameter. Those past the end of the slice are unbounded.
    pub bounds: &'a [RangeInclusive<f64>],
}

impl<'a> Job<'a> {
    /// The range of a parameter that has no bounds.
    pub const UNBOUNDED: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

    /// A job without bounds, to be fitted closely.
    pub fn new(expr: &'a Expr, sample: &'a Sample, max_steps: usize) -> Self {
        Self { expr, sample, max_steps, tolerance: 1e-12, bounds: &[] }
    }
}

/// The result of a [`Job`].
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The weighted mean loss at `parameters`. It is infinite if the job was given up or the
    /// expression has no finite value on some row, and then the [`Loss`] has not seen that value.
    pub loss: f64,
    /// The fitted parameters.
    pub parameters: Vec<f64>,
}

/// Runs a batch, and checks that there is a result of the right shape for each job.
pub(crate) fn fit_checked(
    fitter: &dyn Fitter,
    jobs: &[Job],
    cancel: &Cancel,
) -> Result<Vec<Fit>, BackendError> {
    let fits = fitter.fit(jobs, cancel)?;
    let expected = jobs.iter().map(|job| job.expr.parameters().len());
    let matches = expected.eq(fits.iter().map(|fit| fit.parameters.len()));
    matches.then_some(fits).ok_or(BackendError::Mismatch)
}
