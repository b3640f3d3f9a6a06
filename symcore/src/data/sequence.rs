//! Rows that follow one another in even steps, and the lags that those have.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::labels::in_one_form;
use super::{DataError, Dataset, Table};
use crate::expr::Lag;
use crate::statistics::median;

/// Two rows are a step apart to within this share of it, as months are.
const STEP_TOLERANCE: f64 = 0.2;

/// How the rows of a table follow one another. No [`Lag`] crosses from one run to another, or a gap
/// in the time.
///
/// ```
/// use symcore::Table;
/// use symcore::series::Sequence;
///
/// let table = Table::new([("year", [1.0, 2.0, 3.0, 5.0, 6.0]), ("n", [2.0, 4.0, 8.0, 32.0, 64.0])])?;
/// let data = Sequence::new(&table, Some("year"), None)?.dataset(&table, &["n"], 1)?;
/// assert_eq!(data.inputs().column("lag(n, 1)")?, [2.0, 4.0, 32.0]);
/// # Ok::<(), symcore::DataError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sequence {
    /// The column of times, and their usual step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time: Option<(String, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    runs: Option<String>,
}

impl Sequence {
    /// Rows follow one another by their `time`, or else as the table has them. `runs` is a column of
    /// [labels](Table::with_labels).
    pub fn new(table: &Table, time: Option<&str>, runs: Option<&str>) -> Result<Self, DataError> {
        let mut sequence = Self { time: None, runs: runs.map(str::to_owned) };
        runs.map(|name| table.labels(name)).transpose()?;
        let Some(name) = time else { return Ok(sequence) };
        let (times, mut steps, mut pairs) = (table.column(name)?, Vec::new(), 0);
        for rows in sequence.in_order(table, Some(times)) {
            let each = rows.array_windows().map(|&[a, b]| times[b] - times[a]);
            pairs += rows.len().saturating_sub(1);
            steps.extend(each.filter(|step| *step > 0.0));
        }
        if 2 * steps.len() <= pairs {
            return Err(DataError::RepeatedTimes(name.to_owned()));
        }
        sequence.time = Some((name.to_owned(), median(steps)));
        Ok(sequence)
    }

    /// Whether these could be its times: they seldom turn back, and mostly go in one step.
    pub fn are_even(times: &[f64]) -> bool {
        let known = Vec::from_iter(times.iter().filter(|time| !time.is_nan()));
        let steps = known.array_windows().map(|&[a, b]| b - a).filter(|step| *step != 0.0);
        let usual = median(steps.clone());
        let (count, even) =
            (steps.clone().count(), steps.filter(|own| is_step(*own, usual)).count());
        count > 2 && 3 * even > 2 * count
    }

    /// The column of times, if it has one.
    pub fn time(&self) -> Option<&str> {
        self.time.as_ref().map(|(name, _)| name.as_str())
    }

    /// The column that tells runs apart, if it has one.
    pub fn runs(&self) -> Option<&str> {
        self.runs.as_deref()
    }

    /// The values of each lag. They are NaN where no row is that many steps earlier.
    pub fn lagged(&self, table: &Table, lags: &[Lag]) -> Result<Vec<Vec<f64>>, DataError> {
        let chains = self.chains(table);
        let lagged = |Lag { column, steps }: &Lag| {
            let (values, mut earlier) = (table.column(column)?, vec![f64::NAN; table.rows()]);
            let pairs = chains.iter().flat_map(|rows| rows.iter().skip(*steps).zip(rows));
            pairs.for_each(|(&row, &before)| earlier[row] = values[before]);
            Ok(earlier)
        };
        lags.iter().map(lagged).collect()
    }

    /// The `targets` against the other columns, and against every column but the time from 1 to
    /// `lags` rows earlier. It has the rows on which all those are known.
    pub fn dataset(
        &self,
        table: &Table,
        targets: &[&str],
        lags: usize,
    ) -> Result<Dataset, DataError> {
        let columns = table.names().iter().filter(|name| Some(name.as_str()) != self.time());
        let lags = self::lags(columns, lags)?;
        let lagged = self.lagged(table, &lags)?;
        let mut all = Vec::from_iter(table.iter().map(|(name, values)| (name.to_owned(), values)));
        all.extend(lags.iter().map(Lag::to_string).zip(lagged.iter().map(Vec::as_slice)));
        let is_known = |&row: &usize| all.iter().all(|(_, values)| !values[row].is_nan());
        let rows = Vec::from_iter((0..table.rows()).filter(is_known));
        let all = Table::new(all)?.select(&rows);
        let inputs = all.iter().filter(|(name, _)| !targets.contains(name));
        let targets = targets.iter().map(|&name| Ok((name, all.column(name)?)));
        let targets: Vec<_> = targets.collect::<Result<_, DataError>>()?;
        Ok(Dataset::new(inputs, targets)?.with_sequence(self.clone()))
    }

    /// The rows that follow one another without a break. A table that lacks the time is in order, and
    /// one that lacks the runs is one run.
    pub(crate) fn chains(&self, table: &Table) -> Vec<Vec<usize>> {
        let time =
            self.time.as_ref().and_then(|(name, step)| Some((table.column(name).ok()?, *step)));
        let follows =
            |&a: &usize, &b: &usize| time.is_none_or(|(own, step)| is_step(own[b] - own[a], step));
        let runs = self.in_order(table, time.map(|(times, _)| times));
        runs.iter().flat_map(|rows| rows.chunk_by(follows)).map(<[usize]>::to_vec).collect()
    }

    /// The rows of each run. Times that start over are those of runs without labels, and are not sorted.
    fn in_order(&self, table: &Table, times: Option<&[f64]>) -> Vec<Vec<usize>> {
        let labels = self.runs().and_then(|name| table.labels(name).ok()).map(in_one_form);
        let mut runs = BTreeMap::<_, Vec<usize>>::new();
        for row in (0..table.rows()).filter(|&row| times.is_none_or(|own| !own[row].is_nan())) {
            runs.entry(labels.as_ref().map(|own| own[row])).or_default().push(row);
        }
        for (rows, times) in runs.values_mut().filter_map(|rows| Some((rows, times?))) {
            let distinct = HashSet::<_>::from_iter(rows.iter().map(|&row| times[row].to_bits()));
            let falls = rows.array_windows().filter(|[a, b]| times[*b] < times[*a]).count();
            if distinct.len() == rows.len() {
                rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
            } else if 2 * falls > rows.len() {
                rows.reverse();
            }
        }
        runs.into_values().collect()
    }
}

/// Each of these columns from 1 to `most` rows earlier.
pub fn lags(
    columns: impl IntoIterator<Item = impl AsRef<str>>,
    most: usize,
) -> Result<Vec<Lag>, DataError> {
    let columns = Vec::from_iter(columns.into_iter().map(|name| name.as_ref().to_owned()));
    let count = most.saturating_mul(columns.len());
    if most > crate::expr::MOST_LAG || count > super::MOST_COLUMNS {
        return Err(DataError::TooManyLags(most));
    }
    let of = |column: String| (1..=most).map(move |steps| Lag { column: column.clone(), steps });
    Ok(columns.into_iter().flat_map(of).collect())
}

fn is_step(step: f64, usual: f64) -> bool {
    (step / usual - 1.0).abs() <= STEP_TOLERANCE
}

impl Dataset {
    /// Says that the inputs with the names of [lags](Lag) were made by this sequence. A model then
    /// [makes them](crate::Model::with_lags) for new rows too.
    pub fn with_sequence(mut self, sequence: Sequence) -> Self {
        Arc::make_mut(&mut self.schema).sequence = Some(sequence);
        self
    }

    /// Whether a target's own past is among the inputs.
    pub(crate) fn is_autoregressive(&self) -> bool {
        self.schema.lags().any(|(_, lag)| self.targets.find(&lag.column).is_ok())
    }
}
