//! Columns and errors, from one language to the other.

use std::fmt::Display;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use symdistill::command::CallError;
use symdistill::table::{Cells, Frame};

/// Each name with a list of strings, or with an array of `float64`.
pub type Columns<'py> = Vec<(String, Bound<'py, PyAny>)>;

pub fn cells(values: &Bound<PyAny>) -> PyResult<Cells> {
    match values.is_instance_of::<PyList>() {
        true => values.extract().map(Cells::Texts),
        false => PyBuffer::get(values)?.to_vec(values.py()).map(Cells::Numbers),
    }
}

pub fn frame(columns: Columns) -> PyResult<Frame> {
    let columns = columns.into_iter().map(|(name, values)| Ok((name, cells(&values)?)));
    columns.collect::<PyResult<_>>().map(Frame)
}

/// For `numpy.frombuffer`.
pub fn bytes(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_ne_bytes()).collect()
}

pub fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn failed(error: CallError) -> PyErr {
    match error {
        CallError::Input(message) => PyValueError::new_err(message),
        CallError::Machine(message) => PyOSError::new_err(message),
    }
}
