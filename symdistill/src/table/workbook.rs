//! The rows of one sheet of a workbook.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::ops::RangeInclusive;
use std::path::Path;

use calamine::{Data, ExcelDateTime, Range, Reader, SheetType, SheetVisible, Sheets};
use jiff::SignedDuration;

use super::error::TableError;
use super::layout::Layout;
use super::record::{Record, Stored};

const EXTENSIONS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

pub(super) fn is_workbook(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|kind| own.eq_ignore_ascii_case(kind)))
}

/// Rows and columns are counted from 0, at the cell A1.
pub(super) struct Worksheet {
    values: Range<Data>,
    /// The formulas that have no saved value. Other cells are empty.
    unsaved: Range<String>,
    layout: Layout,
    /// The last row of each merged cell among the data, by its column and its first row.
    merged: BTreeMap<(u32, u32), u32>,
    /// Those that are still to be read.
    rows: std::ops::Range<u32>,
    columns: RangeInclusive<u32>,
}

impl Worksheet {
    pub(super) fn open(path: &Path, sheet: Option<&str>, is_0_2: bool) -> Result<Self, TableError> {
        let failure = |error| TableError::file(path, error);
        let mut book = calamine::open_workbook_auto(path).map_err(failure)?;
        let (name, values) = chosen(&mut book, path, sheet)?;
        let unsaved = unsaved(&mut book, &name, &values).map_err(failure)?;
        let mut layout =
            Layout::read(&mut book, path, &name).map_err(|error| TableError::file(path, error))?;
        layout.durations.retain(|_| !is_0_2);

        let corners = [values.start(), values.end(), unsaved.start(), unsaved.end()];
        let span = |of: fn((u32, u32)) -> u32| {
            let places = || corners.into_iter().flatten().map(of);
            (places().min().unwrap_or(0), places().max().unwrap_or(0))
        };
        let ((top, bottom), (left, right)) = (span(|cell| cell.0), span(|cell| cell.1));
        let (rows, columns) = (top..bottom.saturating_add(1), left..=right);
        Ok(Self { values, unsaved, layout, merged: BTreeMap::new(), rows, columns })
    }

    /// Goes back to the first row of data. From there down, a merged cell counts on each of its rows.
    pub(super) fn start_data(&mut self, rows_back: usize) {
        self.rows.start -= rows_back as u32;
        let among_data = self.layout.merged.iter().filter(|cell| cell.start.0 >= self.rows.start);
        self.merged = among_data.map(|cell| ((cell.start.1, cell.start.0), cell.end.0)).collect();
    }

    pub(super) fn next(&mut self) -> Option<Record> {
        let row = self.rows.next()?;
        let (cells, stored): (Vec<String>, _) =
            self.columns.clone().map(|column| self.cell(row, column)).unzip();
        Some(Record { cells: cells.into(), stored, is_hidden: self.layout.hides_row(row) })
    }

    /// Whether the column in this place of a record is hidden.
    pub(super) fn hides(&self, place: usize) -> bool {
        self.columns.clone().nth(place).is_some_and(|column| self.layout.hides_column(column))
    }

    fn cell(&self, row: u32, column: u32) -> (String, Stored) {
        let above = self.merged.range((column, 0)..=(column, row)).next_back();
        let row = above.filter(|(_, last)| row <= **last).map_or(row, |((_, first), _)| *first);
        match self.unsaved.get_value((row, column)) {
            Some(formula) if !formula.is_empty() => (format!("={formula}"), Stored::Unsaved),
            _ => read(
                self.values.get_value((row, column)).unwrap_or(&Data::Empty),
                self.layout.durations.contains(&(row, column)),
            ),
        }
    }
}

/// The name and the values of the sheet that was asked for, or of the only one that has any.
/// Hidden sheets count only if no other has.
fn chosen(
    book: &mut Sheets<BufReader<File>>,
    path: &Path,
    sheet: Option<&str>,
) -> Result<(String, Range<Data>), TableError> {
    let names = book.sheet_names();
    let tables = book.sheets_metadata().iter().filter(|own| own.typ == SheetType::WorkSheet);
    let (shown, hidden): (Vec<_>, Vec<_>) =
        tables.cloned().partition(|own| own.visible == SheetVisible::Visible);
    let mut read = |name: &str| {
        let values = book.worksheet_range(name).map_err(|error| TableError::file(path, error))?;
        Ok((name.to_owned(), values))
    };
    match sheet {
        Some(name) if names.iter().any(|own| own == name) => read(name),
        Some(name) => Err(TableError::file(
            path,
            format!("there is no sheet {name:?}; the workbook has {names:?}"),
        )),
        None => {
            for group in [shown, hidden] {
                let mut sheets = (group.iter().map(|own| read(&own.name)))
                    .filter(|sheet| !sheet.as_ref().is_ok_and(|(_, values)| values.is_empty()));
                match (sheets.next(), sheets.next()) {
                    (None, _) => {}
                    (Some(only), None) => return only,
                    _ => {
                        let names = group.into_iter().map(|own| own.name).collect();
                        return Err(TableError::SeveralSheets { path: path.to_owned(), names });
                    }
                }
            }
            Err(TableError::file(path, "the table is empty"))
        }
    }
}

/// Scripts do not calculate. They save no value with a formula, or the same 0 with every one.
fn unsaved(
    book: &mut Sheets<BufReader<File>>,
    sheet: &str,
    values: &Range<Data>,
) -> Result<Range<String>, calamine::Error> {
    // Scripts do not write this format, and calamine fails on a formula that it cannot decode.
    if matches!(book, Sheets::Xlsb(_)) {
        return Ok(Range::empty());
    }
    let mut formulas = book.worksheet_formula(sheet)?;
    let (top, left) = formulas.start().unwrap_or_default();
    let saved = formulas.used_cells().map(|(row, column, _)| {
        let place = (top + row as u32, left + column as u32);
        (place, values.get_value(place).unwrap_or(&Data::Empty))
    });
    let saved = Vec::from_iter(saved);
    let is_placeholder = |value: &Data| match value {
        Data::DateTime(date) => date.as_f64() == 0.0,
        Data::String(text) => text.is_empty() && matches!(book, Sheets::Xls(_)),
        _ => matches!(value, Data::Empty | Data::Float(0.0) | Data::Int(0)),
    };
    if !saved.iter().all(|(_, value)| is_placeholder(value)) {
        // In the other formats, a formula that gives "" can look empty too.
        let is_saved = |value: &Data| *value != Data::Empty || !matches!(book, Sheets::Xlsx(_));
        for (place, _) in saved.into_iter().filter(|(_, value)| is_saved(value)) {
            formulas.set_value(place, String::new());
        }
    }
    Ok(formulas)
}

/// The text is what the cell would be in a CSV file.
fn read(cell: &Data, is_duration: bool) -> (String, Stored) {
    let seconds = |seconds: f64| (seconds.to_string(), Stored::Seconds(seconds));
    match cell {
        Data::Float(number) => (number.to_string(), Stored::Number(*number)),
        Data::Bool(value) => (value.to_string().to_uppercase(), Stored::Text),
        // It is saved in days, which hold few numbers of seconds exactly.
        Data::DateTime(days) if is_duration || days.is_duration() => {
            seconds((days.as_f64() * 86_400e6).round() / 1e6)
        }
        Data::DurationIso(text) if let Ok(duration) = text.parse::<SignedDuration>() => {
            seconds(duration.as_secs_f64())
        }
        Data::DateTime(date) => (iso(date), Stored::Text),
        other => (other.to_string(), Stored::Text),
    }
}

/// A date is saved as a number of days, and a time of day as less than one.
fn iso(date: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
    let day = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    match (date.as_f64(), time.trim_end_matches(".000")) {
        (0.0..1.0, time) => time.to_owned(),
        (1.0..2_958_466.0, "00:00:00") => day,
        (1.0..2_958_466.0, time) => format!("{day} {time}"),
        // A spreadsheet shows no date here either.
        (days, _) => format!("day {days}"),
    }
}
