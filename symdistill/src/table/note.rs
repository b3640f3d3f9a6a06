//! What a person should know about how their table was read.

use std::fmt;

use super::time_scale::TimeScale;

/// A choice that was made in reading a table. It displays as a sentence for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Rows above the header are left out. This is the text of the first.
    Title(String),
    /// The table starts with data, so its columns are called `c1`, `c2` and so on.
    NoHeader,
    /// Lines among the data that start with `#` are left out.
    Comments {
        /// How many.
        count: usize,
        /// The start of the first.
        text: String,
    },
    /// This row below the header is left out as one of units.
    Units(Vec<String>),
    /// From this row on, the table is left out as totals.
    Totals(usize),
    /// This row is labelled as one of totals, but its numbers are not, so it is read as data.
    NotTotals(usize),
    /// Text below the data is left out. This is the start of it.
    Footer(String),
    /// Rows end before this column, and are taken to have nothing from there on.
    ShortRows(String),
    /// A workbook hides this column, so it is not an input.
    HiddenColumn(String),
    /// This column has no cells, and is not an input.
    Empty(String),
    /// Two labels differ only in their case or the like, and are kept apart.
    AlikeLabels {
        /// The column.
        column: String,
        /// The labels.
        labels: [String; 2],
    },
    /// Rows that a workbook hides, by a filter or by hand, are read like the others.
    Hidden {
        /// How many.
        count: usize,
        /// The first of them.
        row: usize,
    },
    /// The durations in this column are read as seconds.
    Seconds(String),
    /// The percentages in this column are read as fractions.
    Percent(String),
    /// A column of dates or times of day is read as numbers.
    Dates {
        /// The column.
        column: String,
        /// Their unit and origin.
        scale: TimeScale,
    },
    /// This column has dates or times of day, and is not an input.
    UnusedDates(String),
    /// A column without a name is not an input.
    Nameless,
    /// This column numbers the rows, and is not an input.
    RowNumber(String),
    /// This column rises as a count of the rows would, and those are sorted by a target. It may
    /// be a time, so it is an input.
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
            Self::NoHeader => write!(f, "there is no header, so the columns are c1, c2 and so on"),
            Self::Comments { count, text } => {
                write!(f, "{count} comment line(s) among the rows are left out, first {text:?}")
            }
            Self::Units(row) => write!(f, "the row {row:?} is taken for units, and left out"),
            Self::Totals(row) => {
                write!(f, "from row {row} on, the table sums up the rows above, and is left out")
            }
            Self::NotTotals(row) => write!(
                f,
                "row {row} is labelled like totals, but does not sum up the rows above, so it is data"
            ),
            Self::Footer(text) => {
                write!(f, "what stands below the data is left out, from {text:?} on")
            }
            Self::ShortRows(column) => write!(
                f,
                "some rows have fewer cells than the header, and are taken to lack those from \
                 column {column:?} on"
            ),
            Self::HiddenColumn(column) => {
                write!(f, "column {column:?} is hidden, and is left out unless it is asked for")
            }
            Self::Empty(column) => write!(f, "column {column:?} is empty, and is left out"),
            Self::AlikeLabels { column, labels: [first, second] } => write!(
                f,
                "column {column:?} has both {first:?} and {second:?}, which count as two labels"
            ),
            Self::Hidden { count, row } => write!(
                f,
                "{count} row(s) that the sheet hides are read too, first row {row}: to leave them \
                 out, copy the others to a new sheet"
            ),
            Self::Seconds(column) => {
                write!(f, "the durations in column {column:?} are read as seconds")
            }
            Self::Percent(column) => {
                write!(f, "the percentages in column {column:?} are read as fractions: 12% is 0.12")
            }
            Self::Dates { column, scale } => write!(f, "column {column:?} is read as {scale}"),
            Self::UnusedDates(column) => write!(
                f,
                "column {column:?} has dates or times, and is left out unless it is asked for"
            ),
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
