//! What the four kinds of plugin share: an entry in the registry, and the look-up by name.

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
pub struct Plugin<T>(pub fn() -> T);

/// Builds every registered plugin of one kind.
pub(crate) fn all<T>() -> Vec<T>
where
    Plugin<T>: inventory::Collect,
{
    inventory::iter::<Plugin<T>>().map(|plugin| plugin.0()).collect()
}

pub(crate) fn find<T>(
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
