//! Which rows of a table are searched on, and which are held out.

use symcore::{DataError, Dataset, Error, Split};

use super::lags::Steps;
use crate::command::failure::Failure;
use crate::sampling::drawn_rows;
use crate::table::Selection;

#[derive(clap::Args)]
#[command(next_help_heading = "Held-out rows")]
pub struct HoldOut {
    /// Hold out this share of the rows, and show each equation's loss on them
    #[arg(long, value_name = "SHARE")]
    pub validate: Option<f64>,
    /// Which rows to hold out [default: random, and with lags the last]
    #[arg(long, value_name = "HOW", requires = "validate")]
    split: Option<Order>,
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
        rows: UsableRows,
        (groups, steps): (Option<&Vec<String>>, Option<&Steps>),
        seed: u64,
    ) -> Result<UsableRows, Failure> {
        let Some(share) = self.validate else { return Ok(rows) };
        let split = match (groups, self.split) {
            (Some(groups), _) => Split::Groups(groups, seed),
            (None, Some(Order::Random)) => Split::Random(seed),
            (None, None) if steps.is_none() => Split::Random(seed),
            (None, _) => Split::Last,
        };
        let mut order = Vec::from_iter(0..rows.data.rows());
        if let (Split::Last, Some(times)) = (&split, steps.and_then(|own| own.times.as_ref())) {
            order.sort_by(|&a, &b| times[rows.places[a]].total_cmp(&times[rows.places[b]]));
        }
        let (kept, held) = split.rows(rows.data.rows(), share)?;
        let [kept, held] =
            [kept, held].map(|own| Vec::from_iter(own.iter().map(|&place| order[place])));
        Ok(UsableRows {
            data: rows.data.select(&kept)?,
            held_out: Some(rows.data.select(&held)?),
            places: kept.iter().map(|&row| rows.places[row]).collect(),
        })
    }
}

/// The usable rows of a table.
#[derive(Clone)]
pub struct UsableRows {
    /// Those to search on.
    pub data: Dataset,
    pub held_out: Option<Dataset>,
    /// The place in the table of each row of `data`.
    pub(super) places: Vec<usize>,
}

impl UsableRows {
    /// With at most this many to search on, drawn at random.
    pub fn sample(&self, most: usize) -> Result<Self, Failure> {
        if most >= self.data.rows() {
            return Ok(self.clone());
        }
        let drawn = drawn_rows(&self.data, most);
        Ok(Self {
            data: self.data.select(&drawn)?,
            held_out: self.held_out.clone(),
            places: drawn.iter().map(|&row| self.places[row]).collect(),
        })
    }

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

pub fn located(error: DataError, places: &[usize]) -> Failure {
    Selection::located(error, places).into()
}
