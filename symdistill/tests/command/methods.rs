//! Each method, from its options to a model that predicts.

use serde_json::{Value, json};

use crate::desk::{Desk, noisy, table};

#[test]
fn sparse_regression_gives_what_the_library_does_and_says_when_it_is_empty() {
    let desk = Desk::with("x,y\n1,2\n2,4\n3,6\n");
    let sparse = |options: &str| {
        desk.run(
            &format!(
                "sparse t.csv --target y --degree 1 --no-intercept --alpha 1 --json {options}"
            ),
            0,
        )
    };
    for (options, expected) in
        [("--threshold 0.1 --no-refit", 28.0 / 15.0), ("--threshold 0.1 --output m.json", 2.0)]
    {
        let json: Value = serde_json::from_str(&sparse(options).0).unwrap();
        assert!(
            (json["outputs"][0]["best"]["constants"][0]["value"].as_f64().unwrap() - expected)
                .abs()
                < 1e-14
        );
    }
    let last = desk.run("predict m.json t.csv", 0).0.lines().last().unwrap().parse::<f64>();
    assert!((last.unwrap() - 6.0).abs() < 1e-13);
    assert!(sparse("--threshold 9").1.contains("is empty"));
}

#[test]
fn a_formula_says_which_names_were_which_and_reads_only_its_columns() {
    let desk = Desk::with(
        table("t,unused,y", |t, _| (3.0 * (-0.5 * t).exp() + 1.0).to_string())
            .replace(",8,", ",?,"),
    );
    let json = desk.json("--target y --formula a*exp(-b*t)+c --bound b=0,inf --start a=2");
    assert_eq!(
        (&json["names"]["inputs"], &json["names"]["constants"]),
        (&json!(["t"]), &json!(["a", "b", "c"]))
    );
    let (out, _) =
        desk.run("fit t.csv --target y --formula a*exp(-b*t)+c --unit t=s --unit y=kg", 0);
    assert!(
        out.contains("Inputs: t. Constants: a, b, c.") && out.contains("  b = 0.5 [1/s]\n"),
        "{out}"
    );
    assert!(
        desk.run("fit t.csv --target y --formula sine(t)", 2)
            .1
            .contains("\"sine\" is not an operator")
    );
}

#[test]
fn labels_derived_inputs_and_templates_reach_predict() {
    let desk = Desk::with(table("a,b,site,y", |a, b| {
        format!(
            "{},{}",
            if b > 5.0 { "hill" } else { "vale" },
            (a + b) * if b > 5.0 { 1.5 } else { 4.0 }
        )
    }));
    desk.run(
        "fit t.csv --target y --derive s=a+b --template k[site]*f(s) --rounds 9 --output m.json",
        0,
    );
    desk.write("new.csv", "site,b,a\nvale,1,1\nmoor,1,1\n");
    let out = desk.run("predict m.json new.csv", 0).0;
    let lines = Vec::from_iter(out.lines());
    assert!((lines[1].parse::<f64>().unwrap() - 8.0).abs() < 1e-9 && lines[2] == "\"\"", "{out}");
}

#[test]
fn guesses_and_required_inputs_reach_the_search() {
    let desk = Desk::with(table("a,b,y", |a, _| ((1.3 * a).sin().exp() / (2.7 + a)).to_string()));
    let bare = "--target y --init grow --rounds 0";
    assert_eq!(
        desk.json(&format!("{bare} --guess exp(sin(p*a))/(q+a) --output m.json"))["stop"],
        "exact"
    );
    assert_eq!(desk.json(&format!("{bare} --guesses-from m.json"))["stop"], "exact");
    assert_eq!(desk.json(bare)["stop"], "rounds");
    assert!(desk.best(&format!("{bare} --require b")).contains('b'));
}

#[test]
fn held_out_rows_are_shown_and_picked_by() {
    let desk = Desk::with(noisy());
    for split in ["--split random", "--split last", "--group b"] {
        let json =
            desk.json(&format!("--target y --rounds 1 --validate 0.3 {split} --pick held-out"));
        let losses = json["outputs"][0]["front"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|m| m["held_out_loss"].as_f64());
        assert_eq!(losses.reduce(f64::min), json["outputs"][0]["best"]["held_out_loss"].as_f64());
    }
    assert!(
        desk.run("fit t.csv --target y --pick held-out", 2).1.contains("no rows were held out")
    );
}

#[test]
fn a_forest_says_which_rows_went_by_their_place_in_the_table() {
    let row = |row: u32| {
        format!(
            "{},{}\n",
            if row == 3 { "NA".to_owned() } else { row.to_string() },
            if row == 40 { 900 } else { 2 * row }
        )
    };
    let desk = Desk::with(format!("x,y\n{}", String::from_iter((1..=100).map(row))));
    let (out, _) = desk.run("fit t.csv --target y --teacher forest --trees 10 --rounds 1", 0);
    for expected in [
        "Removed 1 of 99 rows",
        "row 40: the target is 9.0000e2",
        "held-out R² of 0.99",
        "vs teacher",
        "y = 2*x\n",
    ] {
        assert!(out.contains(expected), "{out}");
    }
}

#[test]
fn a_forest_takes_only_the_rows_that_it_has_time_for() {
    let row =
        |row: u32| format!("{row},{}\n", if row.is_multiple_of(200) { 900_000 } else { 2 * row });
    let desk = Desk::with(format!("x,y\n{}", String::from_iter((1..=50_000).map(row))));
    let forest = "--target y --teacher forest --trees 5";
    let hurried = desk.json(&format!("{forest} --max-seconds 0.001 --report r.html"));
    assert_eq!(hurried["forest"]["rows"], 250);
    assert!(desk.read("r.html").contains("--teacher-rows 250"));

    let sampled = desk.json(&format!("{forest} --teacher-rows 1000 --rounds 1"));
    let removed = sampled["forest"]["removed"].as_array().unwrap();
    assert!(
        !removed.is_empty() && removed.iter().all(|own| own["row"].as_u64().unwrap() % 200 == 0)
    );
    assert!(sampled["forest"]["rows"] == 1000 && sampled["outputs"][0]["best"]["text"] == "2*x");
}

#[test]
fn the_command_in_a_report_repeats_a_run_that_the_clock_stopped() {
    let desk = Desk::with(noisy());
    desk.run("fit t.csv --target y --max-seconds 0.2 --seed 5 --loss abs(prediction-y) --report r.html --output m.json", 0);
    let (page, model) = (desk.read("r.html"), desk.read("m.json"));
    let command = page.split_once("<dd>symdistill ").unwrap().1.split_once("</dd>").unwrap().0;
    assert!(!command.contains("--max-seconds") && page.contains("<math") && !page.contains("src="));
    desk.run(&command.replace('\'', ""), 0);
    assert_eq!(desk.read("m.json"), model);
}

#[test]
fn sparse_regression_that_has_no_time_fits_a_sample_and_says_how_to_repeat_that() {
    let row = |row: u32| format!("{row},{}\n", 3.0 + 0.5 * f64::from(row));
    let desk = Desk::with(String::from("x,y\n") + &String::from_iter((0..5000).map(row)));
    let sparse = |options: &str| desk.run(&format!("sparse t.csv --target y {options}"), 0).0;
    let hurried = sparse("--max-seconds 0 --report r.html");
    assert!(hurried.contains("a sample of the 5000 rows (--sample 4096)"), "{hurried}");
    assert!(hurried.contains("y = 3.0 + 0.5*x"), "{hurried}");
    assert!(desk.read("r.html").contains("--report r.html --sample 4096<"));
    assert!(!sparse("--max-seconds 1000").contains("sample"));
}

/// SciPy's `least_squares` on both columns gives R = 220.34 and tau = 0.00099977.
#[test]
fn two_targets_share_their_constants() {
    let desk = Desk::with(include_str!("../files/impedance.csv"));
    let formulas = "--formula re=R/(1+(w*tau)^2) --formula im=R*w*tau/(1+(w*tau)^2)";
    let (out, _) = desk.run(&format!("fit t.csv --target re,im {formulas} --output m.json"), 0);
    assert_eq!(out.matches("R = 220.34 ± 0.8").count(), 2, "{out}");
    assert_eq!(out.matches("tau = 0.001 ± 1.2e-5").count(), 2, "{out}");

    // At w·tau = 1, both parts are R/2.
    desk.write("new.csv", "w\n1000.23\n");
    let (out, _) = desk.run("predict m.json new.csv", 0);
    let parts = out.lines().last().unwrap().split(',').map(|cell| cell.parse::<f64>().unwrap());
    assert_eq!(parts.filter(|part| (part - 110.17).abs() < 0.01).count(), 2, "{out}");

    let (_, error) = desk.run("fit t.csv --target re,im --formula re=R*w --formula w=R", 2);
    assert!(error.contains("\"w\" is not a target"), "{error}");
}

#[test]
fn jointly_fitted_targets_keep_their_own_noise_and_verdict() {
    let row = |row: u32| {
        let (x, wobble) =
            (0.1 * f64::from(row), |step: u32| f64::from(row * row * step % 41) / 20.0 - 1.0);
        let (site, decay) = (row % 2, (-0.7 * x).exp());
        let a = f64::from(3 + site) * decay + 0.02 * wobble(7);
        format!("{x},{a},{},s{site},1\n", 1e6 * (1.0 - decay) + 5e4 * wobble(11))
    };
    let desk = Desk::with(format!("x,a,b,site,w\n{}", String::from_iter((0..60).map(row))));
    let outputs = |options: &str| {
        let line = format!("fit t.csv --json --target a,b --formula a=A[site]*exp(-k*x) {options}");
        serde_json::from_str::<serde_json::Value>(&desk.run(&line, 0).0).unwrap()["outputs"].take()
    };
    for option in ["--seed 0", "--weights w", "--loss squared", "--loss huber", "--sigma 0.012"] {
        let outputs = outputs(&format!("--formula b=B*(1-exp(-k*x)) {option}"));
        let rate = &outputs[0]["best"]["constants"][2];
        let [value, error] = ["value", "error"].map(|key| rate[key].as_f64().unwrap());
        assert!(
            (value - 0.7).abs() < 0.006 && (0.0005..0.004).contains(&error),
            "{option}: {rate}"
        );
    }
    let outputs = outputs("--formula b=B*x");
    assert_eq!([&outputs[0]["verdict"], &outputs[1]["verdict"]], ["law", "approximation"]);
}
