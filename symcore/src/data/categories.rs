//! Categories and groups: columns of labels, as one indicator for each label.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::labels::in_one_form;
use super::table::check_length;
use super::{Column, DataError, Dataset, Source};

/// The most different labels in a category. Each becomes an input.
pub(super) const MOST_LEVELS: usize = 200;

impl Dataset {
    /// Adds a column of labels. Each different label becomes an input called `name=label`, which
    /// is 1 on its rows and otherwise 0. Unicode's forms of one text are one label.
    ///
    /// A [`Template`](crate::Template) can give a constant one value for each label.
    pub fn with_category(self, name: &str, labels: &[impl AsRef<str>]) -> Result<Self, DataError> {
        check_length(name, labels.len(), self.rows())?;
        let labels = match self.keeps_forms_apart {
            true => labels.iter().map(AsRef::as_ref).collect(),
            false => in_one_form(labels),
        };
        let levels = BTreeSet::from_iter(HashSet::<_>::from_iter(labels.iter().copied()));
        if levels.len() > MOST_LEVELS {
            return Err(DataError::Levels { column: name.to_owned(), levels: levels.len() });
        }
        let places = HashMap::<_, _>::from_iter(levels.iter().copied().zip(0..));
        let codes = &labels.iter().map(|label| places[label]).collect();
        levels.into_iter().zip(0..).try_fold(self, |data, (label, level)| {
            let source = Source::Level { category: name.to_owned(), label: label.to_owned() };
            data.with_input(&format!("{name}={label}"), Column::indicator(codes, level), source)
        })
    }

    /// Lets further categories keep Unicode's forms apart, for a search that
    /// [release 0.2.0 began](crate::Search::resumes_0_2).
    #[doc(hidden)]
    pub fn with_forms_apart(mut self, keeps_forms_apart: bool) -> Self {
        self.keeps_forms_apart = keeps_forms_apart;
        self
    }

    /// Says how a column's numbers were made from dates, such as `days since 2024-03-01`.
    ///
    /// Equations and model files [remember it](crate::Equation::time_scale), so that new dates can
    /// be read the same way.
    pub fn with_time_scale(mut self, column: &str, scale: &str) -> Result<Self, DataError> {
        if self.schema.sequence.as_ref().is_none_or(|own| own.time() != Some(column)) {
            self.inputs.find(column).or_else(|_| self.targets.find(column))?;
        }
        Arc::make_mut(&mut self.schema).time_scales.insert(column.to_owned(), scale.to_owned());
        Ok(self)
    }

    /// Adds a [category](Self::with_category) whose labels are experiments with one law.
    ///
    /// A search finds the law, and which of its constants differ from group to group. The size of
    /// the noise may differ too.
    ///
    /// ```
    /// use symcore::{Dataset, Search};
    ///
    /// let t: Vec<f64> = (0..24).map(|row| f64::from(row % 8)).collect();
    /// let flask: Vec<&str> = ["a", "b", "c"].iter().flat_map(|label| [*label; 8]).collect();
    /// let y: Vec<f64> = (0..24).map(|i| [2.5, 4.1, 7.3][i / 8] * (-0.31 * t[i]).exp()).collect();
    /// let data = Dataset::new([("t", t)], [("y", y)])?.with_groups("flask", &flask)?;
    ///
    /// let model = Search::new().run(&data)?.model;
    /// assert_eq!(model.fronts()[0].chosen().form.as_deref(), Some("c1[flask]*exp(c2*t)"));
    /// # Ok::<(), symcore::Error>(())
    /// ```
    pub fn with_groups(self, name: &str, labels: &[impl AsRef<str>]) -> Result<Self, DataError> {
        let data = self.with_category(name, labels)?.hiding_levels(name);
        Ok(Self { groups: Some(name.to_owned()), ..data })
    }

    pub(crate) fn hiding_levels(mut self, category: &str) -> Self {
        self.hidden.extend(self.schema.levels(category).map(|(input, _)| input));
        self
    }

    /// The name of the category whose labels are [groups](Self::with_groups).
    pub fn groups(&self) -> Option<&str> {
        self.groups.as_deref()
    }

    /// The rows of one target after another, each divided by its unit, as groups of one target.
    ///
    /// The last inputs are one for each target: the reciprocal of its unit on its rows, or else 0.
    pub(crate) fn stacked(&self, units: &[f64]) -> Result<Self, DataError> {
        let (rows, names) = (self.rows(), self.targets.names());
        let all = 0..rows * names.len();
        let columns = self.targets.columns().iter().zip(units);
        let target =
            Vec::from_iter(columns.flat_map(|(own, unit)| own.iter().map(move |y| y / unit)));
        let mut stack = self.select(&Vec::from_iter(all.clone().map(|row| row % rows)))?;
        stack = stack.with_targets([(names.join(" and "), target)])?;
        // A control character keeps the new names apart from the user's.
        stack = stack.with_groups(
            "\u{1}",
            &Vec::from_iter(all.clone().map(|row| format!("{:05}", row / rows))),
        )?;
        stack.is_stacked = true;
        units.iter().enumerate().try_fold(stack, |stack, (place, unit)| {
            let selector =
                Vec::from_iter(all.clone().map(|row| f64::from(row / rows == place) / unit));
            stack.with_input(&format!("\u{1}{place}"), Column::new(&selector), Source::Column)
        })
    }

    pub(crate) fn with_input(
        mut self,
        name: &str,
        column: Column,
        source: Source,
    ) -> Result<Self, DataError> {
        if self.inputs.find(name).is_ok() || self.targets.find(name).is_ok() {
            return Err(DataError::DuplicateColumn(name.to_owned()));
        }
        self.inputs.push(name.to_owned(), column);
        Arc::make_mut(&mut self.schema).push(name.to_owned(), source);
        Ok(self)
    }
}
