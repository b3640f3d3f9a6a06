//! What calamine does not report of a sheet, and is read from the XML: hidden rows and columns,
//! stopwatch formats, and the merged cells of an `.ods` file.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;

use calamine::{Dimensions, Sheets};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Rows and columns are counted from 0, at the cell A1.
#[derive(Default)]
pub(super) struct Layout {
    /// From the top down.
    hidden_rows: Vec<Range<u32>>,
    hidden_columns: Vec<Range<u32>>,
    /// The row and the column of each cell whose format is a duration's, such as `mm:ss`.
    pub durations: HashSet<(u32, u32)>,
    pub merged: Vec<Dimensions>,
}

impl Layout {
    pub(super) fn read(
        book: &mut Sheets<BufReader<File>>,
        path: &Path,
        sheet: &str,
    ) -> Fallible<Self> {
        let archive = || -> Fallible<_> { Ok(ZipArchive::new(File::open(path)?)?) };
        let (layout, merged) = match book {
            Sheets::Xlsx(book) => {
                (of_xlsx(&mut archive()?, sheet)?, book.merge_cells_by_sheet_name(sheet)?)
            }
            Sheets::Xlsb(book) => (Self::default(), book.merge_cells_by_sheet_name(sheet)?),
            Sheets::Xls(book) => (Self::default(), book.merge_cells_by_sheet_name(sheet)?),
            Sheets::Ods(_) => return of_ods(&mut archive()?, sheet),
        };
        Ok(Self { merged, ..layout })
    }

    pub(super) fn hides_row(&self, row: u32) -> bool {
        let place = self.hidden_rows.partition_point(|rows| rows.end <= row);
        self.hidden_rows.get(place).is_some_and(|rows| rows.contains(&row))
    }

    pub(super) fn hides_column(&self, column: u32) -> bool {
        self.hidden_columns.iter().any(|columns| columns.contains(&column))
    }
}

fn of_xlsx(archive: &mut ZipArchive<File>, sheet: &str) -> Fallible<Layout> {
    let book = linked(archive, "", "Type", |kind| kind.ends_with("/officeDocument"))?;
    let mut id = None;
    visit(archive, &book, |name, tag| {
        if name == "sheet" && attribute(tag, "name").as_deref() == Some(sheet) {
            id = attribute(tag, "id");
        }
    })?;
    let part = linked(archive, &book, "Id", |own| id.as_deref() == Some(own))?;
    // A workbook need not have styles.
    let timed = duration_styles(archive, &book).unwrap_or_default();
    let (mut layout, mut row, mut column) = (Layout::default(), 0u32, 0u32);
    visit(archive, &part, |name, tag| {
        let is_hidden = || matches!(attribute(tag, "hidden").as_deref(), Some("1" | "true"));
        match name {
            "col" if is_hidden() => {
                let ends = count(tag, "min").zip(count(tag, "max"));
                layout.hidden_columns.extend(ends.map(|(min, max)| min.saturating_sub(1)..max));
            }
            "row" => {
                (row, column) = (count(tag, "r").unwrap_or(row.saturating_add(1)).max(1), 0);
                layout.hidden_rows.extend(is_hidden().then_some(row - 1..row));
            }
            "c" if !timed.is_empty() => {
                let named = attribute(tag, "r").map(|cell| column_number(&cell));
                column = named.unwrap_or(column.saturating_add(1)).max(1);
                if timed.contains(&count(tag, "s").unwrap_or(0)) {
                    layout.durations.insert((row.saturating_sub(1), column - 1));
                }
            }
            _ => {}
        }
    })?;
    Ok(layout)
}

/// That of `A7` is 1.
fn column_number(cell: &str) -> u32 {
    let letters = cell.bytes().take_while(u8::is_ascii_uppercase).take(3);
    letters.fold(0, |number, letter| 26 * number + u32::from(letter - b'A' + 1))
}

/// The numbers of the cell styles that show seconds, and neither an hour of the day nor a date.
fn duration_styles(archive: &mut ZipArchive<File>, book: &str) -> Fallible<HashSet<u32>> {
    let part = linked(archive, book, "Type", |kind| kind.ends_with("/styles"))?;
    let mut codes = HashMap::from([(45, "mm:ss".to_owned()), (47, "mmss.0".to_owned())]);
    let (mut formats, mut is_for_cells) = (Vec::new(), false);
    visit(archive, &part, |name, tag| match name {
        "numFmt" => codes.extend(count(tag, "numFmtId").zip(attribute(tag, "formatCode"))),
        "cellXfs" | "cellStyleXfs" => is_for_cells = name == "cellXfs",
        "xf" if is_for_cells => formats.push(count(tag, "numFmtId").unwrap_or(0)),
        _ => {}
    })?;
    let is_duration = |code: &String| {
        let shown = code.split(';').next().unwrap_or_default().split('"').step_by(2);
        let shown = String::from_iter(shown).to_lowercase();
        shown.contains(['s', '[']) && shown.chars().all(|c| "ms0:.,[]\\ ".contains(c))
    };
    let timed = (0..).zip(formats).filter(|(_, own)| codes.get(own).is_some_and(is_duration));
    Ok(timed.map(|(style, _)| style).collect())
}

/// The part that another has a relationship with. The package itself is the part `""`.
fn linked(
    archive: &mut ZipArchive<File>,
    part: &str,
    key: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Fallible<String> {
    let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    let mut target = None;
    visit(archive, &format!("{folder}_rels/{file}.rels"), |_, tag| {
        if attribute(tag, key).is_some_and(|value| is_wanted(&value)) {
            target = attribute(tag, "Target");
        }
    })?;
    let target = target.ok_or("a part of the workbook is missing")?;
    Ok(target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), str::to_owned))
}

fn of_ods(archive: &mut ZipArchive<File>, sheet: &str) -> Fallible<Layout> {
    let (mut layout, mut is_inside, mut rows, mut column) = (Layout::default(), false, 0..0u32, 0);
    visit(archive, "content.xml", |name, tag| match name {
        "table" => is_inside = attribute(tag, "name").as_deref() == Some(sheet),
        "table-column" if is_inside => {
            let repeats = count(tag, "number-columns-repeated").unwrap_or(1);
            let columns = column..repeats.saturating_add(column);
            column = columns.end;
            if attribute(tag, "visibility").is_some_and(|own| own != "visible") {
                layout.hidden_columns.push(columns);
            }
        }
        "table-row" if is_inside => {
            let repeats = count(tag, "number-rows-repeated").unwrap_or(1);
            (rows, column) = (rows.end..rows.end.saturating_add(repeats), 0);
            if attribute(tag, "visibility").is_some_and(|own| own != "visible") {
                layout.hidden_rows.push(rows.clone());
            }
        }
        "table-cell" | "covered-table-cell" if is_inside => {
            if let Some(span @ 2..) = count(tag, "number-rows-spanned") {
                let last = rows.start.saturating_add(span - 1);
                layout.merged.push(Dimensions::new((rows.start, column), (last, column)));
            }
            column = count(tag, "number-columns-repeated").unwrap_or(1).saturating_add(column);
        }
        _ => {}
    })?;
    Ok(layout)
}

/// Calls `each` with the name and the opening tag of every element of a part.
fn visit(
    archive: &mut ZipArchive<File>,
    part: &str,
    mut each: impl FnMut(&str, &BytesStart),
) -> Fallible<()> {
    // The names of parts have no case, and some programs write them with backslashes.
    let is_part = |name: &str| name.replace('\\', "/").eq_ignore_ascii_case(part);
    let index = archive.file_names().position(|name| name.is_ok_and(|name| is_part(&name)));
    let index = index.ok_or_else(|| format!("the workbook has no part {part:?}"))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(archive.by_index(index)?));
    let mut buffer = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) => each(tag.local_name().as_ref(), &tag),
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.attributes().flatten().find(|own| own.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

fn count(tag: &BytesStart, name: &str) -> Option<u32> {
    attribute(tag, name)?.parse().ok()
}
