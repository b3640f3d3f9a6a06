//! Bad data and impossible settings get typed errors, before any search starts.

use integration_tests::Rows;
use symdistill::config::Move;
use symdistill::error::SettingsError;
use symdistill::{
    DataError, Dataset, Equation, Error, Formula, Front, Grammar, PluginError, Progress, Search,
    Table, registry,
};

fn dataset(a: &[f64], y: &[f64]) -> Result<Dataset, DataError> {
    Dataset::new([("a", a)], [("y", y)])
}

fn refusal(search: Search, data: &Dataset) -> Error {
    search.run_observed(data, &mut |_: &Progress| panic!("the search started")).unwrap_err()
}

#[test]
fn data_that_cannot_be_searched_is_refused() {
    assert_eq!(dataset(&[], &[]), Err(DataError::TooFewRows(0)));
    assert_eq!(dataset(&[1.0], &[1.0]), Err(DataError::TooFewRows(1)));
    assert!(matches!(
        dataset(&[1.0, 2.0], &[1.0]),
        Err(DataError::Length { expected: 2, found: 1, .. })
    ));
    let bare = Dataset::new([("a", [1.0, 2.0]); 0], [("y", [1.0, 2.0])]).unwrap();
    assert!(matches!(Search::new().run(&bare), Err(Error::Data(DataError::NoInputs))));
    assert_eq!(
        Dataset::new([("y", [1.0, 2.0])], [("y", [1.0, 2.0])]),
        Err(DataError::DuplicateColumn("y".into()))
    );
}

#[test]
fn a_bad_value_is_named_by_row_and_column() {
    let message = |result: Result<Dataset, DataError>| result.unwrap_err().to_string();
    let good = || dataset(&[1.0, 2.0], &[3.0, -1.0]).unwrap();
    assert_eq!(
        message(dataset(&[1.0, f64::NAN], &[1.0, 2.0])),
        "row 2 of column \"a\" is NaN, but every value must be finite"
    );
    assert!(
        message(dataset(&[1.0, 2.0], &[f64::INFINITY, 2.0]))
            .starts_with("row 1 of column \"y\" is inf")
    );
    assert!(
        message(good().with_weights("w", [1.0, -1.0])).starts_with("row 2 of column \"w\" is -1")
    );
    assert!(
        message(good().with_error_bars("s", [0.0, 1.0])).starts_with("row 1 of column \"s\" is 0")
    );

    let error = refusal(Search::new().loss(registry::loss("poisson").unwrap()), &good());
    assert!(
        matches!(&error, Error::Data(DataError::Value { row: 1, column, .. }) if column == "y")
    );
    assert!(error.to_string().ends_with("the poisson loss needs counts that are not negative"));
}

#[test]
fn a_target_whose_square_leaves_f64_is_refused() {
    for scale in [1e-200, 1e200] {
        let data = dataset(&[1.0, 2.0], &[scale, 2.0 * scale]).unwrap();
        assert!(matches!(refusal(Search::new(), &data), Error::Data(DataError::Scale { .. })));
    }
}

#[test]
fn unknown_names_are_named() {
    let unknown = Grammar::named(["+", "sine"]).unwrap_err();
    assert!(matches!(&unknown, PluginError::Unknown { name, .. } if name == "sine"));
    assert!(unknown.to_string().contains("use my_plugins as _;"));
    assert!(matches!(registry::loss("quantile(2)"), Err(PluginError::LossParameter { .. })));

    let missing = Equation::parse("y", "a + b", &["a", "b"])
        .unwrap()
        .predict(&Table::new([("a", [1.0])]).unwrap());
    assert_eq!(missing, Err(DataError::MissingColumn("b".into())));
}

#[test]
fn impossible_settings_are_named() {
    let data = Rows::curve("a", 0.0..1.0, 5).data();
    let limited =
        |change: fn(Grammar) -> Grammar| Search::new().grammar(change(Grammar::default()));
    for (search, cause) in [
        (limited(|g| g.max_size(0)), "the maximum size is 0, but must be at least 1"),
        (
            limited(|g| g.max_size(4).constant_cost(5).variable_cost(6)),
            "the maximum size is 4, but must be at least 5",
        ),
        (limited(|g| g.max_size(5000)), "the maximum size is 5000, but must be at most 1000"),
        (limited(|g| g.cost("sin", 0)), "the cost of sin is 0"),
        (
            limited(|g| g.argument_limits("sin", [Some(0)])),
            "the size limit on an argument of sin is 0",
        ),
        (limited(|g| g.argument_limits("^", [Some(3)])), "\"^\" needs 2 size limit(s)"),
        (
            limited(|g| g.nesting_limit("sin", "tan", 0)),
            "\"tan\", which is not among the allowed operators",
        ),
        (
            limited(|g| {
                let inv = |text: &str| text.parse::<Formula>().unwrap();
                g.with(inv("inv(x) = 1/x")).with(inv("inv(x) = x"))
            }),
            "\"inv\" is already taken",
        ),
        (Search::new().islands(0), "the number of islands is 0"),
        (Search::new().population(usize::MAX), "the population"),
        (Search::new().threads(0), "the number of threads is 0"),
        (Search::new().parsimony(f64::NAN), "the parsimony is NaN"),
        (Search::new().weight(Move::Hoist, -1.0), "the weight of Hoist is -1"),
        (Search::new().constant_range(1.0..=f64::INFINITY), "the range of new constants"),
    ] {
        let error = refusal(search, &data);
        assert!(
            matches!(error, Error::Settings(_)) && error.to_string().contains(cause),
            "{error}"
        );
    }
    let with_bars = data.with_error_bars("s", [1.0; 5]).unwrap();
    let error = refusal(Search::new().loss(registry::loss("poisson").unwrap()), &with_bars);
    assert!(matches!(error, Error::Settings(SettingsError::ErrorBars(_))));
}

#[test]
fn awkward_data_gives_a_finite_front() {
    let columns: [&[f64]; 7] = [
        &[0.0; 4],
        &[1.0, 1.0, 1.0, 2.0],
        &[-1e300, 1e300, 0.0, 1.0],
        &[f64::MAX, f64::MIN, 5e-324, -0.0],
        &[1e-300, 2e-300, 3e-300, 4e-300],
        &[1e149, -1e149, 1e-149, 0.0],
        &[0.0, 0.0, 0.0, 1e-120],
    ];
    for (a, y) in columns.iter().flat_map(|a| [0, 1, 5, 6].map(|y| (a, columns[y]))) {
        for rows in [2, 4] {
            let outcome = Search::new()
                .islands(2)
                .max_rounds(5)
                .run(&dataset(&a[..rows], &y[..rows]).unwrap());
            assert!(outcome.unwrap().model.fronts()[0].chosen().loss.is_finite());
        }
    }
}

#[test]
fn a_wrong_number_of_constants_is_refused_and_changes_nothing() {
    let mut front = Front::unscored(Equation::parse("y", "1.5*x + 2.5", &["x"]).unwrap());
    for values in [vec![7.0], vec![7.0; 3]] {
        let error = front.set_constants(values).unwrap_err().to_string();
        assert!(error.contains("the number of values"), "{error}");
    }
    assert_eq!(front.chosen().equation.to_string(), "1.5*x + 2.5");
    front.set_constants([3.5, 4.5]).unwrap();
    assert_eq!(front.chosen().equation.to_string(), "3.5*x + 4.5");
}

#[test]
fn an_input_whose_range_overflows_does_not_hide_the_law() {
    let x = Vec::from_iter((0..40).map(|row| if row == 0 { -1e308 } else { 1e308 }));
    let z = Vec::from_iter((0..40).map(|row| f64::from(row % 7 + 1)));
    let noise = |row: i32| 0.05 * f64::from(row * 37 % 11 - 5);
    let y = Vec::from_iter(z.iter().zip(0..).map(|(z, row)| 2.0 * z + noise(row)));
    let data = Dataset::new([("x", x), ("z", z)], [("y", y)]).unwrap();
    let model = Search::new().run(&data).unwrap().model;
    assert_eq!(Vec::from_iter(model.equation().used_inputs()), ["z"]);
}
