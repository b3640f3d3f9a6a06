//! Removes the rows whose target does not belong with their inputs.

use symcore::{Dataset, Error};

use super::lof::{MOST_REFERENCE_ROWS, judge};
use crate::matrix::{columns, from_columns, only_target, out_of_range};
use crate::sampling::drawn_rows;
use crate::statistics::{deviation, mean, quantile};

/// Wild rows hide one another, and milder ones. So while many are found, the rest are looked at again.
const MOST_PASSES: usize = 4;
/// A target spans decades if its largest usual values are this many times the middle ones.
const SKEWED: f64 = 8.0;

/// Finds outliers by their Local Outlier Factor, on standardised columns with the target among them.
///
/// A row at the edge of the inputs has a high factor whatever its target. So a row goes only if its
/// factor is above the threshold times its factor among the inputs alone, and if its target also
/// lies outside those of most rows with like inputs. A target that spans decades is compared on a
/// logarithmic scale, so that it keeps its largest rows.
#[derive(Clone, Debug)]
#[must_use]
pub struct OutlierFilter {
    pub(super) neighbours: Option<usize>,
    threshold: f64,
    pub(super) most_rows: usize,
}

/// A row that was removed, and why.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outlier {
    /// Its number in the data that was filtered, from 0.
    pub row: usize,
    /// Its Local Outlier Factor.
    pub factor: f64,
    /// Its target.
    pub target: f64,
    /// The median target of the rows with the nearest inputs.
    pub expected: f64,
}

/// Data without its outliers.
#[derive(Clone, Debug)]
pub struct Cleaned {
    data: Dataset,
    rows: Vec<usize>,
    removed: Vec<Outlier>,
}

impl Default for OutlierFilter {
    fn default() -> Self {
        Self { neighbours: None, threshold: 1.5, most_rows: usize::MAX }
    }
}

impl OutlierFilter {
    /// √n neighbours for n rows, but at most 100, and a threshold of 1.5.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of neighbours.
    pub fn neighbours(self, neighbours: usize) -> Self {
        Self { neighbours: Some(neighbours), ..self }
    }

    /// Sets the factor above which a row can go. With an infinite one, all rows stay.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Takes only this many rows from a longer table, drawn at random but always the same.
    pub fn most_rows(self, most_rows: usize) -> Self {
        Self { most_rows, ..self }
    }

    /// Filters data that has one target. Rows of weight 0 are left out, and are not listed.
    pub fn run(&self, data: &Dataset) -> Result<Cleaned, Error> {
        if !(1.0..=f64::INFINITY).contains(&self.threshold) {
            return Err(out_of_range("the outlier threshold", self.threshold, "at least 1"));
        }
        let (mut rows, mut removed) = (drawn_rows(data, self.most_rows), Vec::new());
        for _ in 0..MOST_PASSES {
            let mut found = self.outliers(&data.select(&rows)?)?;
            found.iter_mut().for_each(|outlier| outlier.row = rows[outlier.row]);
            rows.retain(|row| found.binary_search_by_key(row, |outlier| outlier.row).is_err());
            let is_clean = found.len() <= rows.len() / 500;
            removed.append(&mut found);
            if is_clean {
                break;
            }
        }
        removed.sort_by_key(|outlier| outlier.row);
        Ok(Cleaned { data: data.select(&rows)?, rows, removed })
    }

    fn outliers(&self, data: &Dataset) -> Result<Vec<Outlier>, Error> {
        let target = only_target(data)?.1;
        let neighbours = self.neighbours.unwrap_or(data.rows().min(MOST_REFERENCE_ROWS).isqrt());
        let mut columns: Vec<Vec<f64>> =
            columns(data.inputs()).into_iter().map(standardised).collect();
        let (edges, usual): (Vec<f64>, Vec<[f64; 3]>) =
            judge(&from_columns(&columns), neighbours, |factor, near| {
                let targets = || near.iter().map(|&(row, _)| target[row]);
                (factor, [0.1, 0.5, 0.9].map(|share| quantile(targets(), share)))
            })?
            .into_iter()
            .unzip();
        let scale = Scale::new(target, &Vec::from_iter(usual.iter().map(|[_, median, _]| *median)));
        columns.push(standardised(&Vec::from_iter(target.iter().map(|&y| scale.of(y)))));
        let factors = judge(&from_columns(&columns), neighbours, |factor, _| factor)?;

        let outlier = |row: usize| {
            let [low, _, high] = usual[row].map(|y| scale.of(y));
            let is_stray = !(2.0 * low - high..=2.0 * high - low).contains(&scale.of(target[row]));
            let (factor, target, expected) = (factors[row], target[row], usual[row][1]);
            (is_stray && factor > self.threshold * edges[row].max(1.0)).then_some(Outlier {
                row,
                factor,
                target,
                expected,
            })
        };
        Ok((0..data.rows()).filter_map(outlier).collect())
    }
}

/// The scale on which targets are compared.
enum Scale {
    Linear,
    /// Logarithmic, but for sizes below this.
    Logarithmic(f64),
}

impl Scale {
    /// `medians` are those of each row's neighbours, which follow the law but not the outliers.
    fn new(targets: &[f64], medians: &[f64]) -> Self {
        let size = |values: &[f64], share| quantile(values.iter().map(|value| value.abs()), share);
        let is_skewed = |values: &[f64]| size(values, 0.99) > SKEWED * size(values, 0.5);
        // Among few rows the medians flatten a peak, but its rows still have the highest of them.
        let tail = size(targets, 0.98);
        let peak = targets.iter().zip(medians).filter(|(target, _)| target.abs() >= tail);
        let has_peak = is_skewed(targets)
            && quantile(peak.map(|(_, median)| median.abs()), 0.5) > size(medians, 0.8);
        let small = size(medians, 0.1);
        if (is_skewed(medians) || has_peak) && small > 0.0 {
            Self::Logarithmic(small)
        } else {
            Self::Linear
        }
    }

    fn of(&self, target: f64) -> f64 {
        match self {
            Self::Linear => target,
            Self::Logarithmic(small) => (target / small).asinh(),
        }
    }
}

impl Cleaned {
    /// The rows that stay.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// Their numbers in the data that was filtered, from 0.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The rows that went, in order.
    pub fn removed(&self) -> &[Outlier] {
        &self.removed
    }
}

/// With mean 0 and deviation 1, or all 0 if they do not vary.
fn standardised(values: &[f64]) -> Vec<f64> {
    let (centre, spread) = (mean(values.iter().copied()), deviation(values.iter().copied()));
    let varies = values.iter().any(|value| *value != values[0]) && spread.is_normal();
    values.iter().map(|value| if varies { (value - centre) / spread } else { 0.0 }).collect()
}
