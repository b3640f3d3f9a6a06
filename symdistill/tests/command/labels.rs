//! Columns of labels: classes as the target, and groups that share a law.

use serde_json::json;

use crate::desk::{Desk, table};

fn kinds(labels: [&str; 3]) -> Desk {
    Desk::with(table("a,b,kind", |a, _| labels[usize::from(a > 1.6) + usize::from(a > 3.4)].into()))
}

#[test]
fn words_are_classes_in_the_output_the_report_and_predictions() {
    let desk = kinds(["<low>", "=mid", "top"]);
    let (out, _) =
        desk.run("fit t.csv --target kind --rounds 1 --output m.json --report r.html", 0);
    assert!(out.contains("On the fitted rows, 100.0% get the right class."), "{out}");
    let page = desk.read("r.html");
    assert!(
        page.contains("The boundary") && page.contains("&lt;low&gt;") && !page.contains("<low>")
    );

    let classes = &desk.json("--target kind --rounds 1")["classes"];
    assert_eq!(classes["confusion"], json!([[6, 0, 0], [0, 7, 0], [0, 0, 7]]));

    desk.write("new.csv", "a,b\n0.5,1\n2.5,1\n4.5,1\n,1\n");
    let (out, _) = desk.run("predict m.json new.csv", 0);
    assert!(out.starts_with("kind,P(<low>),P(=mid),P(top)\n"), "{out}");
    let first_cells = Vec::from_iter(out.lines().skip(1).filter_map(|line| line.split(',').next()));
    assert_eq!(first_cells, ["<low>", "'=mid", "top", ""]);
}

#[test]
fn numbers_are_classes_only_on_request() {
    let desk = kinds(["7", "-1", "2"]);
    assert!(desk.json("--target kind --rounds 1")["classes"].is_null());
    let classes = &desk.json("--target kind --classes --rounds 1 --validate 0.2")["classes"];
    assert_eq!(classes["labels"], json!(["-1", "2", "7"]));
    assert!(classes["accuracy"] == 1.0 && classes["held_out_accuracy"].is_number());
}

#[test]
fn what_cannot_take_classes_says_so() {
    let desk = kinds(["low", "mid", "top"]);
    for (command, cause) in [
        ("fit t.csv --target kind --teacher forest", "only the search"),
        ("sparse t.csv --target kind", "only the search"),
        ("fit t.csv --target kind --loss huber", "does not suit classes"),
        ("fit t.csv --target kind,b --classes", "a single target"),
    ] {
        let (_, error) = desk.run(command, 2);
        assert!(error.contains(cause), "{command}: {error}");
    }
}

#[test]
fn a_slip_in_a_column_of_numbers_does_not_make_classes() {
    let desk =
        Desk::with(table(
            "a,b,y",
            |a, b| if a == 2.0 { "oops".into() } else { (a * b).to_string() },
        ));
    assert!(desk.run("fit t.csv --target y --rounds 1", 2).1.contains("oops"));
}

#[test]
fn groups_get_one_formula_a_table_and_their_mean_for_a_new_label() {
    let row = |row: u32| {
        let (x, (label, size)) =
            (f64::from(row / 3 + 1), [("p", 3.1), ("q", 7.7), ("r", 12.3)][row as usize % 3]);
        format!("{x},{label},{}\n", size * x / (2.7 + x) + 0.02 * f64::from(row.pow(3)).sin())
    };
    let desk = Desk::with(format!("x,lab,y\n{}", String::from_iter((0..45).map(row))));
    let options = "--target y --by lab --rounds 2";
    let (out, _) = desk.run(&format!("fit t.csv {options} --output m.json --report r.html"), 0);
    assert!(out.contains("y = Vmax[lab]*x/(Km + x)\n") && out.contains("Km = 2."), "{out}");
    assert!(out.lines().any(|line| line.starts_with("  q ") && line.contains(" 7.")), "{out}");
    assert!(desk.read("r.html").contains("<th>Vmax (95%)</th>"));
    assert_eq!(desk.json(options)["outputs"][0]["best"]["groups"].as_object().unwrap().len(), 3);

    desk.write("new.csv", "x,lab\n2.7,r\n2.7,s\n");
    let (out, notes) = desk.run("predict m.json new.csv", 0);
    let cells = Vec::from_iter(out.lines().skip(1).map(|line| line.parse::<f64>().unwrap()));
    assert!((cells[0] - 6.15).abs() < 0.05 && (cells[1] - 3.85).abs() < 0.05, "{out}");
    assert!(notes.contains("first row 2, and get the mean of the groups"), "{notes}");
}

#[test]
fn labels_that_a_formula_uses_cannot_be_held_out() {
    let row = |row: u32| format!("{},{row},{}\n", row % 4, row * (1 + row % 4));
    let desk = Desk::with(String::from("site,x,y\n") + &String::from_iter((0..40).map(row)));
    for role in ["--by", "--category"] {
        let arguments = format!("fit t.csv --target y {role} site --validate 0.25 --group site");
        assert!(desk.run(&arguments, 2).1.contains("no value for one that is held out"));
    }
}

#[test]
fn a_few_recurring_doses_or_ranges_are_classes() {
    for labels in [["10 mg", "20 mg", "40 mg"], ["18-25", "26-40", "41-65"]] {
        let classes = &kinds(labels).json("--target kind --rounds 1")["classes"];
        assert_eq!(classes["labels"], json!(labels));
    }
}

#[test]
fn exports_of_classes_are_of_their_probabilities() {
    let desk = Desk::with("");
    desk.write("m.json", std::fs::read("../tests/files/classes-v2.json").unwrap());
    let names = ["sepal_length", "sepal_width", "petal_length", "petal_width"];
    let at = |length: f64, options: &str| {
        let out = desk.run(&format!("export m.json --to text {options}"), 0).0;
        let parse = |line| symdistill::Expr::parse(line, &names).unwrap();
        Vec::from_iter(out.lines().map(|line| parse(line).evaluate(&[6.0, 3.0, length, 1.7])))
    };
    let slopes = at(3.0, "--derivative petal_length");
    let chords = at(3.001, "--digits 17").into_iter().zip(at(2.999, "--digits 17"));
    assert_eq!(slopes.len(), 3);
    for (slope, (after, before)) in slopes.iter().zip(chords) {
        assert!(((after - before) / 0.002 / slope - 1.0).abs() < 1e-4, "{slope}");
    }
    assert_eq!(at(3.0, "--target P(virginica)"), at(3.0, "--digits 17")[2..]);
}

#[test]
fn a_class_that_is_all_held_out_gets_a_note() {
    let options = "--target kind --rounds 1 --validate 0.4 --split last";
    let (out, notes) = kinds(["low", "mid", "top"]).run(&format!("fit t.csv {options}"), 0);
    assert!(notes.contains("\"top\" is held out") && out.contains("\n  top "), "{notes}{out}");
}

#[test]
fn a_number_that_rows_are_held_out_by_stays_an_input() {
    let desk = Desk::with(crate::desk::product());
    assert_eq!(desk.best("--target y --validate 0.2 --group b"), "2*a*b");
}

#[test]
fn a_formula_too_long_for_a_spreadsheet_is_refused() {
    let row = |row: u32| format!("site {},{row},{}\n", row % 180, f64::from(row + 1).sqrt());
    let desk = Desk::with(String::from("g,x,y\n") + &String::from_iter((0..360).map(row)));
    desk.run("fit t.csv --target y --formula a[g]*x --output m.json", 0);
    let (out, message) = desk.run("export m.json --to excel", 2);
    assert!(out.is_empty() && message.contains("at most 8192"), "{message}");
}
