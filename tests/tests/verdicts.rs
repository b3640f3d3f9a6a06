//! Laws, approximations and tables without either, under errors as instruments make them.

use integration_tests::{Rows, assert_near};
use rand::{RngExt, SeedableRng};
use symdistill::error::PickError;
use symdistill::*;

fn front(search: Search, data: &Dataset) -> Front {
    search.max_rounds(10).run(data).unwrap().model.fronts()[0].clone()
}

fn found(data: &Dataset) -> Front {
    front(Search::new(), data)
}

fn given(formula: &str, data: &Dataset) -> Front {
    front(Search::new().template(Template::new(formula)), data)
}

fn form(front: &Front) -> &str {
    front.chosen().form.as_deref().unwrap_or_default()
}

fn evenly(from: f64, to: f64, rows: usize) -> Vec<f64> {
    (0..rows).map(|row| from + (to - from) * row as f64 / (rows - 1) as f64).collect()
}

fn gaussian(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.random_range(-0.5..0.5)).sum()
}

/// Each error keeps the share `memory` of the last, and gains a step of this deviation.
fn drifting(rows: Rows, memory: f64, step: f64, seed: u64) -> Rows {
    let rng = &mut Rng::seed_from_u64(seed);
    let mut error = (0..50).fold(0.0, |error, _| memory * error + step * gaussian(rng));
    rows.drawn(|y, _| {
        error = memory * error + step * gaussian(rng);
        y + error
    })
}

fn band(front: &Front, a: f64) -> f64 {
    let [low, high] = front.intervals(&Table::new([("a", [a])]).unwrap(), 0.95).unwrap()[0];
    0.5 * (high - low)
}

#[test]
fn a_cooling_curve_is_found_under_drift() {
    let rows = Rows::on("60*exp(-0.4*a) + 20", vec![evenly(0.0, 10.0, 400)]);
    let front = found(&drifting(rows, 0.9, 0.1, 0).data());
    assert_eq!((form(&front), front.reason()), ("c1*exp(c2*a) + c3", Some(&Reason::Noise)));
    // A correlation of 0.9 falls by e in 9.5 rows.
    let Some(Correlation::Drift { share, rows }) = front.chosen().noise.unwrap().correlation else {
        panic!()
    };
    assert!(share > 0.9 && (5.0..20.0).contains(&rows), "{share}, {rows}");
}

#[test]
fn the_intervals_of_a_slope_hold_under_drift() {
    let holds = |&seed: &u64| {
        let rows = drifting(Rows::on("3*a + 5", vec![evenly(0.0, 10.0, 200)]), 0.9, 0.2, seed);
        let [low, high] = given("p*a + q", &rows.data()).chosen().constants[0].interval.unwrap();
        low < 3.0 && 3.0 < high
    };
    assert!((86..100).contains(&(0..100).filter(holds).count()));
}

#[test]
fn groups_that_drift_keep_their_law() {
    let a = evenly(0.0, 10.0, 150).repeat(3);
    let slopes = [2.0, 3.0, 4.5].map(|own| [own; 150]).concat();
    let rows = drifting(Rows::on("a*b + 5", vec![a.clone(), slopes.clone()]), 0.9, 0.1, 0);
    let labels = Vec::from_iter(slopes.iter().map(|own| format!("s{own}")));
    let data = Dataset::new([("a", a)], [("y", rows.target)]).unwrap();
    let front = found(&data.with_groups("site", &labels).unwrap());
    assert_eq!((form(&front), front.verdict()), ("c1[site]*a + c2", Some(Verdict::Law)));
    assert!(front.chosen().noise.unwrap().correlation.is_some());
}

/// With as many rows in each set, generalised least squares is the fit to their means.
#[test]
fn replicates_that_share_an_error_count_as_their_means() {
    let means = Rows::on("2*a + 1", vec![evenly(1.0, 10.0, 10)]).noisy(0.5);
    let each = |values: &[f64], step: f64| {
        Vec::from_iter(
            values.iter().flat_map(|own| [1.0, -2.0, 0.0, 2.0, -1.0].map(|k| own + step * k)),
        )
    };
    let all =
        Dataset::new([("a", each(&means.inputs[0], 0.0))], [("y", each(&means.target, 0.03))]);
    let [all, means] = [all.unwrap(), means.data()].map(|data| given("p*a + q", &data));
    assert!(matches!(
        all.chosen().noise.unwrap().correlation,
        Some(Correlation::Replicates { .. })
    ));
    for (own, expected) in all.chosen().constants.iter().zip(&means.chosen().constants) {
        assert_near(own.value, expected.value, 1e-9);
        assert_near(
            own.interval.unwrap()[1] - own.value,
            expected.interval.unwrap()[1] - own.value,
            0.15,
        );
    }
}

#[test]
fn pasted_rows_are_no_further_evidence() {
    let rows =
        Rows::curve("2.5*a + 1", 1.0..9.0, 8).noisy(0.3).drawn(|y, _| (100.0 * y).round() / 100.0);
    let pasted = Dataset::new([("a", rows.inputs[0].repeat(3))], [("y", rows.target.repeat(3))]);
    let [once, thrice] = [rows.data(), pasted.unwrap()].map(|data| found(&data));
    assert_eq!(thrice.chosen().constants, once.chosen().constants);
}

#[test]
fn a_random_walk_has_no_law_and_its_forecast_widens() {
    let front =
        found(&drifting(Rows::on("100", vec![evenly(0.0, 299.0, 300)]), 1.0, 1.0, 0).data());
    assert_eq!((front.chosen().complexity, front.reason()), (1, Some(&Reason::OnlyDrift)));
    // After 900 steps of 1, it has moved by 30.
    let model = Model::from_json(&Model::new(vec![front]).unwrap().to_json()).unwrap();
    assert_near(band(&model.fronts()[0], 1199.0), 1.96 * 30.0, 0.35);
    assert!(band(&model.fronts()[0], 150.0) < 30.0);
    assert_eq!(model.fronts()[0].verdict(), Some(Verdict::None));
}

#[test]
fn real_features_in_sorted_rows_are_not_taken_for_drift() {
    for (law, at) in [("3 + 1.7*a + 2*exp(-3*(a - 5)^2)", 5.0), ("3 + 1.7*a + 0.7*sin(2*a)", 3.9)] {
        let front = found(&Rows::on(law, vec![evenly(0.0, 10.0, 200)]).noisy(0.3).data());
        let (chosen, truth) = (front.chosen(), integration_tests::parse(law).evaluate(&[at]));
        assert!(
            (chosen.equation.expr().evaluate(&[at]) - truth).abs() < 0.3,
            "{}",
            chosen.equation
        );
        assert_eq!(chosen.noise.unwrap().correlation, None);
    }
}

#[test]
fn rows_that_are_roughly_sorted_by_their_target_do_not_drift() {
    let rows = Rows::curve("4*a", 0.0..2.0, 60).noisy(1.2);
    let mut order = Vec::from_iter(0..60);
    order.sort_by_key(|&row| (rows.target[row] as i64, row));
    let front = found(&rows.data().select(&order).unwrap());
    assert_eq!(
        (front.chosen().equation.columns(), front.chosen().noise.unwrap().correlation),
        (["a"].into(), None)
    );
}

#[test]
fn a_function_that_the_operators_lack_gets_a_short_approximation() {
    let a = evenly(0.05, 3.0, 300);
    let data =
        Dataset::new([("a", &a)], [("y", Vec::from_iter(a.iter().map(|a| (a * a).atan().cbrt())))]);
    let mut front = found(&data.unwrap());
    assert_eq!(front.reason(), Some(&Reason::Pattern(Some("a".to_owned()))));
    let Member { complexity, relative_error, .. } = front.chosen().clone();
    assert!(complexity <= 25 && relative_error.unwrap() < 2e-3, "{}", front.chosen().equation);

    front.choose(Pick::Within(0.05)).unwrap();
    let shorter = front.members().iter().filter(|own| own.complexity < front.chosen().complexity);
    assert!(shorter.map(|own| own.relative_error.unwrap()).all(|error| error > 0.05));
    assert!(
        front.chosen().relative_error.unwrap() <= 0.05
            && front.reason() == Some(&Reason::OtherPick)
    );
    assert!(matches!(front.pick(Pick::Within(0.0)), Err(PickError::TooClose { .. })));
}

/// Central differences of a solution of Burgers' equation, by Cole and Hopf's transformation.
#[test]
fn the_errors_of_finite_differences_are_not_fitted() {
    let u = |x: f64, t: f64| {
        let (one, two) = (0.9 * (-0.1 * t).exp(), 0.3 * (-0.4 * t).exp());
        0.2 * (one * x.sin() + 2.0 * two * (2.0 * x).sin())
            / (1.3 + one * x.cos() + two * (2.0 * x).cos())
    };
    let (h, points) = (
        0.05,
        Vec::from_iter((0..2500).map(|i| (f64::from(i % 125) / 20.0, f64::from(i / 125) / 5.0))),
    );
    let column =
        |of: &dyn Fn(f64, f64) -> f64| Vec::from_iter(points.iter().map(|&(x, t)| of(x, t)));
    let inputs = [
        ("u", column(&u)),
        ("ux", column(&|x, t| (u(x + h, t) - u(x - h, t)) / (2.0 * h))),
        ("uxx", column(&|x, t| (u(x + h, t) - 2.0 * u(x, t) + u(x - h, t)) / (h * h))),
    ];
    let data =
        Dataset::new(inputs, [("ut", column(&|x, t| (u(x, t + h) - u(x, t - h)) / (2.0 * h)))])
            .unwrap();
    let sparse = SparseRegression::new().degree(3).run(&data).unwrap().outcome.model;
    for front in [&found(&data), &sparse.fronts()[0]] {
        let Member { equation, complexity, .. } = front.chosen();
        assert!(*complexity <= 9, "{equation}");
        assert_near(equation.expr().evaluate(&[2.0, 3.0, 100.0]), 0.1 * 100.0 - 6.0, 0.02);
    }
}

#[test]
fn laws_in_kelvin_keep_their_origin_and_years_do_not() {
    for (law, from, to, expected) in [
        ("0.34*a", 290.0, 310.0, "c1*a"),
        ("3e8*exp(-6000/a)", 288.0, 318.0, "c1*exp(c2/a)"),
        ("5.67e-8*a^4", 288.0, 318.0, "c1*a^4"),
    ] {
        let rows = Rows::curve(law, from..to, 40).drawn(|y, rng| y * (1.0 + 0.002 * gaussian(rng)));
        assert_eq!(form(&found(&rows.data())), expected);
    }
    let years = Rows::on("50*exp(0.03*(a - 2000))", vec![evenly(1985.0, 2020.0, 36)]).noisy(1.0);
    let equation = found(&years.data()).chosen().equation.clone();
    assert_near(equation.expr().evaluate(&[2300.0]).ln(), 50f64.ln() + 9.0, 0.02);
}

#[test]
fn a_column_of_junk_leaves_the_band_as_it_is() {
    let rows = Rows::random("a*b", vec![1.0..10.0; 3], 300)
        .drawn(|y, rng| y * (1.0 + 0.3 * gaussian(rng)));
    let table = Table::new([("a", [1.2]), ("b", [1.2]), ("c", [5.0])]).unwrap();
    let front = found(&rows.data());
    let [low, high] = front.intervals(&table, 0.95).unwrap()[0];
    assert_near(high - low, 2.0 * 1.96 * 0.3 * 1.44, 0.2);
    assert_eq!(front.verdict(), Some(Verdict::Law));
}

#[test]
fn a_whole_experiment_is_never_stray() {
    let (a, b) =
        (evenly(0.0, 1.0, 200).repeat(5), [1.0, 2.0, 3.0, 4.0, 5.0].map(|own| [own; 200]).concat());
    let mut rows = Rows::on("3*a + b + 0.4*step(0.5 - abs(b - 2))", vec![a, b]).noisy(0.01);
    // Lone rows with larger errors must not vouch for the experiment.
    rows.target.iter_mut().skip(410).step_by(14).for_each(|y| *y += 3.0);
    let front = given("p*a + q*b + r", &rows.data());
    assert!(front.stray_rows().iter().all(|row| !(200..400).contains(row)));
    assert_eq!(front.verdict(), Some(Verdict::Approximation));
}

#[test]
fn a_given_formula_gets_each_verdict() {
    let data = |law| Rows::curve(law, 1.0..5.0, 1000).noisy(0.05).data();
    let reason = |law| given("p*a + q", &data(law)).reason().cloned().unwrap();
    assert_eq!(reason("2*a + 1"), Reason::Noise);
    assert_eq!(reason("a^2"), Reason::Pattern(Some("a".to_owned())));
    assert_eq!(reason("3"), Reason::Constant);
    assert_eq!(reason("2*a + sin(1e5*a)"), Reason::Wave);
    let rows = Rows::random("2*a + b*sin(1e5*a)", [1.0..5.0, 0.0..1.0], 1000);
    assert_eq!(given("p*a + q", &rows.data()).reason(), Some(&Reason::Spread("b".to_owned())));
}

#[test]
fn a_treatment_is_no_error_that_replicates_share() {
    let front =
        found(&Rows::on("5 + 2*a", vec![[[0.0; 12], [1.0; 12]].concat()]).noisy(0.4).data());
    assert_near(front.chosen().equation.expr().evaluate(&[1.0]), 7.0, 0.05);
    assert_near(front.chosen().equation.expr().evaluate(&[0.0]), 5.0, 0.05);
}

#[test]
fn a_wrong_formula_is_no_law_on_few_rows_on_replicates_or_across_a_step() {
    for rows in [
        Rows::on("a^2", vec![evenly(1.0, 12.0, 12)]),
        Rows::on("2*a + a^2/2", vec![evenly(1.0, 10.0, 6).repeat(10)]).noisy(0.3),
        Rows::on("2*a + a^2/2", vec![evenly(1.0, 10.0, 10).repeat(5)]).noisy(0.3),
        Rows::on("2*a + 3*step(a - 2.5)", vec![evenly(0.0, 5.0, 200)]).noisy(0.05),
    ] {
        let front = given("p*a + q", &rows.data());
        assert!(matches!(front.reason(), Some(Reason::Pattern(_))), "{:?}", front.chosen());
    }
    let twice = Rows::on("3.37*a^0.9", vec![[1.0, 2.0].repeat(50)]);
    assert_eq!(found(&twice.data()).reason(), Some(&Reason::FewRows));
}

#[test]
fn a_slope_that_only_all_rows_show_is_not_called_a_constant() {
    let front = found(&Rows::curve("5 + 0.1*a", 0.0..1.0, 60_000).noisy(1.0).data());
    assert_eq!(
        front.verdict() == Some(Verdict::None),
        front.chosen().equation.columns().is_empty()
    );
}

#[test]
fn the_steps_of_a_slow_reading_are_neither_drift_nor_a_pattern() {
    for (law, step, expected) in [
        ("15 + 0.02*a", 1.0, "c1*a + c2"),
        ("22 + 8*exp(-a/200)", 0.1, "c1*exp(c2*a) + c3"),
        ("22 + 4*exp(-a/200)", 0.0625, "c1*exp(c2*a) + c3"),
    ] {
        let rows = Rows::on(law, vec![evenly(0.0, 599.0, 600)]);
        let data = rows.drawn(|y, _| (y / step).round() * step).data();
        for front in [found(&data), given(expected, &data)] {
            assert_eq!((form(&front), front.verdict()), (expected, Some(Verdict::Law)), "{law}");
        }
    }
}

#[test]
fn errors_far_beyond_the_error_bars_are_no_law() {
    let rows = Rows::curve("2*a + 1", 1.0..10.0, 60).noisy(0.5);
    for (sigma, reason) in [(0.5, Reason::Noise), (0.05, Reason::ErrorBars)] {
        let data = rows.data().with_error_bars("sigma", vec![sigma; 60]).unwrap();
        assert_eq!(given("p*a + q", &data).reason(), Some(&reason));
    }
}

#[test]
fn the_odds_of_a_class_can_be_a_law() {
    let rows = Rows::curve("1/(1 + exp(12 - 2.5*a))", 0.0..10.0, 300);
    let data = rows.drawn(|chance, rng| f64::from(rng.random_bool(chance))).data();
    let search = Search::new().loss(std::sync::Arc::new(Logistic));
    assert_eq!(front(search, &data).reason(), Some(&Reason::Noise));
}
