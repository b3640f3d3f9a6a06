//! Which column of a table is what.

use std::collections::HashSet;

use symdistill::{DataError, Dataset};

use crate::failure::Failure;
use crate::sheet::Sheet;

#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct Roles {
    /// The columns to predict; each gets a front of its own
    #[arg(long, required = true, value_name = "NAMES")]
    target: Vec<String>,
    /// The columns to predict from [default: all the other columns of numbers]
    #[arg(long, value_name = "NAMES")]
    inputs: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "NAMES")]
    ignore: Vec<String>,
    /// A column of row weights
    #[arg(long, value_name = "NAME", conflicts_with = "sigma")]
    weights: Option<String>,
    /// A column of error bars: the standard deviation of each row's target
    #[arg(long, value_name = "NAME")]
    sigma: Option<String>,
}

/// For each row of the table, whether it is in the dataset.
pub struct Kept(Vec<bool>);

impl Kept {
    /// Makes an error about a row of the dataset refer to that row of the table.
    pub fn locate(&self, mut error: DataError) -> Failure {
        if let DataError::Value { row, .. } = &mut error {
            *row = (0..self.0.len()).filter(|&row| self.0[row]).nth(*row).unwrap_or(*row);
        }
        error.into()
    }
}

impl Roles {
    pub fn dataset(&self, mut sheet: Sheet) -> Result<(Dataset, Kept), Failure> {
        let targets = listed(&self.target, &sheet);
        let weighting = Vec::from_iter(
            self.weights.iter().chain(&self.sigma).map(|name| name.trim().to_owned()),
        );
        let inputs = self.input_names(&sheet, &[&targets[..], &weighting].concat())?;

        let names = inputs.iter().chain(&targets).chain(&weighting);
        let columns = names.map(|name| match sheet.take(name)? {
            values if values.iter().all(|value| value.is_nan()) => {
                Err(Failure::NoNumbers(name.clone()))
            }
            values => Ok((name, values)),
        });
        let mut columns: Vec<(&String, Vec<f64>)> = columns.collect::<Result<_, Failure>>()?;
        let kept = drop_incomplete_rows(&mut columns, sheet.rows);

        let weighting = columns.split_off(inputs.len() + targets.len()).pop();
        let targets = columns.split_off(inputs.len());
        let data = Dataset::new(columns, targets).and_then(|data| match weighting {
            Some((name, sigma)) if self.sigma.is_some() => data.with_error_bars(name, sigma),
            Some((name, weights)) => data.with_weights(name, weights),
            None => Ok(data),
        });
        Ok((data.map_err(|error| kept.locate(error))?, kept))
    }

    fn input_names(&self, sheet: &Sheet, taken: &[String]) -> Result<Vec<String>, Failure> {
        let (mut inputs, ignored) = (listed(&self.inputs, sheet), listed(&self.ignore, sheet));
        let mut named = HashSet::new();
        for name in taken.iter().chain(&inputs).chain(&ignored) {
            sheet.position(name)?;
            if !named.insert(name.clone()) {
                return Err(Failure::TwoRoles(name.clone()));
            }
        }
        if sheet.rows == 0 {
            return Err(DataError::TooFewRows(0).into());
        }
        for name in sheet.names().filter(|name| self.inputs.is_empty() && !named.contains(*name)) {
            if name.is_empty() {
                eprintln!("note: a column without a name is left out");
            } else if sheet.has_numbers(name)? {
                inputs.push(name.to_owned());
            } else {
                eprintln!("note: column {name:?} has no numbers and is left out");
            }
        }
        Ok(inputs)
    }
}

/// The names in lists with commas between. A list that is itself the name of a column is not split.
fn listed(lists: &[String], sheet: &Sheet) -> Vec<String> {
    let names = lists.iter().flat_map(|list| {
        let is_one_name = sheet.names().any(|name| name == list.trim());
        list.split(move |c| c == ',' && !is_one_name)
    });
    names.map(|name| name.trim().to_owned()).collect()
}

fn drop_incomplete_rows(columns: &mut [(&String, Vec<f64>)], rows: usize) -> Kept {
    let gaps = |row: usize| columns.iter().filter(move |(_, values)| values[row].is_nan());
    let complete: Vec<bool> = (0..rows).map(|row| gaps(row).next().is_none()).collect();
    // A row with nothing in it is not worth a notice.
    let mut partial = (0..rows).filter(|&row| !complete[row] && gaps(row).count() < columns.len());
    if let Some(first) = partial.next() {
        let (count, row) = (1 + partial.count(), first + 1);
        let names: Vec<&String> = gaps(first).map(|(name, _)| *name).collect();
        eprintln!(
            "note: {count} row(s) with a missing value are left out, first row {row}: {names:?}"
        );
    }
    for (_, values) in columns {
        let mut complete = complete.iter();
        values.retain(|_| complete.next() == Some(&true));
    }
    Kept(complete)
}
