//! `dynamics` and `simulate`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::desk::Desk;

fn json(desk: &Desk, options: &str) -> Value {
    serde_json::from_str(&desk.run(&format!("dynamics t.csv --json {options}"), 0).0).unwrap()
}

/// The last row of a simulation.
fn end(desk: &Desk, options: &str) -> Vec<f64> {
    let (out, _) = desk.run(&format!("simulate m.json {options}"), 0);
    out.lines().last().unwrap().split(',').map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn the_pelts_allow_lotka_and_volterras_equations() {
    let desk = Desk::with(include_str!("../../../examples/data/pelts.csv"));
    let result = json(&desk, "--time year --rounds 1 --report r.html");
    let forms = |output: &Value| {
        let members =
            [&output["best"]].into_iter().chain(output["alternatives"].as_array().unwrap());
        Vec::from_iter(members.map(|member| member["form"].as_str().unwrap().to_owned()))
    };
    let mut systems = forms(&result["outputs"][0]).into_iter().zip(forms(&result["outputs"][1]));
    assert!(
        systems.any(|(a, b)| a == "hare*(c1 - c2*lynx)" && b == "lynx*(c3*hare - c4)"),
        "{result}"
    );
    let page = desk.read("r.html");
    assert!(
        ["hare in time", "lynx in time", "Phase portrait"].iter().all(|own| page.contains(own))
    );
    assert!(page.matches("<circle").count() >= 3 * 21);
}

#[test]
fn dated_runs_are_fitted_saved_and_simulated() {
    let row = |(run, start, hour): (&str, f64, u32)| {
        let level = start * (-0.25 * f64::from(hour)).exp();
        format!(
            "{run},2024-03-01 {hour:02}:00,{}\n",
            if hour == 4 { String::new() } else { level.to_string() }
        )
    };
    let rows = (0..12).rev().flat_map(|hour| [("a", 8.0, hour), ("b", 3.0, hour)]).map(row);
    let desk = Desk::with(format!("batch,when,level\n{}", String::from_iter(rows)));
    let (out, notes) = desk.run("dynamics t.csv --time when --run batch --output m.json", 0);
    assert!(notes.contains("hours since 2024-03-01"), "{notes}");
    assert!(
        out.contains("\ndlevel/dwhen = -0.25*level\n")
            || out.contains("\ndlevel/dwhen = -level/4\n"),
        "{out}"
    );
    assert!(out.contains("The run \"b\" starts from when = 0, level = 3."), "{out}");

    let last = end(&desk, "--from when=2,level=5 --to 6 --step 0.7");
    assert!(last[0] == 6.0 && (last[1] - 5.0 / 1f64.exp()).abs() < 1e-5, "{last:?}");
    desk.write("new.csv", "level\n2\n");
    let rate: f64 =
        desk.run("predict m.json new.csv", 0).0.lines().last().unwrap().parse().unwrap();
    assert!((rate + 0.5).abs() < 1e-5);
}

#[test]
fn a_given_formula_takes_the_other_columns_that_it_names_as_inputs() {
    let row = |row: u32| {
        let t = f64::from(row) / 4.0;
        format!("{t},{},{},7\n", 3.0 * t * t * t / 6.0, t)
    };
    let desk = Desk::with(format!("t,x,push,idle\n{}", String::from_iter((0..20).map(row))));
    let result = json(&desk, "--time t --order 2 --formula x''=k*push --output m.json");
    let constant = &result["outputs"][0]["best"]["constants"][0];
    assert!(constant["name"] == "k" && (constant["value"].as_f64().unwrap() - 3.0).abs() < 1e-5);
    assert!((end(&desk, "--from x=0,x_dot=1,push=2 --to 2")[1] - 14.0).abs() < 1e-4);
    assert!((end(&desk, "--from x=0,x_dot=0 --inputs t.csv --to 2")[1] - 4.0).abs() < 1e-4);
    let (code, _) = desk.run("export m.json --to numpy", 0);
    assert!(code.ends_with("    return [state[1], d2x_dt2(inputs[0](t))]\n"), "{code}");
}

#[test]
fn bad_input_names_its_cause() {
    let rows =
        (0..10).map(|row| format!("{},{}\n", f64::from(row) / 20.0, 20.0 / f64::from(20 - row)));
    let desk = Desk::with(format!("t,x\n{}", String::from_iter(rows)));
    desk.run("dynamics t.csv --time t --formula x=x^2 --output m.json", 0);
    desk.write("twice.csv", "t,x\n0,1\n1,2\n2,3\n1,4\n");
    desk.write("short.csv", "t,x,run\n0,1,a\n1,2,a\n2,3,a\n0,4,b\n");
    desk.run("fit t.csv --target x --formula a*t --output plain.json", 0);
    for (command, cause) in [
        ("dynamics twice.csv --time t", "rows 2 and 4 both have the time 1"),
        ("dynamics short.csv --time t --run run", "1 row(s) of the run \"b\""),
        ("dynamics t.csv --time t --states t", "more than one role"),
        ("dynamics t.csv --time t --loss huber", "a loss other than learned or squared"),
        ("simulate m.json --from x=2 --to 3", "blows up at the time 0.5,"),
        ("simulate m.json --from y=2 --to 3", "no state or input \"y\""),
        ("simulate m.json --from x=2 --to 0.1 --step 0", "--step"),
        ("simulate plain.json --from x=2 --to 3", "\"x\" is not a rate"),
    ] {
        let (_, error) = desk.run(command, 2);
        assert!(error.contains(cause), "{command}: {error}");
    }
}

#[test]
fn a_saved_system_gives_what_the_search_picks_by_the_same_rule() {
    let desk = Desk::with(include_str!("../../../examples/data/pelts.csv"));
    let search = "dynamics t.csv --time year --rounds 0";
    desk.run(&format!("{search} --output m.json"), 0);
    let mut systems = BTreeSet::new();
    for rule in ["2", "5", "12", "14", "accuracy", "length"] {
        desk.run(&format!("{search} --pick {rule} --output picked.json"), 0);
        let (picked, _) = desk.run("export picked.json --to sympy", 0);
        for file in ["m.json", "picked.json"] {
            assert_eq!(desk.run(&format!("export {file} --to sympy --pick {rule}"), 0).0, picked);
        }
        systems.insert(picked);
    }
    assert!(systems.len() >= 3, "{systems:?}");

    let (_, error) = desk.run(&format!("{search} --pick held-out"), 2);
    assert!(error.contains("held"), "{error}");
}

/// The value of a constant of the first rate.
fn constant(fitted: &Value, name: &str) -> f64 {
    let all = fitted["outputs"][0]["best"]["constants"].as_array().unwrap();
    all.iter().find(|own| own["name"] == name || own["symbol"] == name).unwrap()["value"]
        .as_f64()
        .unwrap()
}

#[test]
fn an_input_that_keeps_its_value_is_held_between_rows() {
    let desk = Desk::with(include_str!("../files/held.csv"));
    let fitted = json(&desk, "--time t --formula T=(k*u+room-T)/tau");
    assert!((constant(&fitted, "tau") - 50.0).abs() < 0.3 && fitted["outputs"][0]["drift"] == 0.0);
}

#[test]
fn an_angle_that_wraps_is_unwrapped_with_a_note() {
    let desk = Desk::with(include_str!("../files/wrapped.csv"));
    let options = "--time t --order 2 --formula a=-g*sin(a)-b*a_dot";
    assert!((constant(&json(&desk, options), "g") - 6.3).abs() < 0.01);
    assert!(desk.run(&format!("dynamics t.csv {options}"), 0).0.contains("was unwrapped"));
}

#[test]
fn a_dead_time_is_fitted_or_found_and_then_saved_and_replayed() {
    let desk = Desk::with(include_str!("../files/heater.csv"));
    let given = json(&desk, "--time t --formula T=(k*u(t-lag)+room-T)/tau");
    assert!(
        (constant(&given, "lag") - 15.0).abs() < 0.15
            && (constant(&given, "tau") - 50.0).abs() < 0.3
    );
    let found = json(&desk, "--time t --inputs u --rounds 0 --output m.json --report r.html");
    assert!(
        (constant(&found, "lag") - 15.0).abs() < 0.15 && found["outputs"][0]["verdict"] == "law"
    );
    assert!(
        desk.read("r.html").contains("Errors of T")
            && desk.read("r.html").contains("The input u(t - 1")
    );

    let (out, notes) = desk.run("simulate m.json --record t.csv --interval 0.95", 0);
    assert!(out.starts_with("t,T,T_low,T_high\n0.0,2") && out.lines().count() == 301, "{out}");
    assert!(notes.contains("300 values of \"T\"") && notes.contains("error is 0.15"), "{notes}");
    assert!((end(&desk, "--from T=21,u=10 --to 1000")[1] - 27.0).abs() < 0.1);
    desk.write("first.csv", "t,u,T\n0,0,21\n10,0,\n20,60,\n30,60,\n85,60,\n");
    // One time constant after the step has arrived, 1 − 1/e of its 36 degrees.
    assert!((end(&desk, "--record first.csv")[1] - 43.76).abs() < 0.1);
    desk.write("none.csv", "t,u\n0,0\n10,5\n");
    assert!(
        desk.run("simulate m.json --record none.csv", 2)
            .1
            .contains("\"T\" needs a finite starting value")
    );
}

#[test]
fn a_start_needs_its_time_where_the_first_row_is_soon_after_0() {
    let desk = Desk::with("t,c\n1,5\n2,2.5\n3,1.25\n4,0.625\n");
    let options = "--time t --formula c=-k*c --from c=10";
    assert!(desk.run(&format!("dynamics t.csv {options}"), 2).1.contains("add t=0, or t=1"));
    assert!((constant(&json(&desk, &format!("{options},t=0")), "k") - 2f64.ln()).abs() < 1e-5);
}
