//! How rows scatter about an equation.

use serde::{Deserialize, Serialize};

/// How the rows scatter about an equation.
///
/// Where the equation gives `f`, the errors have the size `√(floor² + (scale·|f|^power)²)`. If the
/// rows have weights or error bars, that is for a row with the median one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Noise {
    /// The part that is the same on every row, in the target's units.
    pub floor: f64,
    /// The part that grows with the value. It is 0 for even noise.
    pub scale: f64,
    /// How that grows: 1/2 as for counts, or 1 in proportion.
    pub power: f64,
    /// The shape of the errors.
    pub tails: Tails,
    /// Whether the rows showed how the size varies. Otherwise the loss or the weights say so.
    pub is_learned: bool,
    /// Whether its size differs from [group](crate::Dataset::with_groups) to group. The one given
    /// here is then that of the median group.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub differs_by_group: bool,
    /// What the errors of different rows have in common, if anything. The size includes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correlation: Option<Correlation>,
}

/// What the errors of different rows have in common. Each kind has the `share` of the variance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "kind", deny_unknown_fields)]
#[non_exhaustive]
pub enum Correlation {
    /// Rows with the same inputs share an error.
    Replicates {
        /// From 0 to 1.
        share: f64,
    },
    /// The errors drift along the time or the rows.
    Drift {
        /// From 0 to 1.
        share: f64,
        /// Over this many rows, the correlation falls by a factor of e.
        rows: f64,
    },
}

/// The shape of the errors, once their size is divided out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tails {
    /// Gaussian.
    Normal,
    /// Student's t with this many degrees of freedom.
    Student(f64),
    /// Gaussian, but this share of the rows lies anywhere, and was set aside.
    Stray(f64),
}

impl Noise {
    pub(crate) fn even(deviation: f64) -> Self {
        Self {
            floor: deviation,
            scale: 0.0,
            power: 0.0,
            tails: Tails::Normal,
            is_learned: false,
            differs_by_group: false,
            correlation: None,
        }
    }

    /// The size of the errors where the equation gives this value: their standard deviation, or the
    /// scale of Student's t.
    pub fn deviation(&self, value: f64) -> f64 {
        self.floor.hypot(self.scale * value.abs().powf(self.power))
    }

    /// Whether it is Gaussian, independent, and the same on every row.
    pub(crate) fn is_plain(&self) -> bool {
        self.scale == 0.0
            && self.tails == Tails::Normal
            && !self.differs_by_group
            && self.correlation.is_none()
    }

    /// For one group, whose noise has this `size` and whose values were divided by this `unit`.
    pub(crate) fn in_units(self, unit: f64, size: f64) -> Self {
        let (floor, scale) = (unit * self.floor, unit.powf(1.0 - self.power) * self.scale);
        Self { floor, scale, differs_by_group: false, ..self }.times(size)
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { floor: factor * self.floor, scale: factor * self.scale, ..self }
    }
}
