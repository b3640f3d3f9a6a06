//! Why the command failed. Rows are counted from 1, starting below the header.

use std::io;
use std::path::PathBuf;

use symdistill::{DataError, ModelError, PickError, PluginError};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}: {cause}", path.display())]
    Table { path: PathBuf, cause: csv::Error },
    #[error("{}: the table is empty", .0.display())]
    EmptyTable(PathBuf),
    #[error(
        "there is no column {name:?}; the comma-separated names in the first row are {known:?}"
    )]
    UnknownColumn { name: String, known: Vec<String> },
    #[error(
        "row {row} has {found} cell(s), but the comma-separated names in the first row are {names:?}"
    )]
    Ragged { row: usize, found: usize, names: Vec<String> },
    #[error("column {0:?} has no numbers")]
    NoNumbers(String),
    #[error("row {row} of column {column:?} is {text:?}, which is not a number")]
    NotANumber { row: usize, column: String, text: String },

    #[error("column {0:?} is given more than one role")]
    TwoRoles(String),
    #[error("the model has no output {name:?}; it has {known:?}")]
    UnknownOutput { name: String, known: Vec<String> },
    #[error("cannot save the model as {}: {reason}", path.display())]
    Destination { path: PathBuf, reason: &'static str },
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Plugin(#[from] PluginError),
    #[error(transparent)]
    Search(#[from] symdistill::Error),
    #[error(transparent)]
    Pick(#[from] PickError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}
