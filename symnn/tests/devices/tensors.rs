//! Equations mean the same on tensors as everywhere else, gradients included.

use burn::prelude::*;
use symcore::{Equation, Operator, Table};
use symnn::{Error, evaluate};

use crate::net::{assert_close, values};

/// Native code under this name.
struct ExpM1(&'static str);

impl Operator for ExpM1 {
    fn name(&self) -> &str {
        self.0
    }
    fn value(&self, x: &[f64]) -> f64 {
        x[0].exp_m1()
    }
    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        x[0].exp()
    }
    fn rust(&self, x: &[&str]) -> String {
        format!("{}.exp_m1()", x[0])
    }
    fn sympy(&self, x: &[&str]) -> String {
        format!("(exp({}) - 1)", x[0])
    }
}

symcore::register!(operator: ExpM1("expm1"));
symcore::register!(operator: ExpM1("formed"));
symnn::register!(tensor: "formed", |x| x[0].clone().exp() - 1.0);

const FUNCTIONS: &str = "sqrt exp log sin cos tan tanh asin acos atan abs step square cube inv ln log10 sinh cosh relu sigmoid gelu silu softplus expm1 formed";
const OTHERS: &str = "a+b a-b a*b a/b a^b min(a,b) max(a,b) -a 2-a 2/a a/0 2^a a^3 a^-3 a^1.5 a^0 sqrt(a)^0 \
    min(sqrt(a),b) max(b,sqrt(a)) step(sqrt(a)) expm1(sqrt(a)) 1/(1/a) log(a)^-2 log(2*a)^b 2^log(a)";

fn equations() -> impl Iterator<Item = Equation> {
    let calls = FUNCTIONS.split(' ');
    let calls = calls.flat_map(|name| [format!("{name}(a)*b"), format!("{name}(log(2*a))")]);
    calls.chain(OTHERS.split(' ').map(str::to_owned)).map(|text| parse(&text))
}

fn parse(text: &str) -> Equation {
    Equation::parse("y", text, &["a", "b"]).unwrap()
}

pub fn values_and_domains_are_those_of_predict(device: &Device) {
    let rows = [[0.5, 2.0], [-0.75, 3.0], [0.0, -1.0], [2.5, 0.0], [-1.5, 0.5]];
    let table = Table::new([("a", rows.map(|row| row[0])), ("b", rows.map(|row| row[1]))]).unwrap();
    for equation in equations() {
        let found = evaluate(&equation, Tensor::from_floats(rows, device)).unwrap();
        assert_close(&values(found), &equation.predict(&table).unwrap(), &equation);
    }
}

pub fn gradients_are_those_of_finite_differences(device: &Device) {
    for equation in equations().filter(|equation| equation.to_string() != "a/0") {
        let input =
            Tensor::<2>::from_floats([[0.625, 1.5]], &device.clone().autodiff()).require_grad();
        let output = evaluate(&equation, input.clone()).unwrap();
        let found = input.grad(&(output.sum() + input.clone().sum()).backward()).unwrap() - 1.0;
        let at = |da: f64, db: f64| equation.expr().evaluate(&[0.625 + da, 1.5 + db]);
        let expected = [at(1e-6, 0.0) - at(-1e-6, 0.0), at(0.0, 1e-6) - at(0.0, -1e-6)];
        assert_close(&values(found), &expected.map(|difference| difference / 2e-6), &equation);
    }
}

pub fn gradients_stay_finite_where_values_do(device: &Device) {
    for (text, a, expected) in [
        ("sigmoid(a)", -200.0, 0.0),
        ("sigmoid(a)", 0.0, 0.25),
        ("sqrt(a^2 + b^2)", 0.0, 0.0),
        ("a^0.4", 0.0, 0.0),
    ] {
        let input = Tensor::<2>::from_floats([[a, 0.0]], &device.clone().autodiff()).require_grad();
        let gradients = evaluate(&parse(text), input.clone()).unwrap().sum().backward();
        assert_close(&values(input.grad(&gradients).unwrap()), &[expected, 0.0], text);
    }
}

pub fn a_subtree_without_inputs_has_a_value_on_every_row(device: &Device) {
    let input = Tensor::<2>::full([4, 2], 2.0, device);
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
