//! What the command says of the noise, and its intervals.

use crate::desk::Desk;

/// A line with noise of about 0.07, a missing value in row 3 and a slip of the point in row 12.
fn slipped() -> Desk {
    let row = |x: u32| {
        let y = 2.7 * f64::from(x) + 5.3 + 0.1 * f64::from(x * x * x).sin();
        if x == 3 {
            "3,\n".to_owned()
        } else {
            format!("{x},{}\n", if x == 12 { 10.0 * y } else { y })
        }
    };
    Desk::with(format!("x,y\n{}", String::from_iter((1..=30).map(row))))
}

#[test]
fn stray_rows_are_named_by_their_place_in_the_table() {
    let desk = slipped();
    let (out, _) = desk.run("fit t.csv --target y --rounds 3 --report r.html", 0);
    for expected in [
        "  y = slope*x + intercept\n",
        "  slope = 2.",
        "(95%: ",
        "R² is 0.9999",
        "The noise is even.",
        "1 stray row(s) are set aside: 12.",
    ] {
        assert!(out.contains(expected), "{out}");
    }
    let page = desk.read("r.html");
    assert!(
        ["set aside: 12.", "95% of new rows", "slope*x + intercept"]
            .iter()
            .all(|own| page.contains(own))
    );
    assert_eq!(
        desk.json("--target y --rounds 3")["outputs"][0]["stray_rows"],
        serde_json::json!([12])
    );
    assert!(!desk.run("fit t.csv --target y --rounds 3 --loss squared", 0).0.contains("stray"));
}

#[test]
fn predict_gives_intervals_and_notes_rows_beyond_the_data() {
    let desk = slipped();
    desk.run("fit t.csv --target y --formula a*x+b --output m.json", 0);
    desk.write("new.csv", "x\n15\n300\n");
    let (out, notes) = desk.run("predict m.json new.csv --interval 0.95", 0);
    let rows = Vec::from_iter(
        out.lines()
            .skip(1)
            .map(|line| Vec::from_iter(line.split(',').map(|cell| cell.parse::<f64>().unwrap()))),
    );
    let widths = Vec::from_iter(rows.iter().map(|row| row[2] - row[1]));
    assert!(out.starts_with("y,y_low,y_high\n") && rows[0][1] < 45.8 && 45.8 < rows[0][2]);
    assert!((0.2..0.4).contains(&widths[0]) && widths[1] > 3.0 * widths[0], "{out}");
    assert!(notes.contains("1 row(s) lie outside the range that was fitted, first row 2 in \"x\""));

    assert!(desk.run("predict m.json new.csv --interval 95", 2).1.contains("between 0 and 1"));
    desk.run("fit t.csv --target y --formula a*x+b --loss absolute --output m.json", 0);
    assert!(desk.run("predict m.json new.csv --interval 0.9", 2).1.contains("has no intervals"));
}

/// The mean of four rows that are each good to 3 is good to 1.5, however well they agree.
#[test]
fn one_number_is_the_error_bar_of_every_row() {
    let desk = Desk::with("x,y\n1,10.1\n1,9.9\n1,10.2\n1,9.8\n");
    let json = desk.json("--target y --formula a*x --sigma 3");
    assert!(
        (json["outputs"][0]["best"]["constants"][0]["error"].as_f64().unwrap() - 1.5).abs() < 1e-9
    );
    assert!(
        desk.run("fit t.csv --target y --sigma -3", 2).1.contains("must be finite and above 0")
    );
}

#[test]
fn a_fit_without_a_minimum_says_so() {
    let desk = Desk::with("x,y\n1,1.1\n2,2.3\n3,3.9\n4,5.6\n5,7.5\n6,9.7\n");
    let options = "--target y --formula a*x/(b+x) --bound b=0,inf";
    assert_eq!(desk.json(options)["stop"], "unconverged");
    assert!(desk.run(&format!("fit t.csv {options}"), 0).0.contains("reached no minimum"));
}
