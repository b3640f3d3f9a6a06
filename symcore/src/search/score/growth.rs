//! How the size of the noise grows with a formula's value.

use serde::{Deserialize, Serialize};

use crate::numbers::{sum_of, sum_of_logs};

const NATS_FOR_PROPORTION: f64 = 1.5;
const NATS_FOR_COUNTING: f64 = 2.5;
const NATS_FOR_FLOOR: f64 = 1.5;

/// A variance of `|f|^degree + knee^degree`, where the formula gives `f`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Growth {
    pub degree: i32,
    knee: f64,
    /// Whether the targets scatter as a gamma distribution does, further up than down.
    pub is_skewed: bool,
    /// What it costs against even noise.
    pub nats: f64,
}

impl Growth {
    pub(crate) const EVEN: Self = Self { degree: 0, knee: 0.0, is_skewed: false, nats: 0.0 };

    /// The others, for targets of a median size of 1 that have these smallest and small sizes.
    pub(crate) fn uneven(
        smallest: f64,
        small: f64,
        is_positive: bool,
    ) -> impl Iterator<Item = Self> {
        [(1, NATS_FOR_COUNTING), (2, NATS_FOR_PROPORTION)].into_iter().flat_map(
            move |(degree, nats)| {
                let floored =
                    |knee| Self { degree, knee, is_skewed: false, nats: nats + NATS_FOR_FLOOR };
                // The first knee only keeps a value of 0 from being certain.
                let pure = Self {
                    degree,
                    knee: 0.3 * smallest,
                    is_skewed: degree == 2 && is_positive,
                    nats,
                };
                [pure, floored(small), floored(1.0)]
            },
        )
    }

    pub(crate) fn variance(self, value: f64) -> f64 {
        match self.degree {
            0 => 1.0,
            1 => value.abs() + self.knee,
            _ => value * value + self.knee * self.knee,
        }
    }
}

/// Squared errors over their variances under one growth.
pub(crate) struct Standardised {
    pub growth: Growth,
    pub squares: Vec<f64>,
    /// What the squares were divided by.
    pub variances: Vec<f64>,
    /// The mean of the logarithms of those.
    pub log_variance: f64,
}

impl Standardised {
    pub(crate) fn new(growth: Growth, squares: Vec<f64>, variances: Vec<f64>) -> Self {
        Self {
            growth,
            squares,
            log_variance: sum_of_logs(&variances) / variances.len() as f64,
            variances,
        }
    }

    /// With a further factor in the variance of each row.
    pub(super) fn divided_by(self, factors: &[f64]) -> Self {
        let squares = self.squares.iter().zip(factors).map(|(square, factor)| square / factor);
        let variances =
            self.variances.iter().zip(factors).map(|(variance, factor)| variance * factor);
        Self::new(self.growth, squares.collect(), variances.collect())
    }

    pub(super) fn rows(&self) -> f64 {
        self.squares.len() as f64
    }

    /// What the growth adds to the negative log-likelihood of the squares.
    pub(super) fn nats(&self) -> f64 {
        self.growth.nats + 0.5 * self.rows() * self.log_variance
    }

    pub(super) fn kurtosis(&self) -> f64 {
        let mean = sum_of(&self.squares, |square| square) / self.rows();
        sum_of(&self.squares, |square| (square / mean).powi(2)) / self.rows()
    }
}
