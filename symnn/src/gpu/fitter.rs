//! The back end once it has been prepared for one task.

use std::sync::Arc;

use symcore::{BackendError, Cancel, Fit, Fitter, Job, Loss, Op, Sample, Task};

use super::batch::{Batch, Picked, Ready};
use super::layout::{UNITS, job};
use super::program::{Compiler, LossFormulas};
use super::resident::Resident;
use super::{Gpu, guarded, native};

pub(super) struct GpuFitter {
    gpu: Gpu,
    data: Resident,
    compiler: Compiler,
    loss: Arc<dyn Loss>,
}

impl GpuFitter {
    pub(super) fn new(gpu: Gpu, task: &Task) -> Result<Self, BackendError> {
        let loss = LossFormulas::new(&**task.loss())?;
        let natives = task.operators().iter().chain(loss.operators()).filter_map(|op| match op {
            Op::Custom(operator) if op.formula().is_none() => Some(native::registered(&**operator)),
            _ => None,
        });
        let natives = natives.collect::<Result<_, _>>()?;
        let (data, column_scales) = Resident::new(&gpu, task.sample())?;
        Ok(Self {
            gpu,
            data,
            compiler: Compiler { column_scales, loss, natives },
            loss: task.loss().clone(),
        })
    }

    fn picked(&self, sample: &Sample) -> Result<Picked, BackendError> {
        let mean = |of: &dyn Fn(f64) -> f64| {
            sample
                .weights()
                .iter()
                .zip(sample.target())
                .map(|(weight, &y)| weight * of(y))
                .sum::<f64>()
        };
        // Weights for relative error can make every loss tiny.
        let scale = self.compiler.column_scales[self.compiler.column_scales.len() - 1];
        let factor =
            Some(mean(&|y| (y / scale).powi(2)).recip()).filter(|factor| factor.is_normal());
        let factor =
            factor.filter(|_| self.loss.is_squared_error()).map_or(1.0, |factor| factor.min(1e30));
        let floor = if self.loss.is_squared_error() { 0.0 } else { mean(&|y| self.loss.floor(y)) };
        Ok(Picked { picks: self.data.picks(sample, factor)?, factor, floor })
    }

    fn fit_all(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        let (mut samples, mut places, mut ready) = (Vec::<&Sample>::new(), Vec::new(), Vec::new());
        for (place, job) in jobs.iter().enumerate() {
            let Some(program) = self.compiler.compile(job.expr, job.max_steps > 0) else {
                continue;
            };
            let sample = samples
                .iter()
                .position(|own| std::ptr::eq(*own, job.sample))
                .unwrap_or_else(|| {
                    samples.push(job.sample);
                    samples.len() - 1
                });
            let is_solvable = self.loss.is_squared_error() && job.max_steps > 0;
            let linear = if is_solvable { job.expr.linear_parameters() } else { Vec::new() };
            places.push(place);
            ready.push(Ready { job, program, sample, linear });
        }
        let samples: Vec<Picked> =
            samples.into_iter().map(|own| self.picked(own)).collect::<Result<_, _>>()?;

        let given_up =
            |job: &Job| Fit { loss: f64::INFINITY, parameters: job.expr.parameters().to_vec() };
        let mut fits: Vec<Fit> = jobs.iter().map(given_up).collect();
        let limits = self.gpu.limits;
        let limit = limits.buffer.min(limits.workgroups.saturating_mul(UNITS * job::WORDS));
        let (mut waiting, mut places) = (ready.iter().peekable(), places.into_iter());
        while waiting.peek().is_some() && !cancel.is_cancelled() {
            let mut batch = Batch::new(&samples, self.data.pages.len());
            while let Some(next) = waiting.next_if(|next| batch.has_room_for(next, limit)) {
                batch.push(next);
            }
            let results = batch.run(&self.gpu, &self.data, &self.compiler.natives, cancel)?;
            results.into_iter().zip(&mut places).for_each(|(fit, place)| fits[place] = fit);
        }
        Ok(fits)
    }
}

impl Fitter for GpuFitter {
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        guarded(|| self.fit_all(jobs, cancel))
    }
}
