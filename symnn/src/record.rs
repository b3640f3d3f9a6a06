//! Captures what goes into a block and comes out of it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::module::Module;
use burn::tensor::Tensor;
use rand::{RngExt, SeedableRng};
use symcore::{Dataset, Rng};

use crate::tensor::to_host;
use crate::{Block, Error, Symbolic};

/// Beyond this many rows, a uniform sample of them is kept.
const MOST_ROWS: usize = 10_000;
/// A network's errors are smooth, so its rows are no better evidence than this many noisy ones.
const INDEPENDENT_ROWS: usize = 40;

/// Runs `pass` on a copy of `parent` with dropout off, and returns the rows that went through the
/// block: inputs `x0`, `x1`, ... and targets `y0`, `y1`, ...
///
/// `block` finds the block in the parent, and `pass` may run any number of batches. The targets are
/// always the network's, even if its equations are in use. At most 10,000 rows are kept.
pub fn record<P: Module, M: Block, T>(
    parent: &P,
    block: impl FnOnce(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
) -> Result<Dataset, Error> {
    let (mut copy, recorder) = (parent.valid(), Recorder::default());
    block(&mut copy).recorder = Some(recorder.clone());
    pass(&copy);
    let Reservoir { inputs, outputs, .. } = recorder.lock().take().ok_or(Error::NotReached)??;
    let named = |letter: char, columns: Vec<Vec<f64>>| {
        columns
            .into_iter()
            .enumerate()
            .map(move |(index, column)| (format!("{letter}{index}"), column))
    };
    Ok(Dataset::new(named('x', inputs), named('y', outputs))?
        .with_independent_rows(INDEPENDENT_ROWS))
}

/// Nothing before the first call, and afterwards the rows or the first error.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recorder(Arc<Mutex<Option<Result<Reservoir, Error>>>>);

#[derive(Debug)]
struct Reservoir {
    inputs: Vec<Vec<f64>>,
    outputs: Vec<Vec<f64>>,
    seen: usize,
    rng: Rng,
}

impl Recorder {
    pub(crate) fn add(&self, input: &Tensor<2>, output: &Tensor<2>) {
        let mut state = self.lock();
        let reservoir = state.take().unwrap_or_else(|| {
            let [inputs, outputs] =
                [input, output].map(|tensor| vec![Vec::new(); tensor.dims()[1]]);
            Ok(Reservoir { inputs, outputs, seen: 0, rng: Rng::seed_from_u64(0) })
        });
        *state = Some(reservoir.and_then(|reservoir| reservoir.with(input, output)));
    }

    fn lock(&self) -> MutexGuard<'_, Option<Result<Reservoir, Error>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservoir {
    fn with(mut self, input: &Tensor<2>, output: &Tensor<2>) -> Result<Self, Error> {
        let ([rows, _], [output_rows, _]) = (input.dims(), output.dims());
        if rows != output_rows {
            return Err(Error::Rows { input: rows, output: output_rows });
        }
        // Each new row takes a random place among all seen so far, and is kept if that place is.
        let place = |seen| if seen < MOST_ROWS { seen } else { self.rng.random_range(0..=seen) };
        let places: Vec<usize> = (self.seen..self.seen + rows).map(place).collect();
        self.seen += rows;
        for (columns, tensor) in [(&mut self.inputs, input), (&mut self.outputs, output)] {
            let (expected, found) = (columns.len(), tensor.dims()[1]);
            if found != expected {
                return Err(Error::Width { expected, found });
            }
            let values = to_host(tensor)?;
            for (index, column) in columns.iter_mut().enumerate() {
                column.resize(self.seen.min(MOST_ROWS), 0.0);
                for (row, &place) in
                    places.iter().enumerate().filter(|(_, place)| **place < MOST_ROWS)
                {
                    column[place] = values[row * found + index];
                }
            }
        }
        Ok(self)
    }
}
