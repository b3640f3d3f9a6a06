//! Why the command failed.

use std::io;
use std::path::PathBuf;

use symdistill::{DataError, ModelError, PickError, PluginError};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}: {cause}", path.display())]
    Table { path: PathBuf, cause: csv::Error },
    #[error("{}: the table is empty", .0.display())]
    EmptyTable(PathBuf),
    #[error("there is no column {name:?}; split at commas, the first row has {known:?}")]
    UnknownColumn { name: String, known: Vec<String> },
    #[error("line {line} has {found} cells, and the header has {expected}")]
    Ragged { line: u64, found: usize, expected: usize },
    #[error("line {line}, column {column:?}: {text:?} is not a number")]
    NotANumber { line: u64, column: String, text: String },
    #[error("line {line}: {cause}")]
    Line { line: u64, cause: DataError },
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
