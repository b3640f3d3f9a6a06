//! The rows that one formula is fitted on.

use std::sync::Arc;

use super::{Column, DataError, Dataset, Weighting, Whitening};
use crate::expr::{Expr, Node};
use crate::loss::{Likelihood, Link, Loss};

/// Some rows of a [`Dataset`], with one target and a weight for each row. Clones share the values.
#[derive(Clone, Debug)]
pub struct Sample {
    pub(crate) inputs: Vec<Column>,
    pub(crate) target: Column,
    /// They sum to 1, unless it is a [part](Self::part), and their padding is 0.
    pub(crate) weights: Column,
    pub(crate) root_weights: Column,
    /// `None` stands for all rows in order.
    origin: Option<Arc<[usize]>>,
    pub(crate) poles: Poles,
    /// Set where the weighted errors are correlated. A back end never gets such a sample.
    pub(crate) whitening: Option<Arc<Whitening>>,
}

/// What a division by 0 or the logarithm of 0 is, on a row that is fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Poles {
    /// A search proposes no formula that needs a limit, which spreadsheets and gradients lack.
    Undefined,
    /// A formula that the user gave may, as `exp(b*log(dose))` does at dose 0.
    Infinite,
}

impl Sample {
    fn new(
        inputs: Vec<Column>,
        target: Column,
        mut weights: Vec<f64>,
        origin: Option<Arc<[usize]>>,
        poles: Poles,
    ) -> Self {
        // Dividing by the largest first keeps the sum from overflowing.
        let largest = weights.iter().copied().fold(0.0, f64::max);
        let total: f64 = weights.iter().map(|weight| weight / largest).sum();
        weights.iter_mut().for_each(|weight| *weight = *weight / largest / total);
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let [weights, root_weights] = [weights, roots].map(|values| Column::padded(&values, 0.0));
        Self { inputs, target, weights, root_weights, origin, poles, whitening: None }
    }

    /// Every row that counts, weighted as the data and the loss require.
    pub(crate) fn whole(data: &Dataset, target: &str, loss: &dyn Loss) -> Result<Self, DataError> {
        let target = data.targets().find(target)?.clone();
        let weights: Vec<f64> = match data.weighting() {
            Weighting::Equal => vec![1.0; data.rows()],
            Weighting::Weights(weights) => weights.to_vec(),
            Weighting::ErrorBars(sigma) => {
                let degree = match loss.likelihood() {
                    Likelihood::UnknownScale { degree } => degree,
                    Likelihood::Absolute => 2.0,
                };
                let least = sigma.iter().copied().fold(f64::INFINITY, f64::min);
                sigma.iter().map(|sigma| (least / sigma).powf(degree)).collect()
            }
        };
        let inputs = data.inputs().columns().to_vec();
        let whole = Self::new(inputs, target, weights, None, Poles::Infinite);
        if whole.weights.contains(&0.0) {
            let counted = (0..whole.rows()).filter(|&row| whole.weights[row] > 0.0);
            // A weight may be too small beside the largest for f64 to hold their ratio.
            return match Vec::from_iter(counted.map(|row| (row, 1.0))) {
                counted if counted.len() < 2 => Err(DataError::TooFewWeights(counted.len())),
                counted => Ok(whole.select(&counted)),
            };
        }
        Ok(whole)
    }

    /// The given rows, each with its weight multiplied by the factor beside it.
    pub(crate) fn select(&self, chosen: &[(usize, f64)]) -> Self {
        let (rows, weights): (Vec<usize>, Vec<f64>) =
            chosen.iter().map(|&(row, factor)| (row, factor * self.weights[row])).unzip();
        let inputs = Column::select_all(&self.inputs, &rows);
        let origin = rows.iter().map(|&row| self.origin(row)).collect();
        Self::new(inputs, self.target.select(&rows), weights, Some(origin), self.poles)
    }

    /// Gives up its own copy of each input that `other` has too.
    pub(crate) fn share_inputs(&mut self, other: &Self) {
        let pairs = self.inputs.iter_mut().zip(&other.inputs);
        pairs.filter(|(own, other)| own == other).for_each(|(own, other)| own.clone_from(other));
    }

    /// The given rows with the weights that they have here, so that the losses on parts add up to
    /// the loss on the whole. Only the inputs that are `wanted` are copied, and the others are 0.
    pub(crate) fn part(&self, rows: &[usize], wanted: impl Fn(usize) -> bool) -> Self {
        let zeros = Column::new(&vec![0.0; rows.len()]);
        let input = |(index, own): (usize, &Column)| {
            if wanted(index) { own.select(rows) } else { zeros.clone() }
        };
        let inputs = self.inputs.iter().enumerate().map(input).collect();
        let origin = Some(rows.iter().map(|&row| self.origin(row)).collect());
        Self::new(inputs, self.target.select(rows), Vec::new(), origin, self.poles)
            .weighted_as(self, rows)
    }

    /// A [part](Self::part), with the weights that its `rows` have in this `whole`.
    pub(crate) fn weighted_as(self, whole: &Self, rows: &[usize]) -> Self {
        let [weights, root_weights] = [&whole.weights, &whole.root_weights]
            .map(|all| Column::padded(&Vec::from_iter(rows.iter().map(|&row| all[row])), 0.0));
        Self { weights, root_weights, whitening: None, ..self }
    }

    /// The same rows, with these weights in place of their own.
    pub(crate) fn with_weights(&self, weights: impl Iterator<Item = f64>) -> Self {
        Self::new(
            self.inputs.clone(),
            self.target.clone(),
            weights.collect(),
            self.origin.clone(),
            self.poles,
        )
    }

    /// With the target on the scale of the formula, before `link`. Rows that have no value there
    /// count for nothing.
    pub(crate) fn inside(&self, link: Link) -> Self {
        let target = self.target.iter().map(|&y| Some(link.invert(y)).filter(|y| y.is_finite()));
        let target = Column::new(&target.map(|y| y.unwrap_or(0.0)).collect::<Vec<_>>());
        let rows = self.weights.iter().zip(self.target.iter());
        let weights = rows.map(|(weight, &y)| weight * f64::from(link.invert(y).is_finite()));
        Self { target, ..self.with_weights(weights) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.target.len()
    }

    /// The input columns, in the order of the dataset. After them, a search adds a shifted copy of
    /// each input that lies far from zero.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.inputs.iter().map(|column| &**column)
    }

    /// The target column.
    pub fn target(&self) -> &[f64] {
        &self.target
    }

    /// The weight of each row. They sum to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Which row of the dataset each row is, for a back end that keeps its own copy of the data.
    pub fn dataset_rows(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.rows()).map(|row| self.origin(row))
    }

    pub(crate) fn origin(&self, row: usize) -> usize {
        self.origin.as_ref().map_or(row, |origin| origin[row])
    }

    pub(crate) fn has_inputs_of(&self, expr: &Expr) -> bool {
        !expr.nodes().iter().any(|node| matches!(node, Node::Input(i) if *i >= self.inputs.len()))
    }

    /// The weighted mean of a function of the target.
    pub(crate) fn mean(&self, function: impl Fn(f64) -> f64) -> f64 {
        self.weights.iter().zip(self.target.iter()).map(|(w, &y)| w * function(y)).sum()
    }
}
