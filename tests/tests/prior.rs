//! Formulas, guesses, templates, units and required inputs.

use integration_tests::{NAMES, Rows, assert_near, members, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symdistill::error::SettingsError;
use symdistill::*;

fn named(outcome: &Outcome) -> Vec<(&str, f64)> {
    let constants = outcome.model.fronts()[0].chosen().constants.iter();
    constants.filter_map(|constant| Some((constant.name.as_deref()?, constant.value))).collect()
}

#[test]
fn a_formula_is_fitted_on_any_scale_without_starting_values() {
    for (law, formula, range, expected) in [
        ("250*exp(-0.004*a) + 30", "p*exp(-q*a) + r", 0.0..1000.0, [250.0, 0.004, 30.0]),
        (
            "2e-9*exp(-(a - 5e6)^2/(2*3e5^2))",
            "p*exp(-(a - q)^2/(2*r^2))",
            3e6..7e6,
            [2e-9, 5e6, 3e5],
        ),
        ("1.5*sin(2.7*a + 0.4)", "p*sin(q*a + r)", 0.0..10.0, [1.5, 2.7, 0.4]),
    ] {
        let outcome = Search::new()
            .template(Template::new(formula))
            .run(&Rows::curve(law, range, 200).data())
            .unwrap();
        assert!(outcome.rounds == 0 && members(&outcome).len() == 1);
        named(&outcome)
            .into_iter()
            .zip(expected)
            .for_each(|((_, found), expected)| assert_near(found, expected, 1e-8));
    }
}

#[test]
fn a_name_is_one_constant_a_number_is_fixed_and_bounds_hold() {
    let run = |template, law| {
        Search::new()
            .template(template)
            .run(&Rows::on(law, vec![vec![-1.0, 0.0, 1.0]]).data())
            .unwrap()
    };
    // The best k for k·(a + 1) against 3·a + 1, at -1, 0 and 1.
    let shared = run(Template::new("k*a + k"), "3*a + 1");
    assert_eq!(named(&shared).len(), 1);
    assert_near(named(&shared)[0].1, 9.0 / 5.0, 1e-7);
    assert_eq!(
        run(Template::new("0.5*a + k"), "3*a - 1").model.equation().rounded(9).to_string(),
        "0.5*a - 1.0"
    );
    let bounded = run(Template::new("k*a").bounds("k", 0.0..=2.0).start("k", 1.0), "3*a");
    assert_eq!(named(&bounded), [("k", 2.0)]);
    assert_eq!(members(&bounded)[0].constants[0].error, None);
}

#[test]
fn mistakes_in_a_template_are_named() {
    for (template, cause) in [
        (Template::new("k*a").start("j", 1.0), "no constant \"j\""),
        (Template::new("k*a").bounds("k", 0.0..=1.0).start("k", 2.0), "outside its bounds"),
        (Template::new("k*e^a"), "write exp(x)"),
        (Template::new("k*log(-a)"), "no value on some row"),
        (Template::new("k*y"), "\"y\" is a target"),
        (Template::new("sine(2*a)"), "\"sine\" is not an operator"),
        (Template::new("k[site]*a"), "\"site\" has not been given as a category"),
        (Template::new("f(a) + f(a, b)"), "different numbers of inputs"),
    ] {
        let error = Search::new()
            .template(template)
            .run(&Rows::random("a", vec![0.0..1.0; 2], 9).data())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_template_finds_its_parts_and_a_constant_for_each_label() {
    let mut rows = Rows::random("a^2*exp(-0.7*b)", [1.0..3.0, 0.0..4.0], 90);
    let sites = ["west", "east", "north"].repeat(30);
    rows.target
        .iter_mut()
        .zip([1.3, 2.9, 0.4].repeat(30))
        .for_each(|(y, amplitude)| *y *= amplitude);
    let search = Search::new().template(Template::new("A[site]*f(a)*exp(-g(b))")).max_rounds(20);
    let outcome = search.run(&rows.data().with_category("site", &sites).unwrap()).unwrap();
    assert_eq!(outcome.stop, Stop::Exact);
    for ((name, found), (label, expected)) in
        named(&outcome).into_iter().zip([("east", 2.9), ("north", 0.4), ("west", 1.3)])
    {
        assert_eq!(name, format!("A[{label}]"));
        assert_near(found, expected, 1e-9);
    }
    let table = Table::new([("a", [2.0; 2]), ("b", [0.0; 2])])
        .unwrap()
        .with_labels("site", &["north", "south"])
        .unwrap();
    let predicted =
        Model::from_json(&outcome.model.to_json()).unwrap().equation().predict(&table).unwrap();
    assert!((predicted[0] - 1.6).abs() < 1e-9 && predicted[1].is_nan());
}

#[test]
fn a_part_that_is_called_twice_is_one_function() {
    let data = Rows::random("1.7*sin(a) - 1.7*sin(b)", vec![0.0..4.0; 2], 80).data();
    let outcome =
        Search::new().template(Template::new("f(a) - f(b)")).max_rounds(20).run(&data).unwrap();
    assert_eq!(outcome.model.equation().to_string(), "1.7*sin(a) - 1.7*sin(b)");
}

#[test]
fn a_warm_start_refers_to_the_new_data() {
    let first = Search::new().run(&Rows::curve("a", 1.0..5.0, 30).data()).unwrap().model;
    let data = Rows::curve("2*a", 1.0..5.0, 30).data();
    let outcome = Search::new()
        .initializations([])
        .guesses(first.equations().cloned())
        .max_rounds(0)
        .run(&data)
        .unwrap();
    assert_eq!(outcome.model.equation().to_string(), "2*a");
    for member in members(&outcome) {
        assert_near(member.loss, member.equation.loss(&data, &SquaredError).unwrap(), 1e-12);
    }
}

#[test]
fn a_guess_finds_its_inputs_by_name_and_may_not_break_a_limit() {
    let data = Rows::random("tanh(exp(b))", vec![-2.0..1.0; 2], 50).data();
    let guess = |text| [Equation::parse("y", text, &["z", "b"]).unwrap()];
    let search = Search::new()
        .grammar(Grammar::named(["+", "*", "tanh", "exp"]).unwrap())
        .initializations([])
        .max_rounds(0);
    assert_eq!(search.clone().guesses(guess("tanh(exp(b))")).run(&data).unwrap().stop, Stop::Exact);
    assert!(matches!(
        search.clone().guesses(guess("z")).run(&data),
        Err(Error::Data(DataError::MissingColumn(_)))
    ));

    let grammar =
        Grammar::named(["+", "*", "tanh", "exp"]).unwrap().nesting_limit("tanh", "exp", 0);
    let outcome = search
        .grammar(grammar.clone())
        .guesses(guess("tanh(exp(b))"))
        .max_rounds(3)
        .run(&data)
        .unwrap();
    assert!(
        members(&outcome).iter().all(|member| grammar.complexity(member.equation.expr()).is_some())
    );
}

fn with_units(data: Dataset, units: &[&str], target: &str) -> Dataset {
    let units = NAMES.iter().zip(units).chain([(&"y", &target)]);
    units.fold(data, |data, (name, unit)| data.with_unit(name, unit.parse().unwrap()).unwrap())
}

#[test]
fn constants_show_their_units() {
    let data =
        with_units(Rows::random("a*b - 4.9*b^2", vec![1.0..5.0; 2], 60).data(), &["m/s", "s"], "m");
    let outcome = Search::new().run(&data).unwrap();
    let constants = &outcome.model.fronts()[0].chosen().constants;
    assert_eq!(
        Vec::from_iter(constants.iter().map(|c| (c.value.abs(), c.unit.as_deref()))),
        [(4.9, Some("m/s^2"))]
    );

    // A constant of 1 must stay, to cancel the unit.
    let data = with_units(Rows::curve("log(a)", 1.0..9.0, 60).data(), &["K"], "1");
    assert_eq!(Search::new().run(&data).unwrap().model.equation().to_string(), "log(1.0*a)");
}

#[test]
fn mistakes_in_units_are_named() {
    let data = Rows::random("a*b", vec![1.0..5.0; 2], 20).data();
    assert!(
        matches!(Search::new().run(&with_units(data.clone(), &["m"], "m")), Err(Error::Data(DataError::MissingUnit(name))) if name == "b")
    );
    let strict = Search::new().dimensionless_constants(true);
    assert!(matches!(strict.run(&data), Err(Error::Settings(SettingsError::NoUnits))));
    assert!(matches!(
        strict.run(&with_units(data, &["m", "s"], "kg")),
        Err(Error::Settings(SettingsError::Unreachable(_)))
    ));
}

fn at(member: &Member, row: [f64; 3]) -> f64 {
    member.equation.expr().evaluate(&row)
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * (a.abs() + b.abs()) || !(a.is_finite() && b.is_finite())
}

const LAWS: [&str; 4] = ["a*b + c", "a*sin(b)/c", "a^2/(b + c)", "sqrt(a*c) - 0.3*b"];

fn searched(law: usize, seed: u64, search: Search, units: bool) -> Outcome {
    let data = Rows::random(LAWS[law], vec![1.0..3.0; 3], 70).noisy(0.02).data();
    let data = if units { with_units(data, &["m", "s", "m"], "m/s") } else { data };
    search.islands(4).seed(seed).max_rounds(3).run(&data).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    /// A product of a function of `a` and one of the others has rank one.
    #[test]
    fn every_equation_obeys_its_template(law in 0..4usize, seed: u64, size in 4..25usize, has_sine: bool) {
        let operators = ["+", "*", "/", "sin"].into_iter().take(3 + usize::from(has_sine));
        let search = Search::new().grammar(Grammar::named(operators).unwrap().max_size(size)).template(Template::new("f(a)*exp(g(b, c))"));
        for member in members(&searched(law, seed, search.require("c"), false)) {
            let ([a, x], [b, c, y, z]) = ([1.2, 2.7], [1.4, 2.1, 2.9, 1.1]);
            prop_assert!(is_same(at(member, [a, b, c]) * at(member, [x, y, z]), at(member, [a, y, z]) * at(member, [x, b, c])));
            let text = member.equation.to_string();
            prop_assert!(text.matches("exp").count() == 1 && (has_sine || !text.contains("sin")) && text.contains('c'), "{text}");
            prop_assert!(member.complexity <= size + 2 && member.equation.expr().operators().count() <= size);
        }
    }

    /// A consistent formula follows a change of units, if its constants are converted too.
    #[test]
    fn every_equation_obeys_its_units(law in 0..4usize, seed: u64, dimensionless: bool) {
        let (metre, second) = (1.7f64, 0.6f64);
        for member in members(&searched(law, seed, Search::new().dimensionless_constants(dimensionless), true)) {
            let mut converted = member.equation.expr().clone();
            for (value, constant) in converted.parameters_mut().iter_mut().zip(&member.constants) {
                let unit = constant.unit.as_deref().unwrap();
                prop_assert!(!dimensionless || unit == "1");
                *value *= Expr::parse(unit, &["m", "s"]).unwrap().evaluate(&[metre, second]);
            }
            let found = converted.evaluate(&[2.0 * metre, 1.5 * second, 2.5 * metre]);
            prop_assert!(is_same(found, at(member, [2.0, 1.5, 2.5]) * metre / second), "{}", member.equation);
        }
    }

    #[test]
    fn every_equation_has_its_required_inputs_and_obeys_its_limits(law in 0..4usize, seed: u64, input in 0..3usize, size in 3..20usize) {
        let grammar = Grammar::default().max_size(size).argument_limits("sin", [Some(1)]).max_constants(2);
        let search = Search::new().grammar(grammar.clone()).require(NAMES[input]).guesses([Equation::parse("y", "sin(2*a*b)", &NAMES).unwrap()]);
        for member in members(&searched(law, seed, search, false)) {
            prop_assert!(member.equation.expr().inputs().contains(&input));
            prop_assert_eq!(grammar.complexity(member.equation.expr()), Some(member.complexity));
        }
    }
}

#[test]
fn an_input_that_does_not_matter_is_still_used_when_required() {
    let data = Rows::random("2.3*a", vec![1.0..3.0; 2], 100).noisy(0.01).data();
    let model = Search::new().require("b").max_rounds(3).run(&data).unwrap().model;
    assert_eq!(model.equation().expr().inputs(), parse("a + b").inputs());
    assert_near(model.equation().expr().evaluate(&[2.0, 2.0]), 4.6, 0.01);
}

/// The values are those of the same fit on the centred input, which is well conditioned.
#[test]
fn a_formula_and_a_sparse_fit_resolve_inputs_far_from_zero() {
    for (origin, degree, formula) in [(1.7e9, 1, "p*a + q"), (2000.0, 3, "p*a^3 + q*a^2 + r*a + s")]
    {
        let steps = Vec::from_iter((0..21).map(f64::from));
        let near = Rows::on(&format!("2 + 0.1*a^{degree}"), vec![steps]).noisy(0.01);
        let far = [("a", Vec::from_iter(near.inputs[0].iter().map(|a| a + origin)))];
        let far = Dataset::new(far, [("y", &near.target)]).unwrap();
        let search = Search::new().template(Template::new(formula));
        let sparse = SparseRegression::new().degree(degree).threshold(0.0);
        let expected = search.run(&near.data()).unwrap();
        let (found, summed) = (search.run(&far).unwrap(), sparse.run(&far).unwrap().outcome);
        let [expected, found, summed] = [&expected, &found, &summed].map(|own| &members(own)[0]);
        for (member, highest) in [(found, 0), (summed, degree)] {
            let [own, centred] = [&member.constants[highest], &expected.constants[0]];
            assert_near(member.loss, expected.loss, 1e-4);
            assert_near(own.value, centred.value, 1e-5);
            assert_near(own.error.unwrap(), centred.error.unwrap(), 1e-2);
        }
    }
}

#[test]
fn within_a_margin_no_part_overflows_f32_behind_a_tiny_constant() {
    let data = Rows::curve("1.0e-50*exp(115*a)", 0.95..1.0, 40).data();
    let search = Search::new().template(Template::new("p*exp(115*a)"));
    assert!(search.run(&data).is_ok());
    let error = search.margin(0.1).run(&data).unwrap_err();
    assert!(error.to_string().contains("within the margin"), "{error}");
}

#[test]
fn a_formula_meets_the_demands_once_it_is_fitted() {
    let data = Rows::curve("3*a/(a + 7)", -1.5..48.5, 40).data();
    let search = Search::new().template(Template::new("p*a/(a + q)"));
    assert_near(named(&search.clone().margin(0.1).run(&data).unwrap())[1].1, 7.0, 1e-9);
    let error = search.margin(0.2).margin(0.1).run(&data).unwrap_err();
    assert!(error.to_string().contains("within the margin"), "{error}");
}

#[test]
fn dimensionless_constants_allow_signed_and_required_inputs() {
    let strict = Search::new().dimensionless_constants(true).max_rounds(20);
    let data = Rows::random("sqrt(a^2 + b^2)", vec![-3.0..3.0; 2], 100).data();
    assert_eq!(strict.run(&with_units(data, &["m", "m"], "m")).unwrap().stop, Stop::Exact);

    let data = Rows::random("a*b", vec![1.0..3.0; 3], 100).noisy(0.01).data();
    let data = with_units(data, &["m/s", "s", "1"], "m");
    let model = strict.require("c").max_rounds(2).run(&data).unwrap().model;
    assert_eq!(model.equation().expr().inputs(), [0, 1, 2]);
    assert_near(model.equation().expr().evaluate(&[2.0, 2.0, 2.0]), 4.0, 0.01);
}

#[test]
fn a_label_without_rows_gets_no_made_up_constant() {
    let data = Dataset::new([("t", [0.0; 5]); 0], [("y", [1.0, 3.0, 5.0, 7.0, 9.0])]).unwrap();
    let data = data.with_category("site", &["p", "p", "q", "q", "r"]).unwrap();
    let search = Search::new().template(Template::new("A[site]")).require("site");
    let outcome = search.run(&data).unwrap();
    named(&outcome)
        .iter()
        .zip([2.0, 6.0, 9.0])
        .for_each(|(own, mean)| assert_near(own.1, mean, 1e-9));
    let error = search.run(&data.select(&[0, 1, 2, 3]).unwrap()).unwrap_err();
    assert!(error.to_string().contains("no row is left to fit the label \"r\""), "{error}");
}
