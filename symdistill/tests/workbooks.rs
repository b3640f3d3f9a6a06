//! Workbooks, each written by the Python library that it is named after.

#![cfg(feature = "table")]

use symdistill::table::{Note, Reader, TableError};

const OPENPYXL: &str = "tests/files/openpyxl.xlsx";
const XLSXWRITER: &str = "tests/files/xlsxwriter.xlsx";

/// In each sheet, y is the formula 2·x.
#[test]
fn a_formula_without_a_saved_value_is_named() {
    for (path, sheet) in [(OPENPYXL, "formulas"), (XLSXWRITER, "placeholders")] {
        for target in ["y", "x"] {
            let error = Reader::new().sheet(sheet).dataset(path, &[target]).unwrap_err();
            assert!(
                matches!(&error, TableError::UnsavedFormula { row: 1, column } if column == "y"),
                "{error}"
            );
        }
    }
    let mut sheet = Reader::new().sheet("formulas").read(OPENPYXL).unwrap();
    assert_eq!(sheet.take_numbers("z").unwrap(), [3.0, 6.0, 9.0]);
    let mut sheet = Reader::new().sheet("calculated").read(XLSXWRITER).unwrap();
    assert_eq!(sheet.take_numbers("y").unwrap(), [0.0, 2.0, 4.0]);
}

#[test]
fn numbers_are_spelled_as_in_a_text_file_and_keep_their_values() {
    let reader = Reader::new().sheet("doses").labels(["dose"]);
    let mut sheet = reader.decimal(symdistill::table::Mark::Comma).read(OPENPYXL).unwrap();
    assert_eq!(Vec::from_iter(sheet.names()), ["dose", "0.25", "y"]);
    assert_eq!(sheet.labels("dose").unwrap(), ["0.5", "0.5", "0.5", "1", "1", "1"]);
    assert_eq!(sheet.take_numbers("0.25").unwrap()[..3], [1.125, 2.25, 3.375]);
}

/// Neither table starts at A1. The first also has a hidden title, and merged cells in its header.
#[test]
fn merged_cells_booleans_durations_and_hidden_rows_are_read() {
    let books = [(OPENPYXL, Reader::new().sheet("R&D")), ("tests/files/odfpy.ods", Reader::new())];
    for (path, reader) in books {
        let (data, notes) = reader.labels(["site"]).dataset(path, &["y"]).unwrap();
        let column = |name| data.inputs().column(name).unwrap();
        assert_eq!(column("site=north"), [1.0, 1.0, 1.0, 0.0, 0.0]);
        assert_eq!(column("site=south"), [0.0, 0.0, 0.0, 1.0, 1.0]);
        assert_eq!(column("on"), [1.0, 0.0, 1.0, 0.0, 1.0]);
        assert_eq!(column("lap"), [1.5, 90.0, 3600.0, 90_000.0, 7.0]);
        let expected = [Note::Hidden { count: 2, row: 2 }, Note::Seconds("lap".into())];
        assert!(notes.ends_with(&expected), "{notes:?}");
    }
}

/// Its days count from 1904, and it has a hidden sheet before the one with the table.
#[test]
fn dates_and_times_are_read_from_the_sheet_that_is_shown() {
    let sheet = Reader::new().read("tests/files/openpyxl-dates.xlsx").unwrap();
    for (column, scale, expected) in [
        ("day", "days since 2024-02-28", [0.0, 2.0, 366.0]),
        ("moment", "hours since 2024-02-28T22:00:00", [0.0, 2.0, 3.5]),
        ("clock", "minutes since 09:00:00", [0.0, 1.0, 20.5]),
    ] {
        let (values, found) = sheet.dates(column, Default::default()).unwrap();
        assert_eq!((&values[..], found.to_string().as_str()), (&expected[..], scale));
    }
}

/// openpyxl wrote it. `t` is `mm:ss`, `lap` is `m:ss.00`, `long` is `[mm]:ss`, and `helper` is hidden.
#[test]
fn stopwatch_times_are_seconds_and_hidden_columns_are_left_out() {
    let (data, notes) = Reader::new().dataset("tests/files/stopwatch.xlsx", &["s"]).unwrap();
    assert_eq!(data.inputs().names(), ["t", "lap", "long"]);
    assert_eq!(data.inputs().row(7), [320.0, 320.5, 128_000.0]);
    assert!(notes.contains(&Note::HiddenColumn("helper".to_owned())), "{notes:?}");
}
