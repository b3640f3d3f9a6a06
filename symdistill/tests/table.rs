//! Tables read by the library.

#![cfg(feature = "table")]

use symdistill::table::{Mark, Note, Reader, TableError, read_dataset};
use symdistill::{DataError, Dataset};
use tempfile::NamedTempFile;

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn a_dataset_comes_with_notes_on_what_was_left_out() {
    let file = file("Run 3\nsite,x,y\n,m,s\np,1,2\nq,NA,4\nr,3,6\nTotal,4,12\n");
    let (data, notes) = read_dataset(&file, &["y"]).unwrap();
    assert_eq!(data, Dataset::new([("x", [1.0, 3.0])], [("y", [2.0, 6.0])]).unwrap());
    let expected = [
        Note::Title("Run 3".into()),
        Note::Units(vec!["".into(), "m".into(), "s".into()]),
        Note::Totals(4),
        Note::Text { column: "site".into(), word: "p".into() },
        Note::Incomplete { count: 1, row: 2, columns: vec!["x".into()] },
    ];
    assert_eq!(notes, expected);

    let data = Reader::new().labels(["site"]).dataset(&file, &["y"]).unwrap().0;
    assert_eq!(data.inputs().column("site=r").unwrap(), [0.0, 1.0]);
}

#[test]
fn errors_are_typed_and_count_the_rows_of_the_file() {
    let file = file("x\ty\n1,200\t1\n\t2\n999\tinf\n");
    assert!(matches!(
        read_dataset(&file, &["y"]),
        Err(TableError::Ambiguous { row: 1, mark: Mark::Comma, .. })
    ));
    let reader = Reader::new().decimal(Mark::Point);
    assert!(matches!(
        reader.dataset(&file, &["y"]),
        Err(TableError::Data(DataError::Value { row: 2, .. }))
    ));
    assert!(matches!(reader.dataset(&file, &["z"]), Err(TableError::UnknownColumn { .. })));
    assert!(matches!(reader.dataset(&file, &["y", "y"]), Err(TableError::Taken(_))));
    assert!(matches!(reader.read(&file).unwrap().labels("x"), Err(TableError::NoLabels(_))));
}

#[test]
fn a_title_does_not_decide_the_delimiter() {
    let expected = Dataset::new([("x", [0.5, 1.5, 2.5])], [("y", [1.25, 3.75, 6.25])]).unwrap();
    for title in ["Results", "Run 3, March", "Run 3; Smith, J.\n\nsecond, line", "\"a, b\""] {
        for table in [
            "x;y\n0,5;1,25\n1,5;3,75\n2,5;6,25\n",
            "x\ty\n0,5\t1,25\n1,5\t3,75\n2,5\t6,25\n",
            "\"x\";\"y\"\r\n0,5;1,25\r\n1,5;3,75\r\n2,5;6,25\r\n",
            "x,y,tags\n0.5,1.25,a;y\n1.5,3.75,b\n2.5,6.25,c\n",
        ] {
            let text = format!("{title}\n{table}");
            assert_eq!(read_dataset(file(&text), &["y"]).unwrap().0, expected, "{text}");
        }
    }
}

#[test]
fn a_column_of_booleans_is_ones_and_zeros_but_one_among_numbers_is_a_mistake() {
    let mut sheet = Reader::new().read(file("on,x\nTRUE,2\nFalse,true\ntrue,3\n")).unwrap();
    assert_eq!(sheet.take_numbers("on").unwrap(), [1.0, 0.0, 1.0]);
    assert!(matches!(sheet.take_numbers("x"), Err(TableError::NotANumber { row: 2, .. })));
}
