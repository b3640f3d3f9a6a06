//! Counts, formulas as losses, held-out rows, derived inputs and standard errors.

use std::sync::Arc;

use integration_tests::{Rows, assert_near, columns, members, numbers, reference};
use symdistill::error::PickError;
use symdistill::*;

fn fitted(formula: &str, data: &Dataset, loss: Arc<dyn Loss>) -> Member {
    let outcome = Search::new().loss(loss).template(Template::new(formula)).run(data).unwrap();
    outcome.model.fronts()[0].chosen().clone()
}

#[test]
fn poisson_regression_matches_scikit_learn() {
    let reference = reference("poisson");
    let data =
        Dataset::new(columns(&reference["rows"]), [("y", numbers(&reference["counts"]))]).unwrap();
    let member = fitted("exp(c + s0*x0 + s1*x1 + s2*x2)", &data, Arc::new(Poisson));
    let expected =
        [reference["intercept"].as_f64().unwrap()].into_iter().chain(numbers(&reference["slopes"]));
    member
        .constants
        .iter()
        .zip(expected)
        .for_each(|(found, expected)| assert_near(found.value, expected, 1e-6));
    let floor =
        numbers(&reference["counts"]).into_iter().map(|count| Poisson.floor(count)).sum::<f64>()
            / 200.0;
    assert_near(2.0 * (member.loss - floor), reference["mean_deviance"].as_f64().unwrap(), 1e-6);

    let total: f64 = [(2.0, 2.0), (6.0, 4.0), (10.0, 6.0)]
        .map(|(log_rate, count)| Poisson.value(log_rate, count))
        .iter()
        .sum();
    assert!((total - 22349.28).abs() < 0.005);
}

#[test]
fn a_constant_added_to_a_formula_loss_changes_no_pick() {
    let data = Rows::random("1.7*a/b", vec![1.0..5.0; 2], 150).noisy(0.05).data();
    for loss in ["(prediction - y)^2", "abs(y - prediction)", "prediction - y*log(prediction)"] {
        for offset in ["0", "100", "-7.5"] {
            let loss = Arc::new(format!("{loss} + {offset}").parse::<LossFormula>().unwrap());
            let model = Search::new().loss(loss).max_rounds(2).run(&data).unwrap().model;
            assert_eq!(model.equation().rounded(2).to_string(), "1.7*a/b");
        }
    }
}

#[test]
fn a_formula_that_is_not_lowest_at_the_target_is_refused() {
    let search = Search::new().loss(Arc::new("prediction - y".parse::<LossFormula>().unwrap()));
    let error = search.run(&Rows::curve("a", 1.0..2.0, 10).data()).unwrap_err();
    assert!(error.to_string().contains("lowest where the prediction is y"));
}

#[test]
fn standard_errors_are_those_of_the_textbook() {
    // The residual variance is 0.8, and the squares of x about its mean of 3 sum to 10.
    let data = Dataset::new([("x", [1.0, 2.0, 3.0, 4.0, 5.0])], [("y", [2.0, 4.0, 5.0, 4.0, 5.0])])
        .unwrap();
    let line = fitted("a + b*x", &data, Arc::new(SquaredError)).constants;
    assert_near(line[0].error.unwrap(), (0.8f64 * (1.0 / 5.0 + 9.0 / 10.0)).sqrt(), 1e-9);
    assert_near(line[1].error.unwrap(), (0.8f64 / 10.0).sqrt(), 1e-9);

    let mean_rate = fitted("rate", &data, Arc::new(Poisson)).constants;
    assert_near(mean_rate[0].error.unwrap(), (4.0f64 / 5.0).sqrt(), 1e-6);

    let with_bars = fitted(
        "mean",
        &data.clone().with_error_bars("sigma", [3.0; 5]).unwrap(),
        Arc::new(SquaredError),
    );
    assert_near(with_bars.constants[0].error.unwrap(), 3.0 / 5f64.sqrt(), 1e-9);

    let median =
        fitted("m", &Rows::curve("0", 0.0..1.0, 4000).noisy(1.0).data(), Arc::new(Absolute));
    assert_near(
        median.constants[0].error.unwrap(),
        (std::f64::consts::FRAC_PI_2 / 4000.0).sqrt(),
        0.1,
    );

    assert!(
        fitted("a*b*x", &data, Arc::new(SquaredError))
            .constants
            .iter()
            .all(|constant| constant.error.is_none())
    );
}

#[test]
fn each_split_holds_out_what_it_says() {
    let groups = Vec::from_iter((0..20).map(|row| (row % 5).to_string()));
    assert_eq!(Split::Last.rows(20, 0.2).unwrap(), (Vec::from_iter(0..16), Vec::from_iter(16..20)));
    let (kept, held) = Split::Groups(&groups, 3).rows(20, 0.4).unwrap();
    assert!(held.len() == 8 && kept.iter().all(|a| held.iter().all(|b| groups[*a] != groups[*b])));
    let [first, again, other] = [1, 1, 2].map(|seed| Split::Random(seed).rows(20, 0.25).unwrap().1);
    assert!(first.len() == 5 && first == again && first != other);
    assert_eq!(Split::Last.rows(20, 1.0), Err(DataError::Share(1.0)));
    assert_eq!(
        Split::Groups(&vec![String::new(); 20], 0).rows(20, 0.2),
        Err(DataError::Split { kept: 20, held: 0 })
    );
}

#[test]
fn held_out_losses_are_measured_saved_and_picked_by() {
    let (data, held_out) =
        Rows::curve("a^2", -2.0..2.0, 60).noisy(0.3).data().split(0.5, Split::Random(0)).unwrap();
    let mut outcome = Search::new().max_rounds(5).run(&data).unwrap();
    assert_eq!(outcome.model.choose(Pick::HeldOut), Err(PickError::NotValidated));
    outcome.model.validate(&held_out, &SquaredError).unwrap();
    outcome.model.choose(Pick::HeldOut).unwrap();
    let chosen = outcome.model.fronts()[0].chosen();
    let errors = chosen
        .equation
        .predict(held_out.inputs())
        .unwrap()
        .into_iter()
        .zip(held_out.targets().column("y").unwrap());
    assert_near(
        chosen.held_out_loss.unwrap(),
        errors.map(|(p, y)| (p - y).powi(2)).sum::<f64>() / 30.0,
        1e-12,
    );
    assert!(members(&outcome).iter().all(|member| member.held_out_loss >= chosen.held_out_loss));
    assert_eq!(Model::from_json(&outcome.model.to_json()).unwrap(), outcome.model);
}

#[test]
fn a_derived_input_is_one_node_and_is_computed_by_predict_and_exports() {
    let data = Rows::random("3/sqrt(a^2 + b^2)", vec![1.0..3.0; 2], 50)
        .data()
        .with_derived("r = sqrt(a^2 + b^2)")
        .unwrap();
    let model = Model::from_json(&Search::new().run(&data).unwrap().model.to_json()).unwrap();
    assert_eq!(
        (model.equation().to_string().as_str(), model.fronts()[0].chosen().complexity),
        ("3/r", 3)
    );
    assert_eq!(
        model.equation().predict(&Table::new([("b", [4.0]), ("a", [3.0])]).unwrap()).unwrap(),
        [0.6]
    );
    assert_eq!(model.equation().export(Format::SymPy), "3/sqrt(a**2 + b**2)");
    assert!(matches!(data.with_derived("s = log(a - 2)"), Err(DataError::Value { .. })));
}
