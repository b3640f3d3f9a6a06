//! Why settings cannot be used.

use std::ops::RangeInclusive;

use crate::plugin::PluginError;

/// A setting that is mistaken or impossible.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// A [quantity](crate::Member::quantity) cannot be computed.
    #[error("the quantity {name:?} cannot be computed: {reason}")]
    Quantity {
        /// What it was called.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A value is outside the range that makes sense, given the other settings.
    #[error("{setting} is {value}, but must be {requirement}")]
    Range {
        /// The setting, in words.
        setting: String,
        /// Its value.
        value: String,
        /// What is required of it.
        requirement: String,
    },
    /// A cost or a limit names an operator that the grammar does not have.
    #[error("a cost or limit is set for {0:?}, which is not among the allowed operators")]
    NotAllowed(String),
    /// The number of argument limits is not the operator's number of arguments.
    #[error("{operator:?} needs {expected} size limit(s), one for each argument")]
    LimitCount {
        /// The operator.
        operator: String,
        /// How many arguments it takes.
        expected: usize,
    },
    /// Error bars were given with the loss of this name, which fixes the size of its own errors.
    #[error("the {0} loss has no use for error bars: give weights instead")]
    ErrorBars(String),
    /// A target of labels was given with the loss of this name, which gives no probabilities.
    #[error("the {0} loss does not suit classes: leave the loss out, or use logistic")]
    ClassLoss(String),
    /// A shape was demanded of a target of this many classes, whose equations are links of a chain.
    #[error(
        "increasing, decreasing and range need a target of numbers or of two classes: with {0}, \
         no one equation is a class's probability"
    )]
    ClassShape(usize),
    /// A plugin's derivative is not the slope of its value.
    #[error(
        "the {kind} {name:?} gives the derivative {found:e} at {at:?}, where the slope of its value is {slope:e}"
    )]
    Derivative {
        /// `operator` or `loss`.
        kind: &'static str,
        /// Its name.
        name: String,
        /// The arguments, or the prediction and the target.
        at: Vec<f64>,
        /// What it gives.
        found: f64,
        /// What finite differences give.
        slope: f64,
    },
    /// Nothing that the initialization of this name proposes can be used.
    #[error(
        "all that the initialization {0:?} proposes breaks the grammar, or has inputs that the data lacks"
    )]
    Proposals(String),
    /// Sparse regression would have more terms than it can take.
    #[error(
        "these settings make {count} terms from {inputs} input(s) at degree {degree}, and there may \
         be {most}: lower the degree, or leave out inputs, functions or their products"
    )]
    TooManyTerms {
        /// How many, or `usize::MAX` if more.
        count: usize,
        /// The number of inputs.
        inputs: usize,
        /// That of the polynomials.
        degree: usize,
        /// The limit.
        most: usize,
    },
    /// A [`Template`](crate::Template) cannot be read, or does not suit the data.
    #[error("the formula cannot be used: {0}")]
    Template(String),
    /// Constants are to be dimensionless, but the data has no units.
    #[error("dimensionless constants need the units of the inputs and the target")]
    NoUnits,
    /// Constants are to be dimensionless, but no product of the inputs has this target's unit.
    #[error("no product of the inputs has the unit of {0:?}, so a constant must have a dimension")]
    Unreachable(String),
    /// An input is required, but is hidden or in no part of the template.
    #[error("the input {0:?} is required, but no formula may use it")]
    Required(String),
    /// An operator cannot be used.
    #[error(transparent)]
    Plugin(#[from] PluginError),
}

impl SettingsError {
    pub(crate) fn range(setting: &str, value: impl ToString, requirement: &str) -> Self {
        let (setting, requirement) = (setting.to_owned(), requirement.to_owned());
        Self::Range { setting, value: value.to_string(), requirement }
    }

    pub(crate) fn amount(setting: &str, value: f64) -> Result<(), Self> {
        let is_sane = (0.0..=1e12).contains(&value);
        if is_sane { Ok(()) } else { Err(Self::range(setting, value, "from 0 to 1e12")) }
    }

    pub(crate) fn within(
        setting: &str,
        value: usize,
        range: RangeInclusive<usize>,
    ) -> Result<(), Self> {
        let requirement = match value {
            _ if value < *range.start() => format!("at least {}", range.start()),
            _ if value > *range.end() => format!("at most {}", range.end()),
            _ => return Ok(()),
        };
        Err(Self::range(setting, value, &requirement))
    }
}
