//! Tables that have no law, and very wide ones.

use integration_tests::{Rows, assert_near};
use rand::{RngExt, SeedableRng};
use symdistill::{Dataset, Model, Rng, Search, SquaredError, Template, r_squared};

fn columns(count: usize, rows: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut rng = Rng::seed_from_u64(seed);
    (0..count).map(|_| (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect()).collect()
}

fn dataset(x: &[Vec<f64>], y: impl Fn(usize) -> f64) -> Dataset {
    let inputs = x.iter().enumerate().map(|(index, column)| (format!("x{index}"), column));
    Dataset::new(inputs, [("y", Vec::from_iter((0..x[0].len()).map(y)))]).unwrap()
}

/// Twelve small effects and a bend, under as much noise as they explain.
fn small_effects(rows: usize, seed: u64, bend: f64) -> Dataset {
    let (x, noise) = (columns(16, rows, seed), &columns(3, rows, seed + 100));
    dataset(&x, |row| {
        let lines: f64 = (0..12).map(|input| (0.25 + 0.03 * input as f64) * x[input][row]).sum();
        7.0 + lines
            + bend * (3.0 * x[12][row]).tanh()
            + noise.iter().map(|own| own[row]).sum::<f64>()
    })
}

fn score(model: &Model, data: &Dataset) -> f64 {
    r_squared(
        &model.equation().predict(data.inputs()).unwrap(),
        data.targets().column("y").unwrap(),
    )
}

fn linear(data: &Dataset) -> Model {
    let terms = data.inputs().names().iter().map(|name| format!(" + a_{name}*{name}"));
    let template = Template::new(&format!("c{}", String::from_iter(terms)));
    Search::new()
        .loss(std::sync::Arc::new(SquaredError))
        .template(template)
        .run(data)
        .unwrap()
        .model
}

#[test]
fn many_small_effects_are_kept_and_a_bend_is_found() {
    for (bend, gain) in [(0.0, -0.015), (1.5, 0.015)] {
        let (old, new) = (small_effects(400, 1, bend), small_effects(4000, 2, bend));
        let model = Search::new().max_rounds(1).run(&old).unwrap().model;
        let (own, of_line) = (score(&model, &new), score(&linear(&old), &new));
        assert!(own > of_line + gain, "{own} against {of_line}: {}", model.equation());
        assert!(!model.equation().to_string().contains("sin"));
    }
}

#[test]
fn under_least_squares_a_regression_is_not_shrunk() {
    let data = small_effects(300, 3, 0.0);
    let search = Search::new().loss(std::sync::Arc::new(SquaredError)).max_rounds(1);
    let equation = search.run(&data).unwrap().model.equation().clone();
    let (predicted, actual) =
        (equation.predict(data.inputs()).unwrap(), data.targets().column("y").unwrap());
    // The errors of a least-squares fit are at right angles to its values.
    let product: f64 = predicted.iter().zip(actual).map(|(p, y)| p * (y - p)).sum();
    assert!(equation.used_inputs().count() > 8 && product.abs() < 1e-6, "{product}: {equation}");
}

#[test]
fn noise_in_many_columns_gives_a_constant() {
    for seed in 0..3 {
        let y = &columns(4, 150, seed + 50);
        let data = dataset(&columns(10, 150, seed), |row| y.iter().map(|own| own[row]).sum());
        let model = Search::new().max_rounds(1).run(&data).unwrap().model;
        assert_eq!(model.equation().used_inputs().count(), 0, "{}", model.equation());
    }
}

#[test]
fn inputs_are_ranked_by_the_variance_that_they_explain() {
    // Each input has the variance 1/3, so the terms explain 9, 1 and 4 fourteenths.
    let data =
        Rows::random("3*a + b + 2*c", [-1.0..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0], 4000).data();
    let model = Search::new().run(&data).unwrap().model;
    let ranked = model.fronts()[0].importances(&data).unwrap();
    assert_eq!(Vec::from_iter(ranked.iter().map(|(name, _)| name)), ["a", "c", "b"]);
    ranked
        .iter()
        .zip([9.0, 4.0, 1.0])
        .for_each(|((_, share), part)| assert_near(*share, part / 14.0, 0.06));
}

#[test]
fn a_law_is_found_among_thousands_of_columns() {
    let x = columns(5000, 20, 0);
    let model = Search::new().run(&dataset(&x, |row| 2.0 * x[4321][row])).unwrap().model;
    assert_eq!(model.equation().to_string(), "2*x4321");
}
