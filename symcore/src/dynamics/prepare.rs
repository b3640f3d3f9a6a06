//! From a record as it was given to the one that is fitted.

use std::borrow::Cow;

use super::error::DynamicsError;
use super::record::Record;

/// The states that were unwrapped, each with its full turn.
pub(super) type Turns = Vec<(String, f64)>;

impl Record {
    /// With replicates as their means, angles unwrapped, and a row at the start of every run.
    pub(super) fn prepared(&self) -> Result<(Cow<'_, Self>, Turns), DynamicsError> {
        let record = self.with_means()?;
        let record = record.with_first_rows().map_or(record, Cow::Owned);
        Ok(record.unwrapped().map_or((record, Vec::new()), |(own, turns)| (Cow::Owned(own), turns)))
    }
}
