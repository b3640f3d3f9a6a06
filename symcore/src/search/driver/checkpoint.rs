//! The whole state of a search between two rounds, in a file.
//!
//! The file is one line of text, with the format's name, its version and a checksum of the rest.
//! The rest is [`Saved`] as CBOR.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, checksum};
use super::migration::migrated;
use super::run::State;
use super::search::Search;
use super::workers::encode;
use crate::error::CheckpointError;
use crate::file;
use crate::search::evolve::Island;

const FORMAT: &str = "symdistill-checkpoint";
const VERSION: &str = "2";

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    pub fingerprint: Fingerprint,
    pub rounds: usize,
    /// For each target, what all processes hold alike, and the islands of each of its archipelagos.
    pub runs: Vec<(State, Vec<Vec<Island>>)>,
}

impl Saved {
    pub(crate) fn write(&self, path: &Path) -> Result<(), CheckpointError> {
        let body = encode(self);
        let header = format!("{FORMAT} {VERSION} {:016x}\n", checksum(body.iter().copied()));
        file::replace(path, &[header.as_bytes(), &body].concat())
            .map_err(|cause| CheckpointError::Io { path: path.to_owned(), cause })
    }

    /// `None` if there is no such file yet.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, CheckpointError> {
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|cause| CheckpointError::Io { path: path.to_owned(), cause })?,
        };
        let invalid =
            |reason: &str| CheckpointError::Invalid(format!("{} {reason}", path.display()));
        let (header, body) =
            bytes.split_at(bytes.iter().position(|&b| b == b'\n').map_or(0, |at| at + 1));
        let header = String::from_utf8_lossy(header);
        let (version, sum) = match header.split_whitespace().collect::<Vec<_>>()[..] {
            [FORMAT, version @ ("1" | VERSION), ref sum @ ..] => (version, sum.concat()),
            [FORMAT, version, ..] => return Err(CheckpointError::Version(version.to_owned())),
            _ => return Err(invalid("is some other kind of file")),
        };
        if sum != format!("{:016x}", checksum(body.iter().copied())) {
            return Err(invalid("is damaged or cut short"));
        }
        let unreadable = |error: &dyn Display| invalid(&format!("cannot be read: {error}"));
        let saved: Self = if version == VERSION {
            ciborium::from_reader(body).map_err(|error| unreadable(&error))?
        } else {
            let old = ciborium::from_reader(body).map_err(|error| unreadable(&error))?;
            migrated(old).deserialized().map_err(|error| unreadable(&error))?
        };
        Ok(Some(saved))
    }

    pub(crate) fn matching(self, expected: &Fingerprint) -> Result<Self, CheckpointError> {
        match self.fingerprint.differences(expected) {
            Some(differences) => Err(CheckpointError::Different(differences)),
            None => Ok(self),
        }
    }
}

impl Search {
    /// Whether its checkpoint was begun by release 0.2.0 or an earlier one. Those made other
    /// datasets of some tables and teachers, and a search can go on only with its own.
    ///
    /// In a cluster, every process must ask.
    #[doc(hidden)]
    pub fn resumes_0_2(&self) -> bool {
        self.islands_of_0_2().is_some()
    }

    /// The islands of such a checkpoint.
    pub(super) fn islands_of_0_2(&self) -> Option<usize> {
        let path = self.settings.checkpoint.as_ref()?;
        let read = || {
            let fingerprint = Saved::read(path).ok()??.fingerprint;
            fingerprint.islands().filter(|_| fingerprint.predates_0_3())
        };
        let Some(cluster) = &self.cluster else { return read() };
        let own = (cluster.rank() == 0).then(read).flatten();
        ciborium::from_reader(&cluster.all_gather(&encode(&own))[0][..]).ok()?
    }
}
