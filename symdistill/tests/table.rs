//! Tables read by the library.

#![cfg(feature = "table")]

use symdistill::table::{Mark, Note, Reader, TableError, TimeScale, read_dataset};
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

#[test]
fn comments_layouts_and_row_names_leave_the_rows_as_they_are() {
    let expected = Dataset::new([("x", [0.5, 1.5, 2.5])], [("y", [1.25, 3.75, 6.25])]).unwrap();
    let preamble = "# Station 4; see the log, page 2\n".repeat(900);
    for text in [
        "# Run 3, March\nx,y\n0.5,1.25\n#1,2\n1.5,3.75\n # refilled\n#N/A,1\n2.5,6.25\n",
        &format!("{preamble}x;y\n0,5;1,25\n1,5;3,75\n2,5;6,25\n"),
        "# by savetxt\n# x,y\n0.5,1.25\n1.5,3.75\n2.5,6.25\n",
        "# x y\n5.0e-01 1.25e+00\n1.5 3.75\n2.5 6.25\n",
        "#,x,y\n1,0.5,1.25\n2,1.5,3.75\n3,2.5,6.25\n",
        "run,x,y\n#1,0.5,1.25\n#2,1.5,3.75\n#3,2.5,6.25\n",
        "mix,x,y\nold,0.5,1.25\n#5,1.5,3.75\n# new,1,1\nnew,2.5,6.25\n",
        "   x     y\r\n---- -----\r\n 0.5  1.25\r\n\r\n 1.5  3.75\r\n 2.5  6.25\r\n",
        "Run 3, March\nx y\n0,5 1,25\n1,5 3,75\n2,5 6,25\n",
        "site name   x    y\nNew York    0.5  1.25\nRome        1.5  3.75\nSan Jose    2.5  6.25\n",
        "\"x\" \"y\"\n\"1\" 0.5 1.25\n\"3\" 1.5 3.75\n\"2\" 2.5 6.25\n",
        "     x     y\n0  0.5  1.25\n1  1.5  3.75\n2  2.5  6.25\n",
        "x\ty\nFiat 128\t0.5\t1.25\nValiant\t1.5\t3.75\nVolvo\t2.5\t6.25\n",
        "x,y\n50%,125%\n150 %,375%\n250.0%,625%\n",
        "```csv\nx,y\n0.5,1.25\n1.5,3.75\n2.5,6.25\n```\n",
        "x|y\n0.5|1.25\n1.5|3.75\n2.5|6.25\n",
        "# Runs\n\nSee a, b.\n\n| x | **y** | note |\n|--:|:-:|---|\n| 0.5 | 1.25 | a \\| b |\n\
         | 1.5 | 3.75 | |\n| 2.5 | 6.25 | c |\n\nSource: log 4.\n",
        "x | y\n--- | ---\n0.5 | 1.25\n1.5 | 3.75\n2.5 | 6.25\n",
    ] {
        for target in ["y", "Y"] {
            let found = read_dataset(file(text), &[target]).map(|(data, _)| data);
            assert_eq!(found.map_err(|error| error.to_string()), Ok(expected.clone()), "{text}");
        }
    }
}

#[test]
fn columns_without_a_header_are_numbered() {
    let expected = Dataset::new([("c1", [0.5, 1.5, 2.5])], [("c2", [1.0, 3.0, 6.0])]).unwrap();
    for text in [
        "0.5,1\n1.5,3\n2.5,6\n",
        "# two columns\n0.5  1\n1.5  3\n2.5  6\n",
        "0,5;1;north\n1,5;3;south\n2,5;6;north\n",
    ] {
        let (data, notes) = read_dataset(file(text), &["c2"]).unwrap();
        assert!(data == expected && notes[0] == Note::NoHeader, "{text}");
    }
}

#[test]
fn dates_are_counted_in_a_unit_that_suits_them() {
    for (cells, scale, expected) in [
        ("2024-03-01\n2024-02-28", "days since 2024-02-28", [2.0, 0.0]),
        ("2024-03-01 23:00\n2024-03-02 03:30", "hours since 2024-03-01T23:00:00", [0.0, 4.5]),
        ("9:00:00\n9:01:30", "seconds since 09:00:00", [0.0, 90.0]),
        // The clocks went forward in between.
        (
            "2024-03-31T01:50+01:00\n2024-03-31T03:10+02:00",
            "minutes since 2024-03-31T00:50:00Z",
            [0.0, 20.0],
        ),
    ] {
        let sheet = Reader::new().expecting(["t"]).read(file(&format!("t\n{cells}\n"))).unwrap();
        let (values, found) = sheet.dates("t", TimeScale::default()).unwrap();
        assert_eq!((&values[..], found.to_string().as_str()), (&expected[..], scale));
        assert_eq!(scale.parse(), Ok(found));
    }
    assert!("fortnights".parse::<TimeScale>().is_err());
}

#[test]
fn two_columns_of_dates_share_their_origin() {
    let file = file("from,to,y\n2024-01-02,2024-01-09,7\n2024-01-01,2024-01-04,3\n");
    let data = Reader::new().dates(["to", "from"]).dataset(&file, &["y"]).unwrap().0;
    assert_eq!(data.inputs().column("from").unwrap(), [1.0, 0.0]);
    assert_eq!(data.inputs().column("to").unwrap(), [8.0, 3.0]);
}

#[test]
fn times_that_pass_midnight_need_their_dates_or_an_origin() {
    let file = file("t,y\n22:00,1\n23:30,2\n01:00,3\n");
    assert!(matches!(read_dataset(&file, &["y"]), Err(TableError::Midnight { row: 3, .. })));
    let reader = Reader::new().time_scale("since 00:00".parse().unwrap());
    let data = reader.dataset(&file, &["y"]).unwrap().0;
    assert_eq!(data.inputs().column("t").unwrap(), [22.0, 23.5, 1.0]);
}
