//! Which rows of a table are searched on, and which are held out.

use crate::command::console::Console;
use crate::command::failure::Failure;
use crate::{DataError, Dataset, Error, Split};

#[derive(clap::Args)]
#[command(next_help_heading = "Held-out rows")]
pub struct HoldOut {
    /// Hold out this share of the rows, and show each equation's loss on them
    #[arg(long, value_name = "SHARE")]
    pub validate: Option<f64>,
    /// Which rows to hold out
    #[arg(long, value_name = "HOW", default_value = "random", requires = "validate")]
    split: Order,
    /// Hold out whole groups of rows, by the labels in this column
    #[arg(long, value_name = "NAME", requires = "validate", conflicts_with = "split")]
    pub group: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Random,
    Last,
}

impl HoldOut {
    /// `groups` are the labels of the column that `--group` names.
    pub fn split(
        &self,
        rows: Rows,
        groups: Option<&Vec<String>>,
        seed: u64,
    ) -> Result<Rows, Failure> {
        let Some(share) = self.validate else { return Ok(rows) };
        let split = match (groups, self.split) {
            (Some(groups), _) => Split::Groups(groups, seed),
            (None, Order::Random) => Split::Random(seed),
            (None, Order::Last) => Split::Last,
        };
        let (kept, held) = split.rows(rows.data.rows(), share)?;
        Ok(Rows {
            data: rows.data.select(&kept)?,
            held_out: Some(rows.data.select(&held)?),
            places: kept.iter().map(|&row| rows.places[row]).collect(),
        })
    }
}

/// The usable rows of a table.
pub struct Rows {
    /// Those to search on.
    pub data: Dataset,
    pub held_out: Option<Dataset>,
    /// The place in the table of each row of `data`.
    pub(super) places: Vec<usize>,
}

impl Rows {
    /// As messages count them.
    pub fn number(&self, row: usize) -> usize {
        self.places[row] + 1
    }

    /// Makes an error about a row of `data` refer to that row of the table.
    pub fn locate(&self, error: Error) -> Failure {
        match error {
            Error::Data(error) => located(error, &self.places),
            other => other.into(),
        }
    }
}

pub fn located(mut error: DataError, places: &[usize]) -> Failure {
    if let DataError::Value { row, .. } = &mut error {
        *row = places.get(*row).copied().unwrap_or(*row);
    }
    error.into()
}

/// The places of the rows that have every value.
pub fn complete_rows(
    numbers: &[(String, Vec<f64>)],
    labels: &[(&str, &[String])],
    void: &[usize],
    console: &Console,
) -> Vec<usize> {
    let gaps = |row: usize| {
        let numbers = numbers
            .iter()
            .filter(move |(_, values)| values[row].is_nan())
            .map(|(name, _)| name.as_str());
        numbers
            .chain(labels.iter().filter(move |(_, own)| own[row].is_empty()).map(|(name, _)| *name))
    };
    let (complete, mut partial): (Vec<usize>, Vec<usize>) =
        (0..numbers[0].1.len()).partition(|&row| gaps(row).next().is_none());
    // Empty rows are not worth a notice, and totals have had theirs.
    partial.retain(|&row| void.binary_search(&row).is_err());
    if let Some(&first) = partial.first() {
        let (count, row, names) = (partial.len(), first + 1, Vec::from_iter(gaps(first)));
        console.note(format_args!(
            "{count} row(s) with a missing value are left out, first row {row}: {names:?}"
        ));
    }
    complete
}
