//! Made-up files in the layouts that instruments and agencies write.

use crate::desk::Desk;

fn desk(name: &str) -> Desk {
    Desk::with(std::fs::read(format!("tests/files/instruments/{name}")).unwrap())
}

#[test]
fn their_constants_are_those_of_the_bare_numbers() {
    for (name, options, place, expected) in [
        ("logger.dat", "--target Flux_Avg --formula a*exp(b*AirT_Avg)", 1, 0.06990),
        ("rc.lvm", "--target Voltage --formula a*exp(-X_Value/tau)", 1, 0.08306),
        ("plate.csv", "--target A1 --formula lo+K/(1+exp(-r*(Time-t0)))", 2, 0.3509),
    ] {
        let value = &desk(name).json(options)["outputs"][0]["best"]["constants"][place]["value"];
        assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 3e-4, "{name}: {value}");
    }
}

#[test]
fn a_closing_line_is_left_out() {
    let notes = desk("spectrum.txt").run("fit t.csv --target c2 --formula a*c1", 0).1;
    assert!(notes.contains("below the data is left out, from \">>>>>End"), "{notes}");
}

#[test]
fn a_heading_over_two_lines_of_comment_is_not_guessed_at() {
    let message = desk("station.txt").run("fit t.csv --target average", 2).1;
    assert!(message.contains("there is no column \"average\""), "{message}");
}
