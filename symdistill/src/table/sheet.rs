//! The columns of a table that has been read.

use std::collections::HashMap;

use symcore::DataError;

use super::body::Body;
use super::column::{Column, Marks};
use super::error::TableError;
use super::note::Note;
use super::settings::{Settings, is_alike};
use super::source::Source;
use super::time_scale::TimeScale;

/// The columns of a table, as a [`Reader`](super::Reader) found them.
#[derive(Debug)]
pub struct Sheet {
    pub(super) columns: Vec<Column>,
    /// The places of the columns of each name.
    places: HashMap<String, Vec<usize>>,
    rows: usize,
    /// The rows, from 0, that are empty or are totals. All their values are missing.
    pub(super) void: Vec<usize>,
    /// Nothing is guessed about columns that come from memory.
    pub(super) is_file: bool,
    pub(super) is_0_2: bool,
    /// What all columns together say about the decimal mark.
    marks: Marks,
    /// What the user said about dates.
    pub(super) time_scale: TimeScale,
    /// That of each column of dates that has been selected.
    pub(crate) time_scales: Vec<(String, TimeScale)>,
    pub(super) notes: Vec<Note>,
}

impl Sheet {
    /// The columns must all have the same length.
    pub(super) fn of_columns(
        columns: Vec<Column>,
        settings: &Settings,
    ) -> Result<Self, TableError> {
        let rows = columns.first().map_or(0, |column| column.values.len());
        let mut places = HashMap::<_, Vec<_>>::new();
        for (place, Column { name, values, .. }) in columns.iter().enumerate() {
            if values.len() != rows {
                let (column, found) = (name.clone(), values.len());
                return Err(DataError::Length { column, expected: rows, found }.into());
            }
            places.entry(name.clone()).or_default().push(place);
        }
        Ok(Self {
            places,
            columns,
            rows,
            void: Vec::new(),
            is_file: false,
            is_0_2: settings.is_0_2,
            marks: Marks { given: settings.decimal, ..Marks::default() },
            time_scale: settings.time_scale,
            time_scales: Vec::new(),
            notes: Vec::new(),
        })
    }

    pub(super) fn read(mut source: Source, settings: &Settings) -> Result<Self, TableError> {
        let Body { columns, void, notes, .. } = Body::read(&mut source, settings)?;
        let mut sheet = Self { void, notes, is_file: true, ..Self::of_columns(columns, settings)? };
        sheet.marks.prefers_comma = source.has_semicolons();
        sheet.columns.iter().for_each(|column| column.add_to(&mut sheet.marks));
        Ok(sheet)
    }

    /// Adds a column of numbers.
    #[cfg(feature = "command")]
    pub(super) fn add(&mut self, name: &str, values: Vec<f64>) {
        self.places.entry(name.to_owned()).or_default().push(self.columns.len());
        self.columns.push(super::Cells::Numbers(values).column(name, &Settings::default()));
    }

    /// The header, from left to right.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The number of rows below the header, up to the last that has something in it.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Moves out the notes that have come up so far.
    pub fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    /// Moves a column's values out of the sheet, with NaN where one is missing and on totals.
    pub fn take_numbers(&mut self, name: &str) -> Result<Vec<f64>, TableError> {
        let position = self.position(name)?;
        let values = self.columns[position].take_numbers(self.marks)?;
        if values.len() < self.rows {
            return Err(TableError::Taken(name.to_owned()));
        }
        if self.columns[position].has_durations {
            self.notes.push(Note::Seconds(name.to_owned()));
        }
        if self.columns[position].first_percent.is_some() {
            self.notes.push(Note::Percent(name.to_owned()));
        }
        Ok(values)
    }

    /// If a column that was [kept as text](super::Reader::labels) has numbers and limits such as `<0.5`,
    /// it becomes one of numbers, and this says which of them are limits.
    pub fn take_limits(&mut self, name: &str) -> Option<Vec<Option<symcore::Limit>>> {
        let position = self.position(name).ok()?;
        self.columns[position].take_limits(self.marks.given)
    }

    /// The cells of a column that was [kept as text](super::Reader::labels). A missing one is empty.
    pub fn labels(&self, name: &str) -> Result<&[String], TableError> {
        let column = &self.columns[self.position(name)?];
        column.check_formulas()?;
        column.labels.as_deref().ok_or_else(|| TableError::NoLabels(name.to_owned()))
    }

    /// Whether a column has words, or true and false, rather than numbers or dates.
    pub fn has_labels(&self, name: &str) -> Result<bool, TableError> {
        Ok(self.columns[self.position(name)?].has_labels())
    }

    /// Whether a column is one of numbers that the file does not hide.
    #[cfg(feature = "dynamics")]
    pub(crate) fn shows_numbers(&self, name: &str) -> bool {
        let column = self.position(name).map(|place| &self.columns[place]);
        column.is_ok_and(|own| own.is_numeric() && !own.is_hidden)
    }

    /// The name as the header has it, if only one column is called so in another case.
    pub(crate) fn spelled(&self, name: &str) -> String {
        let mut alike = self.names().filter(|own| is_alike(own, name));
        alike.next().filter(|_| alike.next().is_none()).unwrap_or(name).to_owned()
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize, TableError> {
        match self.places.get(name).map(Vec::as_slice) {
            Some(&[position]) => Ok(position),
            Some(_) => Err(TableError::DuplicateColumn(name.to_owned())),
            None => {
                let known = self.names().take(100).map(str::to_owned).collect();
                Err(TableError::UnknownColumn { name: name.to_owned(), known })
            }
        }
    }
}
