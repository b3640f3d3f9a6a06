//! The inputs that formulas refer to by number, and where each gets its values.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use super::labels::matching;
use super::{Codes, Column, DataError, Sequence, Table, UNKNOWN};
use crate::expr::{Expr, Lag, MAX_NODES, Node};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    names: Vec<String>,
    sources: Vec<Source>,
    /// How each input or target that was a column of dates became numbers.
    pub time_scales: BTreeMap<String, String>,
    /// How the rows follow one another, if some inputs are lags.
    pub sequence: Option<Sequence>,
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
        Self { sources: vec![Source::Column; names.len()], names, ..Self::default() }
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

    /// Each input that its sequence makes.
    pub(crate) fn lags(&self) -> impl Iterator<Item = (usize, Lag)> {
        let names = self.names.iter().enumerate().filter(|_| self.sequence.is_some());
        names.filter_map(|(input, name)| Some((input, Lag::named(name)?)))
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

    /// The category that an input is a level of.
    pub(crate) fn category(&self, input: usize) -> Option<&str> {
        match self.sources.get(input)? {
            Source::Level { category, .. } => Some(category),
            _ => None,
        }
    }

    /// A column for each input, which is empty unless it is `wanted`. None of those may be derived.
    /// A label that no level has gives NaN.
    pub(crate) fn read(&self, wanted: &[usize], table: &Table) -> Result<Vec<Column>, DataError> {
        let (mut columns, mut read) = (vec![Column::new(&[]); self.names.len()], HashMap::new());
        for &input in wanted {
            columns[input] = match (table.find(&self.names[input]), self.category(input)) {
                (Err(_), Some(category)) => {
                    let codes = match read.entry(category) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(self.codes(category, table)?),
                    };
                    let level = self.levels(category).take_while(|level| level.0 < input).count();
                    Column::indicator(codes, level as u32)
                }
                (column, _) => column?.clone(),
            };
        }
        Ok(columns)
    }

    pub(crate) fn codes(&self, category: &str, table: &Table) -> Result<Codes, DataError> {
        let (levels, mut known) =
            (Vec::from_iter(self.levels(category).map(|(_, label)| label)), HashMap::new());
        let code = |label: &str| {
            let level = matching(label, &levels);
            levels.iter().position(|own| Some(*own) == level).map_or(UNKNOWN, |place| place as u32)
        };
        let labels = table.labels(category)?.iter();
        Ok(labels.map(|label| *known.entry(label).or_insert_with(|| code(label))).collect())
    }
}
