//! The four traits, implemented outside the crates that define them.

#[path = "../../examples/tables/examples/plugins/backend.rs"]
mod backend;

use std::sync::Arc;

use integration_tests::{Rows, assert_near, parse};
use symdistill::error::{ModelError, NoDerivative};
use symdistill::init::Context;
use symdistill::*;

/// A square root that is undefined below zero.
struct Root;

impl Operator for Root {
    fn name(&self) -> &str {
        "root"
    }
    fn value(&self, x: &[f64]) -> f64 {
        assert!(!x[0].is_nan());
        x[0].sqrt()
    }
    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        0.5 / x[0].sqrt()
    }
    fn rust(&self, x: &[&str]) -> String {
        format!("{}.sqrt()", x[0])
    }
    fn sympy(&self, x: &[&str]) -> String {
        format!("sqrt({})", x[0])
    }
    fn inverse(&self, value: f64) -> Option<f64> {
        Some(value * value)
    }
    fn c(&self, x: &[&str]) -> Option<String> {
        Some(format!("sqrt({})", x[0]))
    }
    fn symbolic_derivative(&self, x: &[Expr], _: usize) -> Option<Expr> {
        Some(Expr::integer(1) / (Expr::integer(2) * x[0].clone().unary(Unary::Sqrt)))
    }
}

register!(operator: Root);
register!(formula: "myexp(x) = exp(x)");
register!(formula: "twin(x) = x");
register!(formula: "twin(x) = -x");

#[test]
fn an_operator_with_a_narrow_domain_only_drops_candidates() {
    let data = Rows::random("1.7*root(a + 2.3) - b", [0.5..9.0, 0.0..1.0], 80).data();
    let search =
        Search::new().grammar(Grammar::named(["+", "-", "*", "root"]).unwrap()).max_rounds(40);
    let model = search.run(&data).unwrap().model;
    assert_eq!(model.fronts()[0].chosen().complexity, 8);
    assert_near(model.equation().expr().evaluate(&[97.7, 2.0]), 15.0, 1e-9);
}

#[test]
fn the_direct_solver_looks_inside_an_operator_with_an_inverse() {
    let data = Rows::random("root(a*b*c/d)", vec![1.0..5.0; 4], 80).data();
    let search = Search::new().grammar(Grammar::named(["*", "/", "root"]).unwrap()).max_rounds(0);
    assert_eq!(search.run(&data).unwrap().model.equation().to_string(), "root(a*b*c/d)");
}

#[test]
fn a_name_registered_twice_is_an_error() {
    assert_eq!(
        Op::named("twin").unwrap_err(),
        PluginError::Duplicate { kind: "operator", name: "twin".into() }
    );
}

#[test]
fn a_users_operator_takes_precedence_over_a_stock_one() {
    register!(formula: "gelu(x) = x*step(x)");
    assert_eq!(parse("gelu(a)").evaluate(&[1.0]), 1.0);

    let own: Formula = "silu(x) = 1/(1 + x^2)".parse().unwrap();
    let data = Rows::curve("1/(1 + a^2)", 0.0..4.0, 20).data();
    let search = Search::new().grammar(Grammar::new([own.into()])).max_rounds(1);
    let json = search.run(&data).unwrap().model.to_json();
    let loaded = Model::from_json(&json).unwrap();
    assert_eq!(loaded.equation().to_string(), "silu(a)");
    assert_eq!(loaded.equation().expr().evaluate(&[3.0]), 0.1);

    // So a file has an operator of native code, which no stock one may stand in for.
    let native = json.replace("\"silu(x) = 1/(1 + x^2)\"", "");
    assert!(matches!(Model::from_json(&native), Err(ModelError::MissingOperator(_))));
}

#[test]
fn each_target_may_have_inputs_of_its_own() {
    let a = Vec::from_iter((1..=30).map(f64::from));
    let twice = Vec::from_iter(a.iter().map(|a| 2.0 * a));
    let data = Dataset::new([("a", &a), ("b", &twice)], [("y", &a), ("z", &a)]).unwrap();
    let model = Search::new().max_rounds(2).run(&data.with_inputs_for("z", ["b"]).unwrap());
    let model = model.unwrap().model;
    let used = |front: &Front| String::from_iter(front.chosen().equation.used_inputs());
    assert_eq!(Vec::from_iter(model.fronts().iter().map(used)), ["a", "b"]);
}

#[test]
fn a_native_operator_that_gives_no_symbolic_derivative_is_named() {
    let leaky = Expr::apply(&Op::Custom(Arc::new(Slope(1.0))), [parse("a")]).unwrap();
    assert_eq!(leaky.derivative(0).unwrap_err(), NoDerivative::Native("leaky".into()));
}

struct Guess(&'static str);

impl Initialization for Guess {
    fn name(&self) -> &str {
        "guess"
    }
    fn propose(&self, _: &Context, _: &mut Rng) -> Vec<Expr> {
        vec![parse(self.0), parse("tanh(a)"), Expr::input(99), Expr::parameter(f64::NAN)]
    }
}

#[test]
fn a_guess_is_fitted_and_nonsense_beside_it_is_dropped() {
    let data = Rows::curve("exp(sin(1.3*a))/(2.7 + a)", 0.0..4.0, 80).data();
    let search = Search::new()
        .initializations([Arc::new(Guess("exp(sin(1.2*a))/(2.0 + a)")) as _])
        .max_rounds(0);
    assert_eq!(
        search.run(&data).unwrap().model.equation().to_string(),
        "exp(sin(1.3*a))/(a + 2.7)"
    );
}

#[test]
fn an_initialization_with_nothing_usable_is_named() {
    let search = Search::new().initializations([Arc::new(Guess("atan(a)")) as _]);
    let error = search.run(&Rows::curve("a^2", 0.0..4.0, 20).data()).unwrap_err();
    assert!(error.to_string().contains("initialization \"guess\""), "{error}");
}

/// A loss and an operator, whose derivatives are multiplied by this.
struct Slope(f64);

impl Loss for Slope {
    fn name(&self) -> &str {
        "quartic"
    }
    fn value(&self, prediction: f64, target: f64) -> f64 {
        (prediction - target).powi(4)
    }
    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        self.0 * 4.0 * (prediction - target).powi(3)
    }
}

impl Operator for Slope {
    fn name(&self) -> &str {
        "leaky"
    }
    fn value(&self, x: &[f64]) -> f64 {
        x[0].max(0.1 * x[0])
    }
    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        self.0 * if x[0] > 0.0 { 1.0 } else { 0.1 }
    }
    fn rust(&self, x: &[&str]) -> String {
        format!("leaky({})", x[0])
    }
    fn sympy(&self, x: &[&str]) -> String {
        self.rust(x)
    }
}

#[test]
fn a_wrong_derivative_is_named_before_the_search() {
    let (data, search) = (Rows::curve("2.5*a", 0.0..4.0, 20).data(), Search::new().max_rounds(0));
    for factor in [1.0, -1.0, 0.5, 0.0, f64::NAN] {
        for (search, name) in [
            (search.clone().loss(Arc::new(Slope(factor))), "loss \"quartic\""),
            (search.clone().grammar(Grammar::default().with(Slope(factor))), "operator \"leaky\""),
        ] {
            let is_named = search.run(&data).err().map(|error| error.to_string().contains(name));
            assert_eq!(is_named, (factor != 1.0).then_some(true), "{name} times {factor}");
        }
    }
}

#[test]
fn a_sound_loss_is_not_refused_for_its_rounding() {
    struct Coarse;
    impl Loss for Coarse {
        fn name(&self) -> &str {
            "coarse"
        }
        fn value(&self, prediction: f64, target: f64) -> f64 {
            f64::from((1.0 + (prediction - target).powi(2) as f32).sqrt() - 1.0)
        }
        fn gradient(&self, prediction: f64, target: f64) -> f64 {
            (prediction - target) / (prediction - target).hypot(1.0)
        }
    }
    let search = Search::new().loss(Arc::new(Coarse)).islands(1).max_rounds(0);
    for step in 0..200 {
        let data = Rows::curve("a", 0.0..0.02 * 1.03f64.powi(step), 10).data();
        search.run(&data).unwrap();
    }
}

/// Answers every batch with what the function makes of the CPU's results.
struct Tampered(fn(Vec<Fit>) -> Result<Vec<Fit>, BackendError>);

impl Backend for Tampered {
    fn name(&self) -> &str {
        "tampered"
    }
    fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
        Ok(Box::new(TamperedFitter(Cpu.prepare(task)?, Self(self.0))))
    }
}

struct TamperedFitter(Box<dyn Fitter>, Tampered);

impl Fitter for TamperedFitter {
    fn fit(&self, jobs: &[Job], cancel: &Cancel) -> Result<Vec<Fit>, BackendError> {
        self.1.0(self.0.fit(jobs, cancel)?)
    }
}

#[test]
fn the_conformance_suite_passes_sound_back_ends_and_fails_others() {
    check_backend(&Cpu, 1e-8).unwrap();
    check_backend(&backend::TreeWalk, 1e-6).unwrap();
    let protected = Tampered(|fits| {
        Ok(fits.into_iter().map(|fit| Fit { loss: fit.loss.min(1e30), ..fit }).collect())
    });
    assert!(matches!(check_backend(&protected, 1e-3), Err(Nonconformance::Wrong { .. })));
}

#[test]
fn a_failing_back_end_is_an_error_that_keeps_the_front_so_far() {
    let run = |backend| {
        let data = Rows::curve("sin(a)", 0.0..4.0, 20).data();
        match Search::new().backend(Arc::new(backend)).run(&data) {
            Err(Error::Interrupted { cause, outcome }) => (cause, outcome),
            other => panic!("{other:?}"),
        }
    };
    assert!(matches!(*run(Tampered(|_| Ok(Vec::new()))).0, Error::Backend(BackendError::Mismatch)));
    let (cause, outcome) = run(Tampered(|_| Err(BackendError::Other("device lost".into()))));
    assert_eq!(cause.to_string(), "the back end failed: device lost");
    assert!(outcome.stop == Stop::Failed && outcome.model.fronts()[0].chosen().loss < 0.5);
}

#[test]
fn a_native_operator_can_give_its_derivative_and_its_c() {
    let equation = Equation::parse("y", "3*root(x^2 + 9)", &["x"]).unwrap();
    assert_near(equation.derivative("x").unwrap().expr().evaluate(&[4.0]), 2.4, 1e-15);
    let c = equation.export(Format::C);
    assert!(c.contains("sqrt(") && !c.contains("op_root"), "{c}");
}

#[test]
fn a_formula_for_a_stock_function_costs_what_that_does() {
    let data = Rows::curve("2.3*exp(-0.7*a)", 0.0..5.0, 60).noisy(0.02).data();
    let length = |function: Op| {
        let text = format!("2.3*{}(-0.7*a)", function.name());
        let guess = Equation::parse("y", &text, &["a"]).unwrap();
        let search = Search::new().grammar(Grammar::named(["*"]).unwrap().with(function));
        search.refit(&data, [guess]).unwrap().model.fronts()[0].chosen().description_length
    };
    assert_near(length(Op::named("myexp").unwrap()), length(Unary::Exp.into()), 1e-6);
}

/// Proposes the term that is most nearly proportional to the target.
struct Nearest;

impl Initialization for Nearest {
    fn name(&self) -> &str {
        "nearest"
    }
    fn propose(&self, context: &Context, _: &mut Rng) -> Vec<Expr> {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let fit =
            |values: &[f64]| dot(values, context.sample().target()).powi(2) / dot(values, values);
        let (term, values) = context.terms().max_by(|a, b| fit(a.1).total_cmp(&fit(b.1))).unwrap();
        assert_eq!(context.values(term).as_deref(), Some(values));
        vec![term.clone()]
    }
}

#[test]
fn an_initialization_sees_the_terms_that_the_stock_ones_do() {
    let data = Rows::random("1.9*cos(b)", [1.0..5.0, 1.0..5.0], 80).data();
    let search = Search::new().initializations([Arc::new(Nearest) as _]).max_rounds(0);
    assert_eq!(search.run(&data).unwrap().model.equation().to_string(), "1.9*cos(b)");
}
