//! Columns of dates, as numbers.

use symcore::Dataset;

use super::error::TableError;
use super::moment::{Kind, Moment};
use super::note::Note;
use super::sheet::Sheet;
use super::time_scale::TimeScale;

const HALF_A_DAY: f64 = 43_200.0;

impl Sheet {
    /// A column of dates or times of day as numbers, with NaN where one is missing, and the scale
    /// that they are on. That is `scale`, with what it leaves open filled in.
    pub fn dates(&self, name: &str, scale: TimeScale) -> Result<(Vec<f64>, TimeScale), TableError> {
        let dates = self.moments(name, scale)?;
        let scale = self.completed(scale, dates.iter().map(|(_, moment)| *moment));
        let mut values = vec![f64::NAN; self.rows()];
        for &(row, moment) in dates {
            values[row - 1] = scale.count(moment).ok_or_else(|| TableError::UnlikeOrigin {
                row,
                column: name.to_owned(),
                text: moment.to_string(),
                scale,
            })?;
        }
        Ok((values, scale))
    }

    fn completed(
        &self,
        scale: TimeScale,
        moments: impl Iterator<Item = Moment> + Clone,
    ) -> TimeScale {
        let scale = if self.is_0_2 { scale } else { scale.or_from_zero(moments.clone()) };
        scale.suited_to(moments)
    }

    /// Times of day that run past midnight may mean the hour, or the time that has passed. Only an
    /// origin says that it is the hour.
    fn moments(&self, name: &str, scale: TimeScale) -> Result<&[(usize, Moment)], TableError> {
        let dates = self.columns[self.position(name)?].dates()?;
        let steps = dates.windows(2).map(|pair| (pair[1], pair[1].1.seconds_since(pair[0].1)));
        let mut backward = steps.filter(|(_, seconds)| *seconds < 0.0);
        let only_wraps = backward.clone().all(|(_, seconds)| seconds < -HALF_A_DAY);
        match backward.next().filter(|_| only_wraps && scale.origin.is_none()) {
            Some(((row, moment), _)) if moment.kind == Kind::TimeOfDay => {
                Err(TableError::Midnight { row, column: name.to_owned() })
            }
            _ => Ok(dates),
        }
    }

    pub(super) fn has_dates(&self, name: &str) -> Result<bool, TableError> {
        Ok(self.columns[self.position(name)?].has_dates())
    }

    /// The values of a column of numbers or of dates. Those of dates that are used together are
    /// on one scale, so that their difference is a duration.
    pub(super) fn take_values(
        &mut self,
        name: &str,
        together: &[String],
    ) -> Result<Vec<f64>, TableError> {
        if !self.has_dates(name)? {
            return self.take_numbers(name);
        }
        let kind = self.moments(name, self.time_scale)?.first().map(|(_, own)| own.kind);
        let others =
            self.columns.iter().filter(|own| own.has_dates() && together.contains(&own.name));
        let moments = others.flat_map(|own| own.dates().unwrap_or_default()).map(|(_, own)| *own);
        let shared = self.completed(self.time_scale, moments.filter(|own| Some(own.kind) == kind));
        let (values, scale) = self.dates(name, shared)?;
        self.notes.push(Note::Dates { column: name.to_owned(), scale });
        self.time_scales.push((name.to_owned(), scale));
        Ok(values)
    }

    /// Has the equations for `data` remember how those of its columns that were dates were read.
    pub(crate) fn remember_dates(&self, data: Dataset) -> Dataset {
        self.time_scales.iter().fold(data, |data, (name, scale)| {
            data.clone().with_time_scale(name, &scale.to_string()).unwrap_or(data)
        })
    }
}
