//! The numbers that formulas are fitted to and evaluated on.

mod categories;
mod classes;
mod column;
mod dataset;
mod inputs;
pub(crate) mod labels;
mod latent;
mod sample;
mod sequence;
mod split;
mod table;
mod whitening;

pub(crate) use classes::Chain;
pub(crate) use column::{Codes, Column, UNKNOWN, is_far_from_zero, range};
pub use dataset::Dataset;
pub(crate) use dataset::{Independence, Weighting, require_finite};
pub(crate) use inputs::{Inputs, Source};
pub use latent::Limit;
pub(crate) use sample::Poles;
pub use sample::Sample;
pub use sequence::{Sequence, lags};
pub use split::Split;
pub use table::Table;
pub(crate) use whitening::{Kernel, Step, Whitening};

use crate::expr::MOST_LAG;

/// The most columns that a table, and the most inputs that a model, may have.
pub const MOST_COLUMNS: usize = 20_000;

/// Data that cannot be used. Fields count rows from 0, and messages count them from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// The data has limits or inputs with error bars, which cannot be used with this.
    #[error("limits such as <0.5 and error bars of inputs do not go with {0}")]
    Latent(&'static str),
    /// Fewer than two rows count.
    #[error("a search needs at least 2 rows, and the data has {0}")]
    TooFewRows(usize),
    /// Fewer than two rows, this many, have a weight above 0.
    #[error("{0} row(s) have a weight above 0, and a search needs at least 2")]
    TooFewWeights(usize),
    /// There is no input column.
    #[error("the data has no input column")]
    NoInputs,
    /// There is no target column.
    #[error("the data has no target column")]
    NoTargets,
    /// Two columns have one name.
    #[error("two columns are called {0:?}")]
    DuplicateColumn(String),
    /// A column that is needed is not there.
    #[error("there is no column {0:?}")]
    MissingColumn(String),
    /// The columns differ in length.
    #[error("column {column:?} has {found} rows, and the others have {expected}")]
    Length {
        /// The column that differs.
        column: String,
        /// The length of the first column.
        expected: usize,
        /// The length of this one.
        found: usize,
    },
    /// A matrix does not have one value for each row and column.
    #[error("the matrix has {found} value(s), but must have {rows} row(s) of {columns}")]
    MatrixLength {
        /// The length of the targets.
        rows: usize,
        /// The number of names.
        columns: usize,
        /// The length of the matrix.
        found: usize,
    },
    /// A value is NaN, infinite, or not allowed in its column.
    #[error("row {} of column {column:?} is {}, but {requirement}", row + 1, brief(*value))]
    Value {
        /// The row.
        row: usize,
        /// The column.
        column: String,
        /// The value found there.
        value: f64,
        /// What is required of it.
        requirement: String,
    },
    /// A table has this many columns, which is more than [`MOST_COLUMNS`].
    #[error("a table may have at most {MOST_COLUMNS} columns, and this has {0}")]
    TooManyColumns(usize),
    /// Lags of up to this many rows are too long, or too many.
    #[error(
        "lags may go back {MOST_LAG} rows and give {MOST_COLUMNS} columns, and {0} is beyond that"
    )]
    TooManyLags(usize),
    /// The times in this column mostly stay the same from row to row.
    #[error(
        "most rows repeat a time in {0:?}, so none comes before another: name the column of runs, or other times"
    )]
    RepeatedTimes(String),
    /// There is no row of this number.
    #[error("there is no row {}", .0 + 1)]
    MissingRow(usize),
    /// The definition of a derived input cannot be read.
    #[error("cannot derive {definition:?}: {reason}")]
    Definition {
        /// The start of the definition.
        definition: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A category has too many different labels.
    #[error(
        "column {column:?} has {levels} different labels, and a category may have {}",
        categories::MOST_LEVELS
    )]
    Levels {
        /// The column.
        column: String,
        /// How many it has.
        levels: usize,
    },
    /// A target of labels has too few or too many different ones.
    #[error(
        "column {column:?} has {classes} different label(s), and classes need 2 to {}",
        classes::MOST_CLASSES
    )]
    Classes {
        /// The column.
        column: String,
        /// How many it has.
        classes: usize,
    },
    /// The target of this name has labels, and the method needs numbers.
    #[error("the target {0:?} has classes, which only the search can fit, without a teacher")]
    Labels(String),
    /// The target of this name has numbers, and a classifier needs labels.
    #[error("the target {0:?} has numbers, and a classifier needs labels")]
    NotLabels(String),
    /// The data has groups in the column of this name, and the method takes no account of them.
    #[error("only the search can give the groups in {0:?} constants of their own")]
    Groups(String),
    /// No row that counts has this label, of this column.
    #[error(
        "no row is left to fit the label {1:?} of {0:?} to: its rows are held out, or have no weight"
    )]
    EmptyGroup(String, String),
    /// A unit cannot be read.
    #[error("cannot read the unit {text:?}: {reason}")]
    Unit {
        /// The start of its text.
        text: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Other columns have units, and this one has none.
    #[error("column {0:?} has no unit, though others do: give 1 for a pure number")]
    MissingUnit(String),
    /// The formula of this derived input adds unlike units, or takes a function of one.
    #[error("the units in the formula for {0:?} do not agree: mend it, or give its unit")]
    DerivedUnit(String),
    /// This target has a unit, under a loss for counts or classes.
    #[error("under this loss {0:?} is a count or a class, so its unit must be 1")]
    CountUnit(String),
    /// The share of rows to hold out is not between 0 and 1.
    #[error("the share of rows to hold out is {0}, but must be between 0 and 1")]
    Share(f64),
    /// One side of a split has fewer than two rows.
    #[error("the split keeps {kept} row(s) and holds out {held}, but each side needs 2")]
    Split {
        /// The rows that would be searched on.
        kept: usize,
        /// The rows that would be held out.
        held: usize,
    },
    /// A teacher could not predict.
    #[error("the teacher failed: {0}")]
    Teacher(String),
    /// The squares of a target would overflow or vanish.
    #[error(
        "the largest value of column {column:?} is of size {largest:e}, outside 1e-130 to 1e150: \
         give it in other units"
    )]
    Scale {
        /// The target.
        column: String,
        /// Its largest absolute value.
        largest: f64,
    },
}

/// With an exponent where plain digits would fill a line.
fn brief(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
