//! The whole state of a search between two rounds, in a file.
//!
//! The file is one line of text, with the format's name, its version and a checksum of the rest.
//! The rest is [`Saved`] as CBOR.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::identity::{Identity, checksum};
use super::island::Island;
use super::run::State;
use super::team::encode;
use crate::file;

const FORMAT: &str = "symdistill-checkpoint";
const VERSION: &str = "1";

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
    #[error("the checkpoint has format version {0}, and this release reads version {VERSION}")]
    Version(String),
    /// The file is from other data or settings, which differ in these ways.
    #[error("the checkpoint is from another search. It has, against this one, {0}")]
    Different(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub identity: Identity,
    pub rounds: usize,
    /// For each target, what all processes hold alike, and the islands of each of its colonies.
    pub runs: Vec<(State, Vec<Vec<Island>>)>,
}

impl Saved {
    pub(super) fn write(&self, path: &Path) -> Result<(), CheckpointError> {
        let body = encode(self);
        let header = format!("{FORMAT} {VERSION} {:016x}\n", checksum(body.iter().copied()));
        file::replace(path, &[header.as_bytes(), &body].concat())
            .map_err(|cause| CheckpointError::Io { path: path.to_owned(), cause })
    }

    /// `None` if there is no such file yet.
    pub(super) fn read(path: &Path, expected: &Identity) -> Result<Option<Self>, CheckpointError> {
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|cause| CheckpointError::Io { path: path.to_owned(), cause })?,
        };
        let invalid =
            |reason: &str| CheckpointError::Invalid(format!("{} {reason}", path.display()));
        let (header, body) =
            bytes.split_at(bytes.iter().position(|&b| b == b'\n').map_or(0, |at| at + 1));
        match String::from_utf8_lossy(header).split_whitespace().collect::<Vec<_>>()[..] {
            [FORMAT, VERSION, sum] if sum == format!("{:016x}", checksum(body.iter().copied())) => {
            }
            [FORMAT, VERSION, ..] => return Err(invalid("is damaged or cut short")),
            [FORMAT, version, ..] => return Err(CheckpointError::Version(version.to_owned())),
            _ => return Err(invalid("is some other kind of file")),
        }
        let saved: Self = ciborium::from_reader(body)
            .map_err(|error| invalid(&format!("cannot be read: {error}")))?;
        match saved.identity.differences(expected) {
            Some(differences) => Err(CheckpointError::Different(differences)),
            None => Ok(Some(saved)),
        }
    }
}
