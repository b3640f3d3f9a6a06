//! This process among those of an MPI job. Only the first one prints and writes.
//!
//! Under a [`Call`], that takes the place of the files and of standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use symcore::error::ModelError;
use symcore::{Cluster, Error, Model};

use super::call::Call;
use super::failure::Failure;
use crate::report::readable::printable;
use crate::table::{Reader, Sheet, TableError};

/// Open MPI, MPICH and Slurm's PMIx each set one of these for the processes that they launch.
const LAUNCHERS: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"];

pub struct Console<'a> {
    pub cluster: Option<Arc<dyn Cluster>>,
    /// The program and its arguments.
    pub words: Vec<String>,
    pub call: Option<&'a Call>,
}

impl Console<'_> {
    pub fn new(words: Vec<String>) -> Self {
        let is_launched = LAUNCHERS.iter().any(|name| std::env::var_os(name).is_some());
        #[cfg(feature = "mpi")]
        let cluster =
            is_launched.then(crate::World::start).flatten().map(|world| Arc::new(world) as _);
        #[cfg(not(feature = "mpi"))]
        let cluster = None;
        let console = Self { cluster, words, call: None };
        if is_launched && console.cluster.is_none() {
            console.note(
                "this program was built without the feature mpi, so each process works alone",
            );
        }
        console
    }

    pub fn leads(&self) -> bool {
        self.cluster.as_ref().is_none_or(|cluster| cluster.rank() == 0)
    }

    pub fn read(&self, reader: &Reader, path: &Path) -> Result<Sheet, TableError> {
        let frame = self.call.and_then(|call| call.frame.as_ref());
        frame.map_or_else(|| reader.read(path), |frame| reader.read(frame))
    }

    pub fn load(&self, path: &Path) -> Result<Model, ModelError> {
        self.call.and_then(|call| call.model.clone()).map_or_else(|| Model::load(path), Ok)
    }

    pub fn note(&self, text: impl Display) {
        match self.call {
            Some(call) => call.reply().notes.push(text.to_string()),
            None => self.say("note", text),
        }
    }

    pub fn notes(&self, notes: impl IntoIterator<Item: Display>) {
        notes.into_iter().for_each(|text| self.note(text));
    }

    pub fn say(&self, kind: &str, text: impl Display) {
        if self.leads() {
            // There is nowhere to report that standard error is closed.
            let _ = writeln!(io::stderr(), "{kind}: {}", printable(&text.to_string()));
        }
    }

    /// Fails on every process if it has on any.
    pub fn agree<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        let Some(cluster) = &self.cluster else { return result };
        let own = result.as_ref().err().map(Failure::to_string).unwrap_or_default();
        let messages = cluster.all_gather(own.as_bytes());
        let value = result?;
        match messages.iter().enumerate().find(|(_, message)| !message.is_empty()) {
            Some((rank, text)) => {
                Err(Error::Rank { rank, message: String::from_utf8_lossy(text).into() }.into())
            }
            None => Ok(value),
        }
    }
}
