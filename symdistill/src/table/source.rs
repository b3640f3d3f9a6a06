//! The rows of a text or of a workbook.

use std::path::{Path, PathBuf};

use super::error::TableError;
use super::lines::Lines;
use super::record::Record;
use super::settings::Settings;
use super::text::Text;
use super::workbook::{Worksheet, is_workbook};

pub(super) struct Source {
    path: PathBuf,
    rows: Records,
    record: Record,
    /// Rows of text that have been put back.
    unread: std::vec::IntoIter<Record>,
}

enum Records {
    Text(Text),
    Cells(Box<Worksheet>),
}

impl Source {
    pub(super) fn open(path: &Path, settings: &Settings) -> Result<Self, TableError> {
        let rows = match (is_workbook(path), settings.sheet.as_deref()) {
            (true, sheet) => {
                Records::Cells(Box::new(Worksheet::open(path, sheet, settings.is_0_2)?))
            }
            (false, None) => Records::Text(
                Text::open(path, settings).map_err(|error| TableError::file(path, error))?,
            ),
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

    pub(super) fn is_text(&self) -> bool {
        matches!(self.rows, Records::Text(_))
    }

    pub(super) fn is_aligned(&self) -> bool {
        matches!(self.rows, Records::Text(Text::Lines { lines: Lines::Aligned { .. }, .. }))
    }

    /// Whether a workbook hides the column in this place.
    pub(super) fn hides(&self, column: usize) -> bool {
        matches!(&self.rows, Records::Cells(sheet) if sheet.hides(column))
    }

    pub(super) fn has_semicolons(&self) -> bool {
        matches!(self.rows, Records::Text(Text::Delimited { delimiter: b';', .. }))
    }

    /// Whether a decimal comma would make two cells of one number.
    pub(super) fn may_split_numbers(&self) -> bool {
        matches!(
            self.rows,
            Records::Text(Text::Delimited { delimiter: b',', has_quotes: false, .. })
        )
    }

    /// Puts back the last rows that were read, which have turned out to be the first of the data.
    pub(super) fn start_data(&mut self, rows: Vec<Record>) {
        match &mut self.rows {
            Records::Text(_) => self.unread = rows.into_iter(),
            Records::Cells(sheet) => sheet.start_data(rows.len()),
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<&Record>, TableError> {
        let record = match (self.unread.next(), &mut self.rows) {
            (Some(record), _) => Some(record),
            (None, Records::Cells(sheet)) => sheet.next(),
            (None, Records::Text(text)) => {
                return Ok(text.read(&mut self.record.cells, &self.path)?.then_some(&self.record));
            }
        };
        Ok(record.map(|record| {
            self.record = record;
            &self.record
        }))
    }
}
