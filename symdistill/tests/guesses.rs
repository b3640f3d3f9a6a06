//! What the reader leaves out of a file, it leaves out on strong evidence.

#![cfg(feature = "table")]

use symdistill::Dataset;
use symdistill::table::{Cells, Frame, Note, Reader, TableError};

fn read_with(reader: Reader, text: impl AsRef<[u8]>) -> Result<(Dataset, Vec<Note>), TableError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    reader.dataset(file.path(), &["y"])
}

fn read(text: &str) -> Dataset {
    read_with(Reader::new(), text).unwrap().0
}

#[test]
fn a_row_number_needs_both_the_name_and_the_count() {
    let inputs = |name: &str, [a, b, c, d]: [u32; 4]| {
        let data = read(&format!("{name},x,y\n{a},3,1\n{b},1,5\n{c},4,2\n{d},2,7\n"));
        data.inputs().names().len()
    };
    for (name, values) in
        [("NO2", [1, 2, 3, 4]), ("NO", [1, 2, 3, 4]), ("pipe_ID", [15, 20, 25, 32])]
    {
        assert_eq!(inputs(name, values), 2, "{name}");
    }
    for (name, values) in
        [("No.", [1, 2, 3, 4]), ("sample_id", [7, 8, 9, 12]), ("Unnamed: 0", [0, 5, 9, 40])]
    {
        assert_eq!(inputs(name, values), 1, "{name}");
    }
}

#[test]
fn a_frame_keeps_every_column() {
    let columns = [("id", [1.0, 2.0, 3.0]), ("x", [3.0, 1.0, 2.0]), ("y", [3.0, 2.0, 6.0])];
    let frame = Frame(columns.map(|(name, own)| (name.into(), Cells::Numbers(own.into()))).into());
    assert_eq!(Reader::new().dataset(&frame, &["y"]).unwrap().0.inputs().names(), ["id", "x"]);
}

#[test]
fn totals_need_numbers_that_bear_their_label_out() {
    let rows =
        |foot: &str| read(&format!("state,x,y\nAL,52,5.0\nCO,104,5.8\nIA,56,3.2\n{foot}")).rows();
    for foot in [
        "Total,212,4.9",
        "Mean,70.7,4.67\nSD,28.9,1.33",
        "SD,23.6,1.1",
        "n,3,3\nMean,70.7,4.67\nSEM,16.7,0.77",
        "Total,300,20",
        ",Total,3",
    ] {
        assert_eq!(rows(foot), 3, "{foot}");
    }
    for foot in [
        "SD,77,0.9",
        "SD,29,2.0",
        "SD,2e-3,1e-3",
        "Average,60,9.0",
        "Total,77,0.9",
        "SD,77,0.9\nTotal,289,14.9",
    ] {
        assert_eq!(rows(foot), 4, "{foot}");
    }
}

#[test]
fn a_comment_names_columns_only_where_its_words_are_theirs() {
    let below = "2000   1   370.5\n2000   2   370.6\n2000   3   372.4\n";
    for header in ["# year month y", "#year month y", "# year   month   y", "#yr mon    y"] {
        let data = read(&format!("{header}\n{below}"));
        assert_eq!(data.targets().column("y").unwrap(), [370.5, 370.6, 372.4], "{header}");
    }
    for comment in ["# y ppm", "#          y  st dev"] {
        let error = read_with(Reader::new(), format!("{comment}\n{below}")).unwrap_err();
        assert!(matches!(error, TableError::UnknownColumn { .. }), "{comment}: {error}");
    }
    assert_eq!(read("#  x  y\n1  5  2\n2  3  4\n3  8  1\n").inputs().names(), ["x"]);
}

#[test]
fn only_text_may_follow_the_data_and_only_remarks_may_be_missing() {
    for foot in ["End of data", "Source: a logger,", "Elapsed time,12 s,or so"] {
        let (data, notes) =
            read_with(Reader::new(), format!("x,y\n1,2\n2,4\n3,5\n\n{foot}\n")).unwrap();
        assert!(data.rows() == 3 && matches!(notes[..], [Note::Footer(_)]), "{foot}: {notes:?}");
    }
    assert_eq!(read("x,y,remark\n1,2,warm\n2,4\n3,5\n").rows(), 3);
    for text in [
        "x,y\n1,2\n2,4\nEnd\n3,5\n",
        "x,y\n1,2\n2,4\n3\n",
        "x,y,z\n1,2\n2,4,1\n3,5,2\n",
        "x,y,remark\n1,2,\n2,4\n3,5,\n",
        "x (m, up),y,z\n1,2,7\n2,4,5\n",
    ] {
        assert!(matches!(read_with(Reader::new(), text), Err(TableError::Ragged { .. })), "{text}");
    }
}

#[test]
fn bad_bytes_are_never_replaced_and_encodings_have_their_usual_names() {
    let latin = b"g,x,y\nM\xfcller,1,2\nM\xf6ller,2,4\n";
    let marked = [b"\xef\xbb\xbf", &latin[..]].concat();
    let reader = || Reader::new().labels(["g"]);
    for (reader, bytes) in [(reader(), &marked[..]), (reader().encoding("utf-8"), latin)] {
        assert!(matches!(read_with(reader, bytes), Err(TableError::Encoding { line: 2, .. })));
    }
    let text = "\u{feff}g,x,y\nMüller,1,2\nMöller,2,4\n";
    let big_endian = Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
    for (name, bytes) in [
        ("latin-1", &latin[..]),
        ("latin_1", &marked),
        ("utf-8-sig", text.as_bytes()),
        ("utf-16", &big_endian),
        ("utf-16-be", &big_endian[2..]),
    ] {
        let (data, _) = read_with(reader().encoding(name), bytes).unwrap();
        assert_eq!(data.inputs().names(), ["x", "g=Möller", "g=Müller"], "{name}");
    }
}

#[test]
fn labels_that_differ_in_case_get_a_note() {
    let (_, notes) =
        read_with(Reader::new().labels(["g"]), "g,x,y\nNorth,1,2\nnorth,2,4\n").unwrap();
    assert!(
        matches!(&notes[..], [Note::AlikeLabels { labels, .. }] if labels == &["North", "north"])
    );
}

#[test]
fn a_stopwatch_counts_from_zero_and_a_clock_from_its_first_time() {
    for ([a, b, c], expected) in [
        (["0:00:10", "0:00:20", "0:00:30"], [10.0, 20.0, 30.0]),
        (["12:00:00", "24:00", "36:30:00"], [12.0, 24.0, 36.5]),
        (["09:00", "10:00", "12:30"], [0.0, 1.0, 3.5]),
    ] {
        assert_eq!(
            read(&format!("t,y\n{a},1\n{b},2\n{c},4\n")).inputs().column("t").unwrap(),
            expected
        );
    }
}

#[test]
fn minutes_and_hours_are_not_mixed() {
    let error = read_with(Reader::new(), "t,y\n0:07.5,1\n0:15,2\n0:22.5,3\n").unwrap_err();
    assert!(matches!(error, TableError::NotADate { row: 2, .. }), "{error}");
}

#[test]
fn a_total_may_mark_its_thousands() {
    assert_eq!(
        read("k,x,y\na,700,900\nb,800,950\nc,900,990\nTotal,\"2,400\",\"2,840\"\n").rows(),
        3
    );
}
