//! Captures what goes into a block and comes out of it. burn has no hooks, so the wrapper does it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use symcore::Rng;

use crate::tensor::to_host;
use crate::{Block, Error, Symbolic};

/// Beyond this many rows, a uniform sample of them is kept.
const MOST_ROWS: usize = 10_000;

/// Runs `pass` on a copy of `parent` with dropout off, and with the block's network in use.
pub(crate) fn capture<P: Module, M: Block, T>(
    parent: &P,
    block: impl FnOnce(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
) -> Result<(Rows, T), Error> {
    let (mut copy, probe) = (parent.valid(), Probe::default());
    let block = block(&mut copy);
    block.use_network()?;
    block.probe = Some(probe.clone());
    let result = pass(&copy);
    let rows = probe.lock().take().transpose()?.filter(|rows| rows.seen > 0);
    Ok((rows.ok_or(Error::NotReached)?, result))
}

/// Nothing before the first call, and afterwards the rows or the first error.
#[derive(Clone, Debug, Default)]
pub(crate) struct Probe(Arc<Mutex<Option<Result<Rows, Error>>>>);

/// Column by column, and before any mask.
#[derive(Debug)]
pub(crate) struct Rows {
    pub inputs: Vec<Vec<f64>>,
    pub outputs: Vec<Vec<f64>>,
    pub device: Device,
    seen: usize,
    rng: Rng,
}

impl Probe {
    pub(crate) fn add(&self, input: &Tensor<2>, output: &Tensor<2>) {
        let mut state = self.lock();
        let rows = state.take().unwrap_or_else(|| {
            let [inputs, outputs] =
                [input, output].map(|tensor| vec![Vec::new(); tensor.dims()[1]]);
            Ok(Rows {
                inputs,
                outputs,
                device: input.device(),
                seen: 0,
                rng: Rng::seed_from_u64(0),
            })
        });
        *state = Some(rows.and_then(|rows| rows.with(input, output)));
    }

    pub(crate) fn fail(&self, error: Error) {
        *self.lock() = Some(Err(error));
    }

    fn lock(&self) -> MutexGuard<'_, Option<Result<Rows, Error>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rows {
    fn with(mut self, input: &Tensor<2>, output: &Tensor<2>) -> Result<Self, Error> {
        let ([rows, _], [output_rows, _]) = (input.dims(), output.dims());
        if rows != output_rows {
            return Err(Error::Rows { input: rows, output: output_rows });
        }
        // Each new row takes a random place among all seen so far, and is kept if that place is.
        let place = |seen| if seen < MOST_ROWS { seen } else { self.rng.random_range(0..=seen) };
        let places = (self.seen..self.seen + rows).map(place).enumerate();
        let places: Vec<(usize, usize)> = places.filter(|(_, place)| *place < MOST_ROWS).collect();
        self.seen += rows;
        for (columns, tensor) in [(&mut self.inputs, input), (&mut self.outputs, output)] {
            let (expected, found) = (columns.len(), tensor.dims()[1]);
            if found != expected {
                return Err(Error::Width { expected, found });
            }
            let values = to_host(tensor)?;
            for (index, column) in columns.iter_mut().enumerate() {
                column.resize(self.seen.min(MOST_ROWS), 0.0);
                places.iter().for_each(|&(row, place)| column[place] = values[row * found + index]);
            }
        }
        Ok(self)
    }
}
