//! Named columns of numbers.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Column, DataError, MOST_COLUMNS};

/// Named columns of equal length. Clones share the values.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    labels: BTreeMap<String, Arc<[String]>>,
    rows: usize,
}

impl Table {
    /// A table of `(name, values)` pairs, such as `[("x", vec![1.0, 2.0])]`.
    pub fn new(
        columns: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[f64]>)>,
    ) -> Result<Self, DataError> {
        let (names, columns): (Vec<String>, Vec<Column>) = columns
            .into_iter()
            .map(|(name, values)| (name.into(), Column::new(values.as_ref())))
            .unzip();
        let rows = columns.first().map_or(0, |column| column.len());
        if names.len() > MOST_COLUMNS {
            return Err(DataError::TooManyColumns(names.len()));
        }
        let mut seen = HashSet::new();
        for (name, column) in names.iter().zip(&columns) {
            if !seen.insert(name) {
                return Err(DataError::DuplicateColumn(name.clone()));
            }
            check_length(name, column.len(), rows)?;
        }
        Ok(Self { names, columns, labels: BTreeMap::new(), rows })
    }

    /// A table with rows but no columns, on which a constant equation can be evaluated.
    pub fn without_columns(rows: usize) -> Self {
        Self { names: Vec::new(), columns: Vec::new(), labels: BTreeMap::new(), rows }
    }

    /// Adds a column of labels, for an equation that has a [category](crate::Equation::categories).
    pub fn with_labels(
        mut self,
        name: &str,
        labels: &[impl AsRef<str>],
    ) -> Result<Self, DataError> {
        check_length(name, labels.len(), self.rows)?;
        self.labels.insert(
            name.to_owned(),
            labels.iter().map(|label| label.as_ref().to_owned()).collect(),
        );
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The values of the column of this name.
    pub fn column(&self, name: &str) -> Result<&[f64], DataError> {
        self.find(name).map(|column| &**column)
    }

    /// The name and the values of each column, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &[f64])> {
        self.names.iter().zip(&self.columns).map(|(name, column)| (name.as_str(), &**column))
    }

    /// The value of each column on one row. It is NaN past the last row.
    pub fn row(&self, row: usize) -> Vec<f64> {
        self.columns
            .iter()
            .map(|column| if row < self.rows { column.at(row) } else { f64::NAN })
            .collect()
    }

    /// With these values in the column of this name, which is added if there is none.
    pub(crate) fn with_column(&self, name: &str, values: &[f64]) -> Self {
        let (mut table, column) = (self.clone(), Column::new(values));
        match self.names.iter().position(|own| own == name) {
            Some(place) => table.columns[place] = column,
            None => table.push(name.to_owned(), column),
        }
        table
    }

    pub(crate) fn labels(&self, name: &str) -> Result<&[String], DataError> {
        self.labels.get(name).map(Arc::as_ref).ok_or_else(|| DataError::MissingColumn(name.into()))
    }

    /// The columns of numbers on the given rows.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let columns = Column::select_all(&self.columns, rows);
        Self { names: self.names.clone(), columns, ..Self::without_columns(rows.len()) }
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Column, DataError> {
        let index = self.names.iter().position(|own| own == name);
        index.map(|index| &self.columns[index]).ok_or_else(|| DataError::MissingColumn(name.into()))
    }

    pub(super) fn push(&mut self, name: String, column: Column) {
        self.names.push(name);
        self.columns.push(column);
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }
}

pub(super) fn check_length(name: &str, found: usize, expected: usize) -> Result<(), DataError> {
    if found == expected {
        Ok(())
    } else {
        Err(DataError::Length { column: name.to_owned(), expected, found })
    }
}
