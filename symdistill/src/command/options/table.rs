//! The options for reading a table.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use symcore::Model;

use super::Set;
use crate::table::{Mark, Reader, TableError, TimeScale};

#[derive(clap::Args)]
#[command(next_help_heading = "Table")]
pub struct TableOptions {
    /// The sheet of a workbook, if several have something in them
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The encoding of a text that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// What stands between cells: a character, or tab [default: as found]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, which makes the other one a thousands separator [default: as found]
    #[arg(long, value_name = "MARK", value_parser = mark())]
    decimal: Option<Mark>,
    /// A word or a number that stands for a missing value, such as -999. The model remembers it
    #[arg(long, value_name = "CELL", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// How dates become numbers, such as hours or 'days since 2024-03-01' [default: from the earliest, in a unit that suits them]. A saved model keeps its unit, and takes only another origin
    #[arg(long, value_name = "SCALE")]
    time_scale: Option<TimeScale>,
}

impl TableOptions {
    pub fn reader(&self) -> Reader {
        Reader::new()
            .set(self.sheet.as_deref(), Reader::sheet)
            .set(self.encoding.as_deref(), Reader::encoding)
            .set(self.missing.iter().map(String::as_str), Reader::missing)
            .set(self.time_scale, Reader::time_scale)
            .set(self.delimiter, Reader::delimiter)
            .set(self.decimal, Reader::decimal)
    }

    /// For a table like the one that `model` was fitted to.
    pub fn reader_for(&self, model: &Model) -> Reader {
        self.reader().set(model.missing_cells(), |own, cell| own.missing(cell))
    }

    /// The library asks for a choice, and this says how the command takes it.
    pub fn remedy(error: &TableError) -> &'static str {
        match error {
            TableError::SeveralSheets { .. } => " with --sheet",
            TableError::Ambiguous { .. } => " with --decimal",
            TableError::Encoding { .. } => " with --encoding",
            TableError::Midnight { .. } => " with --time-scale",
            _ => "",
        }
    }
}

fn mark() -> impl TypedValueParser<Value = Mark> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|name| if name == "point" { Mark::Point } else { Mark::Comma })
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, or tab"),
    }
}
