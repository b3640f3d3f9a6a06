//! Targets that are labels.

use std::sync::Arc;

use integration_tests::assert_near;
use rand::{RngExt, SeedableRng};
use symdistill::{
    Dataset, Equation, Logistic, Model, Pick, Rng, Search, SparseRegression, Split, SquaredError,
    Table,
};

fn points(
    rows: usize,
    seed: u64,
    mut label: impl FnMut(f64, f64, &mut Rng) -> &'static str,
) -> Dataset {
    let mut rng = Rng::seed_from_u64(seed);
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..rows).map(|_| rng.random_range(-2.0..2.0))));
    let labels = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| label(*a, *b, &mut rng)));
    Dataset::labelled([("a", a), ("b", b)], "kind", &labels).unwrap()
}

fn target(a: f64, b: f64, _: &mut Rng) -> &'static str {
    match (a * a + b * b < 1.5, a > 0.0) {
        (true, _) => "core",
        (false, true) => "right",
        (false, false) => "left",
    }
}

fn fitted(data: &Dataset) -> Model {
    Search::new().max_rounds(4).run(data).unwrap().model
}

#[test]
fn three_classes_with_a_curved_boundary_are_told_apart() {
    let model = fitted(&points(400, 0, target));
    let (classifier, new) = (model.classifier().unwrap(), points(2000, 1, target));
    assert_eq!(
        (model.fronts().len(), classifier.classes()),
        (2, &["core", "left", "right"].map(String::from)[..])
    );
    let confusion = classifier.confusion(&new).unwrap();
    assert!(confusion.accuracy > 0.96, "{confusion:?}");
    assert_eq!(confusion.counts.concat().iter().sum::<usize>(), 2000);

    let all = Vec::from_iter(
        classifier.probabilities().iter().map(|own| own.predict(new.inputs()).unwrap()),
    );
    (0..2000).for_each(|row| assert_near(all.iter().map(|own| own[row]).sum(), 1.0, 1e-12));

    let reread = Model::from_json(&model.to_json()).unwrap();
    assert_eq!(reread, model);
    assert_eq!(reread.classifier().unwrap().confusion(&new).unwrap(), confusion);
}

#[test]
fn two_classes_give_the_probability_that_they_were_drawn_with() {
    let chance = |a: f64, b: f64| 1.0 / (1.0 + (0.8 - 2.5 * a * b).exp());
    let data =
        points(2000, 2, |a, b, rng| if rng.random_bool(chance(a, b)) { "yes" } else { "no" });
    let model = fitted(&data);
    let (a, b) = ([0.0, 0.5, -1.0], [0.0, 1.0, 0.3]);
    let found = model.equation().predict(&Table::new([("a", a), ("b", b)]).unwrap()).unwrap();
    assert_eq!(model.equation().target(), "kind=yes");
    (0..3).for_each(|row| {
        assert!((found[row] - chance(a[row], b[row])).abs() < 0.04, "{}", model.equation())
    });

    let chosen = model.fronts()[0].chosen();
    assert_near(
        chosen.loss,
        chosen.equation.loss(&model.rows_for(0, &data).unwrap(), &Logistic).unwrap(),
        1e-12,
    );
}

#[test]
fn classes_that_separate_have_a_minimum_that_more_steps_do_not_move() {
    let data = points(60, 3, |a, _, _| if a > 0.3 { "high" } else { "low" });
    let constants = |steps| {
        let guess = Equation::parse("y", "1/(1 + exp(-(0.1*a + 0.1)))", &["a"]).unwrap();
        let model = Search::new().fitting_steps(steps).refit(&data, [guess]).unwrap().model;
        assert!(model.classifier().unwrap().confusion(&data).unwrap().accuracy > 0.98);
        model.equation().expr().parameters().to_vec()
    };
    let (few, many) = (constants(10), constants(1000));
    assert!(!many.is_empty() && many.iter().all(|own| own.abs() < 100.0), "{many:?}");
    few.iter().zip(many).for_each(|(few, many)| assert_near(*few, many, 0.01));
}

#[test]
fn held_out_rows_may_lack_a_class() {
    let x = Vec::from_iter((0..30).map(f64::from));
    let labels = Vec::from_iter(x.iter().map(|x| ["a", "b", "c"][*x as usize / 10]));
    let (old, new) =
        Dataset::labelled([("x", x)], "y", &labels).unwrap().split(0.1, Split::Last).unwrap();
    let mut model = fitted(&old);
    model.validate(&new, &Logistic).unwrap();
    let [first, second] = [0, 1].map(|place| model.fronts()[place].chosen().clone());
    assert_eq!((first.equation.target(), second.held_out_loss), ("y=c", None));
    assert!(first.held_out_loss.unwrap() < 0.1);
    model.choose(Pick::HeldOut).unwrap();
    assert_eq!(model.fronts()[1].chosen(), &second);
}

#[test]
fn what_cannot_fit_classes_says_so() {
    let data = points(20, 4, target);
    let errors = [
        (
            Search::new().loss(Arc::new(SquaredError)).run(&data).unwrap_err().to_string(),
            "does not suit classes",
        ),
        (SparseRegression::new().run(&data).unwrap_err().to_string(), "only the search"),
        (
            Dataset::labelled([("x", [1.0, 2.0])], "y", &["a", "a"]).unwrap_err().to_string(),
            "1 different label",
        ),
    ];
    errors.iter().for_each(|(error, cause)| assert!(error.contains(cause), "{error}"));
}

/// Ten rows each of `a`, `b` and `c`, along `x`. The input `z` is a poorer guide.
fn three_bands() -> Dataset {
    let x = Vec::from_iter((0..30).map(f64::from));
    let z = Vec::from_iter(x.iter().map(|x| x + 4.0 * (x * x).sin()));
    let labels = Vec::from_iter(x.iter().map(|x| ["a", "b", "c"][*x as usize / 10]));
    Dataset::labelled([("x", x), ("z", z)], "y", &labels).unwrap()
}

#[test]
fn a_class_that_was_never_fitted_has_its_row_of_confusion() {
    let (old, new) = three_bands().split(0.4, Split::Last).unwrap();
    let confusion = fitted(&old).classifier().unwrap().confusion(&new).unwrap();
    assert_eq!(confusion.unknown, ["c"]);
    assert_eq!(confusion.counts, [[0, 0], [0, 2], [0, 10]]);
}

#[test]
fn classes_keep_to_their_own_inputs() {
    let model = fitted(&three_bands().with_inputs_for("y", ["z"]).unwrap());
    let used = std::collections::BTreeSet::from_iter(model.equations().flat_map(Equation::columns));
    assert_eq!(Vec::from_iter(used), ["z"]);
}

#[test]
fn a_shape_is_refused_for_a_chain() {
    let message = Search::new().increasing("x").run(&three_bands()).unwrap_err().to_string();
    assert!(message.contains("two classes"), "{message}");
}

#[test]
fn a_group_may_have_only_one_class() {
    for own in [0..5, 25..30] {
        let group = |row: usize| if own.contains(&row) { "one" } else { ["p", "q"][row % 2] };
        let data = three_bands().with_groups("g", &Vec::from_iter((0..30).map(group))).unwrap();
        let classifier = fitted(&data).classifier().unwrap();
        assert!(classifier.confusion(&data).unwrap().accuracy > 0.9);
    }
}

#[test]
fn the_unicode_forms_of_a_label_are_one() {
    let labels = ["Zürich", "Bern", "Zu\u{308}rich", "Bern"];
    let data = Dataset::labelled([("x", [1.0, 2.0, 3.0, 4.0])], "y", &labels).unwrap();
    assert_eq!(data.classes().unwrap(), ["Bern", "Zürich"]);
    let data = data.with_groups("site", &labels).unwrap();
    assert_eq!(data.inputs().column("site=Zürich").unwrap(), [1.0, 0.0, 1.0, 0.0]);
}
