//! The settings that say what the user already knows.

use super::Search;
use crate::{Equation, Template};

#[derive(Clone, Default)]
pub(super) struct Prior {
    pub template: Option<Template>,
    pub guesses: Vec<Equation>,
    pub required: Vec<String>,
    pub dimensionless_constants: bool,
    pub margin: Option<f64>,
}

impl Search {
    /// Gives every equation this outer form. The grammar and its limits then apply to the parts
    /// that are searched for, and the maximum size to their sum.
    pub fn template(mut self, template: Template) -> Self {
        self.prior.template = Some(template);
        self
    }

    /// Starts from these equations too, such as those of an earlier [`Model`](crate::Model).
    ///
    /// Each serves the target of its name, or the only target. Its inputs are found by name, and
    /// its constants are fitted again. One that breaks a limit is not used. A template takes
    /// [starting values](Template::start) instead.
    pub fn guesses(mut self, guesses: impl IntoIterator<Item = Equation>) -> Self {
        self.prior.guesses = guesses.into_iter().collect();
        self
    }

    /// Returns only equations that use this input, directly or through a derived one. For a
    /// category, any of its labels will do.
    pub fn require(mut self, input: &str) -> Self {
        self.prior.required.push(input.to_owned());
        self
    }

    /// Where the data has [units](crate::Dataset::with_unit), allows only constants that are pure
    /// numbers. By default a constant takes whatever unit its place needs.
    pub fn dimensionless_constants(mut self, dimensionless: bool) -> Self {
        self.prior.dimensionless_constants = dimensionless;
        self
    }

    /// Returns only equations that stay finite, in f32 too, on a box that reaches this share of
    /// each input's range beyond either end of it.
    ///
    /// That is tested at 512 points, half of them corners, and no divisor may change sign. Of
    /// several margins, the widest counts.
    pub fn margin(mut self, share: f64) -> Self {
        let wider = self.prior.margin.filter(|margin| *margin > share);
        self.prior.margin = wider.or(Some(share));
        self
    }
}
