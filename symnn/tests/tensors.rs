//! Equations mean the same on tensors as everywhere else, gradients included.

use burn::prelude::*;
use symcore::{Equation, Operator, Table};
use symnn::{Error, evaluate};

struct Sinh;

impl Operator for Sinh {
    fn name(&self) -> &str {
        "sinh"
    }
    fn value(&self, x: &[f64]) -> f64 {
        x[0].sinh()
    }
    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        x[0].cosh()
    }
    fn rust(&self, x: &[&str]) -> String {
        format!("{}.sinh()", x[0])
    }
    fn sympy(&self, x: &[&str]) -> String {
        format!("sinh({})", x[0])
    }
}

symcore::register!(operator: Sinh);

const FUNCTIONS: &str =
    "sqrt exp log sin cos tan tanh asin acos atan abs step square cube inv relu sigmoid sinh";
const OTHERS: &str = "a+b a-b a*b a/b a^b min(a,b) max(a,b) -a 2-a 2/a a/0 2^a a^3 a^-3 a^1.5 a^0 sqrt(a)^0 \
    min(sqrt(a),b) max(b,sqrt(a)) step(sqrt(a)) sinh(sqrt(a)) exp(log(a)) 1/(1/a)";

fn equations() -> impl Iterator<Item = Equation> {
    let calls = FUNCTIONS.split(' ').map(|name| format!("{name}(a)*b"));
    calls.chain(OTHERS.split(' ').map(str::to_owned)).map(|text| parse(&text))
}

fn parse(text: &str) -> Equation {
    Equation::parse("y", text, &["a", "b"]).unwrap()
}

fn values(tensor: Tensor<2>) -> Vec<f64> {
    tensor.try_into_vec_as().unwrap()
}

fn assert_close(found: &[f64], expected: &[f64], what: &Equation) {
    let close = |(a, b): (&f64, &f64)| {
        (a.is_nan() && b.is_nan()) || (a - b).abs() <= 1e-5 * (1.0 + b.abs())
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "{what}: {found:?}, not {expected:?}"
    );
}

#[test]
fn values_and_domains_are_those_of_predict() {
    let rows = [[0.5, 2.0], [-0.75, 3.0], [0.0, -1.0], [2.5, 0.0], [-1.5, 0.5]];
    let table = Table::new([("a", rows.map(|row| row[0])), ("b", rows.map(|row| row[1]))]).unwrap();
    for equation in equations() {
        let found = evaluate(&equation, Tensor::from_floats(rows, &Device::flex())).unwrap();
        assert_close(&values(found), &equation.predict(&table).unwrap(), &equation);
    }
}

#[test]
fn gradients_are_those_of_finite_differences() {
    for equation in equations().filter(|equation| equation.to_string() != "a/0") {
        let input =
            Tensor::<2>::from_floats([[0.625, 1.5]], &Device::flex().autodiff()).require_grad();
        let output = evaluate(&equation, input.clone()).unwrap();
        let found = input.grad(&(output.sum() + input.clone().sum()).backward()).unwrap() - 1.0;
        let at = |da: f64, db: f64| equation.expr().evaluate(&[0.625 + da, 1.5 + db]);
        let expected = [at(1e-6, 0.0) - at(-1e-6, 0.0), at(0.0, 1e-6) - at(0.0, -1e-6)];
        assert_close(&values(found), &expected.map(|difference| difference / 2e-6), &equation);
    }
}

#[test]
fn a_saturated_sigmoid_has_a_gradient() {
    let input = Tensor::<2>::from_floats(
        [[-200.0, 0.0], [0.0, 0.0], [200.0, 0.0]],
        &Device::flex().autodiff(),
    )
    .require_grad();
    let equation = parse("sigmoid(a)");
    let gradients = evaluate(&equation, input.clone()).unwrap().sum().backward();
    assert_close(
        &values(input.grad(&gradients).unwrap().narrow(1, 0, 1)),
        &[0.0, 0.25, 0.0],
        &equation,
    );
}

#[test]
fn a_subtree_without_inputs_has_a_value_on_every_row() {
    let input = Tensor::<2>::full([4, 2], 2.0, &Device::flex());
    for (text, expected) in [("exp(1) + 1.5*a", 5.718281828), ("3", 3.0)] {
        let equation = parse(text);
        assert_close(
            &values(evaluate(&equation, input.clone()).unwrap()),
            &[expected; 4],
            &equation,
        );
    }
}

#[test]
fn a_wrong_width_is_an_error() {
    let result = evaluate(&parse("a"), Tensor::zeros([4, 3], &Device::flex()));
    assert!(matches!(result, Err(Error::Width { expected: 2, found: 3 })));
}
