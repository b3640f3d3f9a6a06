//! Sorts the rows below a header into data, totals and closing text.

use csv::StringRecord;

use super::column::Column;
use super::error::TableError;
use super::heading::Heading;
use super::note::Note;
use super::number::Cell;
use super::record::{Record, Stored};
use super::settings::Settings;
use super::source::Source;
use super::totals::{self, Label};

/// More rows than this with telling labels are data, and so are more in a row with any.
const MOST_TELLING: usize = 4;
const MOST_LABELLED: usize = 10;

/// All that has been read of a file.
pub(super) struct Body<'a> {
    settings: &'a Settings,
    pub columns: Vec<Column>,
    /// The rows, from 0, that are not data. All their values are missing.
    pub void: Vec<usize>,
    pub notes: Vec<Note>,
    rows: usize,
    /// The rows of data, from 1, that a workbook hides.
    hidden: Vec<usize>,
    /// The rows that are held back, since what they are depends on whether data follows.
    held: Vec<(Kind, Record)>,
    /// How many rows have had the label of totals, and whether data came after one.
    labelled: usize,
    has_labelled_data: bool,
    /// Between spaces, nothing shows which cell a short row lacks.
    is_aligned: bool,
    /// The number of cells in the shortest row, and the first row that has so few.
    shortest: (usize, usize),
    /// Whether a row has an empty last cell, where a short row would have none.
    writes_empty_ends: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Blank,
    Labelled(Label),
    Text,
}

impl<'a> Body<'a> {
    pub(super) fn read(source: &mut Source, settings: &'a Settings) -> Result<Self, TableError> {
        let Heading { names, comments, notes } = Heading::read(source, settings)?;
        let column = |(place, name): (usize, &String)| {
            let mut column = Column::new(name, settings.has_labels(name));
            column.is_hidden = source.hides(place) && !settings.is_0_2;
            column
        };
        let mut body = Self {
            settings,
            columns: names.iter().enumerate().map(column).collect(),
            void: Vec::new(),
            notes,
            rows: 0,
            hidden: Vec::new(),
            held: Vec::new(),
            labelled: 0,
            has_labelled_data: false,
            is_aligned: source.is_aligned(),
            shortest: (names.len(), 0),
            writes_empty_ends: false,
        };
        let mut remarks = Vec::new();
        while let Some(record) = source.next()? {
            match record.cells.get(0).map(str::trim_start) {
                Some(first) if comments.include(first, record.cells.len()) => {
                    remarks.push(first.chars().take(60).collect());
                }
                // A line of spaces is no more a row than an empty one is.
                Some("") if record.cells.len() == 1 && names.len() > 1 => {}
                _ => body.add(record)?,
            }
        }
        let count = remarks.len();
        body.notes.extend(remarks.into_iter().next().map(|text| Note::Comments { count, text }));
        body.end()?;
        let count = body.hidden.len();
        body.notes.extend(body.hidden.first().map(|&row| Note::Hidden { count, row }));
        Ok(body)
    }

    fn add(&mut self, record: &Record) -> Result<(), TableError> {
        let label =
            totals::label_of(record).filter(|own| *own == Label::Telling || !self.settings.is_0_2);
        self.labelled += usize::from(label == Some(Label::Telling));
        let is_open = self.labelled <= MOST_TELLING && self.held.len() < MOST_LABELLED;
        let kind = match label {
            _ if record.is_blank() => Some(Kind::Blank),
            Some(label) if is_open || label == Label::Telling && self.labelled == 1 => {
                Some(Kind::Labelled(label))
            }
            _ => self.is_text(record).then_some(Kind::Text),
        };
        if let Some(kind) = kind {
            self.held.push((kind, record.clone()));
            return Ok(());
        }
        for (kind, held) in std::mem::take(&mut self.held) {
            self.has_labelled_data |= kind == Kind::Labelled(Label::Telling);
            self.push(Some(&held).filter(|_| kind != Kind::Blank))?;
        }
        self.push(Some(record))
    }

    /// Whether it could not be data, and has no number in a column of numbers. Below a blank line,
    /// it may have one after its first word.
    fn is_text(&self, record: &Record) -> bool {
        let numeric = record.cells.iter().zip(&self.columns).filter(|(_, own)| own.is_numeric());
        let mut is_misfit = !(self.shortest.0..=self.columns.len()).contains(&record.cells.len());
        for (cell, column) in numeric.map(|(cell, column)| (cell.trim(), column)) {
            match Cell::read(cell) {
                Cell::Number(_) if !is_misfit || self.held.is_empty() => return false,
                Cell::Word if !self.settings.missing.include(cell) && !column.is_boolean() => {
                    is_misfit = true;
                }
                _ => {}
            }
        }
        if !is_misfit {
            return false;
        }
        let mut filled = record.cells.iter().map(str::trim).filter(|cell| !cell.is_empty());
        // A full row of words such as `n.d.` is data, unless a blank line sets it off.
        let is_apart = self.is_aligned
            || !self.held.is_empty()
            || record.cells.len() != self.columns.len()
            || filled.clone().count() == 1;
        let mut starts_with_word =
            || !filled.next().is_some_and(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        is_apart && self.rows > 1 && self.columns.len() > 1 && starts_with_word()
    }

    /// Settles what the last rows are. Totals keep their places, so that predictions line up.
    fn end(&mut self) -> Result<(), TableError> {
        let (mut held, mut footer) = (std::mem::take(&mut self.held), None);
        while let Some((kind, record)) = held.pop_if(|(kind, _)| !matches!(kind, Kind::Labelled(_)))
        {
            if kind == Kind::Text {
                let text = Vec::from_iter(record.cells.iter().map(str::trim)).join(" ");
                footer = Some(Note::Footer(text.trim().chars().take(60).collect()));
            }
        }
        let mut totals = None;
        for (kind, record) in &held {
            if let (Kind::Labelled(label), None, false) = (*kind, totals, self.has_labelled_data) {
                let Settings { is_0_2, decimal, .. } = *self.settings;
                if is_0_2 || totals::sums_up(record, &self.columns, decimal) {
                    totals = Some(self.rows);
                } else if label == Label::Telling {
                    self.notes.push(Note::NotTotals(self.rows + 1));
                }
            }
            self.push(Some(record).filter(|_| *kind != Kind::Blank && totals.is_none()))?;
        }
        if totals.is_none()
            && !held.iter().any(|own| own.0 == Kind::Labelled(Label::Telling))
            && totals::ends_in_sums(&self.columns)
        {
            let last = self.rows - 1;
            self.columns.iter_mut().for_each(|column| column.values[last] = f64::NAN);
            self.void.push(last);
            totals = Some(last);
        }
        self.notes.extend(totals.map(|row| Note::Totals(row + 1)).into_iter().chain(footer));
        self.check_short_rows()
    }

    /// Rows may stop short of last columns that have no numbers, unless a cell could be missing
    /// from the middle, or a delimiter in a name could have made the header too long.
    fn check_short_rows(&mut self) -> Result<(), TableError> {
        let (found, row) = self.shortest;
        let mut lacked = self.columns[found..].iter().filter(|own| !own.name.is_empty());
        let Some(first) = lacked.clone().next() else { return Ok(()) };
        let is_split = |Column { name, .. }: &Column| {
            name.matches(['(', '[']).count() != name.matches([')', ']']).count()
        };
        if self.is_aligned
            || self.writes_empty_ends
            || self.columns.iter().any(is_split)
            || lacked.any(|own| own.is_numeric() || own.has_dates())
        {
            return Err(self.ragged(row, found));
        }
        self.notes.push(Note::ShortRows(first.name.clone()));
        Ok(())
    }

    fn push(&mut self, record: Option<&Record>) -> Result<(), TableError> {
        self.rows += 1;
        match record.map(|record| &record.cells) {
            Some(cells) => self.check_width(cells)?,
            None => self.void.push(self.rows - 1),
        }
        self.hidden.extend(record.is_some_and(|record| record.is_hidden).then_some(self.rows));
        let mut cells = record.into_iter().flat_map(|record| &record.cells);
        let mut stored = record.into_iter().flat_map(|record| &record.stored).copied();
        for column in &mut self.columns {
            let (text, stored) = match (cells.next().unwrap_or("").trim(), stored.next()) {
                (text, _) if self.settings.missing.include(text) => ("", Stored::Text),
                (text, stored) => (text, stored.unwrap_or_default()),
            };
            column.push(text, stored, self.rows, self.settings);
        }
        Ok(())
    }

    fn check_width(&mut self, cells: &StringRecord) -> Result<(), TableError> {
        // A delimiter at the end of a line adds no column.
        let is_long = cells.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty());
        let lacked = self.columns.iter().skip(cells.len()).filter(|own| !own.name.is_empty());
        if is_long || lacked.count() > cells.len() {
            return Err(self.ragged(self.rows, cells.len()));
        }
        self.shortest = self.shortest.min((cells.len(), self.rows));
        self.writes_empty_ends |= cells.get(self.columns.len().saturating_sub(1)) == Some("");
        Ok(())
    }

    fn ragged(&self, row: usize, found: usize) -> TableError {
        let names = self.columns.iter().map(|column| column.name.clone()).collect();
        TableError::Ragged { row, found, names }
    }
}
