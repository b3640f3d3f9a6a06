//! Why the command failed.

use std::io;
use std::path::PathBuf;

use symcore::dynamics::DynamicsError;
use symcore::error::{
    CheckpointError, IntervalError, ModelError, NoDerivative, PickError, SettingsError, TooLong,
};
use symcore::{DataError, Error, PluginError};

use super::options::TableOptions;
use crate::report::PlotError;
use crate::table::TableError;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the formula names none of the columns {0:?}")]
    NoColumnInFormula(Vec<String>),
    #[error("column {0:?} is given more than one role, but can have only one")]
    TwoRoles(String),
    #[error("the model has no output {name:?}; it has {known:?}")]
    UnknownOutput { name: String, known: Vec<String> },
    #[error("cannot write {}: {reason}", path.display())]
    Destination { path: PathBuf, reason: String },
    #[error("{0:?} is not an operator; to search for it as a part, use --template")]
    PartInFormula(String),
    #[error("the saved model needs the column {0:?}, which is not among the inputs")]
    GuessNeeds(String),
    #[error("{}: {reason}", path.display())]
    Config { path: PathBuf, reason: String },
    #[error("{option} needs {needed}")]
    Needs { option: &'static str, needed: &'static str },
    #[error("{option}: {reason}")]
    Invalid { option: &'static str, reason: String },
    #[error("none of the states that have a formula is among the columns {0:?}")]
    NoStateMeasured(Vec<String>),
    #[error("the back end gpu needs a build with the feature wgpu or cuda")]
    NoGpu,
    #[error("{0}{option}", option = TableOptions::remedy(.0))]
    Table(#[from] TableError),
    #[error("{0}: if the column has classes, say so with --classes")]
    WordInTarget(TableError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Plugin(#[from] PluginError),
    #[error(transparent)]
    Search(#[from] Error),
    #[error(transparent)]
    Dynamics(#[from] DynamicsError),
    #[error(transparent)]
    Pick(#[from] PickError),
    #[error(transparent)]
    Interval(#[from] IntervalError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Derivative(#[from] NoDerivative),
    #[error("{0}: pick a shorter equation, round it with --digits, or export to another language")]
    TooLong(#[from] TooLong),
    #[error(transparent)]
    Plot(#[from] PlotError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Failure {
    /// 2 where the input is at fault, and 1 where the machine is.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Output(_)
            | Self::Search(
                Error::Interrupted { .. } | Error::Checkpoint(CheckpointError::Io { .. }),
            ) => 1,
            _ => 2,
        }
    }
}
