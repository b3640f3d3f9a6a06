//! The rows of a text file, of standard input or of a workbook.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;

use super::delimiter;
use super::error::TableError;
use super::number::Cell;
use super::record::Record;
use super::workbook::{Worksheet, is_workbook};

/// The dialect is judged on whole lines from the start, of about this many bytes.
const SAMPLE_BYTES: usize = 16 << 10;

pub(super) struct Source {
    path: PathBuf,
    rows: Rows,
    record: Record,
    /// Rows of text that have been put back.
    unread: std::vec::IntoIter<Record>,
}

enum Rows {
    Text { reader: Box<csv::Reader<Box<dyn Read>>>, delimiter: u8 },
    Cells(Box<Worksheet>),
}

impl Rows {
    fn text(path: &Path, delimiter: Option<u8>, expected: &[String]) -> io::Result<Self> {
        let bytes: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let (mut rest, mut start) = (BufReader::new(DecodeReaderBytes::new(bytes)), Vec::new());
        while start.len() < SAMPLE_BYTES && rest.read_until(b'\n', &mut start)? > 0 {}
        let delimiter = delimiter.unwrap_or_else(|| delimiter::find(&start, expected));
        // The reader skips empty lines, but in a table of one column they are missing values.
        if !start.contains(&delimiter) {
            rest.read_to_end(&mut start)?;
            let lines = start.split(|&byte| byte == b'\n');
            start = Vec::from_iter(
                lines.map(|line| if line.trim_ascii().is_empty() { b"\"\"" } else { line }),
            )
            .join(&b'\n');
        }
        let text: Box<dyn Read> = Box::new(Cursor::new(start).chain(rest));
        let reader = delimiter::reader(text, delimiter);
        Ok(Self::Text { reader: Box::new(reader), delimiter })
    }
}

impl Source {
    pub(super) fn open(
        path: &Path,
        sheet: Option<&str>,
        delimiter: Option<u8>,
        expected: &[String],
    ) -> Result<Self, TableError> {
        let rows = match (is_workbook(path), sheet) {
            (true, _) => Rows::Cells(Box::new(Worksheet::open(path, sheet)?)),
            (false, None) => Rows::text(path, delimiter, expected)
                .map_err(|error| TableError::file(path, error))?,
            (false, Some(_)) => return Err(TableError::file(path, "only a workbook has sheets")),
        };
        Ok(Self {
            path: path.to_owned(),
            rows,
            record: Record::default(),
            unread: Default::default(),
        })
    }

    pub(super) fn error(&self, reason: impl ToString) -> TableError {
        TableError::file(&self.path, reason)
    }

    pub(super) fn has_semicolons(&self) -> bool {
        matches!(self.rows, Rows::Text { delimiter: b';', .. })
    }

    /// Puts back the last rows that were read, which have turned out to be the first of the data.
    pub(super) fn start_data(&mut self, rows: Vec<Record>) {
        match &mut self.rows {
            Rows::Text { .. } => self.unread = rows.into_iter(),
            Rows::Cells(sheet) => sheet.start_data(rows.len()),
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<&Record>, TableError> {
        if let Some(record) = self.unread.next() {
            self.record = record;
            return Ok(Some(&self.record));
        }
        match &mut self.rows {
            Rows::Text { reader, delimiter } => match reader.read_record(&mut self.record.cells) {
                Ok(true) if swallows_rows(&self.record.cells, char::from(*delimiter)) => {
                    let line = self.record.cells.position().map_or(0, csv::Position::line);
                    Err(self
                        .error(format!("a quote on line {line} is not closed before the next row")))
                }
                Ok(has_more) => Ok(has_more.then_some(&self.record)),
                Err(error) => Err(self.error(match error.kind() {
                    csv::ErrorKind::Utf8 { pos: Some(at), .. } => format!(
                        "line {} is not UTF-8 text; save it as \"CSV UTF-8\" or .xlsx",
                        at.line()
                    ),
                    _ => error.to_string(),
                })),
            },
            Rows::Cells(sheet) => Ok(sheet.next().map(|record| {
                self.record = record;
                &self.record
            })),
        }
    }
}

/// Whether a cell runs on over a line that looks like a row of data.
fn swallows_rows(record: &csv::StringRecord, delimiter: char) -> bool {
    let is_row = |line: &str| {
        let mut cells = line.split(delimiter);
        cells.clone().count() >= record.len()
            && cells.any(|cell| matches!(Cell::read(cell.trim()), Cell::Number(_)))
    };
    record.as_slice().contains('\n') && record.iter().any(|cell| cell.lines().skip(1).any(is_row))
}
