//! Losses, weights and error bars.

use std::sync::Arc;

use integration_tests::{Rows, assert_near, mean_loss, members};
use rand::RngExt;
use symdistill::{Dataset, Grammar, Loss, Pick, Search, registry};

fn with_loss(name: &str) -> Search {
    Search::new().loss(registry::loss(name).unwrap()).max_rounds(6)
}

/// The best constant for the targets 1, 2, 3, 4.5 and 100, fitted over an input that is no help.
fn best_constant(search: Search, change: impl Fn(Dataset) -> Dataset) -> f64 {
    let targets = [1.01, 2.03, 3.07, 4.51, 100.03].repeat(2000);
    let data = change(Dataset::new([("a", vec![0.0; targets.len()])], [("y", targets)]).unwrap());
    let outcome = search.grammar(Grammar::default().max_size(1)).max_rounds(1).run(&data).unwrap();
    outcome.model.equation().expr().evaluate(&[0.0])
}

#[test]
fn stock_losses_have_their_textbook_values_and_slopes() {
    for (name, prediction, target, value) in [
        ("squared", 1.0, 4.0, 9.0),
        ("absolute", 1.0, 4.0, 3.0),
        ("huber", 1.0, 1.5, 0.125),
        ("huber(2)", 1.0, 4.0, 4.0),
        ("quantile(0.9)", 1.0, 4.0, 2.7),
        ("quantile(0.9)", 4.0, 1.0, 0.3),
        ("poisson", 2.0, 2.0, 3.389_056_098_930_65),
        ("logistic", 2.0, 1.0, 0.126_928_011_042_972_6),
        ("logistic", 800.0, 0.0, 800.0),
    ] {
        let loss = registry::loss(name).unwrap();
        let slope =
            (loss.value(prediction + 1e-5, target) - loss.value(prediction - 1e-5, target)) / 2e-5;
        assert_near(loss.value(prediction, target), value, 1e-12);
        assert_near(loss.gradient(prediction, target), slope, 1e-6);
        assert!(
            loss.working_weight(prediction, target) > 0.0 && loss.floor(target) < value,
            "{name}"
        );
    }
}

#[test]
fn each_loss_fits_its_own_centre() {
    for (name, centre) in [
        ("squared", 22.13),
        ("poisson", 22.13),
        ("absolute", 3.07),
        ("quantile(0.3)", 2.03),
        ("huber(0.5)", 3.07),
    ] {
        assert_near(best_constant(with_loss(name), |data| data), centre, 0.03);
    }
}

#[test]
fn weights_and_error_bars_move_the_centre() {
    let weighted =
        |data: Dataset| data.with_weights("w", [3.0, 1.0, 0.0, 0.0, 0.0].repeat(2000)).unwrap();
    assert_near(best_constant(Search::new(), weighted), 1.265, 0.02);
    let with_bars =
        |data: Dataset| data.with_error_bars("s", [1.0, 2.0, 1e9, 1e9, 1e9].repeat(2000)).unwrap();
    assert_near(best_constant(Search::new(), with_bars), 1.214, 0.02);
}

#[test]
fn rows_of_no_weight_are_left_out_altogether() {
    let mut rows = Rows::curve("sqrt(a)", 1.0..9.0, 40);
    (rows.inputs[0][3], rows.target[3]) = (-5.0, 1e6);
    let weights: Vec<f64> = (0..40).map(|row| f64::from(row != 3)).collect();
    let data = rows.data().with_weights("w", weights).unwrap();
    assert_eq!(Search::new().run(&data).unwrap().model.equation().to_string(), "sqrt(a)");
}

#[test]
fn the_pick_does_not_pay_for_what_the_error_bars_hide() {
    let data = Rows::curve("3*a + 0.05*sin(2*a)", 0.0..9.0, 60).noisy(0.001).data();
    let size = |sigma: f64| {
        let data = data.clone().with_error_bars("sigma", [sigma; 60]).unwrap();
        Search::new().max_rounds(10).run(&data).unwrap().model.fronts()[0].chosen().complexity
    };
    assert_eq!([size(0.5), size(0.001)], [3, 10]);
}

#[test]
fn a_robust_loss_sees_past_outliers() {
    let wild = |y: f64, rng: &mut symdistill::Rng| if rng.random_bool(0.05) { y + 50.0 } else { y };
    let data = Rows::curve("3.3*a + 2.2", 0.0..10.0, 300).noisy(0.3).drawn(wild).data();
    for name in ["absolute", "huber"] {
        let model = with_loss(name).run(&data).unwrap().model;
        assert_near(model.equation().expr().evaluate(&[0.0]), 2.2, 0.15);
        assert_near(model.equation().expr().evaluate(&[20.0]), 68.2, 0.01);
    }
}

#[test]
fn poisson_gives_the_rate_and_logistic_the_probability() {
    let count = |rate: f64, rng: &mut symdistill::Rng| {
        let mut time = 0.0;
        (0..)
            .take_while(|_| {
                time -= rng.random::<f64>().ln();
                time < rate
            })
            .count() as f64
    };
    let class = |chance: f64, rng: &mut symdistill::Rng| f64::from(rng.random_bool(chance));
    let counts = Rows::curve("exp(1.2 + 0.7*a)", -2.0..2.0, 1500).drawn(count).data();
    let classes = Rows::curve("sigmoid(2*a)", -2.0..2.0, 1500).drawn(class).data();
    let logit: fn(f64) -> f64 = |p| (p / (1.0 - p)).ln();
    for (name, data, unlink, at_one) in
        [("poisson", counts, f64::ln as _, 6.686), ("logistic", classes, logit, 0.881)]
    {
        let outcome = with_loss(name).max_rounds(3).run(&data).unwrap();
        let chosen = outcome.model.fronts()[0].chosen();
        assert!(chosen.complexity <= 5, "{}", chosen.equation);
        assert_near(chosen.equation.expr().evaluate(&[1.0]), at_one, 0.04);
        assert_near(
            chosen.loss,
            mean_loss(&chosen.equation, &data, &*registry::loss(name).unwrap(), unlink),
            1e-9,
        );
    }
}

/// Squared error plus a constant, which must never be shown a value that is not finite.
struct Shifted(f64);

impl Loss for Shifted {
    fn name(&self) -> &str {
        "shifted"
    }
    fn value(&self, prediction: f64, target: f64) -> f64 {
        assert!(prediction.is_finite());
        (prediction - target).powi(2) + self.0
    }
    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        assert!(prediction.is_finite());
        2.0 * (prediction - target)
    }
}

#[test]
fn a_loss_may_be_negative_and_never_sees_garbage() {
    let data = Rows::curve("2*a + a^2", -1.0..1.0, 100).noisy(0.02).data();
    for shift in [-100.0, 100.0] {
        let outcome =
            Search::new().loss(Arc::new(Shifted(shift))).max_rounds(4).run(&data).unwrap();
        assert_eq!(outcome.model.equation().to_string(), "a*(a + 2)");
        assert!(
            members(&outcome).iter().all(|member| member.score.is_finite() && member.loss > shift)
        );
        assert_eq!(outcome.model.fronts()[0].pick(Pick::Best).unwrap().complexity, 5);
    }
}

#[test]
fn a_number_added_to_a_formula_does_not_drown_small_losses() {
    let data = Rows::curve("1.3e-8*a^2", 1.0..3.0, 50).data();
    let loss: symdistill::LossFormula = "1 + (prediction - y)^2 + 2".parse().unwrap();
    let model = Search::new().loss(Arc::new(loss)).max_rounds(5).run(&data).unwrap().model;
    assert_eq!(model.equation().rounded(6).to_string(), "1.3e-8*a^2");
}
