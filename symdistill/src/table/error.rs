//! Why a table cannot be read.

use std::path::{Path, PathBuf};

use symcore::DataError;

use super::number::Mark;
use super::time_scale::{TimeScale, TimeScaleError};

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The file cannot be opened, or is not a table.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A text is not UTF-8, and no other encoding was given.
    #[error(
        "{}: line {line} is not UTF-8 text: name its encoding (often windows-1252)",
        path.display()
    )]
    Encoding {
        /// The file.
        path: PathBuf,
        /// The first such line.
        line: u64,
    },
    /// Several sheets of a workbook have something in them, and none was chosen.
    #[error("{}: choose one of the sheets {names:?}", path.display())]
    SeveralSheets {
        /// The workbook.
        path: PathBuf,
        /// Its sheets, but for hidden ones.
        names: Vec<String>,
    },
    /// A column that was asked for is not there.
    #[error("there is no column {name:?}; the table has {known:?}")]
    UnknownColumn {
        /// The name that was asked for.
        name: String,
        /// The first hundred names of the header.
        known: Vec<String>,
    },
    /// Two columns have the name that was asked for.
    #[error("two columns are called {0:?}")]
    DuplicateColumn(String),
    /// A row has more or fewer cells than the header.
    #[error("row {row} has {found} cell(s), but the header has these {}: {names:?}", names.len())]
    Ragged {
        /// The row.
        row: usize,
        /// How many cells it has.
        found: usize,
        /// The header.
        names: Vec<String>,
    },
    /// Every value of this column is missing.
    #[error("column {0:?} has no numbers")]
    NoNumbers(String),
    /// The numbers of this column have been moved out of the sheet already.
    #[error("column {0:?} is asked for twice")]
    Taken(String),
    /// The text of this column was asked for, but the reader was not told to keep it.
    #[error("column {0:?} was not read as labels")]
    NoLabels(String),
    /// A column that is read as numbers has a word.
    #[error("row {row} of column {column:?} is {text:?}, which is not a number")]
    NotANumber {
        /// The first such row.
        row: usize,
        /// The column.
        column: String,
        /// The start of the cell.
        text: String,
    },
    /// A column that is read has a formula without a value, as scripts write them. A sheet whose
    /// formulas all give 0 cannot be told from that.
    #[error(
        "row {row} of column {column:?} is a formula with no saved value, or only the 0 that \
         scripts put there: recalculate the workbook in a spreadsheet program and save it, or \
         write values in place of the formulas"
    )]
    UnsavedFormula {
        /// The first such row.
        row: usize,
        /// The column.
        column: String,
    },
    /// A number such as `1,234` has two readings.
    #[error(
        "row {row} of column {column:?} is {text:?}, where the {mark} could mark decimals or \
         thousands: say which mark is the decimal one"
    )]
    Ambiguous {
        /// The first such row.
        row: usize,
        /// The column.
        column: String,
        /// The start of the cell.
        text: String,
        /// The mark in it.
        mark: Mark,
    },
    /// Only some numbers of a column have a percent sign.
    #[error(
        "row {row} of column {column:?} is {text:?}, but other rows have no percent sign: give it \
         to all or to none"
    )]
    SomePercent {
        /// The first row that has one.
        row: usize,
        /// The column.
        column: String,
        /// The start of the cell.
        text: String,
    },
    /// A column that is read as dates has something else, or a date such as `01/02/2024`.
    #[error(
        "row {row} of column {column:?} is {text:?}, which is not a date or time with only one \
         reading: write it like 2024-12-31, 2024-12-31 23:59, 2024-12-31 23:59+01:00 or 36:00:00"
    )]
    NotADate {
        /// The first such row.
        row: usize,
        /// The column.
        column: String,
        /// The start of the cell.
        text: String,
    },
    /// A date cannot be counted from the origin, since only one has a time zone, or a day.
    #[error(
        "row {row} of column {column:?} is {text:?}, which cannot be counted in {scale}: all or \
         none must have a time zone, and all or none a day"
    )]
    UnlikeOrigin {
        /// The first such row.
        row: usize,
        /// The column.
        column: String,
        /// The date.
        text: String,
        /// The unit and the origin.
        scale: TimeScale,
    },
    /// Times of day run past midnight, and no origin says that the days do not matter.
    #[error(
        "column {column:?} passes midnight at row {row}: write the dates too, or if only the time \
         of day matters, count \"since 00:00\""
    )]
    Midnight {
        /// The first row of the next day.
        row: usize,
        /// The column.
        column: String,
    },
    /// The time scale that an equation remembers cannot be read.
    #[error(transparent)]
    TimeScale(#[from] TimeScaleError),
    /// The columns do not make a dataset.
    #[error(transparent)]
    Data(#[from] DataError),
}

impl TableError {
    pub(super) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }
}
