//! linfa's fitted models as teachers.

use std::error::Error;

use linfa::traits::PredictInplace;
use ndarray::{Array1, Array2};
use symcore::{Table, Teacher};

use crate::matrix::{columns, from_columns};

/// A fitted linfa model that predicts a number, as a [`Teacher`]. It takes a table's columns in
/// their order, and linfa panics if they are not as many as it was fitted on.
#[derive(Clone, Copy, Debug)]
pub struct Regressor<'a, M>(pub &'a M);

/// A fitted linfa classifier, such as a decision tree, as a [`Teacher`]: 1 where it predicts the
/// class, and otherwise 0. Under the [`Logistic`](crate::Logistic) loss, a search then gives a
/// formula for the probability of that class.
#[derive(Clone, Copy, Debug)]
pub struct ClassProbability<'a, M, L> {
    /// The classifier.
    pub model: &'a M,
    /// The label of the class.
    pub class: L,
}

fn predictions<L>(model: &impl PredictInplace<Array2<f64>, Array1<L>>, rows: &Table) -> Array1<L> {
    let records = from_columns(&columns(rows));
    let mut targets = model.default_target(&records);
    model.predict_inplace(&records, &mut targets);
    targets
}

impl<M: PredictInplace<Array2<f64>, Array1<f64>>> Teacher for Regressor<'_, M> {
    fn predict(&self, rows: &Table) -> Result<Vec<f64>, Box<dyn Error + Send + Sync>> {
        Ok(predictions(self.0, rows).to_vec())
    }
}

impl<M: PredictInplace<Array2<f64>, Array1<L>>, L: PartialEq> Teacher
    for ClassProbability<'_, M, L>
{
    fn predict(&self, rows: &Table) -> Result<Vec<f64>, Box<dyn Error + Send + Sync>> {
        Ok(predictions(self.model, rows)
            .iter()
            .map(|label| f64::from(*label == self.class))
            .collect())
    }

    fn has_smooth_errors(&self) -> bool {
        false
    }
}
