//! A range of numbers as plain data.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// The ends of a range. An open one is left out, since JSON has no infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    low: Option<f64>,
    high: Option<f64>,
}

impl From<RangeInclusive<f64>> for Bounds {
    fn from(range: RangeInclusive<f64>) -> Self {
        Self {
            low: Some(*range.start()).filter(|low| *low != f64::NEG_INFINITY),
            high: Some(*range.end()).filter(|high| *high != f64::INFINITY),
        }
    }
}

impl Bounds {
    /// With an infinity for each open end.
    pub fn range(&self) -> RangeInclusive<f64> {
        self.low.unwrap_or(f64::NEG_INFINITY)..=self.high.unwrap_or(f64::INFINITY)
    }
}
