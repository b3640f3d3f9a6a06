//! Right answers from rows as they are measured, on default settings.

use std::sync::Arc;

use integration_tests::{Rows, assert_near, members};
use rand::RngExt;
use symdistill::error::IntervalError;
use symdistill::*;

fn front(search: Search, data: &Dataset) -> Front {
    search.max_rounds(8).run(data).unwrap().model.fronts()[0].clone()
}

fn found(data: &Dataset) -> Front {
    front(Search::new(), data)
}

fn at(front: &Front, a: f64) -> f64 {
    front.chosen().equation.expr().evaluate(&[a])
}

fn six_rows() -> Dataset {
    let (x, y) = ([2.0, 9.0, 14.0, 22.0, 31.0, 38.0], [15.6, 21.9, 24.1, 33.0, 37.9, 46.2]);
    Dataset::new([("x", x)], [("y", y)]).unwrap()
}

/// The figures are those of ordinary least squares, with t = 2.7764 for four degrees of freedom.
#[test]
fn six_rows_give_their_line_with_its_textbook_intervals() {
    let front = found(&six_rows());
    assert_eq!(front.chosen().equation.rounded(4).to_string(), "0.8275*x + 13.79");
    assert_eq!(front.chosen().form.as_deref(), Some("c1*x + c2"));
    let [low, high] = front.chosen().constants[0].interval.unwrap();
    assert_near(high - low, 2.0 * 2.7764 * 0.04157, 1e-3);

    let line = front_of_formula("p*x - q", &six_rows());
    let intervals =
        line.intervals(&Table::new([("x", [58.0 / 3.0, 100.0])]).unwrap(), 0.95).unwrap();
    let width = |leverage: f64| 2.0 * 2.7764 * 1.266 * (1.0 + 1.0 / 6.0 + leverage).sqrt();
    assert_near(intervals[0][1] - intervals[0][0], width(0.0), 1e-3);
    assert_near(intervals[1][1] - intervals[1][0], width(80.667f64.powi(2) / 927.33), 1e-3);
}

fn front_of_formula(formula: &str, data: &Dataset) -> Front {
    front(Search::new().template(Template::new(formula)), data)
}

#[test]
fn a_saturation_on_twelve_rows_is_found_in_any_units() {
    let a = [0.02, 0.06, 0.11, 0.22, 0.56, 1.1].repeat(2);
    let rows = Rows::on("212*a/(0.064 + a)", vec![a]).noisy(5.0);
    let predicted = [(1.0, 1.0), (3280.84, 1e-3)].map(|(across, up)| {
        let scaled = |values: &[f64], unit: f64| Vec::from_iter(values.iter().map(|v| v * unit));
        let data = Dataset::new(
            [("a", scaled(&rows.inputs[0], across))],
            [("y", scaled(&rows.target, up))],
        );
        at(&found(&data.unwrap()), 100.0 * across) / up
    });
    assert_near(predicted[0], 212.0, 0.05);
    assert_near(predicted[1], predicted[0], 1e-4);
}

#[test]
fn a_power_law_with_errors_of_a_factor_of_two_is_found() {
    let a = Vec::from_iter((0..60).map(|row| 10f64.powf(f64::from(row) / 10.0 - 2.0)));
    let factor =
        |y: f64, rng: &mut Rng| y * (0..3).map(|_| rng.random_range(-0.7..0.7)).sum::<f64>().exp();
    let front = found(&Rows::on("8*a^0.7", vec![a]).drawn(factor).data());
    assert_near((at(&front, 1e8) / at(&front, 1e6)).log10() / 2.0, 0.7, 0.07);
    assert_eq!(front.chosen().noise.unwrap().power, 1.0);
}

#[test]
fn wild_rows_are_named_and_move_nothing() {
    let mut rows = Rows::curve("4.7*a*exp(-0.8*a)", 0.0..6.0, 120).noisy(0.02);
    let wild = [3, 17, 40, 41, 77, 101];
    wild.iter()
        .zip([9.0, -4.0, 30.0, -2.0, 5.0, 3.0])
        .for_each(|(&row, error)| rows.target[row] += error);
    for front in [found(&rows.data()), front_of_formula("p*a*exp(-q*a)", &rows.data())] {
        assert_eq!(front.stray_rows(), wild);
        assert_near(at(&front, 8.0), 37.6 * (-6.4f64).exp(), 0.03);
        assert_near(front.chosen().noise.unwrap().floor, 0.02, 0.15);
    }
    let plain = front(Search::new().loss(Arc::new(SquaredError)), &rows.data());
    assert!(plain.stray_rows().is_empty() && plain.members().is_sorted_by(|a, b| a.loss > b.loss));
}

#[test]
fn a_stray_row_that_sampling_skips_is_set_aside_too() {
    let mut rows = Rows::curve("2.7*a", 0.0..1.0, 10_000).noisy(0.01);
    [17, 5000, 9999].iter().for_each(|&row| rows.target[row] += 1000.0);
    let front = found(&rows.data());
    assert_eq!(front.stray_rows(), [17, 5000, 9999]);
    assert_near(at(&front, 1.0), 2.7, 1e-3);
}

#[test]
fn a_narrow_peak_is_found_and_is_not_stray() {
    let a = Vec::from_iter((0..301).map(|row| 1520.0 + 0.2 * f64::from(row)));
    let front = found(&Rows::on("40 + 900/(1 + ((a - 1547.3)/0.35)^2)", vec![a]).noisy(5.0).data());
    assert!(front.stray_rows().is_empty() && front.chosen().constants.len() == 4);
    assert_near(at(&front, 1547.3), 940.0, 0.02);
}

#[test]
fn an_unknown_frequency_is_found_on_even_and_uneven_times() {
    let law = "1.4*sin(2*pi*17.3*a + 0.8) + 0.6";
    let even = Rows::on(law, vec![Vec::from_iter((0..2000).map(|row| 0.005 * f64::from(row)))]);
    for rows in [even, Rows::curve(law, 0.0..10.0, 2000)] {
        let data = rows.noisy(0.1).data();
        let given = front_of_formula("p*sin(2*pi*f*a + q) + r", &data);
        assert_near(given.chosen().constants[1].value, 17.3, 1e-4);
        assert!(front(Search::new().islands(2), &data).chosen().loss < 0.011);
    }
}

#[test]
fn a_polynomial_in_unix_times_reaches_its_minimum() {
    let steps =
        Rows::on("4 + 0.37*a + 0.02*a^2", vec![(0..30).map(f64::from).collect()]).noisy(0.05);
    let times = Vec::from_iter(steps.inputs[0].iter().map(|k| 1.75e9 + 120.0 * k));
    let data = Dataset::new([("a", times)], [("y", &steps.target)]).unwrap();
    let [far, near] = [data, steps.data()].map(|data| front_of_formula("p + q*a + r*a^2", &data));
    assert_near(far.chosen().loss, near.chosen().loss, 0.02);
}

/// Meyer's thermistor, which is MGH10 of NIST's Statistical Reference Datasets.
#[test]
fn a_far_start_reaches_the_certified_minimum() {
    let x = Vec::from_iter((0..16).map(|row| 50.0 + 5.0 * f64::from(row)));
    let y = [
        34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, 3820,
        3307, 2872,
    ];
    let data = Dataset::new([("x", x)], [("y", y.map(f64::from))]).unwrap();
    let template =
        Template::new("p*exp(q/(x + r))").start("p", 2.0).start("q", 4e5).start("r", 2.5e4);
    let front = front(Search::new().loss(Arc::new(SquaredError)).template(template), &data);
    let certified = [
        (5.609_636_471e-3, 1.568_789_247e-4),
        (6_181.346_346, 23.309_021),
        (345.223_634_6, 0.784_861),
    ];
    for (found, (value, error)) in front.chosen().constants.iter().zip(certified) {
        assert_near(found.value, value, 1e-7);
        assert_near(found.error.unwrap(), error, 1e-5);
    }
    assert!(front.chosen().has_converged);
}

#[test]
fn constants_that_run_off_to_infinity_are_not_called_converged() {
    let data = Rows::curve("a + 0.05*a^2", 1.0..5.0, 40).noisy(0.01).data();
    let template = Template::new("p*a/(q + a)").bounds("q", 0.0..=f64::INFINITY);
    assert!(!front(Search::new().template(template), &data).chosen().has_converged);
}

#[test]
fn a_searched_formula_has_the_constants_of_the_same_given_one() {
    let class = |chance: f64, rng: &mut Rng| f64::from(rng.random_bool(chance));
    let data =
        Rows::random("sigmoid(2.5*a*b - 0.8)", [-2.0..2.0, -2.0..2.0], 400).drawn(class).data();
    let search = Search::new().loss(Arc::new(Logistic));
    let searched = front(search.clone(), &data);
    let given =
        front(search.template(Template::new(searched.chosen().form.as_ref().unwrap())), &data);
    assert_near(searched.chosen().loss, given.chosen().loss, 1e-9);
}

#[test]
fn alternatives_widen_the_interval_where_they_disagree_and_are_saved() {
    let data = Rows::curve("3*a/(2 + a)", 1.0..4.0, 10).noisy(0.03).data();
    let model = Search::new().max_rounds(8).run(&data).unwrap().model;
    let front = &Model::from_json(&model.to_json()).unwrap().fronts()[0].clone();
    assert!(*front == model.fronts()[0] && !front.alternatives().is_empty());
    let weights = Vec::from_iter(
        [front.chosen()].into_iter().chain(front.alternatives()).map(|own| front.weight(own)),
    );
    assert!(
        weights.is_sorted_by(|a, b| a >= b) && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-12
    );

    let new = Table::new([("a", [2.5, 40.0])]).unwrap();
    let alone = front_of_formula(front.chosen().form.as_ref().unwrap(), &data);
    let [mixed, single] = [front, &alone].map(|own| own.intervals(&new, 0.95).unwrap()[1]);
    assert!(mixed[1] - mixed[0] > 1.5 * (single[1] - single[0]));
    assert_eq!(front.extrapolated_rows(&new).unwrap(), [(1, "a")]);
    assert_eq!(front.intervals(&new, 95.0), Err(IntervalError::Level(95.0)));
}

#[test]
fn weights_are_not_multiplied_by_relative_ones_and_reach_the_product_solver() {
    let mut rows = Rows::random("1.9*a^2/b", [1.0..9.0, 1.0..9.0], 60).noisy(1e-3);
    rows.target.iter_mut().step_by(2).for_each(|y| *y = 500.0 / *y);
    let data = rows.data().with_error_bars("sigma", [1e6, 1e-3].repeat(30)).unwrap();
    let search = Search::new().initializations([registry::initialization("products").unwrap()]);
    let model = search.max_rounds(0).run(&data).unwrap().model;
    assert_eq!(model.equation().rounded(3).to_string(), "1.9*a^2/b");
}

#[test]
fn a_linear_teacher_of_many_inputs_is_copied_whole() {
    for width in [16, 32] {
        let columns = Rows::random("a", vec![-1.0..1.0; width], 1000).inputs;
        let inputs =
            Table::new(columns.iter().enumerate().map(|(i, own)| (format!("x{i}"), own))).unwrap();
        let layer = |row: &[f64]| {
            f64::from(row.iter().zip(1..).map(|(x, i)| x * f64::from(i).sin()).sum::<f64>() as f32)
        };
        let outcome = Search::new().run(&Dataset::taught(&inputs, "y", &layer).unwrap()).unwrap();
        assert_eq!(
            (outcome.stop, outcome.model.equation().used_inputs().count()),
            (Stop::Exact, width)
        );
    }
}

#[test]
fn standard_errors_hold_at_the_ends_of_the_range_of_a_float() {
    let rows = Rows::curve("3*a + 2", 1.0..5.0, 30).noisy(0.1);
    let errors = [1.0, 1e-300, 1e300].map(|unit| {
        let data = Dataset::new(
            [("a", Vec::from_iter(rows.inputs[0].iter().map(|a| a * unit)))],
            [("y", &rows.target)],
        );
        let outcome =
            SparseRegression::new().degree(1).threshold(0.0).run(&data.unwrap()).unwrap().outcome;
        let constants = &members(&outcome)[0].constants;
        [constants[0].error.unwrap(), constants[1].error.unwrap() * unit]
    });
    errors
        .iter()
        .flatten()
        .zip(errors[0].iter().cycle())
        .for_each(|(found, plain)| assert_near(*found, *plain, 1e-6));
}

#[test]
fn sparse_regression_finds_a_cubic_law_unasked() {
    let data =
        Rows::random("-a + 1.5*b - 1.5*a^2*b", [-2.0..2.0, -2.0..2.0], 200).noisy(0.01).data();
    let model = SparseRegression::new().run(&data).unwrap().outcome.model;
    assert_eq!(model.equation().rounded(2).to_string(), "-1.0*a + 1.5*b - 1.5*a^2*b");
}

#[test]
fn a_few_rows_that_agree_at_the_end_of_the_range_are_not_stray() {
    let data = |law| Rows::on(law, vec![(1..=20).map(f64::from).collect()]).noisy(0.05).data();
    assert_eq!(found(&data("1 + 2*max(a - 17, 0)")).stray_rows(), [0; 0]);
    assert_eq!(front_of_formula("p", &data("2 + 3*step(a - 17.5)")).stray_rows(), [0; 0]);
}

#[test]
fn a_long_step_is_not_stray_under_a_formula_that_lacks_it() {
    let data = Rows::curve("a + step(a - 4)*step(5 - a)", 0.0..10.0, 2000).noisy(0.01).data();
    assert_eq!(front_of_formula("p*a + q", &data).stray_rows(), [0; 0]);
}

#[test]
fn rounded_readings_are_not_fitted_beyond_their_last_digit() {
    let steps = |law: &str, rows: i32| Rows::on(law, vec![(1..=rows).map(f64::from).collect()]);
    let rounded = |rows: Rows, parts: f64| rows.drawn(|y, _| (y * parts).round() / parts).data();
    let readings = found(&rounded(steps("7", 20).noisy(0.06), 10.0));
    assert_eq!(readings.chosen().complexity, 1);
    assert_near(at(&found(&rounded(steps("20 + 0.1*a", 30), 1.0)), 5.01), 20.5, 0.02);

    let four = Dataset::new([("a", [1.0, 2.0, 3.0, 4.0])], [("y", [3.0, 5.1, 6.9, 9.4])]).unwrap();
    let [low, high] =
        found(&four).intervals(&Table::new([("a", [5.0])]).unwrap(), 0.95).unwrap()[0];
    assert!(low < 11.0 && 11.5 < high);
    assert_eq!(found(&steps("3*a + 1", 4).data()).chosen().equation.to_string(), "3*a + 1");
}

#[test]
fn a_search_that_is_cut_short_still_fits_all_rows() {
    let data = Rows::curve("2.7*a", 0.0..1.0, 200_000).noisy(0.1).data();
    let cancel = Cancel::new();
    let search = Search::new().cancel(cancel.clone());
    let model = search.run_observed(&data, &mut |_: &Progress| cancel.cancel()).unwrap().model;
    let (a, y) = (data.inputs().column("a").unwrap(), data.targets().column("y").unwrap());
    let dot = |u: &[f64]| a.iter().zip(u).map(|(a, u)| a * u).sum::<f64>();
    assert_near(at(&model.fronts()[0], 1.0), dot(y) / dot(a), 1e-6);
}

#[test]
fn a_target_may_span_the_whole_range_of_f64() {
    let x = Vec::from_iter((0..41).map(|row| 17.5 * f64::from(row)));
    let model = Search::new().run(&Rows::on("exp(-a)", vec![x]).data()).unwrap().model;
    assert_eq!(model.equation().to_string(), "exp(-a)");

    let (x, y) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [1.0, 1e-170, 1e-200, 0.0, 0.0, 0.0]);
    let data = Dataset::new([("x", x)], [("y", y)]).unwrap();
    assert!(Search::new().max_rounds(2).run(&data).unwrap().model.fronts()[0].chosen().loss < 0.2);
}

#[test]
fn a_weight_that_drowns_all_the_others_is_named() {
    let data = Rows::curve("2*a", 1.0..5.0, 4).noisy(0.1).data().with_smooth_errors();
    let message = data.clone().with_error_bars("s", [1.0, 1e-200, 1.0, 1.0]).unwrap_err();
    assert!(message.to_string().starts_with("row 2 of column \"s\" is 1e-200,"), "{message}");
    let weighted = data.with_weights("w", [1e300, 1e-300, 1e-300, 1e-300]).unwrap();
    assert!(Search::new().run(&weighted).unwrap_err().to_string().starts_with("1 row(s) have"));
}

#[test]
fn stray_rows_are_set_aside_only_in_the_data_that_had_them() {
    let mut rows = Rows::curve("2*a", 1.0..5.0, 30).noisy(0.05);
    let other = rows.data();
    rows.target[7] = 90.0;
    let model = Search::new().max_rounds(2).run(&rows.data()).unwrap().model;
    let saved = symdistill::Model::from_json(&model.to_json()).unwrap();
    let front = &saved.fronts()[0];
    assert_eq!(front.stray_rows(), [7]);
    assert_eq!([&rows.data(), &other].map(|data| front.kept_rows(data).len()), [29, 30]);
}
