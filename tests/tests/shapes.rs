//! What the user knows of the shape.

use std::ops::RangeInclusive;

use integration_tests::{Rows, assert_near};
use rand::{RngExt, SeedableRng};
use symdistill::{Grammar, Op, Operator, Rng, Search, Template};

#[test]
fn no_returned_formula_breaks_a_constraint_anywhere_in_the_box() {
    // Each law breaks some constraint, so the search is drawn to formulas that do.
    let laws = [
        "a + sin(2*a) - b",
        "4*a/(1 + a) - 0.3*(b - 2)^2",
        "a*b - 2*b",
        "exp(0.5*a)/b",
        "5/(1 + (a - 3)^2) - b",
    ];
    let mut varying = 0;
    for (seed, law) in (0..).zip(laws) {
        let rows = Rows::random(law, [0.5..4.0, 1.0..3.0], 40).noisy(0.2);
        let search = Search::new().increasing("a").decreasing("b").range(-2.0..=3.5).margin(0.1);
        let model = search.seed(seed).max_rounds(2).run(&rows.data()).unwrap().model;
        let [a, b] = [0, 1].map(|input| {
            let [low, high] = [f64::min, f64::max]
                .map(|end| rows.inputs[input].iter().copied().reduce(end).unwrap());
            ((low - 0.1 * (high - low)).max(low / 2.0), high + 0.1 * (high - low))
        });
        let (front, mut rng) = (&model.fronts()[0], Rng::seed_from_u64(seed));
        varying += usize::from(front.chosen().complexity > 1);
        for member in front.members().iter().chain(front.alternatives()) {
            for _ in 0..2000 {
                // A sixth of the draws lie on a face of the box.
                let mut draw = |(low, high): (f64, f64)| {
                    (low + (high - low) * rng.random_range(-0.1..1.1)).clamp(low, high)
                };
                let (at, step) = ([draw(a), draw(b)], draw((0.0, 0.3)).powi(2));
                let value = |at: [f64; 2]| member.equation.expr().evaluate(&at);
                let holds = (-2.0..=3.5).contains(&value(at))
                    && value([(at[0] + step).min(a.1), at[1]]) >= value(at) - 1e-12
                    && value([at[0], (at[1] + step).min(b.1)]) <= value(at) + 1e-12;
                assert!(holds, "{} at {at:?}", member.equation);
            }
        }
    }
    assert!(varying >= 4, "a constant keeps every constraint");
}

#[test]
fn a_saturation_is_still_recovered() {
    let data = Rows::curve("7.3*a/(1.7 + a)", 0.0..30.0, 100).noisy(0.1).data();
    let model = Search::new().increasing("a").max_rounds(4).run(&data).unwrap().model;
    let equation = model.equation();
    assert_eq!(model.fronts()[0].chosen().complexity, 7, "{equation}");
    [0.5, 5.0, 1e4]
        .into_iter()
        .for_each(|a| assert_near(equation.expr().evaluate(&[a]), 7.3 * a / (1.7 + a), 0.04));
}

/// A wave that says nothing of its bounds, or that claims never to fall.
struct Wobble(bool);

impl Operator for Wobble {
    fn name(&self) -> &str {
        "wobble"
    }

    fn value(&self, x: &[f64]) -> f64 {
        x[0] + 2.0 * x[0].sin()
    }

    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        1.0 + 2.0 * x[0].cos()
    }

    fn bounds(&self, _: &[RangeInclusive<f64>], by: Option<usize>) -> Option<RangeInclusive<f64>> {
        by.filter(|_| self.0).map(|_| 0.0..=3.0)
    }

    fn rust(&self, x: &[&str]) -> String {
        format!("{0} + 2.0*{0}.sin()", x[0])
    }

    fn sympy(&self, x: &[&str]) -> String {
        format!("{0} + 2*sin({0})", x[0])
    }
}

#[test]
fn a_native_operator_is_believed_or_else_sampled() {
    let data = Rows::curve("a + 2*sin(a)", 0.0..10.0, 50).data();
    let found = |has_bounds| {
        let search = Search::new().grammar(Grammar::new([Op::from(Wobble(has_bounds))]));
        search.increasing("a").max_rounds(1).run(&data).unwrap().model.equation().to_string()
    };
    assert_eq!([found(true), found(false)], ["wobble(a)", "a"]);
}

#[test]
fn a_constraint_that_cannot_hold_names_its_cause() {
    let data = Rows::curve("5 - a", 0.0..3.0, 10).data();
    let errors = [
        (Search::new().increasing("a").template(Template::new("m*a + c")), "required shape"),
        (Search::new().increasing("x"), "no column \"x\""),
        (Search::new().range(RangeInclusive::new(1.0, 0.0)), "in order"),
    ];
    for (search, cause) in errors {
        let error = search.run(&data).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
