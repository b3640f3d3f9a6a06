//! The closed set of functions that the simplifier, the evaluator and the renderers know.
//!
//! The scalar methods here define what each one means. Outside its domain a primitive is NaN, and
//! NaN in gives NaN out. Overflow and poles give infinities, as in IEEE 754, so `1/(1 + exp(1000))`
//! and `exp(log(0))` are 0.

/// A primitive of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unary {
    /// A leading minus sign. It is allowed wherever `-` is, at the same cost.
    Neg,
    /// The square root, from 0 up.
    Sqrt,
    /// The exponential function.
    Exp,
    /// The natural logarithm, from 0 up.
    Log,
    /// The sine, in radians.
    Sin,
    /// The cosine, in radians.
    Cos,
    /// The tangent, in radians.
    Tan,
    /// The hyperbolic tangent.
    Tanh,
    /// The inverse sine, from -1 to 1.
    Asin,
    /// The inverse cosine, from -1 to 1.
    Acos,
    /// The inverse tangent.
    Atan,
    /// The absolute value.
    Abs,
    /// 1 above zero, and otherwise 0.
    Step,
}

/// A primitive of two arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Binary {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, unless both are 0.
    Div,
    /// `a ^ b`. A negative base needs a whole exponent.
    Pow,
    /// The smaller argument.
    Min,
    /// The larger argument.
    Max,
}

impl Unary {
    /// Every primitive of one argument.
    pub const ALL: [Self; 13] = [
        Self::Neg,
        Self::Sqrt,
        Self::Exp,
        Self::Log,
        Self::Sin,
        Self::Cos,
        Self::Tan,
        Self::Tanh,
        Self::Asin,
        Self::Acos,
        Self::Atan,
        Self::Abs,
        Self::Step,
    ];

    /// How it is written in a formula.
    pub fn name(self) -> &'static str {
        match self {
            Self::Neg => "-",
            Self::Sqrt => "sqrt",
            Self::Exp => "exp",
            Self::Log => "log",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Tan => "tan",
            Self::Tanh => "tanh",
            Self::Asin => "asin",
            Self::Acos => "acos",
            Self::Atan => "atan",
            Self::Abs => "abs",
            Self::Step => "step",
        }
    }

    /// The value at `a`, or NaN outside the domain.
    #[inline(always)]
    pub fn value(self, a: f64) -> f64 {
        match self {
            Self::Neg => -a,
            Self::Sqrt => a.sqrt(),
            Self::Exp => a.exp(),
            Self::Log => a.ln(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Tan => a.tan(),
            Self::Tanh => a.tanh(),
            Self::Asin => a.asin(),
            Self::Acos => a.acos(),
            Self::Atan => a.atan(),
            Self::Abs => a.abs(),
            Self::Step if a.is_nan() => a,
            Self::Step => f64::from(a > 0.0),
        }
    }

    /// An argument at which it has this value, for the functions that only rise or fall.
    pub(crate) fn inverse(self, value: f64) -> Option<f64> {
        match self {
            Self::Neg => Some(-value),
            Self::Sqrt => Some(value * value),
            Self::Exp => Some(value.ln()),
            Self::Log => Some(value.exp()),
            Self::Tanh => Some(value.atanh()),
            Self::Asin => Some(value.sin()),
            Self::Acos => Some(value.cos()),
            Self::Atan => Some(value.tan()),
            Self::Tan => Some(value.atan()),
            Self::Sin | Self::Cos | Self::Abs | Self::Step => None,
        }
    }
}

impl Binary {
    /// Every primitive of two arguments.
    pub const ALL: [Self; 7] =
        [Self::Add, Self::Sub, Self::Mul, Self::Div, Self::Pow, Self::Min, Self::Max];

    /// How it is written in a formula.
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Pow => "^",
            Self::Min => "min",
            Self::Max => "max",
        }
    }

    /// The value at `a` and `b`, or NaN outside the domain.
    #[inline(always)]
    pub fn value(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Pow if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Pow => a.powf(b),
            Self::Min if a < b || a.is_nan() => a,
            Self::Max if a > b || a.is_nan() => a,
            Self::Min | Self::Max => b,
        }
    }
}
