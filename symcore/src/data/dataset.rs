//! Inputs and targets that have been checked for a search.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::latent::Latent;
use super::table::check_length;
use super::{Codes, Column, DataError, Inputs, Table};
use crate::loss::Loss;
use crate::statistics::median;
use crate::unit::Unit;

/// The least error bar, as a share of the median one.
const LEAST_BAR: f64 = 1e-12;

/// Inputs, one or more targets and optional row weights, all finite. Clones share the values.
///
/// ```
/// use symcore::Dataset;
///
/// let data = Dataset::new([("x", [1.0, 2.0, 3.0])], [("y", [2.1, 3.9, 6.0])])?
///     .with_error_bars("sigma", [0.1, 0.1, 0.2])?;
/// assert_eq!(data.rows(), 3);
/// # Ok::<(), symcore::DataError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub(super) inputs: Table,
    pub(super) schema: Arc<Inputs>,
    pub(super) targets: Table,
    /// Set if the only target is [labelled](Self::labelled).
    pub(super) classes: Option<Arc<[String]>>,
    /// The category whose labels are [groups](Self::with_groups).
    pub(super) groups: Option<String>,
    /// Whether those groups are the targets of a joint fit, which share all constants.
    pub(crate) is_stacked: bool,
    /// The inputs that a search leaves alone.
    pub(super) hidden: Vec<usize>,
    /// For a target that may not use all the others, those that it may.
    pub(super) inputs_for: BTreeMap<String, Vec<usize>>,
    pub(super) keeps_forms_apart: bool,
    pub(super) units: BTreeMap<String, Unit>,
    pub(super) weighting: Weighting,
    pub(super) independence: Independence,
    pub(super) latent: Latent,
}

/// How much evidence the rows are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Independence {
    /// Each row counts.
    Full,
    /// They come from a model, and count for as much as neighbouring rows differ.
    Smooth,
    /// Together they count as this many.
    Rows(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Weighting {
    Equal,
    Weights(Column),
    ErrorBars(Column),
}

impl Dataset {
    /// Takes the input and the target columns as `(name, values)` pairs.
    pub fn new(
        inputs: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[f64]>)>,
        targets: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[f64]>)>,
    ) -> Result<Self, DataError> {
        let (inputs, targets) = (Table::new(inputs)?, Table::new(targets)?);
        let inputs =
            if inputs.names().is_empty() { Table::without_columns(targets.rows()) } else { inputs };
        inputs.iter().try_for_each(|(name, values)| require_finite(name, values))?;
        let targets = checked_targets(&inputs, targets)?;
        if inputs.rows() < 2 {
            return Err(DataError::TooFewRows(inputs.rows()));
        }
        let schema = Arc::new(Inputs::columns(inputs.names()));
        Ok(Self {
            inputs,
            schema,
            targets,
            classes: None,
            groups: None,
            is_stacked: false,
            hidden: Vec::new(),
            inputs_for: BTreeMap::new(),
            keeps_forms_apart: false,
            units: BTreeMap::new(),
            weighting: Weighting::Equal,
            independence: Independence::Full,
            latent: Latent::default(),
        })
    }

    /// Takes the inputs as a matrix, one row after another, with a name for each of its columns.
    ///
    /// ```
    /// use symcore::Dataset;
    ///
    /// let matrix = [1.0, 10.0, 2.0, 20.0, 3.0, 30.0];
    /// let data = Dataset::from_row_major(&["a", "b"], &matrix, [("y", [11.0, 22.0, 33.0])])?;
    /// assert_eq!(data.inputs().column("b")?, [10.0, 20.0, 30.0]);
    /// # Ok::<(), symcore::DataError>(())
    /// ```
    pub fn from_row_major(
        names: &[impl AsRef<str>],
        matrix: &[f64],
        targets: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[f64]>)>,
    ) -> Result<Self, DataError> {
        let targets = Table::new(targets)?;
        if targets.names().is_empty() {
            return Err(DataError::NoTargets);
        }
        let (rows, columns) = (targets.rows(), names.len());
        if rows.checked_mul(columns) != Some(matrix.len()) {
            return Err(DataError::MatrixLength { rows, columns, found: matrix.len() });
        }
        let column = |place| Vec::from_iter(matrix.chunks(columns).map(|row| row[place]));
        let inputs = names.iter().enumerate().map(|(place, name)| (name.as_ref(), column(place)));
        Self::new(inputs, targets.iter())
    }

    /// Weighs each row's loss, in place of any error bars. A row of weight 0 is left out.
    ///
    /// `name` is what errors call the column.
    pub fn with_weights(self, name: &str, weights: impl AsRef<[f64]>) -> Result<Self, DataError> {
        let weights = weights.as_ref();
        check_length(name, weights.len(), self.rows())?;
        let valid = |weight: f64| weight.is_finite() && weight >= 0.0;
        require(name, weights, valid, "a weight must be finite and not negative")?;
        match weights.iter().filter(|&&weight| weight > 0.0).count() {
            counted @ ..2 => Err(DataError::TooFewWeights(counted)),
            _ => Ok(Self { weighting: Weighting::Weights(Column::new(weights)), ..self }),
        }
    }

    /// Gives the standard deviation of each row's targets, in place of any weights.
    ///
    /// Rows are weighted to match, and the pick does not pay for a fit closer than the error bars.
    pub fn with_error_bars(self, name: &str, sigma: impl AsRef<[f64]>) -> Result<Self, DataError> {
        let sigma = sigma.as_ref();
        check_length(name, sigma.len(), self.rows())?;
        let valid = |sigma: f64| sigma.is_finite() && sigma > 0.0;
        require(name, sigma, valid, "an error bar must be finite and above 0")?;
        // Bars that follow the target may span any number of decades.
        let least = LEAST_BAR * median(sigma.iter().copied());
        let mut lost = Vec::from_iter((0..sigma.len()).filter(|&row| sigma[row] < least));
        for target in self.targets.columns() {
            let relative = |row: usize| sigma[row] / target[row].abs();
            let least = LEAST_BAR * median((0..sigma.len()).map(relative));
            lost.retain(|&row| relative(row) < least || target[row] == 0.0);
        }
        if let Some(&row) = lost.first() {
            let requirement = format!(
                "beside an error bar under {LEAST_BAR:e} of the usual one, the other rows are lost \
                 in rounding"
            );
            let (column, value) = (name.to_owned(), sigma[row]);
            return Err(DataError::Value { row, column, value, requirement });
        }
        Ok(Self { weighting: Weighting::ErrorBars(Column::new(sigma)), ..self })
    }

    /// Says that the targets come from a model, whose errors are smooth rather than random.
    ///
    /// Enough rows would otherwise make the pick pay for a formula that copies those errors. They
    /// count for as much as neighbouring rows differ, and none is set aside as stray.
    pub fn with_smooth_errors(self) -> Self {
        Self { independence: Independence::Smooth, ..self }
    }

    /// Says that each row's error is its own, as in measurements. That is the default.
    pub fn with_random_errors(self) -> Self {
        Self { independence: Independence::Full, ..self }
    }

    /// As [`with_smooth_errors`](Self::with_smooth_errors), but the rows together count as `rows`
    /// independent ones.
    pub fn with_independent_rows(self, rows: usize) -> Self {
        Self { independence: Independence::Rows(rows.max(2)), ..self }
    }

    /// Gives the unit of an input or a target. A search then returns only formulas that are
    /// dimensionally consistent, and needs a unit for every column but the derived ones.
    pub fn with_unit(mut self, column: &str, unit: Unit) -> Result<Self, DataError> {
        self.inputs.find(column).or_else(|_| self.targets.find(column))?;
        self.units.insert(column.to_owned(), unit);
        Ok(self)
    }

    /// Keeps an input out of the search. It keeps its number, and others may be derived from it.
    pub fn with_hidden(mut self, input: &str) -> Result<Self, DataError> {
        self.hidden.push(self.schema.position(input)?);
        Ok(self)
    }

    /// Lets a [search](crate::Search) use only these inputs for one of the targets.
    pub fn with_inputs_for(
        mut self,
        target: &str,
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        self.targets.find(target)?;
        let inputs = inputs.into_iter().map(|input| self.schema.position(input.as_ref()));
        self.inputs_for.insert(target.to_owned(), inputs.collect::<Result<_, _>>()?);
        Ok(self)
    }

    pub(crate) fn inputs_for(&self) -> &BTreeMap<String, Vec<usize>> {
        &self.inputs_for
    }

    /// With the inputs hidden that this target may not use.
    pub(crate) fn for_target(&self, target: &str) -> Self {
        let mut data = self.clone();
        if let Some(own) = self.inputs_for.get(target) {
            data.hidden.extend(self.usable().into_iter().filter(|input| !own.contains(input)));
        }
        data
    }

    /// The same rows with other targets, such as a teacher's predictions.
    pub fn with_targets(
        self,
        targets: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[f64]>)>,
    ) -> Result<Self, DataError> {
        let targets = checked_targets(&self.inputs, Table::new(targets)?)?;
        Ok(Self { targets, classes: None, ..self })
    }

    /// Only these rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Result<Self, DataError> {
        if let Some(&row) = rows.iter().find(|&&row| row >= self.rows()) {
            return Err(DataError::MissingRow(row));
        }
        if rows.len() < 2 {
            return Err(DataError::TooFewRows(rows.len()));
        }
        let (inputs, targets) = (self.inputs.select(rows), self.targets.select(rows));
        let selected = Self { inputs, targets, latent: self.latent.select(rows), ..self.clone() };
        match &self.weighting {
            Weighting::Equal => Ok(selected),
            Weighting::Weights(weights) => selected.with_weights("", &*weights.select(rows)),
            Weighting::ErrorBars(sigma) => {
                Ok(Self { weighting: Weighting::ErrorBars(sigma.select(rows)), ..selected })
            }
        }
    }

    /// The [weights](Self::with_weights) of the rows, if they were given any.
    pub fn weights(&self) -> Option<&[f64]> {
        match &self.weighting {
            Weighting::Weights(weights) => Some(weights),
            _ => None,
        }
    }

    /// The [error bars](Self::with_error_bars) of the targets, if they were given any.
    pub fn error_bars(&self) -> Option<&[f64]> {
        match &self.weighting {
            Weighting::ErrorBars(sigma) => Some(sigma),
            _ => None,
        }
    }

    /// The [unit](Self::with_unit) of a column, if it was given one.
    pub fn unit(&self, column: &str) -> Option<Unit> {
        self.units.get(column).copied()
    }

    /// With this as its only target.
    pub(crate) fn only(&self, target: &str) -> Result<Self, DataError> {
        self.for_target(target).with_targets([(target, self.targets.column(target)?)])
    }

    /// The rows whose weight is not 0.
    pub fn counted_rows(&self) -> Vec<usize> {
        let counts =
            |&row: &usize| !matches!(&self.weighting, Weighting::Weights(w) if w[row] == 0.0);
        (0..self.rows()).filter(counts).collect()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    /// The input columns, with the derived ones and the levels of categories after the others.
    pub fn inputs(&self) -> &Table {
        &self.inputs
    }

    /// The target columns.
    pub fn targets(&self) -> &Table {
        &self.targets
    }

    /// Their names are empty, which is harmless as long as they are not looked up.
    pub(crate) fn with_unnamed_inputs(mut self, columns: Vec<Column>) -> Self {
        columns.into_iter().for_each(|column| self.inputs.push(String::new(), column));
        self
    }

    /// For each level of a category, whether a row that counts has it.
    pub(crate) fn levels_with_rows(&self, category: &str) -> Vec<bool> {
        let mut has_rows = vec![false; self.schema.levels(category).count()];
        if let Some(codes) = self.codes(category) {
            self.counted_rows().into_iter().for_each(|row| has_rows[codes[row] as usize] = true);
        }
        has_rows
    }

    pub(crate) fn codes(&self, category: &str) -> Option<&Codes> {
        let (input, _) = self.schema.levels(category).next()?;
        Some(self.inputs.columns()[input].level()?.0)
    }

    pub(crate) fn schema(&self) -> &Arc<Inputs> {
        &self.schema
    }

    /// The numbers of the inputs that are not [hidden](Self::with_hidden).
    pub fn usable(&self) -> Vec<usize> {
        (0..self.inputs.names().len()).filter(|input| !self.hidden.contains(input)).collect()
    }

    pub(crate) fn units(&self) -> &BTreeMap<String, Unit> {
        &self.units
    }

    pub(crate) fn weighting(&self) -> &Weighting {
        &self.weighting
    }

    pub(crate) fn is_unweighted(&self) -> bool {
        self.weighting == Weighting::Equal
    }

    pub(crate) fn independence(&self) -> Independence {
        self.independence
    }

    /// Checks that there is an input, and that `loss` can be computed for every target.
    pub(crate) fn check_for(&self, loss: &dyn Loss) -> Result<(), DataError> {
        if self.inputs.names().is_empty() {
            return Err(DataError::NoInputs);
        }
        if self.has_latent_values() {
            return Err(DataError::Latent("sparse regression or a teacher"));
        }
        if self.classes.is_some() {
            return Err(DataError::Labels(self.targets.names()[0].clone()));
        }
        for (name, column) in self.targets.names().iter().zip(self.targets.columns()) {
            if let Some(needed) = column.iter().find_map(|&value| loss.check_target(value).err()) {
                let requirement = format!("the {} loss needs {needed}", loss.name());
                require(name, column, |value| loss.check_target(value).is_ok(), &requirement)?;
            }
            let largest = column.iter().fold(0.0, |largest, value| value.abs().max(largest));
            if largest != 0.0 && !(1e-130..=1e150).contains(&largest) {
                return Err(DataError::Scale { column: name.clone(), largest });
            }
        }
        Ok(())
    }
}

fn checked_targets(inputs: &Table, targets: Table) -> Result<Table, DataError> {
    for (name, values) in targets.iter() {
        if inputs.find(name).is_ok() {
            return Err(DataError::DuplicateColumn(name.to_owned()));
        }
        check_length(name, values.len(), inputs.rows())?;
        require_finite(name, values)?;
    }
    if targets.names().is_empty() { Err(DataError::NoTargets) } else { Ok(targets) }
}

pub(crate) fn require_finite(column: &str, values: &[f64]) -> Result<(), DataError> {
    require(column, values, f64::is_finite, "every value must be finite")
}

pub(super) fn require(
    column: &str,
    values: &[f64],
    valid: impl Fn(f64) -> bool,
    requirement: &str,
) -> Result<(), DataError> {
    values.iter().position(|&value| !valid(value)).map_or(Ok(()), |row| {
        let (column, requirement) = (column.to_owned(), requirement.to_owned());
        Err(DataError::Value { row, column, value: values[row], requirement })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_is_read_row_by_row_and_must_fill_the_rows() {
        let (matrix, targets) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [("y", [7.0, 8.0])]);
        assert_eq!(
            Dataset::from_row_major(&["a", "b", "c"], &matrix, targets),
            Dataset::new([("a", [1.0, 4.0]), ("b", [2.0, 5.0]), ("c", [3.0, 6.0])], targets)
        );
        for names in [&[][..], &["a", "b"], &["a", "b", "c", "d"]] {
            assert_eq!(
                Dataset::from_row_major(names, &matrix, targets),
                Err(DataError::MatrixLength { rows: 2, columns: names.len(), found: 6 })
            );
        }
    }
}
