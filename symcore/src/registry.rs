//! Finds plugins by name.
//!
//! [`register!`](crate::register) adds an operator, loss, initialization or back end to the
//! program's registry at link time. Look-up does not depend on link order: a name that two plugins
//! of one kind share is an error.

use std::sync::{Arc, LazyLock};

use crate::{Backend, Binary, Cpu, Initialization, Loss, Op, SquaredError};

/// A plugin that cannot be found, defined or used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PluginError {
    /// Nothing of this kind is registered under the name.
    #[error(
        "unknown {kind} {name:?}; this program has: {}. (A crate's plugins are linked only if the \
         program names the crate, as in `use my_plugins as _;`.)",
        known.join(" ")
    )]
    Unknown {
        /// `"operator"`, `"loss"`, `"initialization"` or `"back end"`.
        kind: &'static str,
        /// The name that was asked for.
        name: String,
        /// The names that are registered.
        known: Vec<String>,
    },
    /// Two different plugins have one name.
    #[error("the {kind} name {name:?} is already taken")]
    Duplicate {
        /// `"operator"`, `"loss"`, `"initialization"` or `"back end"`.
        kind: &'static str,
        /// The name that they share.
        name: String,
    },
    /// An operator's name is not an identifier.
    #[error("{0:?} cannot name an operator: use letters, digits and underscores")]
    Name(String),
    /// The definition of a [`Formula`](crate::Formula) or a loss cannot be read.
    #[error("cannot define {definition:?}: {reason}")]
    Definition {
        /// The start of the definition.
        definition: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A definition calls something other than a primitive.
    #[error("{0:?} is not a primitive, and a definition may call nothing else")]
    NotPrimitive(String),
    /// A loss was given a parameter that it cannot take.
    #[error("the loss {name:?} {requirement}")]
    LossParameter {
        /// The loss as it was asked for.
        name: String,
        /// What the loss accepts.
        requirement: &'static str,
    },
}

/// An entry of the registry. Only [`register!`](crate::register) makes these.
#[doc(hidden)]
pub enum Plugin {
    Operator(fn() -> Result<Op, PluginError>),
    Loss(fn() -> Arc<dyn Loss>),
    Initialization(fn() -> Arc<dyn Initialization>),
    Backend(fn() -> Arc<dyn Backend>),
}

inventory::collect!(Plugin);

/// Registers a plugin, so that settings, formulas and model files can name it.
///
/// The kind is one of `operator`, `formula`, `loss`, `initialization` and `backend`.
///
/// ```
/// symcore::register!(formula: "gauss(x) = exp(-x^2)");
///
/// assert_eq!(symcore::Expr::parse("gauss(0)", &["x"])?.evaluate(&[]), 1.0);
/// # Ok::<(), symcore::ParseError>(())
/// ```
#[macro_export]
macro_rules! register {
    (operator: $value:expr) => {
        $crate::register!(@submit Operator, ::std::result::Result::Ok($crate::Op::from($value)));
    };
    (formula: $text:expr) => {
        $crate::register!(@submit Operator, $text.parse::<$crate::Formula>().map($crate::Op::from));
    };
    (loss: $value:expr) => {
        $crate::register!(@submit Loss, ::std::sync::Arc::new($value));
    };
    (initialization: $value:expr) => {
        $crate::register!(@submit Initialization, ::std::sync::Arc::new($value));
    };
    (backend: $value:expr) => {
        $crate::register!(@submit Backend, ::std::sync::Arc::new($value));
    };
    (@submit $kind:ident, $make:expr) => {
        $crate::inventory::submit!($crate::registry::Plugin::$kind(|| $make));
    };
}

register!(operator: Binary::Add);
register!(operator: Binary::Sub);
register!(operator: Binary::Mul);
register!(operator: Binary::Div);
register!(operator: Binary::Pow);
register!(loss: SquaredError);
register!(initialization: crate::init::Grow::default());
register!(initialization: crate::init::Full::default());
register!(initialization: crate::init::RampedHalfAndHalf::default());
register!(initialization: crate::init::Products);
register!(initialization: crate::init::Sums);
register!(initialization: crate::SparseRegression::new());
register!(backend: Cpu);

/// Builds every registered plugin of one kind.
macro_rules! all {
    ($kind:ident) => {
        inventory::iter::<Plugin>().filter_map(|plugin| match plugin {
            Plugin::$kind(make) => Some(make()),
            _ => None,
        })
    };
}

/// The operator of this name.
pub fn operator(name: &str) -> Result<Op, PluginError> {
    // Formulas are parsed only once. A malformed one is reported whatever name is asked for.
    static OPERATORS: LazyLock<Result<Vec<Op>, PluginError>> =
        LazyLock::new(|| all!(Operator).collect());
    let op = find("operator", name, OPERATORS.clone()?, Op::name)?;
    op.check_name()?;
    Ok(op)
}

/// The loss of this name. A parameter follows in brackets, as in `quantile(0.9)`.
pub fn loss(name: &str) -> Result<Arc<dyn Loss>, PluginError> {
    let call = name.strip_suffix(')').and_then(|call| call.split_once('('));
    let family = call.map_or(name, |(family, _)| family);
    let loss = find("loss", family, all!(Loss).collect(), |loss| loss.name())?;
    let Some((_, parameter)) = call else { return Ok(loss) };
    let parameter = parameter.trim().parse().map_err(|_| "needs a number in its brackets");
    parameter
        .and_then(|parameter| loss.with_parameter(parameter))
        .map_err(|requirement| PluginError::LossParameter { name: name.to_owned(), requirement })
}

/// The initialization of this name.
pub fn initialization(name: &str) -> Result<Arc<dyn Initialization>, PluginError> {
    find("initialization", name, all!(Initialization).collect(), |plugin| plugin.name())
}

/// The back end of this name.
pub fn backend(name: &str) -> Result<Arc<dyn Backend>, PluginError> {
    find("back end", name, all!(Backend).collect(), |plugin| plugin.name())
}

fn find<T>(
    kind: &'static str,
    name: &str,
    plugins: Vec<T>,
    name_of: fn(&T) -> &str,
) -> Result<T, PluginError> {
    let (mut found, others): (Vec<T>, Vec<T>) =
        plugins.into_iter().partition(|plugin| name_of(plugin) == name);
    let name = name.to_owned();
    if found.len() > 1 {
        return Err(PluginError::Duplicate { kind, name });
    }
    found.pop().ok_or_else(|| {
        let mut known: Vec<String> = others.iter().map(|other| name_of(other).to_owned()).collect();
        known.sort();
        PluginError::Unknown { kind, name, known }
    })
}
