//! smartcore's random forest, which is serial, as several small ones that run in parallel.

use rayon::prelude::*;
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use symcore::{DataError, Dataset, Error, Table};

use crate::matrix::only_target;
use crate::statistics::{deviation, mean, quantile};

const TREES_PER_GROVE: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    /// The fewest rows in a leaf.
    pub leaf: usize,
    /// The inputs that a split chooses among.
    pub inputs: usize,
}

type Grove = RandomForestRegressor<f64, f64, DenseMatrix<f64>, Vec<f64>>;

#[derive(Debug)]
pub(super) struct Trees {
    /// Each with its share of the trees.
    groves: Vec<(Grove, f64)>,
    /// The mean and deviation of each input, and last of the target. The trees see standardised
    /// values, since smartcore takes any that differ by less than 2e-16 to be equal.
    scales: Vec<(f64, f64)>,
    /// The least and the greatest target. Rounding must not take a probability past them.
    range: [f64; 2],
}

impl Trees {
    pub(super) fn fit(
        data: &Dataset,
        shape: Shape,
        count: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        let target = only_target(data)?.1;
        let scale = |values: &[f64]| {
            let values = values.iter().copied();
            (mean(values.clone()), Some(deviation(values)).filter(|d| d.is_normal()).unwrap_or(1.0))
        };
        let scales: Vec<_> =
            data.inputs().iter().map(|(_, values)| values).chain([target]).map(scale).collect();
        let (centre, spread) = scales[scales.len() - 1];
        let range = [0.0, 1.0].map(|share| quantile(target.iter().copied(), share));
        let target: Vec<f64> = target.iter().map(|y| (y - centre) / spread).collect();
        let inputs = matrix(data.inputs(), &scales)?;
        let grove = |first: usize| {
            let trees = TREES_PER_GROVE.min(count - first);
            let parameters = RandomForestRegressorParameters::default()
                .with_n_trees(trees)
                .with_min_samples_leaf(shape.leaf)
                .with_m(shape.inputs)
                .with_seed(seed.wrapping_mul(1 << 20).wrapping_add(first as u64));
            Ok((
                Grove::fit(&inputs, &target, parameters).map_err(failure)?,
                trees as f64 / count as f64,
            ))
        };
        let groves = (0..count).into_par_iter().step_by(TREES_PER_GROVE).map(grove);
        Ok(Self { groves: groves.collect::<Result<_, DataError>>()?, scales, range })
    }

    /// `inputs` must have the columns that it was fitted on, in their order.
    pub(super) fn predict(&self, inputs: &Table) -> Result<Vec<f64>, DataError> {
        let (rows, inputs) = (inputs.rows(), matrix(inputs, &self.scales)?);
        let predictions =
            self.groves.par_iter().map(|(grove, _)| grove.predict(&inputs).map_err(failure));
        let predictions: Vec<Vec<f64>> = predictions.collect::<Result<_, _>>()?;
        let (centre, spread) = self.scales[self.scales.len() - 1];
        let mixed = |row: usize| {
            predictions
                .iter()
                .zip(&self.groves)
                .map(|(own, (_, share))| share * own[row])
                .sum::<f64>()
        };
        Ok((0..rows)
            .map(|row| (centre + spread * mixed(row)).clamp(self.range[0], self.range[1]))
            .collect())
    }
}

fn matrix(inputs: &Table, scales: &[(f64, f64)]) -> Result<DenseMatrix<f64>, DataError> {
    let values = inputs.iter().zip(scales).flat_map(|((_, values), (centre, spread))| {
        values.iter().map(move |value| (value - centre) / spread)
    });
    DenseMatrix::new(inputs.rows(), inputs.names().len(), values.collect(), true).map_err(failure)
}

fn failure(cause: Failed) -> DataError {
    DataError::Teacher(cause.to_string())
}
