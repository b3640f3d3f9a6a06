//! The options for reading a table.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Set;
use crate::table::{Mark, Reader, TableError};

#[derive(clap::Args)]
#[command(next_help_heading = "Table")]
pub struct TableOptions {
    /// The sheet of a workbook, if several have something in them
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What stands between cells: a character, or tab [default: comma, semicolon or tab, as found]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, which makes the other one a thousands separator [default: as found]
    #[arg(long, value_name = "MARK", value_parser = mark())]
    decimal: Option<Mark>,
}

impl TableOptions {
    pub fn reader(&self) -> Reader {
        Reader::new()
            .set(self.sheet.as_deref(), Reader::sheet)
            .set(self.delimiter, Reader::delimiter)
            .set(self.decimal, Reader::decimal)
    }

    /// The library asks for a choice, and this says how the command takes it.
    pub fn remedy(error: &TableError) -> &'static str {
        match error {
            TableError::SeveralSheets { .. } => " with --sheet",
            TableError::Ambiguous { .. } => " with --decimal",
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
