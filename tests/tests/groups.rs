//! One law for many experiments.

use std::ops::Range;
use std::sync::Arc;

use integration_tests::{Rows, assert_near};
use symdistill::{Dataset, Member, Model, Search, SquaredError, Table, Template};

/// A curve for each law, with noise of this share of its first value's size. The groups are `g0`, ...
fn experiments(laws: &[String], range: Range<f64>, rows: usize, noise: f64) -> Dataset {
    let all = Rows::curve("0", range, rows * laws.len()).noisy(1.0);
    let (mut y, mut labels) = (Vec::new(), Vec::new());
    for (group, (law, x)) in laws.iter().zip(all.inputs[0].chunks(rows)).enumerate() {
        let clean = Rows::on(law, vec![x.to_vec()]).target;
        let size = (clean.iter().map(|y| y * y).sum::<f64>() / rows as f64).sqrt();
        y.extend(
            clean
                .iter()
                .zip(&all.target[group * rows..])
                .map(|(y, error)| y + noise * size * error),
        );
        labels.extend(vec![format!("g{group}"); rows]);
    }
    Dataset::new([("a", &all.inputs[0])], [("y", y)]).unwrap().with_groups("g", &labels).unwrap()
}

fn chosen(model: &Model) -> &Member {
    model.fronts()[0].chosen()
}

fn values(member: &Member, symbol: &str) -> Vec<f64> {
    let is_called =
        |own: &&symdistill::Constant| own.symbol.as_deref().or(own.name.as_deref()) == Some(symbol);
    member.constants.iter().filter(is_called).map(|own| own.value).collect()
}

fn at(model: &Model, a: f64, labels: &[&str]) -> Table {
    assert_eq!(Vec::from_iter(model.equation().categories()), ["g"]);
    Table::new([("a", vec![a; labels.len()])]).unwrap().with_labels("g", labels).unwrap()
}

#[test]
fn the_shape_is_found_and_only_what_varies_gets_a_value_for_each_group() {
    let sizes = [3.0, 40.0, 700.0, 11.0];
    let data = experiments(&sizes.map(|size| format!("{size}*exp(-0.37*a)")), 0.0..8.0, 25, 0.02);
    let model = Search::new().max_rounds(2).run(&data).unwrap().model;
    let member = chosen(&model);
    assert_eq!(member.form.as_deref(), Some("c1[g]*exp(c2*a)"));
    assert_near(values(member, "c2")[0], -0.37, 0.02);
    assert_eq!(member.constants[2].name.as_deref(), Some("c1[g2]"));
    values(member, "c1")
        .iter()
        .zip(sizes)
        .for_each(|(found, size)| assert_near(*found, size, 0.03));
    assert_near(member.loss, member.equation.loss(&data, &SquaredError).unwrap(), 1e-9);

    // The noise is 2% of each group's size, so the intervals differ as the sizes do.
    let table = at(&model, 2.0, &["g0", "g2", "new"]);
    let widths = Vec::from_iter(
        model.fronts()[0].intervals(&table, 0.95).unwrap().iter().map(|[low, high]| high - low),
    );
    assert!(
        (100.0..500.0).contains(&(widths[1] / widths[0])) && widths[2] > widths[1],
        "{widths:?}"
    );
    assert!(model.equation().predict(&table).unwrap()[2].is_nan());
    let by_label = model.equation().by_label("g");
    assert_eq!(
        (by_label[1].0, by_label[1].1.rounded(1).to_string().as_str()),
        ("g1", "40.0*exp(-0.4*a)")
    );
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
}

#[test]
fn a_constant_within_a_part_of_a_template_may_vary() {
    let laws = [0.2, 0.5, 0.9].map(|rate| format!("4.3*exp(-{rate}*a)"));
    let search = Search::new().template(Template::new("A*exp(-f(a))")).max_rounds(3);
    let model = search.run(&experiments(&laws, 0.0..5.0, 25, 0.01)).unwrap().model;
    assert_eq!(chosen(&model).form.as_deref(), Some("A*exp(-(c1[g]*a))"));
}

#[test]
fn terms_that_share_a_varying_factor_have_it_taken_out() {
    let laws = [5.0, 9.0, 14.0, 7.0].map(|size| format!("{size}*(exp(-0.2*a) - exp(-1.9*a))"));
    let guess =
        symdistill::Equation::parse("y", "8.0*exp(-0.3*a) - 7.0*exp(-1.5*a)", &["a"]).unwrap();
    let model =
        Search::new().refit(&experiments(&laws, 0.0..8.0, 30, 0.01), [guess]).unwrap().model;
    assert_eq!(
        chosen(&model).constants.iter().filter(|own| own.group.is_some()).count(),
        4,
        "{:?}",
        chosen(&model).form
    );
}

/// Parallel lines through (0, 1, 2) have the textbook's errors.
#[test]
fn a_given_formula_has_the_errors_of_an_analysis_of_covariance() {
    let (x, y) = ([0.0, 1.0, 2.0].repeat(2), [0.0, 1.0, 2.0, 10.0, 13.0, 16.0]);
    let data = Dataset::new([("x", x)], [("y", y)])
        .unwrap()
        .with_category("g", &["p", "p", "p", "q", "q", "q"])
        .unwrap();
    let search = Search::new().loss(Arc::new(SquaredError)).template(Template::new("A[g] + b*x"));
    let model = search.run(&data).unwrap().model;
    // The squared errors sum to 4, on 3 degrees of freedom.
    let expected = [("A[p]", -1.0, 7.0 / 9.0), ("A[q]", 11.0, 7.0 / 9.0), ("b", 2.0, 1.0 / 3.0)];
    for (constant, (name, value, variance)) in chosen(&model).constants.iter().zip(expected) {
        assert_eq!(constant.name.as_deref(), Some(name));
        assert_near(constant.value, value, 1e-9);
        assert_near(constant.error.unwrap().powi(2), variance, 1e-9);
    }
}

#[test]
fn each_group_finds_its_own_peak() {
    let places = [1.5, 3.0, 5.2, 8.4, 6.6];
    let data =
        experiments(&places.map(|at| format!("5*exp(-(a - {at})^2/0.2)")), 0.0..10.0, 80, 0.01);
    let model =
        Search::new().template(Template::new("h*exp(-(a - m[g])^2/w)")).run(&data).unwrap().model;
    assert_eq!(chosen(&model).form.as_deref(), Some("h*exp(-(a - m[g])^2/w)"));
    values(chosen(&model), "m")
        .iter()
        .zip(places)
        .for_each(|(found, at)| assert_near(*found, at, 0.01));
}

#[test]
fn groups_that_the_search_never_saw_get_their_constants() {
    let laws = Vec::from_iter((1..=60).map(|size| format!("{size}.5*a^1.3")));
    let model =
        Search::new().max_rounds(1).run(&experiments(&laws, 1.0..9.0, 10, 0.005)).unwrap().model;
    assert_eq!(chosen(&model).form.as_deref(), Some("c1[g]*a^c2"));
    (1..=60).for_each(|size| {
        let label = format!("g{}", size - 1);
        assert_near(
            model.equation().predict(&at(&model, 1.0, &[&label])).unwrap()[0],
            f64::from(size) + 0.5,
            0.03,
        );
    });
}

#[test]
fn a_group_without_rows_is_named() {
    let data = experiments(&["a".into(), "2*a".into()], 1.0..2.0, 5, 0.0);
    let error = Search::new().run(&data.select(&[0, 1, 2, 3]).unwrap()).unwrap_err().to_string();
    assert!(error.contains("\"g1\""), "{error}");
}

#[test]
fn a_wild_row_in_one_group_gets_no_pole() {
    let y = [
        [0.75, 2.13, 28.12, 2.23, 4.47, 6.33],
        [2.08, 4.41, 8.44, 7.37, 9.59, 11.93],
        [3.59, 6.17, 9.39, 11.74, 14.84, 17.9],
    ];
    let data = Dataset::new([("x", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].repeat(3))], [("y", y.concat())]);
    let data = data.unwrap().with_groups("g", &[["a"; 6], ["b"; 6], ["c"; 6]].concat()).unwrap();
    let search = Search::new().loss(std::sync::Arc::new(symdistill::SquaredError)).max_rounds(20);
    let model = search.run(&data).unwrap().model;
    for (_, equation) in model.equation().by_label("g") {
        let between = (1000..6000).map(|x| equation.expr().evaluate(&[f64::from(x) / 1000.0]));
        assert!(between.into_iter().all(|value| value.abs() < 60.0), "{equation}");
    }
}

#[test]
fn two_hundred_groups_are_differentiated_and_typeset_as_one() {
    let labels = Vec::from_iter((0..1000).map(|row| format!("s{:03}", row / 5)));
    let t = Vec::from_iter((0..1000).map(|row| f64::from(row % 5)));
    let y = Vec::from_iter((0..1000).map(|i| (1.1 + (i / 5) as f64) * (-0.37 * t[i]).exp()));
    let data =
        Dataset::new([("t", t)], [("y", y)]).unwrap().with_category("site", &labels).unwrap();
    let model =
        Search::new().template(Template::new("A[site]*exp(-k*t)")).run(&data).unwrap().model;

    let rows = Table::new([("t", [0.0; 3])]).unwrap().with_labels("site", &["s007", "s199", "new"]);
    let slopes = model.equation().derivative("t").unwrap().predict(&rows.unwrap()).unwrap();
    assert_near(slopes[0], -0.37 * 8.1, 1e-9);
    assert_near(slopes[1], -0.37 * 200.1, 1e-9);
    assert!(slopes[2].is_nan());

    let latex =
        chosen(&model).with_look_ups().unwrap().rounded(3).export(symdistill::Format::Latex);
    assert_eq!(latex, r"y = A[\text{site}] \, \exp\left(-0.37 \, t\right)");
}
