//! The contract of `fit`, `predict` and `export`.

use crate::desk::{Desk, noisy, product, table};

#[test]
fn the_planets_give_keplers_third_law() {
    let desk = Desk::with(include_str!("../../../examples/data/planets.csv"));
    let (out, notes) = desk.run("fit t.csv --target period", 0);
    assert!(out.contains("\nperiod = 365.18*distance^(3/2)\n"), "{out}");
    assert!(notes.contains("\"planet\" is not one of numbers"));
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
        ("c", "double predict_y(double N, double E) {\n    return N + E;\n}"),
        ("excel", "=A2 + B2\n"),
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
fn latex_is_rounded_as_the_screen_is() {
    let desk = Desk::with(table("a,b,y", |_, b| (1.234567891 * b).to_string()));
    assert!(desk.run("fit t.csv --target y --output m.json", 0).0.contains("y = 1.2346*b"));
    for (option, expected) in [("", "1.2346"), (" --digits 8", "1.2345679")] {
        let latex = desk.run(&format!("export m.json --to latex{option}"), 0).0;
        assert_eq!(latex, format!("y = {expected} \\, b\n"));
    }
    assert!(desk.run("export m.json --to excel", 0).1.contains("takes \"b\" in B2"));
}

#[test]
fn export_gives_derivatives() {
    let desk = Desk::with(table("a,b,y", |a, b| (a + 1.5 * a * a * b).to_string()));
    desk.run("fit t.csv --target y --derive r=a^2*b --formula a+3/2*r --output m.json", 0);
    let export = |options: &str| desk.run(&format!("export m.json --to {options}"), 0).0;
    assert_eq!(export("text --derivative a"), "3*a*b + 1\n");
    assert_eq!(export("text --derivative a --derivative b"), "3*a\n");
    assert!(export("rust --derivative a").contains("pub fn dy_da(a: f64, b: f64)"));
    assert!(desk.run("export m.json --to text --derivative c", 2).1.contains("no input \"c\""));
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
fn bad_input_exits_with_2_and_names_the_cause() {
    let good = product();
    for (table, options, cause) in [
        ("", "", "the table is empty"),
        ("a,y\n", "", "at least 2 rows, and the data has 0"),
        ("a,y\n1,2\n", "", "at least 2 rows, and the data has 1"),
        ("a,y,w\n1,2,0\n2,3,0\n", " --weights w", "0 row(s) have a weight above 0"),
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

#[test]
fn export_keeps_the_digits_that_the_fit_needs() {
    let desk = Desk::with("");
    for (equation, expected) in [
        ("365.0412*x^1.50123 + 2.71828*z", "365.0*x^1.5 + 2.72*z"),
        ("1.23456*x/(x + 2.34567)", "1.23*x/(x + 2.35)"),
        ("1.0000001*x - x", "1.0000001*x - x"),
        ("1.0000001*x + z - x", "1.0000001*x + z - x"),
        ("1.00012^x", "1.00012^x"),
        ("5.4321*exp(-0.00111*(x - 1700000123.0))", "5.43*exp(-0.00111*(x - 1700000123.0))"),
    ] {
        let member = serde_json::json!({"equation": equation, "complexity": 9, "loss": 0.0, "description_length": 0.0});
        let model = serde_json::json!({
            "format": "symdistill-model", "version": 1, "inputs": ["x", "z"], "operators": [],
            "outputs": [{"name": "y", "floor": 0.0, "chosen": 9, "front": [member]}],
        });
        desk.write("m.json", model.to_string());
        let (out, notes) = desk.run("export m.json --to text --digits 3", 0);
        assert_eq!(out.trim(), expected);
        assert_eq!(notes.contains("keeps more than 3 digit(s)"), expected.contains("000"));
    }
}

#[test]
fn a_rounded_polynomial_in_years_still_fits() {
    let law = |year: f64| 4.0 + 0.371 * (year - 2000.0) + 0.0213 * (year - 2000.0).powi(2);
    let rows =
        (2000..2030).map(f64::from).map(|t| format!("{t},{}\n", law(t) + 0.01 * (t * t).sin()));
    let desk = Desk::with(format!("t,y\n{}", String::from_iter(rows)));
    for method in ["sparse t.csv", "fit t.csv --formula a+b*t+c*t^2"] {
        desk.run(&format!("{method} --target y --output m.json"), 0);
        let text = desk.run("export m.json --to text --digits 3", 0).0;
        let value = symdistill::Expr::parse(text.trim(), &["t"]).unwrap().evaluate(&[2015.0]);
        assert!((value - law(2015.0)).abs() < 0.5, "{text}");
    }
}

#[test]
fn a_file_gives_the_settings_and_options_override_it() {
    let desk = Desk::with(noisy());
    desk.write("s.toml", "seed = 4\nrounds = 2\n[grammar]\noperators = ['+', '*']\nmax-size = 9\n[evolution]\nislands = 3\n");
    let flags = "--target y --seed 4 --rounds 2 --operators +,* --islands 3";
    for (more, size) in [("", 9), (" --max-size 3", 3)] {
        let from_file = desk.json(&format!("--target y --config s.toml{more}"));
        assert_eq!(
            from_file["outputs"],
            desk.json(&format!("{flags} --max-size {size}"))["outputs"]
        );
    }
    desk.write("s.toml", "seed = 4\n[evolution]\nisland = 3\n");
    let message = desk.run("fit t.csv --target y --config s.toml", 2).1;
    assert!(message.contains("s.toml: line 3: unknown field `island`"), "{message}");
}

#[test]
fn the_settings_in_the_manual_are_read() {
    let page = include_str!("../../../docs/settings.md");
    let desk = Desk::with(table("t,b,y", |t, _| (2.5 * t.sin()).to_string()));
    desk.write("s.toml", page.split_once("```toml").unwrap().1.split_once("```").unwrap().0);
    assert_eq!(desk.best("--target y --config s.toml --rounds 5"), "2.5*sin(t)");
}
