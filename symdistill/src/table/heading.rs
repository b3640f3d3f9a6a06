//! Tells the header from a title above it, and from a row of units below it.

use std::collections::HashSet;

use symcore::{MOST_COLUMNS, Unit};

use super::comments::{self, Comments};
use super::counter;
use super::error::TableError;
use super::moment::Moment;
use super::note::Note;
use super::number::Cell;
use super::record::Record;
use super::settings::{Settings, is_alike};
use super::source::Source;

/// The header is among this many rows from the top.
const LOOKAHEAD: usize = 100;
/// Comments do not count among those, up to this many.
const MOST_COMMENTS: usize = 10_000;

type Row = Vec<String>;

/// What the top of a table says about the rest.
pub(super) struct Heading {
    pub names: Row,
    pub comments: Comments,
    pub notes: Vec<Note>,
}

impl Heading {
    /// Leaves the source at the first row of data.
    pub(super) fn read(source: &mut Source, settings: &Settings) -> Result<Self, TableError> {
        let mut records = top(source)?;
        let cell = |cell: &str| if settings.missing.include(cell) { "NA" } else { cell }.to_owned();
        let texts = |record: &Record| record.cells.iter().map(str::trim).map(cell).collect();
        let mut rows: Vec<Row> = records.iter().map(texts).collect();
        let comments = if source.is_text() { Comments::among(&rows) } else { Comments::None };
        let is_comment =
            |row: &Row| row.first().is_some_and(|own| comments.include(own, row.len()));
        let remarks = rows.iter_mut().enumerate().filter(|(_, row)| is_comment(row));
        let remarks = Vec::from_iter(remarks.map(|(place, row)| (place, std::mem::take(row))));

        // Between spaces, a comment's mark would pass for a name and shift all the others.
        let may_name = !source.is_aligned() || are_numbered(&rows) || settings.is_0_2;
        let (header, names) = find(&rows, (&remarks, may_name), &settings.expected)
            .ok_or_else(|| source.error("the table is empty"))?;
        let title = rows[..header].iter().find(|row| filled(row) > 0);
        let mut notes =
            Vec::from_iter(title.map(|row| Note::Title(row.join(" ").trim().to_owned())));
        let Some(mut names) = names else {
            notes.push(Note::NoHeader);
            let extent = |row: &Row| row.iter().rposition(|cell| !cell.is_empty());
            let last = rows[header..].iter().filter_map(extent).max().unwrap_or(0);
            let names =
                (1..=rows[header].len().min(last + 1)).map(|own| format!("c{own}")).collect();
            source.start_data(records.split_off(header));
            return Ok(Self { names, comments, notes });
        };
        let mut data = header + 1;
        while let Some(row) = (data..rows.len()).find(|&row| filled(&rows[row]) > 0)
            && rows[row] != rows[data - 1]
            && are_units(&rows[row], &rows[row + 1..], data > header + 1)
        {
            notes.push(Note::Units(rows[row].clone()));
            data = row + 1;
        }
        if have_names(&rows[data..], names.len(), source.may_split_numbers()) {
            names.insert(0, String::new());
        }
        source.start_data(records.split_off(data));
        Ok(Self { names, comments, notes })
    }
}

/// The first rows, from the first that has something in it.
fn top(source: &mut Source) -> Result<Vec<Record>, TableError> {
    let (mut records, mut marked) = (Vec::new(), 0);
    while records.len() < LOOKAHEAD + marked.min(MOST_COMMENTS)
        && let Some(record) = source.next()?
    {
        if record.cells.len() > MOST_COLUMNS {
            return Err(source.error(format!("a table may have at most {MOST_COLUMNS} columns")));
        }
        marked += usize::from(record.cells.get(0).is_some_and(comments::has_mark));
        if !records.is_empty() || !record.is_blank() {
            records.push(record.clone());
        }
    }
    Ok(records)
}

/// The place of the header and its names, or of the first row of data if there is none.
///
/// The header is the first full row that has a wanted name, or else the first full row. A comment
/// above that stands in for it.
fn find(
    rows: &[Row],
    (remarks, may_name): (&[(usize, Row)], bool),
    wanted: &[String],
) -> Option<(usize, Option<Row>)> {
    let widest = rows.iter().map(|row| filled(row)).max()?;
    let is_full = |row: &Row| 2 * filled(row) > widest;
    let first = rows.iter().position(is_full)?;
    let above = remarks.iter().rev().filter(|(place, _)| *place < first);
    let mut commented = above.filter_map(|(place, comment)| {
        Some((*place, comments::names(comment, rows[first].len(), wanted, may_name)?))
    });
    let plain = |place: usize| (place, rows[place].clone());
    let named = |is_same: fn(&str, &str) -> bool| {
        let is_named =
            |row: &Row| row.iter().any(|cell| wanted.iter().any(|own| is_same(own, cell)));
        (rows.iter().position(|row| is_named(row) && is_full(row)).map(plain))
            .or_else(|| commented.clone().find(|(_, names)| is_named(names)))
            .or_else(|| rows.iter().position(is_named).map(plain))
    };
    if let Some((place, names)) = named(|name, cell| name == cell).or_else(|| named(is_alike)) {
        return Some((place, Some(names)));
    }
    let is_numbered =
        |name: &String| name.strip_prefix(['c', 'C']).is_some_and(|own| own.parse::<u16>().is_ok());
    let mut words = rows[first].iter().enumerate().filter(|(_, cell)| is_word(cell));
    Some(if wanted.iter().any(is_numbered) {
        let has_header = words.any(|(column, _)| is_numeric(column, &rows[first + 1..]));
        (first, has_header.then(|| rows[first].clone()))
    } else if words.next().is_some() {
        (first, Some(rows[first].clone()))
    } else {
        commented.next().map_or((first, None), |(place, names)| (place, Some(names)))
    })
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_word(cell: &str) -> bool {
    matches!(Cell::read(cell), Cell::Word)
}

fn is_numeric(column: usize, rows: &[Row]) -> bool {
    let cells = || rows.iter().filter_map(|row| row.get(column)).map(|cell| Cell::read(cell));
    cells().filter(|cell| matches!(cell, Cell::Number(_))).count()
        > cells().filter(|cell| matches!(cell, Cell::Word)).count()
}

/// Whether the first column counts the rows.
fn are_numbered(rows: &[Row]) -> bool {
    let numbers = rows.iter().filter_map(|row| row.first()?.parse().ok());
    counter::counts(&Vec::from_iter(numbers))
}

/// Whether each row starts with a name of its own, which R and pandas give no cell of the header.
fn have_names(rows: &[Row], columns: usize, may_split_numbers: bool) -> bool {
    let rows = || rows.iter().filter(|row| filled(row) > 0);
    let is_name = |cell: &str| match cell.parse::<u64>() {
        Ok(_) => !may_split_numbers,
        Err(_) => is_word(cell) && Moment::read(cell).is_none(),
    };
    let mut seen = HashSet::new();
    rows().all(|row| row.len() == columns + 1 && is_name(&row[0]) && seen.insert(&row[0]))
        && rows().any(|row| !row[columns].is_empty())
}

/// Whether the row has words above columns of numbers, and no number there but a 1 beside real
/// units. Otherwise it is a row of data, and any word in it is a mistake.
///
/// Loggers write a further row, such as `Avg` or `Max`, and then one such word is enough.
fn are_units(row: &[String], below: &[Row], follows_units: bool) -> bool {
    let is_dated = |column: usize| {
        let last = below.iter().rev().find_map(|row| row.get(column).filter(|own| !own.is_empty()));
        last.is_some_and(|cell| Moment::read(cell).is_some())
            && !row[column].starts_with(|c: char| c.is_ascii_digit())
    };
    let (above_numbers, above_text): (Vec<_>, Vec<_>) = (row.iter().enumerate())
        .partition(|(column, _)| is_numeric(*column, below) || is_dated(*column));
    let cells = above_numbers.into_iter().map(|(_, cell)| cell);
    let (words, others): (Vec<&String>, Vec<&String>) = cells.partition(|cell| is_word(cell));
    let is_clearly_unit =
        |word: &&String| word.starts_with(['[', '(', '°', '%']) || word.parse::<Unit>().is_ok();
    let may_stand_beside = |cell: &&String| match Cell::read(cell) {
        Cell::Number(_) => *cell == "1" && words.iter().all(is_clearly_unit),
        _ => true,
    };
    // A number with a typing error starts like a number, and no unit but `1/s` does.
    let is_typo = |word: &&String| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && !is_clearly_unit(word)
            && !word.starts_with("1/")
    };
    // Unknown words, such as `days` and `ppm`, could also be remarks in a row of data.
    let is_wordy = |word: &&String| *word == "-" || word.starts_with(char::is_alphabetic);
    let could_be_units = words.len()
        >= if follows_units && others.iter().all(|cell| cell.is_empty()) { 1 } else { 2 }
        && words.iter().all(is_wordy)
        && above_text.iter().all(|(_, cell)| ["", "-"].contains(&cell.as_str()));
    let has_no_units = row.iter().all(|cell| ["", "-"].contains(&cell.as_str()));
    (could_be_units || has_no_units || words.iter().any(is_clearly_unit))
        && others.iter().all(may_stand_beside)
        && !words.iter().any(is_typo)
}
