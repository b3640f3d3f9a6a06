//! Standard curves: formulas in one input that are known by name.
//!
//! The search and its prior never read them.

use super::Template;
use crate::data::Dataset;
use crate::expr::Parser;
use crate::plugin::{self, PluginError};
use crate::settings_error::SettingsError;

/// A definition such as `power = A*x^exponent`. Only [`register!`](crate::register) makes these.
#[doc(hidden)]
pub struct Curve(pub &'static str);

inventory::collect!(Curve);

/// The name and the formula of each registered curve, in alphabetical order.
pub fn curves() -> Vec<(&'static str, &'static str)> {
    let sides = |Curve(text): &Curve| text.split_once('=').unwrap_or((text, ""));
    let all = inventory::iter::<Curve>().map(sides);
    let mut all = Vec::from_iter(all.map(|(name, formula)| (name.trim(), formula.trim())));
    all.sort_unstable();
    all
}

impl Template {
    /// Whether its text is only the name of a [standard curve](crate::registry::curves).
    pub fn is_curve(&self) -> bool {
        curves().iter().any(|(name, _)| *name == self.text.trim())
    }

    /// With the name of a standard curve replaced by its formula, in the only input of `data`. A
    /// constant that is called like a column gets an underscore.
    pub fn written_out(&self, data: &Dataset) -> Result<Self, SettingsError> {
        let (name, inputs) = (self.text.trim(), data.inputs().names());
        if !self.is_curve() || data.inputs().find(name).is_ok() {
            return Ok(self.clone());
        }
        let mut numbers = data.usable();
        numbers.retain(|&input| data.schema().category(input).is_none());
        let &[input] = &numbers[..] else {
            let count = numbers.len();
            let reason = format!("the curve {name:?} takes one input, and the data has {count}");
            return Err(SettingsError::Template(reason));
        };
        let (_, formula) = plugin::find("curve", name, curves(), |curve| curve.0)?;
        let (expr, blanks) = Parser::parse_with_blanks(formula, &["x"]).map_err(|error| {
            PluginError::Definition { definition: name.to_owned(), reason: error.to_string() }
        })?;
        let mut names = vec![inputs[input].clone()];
        for blank in blanks {
            let mut name = blank.name().to_owned();
            while data.inputs().find(&name).is_ok() || data.targets().find(&name).is_ok() {
                name.push('_');
            }
            names.push(name);
        }
        Ok(self.with_text(&expr.text(&names)))
    }
}
