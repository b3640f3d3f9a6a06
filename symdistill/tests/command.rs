//! The command, run as users run it.

#![cfg(feature = "command")]

use std::fmt::Write;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// A folder to run the command in.
struct Desk(TempDir);

impl Desk {
    fn with(table: impl AsRef<[u8]>) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("t.csv", table);
        desk
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    /// Standard output and standard error. Arguments are split at spaces, and `~` is a space.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> (String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_symdistill"));
        command
            .current_dir(&self.0)
            .args(arguments.split(' ').map(|argument| argument.replace('~', " ")));
        let output = command.assert().code(code).get_output().clone();
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    #[track_caller]
    fn json(&self, options: &str) -> Value {
        serde_json::from_str(&self.run(&format!("fit t.csv --json {options}"), 0).0).unwrap()
    }

    #[track_caller]
    fn best(&self, options: &str) -> String {
        self.json(options)["outputs"][0]["best"]["sympy"].as_str().unwrap().to_owned()
    }
}

/// Twenty rows of two inputs and whatever `rest` makes of them.
fn table(header: &str, rest: impl Fn(f64, f64) -> String) -> String {
    (1..=20).fold(format!("{header}\n"), |mut text, row| {
        let (a, b) = (f64::from(row) / 4.0, f64::from(row * 7 % 11 + 1));
        writeln!(text, "{a},{b},{}", rest(a, b)).unwrap();
        text
    })
}

fn product() -> String {
    table("a,b,y", |a, b| (2.0 * a * b).to_string())
}

fn noisy() -> String {
    table("a,b,y", |a, b| (a * b + (1e3 * a * a).sin()).to_string())
}

#[test]
fn the_planets_give_keplers_third_law() {
    let desk = Desk::with(include_str!("../../examples/data/planets.csv"));
    let (out, notes) = desk.run("fit t.csv --target period", 0);
    assert!(out.trim_end().ends_with("distance^(3/2)"), "{out}");
    assert!(notes.contains("\"planet\" has no numbers"));
}

#[test]
fn json_is_one_object_that_follows_the_contract() {
    let desk = Desk::with(table("a,b,y,z", |a, b| format!("{},{}", 2.0 * a * b, a - b)));
    let json = desk.json("--target y,z --threads 1 --seed 3 --max-seconds 60");
    assert!(json["stop"] == "exact" && json["rounds"].is_u64() && json["seconds"].is_f64());
    for (output, (name, formula, complexity)) in
        json["outputs"].as_array().unwrap().iter().zip([("y", "2*a*b", 5), ("z", "a - b", 3)])
    {
        assert!(output["name"] == name && output["best"]["sympy"] == formula, "{output}");
        assert!(output["best"]["complexity"] == complexity && output["best"]["loss"] == 0.0);
        assert_eq!(output["front"].as_array().unwrap().last(), Some(&output["best"]));
    }
}

#[test]
fn listed_losses_are_those_of_predict() {
    let desk = Desk::with(noisy());
    let json = desk.json("--target y --rounds 3 --output m.json");
    assert!(json["stop"] == "rounds" && json["rounds"] == 3);
    let last_cells = |text: &str| -> Vec<f64> {
        text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect()
    };
    for member in json["outputs"][0]["front"].as_array().unwrap() {
        let predicted = last_cells(
            &desk.run(&format!("predict m.json t.csv --pick {}", member["complexity"]), 0).0,
        );
        let squares: f64 =
            predicted.iter().zip(last_cells(&noisy())).map(|(p, y)| (p - y).powi(2)).sum();
        assert!((squares / 20.0 / member["loss"].as_f64().unwrap() - 1.0).abs() < 1e-9);
    }
}

#[test]
fn predict_finds_columns_by_name_and_keeps_every_row() {
    let desk = Desk::with(table("a b,c,=y", |a, b| (a.sqrt() - b).to_string()));
    desk.run("fit t.csv --target =y --output m.json", 0);
    desk.write("new.csv", "c,note,a b\n1,first,-1\n1,second,4\n,third,9\n");
    let (out, notes) = desk.run("predict m.json new.csv", 0);
    assert_eq!(out, "'=y\n\"\"\n1.0\n\"\"\n");
    assert!(notes.contains("2 row(s) have no value, first row 1"));
    desk.write("new.csv", "c\n1\n");
    assert!(desk.run("predict m.json new.csv", 2).1.contains("no column \"a b\""));
}

#[test]
fn export_prints_each_language() {
    let desk = Desk::with(table("N,E,y", |a, b| (a + b).to_string()));
    desk.run("fit t.csv --target y --output m.json", 0);
    for (language, expected) in [
        ("text", "N + E\n"),
        ("sympy", "Symbol('N') + Symbol('E')\n"),
        ("numpy", "def y(N, E):"),
        ("rust", "pub fn y(N: f64, E: f64) -> f64 {\n    N + E\n}"),
        ("latex", "y = N + E\n"),
        ("dot", "digraph"),
    ] {
        assert!(
            desk.run(&format!("export m.json --to {language}"), 0).0.contains(expected),
            "{language}"
        );
    }
}

#[test]
fn the_options_reach_the_search() {
    let desk = Desk::with(table("a,b,y", |a, b| (b / a).to_string()));
    assert_eq!(desk.best("--target y --operators -,* --define inv(x)=1/x"), "(1/a)*b");
    assert_eq!(
        desk.best("--target y --operators *,flip --define flip(x)=1/x --output m.json"),
        "(1/a)*b"
    );
    assert_eq!(desk.run("export m.json --to text", 0).0, "flip(a)*b\n");
    assert!(!desk.best("--target y --inputs b --rounds 2").contains('a'));
    assert!(!desk.best("--target y --ignore b --rounds 2").contains('b'));
    let limits =
        "--cost /=3 --limit sin=3 --limit ^=-1,1 --nest sin:sin=0 --max-size 5 --loss huber(2)";
    assert_eq!(desk.json(&format!("--target y {limits}"))["outputs"][0]["best"]["complexity"], 5);
}

#[test]
fn weights_and_error_bars_are_not_inputs() {
    let desk = Desk::with(table("a,b,y,w", |a, b| {
        if b == 1.0 { "99,0".into() } else { format!("{},{a}", 3.0 * a) }
    }));
    assert_eq!(desk.best("--target y --weights w"), "3*a");
    assert!(
        desk.run("fit t.csv --target y --sigma w", 2).1.contains("row 11 of column \"w\" is 0")
    );
}

#[test]
fn a_table_as_programs_save_it_gives_the_same_law() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    for variant in [
        format!("\u{feff}{}", product().replace('\n', "\r\n")).into_bytes(),
        utf16(&product()),
        format!(",,\n{},,\n\n", product().replace(',', " , ")).into_bytes(),
        product()
            .lines()
            .enumerate()
            .map(|(row, line)| format!("{},{line}\n", "1".repeat(row)))
            .collect::<String>()
            .into_bytes(),
        format!("{}1,NA,7\n2,2,\n", product()).into_bytes(),
    ] {
        assert_eq!(Desk::with(variant).best("--target y"), "2*a*b");
    }
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let good = product();
    for (table, options, cause) in [
        ("", "", "the table is empty"),
        ("a,y\n", "", "at least 2 rows, and the data has 0"),
        ("a,y\n1,2\n", "", "at least 2 rows, and the data has 1"),
        ("a,y\n1,2\n3,\n2,inf\n", "", "row 3 of column \"y\" is inf"),
        ("a,y\n1,2\ntwo,3\n", "", "row 2 of column \"a\" is \"two\", which is not a number"),
        ("a,y\n1,2\n2,3,4\n", "", "row 2 has 3 cell(s)"),
        ("a,y\n1,\n2,\n", "", "column \"y\" has no numbers"),
        ("a,a,y\n1,2,3\n2,3,4\n", "", "two columns are called \"a\""),
        (
            "a,y\n1,2\n2,-3\n",
            " --loss poisson",
            "row 2 of column \"y\" is -3, but the poisson loss needs",
        ),
        (&good, " --ignore z", "there is no column \"z\""),
        (&good, " --inputs y", "more than one role"),
        (&good, " --operators +,sine", "unknown operator \"sine\""),
        (&good, " --loss cubic", "unknown loss \"cubic\""),
        (&good, " --define f(x)=z", "\"z\" is not an input"),
        (&good, " --max-size 0", "the maximum size is 0"),
        (&good, " --max-seconds -1", "a number of seconds"),
        (&good, " --output t.csv", "would overwrite the table"),
        (&good, " --output nowhere/m.json", "its folder does not exist"),
    ] {
        let (out, message) = Desk::with(table).run(&format!("fit t.csv --target y{options}"), 2);
        assert!(out.is_empty() && message.contains(cause), "{message}");
    }
    assert!(Desk::with(good).run("export t.csv --to rust", 2).1.contains("not a valid model file"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_ends_the_search_and_keeps_the_front() {
    use std::process::{Command, Stdio};

    let desk = Desk::with(noisy());
    let mut command = Command::new(env!("CARGO_BIN_EXE_symdistill"));
    command.args("fit t.csv --target y --max-seconds 600 --json --output m.json".split(' '));
    let child = command.current_dir(&desk.0).stdout(Stdio::piped()).spawn().unwrap();
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() & 2 != 0
    };
    assert!((0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        catches_interrupts()
    }));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();

    let output = child.wait_with_output().unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success() && json["stop"] == "cancelled");
    assert_eq!(
        desk.run("export m.json --to sympy", 0).0.trim(),
        json["outputs"][0]["best"]["sympy"]
    );
}

#[test]
fn an_empty_line_of_a_single_column_is_a_row() {
    let desk = Desk::with(table("a,b,y", |a, _| (2.0 * a).to_string()));
    desk.run("fit t.csv --target y --output m.json", 0);
    for text in ["a\n1\n\n4\n\n", "a\r\n1\r\n\r\n4"] {
        desk.write("new.csv", text);
        assert_eq!(desk.run("predict m.json new.csv", 0).0, "y\n2.0\n\"\"\n8.0\n");
    }
}

#[test]
fn several_targets_are_exported_under_distinct_names() {
    let desk = Desk::with(table("a,b,y z,y_z", |a, b| format!("{},{}", a + b, a * b)));
    desk.run("fit t.csv --target y~z,y_z --output m.json", 0);
    let code = desk.run("export m.json --to rust", 0).0;
    assert!(code.contains("fn y_z(") && code.contains("// y_z_ is the column \"y_z\""), "{code}");
    assert_eq!(desk.run("export m.json --to text --target y_z", 0).0, "a*b\n");
}

#[test]
fn a_name_with_a_comma_can_be_chosen() {
    let desk = Desk::with(table("a,b,\"rate, 1/s\"", |a, b| (a / b).to_string()));
    assert_eq!(desk.best("--target rate,~1/s --inputs a,b"), "a/b");
}
