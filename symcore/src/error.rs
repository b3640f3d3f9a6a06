//! Why a search could not run, and the errors of everything else.

use std::io;
use std::path::PathBuf;

use crate::backend::BackendError;
use crate::data::DataError;
pub use crate::expr::{NoDerivative, ParseProblem};
pub use crate::front::{IntervalError, PickError};
pub use crate::model::ModelError;
use crate::outcome::Outcome;
pub use crate::render::TooLong;
pub use crate::settings_error::SettingsError;

/// Why a search could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data does not suit the search.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A setting is mistaken or impossible.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The back end failed.
    #[error(transparent)]
    Backend(#[from] BackendError),
    /// No formula that meets all constraints has a finite loss for the target of this name.
    #[error(
        "no formula with a finite loss for {0:?} was found within the limits and prior knowledge"
    )]
    NoFormula(String),
    /// A checkpoint cannot be read, used or written.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// Another process of a [`Cluster`](crate::Cluster) failed.
    #[error("rank {rank}: {message}")]
    Rank {
        /// Which one.
        rank: usize,
        /// Its error.
        message: String,
    },
    /// The search failed after it had begun, as when a device was lost.
    #[error("{cause}")]
    Interrupted {
        /// Why.
        cause: Box<Error>,
        /// What it had found until then.
        outcome: Box<Outcome>,
    },
    /// The threads could not be started.
    #[error("cannot start the threads: {0}")]
    Threads(String),
}

/// A checkpoint that cannot be read, used or written. The file is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The file system refused.
    #[error("the checkpoint {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The file is damaged, or is something else altogether.
    #[error("not a valid checkpoint: {0}")]
    Invalid(String),
    /// The file is in a version of the format that this release does not know.
    #[error("the checkpoint has format version {0}, and this release reads versions 1 and 2")]
    Version(String),
    /// The file is from other data or settings, which differ in these ways.
    #[error("the checkpoint is from another search. It has, against this one, {0}")]
    Different(String),
}
