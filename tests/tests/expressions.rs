//! Parsing, printing, simplifying and differentiating.

use integration_tests::{NAMES, assert_near, parse};
use proptest::num::f64::{NORMAL, SUBNORMAL};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symdistill::error::{NoDerivative, ParseProblem};
use symdistill::{Dataset, Equation, Expr, Formula, Op, PluginError, Search, Table, Unary};

const OPERATORS: &str = "+ - * / ^ min max sqrt exp log sin cos tan tanh asin acos atan abs step \
    square cube inv ln log10 sinh cosh relu sigmoid";
const SMOOTH: &str = "+ - * / sin cos tanh atan square sigmoid + - * ^ exp log sqrt";
const ALGEBRA: &str = "+ - * / ^ + - * / ^ sqrt exp log sin cos abs min square inv";
const ROWS: [[f64; 2]; 4] = [[0.31, 1.7], [-0.83, 0.57], [2.3, -1.1], [-1.9, -0.43]];

fn operators(names: &str) -> Vec<Op> {
    names
        .split_whitespace()
        .map(|name| Op::named(name).unwrap())
        .chain([Unary::Neg.into()])
        .collect()
}

fn expressions(
    names: &str,
    real: impl Strategy<Value = f64> + 'static,
) -> impl Strategy<Value = Expr> {
    let exact =
        prop::sample::select(vec!["1", "2", "-1", "3", "1/2", "-3/2", "pi", "pi/2", "-3/(4*pi)"]);
    let leaf = prop_oneof![
        3 => (0..2usize).prop_map(Expr::input),
        1 => exact.prop_map(parse),
        1 => real.prop_map(Expr::parameter),
    ];
    let operators = operators(names);
    leaf.prop_recursive(5, 24, 2, move |inner| {
        (prop::sample::select(operators.clone()), inner.clone(), inner)
            .prop_map(|(op, a, b)| call(&op, a, b))
    })
}

fn call(op: &Op, a: Expr, b: Expr) -> Expr {
    Expr::apply(op, [a, b].into_iter().take(op.arity().count())).unwrap()
}

/// The value at `row`, unless rounding could change it much.
fn steady_value(expr: &Expr, row: [f64; 2]) -> Option<f64> {
    let value = expr.evaluate(&row);
    let is_steady = |factor: f64| (expr.evaluate(&row.map(|x| x * factor)) - value).abs() < 1e-7;
    (value.abs() < 1e4 && is_steady(1.0 + 1e-10) && is_steady(1.0 - 1e-10)).then_some(value)
}

fn size(expr: &Expr) -> usize {
    expr.operators().map(|op| op.arity().count()).sum::<usize>() + 1
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_reads_back_bit_for_bit(expr in expressions(OPERATORS, NORMAL | SUBNORMAL)) {
        prop_assert_eq!(parse(&expr.text(&NAMES)), expr);
    }

    #[test]
    fn any_name_reads_back(name in ".*|pi|sin|`+") {
        let (expr, names) = (parse("a*pi + sin(a)"), [name]);
        prop_assert_eq!(Expr::parse(&expr.text(&names), &names).unwrap(), expr);
    }

    #[test]
    fn any_text_gives_a_formula_or_a_position_within_it(text in "[-+*/^(),.0-9abepi` é]{0,24}") {
        if let Err(error) = Expr::parse(&text, &NAMES) {
            prop_assert!(error.position <= text.chars().count() + 1);
        }
    }

    #[test]
    fn simplifying_keeps_the_value_and_adds_no_nodes(expr in expressions(ALGEBRA, -3.0..3.0)) {
        let simple = expr.simplified();
        prop_assert!(size(&simple) <= size(&expr));
        for row in ROWS {
            if let Some(value) = steady_value(&expr, row) {
                let texts = [&expr, &simple].map(|expr| expr.text(&NAMES));
                prop_assert!((simple.evaluate(&row) - value).abs() < 1e-6, "{texts:?} at {row:?}");
            }
        }
    }

    #[test]
    fn derivatives_match_finite_differences(expr in expressions(SMOOTH, -3.0..3.0)) {
        let derivative = expr.derivative(0).unwrap();
        for [a, b] in ROWS.into_iter().filter(|row| steady_value(&expr, *row).is_some()) {
            let at = |a: f64| expr.evaluate(&[a, b]);
            let slope = |h: f64| (at(a + h) - at(a - h)) / (2.0 * h);
            let found = derivative.evaluate(&[a, b]);
            if (slope(1e-5) - slope(1e-4)).abs() < 1e-5 && !found.is_nan() {
                prop_assert!((found - slope(1e-5)).abs() < 1e-4, "{}", expr.text(&NAMES));
            }
        }
    }

    #[test]
    fn predict_agrees_with_the_scalar_meaning(expr in expressions(OPERATORS, -3.0..3.0)) {
        let table = Table::new([0, 1].map(|i| (NAMES[i], ROWS.map(|row| row[i])))).unwrap();
        let equation = Equation::parse("y", &expr.text(&NAMES), &NAMES).unwrap();
        for (row, found) in ROWS.into_iter().zip(equation.predict(&table).unwrap()) {
            if let Some(value) = steady_value(&expr, row) {
                prop_assert!((found - value).abs() < 1e-8, "{equation} is {value}, not {found}");
            }
        }
    }
}

#[test]
fn every_operator_inside_every_other_reads_back() {
    let operators = operators(OPERATORS);
    for (outer, inner) in
        operators.iter().flat_map(|outer| operators.iter().map(move |inner| (outer, inner)))
    {
        let nested = || call(inner, parse("a"), parse("-0.1"));
        for expr in [call(outer, nested(), parse("b")), call(outer, parse("-2.5"), nested())] {
            assert_eq!(parse(&expr.text(&NAMES)), expr);
        }
    }
}

#[test]
fn every_operator_has_the_right_derivative() {
    for op in operators(OPERATORS) {
        let expr = call(&op, parse("a*b"), parse("b + a/3"));
        let slope = (expr.evaluate(&[0.4 + 1e-6, 0.9]) - expr.evaluate(&[0.4 - 1e-6, 0.9])) / 2e-6;
        assert_near(expr.derivative(0).unwrap().evaluate(&[0.4, 0.9]), slope, 1e-7);
    }
}

#[test]
fn an_equation_is_differentiated_through_its_derived_inputs() {
    let data = Dataset::new([("x0", [3.0, 1.0]), ("x1", [4.0, 2.0])], [("y", [0.0, 1.0])]).unwrap();
    let data = data.with_derived("r = sqrt(x0^2 + x1^2)").unwrap();
    let model = Search::new().max_rounds(1).run(&data).unwrap().model;
    let formula = Expr::parse("x0 + 3/2*r", model.equation().inputs()).unwrap();
    let equation = model.equation().with_expr(formula).unwrap();
    let at = Table::new([("x0", [3.0]), ("x1", [4.0])]).unwrap();
    for (inputs, slope) in
        [(&["x0"][..], 1.9), (&["x1"], 1.2), (&["r"], 1.5), (&["x0", "x0"], 1.5 * 16.0 / 125.0)]
    {
        let derivative = inputs.iter().try_fold(equation.clone(), |own, by| own.derivative(by));
        assert_near(derivative.unwrap().predict(&at).unwrap()[0], slope, 1e-14);
    }
    assert!(matches!(equation.derivative("y"), Err(NoDerivative::UnknownInput { .. })));
}

#[test]
fn precedence_is_that_of_mathematics() {
    for (text, value) in [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**-1", 0.5),
        ("8/4/2", 1.0),
        ("1 - 2 - 3", -4.0),
        ("1e-1*+.5", 0.05),
    ] {
        assert_eq!(parse(text).evaluate(&[]), value, "{text}");
    }
}

#[test]
fn simplifies() {
    for (text, simple) in [
        ("a + a + 0*b", "2*a"),
        ("a*b/a", "b"),
        ("a*b + a*c", "a*(b + c)"),
        ("exp(a)*exp(b)", "exp(a + b)"),
        ("sin(a + pi/2) + cos(-a)", "2*cos(a)"),
        ("sqrt(a)*sqrt(b)", "sqrt(a*b)"),
        ("sqrt(a^2)", "sqrt(a^2)"),
        ("a*(1/3 + 1/6)", "a/2"),
        ("a + 1e-30*a^2*b^2", "a + 1e-30*(a*b)^2"),
        ("1/(a - a)", "1/0"),
        ("sqrt(a*step(a)^2)", "sqrt(a*step(a)^2)"),
        ("exp(-a)*(1 - exp(a))", "exp(-a) - 1"),
    ] {
        assert_eq!(parse(text).simplified().text(&NAMES), simple);
    }
}

#[test]
fn a_subtree_without_inputs_has_a_value_on_every_row() {
    let table = Table::new([("a", [2.0; 4])]).unwrap();
    let predict = |text| Equation::parse("y", text, &NAMES).unwrap().predict(&table).unwrap();
    assert_near(predict("exp(1) + 1.5*a")[0], 5.718281828, 1e-9);
    assert_eq!(predict("3"), [3.0; 4]);
}

#[test]
fn mistakes_are_named_and_placed() {
    let error = |text: &str| Expr::parse(text, &NAMES).unwrap_err();
    assert_eq!(error("a + z").to_string(), "\"z\" is not an input (at character 5)");
    assert_eq!(error("2 3").to_string(), "expected an operator (at character 3)");
    assert!(error("a b").to_string().contains("backticks"));
    assert_eq!(error("min(a)").to_string(), "min takes 2 argument(s) (at character 1)");
    assert!(error("sine(a)").to_string().contains("unknown operator \"sine\""));
    assert!(matches!(error("1e999").problem, ParseProblem::Number(_)));
    assert!(matches!(error(&"(".repeat(50_000)).problem, ParseProblem::TooDeep));
    assert!(matches!(error(&("a+".repeat(60_000) + "a")).problem, ParseProblem::TooLong));
    assert!(matches!(error(&" ".repeat(1_000_001)).problem, ParseProblem::TooLong));
}

#[test]
fn a_long_formula_does_not_overflow_the_stack() {
    let expr = parse(&("a+".repeat(20_000) + "a"));
    assert_eq!(parse(&expr.simplified().text(&NAMES)).evaluate(&[1.0]), 20_001.0);
    let deep = parse(&("sin(".repeat(190) + "a" + &")".repeat(190)));
    assert_eq!(deep.simplified(), deep);
}

#[test]
fn a_formula_that_would_print_too_deep_is_refused() {
    for link in ["-", "a^", "2.5/"] {
        assert!(Expr::parse(&(link.repeat(90) + "a"), &NAMES).is_ok());
    }
    for text in ["-".repeat(150), "a^".repeat(150), "2.5/".repeat(300)] {
        assert_eq!(Expr::parse(&(text + "a"), &NAMES).unwrap_err().problem, ParseProblem::TooDeep);
    }
}

#[test]
fn definitions_are_checked() {
    let error = |text: &str| text.parse::<Formula>().unwrap_err();
    for text in ["1/x", "f(x) = y", "f(x, x) = x", "f(x, y, z) = x", "f() = 1", "f(x) = f(x)"] {
        assert!(matches!(error(text), PluginError::Definition { .. }), "{text}");
    }
    assert!(matches!(error("sin(x) = x"), PluginError::Duplicate { .. }));
    assert!(matches!(error("my op(x) = x"), PluginError::Name(_)));
}
