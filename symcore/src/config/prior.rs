//! The settings that say what the user already knows.

use serde::{Deserialize, Serialize};

use crate::bounds::Bounds;
use crate::equation::Equation;
use crate::settings_error::SettingsError;
use crate::template::Template;

/// The part of the [`Settings`](crate::Settings) that says what the user already knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Prior {
    /// The outer form of every equation.
    pub template: Option<Template>,
    /// Formulas to start from too.
    pub guesses: Vec<Guess>,
    /// The inputs that every equation must use.
    pub require: Vec<String>,
    /// Whether constants must be pure numbers.
    pub dimensionless_constants: bool,
    /// The share of each input's range, beyond its ends, on which equations must stay finite.
    pub margin: Option<f64>,
    /// The inputs along which equations must never fall.
    pub increasing: Vec<String>,
    /// The inputs along which equations must never rise.
    pub decreasing: Vec<String>,
    /// The range that the values of equations must stay in.
    pub range: Option<Bounds>,
}

/// An equation to start from, as text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guess {
    /// The target that it is for. Where there is only one, it may be left out.
    #[serde(default)]
    pub target: String,
    /// A formula in which every name is an input.
    pub formula: String,
}

impl Guess {
    pub(crate) fn new(equation: &Equation) -> Self {
        Self { target: equation.target().to_owned(), formula: equation.to_string() }
    }

    pub(crate) fn equation(&self) -> Result<Equation, SettingsError> {
        let inputs = Template::new(&self.formula).names(&[] as &[&str])?.constants;
        Equation::parse(&self.target, &self.formula, &inputs)
            .map_err(|error| SettingsError::Template(error.to_string()))
    }
}
