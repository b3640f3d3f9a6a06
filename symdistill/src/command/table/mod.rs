//! Tables as people save them. Rows are counted from 1, starting at the first row of data.

mod column;
mod heading;
mod source;

use std::path::{Path, PathBuf};

use column::{Column, Marks};
use heading::Heading;
pub use source::TableOptions;

use super::console::Console;
use crate::MOST_COLUMNS;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    #[error("there is no column {name:?}; the table has {known:?}")]
    UnknownColumn { name: String, known: Vec<String> },
    #[error("two columns are called {0:?}")]
    DuplicateColumn(String),
    #[error("row {row} has {found} cell(s), but the header has these {}: {names:?}", names.len())]
    Ragged { row: usize, found: usize, names: Vec<String> },
    #[error("column {0:?} has no numbers")]
    NoNumbers(String),
    #[error("row {row} of column {column:?} is {text:?}, which is not a number")]
    NotANumber { row: usize, column: String, text: String },
    #[error(
        "row {row} of column {column:?} is {text:?}, where the {mark} could mark decimals or \
         thousands: save the table with one decimal mark and no thousands separator"
    )]
    Ambiguous { row: usize, column: String, text: String, mark: &'static str },
}

pub struct Sheet {
    columns: Vec<Column>,
    pub rows: usize,
    /// What all columns together say about the decimal mark.
    marks: Marks,
}

/// What the reader is told beforehand.
#[derive(Default)]
pub struct Wanted {
    /// Names that the header probably has, which tell it from a title.
    pub names: Vec<String>,
    /// The columns whose text is to be kept.
    pub labels: Vec<String>,
}

impl Sheet {
    pub fn read(
        path: &Path,
        options: &TableOptions,
        wanted: &Wanted,
        console: &Console,
    ) -> Result<Self, TableError> {
        let failure =
            |reason: &str| TableError::File { path: path.to_owned(), reason: reason.to_owned() };
        let mut source = options.open(path).map_err(|reason| failure(&reason))?;
        let mut start: Vec<Vec<String>> = Vec::new();
        while start.len() < heading::LOOKAHEAD
            && let Some(record) = source.next().map_err(|reason| failure(&reason))?
        {
            if record.len() > MOST_COLUMNS {
                return Err(failure(&format!("a table may have at most {MOST_COLUMNS} columns")));
            }
            if !start.is_empty() || !is_blank(record) {
                start.push(record.iter().map(|cell| cell.trim().to_owned()).collect());
            }
        }
        let Heading { header, data, has_units } =
            Heading::find(&start, &wanted.names).map_err(failure)?;
        if header > 0 {
            console.note(format_args!(
                "what stands above the header is left out, from {:?} on",
                start[0].concat()
            ));
        }
        if has_units {
            console.note(format_args!(
                "the row {:?} is taken for units, and left out",
                start[data - 1]
            ));
        }

        let column = |name: &String| Column::new(name, wanted.labels.contains(name));
        let marks = Marks { prefers_comma: source.has_semicolons(), ..Marks::default() };
        let mut sheet =
            Self { columns: start[header].iter().map(column).collect(), rows: 0, marks };
        // Empty rows count only once a row with something in it follows.
        let mut blanks = 0;
        for record in &start[data..] {
            sheet.add(&csv::StringRecord::from(&record[..]), &mut blanks)?;
        }
        while let Some(record) = source.next().map_err(|reason| failure(&reason))? {
            sheet.add(record, &mut blanks)?;
        }
        sheet.marks = sheet.columns.iter().fold(sheet.marks, |marks, column| column.add_to(marks));
        Ok(sheet)
    }

    fn add(&mut self, record: &csv::StringRecord, blanks: &mut usize) -> Result<(), TableError> {
        if is_blank(record) {
            *blanks += 1;
            return Ok(());
        }
        for _ in 0..std::mem::take(blanks) {
            self.push(std::iter::empty());
        }
        // A delimiter at the end of a line adds no column.
        let is_short = self.columns.iter().skip(record.len()).any(|column| !column.name.is_empty());
        if is_short || record.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
            let names = self.names().map(str::to_owned).collect();
            return Err(TableError::Ragged { row: self.rows + 1, found: record.len(), names });
        }
        self.push(record.iter());
        Ok(())
    }

    fn push<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>) {
        self.rows += 1;
        self.columns
            .iter_mut()
            .for_each(|column| column.push(cells.next().unwrap_or("").trim(), self.rows));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The name of each column that is not empty and nameless, and whether it is one of numbers.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, bool)> {
        let columns =
            self.columns.iter().filter(|column| !(column.name.is_empty() && column.is_empty()));
        columns.map(|column| (column.name.as_str(), column.is_numeric()))
    }

    /// Moves a column's values out of the sheet, with NaN where one is missing.
    pub fn take_numbers(&mut self, name: &str) -> Result<Vec<f64>, TableError> {
        let position = self.position(name)?;
        self.columns[position].take_numbers(self.marks)
    }

    /// The cells of a column that was [wanted](Wanted::labels) as text. A missing one is empty.
    pub fn labels(&self, name: &str) -> Result<&[String], TableError> {
        Ok(self.columns[self.position(name)?].labels.as_deref().unwrap_or_default())
    }

    pub fn position(&self, name: &str) -> Result<usize, TableError> {
        let mut positions = self.names().enumerate().filter(|(_, own)| *own == name);
        match (positions.next(), positions.next()) {
            (Some((position, _)), None) => Ok(position),
            (Some(_), Some(_)) => Err(TableError::DuplicateColumn(name.to_owned())),
            (None, _) => {
                let known = self.names().take(100).map(str::to_owned).collect();
                Err(TableError::UnknownColumn { name: name.to_owned(), known })
            }
        }
    }
}

fn is_blank(record: &csv::StringRecord) -> bool {
    record.iter().all(|cell| cell.trim().is_empty())
}
