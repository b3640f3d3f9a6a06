//! The textbook's measures of a fit.

use serde::Serialize;

use crate::data::{DataError, Dataset, Sample};
use crate::front::Front;
use crate::loss::SquaredError;
use crate::search::problem::replicates;
use crate::statistics::FTest;

/// Replicates are not looked for among more rows than this.
const MOST_ROWS: usize = 100_000;

/// How well the chosen equation fits the rows that count, without stray ones and limits. The tests
/// hold only for independent errors, and are left out for others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Goodness {
    /// The rows less the fitted constants.
    pub degrees_of_freedom: usize,
    /// The sum of the squared errors in units of the error bars, if only the target has any.
    pub chi_squared: Option<f64>,
    /// With replicates: the errors of their means against the scatter within them.
    pub lack_of_fit: Option<FTest>,
}

impl Front {
    /// On the data that was fitted.
    pub fn goodness(&self, data: &Dataset) -> Result<Goodness, DataError> {
        let (member, kept) = (self.chosen(), self.kept_rows(data));
        let (rows, constants) = (kept.len(), member.free_constants());
        let degrees_of_freedom = rows.saturating_sub(constants);
        let plain = Goodness { degrees_of_freedom, chi_squared: None, lack_of_fit: None };
        let is_large = rows > MOST_ROWS;
        let is_correlated = member.noise.is_some_and(|noise| noise.correlation.is_some());
        if is_correlated
            || data.input_error_bars().next().is_some()
            || is_large && data.error_bars().is_none()
        {
            return Ok(plain);
        }
        let data = data.select(&kept)?;
        let (values, sample) = (
            member.equation.predict(data.inputs())?,
            Sample::whole(&data, self.target(), &SquaredError)?,
        );
        let errors = Vec::from_iter(sample.target().iter().zip(&values).map(|(y, f)| y - f));
        let in_bars =
            |sigma: &[f64]| errors.iter().zip(sigma).map(|(e, bar)| (e / bar).powi(2)).sum();

        let lack_of_fit = member.noise.filter(|_| !is_large).and_then(|noise| {
            let size =
                |row: usize| if noise.scale > 0.0 { noise.deviation(values[row]) } else { 1.0 };
            let weight = |row: usize| sample.weights()[row] / size(row).powi(2);
            let (sets, mut between, mut within) = (replicates(&sample), 0.0, 0.0);
            for set in &sets {
                let sum = |term: &dyn Fn(f64) -> f64| {
                    set.iter().map(|&row| weight(row) * term(errors[row])).sum::<f64>()
                };
                let mean = sum(&|error| error) / sum(&|_| 1.0);
                (between, within) = (
                    between + sum(&|_| mean * mean),
                    within + sum(&|error| (error - mean).powi(2)),
                );
            }
            let count = sets.len() as f64;
            let test =
                FTest::new([(between, count - constants as f64), (within, rows as f64 - count)]);
            test.filter(|_| within > 1e-20 * between)
        });
        Ok(Goodness { chi_squared: data.error_bars().map(in_bars), lack_of_fit, ..plain })
    }
}
