//! Reads a CSV file into columns of numbers.

use std::fs::File;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use symdistill::DataError;

use crate::failure::Failure;

/// What spreadsheets and statistics programs write where there is no value. `NaN` parses as itself.
const MISSING: [&str; 6] = ["", "NA", "N/A", "null", "#N/A", "#DIV/0!"];

pub struct Sheet {
    columns: Vec<Column>,
    /// The line of the file that each row starts on.
    pub lines: Vec<u64>,
}

struct Column {
    name: String,
    /// NaN where the cell is missing or is text.
    values: Vec<f64>,
    /// The first cell that is text, and its line.
    word: Option<(u64, String)>,
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let unreadable = |cause: csv::Error| Failure::Table { path: path.to_owned(), cause };
        let file = File::open(path).map_err(|error| unreadable(error.into()))?;
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(DecodeReaderBytes::new(file));
        let mut sheet = Self { columns: Vec::new(), lines: Vec::new() };
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(unreadable)? {
            sheet.add(&record)?;
        }
        if sheet.columns.is_empty() { Err(Failure::EmptyTable(path.to_owned())) } else { Ok(sheet) }
    }

    fn add(&mut self, record: &csv::StringRecord) -> Result<(), Failure> {
        let line = record.position().map_or(0, csv::Position::line);
        let mut cells = record.iter().map(str::trim);
        let is_blank = cells.clone().all(str::is_empty);
        if self.columns.is_empty() {
            let column =
                |name: &str| Column { name: name.to_owned(), values: Vec::new(), word: None };
            self.columns.extend(cells.filter(|_| !is_blank).map(column));
            return Ok(());
        }
        if record.len() != self.columns.len() && !is_blank {
            return Err(Failure::Ragged {
                line,
                found: record.len(),
                expected: self.columns.len(),
            });
        }
        self.columns.iter_mut().for_each(|column| column.add(cells.next().unwrap_or(""), line));
        self.lines.push(line);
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
            Some((line, text)) => Err(Failure::NotANumber { line, column: name.to_owned(), text }),
            None => Ok(std::mem::take(&mut column.values)),
        }
    }

    fn position(&self, name: &str) -> Result<usize, Failure> {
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

impl Column {
    fn add(&mut self, cell: &str, line: u64) {
        self.values.push(cell.parse().unwrap_or_else(|_| {
            if !MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell)) {
                self.word.get_or_insert_with(|| (line, cell.chars().take(60).collect()));
            }
            f64::NAN
        }));
    }
}
