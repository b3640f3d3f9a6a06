//! Why equations of motion could not be found or followed.

use crate::data::{DataError, Table};
use crate::error::Error;
use crate::front::{IntervalError, PickError};
use crate::numbers::significant;
use crate::settings_error::SettingsError;

/// The most states that a system may have, velocities included.
pub const MOST_STATES: usize = 24;

/// Why equations of motion could not be found or followed. Fields count rows from 0, and messages
/// count them from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DynamicsError {
    /// A column is missing, repeated, or has a value that cannot be used.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A setting or a formula is mistaken.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The search for a rate failed.
    #[error(transparent)]
    Search(#[from] Error),
    /// The rule for the pick has no system.
    #[error(transparent)]
    Pick(#[from] PickError),
    /// The system cannot give intervals.
    #[error(transparent)]
    Interval(#[from] IntervalError),
    /// There are this many states, which is none or more than [`MOST_STATES`].
    #[error("a system has from 1 to {MOST_STATES} states, velocities included, and this has {0}")]
    States(usize),
    /// Rows of one run have the same time, and are neither replicates nor the two sides of a jump.
    #[error(
        "rows {} and {}{} both have the time {time}, and the rows seem to be of several \
         trajectories: name the column of runs, or if they are replicates, give their means",
        rows[0] + 1, rows[1] + 1, of(run)
    )]
    RepeatedTime {
        /// The label of the run, if there are labels.
        run: Option<String>,
        /// The rows.
        rows: [usize; 2],
        /// Their time.
        time: f64,
    },
    /// A run has too few rows to show a rate.
    #[error("there are {rows} row(s){} with a time and a state, but a run needs {needed}", of(run))]
    ShortRun {
        /// The label of the run, if there are labels.
        run: Option<String>,
        /// How many it has.
        rows: usize,
        /// How many it needs.
        needed: usize,
    },
    /// A state has too few values in all, or an input has none in some run.
    #[error("column {column:?} has too few values{}", of(run))]
    FewValues {
        /// The column.
        column: String,
        /// The label of the run, if it is one run that lacks them.
        run: Option<String>,
    },
    /// A setting of the search means nothing for a system.
    #[error("equations of motion cannot be found with {0}")]
    Unsupported(&'static str),
    /// No system that obeys the settings stays finite through the record.
    #[error("no system was found that obeys the limits and does not blow up within the record")]
    NoSystem,
    /// The target of this name is not a rate.
    #[error("{0:?} is not a rate such as dx/dt, of the same order and time as the others")]
    NotARate(String),
    /// The state or input of this name has no value to start from.
    #[error("{0:?} needs a finite starting value")]
    NoStart(String),
    /// A name is not among those that the system has.
    #[error("the system has no state or input {name:?}; it has {known:?}")]
    UnknownName {
        /// The name.
        name: String,
        /// Those that it has.
        known: Vec<String>,
    },
    /// The times of a simulation are not in order.
    #[error("the times of a simulation must be finite, and all rise or all fall")]
    Times,
    /// A simulation goes beyond the times at which an input is known.
    #[error("the input {name:?} is known only from {} to {}", known[0], known[1])]
    InputEnds {
        /// The input.
        name: String,
        /// Its first and last time.
        known: [f64; 2],
    },
    /// A simulation could not go on.
    #[error("the simulation {} at the time {}, where {state} is {value:.3e}", breakdown.words(), significant(*time, 10))]
    BlowUp {
        /// What happened.
        breakdown: Breakdown,
        /// How far it got.
        time: f64,
        /// The state that was most to blame.
        state: String,
        /// Its last value.
        value: f64,
        /// The rows before that time.
        so_far: Box<Table>,
    },
}

/// Why a simulation could not go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Breakdown {
    /// A state grew without bound.
    Unbounded,
    /// A rate has a pole there, or no value.
    Undefined,
    /// It took too many steps.
    Exhausted,
}

impl Breakdown {
    fn words(self) -> &'static str {
        match self {
            Self::Unbounded => "blows up",
            Self::Undefined => "reaches a pole or the edge of a rate's domain",
            Self::Exhausted => "runs out of steps",
        }
    }
}

fn of(run: &Option<String>) -> String {
    run.as_ref().map_or(String::new(), |label| format!(" of the run {label:?}"))
}
