//! The CPU back end.
//!
//! An expression is compiled to a tape, which runs over blocks of rows small enough to stay in L1.
//! The loops are plain Rust, compiled once for each instruction set and chosen at run time, so an
//! ordinary release build uses AVX-512, AVX2 or NEON.

mod compiled;
mod evaluator;
mod fit;
mod kernels;
mod math;
mod objective;
mod predict;
mod reduction;
mod tape;

use std::sync::Arc;

pub use compiled::Compiled;
pub(crate) use evaluator::{Evaluator, log_of_size};
pub(crate) use fit::fit;
pub(crate) use objective::{Linearised, Objective};
pub(crate) use predict::{evaluate, with_standard_errors};
use rayon::prelude::*;

use crate::backend::{Backend, BackendError, Fit, Fitter, Job, Task};
use crate::cancel::Cancel;
use crate::loss::Loss;

/// The default back end, named `cpu`: vectorised f64, with jobs spread over rayon's threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cpu;

impl Backend for Cpu {
    fn name(&self) -> &str {
        "cpu"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Ok(Box::new(CpuFitter { loss: task.loss().clone() }))
    }
}

struct CpuFitter {
    loss: Arc<dyn Loss>,
}

impl Fitter for CpuFitter {
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        let run = |job: &Job| {
            if cancel.is_cancelled() || !job.sample.has_inputs_of(job.expr) {
                Fit { loss: f64::INFINITY, parameters: job.expr.parameters().to_vec() }
            } else {
                fit(job, &*self.loss, cancel)
            }
        };
        Ok(jobs.par_iter().map(run).collect())
    }
}
