//! Screening as tensor operations, on any burn device.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::{DType, Device, Tensor, TensorData};
use symcore::screening::{Columns, Hit, Query, Screener};
use symcore::{Backend, BackendError, Cpu, Fitter, Task};

use crate::tensor::to_host;

/// The values in the result of one matrix product. Every device has room for that.
const MOST_PRODUCTS: usize = 1 << 24;

/// A back end that screens terms on a burn device, and fits on the CPU.
///
/// ```
/// let backend = symnn::Tensors::new(&burn::tensor::Device::flex());
/// symcore::check_backend(&backend, 1e-8)?;
/// # Ok::<(), symcore::Nonconformance>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tensors {
    device: Device,
    breadth: usize,
}

impl Tensors {
    /// It screens as many terms as the CPU back end does.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone().without_autodiff(), breadth: 1 }
    }

    /// It screens this many times as many.
    pub fn with_breadth(self, breadth: usize) -> Self {
        Self { breadth, ..self }
    }
}

impl Backend for Tensors {
    fn name(&self) -> &str {
        "tensors"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Cpu.prepare(task)
    }

    fn screener(&self, bank: Columns) -> Result<Box<dyn Screener>, BackendError> {
        guarded(|| Ok(Box::new(Bank(upload(bank.values(), bank.rows(), &self.device))) as _))
    }

    fn breadth(&self) -> usize {
        self.breadth
    }
}

/// `[columns, rows]`
struct Bank(Tensor<2>);

impl Screener for Bank {
    fn screen(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>, BackendError> {
        guarded(|| {
            // Everything is under way before anything is read, and then it is read at once.
            let best = Tensor::cat(queries.iter().flat_map(|own| self.best(own)).collect(), 0);
            let best = to_host(&best).map_err(|error| BackendError::Other(error.into()))?;
            let mut best = best.as_chunks().0.iter();
            let hits = |query: &Query| {
                let starts = (0..query.columns).step_by(query.run).cycle();
                let own = best.by_ref().take(query.directions.count() * query.runs());
                let hit = |(&[score, place], start): (&[f64; 2], usize)| Hit {
                    column: start + (place as usize).min(query.run - 1),
                    score: score as f32,
                };
                own.zip(starts).map(hit).collect()
            };
            Ok(queries.iter().map(hits).collect())
        })
    }
}

impl Bank {
    /// A row for each run of each direction, with the best score and its place in the run.
    fn best(&self, query: &Query) -> Vec<Tensor<2>> {
        let (device, rows, count) = (self.0.device(), query.probes.rows(), query.probes.count());
        let probes = upload(query.probes.values(), rows, &device).unsqueeze_dim::<3>(1);
        let bank = self.0.clone().narrow(0, 0, query.columns).transpose();
        let best = |directions: &[f32]| {
            let directions = upload(directions, rows, &device);
            let together = directions.dims()[0];
            let left =
                (probes.clone() * directions.unsqueeze_dim(0)).reshape([count * together, rows]);
            let runs = together * query.runs();
            let squares = left.matmul(bank.clone()).square().reshape([count, runs, query.run]);
            let mut scores = squares.clone().narrow(0, 0, 1);
            if count > 1 {
                scores = scores / (squares.narrow(0, 1, count - 1).sum_dim(0) + Query::FLOOR);
            }
            let (scores, places) = scores.reshape([runs, query.run]).max_dim_with_indices(1);
            Tensor::cat(vec![scores, places.cast(burn::tensor::FloatDType::F32)], 1)
        };
        let together = (MOST_PRODUCTS / (count * query.columns)).max(1);
        query.directions.values().chunks(together * rows).map(best).collect()
    }
}

fn upload(columns: &[f32], rows: usize, device: &Device) -> Tensor<2> {
    let data = TensorData::new(columns.to_vec(), [columns.len() / rows, rows]);
    Tensor::from_data(data, (device, DType::F32))
}

/// The runtimes report a missing driver, and some ways of losing a device, only by panicking.
pub(crate) fn guarded<T>(
    work: impl FnOnce() -> Result<T, BackendError>,
) -> Result<T, BackendError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("the device failed");
        Err(BackendError::Other(text.into()))
    })
}
