//! The groups as a sample from a population, of which a new label is one more draw.

use serde::Serialize;

use super::{Constant, Front, Member};
use crate::data::{DataError, Table};
use crate::statistics::{deviation, mean};

/// How a constant that varies by group is distributed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Population {
    /// The constant's symbol, such as `c1`.
    pub symbol: String,
    /// The mean of its values.
    pub mean: f64,
    /// Their standard deviation, less the part that their own errors explain.
    pub spread: f64,
}

/// What the fitted groups together expect of a row whose label is new.
pub(super) struct NewLabel {
    pub row: usize,
    pub mean: f64,
    /// The deviation with which one more group's value would differ from that.
    pub deviation: f64,
    pub groups: usize,
}

/// The unbiased variance.
fn variance(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len() as f64;
    deviation(values).powi(2) * count / (count - 1.0)
}

impl Member {
    /// One for each constant that varies among two groups or more.
    pub fn populations(&self) -> Vec<Population> {
        let varying = Vec::from_iter(self.constants.iter().filter(|own| own.group.is_some()));
        let population = |constants: &[&Constant]| {
            let values = constants.iter().map(|constant| constant.value);
            let explained = mean(constants.iter().filter_map(|own| Some(own.error?.powi(2))));
            Population {
                symbol: constants[0].symbol.clone().unwrap_or_default(),
                mean: mean(values.clone()),
                spread: (variance(values) - explained).max(0.0).sqrt(),
            }
        };
        let each = varying.chunk_by(|a, b| a.symbol == b.symbol);
        each.filter(|constants| constants.len() > 1).map(population).collect()
    }
}

impl Front {
    /// The chosen equation's [predictions](crate::Equation::predict). Where constants vary by group,
    /// a label that was not fitted gets the mean of the groups' predictions.
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>, DataError> {
        let mut values = self.chosen().equation.predict(table)?;
        self.new_labels(table)?.into_iter().for_each(|new| values[new.row] = new.mean);
        Ok(values)
    }

    /// The rows that get that mean.
    pub fn new_label_rows(&self, table: &Table) -> Result<Vec<usize>, DataError> {
        Ok(self.new_labels(table)?.into_iter().map(|new| new.row).collect())
    }

    pub(super) fn new_labels(&self, table: &Table) -> Result<Vec<NewLabel>, DataError> {
        let (member, equation) = (self.chosen(), &self.chosen().equation);
        let &[category] = &Vec::from_iter(equation.categories())[..] else { return Ok(Vec::new()) };
        let Some(labels) = table.labels(category).ok().filter(|_| !member.populations().is_empty())
        else {
            return Ok(Vec::new());
        };
        let codes = equation.schema().codes(category, table)?;
        let is_new = |&row: &usize| codes[row] == crate::data::UNKNOWN && !labels[row].is_empty();
        let rows = Vec::from_iter((0..table.rows()).filter(is_new));
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let part = table.select(&rows);
        let curves = equation.by_label(category).into_iter().map(|(_, own)| own.predict(&part));
        let curves: Vec<Vec<f64>> = curves.collect::<Result<_, _>>()?;
        let new = |(place, row): (usize, usize)| {
            let (values, groups) = (curves.iter().map(|curve| curve[place]), curves.len());
            let deviation = (variance(values.clone()) * (1.0 + 1.0 / groups as f64)).sqrt();
            NewLabel { row, mean: mean(values), deviation, groups }
        };
        Ok(rows.into_iter().enumerate().map(new).filter(|new| new.mean.is_finite()).collect())
    }
}
