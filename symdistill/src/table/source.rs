//! The rows of a text file, of standard input or of a workbook.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use calamine::{Data, Reader};
use encoding_rs_io::DecodeReaderBytes;

use super::delimiter;
use super::error::TableError;
use super::number::Cell;

/// The dialect is judged on whole lines from the start, of about this many bytes.
const SAMPLE_BYTES: usize = 16 << 10;
const WORKBOOKS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

pub(super) struct Source {
    path: PathBuf,
    rows: Rows,
    record: csv::StringRecord,
}

enum Rows {
    Text { reader: Box<csv::Reader<Box<dyn Read>>>, delimiter: u8 },
    Cells { range: calamine::Range<Data>, next: usize },
}

fn worksheet(path: &Path, sheet: Option<&str>) -> Result<calamine::Range<Data>, TableError> {
    let failure = |error| TableError::file(path, error);
    let mut workbook = calamine::open_workbook_auto(path).map_err(failure)?;
    let names = workbook.sheet_names();
    let mut read = |name: &str| workbook.worksheet_range(name).map_err(failure);
    match sheet {
        Some(name) if names.iter().any(|own| own == name) => read(name),
        Some(name) => Err(TableError::file(
            path,
            format!("there is no sheet {name:?}; the workbook has {names:?}"),
        )),
        None => {
            let mut sheets = names
                .iter()
                .map(|name| read(name))
                .filter(|sheet| !sheet.as_ref().is_ok_and(calamine::Range::is_empty));
            match (sheets.next(), sheets.next()) {
                (only, None) => only.unwrap_or(Ok(calamine::Range::empty())),
                _ => Err(TableError::SeveralSheets { path: path.to_owned(), names }),
            }
        }
    }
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
        let is_workbook = path
            .extension()
            .is_some_and(|own| WORKBOOKS.iter().any(|kind| own.eq_ignore_ascii_case(kind)));
        let rows = match (is_workbook, sheet) {
            (true, _) => Rows::Cells { range: worksheet(path, sheet)?, next: 0 },
            (false, None) => Rows::text(path, delimiter, expected)
                .map_err(|error| TableError::file(path, error))?,
            (false, Some(_)) => return Err(TableError::file(path, "only a workbook has sheets")),
        };
        Ok(Self { path: path.to_owned(), rows, record: csv::StringRecord::new() })
    }

    pub(super) fn error(&self, reason: impl ToString) -> TableError {
        TableError::file(&self.path, reason)
    }

    pub(super) fn has_semicolons(&self) -> bool {
        matches!(self.rows, Rows::Text { delimiter: b';', .. })
    }

    pub(super) fn next(&mut self) -> Result<Option<&csv::StringRecord>, TableError> {
        match &mut self.rows {
            Rows::Text { reader, delimiter } => match reader.read_record(&mut self.record) {
                Ok(true) if swallows_rows(&self.record, char::from(*delimiter)) => {
                    let line = self.record.position().map_or(0, csv::Position::line);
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
            Rows::Cells { range, next } if *next == range.height() => Ok(None),
            Rows::Cells { range, next } => {
                self.record = range[*next].iter().map(text).collect();
                *next += 1;
                Ok(Some(&self.record))
            }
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

fn text(cell: &Data) -> String {
    match cell {
        // A date is text in a CSV file too, and its serial number would be a surprise as an input.
        Data::DateTime(date) => format!("date {}", date.as_f64()),
        // The exponent marks the point as a decimal one.
        Data::Float(number) if number.fract() != 0.0 => format!("{number:e}"),
        other => other.to_string(),
    }
}
