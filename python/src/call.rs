//! The command: as a program, as a function, and as a list of options.

use std::ffi::OsString;

use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};
use symdistill::command;

use crate::convert::{Columns, failed, frame, invalid};
use crate::model::Model;
use crate::threads::apart;

/// One search on these columns. While one thread runs it, another may watch or cancel it.
#[pyclass(frozen, module = "symdistill._native")]
pub struct Call(pub command::Call);

/// The model, what the command printed, the report and the notes.
type Reply = (Option<Model>, String, Option<Page>, Vec<String>);

/// A report that has yet to be drawn. It is pickled as its text.
#[pyclass(frozen, module = "symdistill._native")]
pub struct Page(command::Page);

#[pymethods]
impl Page {
    /// `None` if the rows cannot be plotted.
    fn html(&self, py: Python) -> PyResult<Option<String>> {
        apart(py, || Ok(self.0.html().ok()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (String,))> {
        Ok((py.get_type::<PyString>(), (self.html(py)?.unwrap_or_default(),)))
    }
}

#[pymethods]
impl Call {
    #[new]
    fn new(columns: Columns) -> PyResult<Self> {
        Ok(Self(command::Call::on_frame(frame(columns)?)))
    }

    fn run(&self, py: Python, arguments: Vec<String>) -> PyResult<Reply> {
        let reply = apart(py, || self.0.run(&arguments).map_err(failed))?;
        Ok((reply.model.map(Model), reply.output, reply.report.map(Page), reply.notes))
    }

    fn progress(&self) -> String {
        self.0.progress()
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

/// An option's name, what its help calls its value, whether it repeats, its heading and its help.
type Described = (String, Option<String>, bool, String, String);

/// The options of a subcommand.
#[pyfunction]
pub fn options(subcommand: &str) -> PyResult<Vec<Described>> {
    let definition = command::definition();
    let own = definition.find_subcommand(subcommand).ok_or_else(|| invalid("no such command"))?;
    let described = own.get_arguments().filter_map(|option| {
        Some((
            option.get_long()?.to_owned(),
            option
                .get_value_names()
                .and_then(<[_]>::first)
                .map(ToString::to_string)
                .filter(|_| option.get_action().takes_values()),
            matches!(option.get_action(), clap::ArgAction::Append),
            option.get_help_heading().unwrap_or_default().to_owned(),
            option.get_long_help().or(option.get_help())?.to_string(),
        ))
    });
    Ok(described.collect())
}

/// Runs the program, and gives its exit code.
#[pyfunction]
pub fn main(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| command::main_with(words))
}
