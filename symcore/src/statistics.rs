//! Plain statistics of a column.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

/// The mean, or 0 for no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, count), value| (sum + value, count + 1.0);
    let (sum, count) = values.into_iter().fold((0.0, 0.0), add);
    sum / f64::max(count, 1.0)
}

/// The root mean square about the mean.
pub fn deviation(values: impl IntoIterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    mean(values.into_iter().map(|value| (value - centre).powi(2))).sqrt()
}

/// The value that is nearest to having this share of the others below it, or NaN for no values.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let place = ((share * last as f64).round() as usize).min(last);
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The share of the variance of `actual` that `predicted` explains. It is NaN if a prediction is.
///
/// ```
/// assert_eq!(symcore::statistics::r_squared(&[1.0, 2.0, 4.0], &[1.0, 2.0, 3.0]), 0.5);
/// ```
pub fn r_squared(predicted: &[f64], actual: &[f64]) -> f64 {
    1.0 - unexplained(predicted, actual)
}

/// 1 − R², with all its digits.
pub(crate) fn unexplained(predicted: &[f64], actual: &[f64]) -> f64 {
    let errors: f64 = predicted.iter().zip(actual).map(|(f, y)| (y - f).powi(2)).sum();
    let variance = || deviation(actual.iter().copied()).powi(2);
    if errors == 0.0 { 0.0 } else { errors / (actual.len() as f64 * variance()) }
}

/// A comparison of two sums of squares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FTest {
    /// The ratio of the two mean squares.
    pub f: f64,
    /// The degrees of freedom of each.
    pub degrees: [f64; 2],
    /// The chance that noise would give a greater ratio.
    pub p: f64,
}

impl FTest {
    /// From each sum with its degrees of freedom. `None` unless both have some.
    pub(crate) fn new([above, below]: [(f64, f64); 2]) -> Option<Self> {
        let f =
            ((above.0 / above.1) / (below.0 / below.1).max(f64::MIN_POSITIVE)).clamp(0.0, 1e100);
        let fisher = FisherSnedecor::new(above.1, below.1).ok().filter(|_| !f.is_nan())?;
        Some(Self { f, degrees: [above.1, below.1], p: fisher.sf(f) })
    }
}
