//! The numbers that formulas are fitted to and evaluated on.

mod column;
mod dataset;
mod sample;
mod table;

pub(crate) use column::{BLOCK, Block, Column, is_far_from_zero, range};
pub use dataset::Dataset;
pub(crate) use dataset::Weighting;
pub use sample::Sample;
pub use table::Table;

/// Data that cannot be used. Fields count rows from 0, and messages count them from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// Fewer than two rows count.
    #[error("a search needs at least 2 rows, and the data has {0}")]
    TooFewRows(usize),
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
    /// A value is NaN, infinite, or not allowed in its column.
    #[error("row {} of column {column:?} is {value}, but {requirement}", row + 1)]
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
