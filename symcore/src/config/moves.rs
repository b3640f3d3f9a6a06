//! The kinds of variation, by name.

use serde::{Deserialize, Serialize};

/// A kind of variation. Set how often each is made with [`Search::weight`](crate::Search::weight).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Move {
    /// Replaces a subtree by one from another formula, or joins the two.
    ///
    /// Its default weight is 2.
    Crossover,
    /// Replaces a subtree by a small random one.
    ///
    /// Its default weight is 0.5.
    Subtree,
    /// Replaces a subtree by a part of itself, which drops a term, a factor or a function.
    ///
    /// Its default weight is 2.
    Hoist,
    /// Changes one operator, input or constant.
    ///
    /// Its default weight is 1.
    Point,
    /// Puts a subtree inside a function, a power or another operator.
    ///
    /// Its default weight is 2.
    Wrap,
    /// Adds, multiplies in or swaps in the small expression that best explains the errors.
    ///
    /// Its default weight is 5.
    Graft,
    /// Fits the powers of all inputs in some terms as real numbers, and rounds them.
    ///
    /// Its default weight is 1.
    Exponents,
    /// Solves afresh for a product of the inputs and of functions of one of the formula's parts.
    ///
    /// Its default weight is 0.5.
    Recast,
    /// Drops the terms that the data does not support.
    ///
    /// Its default weight is 0.5.
    Trim,
    /// Factors or multiplies out, which gives later moves other subtrees to work on.
    ///
    /// Its default weight is 0.5.
    Rebracket,
}

impl Move {
    /// Every move.
    pub const ALL: [Self; 10] = [
        Self::Crossover,
        Self::Subtree,
        Self::Hoist,
        Self::Point,
        Self::Wrap,
        Self::Graft,
        Self::Exponents,
        Self::Recast,
        Self::Trim,
        Self::Rebracket,
    ];

    pub(crate) fn default_weight(self) -> f64 {
        match self {
            Self::Graft => 5.0,
            Self::Crossover | Self::Hoist | Self::Wrap => 2.0,
            Self::Point | Self::Exponents => 1.0,
            Self::Subtree | Self::Recast | Self::Trim | Self::Rebracket => 0.5,
        }
    }
}
