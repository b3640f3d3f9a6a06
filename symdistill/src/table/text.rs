//! The rows of a text file, or of standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use csv::StringRecord;
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::dialect::{self, Dialect};
use super::error::TableError;
use super::lines::Lines;
use super::number::Cell;
use super::settings::Settings;

/// The dialect is judged on whole lines from the start, of about this many bytes besides comments.
const SAMPLE_BYTES: usize = 16 << 10;

pub(super) enum Text {
    Delimited { reader: Box<csv::Reader<Box<dyn Read>>>, delimiter: u8, has_quotes: bool },
    Lines { reader: Box<dyn BufRead>, lines: Lines, number: u64 },
}

impl Text {
    pub(super) fn open(path: &Path, settings: &Settings) -> io::Result<Self> {
        let bytes: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let encoding = settings.encoding().map_err(io::Error::other)?;
        // UTF-8 passes through, since decoding it would replace bad bytes without a word.
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|own| *own != UTF_8 || settings.is_0_2))
            .utf8_passthru(!settings.is_0_2)
            .bom_override(!settings.is_0_2)
            .strip_bom(!settings.is_0_2)
            .build(bytes);
        let (mut rest, mut start, mut plain) = (BufReader::new(decoded), Vec::new(), 0);
        while plain < SAMPLE_BYTES
            && let length @ 1.. = rest.read_until(b'\n', &mut start)?
        {
            plain += if start[start.len() - length] == b'#' { 1 } else { length };
        }
        let sample = String::from_utf8_lossy(&start).into_owned();
        let sample = dialect::plain_lines(&sample);
        let found = || dialect::find(&sample, &settings.expected);
        let delimiter = match settings.delimiter.map_or_else(found, Dialect::Delimited) {
            Dialect::Delimited(delimiter) => delimiter,
            Dialect::Lines(mut lines) => {
                if let (Lines::Aligned { cells, .. }, true) = (&mut lines, settings.is_0_2) {
                    cells.clear();
                }
                let reader = Box::new(Cursor::new(start).chain(rest));
                return Ok(Self::Lines { reader, lines, number: 0 });
            }
        };
        let has = |byte: u8| sample.iter().any(|line| line.as_bytes().contains(&byte));
        // The reader skips empty lines, but in a table of one column they are missing values.
        if !has(delimiter) {
            rest.read_to_end(&mut start)?;
            let lines = start.split(|&byte| byte == b'\n');
            start = Vec::from_iter(
                lines.map(|line| if line.trim_ascii().is_empty() { b"\"\"" } else { line }),
            )
            .join(&b'\n');
        }
        let text: Box<dyn Read> = Box::new(Cursor::new(start).chain(rest));
        let reader = Box::new(dialect::reader(text, delimiter));
        Ok(Self::Delimited { reader, delimiter, has_quotes: has(b'"') })
    }

    /// Whether there was another row.
    pub(super) fn read(
        &mut self,
        cells: &mut StringRecord,
        path: &Path,
    ) -> Result<bool, TableError> {
        let not_utf8 = |line| TableError::Encoding { path: path.to_owned(), line };
        match self {
            Self::Delimited { reader, delimiter, .. } => match reader.read_record(cells) {
                Ok(true) if swallows_rows(cells, char::from(*delimiter)) => {
                    let line = cells.position().map_or(0, csv::Position::line);
                    let reason =
                        format!("a quote on line {line} is not closed before the next row");
                    Err(TableError::file(path, reason))
                }
                Ok(has_more) => Ok(has_more),
                Err(error) => Err(match error.kind() {
                    csv::ErrorKind::Utf8 { pos: Some(at), .. } => not_utf8(at.line()),
                    _ => TableError::file(path, error),
                }),
            },
            Self::Lines { reader, lines, number } => {
                for line in reader.lines() {
                    *number += 1;
                    let line = line.map_err(|error| match error.kind() {
                        io::ErrorKind::InvalidData => not_utf8(*number),
                        _ => TableError::file(path, error),
                    })?;
                    let found = lines.cells(&line).map_err(|why| TableError::file(path, why))?;
                    if let Some(found) = found {
                        *cells = found.into();
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }
}

/// Whether a cell runs on over a line that looks like a row of data.
fn swallows_rows(record: &StringRecord, delimiter: char) -> bool {
    let is_row = |line: &str| {
        let mut cells = line.split(delimiter);
        cells.clone().count() >= record.len()
            && cells.any(|cell| matches!(Cell::read(cell.trim()), Cell::Number(_)))
    };
    record.as_slice().contains('\n') && record.iter().any(|cell| cell.lines().skip(1).any(is_row))
}
