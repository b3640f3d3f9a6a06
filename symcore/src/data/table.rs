//! Named columns of numbers.

use std::collections::HashSet;

use super::{Column, DataError};

/// Named columns of equal length. Clones share the values.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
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
        let mut seen = HashSet::new();
        for (name, column) in names.iter().zip(&columns) {
            if !seen.insert(name) {
                return Err(DataError::DuplicateColumn(name.clone()));
            }
            check_length(name, column, rows)?;
        }
        Ok(Self { names, columns, rows })
    }

    /// A table with rows but no columns, on which a constant equation can be evaluated.
    pub fn without_columns(rows: usize) -> Self {
        Self { names: Vec::new(), columns: Vec::new(), rows }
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

    pub(crate) fn find(&self, name: &str) -> Result<&Column, DataError> {
        let index = self.names.iter().position(|own| own == name);
        index.map(|index| &self.columns[index]).ok_or_else(|| DataError::MissingColumn(name.into()))
    }

    /// Their names are empty, which is harmless as long as they are not looked up.
    pub(super) fn with_unnamed(mut self, columns: Vec<Column>) -> Self {
        self.columns.extend(columns);
        self.names.resize(self.columns.len(), String::new());
        self
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }
}

pub(super) fn check_length(name: &str, values: &[f64], expected: usize) -> Result<(), DataError> {
    if values.len() == expected {
        Ok(())
    } else {
        Err(DataError::Length { column: name.to_owned(), expected, found: values.len() })
    }
}
