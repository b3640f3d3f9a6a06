//! An operator, a loss and an initialization, and a search that finds them all by name.

use symdistill::init::Context;
use symdistill::{
    DataError, Dataset, Expr, Grammar, Initialization, Loss, Operator, PluginError, Rng, Search,
    register, registry,
};

struct Softplus;

impl Operator for Softplus {
    fn name(&self) -> &str {
        "softplus"
    }
    fn value(&self, x: &[f64]) -> f64 {
        x[0].exp().ln_1p()
    }
    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        1.0 / (1.0 + (-x[0]).exp())
    }
    fn rust(&self, x: &[&str]) -> String {
        format!("{}.exp().ln_1p()", x[0])
    }
    fn sympy(&self, x: &[&str]) -> String {
        format!("log(1 + exp({}))", x[0])
    }
}

register!(operator: Softplus);
register!(formula: "gauss(x) = exp(-x^2)");

/// The negative log-likelihood of Cauchy errors, which all but ignores wild rows.
struct Cauchy;

impl Loss for Cauchy {
    fn name(&self) -> &str {
        "cauchy"
    }
    fn value(&self, prediction: f64, target: f64) -> f64 {
        (prediction - target).powi(2).ln_1p()
    }
    fn gradient(&self, prediction: f64, target: f64) -> f64 {
        2.0 * (prediction - target) / (1.0 + (prediction - target).powi(2))
    }
}

register!(loss: Cauchy);

/// Starts from each function of each input.
struct EachFunction;

impl Initialization for EachFunction {
    fn name(&self) -> &str {
        "each-function"
    }
    fn propose(&self, context: &Context, _: &mut Rng) -> Vec<Expr> {
        let inputs = || context.inputs().iter().copied().map(Expr::input);
        let calls = |op| inputs().filter_map(move |input| Expr::apply(op, [input]));
        context.grammar().operators().flat_map(calls).collect()
    }
}

register!(initialization: EachFunction);

pub fn search() -> Result<Search, PluginError> {
    Ok(Search::new()
        .grammar(Grammar::named(["+", "-", "*", "softplus", "gauss"])?.max_size(20))
        .loss(registry::loss("cauchy")?)
        .initializations([registry::initialization("each-function")?])
        .backend(registry::backend("tree-walk")?)
        .islands(4)
        .max_rounds(30))
}

/// 1.3·softplus(2·x0) − gauss(x1)
pub fn data() -> Result<Dataset, DataError> {
    let spread = |stride: u32| (0..60).map(move |row| f64::from(row * stride % 60) / 15.0 - 2.0);
    let (x0, x1): (Vec<f64>, Vec<f64>) = spread(1).zip(spread(23)).unzip();
    let law = |(a, b): (&f64, &f64)| 1.3 * (2.0 * a).exp().ln_1p() - (-b * b).exp();
    let y: Vec<f64> = x0.iter().zip(&x1).map(law).collect();
    Dataset::new([("x0", x0), ("x1", x1)], [("y", y)])
}
