//! Laws of different kinds are recovered, in their own form, within a budget of rounds.

use std::ops::Range;

use integration_tests::{NAMES, Rows, assert_near, parse};
use symdistill::{Dataset, Expr, Grammar, Search, Stop};

fn size(expr: &Expr) -> usize {
    Grammar::default().complexity(expr).unwrap()
}

#[track_caller]
fn recovered(rows: &Rows, law: &str) -> Expr {
    let outcome = Search::new().max_rounds(150).run(&rows.data()).unwrap();
    let found = outcome.model.equation();
    assert_eq!(outcome.stop, Stop::Exact, "{law}: {found}");
    assert!(size(found.expr()) <= size(&parse(law)) + 2, "{law}: {found}");
    found.expr().clone()
}

/// The formula must also hold beyond the rows, where a mere approximation would not.
#[track_caller]
fn recovers(law: &str, ranges: &[Range<f64>]) {
    let found = recovered(&Rows::random(law, ranges.iter().cloned(), 300), law);
    let beyond: Vec<f64> =
        ranges.iter().map(|range| range.end + 0.3 * (range.end - range.start)).collect();
    assert_near(found.evaluate(&beyond), parse(law).evaluate(&beyond), 1e-8);
}

macro_rules! laws {
    ($($name:ident: $law:literal on $($range:expr),+;)*) => {$(
        #[test]
        fn $name() {
            recovers($law, &[$($range),+]);
        }
    )*};
}

laws! {
    a_fast_wave_of_a_sum: "b + 1.5*a*cos(b*c - a + 0.4)" on -9.0..9.0, -9.0..9.0, -9.0..9.0;
    a_wave_of_a_square_and_another: "sin(a^2)*cos(a) - 1" on -3.0..3.0;
    a_root_behind_a_polynomial: "a*b - 2.7*c + sqrt(a*c + 0.6*b^2 + 1.4*d + 99)" on -9.0..9.0, -9.0..9.0, -9.0..9.0, -9.0..9.0;
    a_quotient_with_poles_between_the_rows: "a*d + 1.3*b/(a*c + 0.7*d^2 - b)" on -9.0..9.0, -9.0..9.0, -9.0..9.0, -9.0..9.0;
    real_powers: "0.37*a^1.3/b^0.45" on 1.0..50.0, 0.1..9.0, 1.0..2.0;
    signed_product: "a*b^2*cos(c)/d" on -3.0..3.0, -2.0..2.0, 0.0..6.0, 1.0..4.0;
    sum_of_products: "a*b + c*d - 3*e" on -2.0..2.0, -2.0..2.0, -2.0..2.0, -2.0..2.0, -2.0..2.0;
    saturation: "3.1*a/(0.7 + a)" on 0.1..8.0, 0.0..1.0;
    approach_to_a_limit: "7.3*(1 - exp(-0.61*a))" on 0.1..8.0, 0.0..1.0;
    ratio_of_sums: "(a + b)/(1 + a*b/c^2)" on 1.0..5.0, 1.0..5.0, 1.0..5.0;
    root_of_a_difference: "a/sqrt(1 - (b/c)^2)" on 1.0..5.0, 1.0..2.0, 3.0..9.0;
    distance: "sqrt((a - b)^2 + (c - d)^2)" on 0.0..4.0, 0.0..3.0, 0.0..5.0, 0.0..2.0;
    exponential_of_a_product: "a*exp(-b*c/d)" on 1.0..5.0, 1.0..3.0, 1.0..3.0, 1.0..5.0;
    logarithm_of_a_ratio: "a*log(b/c)" on 1.0..5.0, 1.0..9.0, 1.0..4.0;
    damped_wave: "exp(-0.4*a)*cos(3.3*a + 0.6)" on 0.0..6.0, 0.0..1.0;
    logistic_curve: "a/(1 + 7.3*exp(-b*c))" on 1.0..9.0, 0.2..1.5, 0.0..8.0;
    physical_scales: "2.3e-28*a/(b^2*(1 - 3.3e-9*c))" on 1e-20..9e-20, 1e-10..1e-9, 1e6..1e8;
}

#[test]
fn division_has_no_hidden_guard() {
    let found = recovered(&Rows::curve("1/a", 1e-5..1e-4, 50), "1/a");
    assert_eq!((found.text(&NAMES), found.evaluate(&[1e-4])), ("1/a".to_owned(), 10_000.0));
}

#[test]
fn a_target_over_forty_decades_is_recovered() {
    let rows = Rows::on("exp(a)", vec![(0..100).map(f64::from).collect()]);
    assert_eq!(recovered(&rows, "exp(a)"), parse("exp(a)"));
}

#[test]
fn constants_whose_squares_leave_f32_are_recovered() {
    for (law, constant) in [("1e23*a", 1e23), ("1e-23*a", 1e-23)] {
        let found = recovered(&Rows::on(law, vec![(1..=10).map(f64::from).collect()]), law);
        assert_near(found.evaluate(&[1.0]), constant, 1e-9);
    }
}

#[test]
fn a_small_term_is_found_and_shown() {
    let data = Rows::curve("a + 1e-4*a^2", 0.0..10.0, 100).data();
    let shown = Search::new().run(&data).unwrap().model.equation().rounded(5).to_string();
    assert_near(parse(&shown).evaluate(&[1e4]), 2e4, 1e-12);
}

#[test]
fn simple_constants_are_written_exactly() {
    for law in ["2*a", "a/3", "pi/4*a", "a/(2*pi)", "a^(3/2)", "2.5382*a"] {
        assert_eq!(recovered(&Rows::curve(law, 1.0..5.0, 50), law).text(&NAMES), law);
    }
}

#[test]
fn an_input_with_a_large_offset_is_no_harder() {
    for (law, range) in [
        ("0.31*(a - 2000)^2 + 1.7*b", 1990.0..2030.0),
        ("b*exp(0.21*(a - 2000))", 1990.0..2030.0),
        ("b*sin(7.27e-5*(a - 1700000000))", 1.7e9..1.7002e9),
        ("b/(1 + exp(-3.1e-5*(a - 1700100000)))", 1.7e9..1.7002e9),
    ] {
        let (middle, width) = (0.5 * (range.start + range.end), range.end - range.start);
        let data = Rows::random(law, [range, 1.0..3.0], 200).data();
        let found = Search::new().max_rounds(60).run(&data).unwrap().model.equation().clone();
        assert!(size(found.expr()) <= size(&parse(law)) + 2, "{law}: {found}");
        assert_near(
            found.expr().evaluate(&[middle + width, 5.0]),
            parse(law).evaluate(&[middle + width, 5.0]),
            1e-6,
        );
    }
}

#[test]
fn three_columns_are_found_among_a_hundred() {
    let inputs = Rows::random("a", vec![1.0..3.0; 100], 500).inputs;
    let law = Rows::on("a*sin(b) + 2/c", [17, 58, 93].map(|index| inputs[index].clone()).into());
    let named = inputs.iter().enumerate().map(|(index, column)| (format!("x{index}"), column));
    let data = Dataset::new(named, [("y", law.target)]).unwrap();
    let outcome = Search::new().max_rounds(100).run(&data).unwrap();
    assert_eq!(outcome.model.equation().to_string(), "x17*sin(x58) + 2/x93");
}

#[test]
fn digits_that_a_target_lost_to_cancellation_are_not_fitted() {
    let rows = Rows::random("1/(exp(1e-5*a/b) - 1)", [0.3..30.0, 0.3..3.0], 300);
    let outcome = Search::new().max_rounds(20).run(&rows.data()).unwrap();
    let found = outcome.model.equation();
    assert!(size(found.expr()) <= 15, "{found}");
    // The first terms of the series, whose next is below 1e-14 here.
    assert_near(found.expr().evaluate(&[10.0, 1.0]), 1e4 - 0.5 + 1e-4 / 12.0, 1e-9);
}
