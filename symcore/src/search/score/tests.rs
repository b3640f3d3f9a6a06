//! The score, against values that are known in closed form and orders that must hold.

use std::f64::consts::TAU;

use super::Scorer;
use super::fixture::{noisy, parse, rows_of, scorer_of};
use super::learner::Learned;
use super::prior::{shape_nats, slow_wave_nats};
use super::scales::{pinned_nats, pinned_scales};
use crate::data::Dataset;
use crate::noise::Tails;

fn length(scorer: &Scorer, text: &str) -> f64 {
    let rows = scorer.check.weighed(&parse(text)).unwrap();
    scorer.inexact(parse(text), &rows).unwrap().length
}

fn learned(law: &str, data: &Dataset) -> std::sync::Arc<Learned> {
    scorer_of(data).check.weighed(&parse(law)).unwrap().learned.unwrap()
}

#[test]
fn the_errors_are_the_gaussian_likelihood() {
    let data = Dataset::new([("x", [1.0, 2.0, 3.0, 4.0])], [("y", [1.5, 1.5, 3.5, 3.5])]).unwrap();
    let each_row = 0.5 * (TAU * 0.25).ln() + 0.5;
    let dropped = 0.5 * (1.0 + TAU.ln());
    assert!((learned("x", &data).errors - 4.0 * (each_row - dropped)).abs() < 1e-12);
}

/// For the mean of n rows with the prior deviation τ, it is ½·ln(1 + n·τ²/σ²).
#[test]
fn the_occam_factor_of_a_mean_is_that_of_the_textbook() {
    let scorer =
        scorer_of(&rows_of("3", 100, |row, y, _| y + if row % 2 == 0 { 0.5 } else { -0.5 }));
    let scored = scorer.scored(parse("3.0"), &scorer.check).unwrap();
    let occam = scorer.check.evidence.occam(&scored.expr, scored.loss, &scored.model);
    assert!((occam - 0.5 * (1.0f64 + 100.0 * 9.25 / 0.25).ln()).abs() < 0.01, "{occam}");
}

#[test]
fn a_change_of_units_changes_no_difference_of_scores() {
    let gap = |x_unit: f64, y_unit: f64| {
        let data = rows_of("3*x/(2 + x)", 20, |_, y, error| y + 0.02 * error);
        let scaled = |values: &[f64], unit: f64| Vec::from_iter(values.iter().map(|v| v * unit));
        let (x, y) = (data.inputs().column("x").unwrap(), data.targets().column("y").unwrap());
        let scorer = scorer_of(
            &Dataset::new([("x", scaled(x, x_unit))], [("y", scaled(y, y_unit))]).unwrap(),
        );
        let law = format!("{:e}*x/({:e} + x)", 3.0 * y_unit, 2.0 * x_unit);
        let power = format!("{:e}*x^0.45", 1.07 * y_unit / x_unit.powf(0.45));
        length(&scorer, &power) - length(&scorer, &law)
    };
    assert!(gap(1.0, 1.0) > 0.0 && (gap(3280.8, 1e-6) - gap(1.0, 1.0)).abs() < 0.05);
}

#[test]
fn pinned_scales_are_the_ones_with_units() {
    let probes = noisy("x", 6, 0.1).probes;
    for (text, count) in [
        ("2.5*sqrt(x)", 0),
        ("sqrt(x)", 1),
        ("x*z^2/2", 1),
        ("x + z", 2),
        ("x + 2.5", 1),
        ("2.5*log(x) + 1.5", 0),
        ("2.5*log(x)", 1),
        ("2.5*(1 - exp(-0.3*x))", 0),
        ("2.5*sqrt(x)/(x + 1)", 1),
    ] {
        assert_eq!(pinned_scales(&parse(text), &probes, true), count, "{text}");
    }
    let [one, two] = [1, 2].map(|pinned| pinned_nats(pinned, 0, 0.02));
    assert!((one - 50f64.ln()).abs() < 1e-12 && two - one < 0.7);
}

#[test]
fn the_prior_prefers_what_science_uses() {
    let Scorer { problem, probes, .. } = noisy("x", 6, 0.1);
    let nats = |text| {
        let expr = parse(text);
        shape_nats(&problem, &expr, expr.nodes().len()) + slow_wave_nats(&expr, &probes)
    };
    for [plainer, rarer] in [
        ["2.5*x^1.5", "2.5*x^x"],
        ["2.5*x^1.5", "2.5*x^15.5"],
        ["2.5*x/(1.5 + x)", "2.5*sin(0.1*x)"],
        ["2.5*sin(3.1*x)", "2.5*sin(0.1*x)"],
        ["exp(x)*sin(x)", "x*exp(sin(x))"],
        ["x^2", "x^(5/7)"],
    ] {
        assert!(nats(plainer) < nats(rarer), "{plainer} against {rarer}");
    }
}

#[test]
fn the_growth_of_the_noise_is_learned() {
    for (power, size) in [(0.0, 0.5), (0.5, 0.2), (1.0, 0.03)] {
        let data = rows_of("x^4", 400, |_, y, error| y + size * y.powf(power) * error);
        let noise = learned("x^4", &data).noise;
        assert_eq!((noise.power, noise.tails), (power, Tails::Normal));
        assert!((noise.deviation(200.0) / (size * 200f64.powf(power)) - 1.0).abs() < 0.1);
    }
}

#[test]
fn stray_rows_are_set_aside_and_a_peak_is_not() {
    let set_aside = |is_high: fn(usize) -> bool| {
        let data =
            rows_of("2", 200, |row, y, error| y + 0.1 * error + 5.0 * f64::from(is_high(row)));
        let data = data.with_hidden("z").unwrap();
        let trust = &learned("2", &data).trust;
        Vec::from_iter((0..200).filter(|&row| trust[row] < 0.5))
    };
    assert_eq!(set_aside(|row| row % 40 == 7), [7, 47, 87, 127, 167]);
    assert_eq!(set_aside(|row| (100..105).contains(&row)), [0; 0]);
}

#[test]
fn heavy_tails_are_told_from_stray_rows() {
    // The quantiles of Student's t with 2 degrees of freedom, in a scattered order.
    let student = |row: usize| {
        let share = ((row * 377 % 1000) as f64 + 0.5) / 1000.0;
        (2.0 * share - 1.0) / (2.0 * share * (1.0 - share)).sqrt()
    };
    let noise = learned("x", &rows_of("x", 1000, |row, y, _| y + 0.01 * student(row))).noise;
    assert!(noise.tails == Tails::Student(2.0) && (noise.floor / 0.01 - 1.0).abs() < 0.03);
}

#[test]
fn a_target_that_is_mostly_zero_has_no_stray_rows() {
    let data = rows_of("0", 200, |row, _, error| if row % 7 == 0 { 3.0 + error } else { 0.0 });
    assert_eq!(learned("0", &data).noise.tails, Tails::Normal);
}
