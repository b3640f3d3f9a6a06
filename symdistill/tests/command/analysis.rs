//! Standard curves, rivals, quantities, limits and figures.

use serde_json::Value;

use crate::desk::Desk;

fn output(desk: &Desk, options: &str) -> Value {
    let (out, _) = desk.run(&format!("fit t.csv --json {options}"), 0);
    serde_json::from_str::<Value>(&out).unwrap()["outputs"][0].take()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, share: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < share, "{found} for {expected}");
}

/// The ends are where SciPy's `brentq` finds the profiled sum of squares at its F quantile.
#[test]
fn a_saturation_that_is_never_reached_has_a_lopsided_interval() {
    let desk = Desk::with(include_str!("../files/saturation.csv"));
    let fitted = output(&desk, "--target v --formula michaelis_menten --quantity twice=2*Km");
    let (constant, twice) = (&fitted["best"]["constants"][1], &fitted["best"]["quantities"][0]);
    assert_eq!([&constant["name"], &twice["name"]], ["Km", "twice"]);
    for (end, expected) in [12.61, 4226.0].into_iter().enumerate() {
        assert_near(&constant["interval"][end], expected, 0.005);
        assert_near(&twice["interval"][end], 2.0 * expected, 0.005);
    }
    assert_eq!(fitted["goodness"]["degrees_of_freedom"], 6);
    let (out, _) = desk.run("fit t.csv --target v --formula michaelis_menten", 0);
    assert!(out.contains("(95%: 12.6 to 42") && out.contains("Vmax and Km (0.999)"), "{out}");
}

/// The values are those of SciPy's `odr`.
#[test]
fn error_bars_on_an_input_give_the_orthogonal_slope() {
    let desk = Desk::with(include_str!("../files/xy.csv"));
    for form in ["--formula a*x+b", "--rounds 2"] {
        let best = &output(&desk, &format!("--target y --sigma sy --sigma x=sx {form}"))["best"];
        let is_given = form.contains("formula");
        assert_near(&best["constants"][0]["value"], 1.9712, if is_given { 1e-3 } else { 0.12 });
    }
    let (_, error) = desk.run("fit t.csv --target y --formula a*x+b --sigma x=sx", 2);
    assert!(error.contains("a target that has no error bars"), "{error}");
}

#[test]
fn cells_with_a_sign_are_limits() {
    let desk = Desk::with(include_str!("../files/censored.csv"));
    let line = "fit t.csv --target c --formula A*exp(-k*t) --plot c.svg";
    let (out, notes) = desk.run(line, 0);
    assert!(
        notes.contains("22 value(s) of the target are limits") && out.contains("k = 0.3"),
        "{out}"
    );
    assert!(desk.read("c.svg").starts_with("<svg") && desk.read("c.svg").contains("limits"));

    let typed = include_str!("../files/censored.csv")
        .replace(',', ";")
        .replace('.', ",")
        .replace('<', "< ");
    desk.write("t.csv", typed);
    assert_eq!(
        desk.run(line, 0).0.lines().skip(2).collect::<Vec<_>>(),
        out.lines().skip(2).collect::<Vec<_>>()
    );
    assert!(desk.run("sparse t.csv --target c", 2).1.contains("limits such as"));
}

#[test]
fn rivals_are_weighed_beside_the_pick() {
    let desk = Desk::with(include_str!("../../../examples/data/boyle.csv"));
    let rivals = "--rival pick --rival power --rival decay=A*exp(-k*volume)";
    let fitted = output(&desk, &format!("--target pressure --rounds 2 {rivals}"));
    let rivals = fitted["rivals"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(rivals.iter().map(|rival| &rival["name"])),
        ["pick", "power", "decay"]
    );
    assert_near(&rivals[0]["weight"], 1.0, 0.02);
    assert_eq!(
        [&rivals[1]["nested"]["name"], &fitted["standard_curve"]["name"]],
        ["pick", "reciprocal"]
    );

    let (_, error) = desk.run("fit t.csv --target pressure --rival powre", 2);
    assert!(error.contains("not among the standard curves"), "{error}");
    let (out, error) =
        desk.run("fit t.csv --target pressure --rounds 1 --quantity q=1/k --output m.json", 2);
    assert!(out.contains("1408.1/volume") && error.contains("no constant \"k\""), "{error}");

    desk.write("new.csv", "pressure\n70.405\n");
    let (out, _) = desk.run("predict m.json new.csv --solve volume --interval 0.95", 0);
    let cells = Vec::from_iter(
        out.lines().last().unwrap().split(',').map(|cell| cell.parse::<f64>().unwrap()),
    );
    assert!((cells[0] - 20.0).abs() < 1e-3 && cells[1] < 19.95 && cells[2] > 20.05, "{out}");
}
