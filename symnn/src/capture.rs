//! Captures what goes into a block and comes out of it. burn has no hooks, so the wrapper does it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::module::Module;
use burn::tensor::{DType, Device, Int, Tensor};
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use symcore::Rng;
use symcore::network::{Matrix, from_columns};

use crate::module::copies;
use crate::tensor::to_host;
use crate::{Block, Error, Symbolic};

/// The rows of a batch that are run again in other company.
const RETRIED_ROWS: usize = 8;

/// Runs `pass` on a copy of `parent` with dropout off, and with the block's network in use.
/// With `checks_rows`, its first batch is run twice.
pub(crate) fn capture<P: Module, M: Block, T>(
    parent: &P,
    block: impl FnOnce(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
    checks_rows: bool,
) -> Result<(Captured, T), Error> {
    let mut copy = parent.valid();
    let block = block(&mut copy);
    let most = block.state.config.most_rows();
    let probe = Probe { rows: Arc::default(), most, checks_rows };
    if copies(block, parent) > 1 {
        return Err(Error::Shared);
    }
    block.use_network()?;
    block.probe = Some(probe.clone());
    let result = pass(&copy);
    let rows = probe.lock().take().transpose()?.filter(|rows| rows.seen > 0);
    Ok((rows.ok_or(Error::NotReached)?, result))
}

#[derive(Clone, Debug)]
pub(crate) struct Probe {
    /// Nothing before the first call, and afterwards the rows or the first error.
    rows: Arc<Mutex<Option<Result<Captured, Error>>>>,
    most: usize,
    checks_rows: bool,
}

/// Column by column, and before any mask.
#[derive(Debug)]
pub(crate) struct Captured {
    pub inputs: Vec<Vec<f64>>,
    pub outputs: Vec<Vec<f64>>,
    pub device: Device,
    pub dtype: DType,
    /// Whether a row of the output depends on more than its own input, once a batch could tell.
    pub are_dependent: Option<bool>,
    seen: usize,
    rng: Rng,
}

impl Probe {
    pub(crate) fn add(&self, block: &impl Block, input: &Tensor<2>, output: &Tensor<2>) {
        let mut state = self.lock();
        let rows = state.take().unwrap_or_else(|| {
            let [inputs, outputs] =
                [input, output].map(|tensor| vec![Vec::new(); tensor.dims()[1]]);
            Ok(Captured {
                inputs,
                outputs,
                device: input.device(),
                dtype: input.dtype(),
                are_dependent: None,
                seen: 0,
                rng: Rng::seed_from_u64(0),
            })
        });
        *state = Some(rows.and_then(|rows| rows.with(input, output, self.most)).map(|mut rows| {
            if self.checks_rows && rows.are_dependent.is_none() && input.dims()[0] > 1 {
                rows.are_dependent = Some(mixes_rows(block, input, output));
            }
            rows
        }));
    }

    pub(crate) fn fail(&self, error: Error) {
        *self.lock() = Some(Err(error));
    }

    fn lock(&self) -> MutexGuard<'_, Option<Result<Captured, Error>>> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Captured {
    /// The inputs and the outputs.
    pub(crate) fn matrices(&self) -> [Matrix; 2] {
        let rows = self.inputs.first().map_or(0, Vec::len);
        [&self.inputs, &self.outputs]
            .map(|all| from_columns((rows, all.len()), all.iter().enumerate()))
    }

    fn with(mut self, input: &Tensor<2>, output: &Tensor<2>, most: usize) -> Result<Self, Error> {
        let ([rows, _], [output_rows, _]) = (input.dims(), output.dims());
        if rows != output_rows {
            return Err(Error::Rows { input: rows, output: output_rows });
        }
        // Each new row takes a random place among all seen so far, and is kept if that place is.
        let place = |seen| if seen < most { seen } else { self.rng.random_range(0..=seen) };
        let places = (self.seen..self.seen + rows).map(place).enumerate();
        let places: Vec<(usize, usize)> = places.filter(|(_, place)| *place < most).collect();
        self.seen += rows;
        for (columns, tensor) in [(&mut self.inputs, input), (&mut self.outputs, output)] {
            let (expected, found) = (columns.len(), tensor.dims()[1]);
            if found != expected {
                return Err(Error::Width { expected, found });
            }
            let values = to_host(tensor)?;
            for (index, column) in columns.iter_mut().enumerate() {
                column.resize(self.seen.min(most), 0.0);
                places.iter().for_each(|&(row, place)| column[place] = values[row * found + index]);
            }
        }
        Ok(self)
    }
}

/// Whether a few rows give other outputs in a batch of the same shape that holds nothing else.
fn mixes_rows(block: &impl Block, input: &Tensor<2>, output: &Tensor<2>) -> bool {
    let (rows, mut rng) = (input.dims()[0], Rng::seed_from_u64(0));
    let few = index::sample(&mut rng, rows, RETRIED_ROWS.min(rows / 2)).into_vec();
    let order = Vec::from_iter((0..rows).map(|_| few[rng.random_range(0..few.len())] as i32));
    let order = Tensor::<1, Int>::from_data(&order[..], &input.device());
    let again = block.forward(input.clone().select(0, order.clone()));
    let expected = output.clone().select(0, order);
    // A kernel may round a row differently in another place.
    let share = if output.dtype().size() < 4 { 5e-2 } else { 1e-3 };
    let largest = |values: Tensor<2>| values.abs().max().into_scalar::<f64>();
    again.dims() != expected.dims() || largest(again - expected) > share * largest(output.clone())
}
