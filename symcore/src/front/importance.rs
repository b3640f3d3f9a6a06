//! Which inputs the chosen equation can least do without.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{FittedRows, Front};
use crate::backend::Job;
use crate::cancel::Cancel;
use crate::cpu;
use crate::data::{Column, DataError, Dataset, Sample};
use crate::loss::SquaredError;

const MOST_ROWS: usize = 2048;
/// Fitting more constants than this once for each input would take longer than a search.
const MOST_CONSTANTS: usize = 100;
const MOST_STEPS: usize = 20;

impl Front {
    /// Each input or category of the chosen equation, with what the fit loses without it. The
    /// greatest loss comes first.
    ///
    /// That is the fall in R² when the input is held at its mean and the constants are fitted
    /// again. Inputs that can stand in for one another each lose little. An equation of more than
    /// 100 constants gets no ranking.
    pub fn importances(&self, data: &Dataset) -> Result<Vec<(String, f64)>, DataError> {
        let (equation, loss) = (&self.chosen().equation, &SquaredError);
        let formula = equation.expr();
        if formula.parameters().len() > MOST_CONSTANTS {
            return Ok(Vec::new());
        }
        let rows = self.kept_rows(data);
        let stride = rows.len().div_ceil(MOST_ROWS).max(1);
        let data = data.select(&Vec::from_iter(rows.into_iter().step_by(stride)))?;
        let mut sample = Sample::whole(&data, self.target(), loss)?;
        sample.inputs = equation.read(data.inputs())?;

        let mean = sample.mean(|y| y);
        let variance = sample.mean(|y| (y - mean).powi(2));
        let loss_without = |inputs: &[usize]| {
            let mut sample = sample.clone();
            for &input in inputs {
                let mean = sample.inputs[input].iter().sum::<f64>() / data.rows() as f64;
                sample.inputs[input] = Column::new(&vec![mean; data.rows()]);
            }
            let job = Job { tolerance: 1e-4, ..Job::new(formula, &sample, MOST_STEPS) };
            cpu::fit(&job, loss, &Cancel::new()).loss.min(variance)
        };

        let mut named = BTreeMap::<&str, Vec<usize>>::new();
        for input in formula.inputs() {
            let name = equation.schema().category(input).unwrap_or(&equation.inputs()[input]);
            named.entry(name).or_default().push(input);
        }
        let whole = loss_without(&[]);
        let share = |(name, inputs): (&str, Vec<usize>)| {
            (name.to_owned(), ((loss_without(&inputs) - whole) / variance).max(0.0))
        };
        let mut ranked = Vec::from_par_iter(named.into_par_iter().map(share));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }

    /// The rows of `data` that count, less those with a [limit](Dataset::with_limits), and the [stray](Self::stray_rows) ones if it is the data that
    /// was fitted.
    pub fn kept_rows(&self, data: &Dataset) -> Vec<usize> {
        let target = data.targets().column(self.target()).unwrap_or_default();
        let is_fitted = |rows: &&FittedRows| {
            let mut kept = rows.stray.iter().zip(&rows.stray_targets);
            rows.count == data.rows() && kept.all(|(&row, value)| target.get(row) == Some(value))
        };
        let strays = self.rows.as_ref().filter(is_fitted).map_or(&[][..], |rows| &rows.stray);
        let is_kept =
            |&row: &usize| strays.binary_search(&row).is_err() && data.limit(row).is_none();
        data.counted_rows().into_iter().filter(is_kept).collect()
    }
}
