//! `symdistill._native`: the command and the model file, for the Python package around it.

#![cfg(feature = "extension")]

mod call;
mod convert;
mod model;
mod program;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::call::{Call, Page, main, options};
    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
