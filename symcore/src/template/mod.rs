//! Formulas that the user gives, with constants to fit and parts to search for.

mod curve;
mod form;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub use curve::{Curve, curves};
pub(crate) use form::{Filling, Form};
use serde::{Deserialize, Serialize};

use crate::bounds::Bounds;
use crate::data::Dataset;
use crate::expr::{Blank, Expr, Lag, Parser, category_names};
use crate::settings_error::SettingsError;

/// The fixed outer form of every equation that a search returns.
///
/// | Written | Is |
/// | --- | --- |
/// | The name of an input | That input |
/// | Any other name, `b` | A constant to fit, the same one wherever it appears |
/// | `A[site]` | A constant with one value for each label of a [category](Dataset::with_category) |
/// | A call of something that is no operator, `f(x, y)` | A part to search for, over those inputs |
/// | A number | That number |
///
/// Without parts there is no search, and only the constants are fitted. A text such as
/// `re = R/(1 + w^2*t^2); im = R*w*t/(1 + w^2*t^2)` is one joint fit of several targets, and one
/// such as `hill` is a [standard curve](crate::registry::curves).
///
/// ```
/// use symcore::{Dataset, Search, Template};
///
/// let t: Vec<f64> = (0..20).map(f64::from).collect();
/// let y: Vec<f64> = t.iter().map(|t| 3.0 * (-0.25 * t).exp() + 1.0).collect();
/// let decay = Template::new("a*exp(-b*t) + c").bounds("b", 0.0..=1.0);
///
/// let model = Search::new().template(decay).run(&Dataset::new([("t", t)], [("y", y)])?)?.model;
/// assert_eq!(model.equation().rounded(6).to_string(), "3.0*exp(-0.25*t) + 1.0");
/// # Ok::<(), symcore::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Template {
    #[serde(rename = "formula")]
    text: String,
    #[serde(default)]
    starts: BTreeMap<String, f64>,
    #[serde(default)]
    bounds: BTreeMap<String, Bounds>,
    #[serde(skip)]
    pub(crate) effort: Effort,
    /// Set where it is one of several whose shapes are equally probable, and only constants cost.
    #[serde(skip)]
    pub(crate) has_even_odds: bool,
}

/// How many starting values are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Effort {
    /// Enough to find the lowest minimum.
    #[default]
    Thorough,
    /// Enough to tell whether the formula is promising.
    Glance,
    /// Only the template's own, which are close.
    Refit,
}

/// What the names in a [`Template`] were taken for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Names {
    /// The inputs.
    pub inputs: Vec<String>,
    /// The constants.
    pub constants: Vec<String>,
    /// The parts.
    pub parts: Vec<String>,
    /// The lags that are not yet among the inputs.
    pub lags: Vec<Lag>,
}

impl Template {
    /// The text is read when a search runs, since the data says which names are inputs.
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            starts: BTreeMap::new(),
            bounds: BTreeMap::new(),
            effort: Effort::Thorough,
            has_even_odds: false,
        }
    }

    /// Starts the fit of a constant from this value. Many others are tried too, and win only if
    /// they fit clearly better.
    pub fn start(mut self, constant: &str, value: f64) -> Self {
        self.starts.insert(constant.to_owned(), value);
        self
    }

    /// Keeps a constant within a range, whose ends may be infinite.
    pub fn bounds(mut self, constant: &str, range: RangeInclusive<f64>) -> Self {
        self.bounds.insert(constant.to_owned(), range.into());
        self
    }

    /// As it was given.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The columns that it has in square brackets, which the data must have as categories.
    pub fn categories(&self) -> Vec<String> {
        category_names(&self.as_one())
    }

    /// Tells its names apart, as a search would on data with these inputs.
    pub fn names(&self, inputs: &[impl AsRef<str>]) -> Result<Names, SettingsError> {
        let (expr, blanks) = self.parse(inputs)?;
        let (mut names, mut used) = (Names::default(), expr.inputs());
        let add = |list: &mut Vec<String>, name: &String| {
            if !list.contains(name) {
                list.push(name.clone());
            }
        };
        for blank in &blanks {
            match blank {
                Blank::Constant(name) if let Some(lag) = Lag::named(name) => names.lags.push(lag),
                Blank::Constant(name) | Blank::PerLevel { name, .. } => {
                    add(&mut names.constants, name)
                }
                Blank::Part { name, inputs } => {
                    add(&mut names.parts, name);
                    used.extend(inputs);
                }
            }
        }
        let used = inputs.iter().enumerate().filter(|(index, _)| used.contains(index));
        Ok(Names { inputs: used.map(|(_, name)| name.as_ref().to_owned()).collect(), ..names })
    }

    fn parse(&self, inputs: &[impl AsRef<str>]) -> Result<(Expr, Vec<Blank>), SettingsError> {
        Parser::parse_with_blanks(&self.as_one(), inputs)
            .map_err(|error| SettingsError::Template(error.to_string()))
    }

    /// Its text, or the sum of its formulas if it has one for each target.
    fn as_one(&self) -> String {
        let Some(formulas) = self.formulas() else { return self.text.clone() };
        Vec::from_iter(formulas.iter().map(|(_, formula)| format!("({formula})"))).join(" + ")
    }

    /// Each target with its formula, if it names any.
    pub(crate) fn formulas(&self) -> Option<Vec<(&str, &str)>> {
        // A name in backticks may have either sign in it.
        let outside_names = |sign: char| {
            let mut is_quoted = false;
            move |own: char| {
                is_quoted ^= own == '`';
                own == sign && !is_quoted
            }
        };
        let sides =
            self.text.split(outside_names(';')).map(|own| own.split_once(outside_names('=')));
        sides
            .map(|own| {
                own.map(|(target, formula)| (target.trim().trim_matches('`'), formula.trim()))
            })
            .collect()
    }

    /// A refit keeps the bounds that the `original` put on the constants which it starts.
    pub(crate) fn bounded_as(mut self, original: Option<&Self>) -> Self {
        let bounds = original
            .filter(|_| self.effort == Effort::Refit)
            .into_iter()
            .flat_map(|own| &own.bounds);
        let kept = Vec::from_iter(bounds.filter(|(name, _)| self.starts.contains_key(*name)));
        self.bounds.extend(kept.into_iter().map(|(name, bounds)| (name.clone(), *bounds)));
        self
    }

    /// With the same starts and bounds.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self { text: text.to_owned(), ..self.clone() }
    }

    /// All that it demands, for a checkpoint to compare.
    pub(crate) fn description(&self) -> String {
        let starts = self.starts.iter().map(|(name, value)| format!(", {name} from {value}"));
        let bounds = self.bounds.iter().map(|(name, own)| format!(", {name} in {:?}", own.range()));
        self.text.clone() + &String::from_iter(starts.chain(bounds))
    }

    pub(crate) fn read(&self, data: &Dataset) -> Result<(Expr, Vec<Blank>), SettingsError> {
        let (expr, blanks) = self.parse(data.inputs().names())?;
        if let Some(lag) = blanks.iter().find_map(|blank| Lag::named(blank.name())) {
            return Err(SettingsError::Template(format!("the data has no input {lag}")));
        }
        let is_target = |blank: &&Blank| data.targets().column(blank.name()).is_ok();
        match blanks.iter().find(is_target) {
            Some(blank) => Err(SettingsError::Template(format!("{:?} is a target", blank.name()))),
            None => Ok((expr, blanks)),
        }
    }
}
