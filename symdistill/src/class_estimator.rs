//! The search for a classifier, behind linfa's traits.

use std::collections::BTreeMap;

use linfa::dataset::{AsSingleTargets, DatasetBase, Label};
use linfa::traits::{Fit, PredictInplace};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix2};
use symcore::{Classifier, DataError, Dataset, Error, Model};

use crate::estimator::{Estimator, EstimatorError, columns_of, table_of};
use crate::matrix::target_name;

/// An [`Estimator`] for targets that are labels. Of its methods, only the search fits those.
///
/// ```
/// use linfa::prelude::*;
/// use ndarray::{Array1, Array2, array};
/// use symdistill::{Estimator, Search};
///
/// let ages = Array2::from_shape_fn((40, 1), |(row, _)| row as f64);
/// let is_adult = Array1::from_shape_fn(40, |row| row >= 18);
///
/// let estimator = Estimator::Search(Search::new().max_rounds(1)).classifier();
/// let fitted = estimator.fit(&Dataset::new(ages, is_adult))?;
/// assert_eq!(fitted.predict(&array![[9.0], [30.0]]), array![false, true]);
/// # Ok::<(), symdistill::EstimatorError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ClassEstimator(Estimator);

/// What a [`ClassEstimator`] found.
///
/// linfa's `predict` can neither fail nor leave a row out, so it gives the default label where
/// [`try_predict`](Self::try_predict) gives none.
#[derive(Clone, Debug)]
pub struct FittedClasses<L> {
    model: Model,
    classifier: Classifier,
    labels: Vec<L>,
}

impl Estimator {
    /// The same method, for targets that are labels.
    pub fn classifier(self) -> ClassEstimator {
        ClassEstimator(self)
    }
}

impl<F, D, T> Fit<ArrayBase<D, Ix2>, T, EstimatorError> for ClassEstimator
where
    F: linfa::Float,
    D: Data<Elem = F>,
    T: AsSingleTargets<Elem: Label + ToString>,
{
    type Object = FittedClasses<T::Elem>;

    fn fit(
        &self,
        dataset: &DatasetBase<ArrayBase<D, Ix2>, T>,
    ) -> Result<Self::Object, EstimatorError> {
        let (inputs, targets) = (columns_of(dataset), dataset.targets().as_single_targets());
        let texts = Vec::from_iter(targets.iter().map(ToString::to_string));
        let name = target_name(inputs.iter().map(|(name, _)| name));
        let data = Dataset::labelled(inputs, &name, &texts).map_err(Error::from)?;
        let model = self.0.run(data, dataset.weights())?;
        let classifier = model.classifier().ok_or(Error::from(DataError::NotLabels(name)))?;
        let by_text = BTreeMap::from_iter(texts.iter().zip(targets.iter()));
        let labels = classifier.classes().iter().map(|class| by_text[class].clone()).collect();
        Ok(FittedClasses { model, classifier, labels })
    }
}

impl<L: Label> FittedClasses<L> {
    /// A front for each class but the last.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The classes, in the order of the [probabilities](Self::probabilities).
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The likeliest class of each record, unless an equation has no value there.
    pub fn try_predict<F: linfa::Float>(
        &self,
        records: &ArrayBase<impl Data<Elem = F>, Ix2>,
    ) -> Result<Array1<Option<L>>, EstimatorError> {
        let classes =
            self.classifier.predict(&table_of(&self.model, records)?).map_err(Error::from)?;
        let label = |class: &str| {
            self.classifier.classes().iter().zip(&self.labels).find(|(own, _)| *own == class)
        };
        Ok(classes.into_iter().map(|class| Some(label(class?)?.1.clone())).collect())
    }

    /// A row for each record, and a column for each class.
    pub fn probabilities<F: linfa::Float>(
        &self,
        records: &ArrayBase<impl Data<Elem = F>, Ix2>,
    ) -> Result<Array2<F>, EstimatorError> {
        let table = table_of(&self.model, records)?;
        let columns = self.classifier.probabilities().iter().map(|own| own.predict(&table));
        let columns: Vec<Vec<f64>> = columns.collect::<Result<_, _>>().map_err(Error::from)?;
        Ok(Array2::from_shape_fn((table.rows(), columns.len()), |(row, class)| {
            F::cast(columns[class][row])
        }))
    }
}

impl<F: linfa::Float, D: Data<Elem = F>, L: Label> PredictInplace<ArrayBase<D, Ix2>, Array1<L>>
    for FittedClasses<L>
{
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<L>) {
        *targets = match self.try_predict(records) {
            Ok(labels) => labels.mapv(Option::unwrap_or_default),
            Err(_) => self.default_target(records),
        };
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<L> {
        Array1::default(records.nrows())
    }
}
