//! Columns that are the earlier values of others.

use symcore::Table;
use symcore::series::{Lag, Sequence};

use super::error::TableError;
use super::sheet::Sheet;

impl Sheet {
    /// The first column of dates, or else the first of numbers if it goes in even steps. The `others` have
    /// another role.
    pub(crate) fn even_times(&mut self, others: &[String]) -> Option<String> {
        let shown = || {
            self.columns
                .iter()
                .filter(|own| !own.is_hidden && !own.name.is_empty() && !others.contains(&own.name))
        };
        let first =
            shown().find(|own| own.has_dates()).or_else(|| shown().find(|own| own.is_numeric()));
        let name = first?.name.clone();
        let is_date = self.has_dates(&name).ok()?;
        let notes = self.notes.len();
        let times = self.peek(&name);
        self.notes.truncate(notes);
        times.is_ok_and(|own| is_date || Sequence::are_even(&own)).then_some(name)
    }

    /// Adds a column for each lag that it lacks. It also gives each row's time, if there is one.
    pub(crate) fn add_lags(
        &mut self,
        lags: &[Lag],
        time: Option<&str>,
        runs: Option<&str>,
    ) -> Result<(Sequence, Option<Vec<f64>>), TableError> {
        let lacks = |lag: &&Lag| self.position(&lag.to_string()).is_err();
        let lags = Vec::from_iter(lags.iter().filter(lacks).cloned());
        let mut names = Vec::from_iter(lags.iter().map(|lag| lag.column.as_str()).chain(time));
        names.sort_unstable();
        names.dedup();
        let notes = self.notes.len();
        let columns = names.into_iter().map(|name| Ok((name, self.peek(name)?)));
        let mut table = Table::new(columns.collect::<Result<Vec<_>, TableError>>()?)?;
        // A column that is used is read again, with its notes.
        self.notes.truncate(notes);
        if let Some(name) = runs {
            table = table.with_labels(name, self.labels(name)?)?;
        }
        let sequence = Sequence::new(&table, time, runs)?;
        for (lag, values) in lags.iter().zip(sequence.lagged(&table, &lags)?) {
            self.add(&lag.to_string(), values);
        }
        Ok((sequence, time.map(|name| table.column(name).map(Vec::from)).transpose()?))
    }

    /// The numbers or dates of a column, which keeps them.
    fn peek(&mut self, name: &str) -> Result<Vec<f64>, TableError> {
        let position = self.position(name)?;
        let kept = self.columns[position].values.clone();
        let values = self.take_values(name, &[name.to_owned()]);
        self.columns[position].values = kept;
        values
    }
}
