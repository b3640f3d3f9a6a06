//! Sparse regression.

use integration_tests::{Rows, assert_near, columns, members, numbers, reference};
use symdistill::*;

fn chosen(regression: SparseRegression, data: &Dataset) -> Equation {
    regression.run(data).unwrap().outcome.model.equation().clone()
}

#[test]
fn it_matches_pysindy() {
    let reference = reference("stlsq");
    let data =
        Dataset::new(columns(&reference["rows"]), [("y", numbers(&reference["target"]))]).unwrap();
    for case in reference["cases"].as_array().unwrap() {
        let regression = SparseRegression::new()
            .threshold(case["threshold"].as_f64().unwrap())
            .alpha(case["alpha"].as_f64().unwrap())
            .normalise(case["normalize_columns"] == true)
            .refit(case["unbias"] == true);
        let fit = regression.run(&data).unwrap();
        assert_eq!(
            serde_json::json!(Vec::from_iter(fit.terms.iter().map(Equation::to_string))),
            reference["terms"]
        );

        let equation = fit.outcome.model.equation();
        let expected: Vec<(f64, &Equation)> = numbers(&case["coefficients"])
            .into_iter()
            .zip(&fit.terms)
            .filter(|(c, _)| *c != 0.0)
            .collect();
        assert_eq!(equation.expr().parameters().len(), expected.len(), "{case}");
        for (found, (coefficient, _)) in equation.expr().parameters().iter().zip(&expected) {
            assert_near(found.abs(), coefficient.abs(), 1e-8);
        }
        let point = [0.3, -1.1, 0.7];
        assert_near(
            equation.expr().evaluate(&point),
            expected.iter().map(|(c, term)| c * term.expr().evaluate(&point)).sum(),
            1e-8,
        );
    }
}

#[test]
fn the_penalty_shrinks_and_the_refit_undoes_that() {
    let data = Dataset::new([("x", [1.0, 2.0, 3.0])], [("y", [2.0, 4.0, 6.0])]).unwrap();
    let ridge = SparseRegression::new().degree(1).intercept(false).alpha(1.0).threshold(0.1);
    assert_near(
        chosen(ridge.clone().refit(false), &data).expr().parameters()[0],
        28.0 / 15.0,
        1e-14,
    );
    assert_near(chosen(ridge, &data).expr().parameters()[0], 2.0, 1e-14);
}

#[test]
fn normalised_columns_let_one_threshold_serve_unlike_scales() {
    let data =
        Rows::random("1000*a + 0.001*b", [1e-3..2e-3, 1e3..2e3, 0.0..1.0], 100).noisy(1e-4).data();
    let regression = SparseRegression::new().degree(1).threshold(0.1);
    assert_eq!(
        Vec::from_iter(chosen(regression.clone().normalise(true), &data).used_inputs()),
        ["a", "b"]
    );
    assert!(chosen(regression, &data).used_inputs().all(|input| input != "b"));
}

#[test]
fn dependent_empty_and_undefined_terms_do_no_harm() {
    let data = Rows::curve("2 + 3*sin(a)^2", -3.0..3.0, 100).data();
    let terms = ["sin(a)^2", "cos(a)^2", "0*a", "log(a)"].into_iter();
    let regression = terms.fold(SparseRegression::new().degree(0), SparseRegression::term);
    for regression in [regression.clone().threshold(0.01), regression] {
        let fit = regression.run(&data).unwrap();
        assert!(fit.outcome.model.fronts()[0].chosen().loss < 1e-25);
        assert_eq!(Vec::from_iter(fit.undefined.iter().map(Equation::to_string)), ["log(a)"]);
    }
    assert_eq!(chosen(SparseRegression::new().threshold(1e9), &data).to_string(), "0");
}

#[test]
fn a_sweep_gives_a_front_and_picks_the_true_terms() {
    let rows =
        Rows::random("1.5*a*b - 0.002*c^3 + 0.8*cos(b)", [-2.0..2.0, -2.0..2.0, 0.0..10.0], 400);
    let regression = SparseRegression::new().degree(3).function(Unary::Cos).function(Binary::Max);
    assert_eq!(
        chosen(regression.clone(), &rows.data()).rounded(9).to_string(),
        "1.5*a*b - 0.002*c^3 + 0.8*cos(b)"
    );

    let data = rows.noisy(0.02).data();
    let outcome = regression.run(&data).unwrap().outcome;
    assert_eq!(outcome.model.equation().rounded(2).to_string(), "1.5*a*b - 0.002*c^3 + 0.8*cos(b)");
    assert!(members(&outcome).len() > 8);
    for member in members(&outcome) {
        assert_near(member.loss, member.equation.loss(&data, &SquaredError).unwrap(), 1e-9);
    }
    assert_eq!(Model::from_json(&outcome.model.to_json()).unwrap(), outcome.model);
}

#[test]
fn steps_are_found_where_the_law_changes() {
    let data = Rows::random("a + 2*step(a - 4)*b - 1.5*step(b - 0.7)", [0.0..10.0, 0.0..2.0], 2000)
        .noisy(0.05)
        .data();
    let regression = SparseRegression::new().degree(1).product_degree(1);
    let steps = find_steps(&regression, &data, 5).unwrap();
    assert!(steps[0].0 == "a" && steps[1].0 == "b", "{steps:?}");
    assert!(
        (steps[0].1 - 4.0).abs() < 0.02 && (steps[1].1 - 0.7).abs() < 0.01 && steps.len() == 2,
        "{steps:?}"
    );
}

#[test]
fn it_is_an_initialization() {
    let data = Rows::random("1.3*a*b + 0.7*sin(c) - 2.1*b^2", vec![-2.0..2.0; 3], 100).data();
    let search = Search::new().initializations([registry::initialization("sparse").unwrap()]);
    assert_eq!(search.max_rounds(0).run(&data).unwrap().stop, Stop::Exact);
}

#[test]
fn a_few_terms_are_found_among_more_than_there_are_rows() {
    let rows = Rows::random("2.5*a*b - 1.5*c^2 + 0.7*d", vec![-1.0..1.0; 30], 100);
    let inputs = rows.inputs.iter().enumerate().map(|(place, own)| (format!("x{place}"), own));
    let data = Dataset::new(inputs, [("y", &rows.target)]).unwrap();
    let fit = SparseRegression::new().run(&data).unwrap();
    assert_eq!(fit.terms.len(), 496);
    assert_eq!(
        fit.outcome.model.equation().rounded(6).to_string(),
        "0.7*x3 + 2.5*x0*x1 - 1.5*x2^2"
    );
}

#[test]
fn too_many_terms_are_refused_at_once() {
    let data = Rows::random("a", vec![0.0..1.0; 6], 10).data();
    let error = SparseRegression::new().degree(usize::MAX).run(&data).unwrap_err();
    assert!(error.to_string().contains("lower the degree"), "{error}");
    // There are 14 choose 6 monomials, with the constant.
    let error = SparseRegression::new().degree(8).run(&data).unwrap_err();
    assert!(error.to_string().contains("make 3003 terms from 6 input(s) at degree 8"), "{error}");
}

#[test]
fn the_numbers_inside_a_term_are_not_fitted_constants() {
    let data = Rows::curve("1 + 2*exp(-0.05*a)", 0.0..50.0, 50).noisy(0.01).data();
    let sparse = SparseRegression::new().degree(0).term("exp(-0.05*a)").threshold(0.1);
    let formula = Search::new().template(Template::new("p + q*exp(-0.05*a)"));
    let outcomes = [sparse.run(&data).unwrap().outcome, formula.run(&data).unwrap()];
    let [found, expected] = outcomes.each_ref().map(|outcome| &members(outcome)[0].constants);
    assert_eq!(found.len(), 2);
    for (found, expected) in found.iter().zip(expected) {
        assert_near(found.error.unwrap(), expected.error.unwrap(), 1e-6);
    }
}

#[test]
fn huge_and_tiny_inputs_are_terms_like_any_other() {
    let steps = Vec::from_iter((1..=20).map(f64::from));
    let y = Vec::from_iter(steps.iter().map(|k| 2.0 + 3.0 * k));
    for size in [1e300, 1e160, 1e-160, 1e-200, 1e-300] {
        let x = Vec::from_iter(steps.iter().map(|k| k * size));
        let data = Dataset::new([("x", x)], [("y", &y)]).unwrap();
        let line = SparseRegression::new().degree(1);
        assert!(line.run(&data).unwrap().undefined.is_empty());
        for regression in [SparseRegression::new(), line.threshold(0.0)] {
            let equation = chosen(regression, &data);
            let &[intercept, slope] = equation.expr().parameters() else { panic!("{equation}") };
            assert_near(intercept, 2.0, 1e-9);
            assert_near(slope, 3.0 / size, 1e-9);
        }
    }
}
