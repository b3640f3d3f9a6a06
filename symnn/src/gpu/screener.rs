//! Sends a screening to the device only if that repays the wait.

use symcore::screening::{Columns, Hit, Query, Screener};
use symcore::{Backend, BackendError, Cpu};

use crate::screening::Tensors;

/// The dot products that a core computes in a few milliseconds, which is about a trip to the device.
const LEAST_PRODUCTS: usize = 1_000_000;

pub(super) struct BySize {
    host: Box<dyn Screener>,
    device: Box<dyn Screener>,
}

impl BySize {
    pub(super) fn new(tensors: &Tensors, bank: Columns) -> Result<Self, BackendError> {
        Ok(Self { host: Cpu.screener(bank.clone())?, device: tensors.screener(bank)? })
    }
}

impl Screener for BySize {
    fn screen(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>, BackendError> {
        let products = |own: &Query| own.directions.count() * own.probes.count() * own.columns;
        let is_large = queries.iter().map(products).sum::<usize>() >= LEAST_PRODUCTS;
        if is_large { &self.device } else { &self.host }.screen(queries)
    }
}
