//! Given formulas reach their minimum, or say why they cannot.

use integration_tests::{Rows, assert_near};
use rand::{RngExt, SeedableRng};
use symdistill::{DataError, Dataset, Error, Member, Model, Rng, Search, SquaredError, Template};

fn fit(formula: &str, data: &Dataset) -> Result<Model, Error> {
    Ok(Search::new().template(Template::new(formula)).run(data)?.model)
}

fn least_squares(formula: &str, data: &Dataset) -> Member {
    let search = Search::new().loss(std::sync::Arc::new(SquaredError));
    let model = search.template(Template::new(formula)).run(data).unwrap().model;
    model.fronts()[0].chosen().clone()
}

fn constant(member: &Member, name: &str) -> f64 {
    member.constants.iter().find(|own| own.name.as_deref() == Some(name)).unwrap().value
}

/// The values are those of SciPy's `least_squares`, started nearby.
#[test]
fn the_steps_of_rounding_do_not_fit_the_noise() {
    let t = Vec::from_iter((0..10).map(|row| 0.5 + 5.5 * f64::from(row) / 9.0));
    let y = [2.0792, 3.9912, 9.0031, 10.685, 13.7743, 14.7911, 18.5991, 18.8246, 19.7646, 23.8236];
    let data = Dataset::new([("t", t)], [("y", y)]).unwrap();
    for (formula, scale) in
        [("A*(1 - exp(-t/K))", 9.298), ("A*log(1 + t/K)", 7.029), ("A*(sqrt(1 + t/K) - 1)", 2.589)]
    {
        for seed in 0..4 {
            let search = Search::new().seed(seed).template(Template::new(formula));
            let model = search.run(&data).unwrap().model;
            assert_near(constant(model.fronts()[0].chosen(), "K"), scale, 1e-3);
        }
    }
}

#[test]
fn a_parabola_in_julian_dates_names_its_cause_and_its_cure() {
    let rows = Rows::curve("12 + 3*(a - 2460000.45)^2", 2_460_000.25..2_460_000.75, 40);
    let data = rows.noisy(0.01).data();
    let message = fit("p + q*a + r*a^2", &data).unwrap_err().to_string();
    assert!(message.contains("rounding") && message.contains("(a - 2460000.2"), "{message}");
    let cured = least_squares("p + q*(a - 2460000) + r*(a - 2460000)^2", &data);
    assert_near(constant(&cured, "r"), 3.0, 0.1);
}

/// Each curve alone fits as well with its two rates swapped.
#[test]
fn a_shared_rate_is_not_taken_for_the_one_that_varies() {
    let times = [0.0, 0.25, 0.5, 1.0, 2.0, 3.5, 5.0, 7.0, 9.0, 12.0, 24.0];
    for seed in 0..12 {
        let mut rng = Rng::seed_from_u64(seed);
        let (mut t, mut y, mut subjects) = (Vec::new(), Vec::new(), Vec::new());
        for subject in 0..9 {
            let (ka, size): (f64, f64) = (rng.random_range(0.6..4.0), rng.random_range(6.0..12.0));
            for time in times {
                let curve = ka / (ka - 0.08) * (f64::exp(-0.08 * time) - (-ka * time).exp());
                y.push(size * curve + rng.random_range(-0.6..0.6));
                t.push(time);
                subjects.push(subject.to_string());
            }
        }
        let data = Dataset::new([("t", t)], [("y", y)]).unwrap();
        let formula = "ke*ka[s]/(cl[s]*(ka[s] - ke))*(exp(-ke*t) - exp(-ka[s]*t))";
        let member = least_squares(formula, &data.with_category("s", &subjects).unwrap());
        assert_near(constant(&member, "ke"), 0.08, 0.1);
    }
}

fn with_controls() -> Dataset {
    let doses = vec![3e-8, 0.0, 0.0, 1e-9, 3e-9, 1e-8, 1e-7, 3e-7, 1e-6, 3e-6];
    Rows::on("5 + 95/(1 + (a/2.7e-8)^0.8)", vec![doses]).noisy(0.01).data()
}

#[test]
fn the_limit_at_a_dose_of_zero_is_taken() {
    let data = with_controls();
    for formula in
        ["lo + (hi - lo)/(1 + exp(n*(log(a) - log(ec))))", "lo + (hi - lo)/(1 + (ec/a)^n)"]
    {
        let model = fit(formula, &data).unwrap();
        assert_near(constant(model.fronts()[0].chosen(), "ec"), 2.7e-8, 2e-3);
        assert_near(model.equation().predict(data.inputs()).unwrap()[1], 100.0, 1e-3);
        let [low, high] = model.fronts()[0].intervals(data.inputs(), 0.99).unwrap()[1];
        assert!(low < 100.0 && 100.0 < high && high - low < 0.2, "{low} {high}");
    }
}

#[test]
fn a_row_without_a_limit_is_named() {
    for formula in ["p + q*log(a)", "p/a"] {
        let error = fit(formula, &with_controls()).unwrap_err();
        assert!(matches!(error, Error::Data(DataError::Value { row: 1, .. })), "{error}");
    }
}

#[test]
fn probabilities_that_round_to_one_are_fitted_and_predicted() {
    let doses = Vec::from_iter((0..40).map(|row| 0.25 * f64::from(row)).chain([50.0, 200.0]));
    let is_dead = |(row, dose): (usize, &f64)| dose + [-1.0, 0.0, 1.0][row % 3] > 5.0;
    let labels = doses.iter().enumerate().map(|own| if is_dead(own) { "yes" } else { "no" });
    let data = Dataset::labelled([("d", &doses)], "dead", &Vec::from_iter(labels)).unwrap();
    let chances = |formula: &str| {
        let classifier = fit(formula, &data).unwrap().classifier().unwrap();
        classifier.probabilities()[1].predict(data.inputs()).unwrap()
    };
    let plain = chances("1/(1 + exp(-(a*d + b)))");
    for formula in ["sigmoid(a*d + b)", "exp(a*d + b)/(1 + exp(a*d + b))", "1 - sigmoid(a - b*d)"] {
        chances(formula).into_iter().zip(&plain).for_each(|(own, p)| assert_near(own, *p, 1e-3));
    }
    for formula in ["1 - exp(-exp(a*d + b))", "d^n/(k^n + d^n)", "sigmoid(a*log(d) + b)"] {
        let own = chances(formula);
        assert!(own[0] < 0.05 && (0.2..0.8).contains(&own[20]) && own[41] > 0.99, "{formula}");
    }
}
