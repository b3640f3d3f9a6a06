//! `symdistill._native`: the command and the model file, for the Python package around it.

#![cfg(feature = "extension")]

mod block;
mod call;
mod convert;
mod matrix;
mod model;
mod program;
mod threads;

/// As in the command. It serves only this library's own allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::block::{Distillation, Fidelity, Formulas, Mask, Recording, compose};
    #[pymodule_export]
    use crate::call::{Call, Page, main, options};
    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
