//! A block as a teacher, for local explanations and for distilling on a table.

use burn::tensor::Device;
use symcore::network::from_columns;
use symcore::{Table, Teacher};

use crate::tensor::{to_host, to_tensor};
use crate::{Block, Error};

/// The rows that go through the block at a time.
const BATCH: usize = 8192;

/// One output of a block, with dropout off, as a [`Teacher`].
#[derive(Clone, Debug)]
pub struct BlockOutput<M> {
    block: M,
    output: usize,
    device: Device,
}

impl<M: Block> BlockOutput<M> {
    /// The columns of a table go into the block in their order, on `device`.
    pub fn new(block: &M, output: usize, device: &Device) -> Self {
        Self { block: block.valid(), output, device: device.clone().without_autodiff() }
    }
}

impl<M: Block> Teacher for BlockOutput<M> {
    fn predict(&self, rows: &Table) -> Result<Vec<f64>, Box<dyn std::error::Error + Send + Sync>> {
        let mut values = Vec::with_capacity(rows.rows());
        for start in (0..rows.rows()).step_by(BATCH) {
            let end = rows.rows().min(start + BATCH);
            let columns = rows.iter().map(|(_, column)| &column[start..end]).enumerate();
            let batch = from_columns((end - start, rows.names().len()), columns);
            let outputs = self.block.forward(to_tensor(&batch, &self.device));
            if self.output >= outputs.dims()[1] {
                return Err(Error::Inactive { output: self.output }.into());
            }
            values.extend(to_host(&outputs.narrow(1, self.output, 1))?);
        }
        Ok(values)
    }
}
