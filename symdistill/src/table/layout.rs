//! The hidden rows and merged cells of a sheet. calamine reports no hidden rows, and no merged cells
//! of an `.ods` file, so those are read from the XML.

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
    hidden: Vec<Range<u32>>,
    pub merged: Vec<Dimensions>,
}

impl Layout {
    pub(super) fn read(
        book: &mut Sheets<BufReader<File>>,
        path: &Path,
        sheet: &str,
    ) -> Fallible<Self> {
        let archive = || -> Fallible<_> { Ok(ZipArchive::new(File::open(path)?)?) };
        let (hidden, merged) = match book {
            Sheets::Xlsx(book) => {
                (hidden_in_xlsx(&mut archive()?, sheet)?, book.merge_cells_by_sheet_name(sheet)?)
            }
            Sheets::Xlsb(book) => (Vec::new(), book.merge_cells_by_sheet_name(sheet)?),
            Sheets::Xls(book) => (Vec::new(), book.merge_cells_by_sheet_name(sheet)?),
            Sheets::Ods(_) => return of_ods(&mut archive()?, sheet),
        };
        Ok(Self { hidden, merged })
    }

    pub(super) fn hides(&self, row: u32) -> bool {
        let place = self.hidden.partition_point(|rows| rows.end <= row);
        self.hidden.get(place).is_some_and(|rows| rows.contains(&row))
    }
}

fn hidden_in_xlsx(archive: &mut ZipArchive<File>, sheet: &str) -> Fallible<Vec<Range<u32>>> {
    let book = linked(archive, "", "Type", |kind| kind.ends_with("/officeDocument"))?;
    let mut id = None;
    visit(archive, &book, |name, tag| {
        if name == "sheet" && attribute(tag, "name").as_deref() == Some(sheet) {
            id = attribute(tag, "id");
        }
    })?;
    let part = linked(archive, &book, "Id", |own| id.as_deref() == Some(own))?;
    let (mut hidden, mut number) = (Vec::new(), 0u32);
    visit(archive, &part, |name, tag| {
        if name == "row" {
            number = count(tag, "r").unwrap_or(number.saturating_add(1));
            if matches!(attribute(tag, "hidden").as_deref(), Some("1" | "true")) {
                hidden.push(number.saturating_sub(1)..number);
            }
        }
    })?;
    Ok(hidden)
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
        "table-row" if is_inside => {
            let repeats = count(tag, "number-rows-repeated").unwrap_or(1);
            (rows, column) = (rows.end..rows.end.saturating_add(repeats), 0);
            if attribute(tag, "visibility").is_some_and(|own| own != "visible") {
                layout.hidden.push(rows.clone());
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
