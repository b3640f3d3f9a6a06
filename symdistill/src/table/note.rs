//! What a person should know about how their table was read.

use std::fmt;

/// A choice that was made in reading a table. It displays as a sentence for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Rows above the header are left out. This is the text of the first.
    Title(String),
    /// This row below the header is left out as one of units.
    Units(Vec<String>),
    /// From this row on, the table is left out as totals.
    Totals(usize),
    /// Rows that a workbook hides, by a filter or by hand, are read like the others.
    Hidden {
        /// How many.
        count: usize,
        /// The first of them.
        row: usize,
    },
    /// The durations in this column are read as seconds.
    Seconds(String),
    /// A column without a name is not an input.
    Nameless,
    /// This column numbers the rows, and is not an input.
    RowNumber(String),
    /// This column counts the rows, which are sorted by a target. It may be a time, so it is an input.
    MaybeRowNumber(String),
    /// A column of text is not an input.
    Text {
        /// The column.
        column: String,
        /// Its first word.
        word: String,
    },
    /// Rows with a missing value are left out.
    Incomplete {
        /// How many.
        count: usize,
        /// The first of them.
        row: usize,
        /// The columns that it lacks.
        columns: Vec<String>,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Title(text) => {
                write!(f, "what stands above the header is left out, from {text:?} on")
            }
            Self::Units(row) => write!(f, "the row {row:?} is taken for units, and left out"),
            Self::Totals(row) => {
                write!(f, "from row {row} on, the table sums up the rows above, and is left out")
            }
            Self::Hidden { count, row } => write!(
                f,
                "{count} row(s) that the sheet hides are read too, first row {row}: to leave them \
                 out, copy the others to a new sheet"
            ),
            Self::Seconds(column) => {
                write!(f, "the durations in column {column:?} are read as seconds")
            }
            Self::Nameless => write!(f, "a column without a name is left out"),
            Self::RowNumber(column) => write!(
                f,
                "column {column:?} only numbers the rows, and is left out unless it is asked for"
            ),
            Self::MaybeRowNumber(column) => write!(
                f,
                "column {column:?} counts the rows, which are sorted by the target: if it is only \
                 a row number, leave it out"
            ),
            Self::Text { column, word } => {
                write!(
                    f,
                    "column {column:?} is not one of numbers, and is left out: it has {word:?}"
                )
            }
            Self::Incomplete { count, row, columns } => write!(
                f,
                "{count} row(s) with a missing value are left out, first row {row}: {columns:?}"
            ),
        }
    }
}
