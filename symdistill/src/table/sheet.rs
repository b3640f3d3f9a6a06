//! Sorts the rows of a source into a header, data and totals, and keeps the data by column.

use std::collections::HashMap;

use symcore::DataError;

use super::column::{Column, Marks};
use super::error::TableError;
use super::heading::Heading;
use super::note::Note;
use super::record::{Record, Stored};
use super::settings::{Gaps, Settings, is_alike};
use super::source::Source;
use super::time_scale::TimeScale;
use super::totals;

/// The columns of a table, as a [`Reader`](super::Reader) found them.
#[derive(Debug)]
pub struct Sheet {
    pub(super) columns: Vec<Column>,
    /// The places of the columns of each name.
    places: HashMap<String, Vec<usize>>,
    rows: usize,
    /// The rows, from 0, that are empty or are totals. All their values are missing.
    pub(super) void: Vec<usize>,
    /// The rows of data, from 1, that a workbook hides.
    hidden: Vec<usize>,
    /// What all columns together say about the decimal mark.
    marks: Marks,
    missing: Gaps,
    /// What the user said about dates.
    pub(super) time_scale: TimeScale,
    /// That of each column of dates that has been selected.
    pub(crate) time_scales: Vec<(String, TimeScale)>,
    pub(super) notes: Vec<Note>,
}

/// The rows that are held back, since what they are depends on whether data follows.
#[derive(Default)]
struct Tail {
    /// `None` for an empty row. The others are labelled as totals.
    records: Vec<Option<Record>>,
    labelled: usize,
    /// Whether such a label has turned out to be among the data.
    has_labelled_data: bool,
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
            hidden: Vec::new(),
            marks: Marks { given: settings.decimal, ..Marks::default() },
            missing: settings.missing.clone(),
            time_scale: settings.time_scale,
            time_scales: Vec::new(),
            notes: Vec::new(),
        })
    }

    pub(super) fn read(mut source: Source, settings: &Settings) -> Result<Self, TableError> {
        let Heading { names, comments, notes } = Heading::read(&mut source, settings)?;
        let columns = names.iter().map(|name| Column::new(name, settings.has_labels(name)));
        let mut sheet = Self { notes, ..Self::of_columns(columns.collect(), settings)? };
        sheet.marks.prefers_comma = source.has_semicolons();
        let (mut tail, mut remarks) = (Tail::default(), Vec::new());
        while let Some(record) = source.next()? {
            match record.cells.get(0).map(str::trim_start) {
                Some(first) if comments.include(first, record.cells.len()) => {
                    remarks.push(first.chars().take(60).collect());
                }
                _ => sheet.add(record, &mut tail)?,
            }
        }
        let count = remarks.len();
        sheet.notes.extend(remarks.into_iter().next().map(|text| Note::Comments { count, text }));
        let totals = sheet.end(tail)?;
        sheet.notes.extend(totals.map(|row| Note::Totals(row + 1)));
        let count = sheet.hidden.len();
        sheet.notes.extend(sheet.hidden.first().map(|&row| Note::Hidden { count, row }));
        sheet.columns.iter().for_each(|column| column.add_to(&mut sheet.marks));
        Ok(sheet)
    }

    fn add(&mut self, record: &Record, tail: &mut Tail) -> Result<(), TableError> {
        let has_label = totals::has_label(&record.cells);
        tail.labelled += usize::from(has_label);
        if record.is_blank() {
            tail.records.push(None);
            return Ok(());
        } else if has_label && tail.labelled <= totals::MOST_ROWS {
            tail.records.push(Some(record.clone()));
            return Ok(());
        }
        for held in tail.records.drain(..) {
            tail.has_labelled_data |= held.is_some();
            self.push(held.as_ref())?;
        }
        self.push(Some(record))
    }

    /// Gives the first row of any totals.
    fn end(&mut self, mut tail: Tail) -> Result<Option<usize>, TableError> {
        while tail.records.pop_if(|record| record.is_none()).is_some() {}
        let labelled = tail.records.iter().position(Option::is_some).map(|place| self.rows + place);
        let totals = labelled.filter(|_| !tail.has_labelled_data);
        for held in &tail.records {
            self.push(held.as_ref().filter(|_| totals.is_none()))?;
        }
        if labelled.is_some() || !totals::ends_in_sums(&self.columns) {
            return Ok(totals);
        }
        let last = self.rows - 1;
        self.columns.iter_mut().for_each(|column| column.values[last] = f64::NAN);
        self.void.push(last);
        Ok(Some(last))
    }

    fn push(&mut self, record: Option<&Record>) -> Result<(), TableError> {
        match record {
            Some(record) => self.check_width(&record.cells)?,
            None => self.void.push(self.rows),
        }
        self.rows += 1;
        self.hidden.extend(record.is_some_and(|record| record.is_hidden).then_some(self.rows));
        let mut cells = record.into_iter().flat_map(|record| &record.cells);
        let mut stored = record.into_iter().flat_map(|record| &record.stored).copied();
        for column in &mut self.columns {
            let (text, stored) = match (cells.next().unwrap_or("").trim(), stored.next()) {
                (text, _) if self.missing.include(text) => ("", Stored::Text),
                (text, stored) => (text, stored.unwrap_or_default()),
            };
            column.push(text, stored, self.rows, self.marks.given);
        }
        Ok(())
    }

    fn check_width(&self, record: &csv::StringRecord) -> Result<(), TableError> {
        // A delimiter at the end of a line adds no column.
        let is_short = self.columns.iter().skip(record.len()).any(|column| !column.name.is_empty());
        if is_short || record.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
            let names = self.names().map(str::to_owned).collect();
            return Err(TableError::Ragged { row: self.rows + 1, found: record.len(), names });
        }
        Ok(())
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
