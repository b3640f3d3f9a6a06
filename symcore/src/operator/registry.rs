//! Finds operators by name.

use std::sync::LazyLock;

use super::{Formula, Op};
use crate::plugin::{self, Plugin, PluginError};

/// A definition that gives way to any other operator of its name.
#[doc(hidden)]
pub struct Fallback(pub &'static str);

inventory::collect!(Plugin<Result<Op, PluginError>>);
inventory::collect!(Fallback);

// Formulas are parsed only once. A malformed one is reported whatever name is asked for.
static OWN: LazyLock<Result<Vec<Op>, PluginError>> =
    LazyLock::new(|| plugin::all::<Result<Op, PluginError>>().into_iter().collect());

static WITH_FALLBACKS: LazyLock<Result<Vec<Op>, PluginError>> = LazyLock::new(|| {
    let own = OWN.clone()?;
    let parsed = |Fallback(definition): &Fallback| definition.parse::<Formula>().map(Op::from);
    let mut fallbacks = inventory::iter::<Fallback>().map(parsed).collect::<Result<Vec<_>, _>>()?;
    fallbacks.retain(|fallback| !own.contains(fallback));
    Ok([own, fallbacks].concat())
});

/// The operator of this name.
pub fn registered(name: &str) -> Result<Op, PluginError> {
    find(name, WITH_FALLBACKS.clone()?)
}

fn find(name: &str, operators: Vec<Op>) -> Result<Op, PluginError> {
    let op = plugin::find("operator", name, operators, Op::name)?;
    op.check_name()?;
    Ok(op)
}

impl Op {
    /// The operator that a file knows only by name. That was native code, since formulas are
    /// stored whole, so a fallback would be some other function.
    pub(crate) fn stored_as(name: &str) -> Result<Self, PluginError> {
        find(name, OWN.clone()?)
    }
}
