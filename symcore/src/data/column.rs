//! Columns, stored in the form that the evaluator reads.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

/// Rows evaluated at a time: few enough that a formula's values and adjoints all stay in L1.
pub(crate) const BLOCK: usize = 64;

/// The fixed length lets loops over a block compile to straight vector code.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [f64; BLOCK]);

impl Block {
    pub(crate) const ZERO: Self = Self([0.0; BLOCK]);
}

impl Deref for Block {
    type Target = [f64; BLOCK];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Values padded to whole blocks. Clones share them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column {
    blocks: Arc<[Block]>,
    rows: usize,
}

impl Column {
    /// Pads with the last value, so that the padding is inside a formula's domain if the data is.
    pub(crate) fn new(values: &[f64]) -> Self {
        Self::padded(values, values.last().copied().unwrap_or(0.0))
    }

    pub(crate) fn padded(values: &[f64], padding: f64) -> Self {
        let block = |chunk: &[f64]| {
            let mut block = Block([padding; BLOCK]);
            block[..chunk.len()].copy_from_slice(chunk);
            block
        };
        Self { blocks: values.chunks(BLOCK).map(block).collect(), rows: values.len() }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self::new(&rows.iter().map(|&row| self[row]).collect::<Vec<_>>())
    }

    #[inline(always)]
    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }
}

impl Deref for Column {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &bytemuck::cast_slice(&self.blocks)[..self.rows]
    }
}

/// The smallest and the largest value.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    values
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)))
}

/// Whether the values vary, but lie many times their own range away from zero.
pub(crate) fn is_far_from_zero(values: &[f64]) -> bool {
    let (low, high) = range(values);
    high > low && low.abs().min(high.abs()) > 8.0 * (high - low)
}
