//! The functions that formulas are made of.

mod formula;
mod primitive;
mod registry;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use formula::Formula;
pub use primitive::{Binary, Unary};
pub use registry::{Fallback, registered};

use crate::expr::{Expr, is_identifier};
use crate::plugin::PluginError;
use crate::unit::Unit;

/// How many arguments an operator takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// One.
    Unary,
    /// Two.
    Binary,
}

impl Arity {
    /// 1 or 2.
    pub fn count(self) -> usize {
        match self {
            Self::Unary => 1,
            Self::Binary => 2,
        }
    }
}

/// A function of your own, in native code. If it can be written as a [`Formula`], prefer that.
///
/// Every method gets as many arguments as [`arity`](Self::arity) says. The renderers get each
/// argument as text that is safe to use as an operand, and their result is bracketed as needed.
///
/// ```
/// use symcore::{Expr, Operator};
///
/// struct ExpM1;
///
/// impl Operator for ExpM1 {
///     fn name(&self) -> &str { "expm1" }
///     fn value(&self, x: &[f64]) -> f64 { x[0].exp_m1() }
///     fn derivative(&self, x: &[f64], _: usize) -> f64 { x[0].exp() }
///     fn rust(&self, x: &[&str]) -> String { format!("{}.exp_m1()", x[0]) }
///     fn sympy(&self, x: &[&str]) -> String { format!("(exp({}) - 1)", x[0]) }
/// }
///
/// symcore::register!(operator: ExpM1);
///
/// assert_eq!(Expr::parse("expm1(x) + 1", &["x"])?.evaluate(&[0.0]), 1.0);
/// # Ok::<(), symcore::ParseError>(())
/// ```
pub trait Operator: Send + Sync + 'static {
    /// How it is called in formulas and settings: an identifier that no other operator has.
    fn name(&self) -> &str;

    /// How many arguments it takes. The default is one.
    fn arity(&self) -> Arity {
        Arity::Unary
    }

    /// Its value, or NaN outside its domain. No argument is NaN.
    fn value(&self, arguments: &[f64]) -> f64;

    /// Its partial derivative with respect to `arguments[index]`.
    fn derivative(&self, arguments: &[f64], index: usize) -> f64;

    /// A Rust expression of type `f64`.
    fn rust(&self, arguments: &[&str]) -> String;

    /// An expression that `sympy.sympify` reads.
    fn sympy(&self, arguments: &[&str]) -> String;

    /// An expression over arrays, with NumPy as `np`. Without one, the export has SymPy make it.
    fn numpy(&self, _arguments: &[&str]) -> Option<String> {
        None
    }

    /// A C expression of type `double`. Without one, the export declares a function for you to define.
    fn c(&self, _arguments: &[&str]) -> Option<String> {
        None
    }

    /// Its partial derivative with respect to `arguments[index]`, as an expression. Without one, an
    /// equation has no [derivative](crate::Equation::derivative) by an input that reaches it.
    fn symbolic_derivative(&self, _arguments: &[Expr], _index: usize) -> Option<Expr> {
        None
    }

    /// LaTeX for math mode. Without it, the operator is set as a named function.
    fn latex(&self, _arguments: &[&str]) -> Option<String> {
        None
    }

    /// For an operator of one argument, the argument at which it has this value.
    ///
    /// With it, the direct solvers can look for the operator around the whole formula.
    fn inverse(&self, _value: f64) -> Option<f64> {
        None
    }

    /// Bounds on its value while each argument stays in its range or, if `by` is the index of an
    /// argument, on that derivative.
    ///
    /// With them, [shape constraints](crate::Search::increasing) are proven. Without them, the
    /// operator is sampled.
    fn bounds(
        &self,
        _arguments: &[RangeInclusive<f64>],
        _by: Option<usize>,
    ) -> Option<RangeInclusive<f64>> {
        None
    }

    /// What it adds to a formula's complexity, unless the [`Grammar`](crate::Grammar) says
    /// otherwise.
    fn cost(&self) -> usize {
        1
    }

    /// The unit of its value, or `None` if it cannot take arguments of these units. By default it
    /// takes and gives pure numbers.
    fn unit(&self, arguments: &[Unit]) -> Option<Unit> {
        arguments.iter().all(|unit| *unit == Unit::ONE).then_some(Unit::ONE)
    }

    /// Its definition in primitives, which evaluators then use in place of the methods above.
    fn formula(&self) -> Option<&Formula> {
        None
    }

    /// [`value`](Self::value) for many rows: one slice for each argument, each as long as `values`.
    ///
    /// Override it only to go faster. Where an argument is NaN, the value must be NaN.
    fn values(&self, arguments: &[&[f64]], values: &mut [f64]) {
        let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
        for ((value, &a), &b) in values.iter_mut().zip(first).zip(last) {
            let defined = !a.is_nan() && !b.is_nan();
            *value = if defined { self.value(&[a, b][..arguments.len()]) } else { f64::NAN };
        }
    }
}

/// Any operator: a primitive, a [`Formula`] or a native [`Operator`].
///
/// Custom operators are told apart by name.
#[derive(Clone)]
pub enum Op {
    /// A primitive of one argument.
    Unary(Unary),
    /// A primitive of two arguments.
    Binary(Binary),
    /// A formula or native code.
    Custom(Arc<dyn Operator>),
}

impl Op {
    /// The registered operator of this name.
    pub fn named(name: &str) -> Result<Self, PluginError> {
        registered(name)
    }

    /// The primitive that formulas call by this name.
    pub(crate) fn primitive(name: &str) -> Option<Self> {
        let all = Binary::ALL.map(Self::from).into_iter().chain(Unary::ALL.map(Self::from));
        all.into_iter().find(|op| op.name() == name)
    }

    /// How it is written in formulas and settings.
    pub fn name(&self) -> &str {
        match self {
            Self::Unary(primitive) => primitive.name(),
            Self::Binary(primitive) => primitive.name(),
            Self::Custom(operator) => operator.name(),
        }
    }

    /// How many arguments it takes.
    #[inline]
    pub fn arity(&self) -> Arity {
        match self {
            Self::Unary(_) => Arity::Unary,
            Self::Binary(_) => Arity::Binary,
            Self::Custom(operator) => operator.arity(),
        }
    }

    /// Its definition, if it is a formula.
    pub fn formula(&self) -> Option<&Formula> {
        match self {
            Self::Custom(operator) => operator.formula(),
            _ => None,
        }
    }

    /// There must be an argument for each that it takes.
    pub(crate) fn value(&self, arguments: &[f64]) -> f64 {
        match self {
            Self::Unary(primitive) => primitive.value(arguments[0]),
            Self::Binary(primitive) => primitive.value(arguments[0], arguments[1]),
            Self::Custom(_) if arguments.iter().any(|own| own.is_nan()) => f64::NAN,
            Self::Custom(operator) => operator.value(arguments),
        }
    }

    /// Whether it is arithmetic, a power or a root.
    pub(crate) fn is_algebraic(&self) -> bool {
        match self {
            Self::Unary(primitive) => matches!(primitive, Unary::Neg | Unary::Sqrt),
            Self::Binary(primitive) => !matches!(primitive, Binary::Min | Binary::Max),
            Self::Custom(_) => {
                self.formula().is_some_and(|f| f.body().operators().all(Self::is_algebraic))
            }
        }
    }

    pub(crate) fn inverse(&self, value: f64) -> Option<f64> {
        match self {
            Self::Unary(primitive) => primitive.inverse(value),
            Self::Custom(operator) if operator.arity() == Arity::Unary => operator.inverse(value),
            _ => None,
        }
    }

    /// Checks that a formula which calls this operator can be read back from its text.
    pub(crate) fn check_name(&self) -> Result<(), PluginError> {
        let name = self.name();
        match self {
            Self::Custom(_) if !is_identifier(name) => Err(PluginError::Name(name.to_owned())),
            Self::Custom(_) if name == "pi" || Self::primitive(name).is_some() => {
                Err(PluginError::Duplicate { kind: "operator", name: name.to_owned() })
            }
            _ => Ok(()),
        }
    }

    fn identity(&self) -> (u8, u8, &str) {
        match self {
            Self::Unary(primitive) => (0, *primitive as u8, ""),
            Self::Binary(primitive) => (1, *primitive as u8, ""),
            Self::Custom(operator) => (2, 0, operator.name()),
        }
    }
}

impl From<Unary> for Op {
    fn from(primitive: Unary) -> Self {
        Self::Unary(primitive)
    }
}

impl From<Binary> for Op {
    fn from(primitive: Binary) -> Self {
        Self::Binary(primitive)
    }
}

impl<T: Operator> From<T> for Op {
    fn from(operator: T) -> Self {
        Self::Custom(Arc::new(operator))
    }
}

impl PartialEq for Op {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unary(a), Self::Unary(b)) => a == b,
            (Self::Binary(a), Self::Binary(b)) => a == b,
            (Self::Custom(a), Self::Custom(b)) => a.name() == b.name(),
            _ => false,
        }
    }
}

impl Eq for Op {}

impl PartialOrd for Op {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Op {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
