//! The settings for reading a table, and the ways in.

use std::path::Path;

use symcore::{DataError, Dataset};

use super::error::TableError;
use super::note::Note;
use super::number::Mark;
use super::select::Selection;
use super::sheet::Sheet;
use super::source::Source;

/// Reads a file as `symdistill fit` does: every other column of numbers is an input, and rows with
/// a missing value are left out. It is [`Reader::dataset`] with the default settings.
pub fn read_dataset(
    path: impl AsRef<Path>,
    targets: &[impl AsRef<str>],
) -> Result<(Dataset, Vec<Note>), TableError> {
    Reader::new().dataset(path, targets)
}

/// How to read a table. The file's extension tells a workbook from text, and the path `-` is
/// standard input.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    sheet: Option<String>,
    delimiter: Option<u8>,
    decimal: Option<Mark>,
    expected: Vec<String>,
    labels: Vec<String>,
}

impl Reader {
    /// Finds the sheet, the delimiter and the decimal mark by itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the sheet of a workbook.
    pub fn sheet(self, name: &str) -> Self {
        Self { sheet: Some(name.to_owned()), ..self }
    }

    /// Sets what stands between the cells of a text file.
    pub fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Sets the decimal mark, which makes the other one a thousands separator.
    pub fn decimal(self, mark: Mark) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// Gives names that the header probably has, which tell it from a title above it.
    pub fn expecting(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.expected.extend(names.into_iter().map(Into::into));
        self
    }

    /// Keeps the text of these columns, for [`Sheet::labels`]. In a dataset they are categories.
    pub fn labels(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.labels.extend(names.into_iter().map(Into::into));
        self
    }

    /// All columns, with every row in its place.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Sheet, TableError> {
        let source =
            Source::open(path.as_ref(), self.sheet.as_deref(), self.delimiter, &self.expected)?;
        Sheet::read(source, &self.expected, &self.labels, self.decimal)
    }

    /// The targets, with every other column of numbers as an input, on the rows that have them all.
    pub fn dataset(
        &self,
        path: impl AsRef<Path>,
        targets: &[impl AsRef<str>],
    ) -> Result<(Dataset, Vec<Note>), TableError> {
        let targets = Vec::from_iter(targets.iter().map(|name| name.as_ref().to_owned()));
        let mut sheet = self.clone().expecting(&targets).read(path)?;
        if sheet.rows() == 0 {
            return Err(DataError::TooFewRows(0).into());
        }
        let inputs =
            sheet.other_inputs(&targets.iter().chain(&self.labels).cloned().collect(), &targets);
        let Selection { mut numbers, labels, places } =
            sheet.select(inputs.iter().chain(&targets).cloned(), &self.labels)?;
        let targets = numbers.split_off(inputs.len());
        let data = Dataset::new(numbers, targets).and_then(|data| {
            let mut categories = self.labels.iter().zip(&labels);
            categories.try_fold(data, |data, (name, own)| data.with_category(name, own))
        });
        Ok((data.map_err(|error| Selection::located(error, &places))?, sheet.take_notes()))
    }
}
