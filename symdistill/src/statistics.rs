//! Plain statistics of a column.

/// The share of the variance of `actual` that `predicted` explains. It is NaN if a prediction is.
///
/// ```
/// assert_eq!(symdistill::r_squared(&[1.0, 2.0, 4.0], &[1.0, 2.0, 3.0]), 0.5);
/// ```
pub fn r_squared(predicted: &[f64], actual: &[f64]) -> f64 {
    let errors: f64 = predicted.iter().zip(actual).map(|(p, y)| (p - y).powi(2)).sum();
    if errors == 0.0 {
        1.0
    } else {
        1.0 - errors / (actual.len() as f64 * deviation(actual).powi(2))
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub(crate) fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

/// Of at least one value.
#[cfg(feature = "linfa")]
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let place = (share * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

/// With mean 0 and deviation 1, or all 0 if they do not vary.
#[cfg(feature = "forest")]
pub(crate) fn standardised(values: &[f64]) -> Vec<f64> {
    let (centre, spread) = (mean(values), deviation(values));
    let varies = values.iter().any(|value| *value != values[0]) && spread.is_normal();
    values.iter().map(|value| if varies { (value - centre) / spread } else { 0.0 }).collect()
}
