//! The ways to find an equation, behind linfa's traits.

use linfa::dataset::{AsSingleTargets, DatasetBase};
use linfa::traits::{Fit, PredictInplace};
use ndarray::{Array1, ArrayBase, Data, Ix2};
use symcore::{Dataset, Error, Model, Search, SparseRegression, Table};

#[cfg(feature = "forest")]
use crate::forest::{Forest, OutlierFilter};
use crate::matrix::target_name;

/// A way to find an equation, as a linfa estimator. Records may be in either memory order.
///
/// Inputs have the dataset's feature names, or else `x0`, `x1`, ... The target is `y`, or `y_` if
/// that is taken.
///
/// ```
/// use linfa::prelude::*;
/// use ndarray::array;
/// use symdistill::{Estimator, Search};
///
/// let data = Dataset::new(array![[1.0], [2.0], [3.0], [5.0]], array![2.0, 8.0, 18.0, 50.0]);
/// let fitted = Estimator::Search(Search::new()).fit(&data)?;
/// assert_eq!(fitted.predict(&array![[4.0]]), array![32.0]);
/// # Ok::<(), symdistill::EstimatorError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a box would burden every caller, and few are made")]
pub enum Estimator {
    /// The search.
    Search(Search),
    /// Sparse regression.
    Sparse(SparseRegression),
    /// Forest distillation.
    #[cfg(feature = "forest")]
    Forest(OutlierFilter, Forest, Search),
}

/// What an [`Estimator`] found. It predicts with the chosen equation, and gives NaN where that has
/// no value.
///
/// linfa's `predict` cannot return an error. So it also gives NaN for records with another number
/// of features, where [`try_predict`](Self::try_predict) names the cause.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The front.
    pub model: Model,
}

/// Why an [`Estimator`] could not be fitted, or could not predict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EstimatorError {
    /// The method failed.
    #[error(transparent)]
    Method(#[from] Error),
    /// The records to predict for have another number of features.
    #[error("the model was fitted on {expected} feature(s), and the records have {found}")]
    Width {
        /// The number that it was fitted on.
        expected: usize,
        /// The number that the records have.
        found: usize,
    },
    /// linfa failed, as in a cross-validation.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
}

fn widened<'a, F: linfa::Float>(values: impl IntoIterator<Item = &'a F>) -> Vec<f64> {
    values.into_iter().map(|value| value.to_f64().unwrap_or(f64::NAN)).collect()
}

/// Each feature with its name.
pub(crate) fn columns_of<F: linfa::Float, T: AsSingleTargets>(
    dataset: &DatasetBase<ArrayBase<impl Data<Elem = F>, Ix2>, T>,
) -> Vec<(String, Vec<f64>)> {
    let name =
        |index| dataset.feature_names().get(index).cloned().unwrap_or_else(|| format!("x{index}"));
    let columns = dataset.records().columns().into_iter().enumerate();
    columns.map(|(index, column)| (name(index), widened(column))).collect()
}

/// The records, under the names that the model was fitted with.
pub(crate) fn table_of<F: linfa::Float>(
    model: &Model,
    records: &ArrayBase<impl Data<Elem = F>, Ix2>,
) -> Result<Table, EstimatorError> {
    let names = model.equation().inputs();
    let (expected, found) = (names.len(), records.ncols());
    if found != expected {
        return Err(EstimatorError::Width { expected, found });
    }
    let columns = names.iter().zip(records.columns().into_iter().map(widened));
    Ok(Table::new(columns).map_err(Error::from)?)
}

impl Estimator {
    pub(crate) fn run(&self, mut data: Dataset, weights: Option<&[f32]>) -> Result<Model, Error> {
        if let Some(weights) = weights {
            data = data.with_weights("weights", widened(weights))?;
        }
        let outcome = match self {
            Self::Search(search) => search.run(&data)?,
            Self::Sparse(sparse) => sparse.run(&data)?.outcome,
            #[cfg(feature = "forest")]
            Self::Forest(filter, forest, search) => {
                filter.run(&data)?.fit_forest(forest)?.distill(search)?
            }
        };
        Ok(outcome.model)
    }
}

impl<F, D, T> Fit<ArrayBase<D, Ix2>, T, EstimatorError> for Estimator
where
    F: linfa::Float,
    D: Data<Elem = F>,
    T: AsSingleTargets<Elem = F>,
{
    type Object = Fitted;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Fitted, EstimatorError> {
        let (inputs, target) =
            (columns_of(dataset), widened(dataset.targets().as_single_targets()));
        let name = target_name(inputs.iter().map(|(name, _)| name));
        let data = Dataset::new(inputs, [(name, target)]).map_err(Error::from)?;
        Ok(Fitted { model: self.run(data, dataset.weights())? })
    }
}

impl Fitted {
    /// As linfa's `predict`, but with an error for records of the wrong width.
    pub fn try_predict<F: linfa::Float>(
        &self,
        records: &ArrayBase<impl Data<Elem = F>, Ix2>,
    ) -> Result<Array1<F>, EstimatorError> {
        let values = self.model.equation().predict(&table_of(&self.model, records)?);
        Ok(values.map_err(Error::from)?.into_iter().map(F::cast).collect())
    }
}

impl<F: linfa::Float, D: Data<Elem = F>> PredictInplace<ArrayBase<D, Ix2>, Array1<F>> for Fitted {
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<F>) {
        *targets = self
            .try_predict(records)
            .unwrap_or_else(|_| Array1::from_elem(records.nrows(), F::nan()));
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<F> {
        Array1::zeros(records.nrows())
    }
}
