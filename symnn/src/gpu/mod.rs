//! A back end that evaluates and fits whole batches of expressions on a GPU.
//!
//! Each expression is compiled to a short program with its loss at the end. One kernel interprets
//! those: a workgroup takes one program over a run of rows, and sums its loss and its normal
//! equations. A second kernel takes a Levenberg–Marquardt step for each program. The two alternate
//! on the device, and the host reads only the result. Large screenings go to [`Tensors`].
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! let gpu = symnn::gpu::Gpu::first()?;
//! let search = symcore::Search::new().backend(Arc::new(gpu));
//! # Ok::<(), symcore::BackendError>(())
//! ```

mod batch;
mod descent;
mod fitter;
mod interpreter;
mod layout;
mod native;
mod primitives;
mod program;
mod resident;
mod screener;

use std::sync::OnceLock;

use burn::backend::DispatchDevice;
use burn::tensor::Device;
use cubecl::prelude::Client;
pub use native::KernelForm;
use symcore::screening::{Columns, Screener};
use symcore::{Backend, BackendError, Fitter, Task, register};

use crate::screening::{Tensors, guarded};

/// The back end on one burn device. It works in f32, on rescaled data.
#[derive(Clone)]
pub struct Gpu {
    client: Client,
    limits: Limits,
    screening: Tensors,
}

/// What one buffer and one launch may hold. Rows and batches are split to stay within them.
#[derive(Clone, Copy, Debug)]
struct Limits {
    /// In 4-byte values.
    buffer: usize,
    workgroups: usize,
    /// Instructions times rows. It keeps what is submitted at once far below any driver's time limit.
    work: usize,
}

impl Gpu {
    /// On a wgpu or CUDA device.
    pub fn new(device: &Device) -> Result<Self, BackendError> {
        #[allow(
            irrefutable_let_patterns,
            reason = "which other kinds there are depends on features"
        )]
        let DispatchDevice::Cube(cube) = device.clone().without_autodiff().as_dispatch().clone()
        else {
            return Err(BackendError::Other(
                format!("{device:?} is not a wgpu or CUDA device").into(),
            ));
        };
        let client = guarded(|| Ok(cube.client()))?;
        let properties = client.properties();
        let limits = Limits {
            buffer: (properties.memory.max_page_size / 4).min(1 << 26) as usize,
            workgroups: properties.hardware.max_cube_count.0 as usize,
            work: 1 << 28,
        };
        Ok(Self { client, limits, screening: Tensors::new(device) })
    }

    /// On the first CUDA device with the feature `cuda`, and otherwise on wgpu's choice of adapter.
    ///
    /// The back end that is registered as `gpu` is this one.
    pub fn first() -> Result<Self, BackendError> {
        static FIRST: OnceLock<Result<Gpu, String>> = OnceLock::new();
        let open = || {
            guarded(|| Self::new(&first_device()?)).map_err(|error| match error {
                BackendError::Other(cause) => format!("no GPU can be used: {cause}"),
                other => other.to_string(),
            })
        };
        FIRST.get_or_init(open).clone().map_err(|reason| BackendError::Other(reason.into()))
    }

    /// Lowers the most bytes in one buffer, to no less than 1 MiB, and in proportion the work in
    /// one launch. That suits a device that also drives a display.
    pub fn with_buffer_limit(mut self, bytes: usize) -> Self {
        self.limits.buffer = self.limits.buffer.min(bytes.max(1 << 20) / 4);
        self.limits.work = 4 * self.limits.buffer;
        self
    }
}

#[cfg(feature = "cuda")]
fn first_device() -> Result<Device, BackendError> {
    Ok(Device::cuda(0))
}

/// `Device::wgpu` alone would report a missing adapter by a panic.
#[cfg(not(feature = "cuda"))]
fn first_device() -> Result<Device, BackendError> {
    use burn::tensor::DeviceKind;
    use burn::tensor::wgpu::WgpuInitError;

    match Device::wgpu_options().init() {
        // The program has set it up already, as any work on a tensor does.
        Err(WgpuInitError::Registration { .. }) => Ok(Device::wgpu(DeviceKind::DefaultDevice)),
        device => device.map_err(|error| BackendError::Other(error.into())),
    }
}

/// On an H100, more islands or wider screenings cost more rounds than they were worth.
const ISLANDS: usize = 32;
const BREADTH: usize = 4;

impl Backend for Gpu {
    fn name(&self) -> &str {
        "gpu"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Ok(Box::new(guarded(|| fitter::GpuFitter::new(self.clone(), task))?))
    }

    fn islands(&self) -> usize {
        ISLANDS
    }

    fn screener(&self, bank: Columns) -> Result<Box<dyn Screener>, BackendError> {
        Ok(Box::new(screener::BySize::new(&self.screening, bank)?))
    }

    fn breadth(&self) -> usize {
        BREADTH
    }
}

/// Opens the device only when a search needs it.
struct FirstGpu;

impl Backend for FirstGpu {
    fn name(&self) -> &str {
        "gpu"
    }

    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Gpu::first()?.prepare(task)
    }

    fn islands(&self) -> usize {
        ISLANDS
    }

    fn screener(&self, bank: Columns) -> Result<Box<dyn Screener>, BackendError> {
        Gpu::first()?.screener(bank)
    }

    fn breadth(&self) -> usize {
        BREADTH
    }
}

register!(backend: FirstGpu);
