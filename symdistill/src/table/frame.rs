//! Tables that are already in memory.

use std::path::Path;

use super::column::Column;
use super::error::TableError;
use super::reader::Reader;
use super::record::Stored;
use super::settings::Settings;
use super::sheet::Sheet;
use super::source::Source;

/// Where a [`Reader`] finds a table: at a path, or in a [`Frame`].
pub trait Origin {
    /// All columns, with every row in its place.
    fn sheet(&self, reader: &Reader) -> Result<Sheet, TableError>;
}

impl<P: AsRef<Path>> Origin for P {
    fn sheet(&self, reader: &Reader) -> Result<Sheet, TableError> {
        Sheet::read(Source::open(self.as_ref(), &reader.settings)?, &reader.settings)
    }
}

/// Named columns in memory. All of it is data, so nothing is taken for a title, units, totals or
/// row numbers.
#[derive(Clone, Debug, Default)]
pub struct Frame(pub Vec<(String, Cells)>);

/// A column of a [`Frame`].
#[derive(Clone, Debug)]
pub enum Cells {
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// Labels or dates, as a file would have them. Only an empty label is missing.
    Texts(Vec<String>),
}

impl Origin for &Frame {
    fn sheet(&self, reader: &Reader) -> Result<Sheet, TableError> {
        let columns = self.0.iter().map(|(name, cells)| cells.column(name, &reader.settings));
        Sheet::of_columns(columns.collect(), &reader.settings)
    }
}

impl Cells {
    pub(super) fn column(&self, name: &str, settings: &Settings) -> Column {
        let keeps_labels = settings.has_labels(name);
        let mut column = Column::new(name, keeps_labels);
        match self {
            Self::Numbers(values) => {
                for (row, &value) in (1..).zip(values) {
                    if value.is_nan() {
                        column.push("", Stored::Text, row, settings);
                    } else {
                        // Only labels and the message about a first cell need the digits.
                        let text = (keeps_labels || row == 1).then(|| value.to_string());
                        column.push(
                            &text.unwrap_or_default(),
                            Stored::Number(value),
                            row,
                            settings,
                        );
                    }
                }
            }
            Self::Texts(texts) => {
                for (row, text) in (1..).zip(texts) {
                    column.push(text.trim(), Stored::Text, row, settings);
                }
                column.labels = keeps_labels.then(|| texts.clone());
            }
        }
        column
    }
}
