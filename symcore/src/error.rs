//! Why a search could not run.

use std::ops::RangeInclusive;

use crate::{BackendError, DataError, PluginError};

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
    /// Not even a constant or a single input has a finite loss for the target of this name.
    #[error("no formula within the limits has a finite loss for {0:?}")]
    NoFormula(String),
    /// The threads could not be started.
    #[error("cannot start the threads: {0}")]
    Threads(String),
}

/// A setting that is mistaken or impossible.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// A value is outside the range that makes sense, given the other settings.
    #[error("{setting} is {value}, but must be {requirement}")]
    Range {
        /// The setting, in words.
        setting: String,
        /// Its value.
        value: String,
        /// What is required of it.
        requirement: String,
    },
    /// A cost or a limit names an operator that the grammar does not have.
    #[error("a cost or limit is set for {0:?}, which is not among the allowed operators")]
    NotAllowed(String),
    /// The number of argument limits is not the operator's number of arguments.
    #[error("{operator:?} needs {expected} size limit(s), one for each argument")]
    LimitCount {
        /// The operator.
        operator: String,
        /// How many arguments it takes.
        expected: usize,
    },
    /// Error bars were given with the loss of this name, which fixes the size of its own errors.
    #[error("the {0} loss has no use for error bars: give weights instead")]
    ErrorBars(String),
    /// An operator cannot be used.
    #[error(transparent)]
    Plugin(#[from] PluginError),
}

impl SettingsError {
    pub(crate) fn range(setting: &str, value: impl ToString, requirement: &str) -> Self {
        let (setting, requirement) = (setting.to_owned(), requirement.to_owned());
        Self::Range { setting, value: value.to_string(), requirement }
    }

    pub(crate) fn within(
        setting: &str,
        value: usize,
        range: RangeInclusive<usize>,
    ) -> Result<(), Self> {
        let requirement = match value {
            _ if value < *range.start() => format!("at least {}", range.start()),
            _ if value > *range.end() => format!("at most {}", range.end()),
            _ => return Ok(()),
        };
        Err(Self::range(setting, value, &requirement))
    }
}
