//! Populations of candidates on islands.
//!
//! In each generation every [`island`] breeds candidates, and the back end fits them together on a
//! [`minibatch`] of rows. After each round, migrants pass round the ring of an [`archipelago`].

mod archipelago;
mod heat;
mod island;
mod limits;
mod minibatch;
mod population;

use std::sync::Arc;

use crate::backend::Backend;
use crate::config::Evolution;
use crate::search::propose::Initialization;
pub(crate) use archipelago::{Archipelago, Report, Turn};
pub(crate) use heat::finalists;
pub(crate) use island::Island;
pub(crate) use minibatch::{Draw, Minibatch};

/// The settings of the islands, with their plugins.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub evolution: &'a Evolution,
    pub initializations: &'a [Arc<dyn Initialization>],
    pub backend: &'a dyn Backend,
}

impl Recipe<'_> {
    pub(crate) fn islands(&self) -> usize {
        self.evolution.islands.unwrap_or_else(|| self.backend.islands())
    }
}
