//! Where the engine works.

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

/// As much as the command has on its main thread.
const STACK_BYTES: usize = 8 << 20;

/// Works without the GIL, on threads that end with the work.
///
/// Python programs fork, and a child would wait for ever on the threads of rayon's global pool.
pub fn apart<T: Send>(py: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| {
        let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        pool.map_err(|error| PyOSError::new_err(error.to_string()))?.install(work)
    })
}
