//! Operators that are defined by a formula.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use crate::expr::{Expr, Parser, is_identifier};
use crate::operator::{Arity, Op, Operator};
use crate::plugin::PluginError;
use crate::render::{Latex, NumPy, Rust, SymPy, operator_body};

/// An operator defined in terms of primitives, such as `inv(x) = 1/x`.
///
/// Its derivative, renderers and tensor form follow from the definition, and model files store it.
/// The numbers in a definition are never fitted.
///
/// ```
/// use symcore::{Formula, Operator};
///
/// let hypot: Formula = "hypot(a, b) = sqrt(a^2 + b^2)".parse()?;
/// assert_eq!(hypot.value(&[3.0, 4.0]), 5.0);
/// assert_eq!(hypot.sympy(&["x", "y"]), "sqrt(x**2 + y**2)");
/// # Ok::<(), symcore::PluginError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formula {
    name: String,
    arguments: Vec<String>,
    body: Expr,
    /// Seldom needed, since evaluators work on the body.
    derivatives: OnceLock<Vec<Option<Expr>>>,
}

impl Formula {
    /// The right-hand side. Its inputs are the arguments, and all its operators are primitives.
    pub fn body(&self) -> &Expr {
        &self.body
    }

    /// Whether both are the same function, as far as the simplifier can tell.
    pub(crate) fn means_the_same_as(&self, other: &Self) -> bool {
        self.arity() == other.arity() && self.body.simplified() == other.body.simplified()
    }
}

impl FromStr for Formula {
    type Err = PluginError;

    fn from_str(definition: &str) -> Result<Self, PluginError> {
        let invalid = |reason: String| PluginError::Definition {
            definition: definition.chars().take(100).collect(),
            reason,
        };
        let (name, arguments, body) = split(definition).ok_or_else(|| {
            invalid("expected name(x) = formula or name(x, y) = formula".to_owned())
        })?;
        let not_primitive = |name: &str| Err(PluginError::NotPrimitive(name.to_owned()));
        let body = Parser::parse(body.trim(), &arguments, &not_primitive)
            .map_err(|error| invalid(error.problem.to_string()))?;
        body.check_differentiable().map_err(|error| invalid(error.to_string()))?;
        let formula = Self {
            name: name.to_owned(),
            derivatives: OnceLock::new(),
            arguments: arguments.into_iter().map(str::to_owned).collect(),
            body,
        };
        Op::from(formula.clone()).check_name()?;
        Ok(formula)
    }
}

/// The name, arguments and body of `name(arguments) = body`.
fn split(definition: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (head, body) = definition.split_once('=')?;
    let (name, arguments) = head.trim().strip_suffix(')')?.split_once('(')?;
    let arguments: Vec<&str> = arguments.split(',').map(str::trim).collect();
    let distinct = matches!(arguments[..], [_]) || matches!(arguments[..], [a, b] if a != b);
    (distinct && arguments.iter().all(|a| is_identifier(a))).then(|| (name.trim(), arguments, body))
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, arguments, body, .. } = self;
        write!(f, "{name}({}) = {}", arguments.join(", "), body.text(arguments))
    }
}

impl Operator for Formula {
    fn name(&self) -> &str {
        &self.name
    }

    fn arity(&self) -> Arity {
        if self.arguments.len() == 1 { Arity::Unary } else { Arity::Binary }
    }

    fn value(&self, arguments: &[f64]) -> f64 {
        self.body.evaluate(arguments)
    }

    fn derivative(&self, arguments: &[f64], index: usize) -> f64 {
        let all = || (0..self.arguments.len()).map(|i| self.body.derivative(i).ok()).collect();
        let derivative = self.derivatives.get_or_init(all).get(index).and_then(Option::as_ref);
        derivative.map_or(f64::NAN, |derivative| derivative.evaluate(arguments))
    }

    fn rust(&self, arguments: &[&str]) -> String {
        operator_body(&Rust, &self.body, arguments)
    }

    fn sympy(&self, arguments: &[&str]) -> String {
        operator_body(&SymPy::default(), &self.body, arguments)
    }

    fn numpy(&self, arguments: &[&str]) -> Option<String> {
        Some(operator_body(&NumPy, &self.body, arguments))
    }

    fn latex(&self, arguments: &[&str]) -> Option<String> {
        Some(operator_body(&Latex, &self.body, arguments))
    }

    /// By bisection, which finds it for the usual case: a function that only rises or only falls.
    fn inverse(&self, value: f64) -> Option<f64> {
        let is_below = |x: f64| Some(self.value(&[x])).filter(|y| !y.is_nan()).map(|y| y < value);
        let steps = (-8..=8).map(|power| 8f64.powi(power));
        let points: Vec<f64> = steps.clone().chain(steps.map(|step| -step)).collect();
        let crosses =
            |pair: &&[f64]| is_below(pair[0]).zip(is_below(pair[1])).is_some_and(|(a, b)| a != b);
        let (positive, negative) = points.split_at(points.len() / 2);
        let &[mut a, mut b] = positive.windows(2).chain(negative.windows(2)).find(crosses)? else {
            return None;
        };
        let side = is_below(a);
        for _ in 0..56 {
            let middle = 0.5 * (a + b);
            *(if is_below(middle) == side { &mut a } else { &mut b }) = middle;
        }
        ((self.value(&[a]) - value).abs() <= 1e-9 * value.abs()).then_some(a)
    }

    fn formula(&self) -> Option<&Formula> {
        Some(self)
    }
}
