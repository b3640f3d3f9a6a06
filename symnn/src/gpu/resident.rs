//! The data on the device, where it stays for the whole search.

use cubecl::prelude::*;
use cubecl::server::Handle;
use symcore::{BackendError, Sample};

use super::Gpu;
use super::program::scale_for;

/// The most powers of ten that the sizes in one column may span.
const MOST_DECADES: f64 = 30.0;
/// The target must vary by this share of its size, or f32 would see only a few values.
const LEAST_VARIATION: f64 = 1e-5;

/// A buffer of 4-byte values on the device.
pub(super) struct Buffer {
    pub handle: Handle,
    length: usize,
}

impl Buffer {
    /// `values` must not be empty.
    pub(super) fn new<T: CubeElement>(client: &Client, values: &[T]) -> Self {
        Self {
            handle: client.create_from_slice(T::as_bytes(values)),
            length: size_of_val(values) / 4,
        }
    }

    pub(super) fn uninitialised(client: &Client, length: usize) -> Self {
        Self { handle: client.empty(4 * length), length }
    }

    #[expect(unsafe_code, reason = "CubeCL has no safe way to pass a buffer")]
    pub(super) fn argument(&self) -> BufferArg {
        // SAFETY: both constructors give the handle exactly `length` values of 4 bytes, and the
        // kernels take only slices of f32 and u32.
        unsafe { BufferArg::from_raw_parts(self.handle.clone(), self.length) }
    }
}

/// Some consecutive rows, column by column, with the target last.
pub(super) struct Page {
    pub rows: usize,
    pub values: Buffer,
}

pub(super) struct Resident {
    pub pages: Vec<Page>,
    /// The row of the dataset that each row is, in increasing order.
    origins: Vec<usize>,
}

impl Resident {
    /// Also gives the scale of each column.
    pub(super) fn new(gpu: &Gpu, all: &Sample) -> Result<(Self, Vec<f64>), BackendError> {
        let columns: Vec<&[f64]> = all.inputs().chain([all.target()]).collect();
        let scale = |(index, values): (usize, &&[f64])| {
            let is_target = index + 1 == columns.len();
            column_scale(values, is_target).map_err(|reason| BackendError::Range {
                column: if is_target {
                    "the target".to_owned()
                } else {
                    format!("input {}", index + 1)
                },
                reason,
            })
        };
        let scales: Vec<f64> = columns.iter().enumerate().map(scale).collect::<Result<_, _>>()?;
        // A page's rows must also fit in a buffer as picks, of two words each.
        let most_rows = (gpu.limits.buffer / columns.len().max(2)).max(1);
        let page = |first: usize| {
            let rows = most_rows.min(all.rows() - first);
            let scaled = columns.iter().zip(&scales).flat_map(|(values, scale)| {
                values[first..first + rows].iter().map(move |value| (value / scale) as f32)
            });
            Page { rows, values: Buffer::new(&gpu.client, &scaled.collect::<Vec<_>>()) }
        };
        let pages = (0..all.rows()).step_by(most_rows).map(page).collect();
        Ok((Self { pages, origins: all.dataset_rows().collect() }, scales))
    }

    /// For each page, the sample's rows in it: each a row and the bits of its weight times `factor`.
    pub(super) fn picks(
        &self,
        sample: &Sample,
        factor: f64,
    ) -> Result<Vec<Vec<u32>>, BackendError> {
        let (mut picks, page_rows) = (vec![Vec::new(); self.pages.len()], self.pages[0].rows);
        for (origin, weight) in sample.dataset_rows().zip(sample.weights()) {
            let row = match self.origins.get(origin) {
                Some(&same) if same == origin => origin,
                _ => self.origins.binary_search(&origin).map_err(|_| BackendError::Mismatch)?,
            };
            picks[row / page_rows]
                .extend([(row % page_rows) as u32, ((weight * factor) as f32).to_bits()]);
        }
        Ok(picks)
    }
}

fn column_scale(values: &[f64], is_target: bool) -> Result<f64, String> {
    let ends = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let sizes = values.iter().map(|value| value.abs()).filter(|size| *size > 0.0);
    let (smallest, largest) = sizes.fold((f64::MAX, 0.0), ends);
    let (low, high) = values.iter().copied().fold((f64::MAX, f64::MIN), ends);
    // One stray value near 0, as from a cancellation, does no harm.
    let lost = values.iter().filter(|v| **v != 0.0 && (largest / v.abs()).log10() > MOST_DECADES);
    if lost.count() > values.len() / 100 {
        return Err(format!(
            "its values range from {smallest:e} to {largest:e} in size, which is too wide for f32 on any scale; use the CPU"
        ));
    }
    if is_target && high > low && high - low < LEAST_VARIATION * largest {
        return Err(format!(
            "it varies only from {low} to {high}, which f32 cannot resolve; subtract an offset, or use the CPU"
        ));
    }
    Ok(scale_for(largest))
}
