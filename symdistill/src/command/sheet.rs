//! Reads a CSV file into columns of numbers.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use symdistill::DataError;

use crate::failure::Failure;

/// What spreadsheets and statistics programs write where there is no value. `NaN` parses as itself.
const MISSING: [&str; 6] = ["", "NA", "N/A", "null", "#N/A", "#DIV/0!"];

pub struct Sheet {
    columns: Vec<Column>,
    pub rows: usize,
}

struct Column {
    name: String,
    /// NaN where the cell is missing or is text.
    values: Vec<f64>,
    /// The first cell that is text, and its row.
    word: Option<(usize, String)>,
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let unreadable = |cause: csv::Error| Failure::Table { path: path.to_owned(), cause };
        let text = open(path).map_err(|error| unreadable(error.into()))?;
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text);
        let mut sheet = Self { columns: Vec::new(), rows: 0 };
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(unreadable)? {
            sheet.add(&record)?;
        }
        if sheet.columns.is_empty() { Err(Failure::EmptyTable(path.to_owned())) } else { Ok(sheet) }
    }

    fn add(&mut self, record: &csv::StringRecord) -> Result<(), Failure> {
        let row = self.rows + 1;
        let mut cells = record.iter().map(str::trim);
        let is_blank = cells.clone().all(str::is_empty);
        if self.columns.is_empty() {
            let column =
                |name: &str| Column { name: name.to_owned(), values: Vec::new(), word: None };
            self.columns.extend(cells.filter(|_| !is_blank).map(column));
            return Ok(());
        }
        if record.len() != self.columns.len() && !is_blank {
            let names = self.names().map(str::to_owned).collect();
            return Err(Failure::Ragged { row, found: record.len(), names });
        }
        self.columns.iter_mut().for_each(|column| column.add(cells.next().unwrap_or(""), row));
        self.rows = row;
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Whether the column has at least one number.
    pub fn has_numbers(&self, name: &str) -> Result<bool, Failure> {
        Ok(self.columns[self.position(name)?].values.iter().any(|value| !value.is_nan()))
    }

    /// Moves a column's values out of the sheet, with NaN where one is missing.
    pub fn take(&mut self, name: &str) -> Result<Vec<f64>, Failure> {
        let position = self.position(name)?;
        let column = &mut self.columns[position];
        match column.word.take() {
            Some((row, text)) => Err(Failure::NotANumber { row, column: name.to_owned(), text }),
            None => Ok(std::mem::take(&mut column.values)),
        }
    }

    pub fn position(&self, name: &str) -> Result<usize, Failure> {
        let mut positions = self.names().enumerate().filter(|(_, own)| *own == name);
        match (positions.next(), positions.next()) {
            (Some((position, _)), None) => Ok(position),
            (Some(_), Some(_)) => Err(DataError::DuplicateColumn(name.to_owned()).into()),
            (None, _) => {
                let known = self.names().map(str::to_owned).collect();
                Err(Failure::UnknownColumn { name: name.to_owned(), known })
            }
        }
    }
}

/// The file as UTF-8. The CSV reader skips empty lines, but in a table of one column such a line is
/// a row with a missing value, so there it is spelled out.
fn open(path: &Path) -> io::Result<impl Read> {
    let mut rest = BufReader::new(DecodeReaderBytes::new(File::open(path)?));
    let mut start = Vec::new();
    while start.trim_ascii().is_empty() && rest.read_until(b'\n', &mut start)? > 0 {}
    if !start.contains(&b',') {
        let text = io::read_to_string(&mut rest)?;
        for line in text.trim_end().lines() {
            start.extend(if line.is_empty() { "\"\"" } else { line }.bytes().chain(*b"\n"));
        }
    }
    Ok(Cursor::new(start).chain(rest))
}

impl Column {
    fn add(&mut self, cell: &str, row: usize) {
        self.values.push(cell.parse().unwrap_or_else(|_| {
            if !MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell)) {
                self.word.get_or_insert_with(|| (row, cell.chars().take(60).collect()));
            }
            f64::NAN
        }));
    }
}
