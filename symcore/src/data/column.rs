//! Columns, stored in the form that the evaluator reads.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::block::{BLOCK, Block};

/// The level of a category that each row has, counted from 0.
pub(crate) type Codes = Arc<[u32]>;
/// The code of a label that is no level.
pub(crate) const UNKNOWN: u32 = u32::MAX;

/// Values padded to whole blocks. Clones share them.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    values: Values,
    rows: usize,
}

#[derive(Clone, Debug)]
enum Values {
    Stored(Arc<[Block]>),
    Indicator(Arc<Indicator>),
}

/// 1 on the rows of one level, NaN on [`UNKNOWN`] ones, and otherwise 0. All levels share the codes,
/// and the values are written out only if they are read as a slice.
#[derive(Debug)]
struct Indicator {
    codes: Codes,
    level: u32,
    blocks: OnceLock<Arc<[Block]>>,
}

impl Indicator {
    fn value(&self, code: u32) -> f64 {
        if code == UNKNOWN { f64::NAN } else { f64::from(code == self.level) }
    }

    #[cold]
    fn blocks(&self) -> &[Block] {
        self.blocks.get_or_init(|| {
            let values = Vec::from_iter(self.codes.iter().map(|&code| self.value(code)));
            padded(&values, values.last().copied().unwrap_or(0.0))
        })
    }
}

fn padded(values: &[f64], padding: f64) -> Arc<[Block]> {
    let block = |chunk: &[f64]| {
        let mut block = Block([padding; BLOCK]);
        block[..chunk.len()].copy_from_slice(chunk);
        block
    };
    values.chunks(BLOCK).map(block).collect()
}

impl Column {
    /// Pads with the last value, so that the padding is inside a formula's domain if the data is.
    pub(crate) fn new(values: &[f64]) -> Self {
        Self::padded(values, values.last().copied().unwrap_or(0.0))
    }

    pub(crate) fn padded(values: &[f64], padding: f64) -> Self {
        Self { values: Values::Stored(padded(values, padding)), rows: values.len() }
    }

    pub(crate) fn indicator(codes: &Codes, level: u32) -> Self {
        let indicator = Indicator { codes: codes.clone(), level, blocks: OnceLock::new() };
        Self { values: Values::Indicator(Arc::new(indicator)), rows: codes.len() }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The codes and the level of an [indicator](Self::indicator).
    pub(crate) fn level(&self) -> Option<(&Codes, u32)> {
        match &self.values {
            Values::Stored(_) => None,
            Values::Indicator(indicator) => Some((&indicator.codes, indicator.level)),
        }
    }

    /// The value on one row, without writing out an indicator.
    pub(crate) fn at(&self, row: usize) -> f64 {
        match &self.values {
            Values::Stored(_) => self[row],
            Values::Indicator(indicator) => indicator.value(indicator.codes[row]),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self::new(&Vec::from_iter(rows.iter().map(|&row| self.at(row))))
    }

    /// The same rows of each column. The indicators of a category go on sharing their codes.
    pub(crate) fn select_all(columns: &[Self], rows: &[usize]) -> Vec<Self> {
        let mut last: Option<(&Codes, Codes)> = None;
        let mut selected = Vec::with_capacity(columns.len());
        for column in columns {
            let Some((codes, level)) = column.level() else {
                selected.push(column.select(rows));
                continue;
            };
            last.take_if(|(all, _)| !Arc::ptr_eq(all, codes));
            let of_rows = || (codes, rows.iter().map(|&row| codes[row]).collect());
            selected.push(Self::indicator(&last.get_or_insert_with(of_rows).1, level));
        }
        selected
    }

    #[inline(always)]
    pub(crate) fn blocks(&self) -> &[Block] {
        match &self.values {
            Values::Stored(blocks) => blocks,
            Values::Indicator(indicator) => indicator.blocks(),
        }
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        match self.level().zip(other.level()) {
            Some((level, other)) => level == other,
            None => **self == **other,
        }
    }
}

impl Deref for Column {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &bytemuck::cast_slice(self.blocks())[..self.rows]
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
