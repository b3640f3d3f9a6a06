//! Tables as people save them. Rows are counted from 1, starting at the first row of data.

mod column;
mod heading;
mod number;
mod source;
mod totals;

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
         thousands: say which mark is the decimal one with --decimal"
    )]
    Ambiguous { row: usize, column: String, text: String, mark: &'static str },
}

pub struct Sheet {
    columns: Vec<Column>,
    pub rows: usize,
    /// The rows, from 0, that are empty or are totals. All their values are missing.
    pub void: Vec<usize>,
    /// What all columns together say about the decimal mark.
    marks: Marks,
}

/// The rows that are held back, since what they are depends on whether data follows.
#[derive(Default)]
struct Tail {
    /// `None` for an empty row. The others are labelled as totals.
    records: Vec<Option<csv::StringRecord>>,
    labelled: usize,
    /// Whether such a label has turned out to be among the data.
    has_labelled_data: bool,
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
        let marks = Marks {
            given: options.decimal,
            prefers_comma: source.has_semicolons(),
            is_used: [false; 2],
        };
        let columns = start[header].iter().map(column).collect();
        let (mut sheet, mut tail) =
            (Self { columns, rows: 0, void: Vec::new(), marks }, Tail::default());
        for record in &start[data..] {
            sheet.add(&csv::StringRecord::from(&record[..]), &mut tail)?;
        }
        while let Some(record) = source.next().map_err(|reason| failure(&reason))? {
            sheet.add(record, &mut tail)?;
        }
        if let Some(row) = sheet.end(tail)? {
            console.note(format_args!(
                "from row {} on, the table sums up the rows above, and is left out",
                row + 1
            ));
        }
        sheet.columns.iter().for_each(|column| column.add_to(&mut sheet.marks));
        Ok(sheet)
    }

    fn add(&mut self, record: &csv::StringRecord, tail: &mut Tail) -> Result<(), TableError> {
        let has_label = totals::has_label(record);
        tail.labelled += usize::from(has_label);
        if is_blank(record) {
            tail.records.push(None);
            return Ok(());
        } else if has_label && tail.labelled <= totals::MOST_ROWS {
            tail.records.push(Some(record.clone()));
            return Ok(());
        }
        for held in tail.records.drain(..) {
            tail.has_labelled_data |= held.is_some();
            self.push(held.as_ref())?;
        }
        self.push(Some(record))
    }

    /// Gives the first row of any totals.
    fn end(&mut self, mut tail: Tail) -> Result<Option<usize>, TableError> {
        while tail.records.pop_if(|record| record.is_none()).is_some() {}
        let labelled = tail.records.iter().position(Option::is_some).map(|place| self.rows + place);
        let totals = labelled.filter(|_| !tail.has_labelled_data);
        for held in &tail.records {
            self.push(held.as_ref().filter(|_| totals.is_none()))?;
        }
        if labelled.is_some() || !totals::ends_in_sums(&self.columns) {
            return Ok(totals);
        }
        let last = self.rows - 1;
        self.columns.iter_mut().for_each(|column| column.values[last] = f64::NAN);
        self.void.push(last);
        Ok(Some(last))
    }

    fn push(&mut self, record: Option<&csv::StringRecord>) -> Result<(), TableError> {
        match record {
            Some(record) => self.check_width(record)?,
            None => self.void.push(self.rows),
        }
        self.rows += 1;
        let mut cells = record.into_iter().flatten();
        for column in &mut self.columns {
            column.push(cells.next().unwrap_or("").trim(), self.rows, self.marks.given);
        }
        Ok(())
    }

    fn check_width(&self, record: &csv::StringRecord) -> Result<(), TableError> {
        // A delimiter at the end of a line adds no column.
        let is_short = self.columns.iter().skip(record.len()).any(|column| !column.name.is_empty());
        if is_short || record.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
            let names = self.names().map(str::to_owned).collect();
            return Err(TableError::Ragged { row: self.rows + 1, found: record.len(), names });
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The name of each column that is not empty and nameless, and its first word if it is one of text.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let columns =
            self.columns.iter().filter(|column| !(column.name.is_empty() && column.is_empty()));
        columns.map(|column| {
            let word = column.first_word.as_ref().map_or("", |(_, word)| word);
            (column.name.as_str(), (!column.is_numeric()).then_some(word))
        })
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
