//! Tables as people save them, and names as people choose them.

use crate::desk::{Desk, product, table};

const WORKBOOK: &[u8] = include_bytes!("../files/two-sheets.xlsx");

fn sum(rows: &str, column: usize) -> f64 {
    rows.lines().map(|line| line.split(',').nth(column).unwrap().parse::<f64>().unwrap()).sum()
}

#[test]
fn thousands_separators_are_read_where_they_are_certain() {
    for (table, option) in [
        ("x,y\n1,\"1,200.0\"\n2,\"2,400.0\"\n0.5,600.0\n1000,\"1,200,000\"\n", ""),
        ("x;y\n1;1.200,0\n2;2.400,0\n0,5;600,0\n", ""),
        ("x;y\n1;1 200\n2;2\u{a0}400\n3;3'600\n", ""),
        ("x;y\n1;1.200\n2;2.400\n3;3.600\n", " --decimal comma"),
        ("x\ty\n1\t1,200\n2\t2,400\n3\t3,600\n", " --decimal point"),
        ("t, s;x;y\n0,5;0,5;600\n0,5;1,5;1800\n0,5;2,5;3000\n", " --inputs x"),
    ] {
        assert_eq!(Desk::with(table).best(&format!("--target y{option}")), "1200*x", "{table}");
    }
}

#[test]
fn a_label_like_a_total_is_data_if_it_also_stands_among_the_rows() {
    let desk = Desk::with("kind,x,y\nsum,1,2\npart,2,4\npart,3,NA\nsum,4,8\n");
    let notes = desk.run("fit t.csv --target y --output m.json", 0).1;
    assert!(
        notes.contains("1 row(s) with a missing value") && !notes.contains("sums up"),
        "{notes}"
    );
    assert_eq!(desk.run("predict m.json t.csv", 0).0, "y\n2.0\n4.0\n6.0\n8.0\n");
}

#[test]
fn every_way_to_save_a_table_gives_the_same_front() {
    let clean = table("a,b,y", |a, b| format!("{:.2}", a * b + (1e3 * a * a).sin()));
    let body = clean.strip_prefix("a,b,y\n").unwrap();
    let utf16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    let each_line = |change: &dyn Fn(usize, &str) -> String| {
        String::from_iter(clean.lines().enumerate().map(|(row, line)| change(row, line) + "\n"))
    };
    let quoted = each_line(&|_, line| format!("\"{}\"", line.replace(',', "\",\"")));
    let expected = Desk::with(&clean).json("--target y --rounds 0")["outputs"].clone();
    for variant in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t"),
        clean.replace(',', ";"),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t").replace('.', ","),
        quoted.replace('.', ","),
        quoted,
        format!(",,\n{},,\n\n", clean.replace(',', " , ")),
        each_line(&|_, line| format!("{line},")),
        each_line(&|_, line| format!("{line}\n")),
        each_line(&|row, line| format!("{},{line}", "1".repeat(row))),
        each_line(&|row, line| {
            format!("{line},{}", if row == 0 { "remark" } else { "\"fine; really, it is\"" })
        }),
        format!("{clean}\nTotal:,120,315\nMean,6,15.75\n"),
        format!("{clean}{}\n", [0, 1, 2].map(|column| sum(body, column).to_string()).join(",")),
        format!("a,b,y\ndays,ppm,-\n{body}"),
        format!("Run 3, March\n\n{clean}"),
        format!("y,,\n{clean}"),
        format!("Results\n{}", clean.replace(',', ";").replace('.', ",")),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("a,b,y\nm,1,kg/s\n{body}"),
        format!("Title\na,b,y\n[°C],,(%)\n{body}"),
        format!("{clean}1,NA,7\n2,2,\n#N/A,1,1\n1,1,#DIV/0!\nNaN,1,1\n"),
    ] {
        assert_eq!(
            Desk::with(&variant).json("--target y --rounds 0")["outputs"],
            expected,
            "{variant}"
        );
    }
    assert_eq!(
        Desk::with(utf16(&clean.replace(',', "\t"))).json("--target y --rounds 0")["outputs"],
        expected
    );
}

#[test]
fn what_is_ambiguous_or_wrong_is_named() {
    for (table, cause) in [
        (
            &b"a\ty\n1,234\t1\n999\t2\n"[..],
            "row 1 of column \"a\" is \"1,234\", where the comma could mark decimals or thousands",
        ),
        (b"a;y\n1.234;1,5\n999;2,5\n", "\"1.234\", where the point could"),
        (b"a;y\n1;250\n2;1.000\n3;2.250\n", "\"1.000\", where the point could"),
        (b"a\ty\n1\t1.234.567\n2\t12.345\n", "\"12.345\", where the point could"),
        (b"id,y\nA,<0.1\nB,2\nC,3\n", "row 1 of column \"y\" is \"<0.1\""),
        (b"a,y,n\n1,2,p\n2,4,q\n3,6,\"r\n4,16,s\n", "a quote on line 4 is not closed"),
        (b"a,y\nabc,7\n2,2\n3,3\n", "row 1 of column \"a\" is \"abc\""),
        (b"1,2\n3,4\n", "no column \"y\"; the table has [\"c1\", \"c2\"]"),
        (b"a,y\n1,2,5\n2,4,5\n", "row 1 has 3 cell(s)"),
        (b"a,y\n12%,1\n15,2\n", "other rows have no percent sign"),
        (b"a y z\n1 2 3\n2   4\n3 6 1\n", "row 2 has 2 cell(s)"),
        (
            b"a\xb0,y\n1,2\n3,4\n",
            "line 1 is not UTF-8 text: name its encoding (often windows-1252) with --encoding",
        ),
    ] {
        let message = Desk::with(table).run("fit t.csv --target y", 2).1;
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        Desk::with("a,".repeat(20_001))
            .run("fit t.csv --target y", 2)
            .1
            .contains("at most 20000 columns")
    );
}

/// Its sheet `runs` has a title, then a, b and y = 2·a·b, and an error cell in its last row.
#[test]
fn a_workbook_is_read_by_sheet() {
    let desk = Desk::with("");
    desk.write("book.xlsx", WORKBOOK);
    assert!(
        desk.run("fit book.xlsx --target y", 2).1.contains("[\"notes\", \"runs\"] with --sheet")
    );
    let (out, notes) = desk.run("fit book.xlsx --sheet runs --target y", 0);
    assert!(
        out.contains("y = 2*a*b") && notes.contains("1 row(s) with a missing value"),
        "{out}{notes}"
    );
}

#[test]
fn a_table_comes_from_standard_input() {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_symdistill"));
    let output = command.args(["fit", "-", "--target", "y"]).write_stdin(product()).unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("y = 2*a*b"));
}

#[test]
fn any_name_works_and_stays_text() {
    for name in [
        "E",
        "lambda",
        "fn",
        "sin",
        "flow rate",
        "Δp",
        "a\"b",
        "<b>",
        "=1+1",
        "x1",
        "</svg><script>",
    ] {
        let header = format!("\"{}\",x0", name.replace('"', "\"\""));
        let desk = Desk::with(table(&format!("{header},<i>y"), |a, _| (3.0 * a * a).to_string()));
        desk.run("fit t.csv --target <i>y --output m.json --report r.html", 0);
        desk.write("new.csv", format!("{header}\n2,5\n"));
        assert_eq!(desk.run("predict m.json new.csv", 0).0, "<i>y\n12.0\n");
        let page = desk.read("r.html");
        assert!(
            ["<i>", "<b>", "<script"].iter().all(|tag| !page.contains(tag))
                && page.contains("&lt;i&gt;y")
        );
        assert_eq!(page.matches("</svg>").count(), 4, "{name}");
    }
}

/// On its sheet `doses`, y is 2 or 5 times the column `0.25`, for a dose of 0.5 or 1.
#[test]
fn a_model_from_a_workbook_predicts_on_the_same_table_as_text() {
    let desk = Desk::with("dose,0.25\n0.5,10\n1.0,10\n");
    desk.write("book.xlsx", include_bytes!("../files/openpyxl.xlsx"));
    desk.run("fit book.xlsx --sheet doses --target y --formula A[dose]*`0.25` --output m.json", 0);
    let out = desk.run("predict m.json t.csv", 0).0;
    let values = out.lines().skip(1).map(|line| format!("{:.6}", line.parse::<f64>().unwrap()));
    assert_eq!(Vec::from_iter(values), ["20.000000", "50.000000"]);
}

#[test]
fn a_row_number_does_not_displace_the_law_but_a_time_stays() {
    let mut rows = Vec::from_iter((1..=60).map(f64::from).map(|k| {
        let (a, b) = (2.0 + (1.7 * k).sin(), 2.0 + (k * k).cos());
        [a, b, 2.5 * a * b + 0.3 * (1e3 * k * k).sin()]
    }));
    rows.sort_by(|one, other| one[2].total_cmp(&other[2]));
    let body = rows.iter().enumerate().map(|(row, [a, b, y])| format!("{row},{a},{b},{y}\n"));
    let body = String::from_iter(body);
    let fit = |name: &str, options: &str| {
        let desk = Desk::with(format!("{name},a,b,y\n{body}"));
        desk.run(&format!("fit t.csv --target y --rounds 1{options}"), 0)
    };
    for name in ["id", "Unnamed: 0", "Sample_ID", "#"] {
        let (out, notes) = fit(name, "");
        let law = out.lines().find_map(|line| line.strip_prefix("y = ")?.strip_suffix("*a*b"));
        assert!((law.unwrap().parse::<f64>().unwrap() - 2.5).abs() < 0.02, "{out}");
        assert!(notes.contains("only numbers the rows"), "{notes}");
    }
    let (out, notes) = fit("time", "");
    assert!(out.contains("time") && notes.contains("\"time\" counts the rows"), "{out}{notes}");
    assert!(fit("id", " --inputs id,a").0.contains("id"));
    assert_eq!(
        Desk::with("index,y\n1,3\n2,6\n3,9\n4,12\n").best("--target y"),
        "3*Symbol('index')"
    );
}

#[test]
fn the_options_of_a_table_reach_the_reader() {
    let desk = Desk::with(b"\xb5,Energy,W\n1,3,1\n-999.0,5,1\n2,6,1\n3,n.d.,1\n4,12,1\n");
    let options = "--target ENERGY --weights w --encoding latin1 --missing=-999 --missing n.d.";
    let output = &desk.json(options)["outputs"][0];
    assert!(output["name"] == "Energy" && output["best"]["text"] == "3*µ", "{output}");
    assert!(desk.run("fit t.csv --target y --encoding morse", 2).1.contains("no encoding"));

    let desk = Desk::with(table("t,T,Ab,aB", |a, b| format!("{},{b}", 2.0 * a)));
    assert_eq!(desk.best("--target Ab --inputs t,T"), "2*t");
    assert!(desk.run("fit t.csv --target ab", 2).1.contains("no column \"ab\""));
}

#[test]
fn a_model_remembers_how_its_dates_were_read() {
    let rows = (0..12).map(|k| format!("2024-02-{} 06:00,{},{}\n", 18 + k, k * k % 5, 5 + 2 * k));
    let desk = Desk::with(format!("when,a,y\n{}", String::from_iter(rows)));
    assert!(desk.run("fit t.csv --target y --rounds 0", 0).1.contains("unless it is asked for"));
    let (out, notes) = desk.run("fit t.csv --target y --inputs when --output m.json", 0);
    assert!(out.contains("y = 2*when + 5"), "{out}");
    assert!(notes.contains("\"when\" is read as days since 2024-02-18T06:00:00"), "{notes}");
    assert!(desk.run("export m.json --to numpy", 0).1.contains("is in days since 2024-02-18"));

    // 2024 is a leap year.
    desk.write("new.csv", "when\n2024-03-01T18:00\n\n2024-02-18\n");
    assert_eq!(desk.run("predict m.json new.csv", 0).0, "y\n30.0\n\"\"\n4.5\n");
    let afresh = desk.run("predict m.json new.csv --time-scale since~2024-03-01", 0).0;
    assert_eq!(afresh, "y\n6.5\n\"\"\n-19.0\n");
    for (cell, cause) in [
        ("45352", "not a date"),
        ("01/03/2024", "only one reading"),
        ("2024-03-01T00:00Z", "time zone"),
    ] {
        desk.write("new.csv", format!("when\n{cell}\n"));
        assert!(desk.run("predict m.json new.csv", 2).1.contains(cause), "{cell}");
    }
    let in_hours = "--target y --inputs when --time-scale hours~since~2024-02-15T18:00";
    assert_eq!(desk.json(in_hours)["outputs"][0]["best"]["text"], "when/12");

    desk.write("t.csv", "when,y\n1,2\n2,4\n3,6\n");
    desk.run("fit t.csv --target y --output m.json", 0);
    assert!(desk.run("predict m.json new.csv", 2).1.contains("not a number"));
}

#[test]
fn a_model_remembers_what_stood_for_a_missing_value() {
    let desk = Desk::with("x,y\n1,2\n2,4\n-999,5\n3,6\n4,8\n");
    desk.run("fit t.csv --target y --missing=-999 --output m.json", 0);
    assert_eq!(desk.run("predict m.json t.csv", 0).0, "y\n2.0\n4.0\n\"\"\n6.0\n8.0\n");
}

#[test]
fn a_model_of_dates_keeps_its_unit_and_takes_dates_to_simulate() {
    let row = |day: i32| format!("2024-03-{:02},{}\n", day + 1, 50.0 * 0.9f64.powi(day));
    let desk = Desk::with(String::from("when,y\n") + &String::from_iter((0..20).map(row)));
    let last = |arguments: &str| {
        let out = desk.run(arguments, 0).0;
        out.trim().rsplit([',', '\n']).next().unwrap().parse::<f64>().unwrap()
    };
    desk.run("fit t.csv --target y --formula a*exp(-k*when) --output m.json", 0);
    assert!((last("predict m.json t.csv --time-scale hours") / 6.754_258_6 - 1.0).abs() < 1e-7);

    desk.run("dynamics t.csv --time when --formula y=-k*y --output s.json", 0);
    let end = last("simulate s.json --from when=2024-03-11,y=100 --to 2024-03-13");
    assert!((end - 81.0).abs() < 1e-3, "{end}");
}

/// Release 0.2.0 wrote it after one round, with `NO2` and the row `SD` left out.
#[test]
fn a_checkpoint_goes_on_with_the_table_that_it_began_with() {
    let desk = Desk::with(
        "state,NO2,x,y\nAL,10,1,2.1\nCO,20,2,3.9\nIA,40,3,6.2\nMT,80,4,7.9\nSD,90,5,30\n",
    );
    desk.write("state", std::fs::read("tests/files/misread-v2.bin").unwrap());
    let options = "--target y --islands 2 --population 4 --checkpoint state";
    for rounds in [1, 2] {
        let json = desk.json(&format!("{options} --rounds {rounds}"));
        assert_eq!(json["rounds"], rounds);
        assert!(json["outputs"][0]["best"]["loss"].as_f64().unwrap() < 0.02, "{json}");
    }
}
