//! Outliers, forests, linfa and local explanations.

use std::sync::Arc;

use integration_tests::{Rows, assert_near, members, numbers, reference};
use linfa::prelude::{Fit as _, Predict, SingleTargetRegression};
use ndarray::{Array1, Array2, ShapeBuilder};
use rand::RngExt;
use symdistill::*;

#[test]
fn outlier_factors_match_scikit_learn_in_either_memory_order() {
    let reference = reference("lof");
    let rows: Vec<Vec<f64>> = serde_json::from_value(reference["rows"].clone()).unwrap();
    for is_column_major in [false, true] {
        let rows = Array2::from_shape_fn((rows.len(), 3).set_f(is_column_major), |(row, at)| {
            rows[row][at]
        });
        for (found, expected) in local_outlier_factors(rows.view(), 10)
            .unwrap()
            .into_iter()
            .zip(numbers(&reference["factor"]))
        {
            assert_near(found, expected, 1e-6);
        }
    }
}

#[test]
fn duplicate_rows_have_a_factor_of_one() {
    assert_eq!(local_outlier_factors(Array2::ones((40, 2)).view(), 3).unwrap(), [1.0; 40]);
}

#[test]
fn clean_data_loses_under_one_row_in_a_hundred() {
    for (law, range, noise) in [
        ("a*b + sin(c)", -3.0..3.0, 0.1),
        ("exp(4*a*b)", 0.0..2.0, 0.0),
        ("a/(b*c)^2", 0.01..1.0, 0.0),
        ("step(a)*b", -1.0..1.0, 0.0),
        ("0", 0.0..1.0, 1.0),
    ] {
        let data = Rows::random(law, vec![range; 3], 1000).noisy(noise).data();
        let removed = OutlierFilter::new().run(&data).unwrap().removed().len();
        assert!(removed < 10, "{law} lost {removed}");
    }
}

#[test]
fn a_forest_teaches_the_law_that_wild_rows_hide() {
    let mut rows = Rows::random("1.7*a*b", vec![1.0..3.0; 2], 600).noisy(0.05);
    let wild = Vec::from_iter((0..600).step_by(33));
    wild.iter().for_each(|&row| rows.target[row] += 40.0 + row as f64 / 10.0);
    let cleaned = OutlierFilter::new().run(&rows.data()).unwrap();
    assert_eq!(Vec::from_iter(cleaned.removed().iter().map(|outlier| outlier.row)), wild);
    assert!(
        cleaned
            .removed()
            .iter()
            .all(|outlier| outlier.factor > 1.5 && outlier.target > outlier.expected + 30.0)
    );

    let forest = cleaned.fit_forest(&Forest::new().trees(10).grid_search(2)).unwrap();
    assert!(forest.r_squared() > 0.98 && forest.shape().0 < 30);
    let outcome = forest.distill(&Search::new().max_rounds(3)).unwrap();
    assert_eq!(outcome.model.equation().rounded(3).to_string(), "1.7*a*b");
    let real = forest.cleaned().data();
    let taught = Dataset::taught(real.inputs(), "y", &forest).unwrap();
    for member in members(&outcome) {
        assert_near(member.loss, member.equation.loss(real, &SquaredError).unwrap(), 1e-9);
        assert_near(
            member.teacher_loss.unwrap(),
            member.equation.loss(&taught, &SquaredError).unwrap(),
            1e-9,
        );
    }
}

fn records(rows: &Rows, is_column_major: bool) -> Array2<f64> {
    Array2::from_shape_fn(
        (rows.target.len(), rows.inputs.len()).set_f(is_column_major),
        |(row, at)| rows.inputs[at][row],
    )
}

#[test]
fn estimators_work_in_linfa_in_either_memory_order() {
    let rows = Rows::random("2.5*a*b - 1.25", vec![1.0..3.0; 2], 120);
    let search = Search::new().max_rounds(2);
    let estimators = [
        Estimator::Search(search.clone()),
        Estimator::Sparse(SparseRegression::new()),
        Estimator::Forest(OutlierFilter::new(), Forest::new().trees(5), search),
    ];
    let mut data = linfa::Dataset::new(records(&rows, false), Array1::from(rows.target.clone()));
    let scores: Result<_, EstimatorError> =
        data.cross_validate_single(3, &estimators, |predicted, actual| predicted.r2(actual));
    assert!(scores.unwrap().iter().all(|score| *score > 0.999));

    let (by_column, target) = (records(&rows, true), Array1::from(rows.target.clone()));
    let fitted =
        estimators[1].fit(&linfa::DatasetBase::new(by_column.view(), target.view())).unwrap();
    assert_near(fitted.predict(&by_column.view())[7], rows.target[7], 1e-12);
    let too_wide = Array2::<f64>::ones((1, 3));
    assert!(matches!(
        fitted.try_predict(&too_wide),
        Err(EstimatorError::Width { expected: 2, found: 3 })
    ));
    assert!(fitted.predict(&too_wide).iter().all(|value: &f64| value.is_nan()));

    let taught = Dataset::taught(rows.data().inputs(), "y", &Regressor(&fitted)).unwrap();
    assert_near(taught.targets().column("y").unwrap()[7], rows.target[7], 1e-12);
}

#[test]
fn a_decision_tree_teaches_the_probability_of_a_class() {
    let rows = Rows::random("1/(1 + exp(-4*(a - b)))", vec![-2.0..2.0; 2], 1000)
        .drawn(|p, rng| f64::from(rng.random_bool(p)));
    let labels = Array1::from_iter(
        rows.target.iter().map(|&class| if class == 1.0 { "in" } else { "out" }.to_owned()),
    );
    let tree = linfa_trees::DecisionTree::params()
        .fit(&linfa::Dataset::new(records(&rows, false), labels))
        .unwrap();
    let taught = Dataset::taught(
        rows.data().inputs(),
        "p",
        &ClassProbability { model: &tree, class: "in".to_owned() },
    )
    .unwrap();
    let model = Search::new().loss(Arc::new(Logistic)).max_rounds(5).run(&taught).unwrap().model;
    let probability = |a, b| model.equation().expr().evaluate(&[a, b]);
    assert!(
        probability(1.0, -1.0) > 0.95
            && probability(-1.0, 1.0) < 0.05
            && (probability(0.5, 0.5) - 0.5).abs() < 0.2,
        "{}",
        model.equation()
    );
}

#[test]
fn an_explanation_follows_the_teacher_where_it_is_asked() {
    let data = Rows::random("0", vec![-4.0..4.0; 2], 2000).data();
    let teacher = |row: &[f64]| if row[0] < 0.0 { 1.3 * row[1] } else { row[0] * row[1] };
    for (point, expected) in [([-2.0, 1.0], "1.3*b"), ([2.0, 1.0], "a*b")] {
        let local = Explainer::new()
            .samples(4000)
            .explain(&teacher, data.inputs(), &point, &Search::new().max_rounds(3))
            .unwrap();
        assert_eq!(local.outcome.model.equation().to_string(), expected);
        assert!(local.fidelity > 0.999_999);
        let (real, drawn) = local.data.inputs().column("a").unwrap().split_at(44);
        let variance = |values: &[f64]| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64
        };
        assert_near(variance(drawn), 0.5 * variance(real), 0.07);
    }
}
