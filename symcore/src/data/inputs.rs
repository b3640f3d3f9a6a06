//! The inputs that formulas refer to by number, and where each gets its values.

use std::collections::BTreeMap;

use super::labels::matching;
use super::{Column, DataError, Table};
use crate::expr::{Expr, MAX_NODES, Node};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    names: Vec<String>,
    sources: Vec<Source>,
    /// How each input or target that was a column of dates became numbers.
    pub time_scales: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    /// The table's column of the input's name.
    Column,
    /// A formula over earlier inputs that are not themselves derived.
    Derived(Expr),
    /// 1 where a column of labels has this label, and 0 where it has another known one.
    Level { category: String, label: String },
}

impl Inputs {
    pub(crate) fn columns(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self { sources: vec![Source::Column; names.len()], names, time_scales: BTreeMap::new() }
    }

    pub(crate) fn push(&mut self, name: String, source: Source) {
        self.sources.push(match source {
            Source::Derived(expr) => Source::Derived(self.written_out(&expr)),
            other => other,
        });
        self.names.push(name);
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize, DataError> {
        let position = self.names.iter().position(|own| own == name);
        position.ok_or_else(|| DataError::MissingColumn(name.to_owned()))
    }

    /// The input and the label of each level of a category.
    pub(crate) fn levels<'a>(&'a self, of: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        self.sources.iter().enumerate().filter_map(move |(index, source)| match source {
            Source::Level { category, label } if category == of => Some((index, label.as_str())),
            _ => None,
        })
    }

    /// With each derived input replaced by its formula.
    pub(crate) fn written_out(&self, expr: &Expr) -> Expr {
        expr.with_leaves(|leaf| match leaf {
            Node::Input(index) if let Some(Source::Derived(formula)) = self.sources.get(*index) => {
                Some(formula.clone())
            }
            _ => None,
        })
    }

    /// Whether that stays within the limit on the length of a formula.
    pub(crate) fn can_write_out(&self, expr: &Expr) -> bool {
        let size = |index: usize| match &self.sources[index] {
            Source::Derived(formula) => formula.written_size(),
            _ => 1,
        };
        let mut sizes = vec![1; self.sources.len()];
        expr.inputs().into_iter().for_each(|index| sizes[index] = size(index));
        expr.written_size_with(&sizes) <= MAX_NODES
    }

    /// The values of an input that is not derived. A label that no level has gives NaN.
    pub(crate) fn read(&self, index: usize, table: &Table) -> Result<Column, DataError> {
        match (table.find(&self.names[index]), &self.sources[index]) {
            (Err(_), Source::Level { category, label }) => {
                let known: Vec<&str> = self.levels(category).map(|(_, label)| label).collect();
                let indicator = |own: &String| {
                    matching(own, &known).map_or(f64::NAN, |level| f64::from(level == label))
                };
                Ok(Column::new(&Vec::from_iter(table.labels(category)?.iter().map(indicator))))
            }
            (column, _) => column.cloned(),
        }
    }
}
