//! The options for rows that follow one another in steps of time.

use symcore::series::{Lag, Sequence};

use crate::command::console::Console;
use crate::command::failure::Failure;
use crate::table::Sheet;

#[derive(clap::Args)]
#[command(next_help_heading = "Steps in time")]
pub struct LagOptions {
    /// Offer the targets and the inputs from 1 to N rows earlier, as lag(y, 1) and so on
    #[arg(long, value_name = "N")]
    pub lags: Option<usize>,
    /// The times or dates that put the rows in order, for lags [default: dates, or a first column in even steps]
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// A column of labels that tells series apart, for lags [default: that of --by]
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
}

/// How the rows of a table follow one another.
pub struct Steps {
    pub sequence: Sequence,
    /// For each row of the table.
    pub times: Option<Vec<f64>>,
}

impl LagOptions {
    /// The column of times. The `others` have another role, and are taken for it only if they are named.
    pub fn time<'a>(
        &'a self,
        sheet: &mut Sheet,
        others: impl Iterator<Item = &'a String>,
    ) -> Option<String> {
        let spelled = |name: &String| sheet.spelled(name.trim());
        let (named, others) =
            (self.time.as_ref().map(spelled), Vec::from_iter(others.chain(&self.run).map(spelled)));
        named.or_else(|| sheet.even_times(&others))
    }

    /// Gives the sheet a column for each lag. `groups` are the runs, unless others are named.
    pub fn add(
        &self,
        sheet: &mut Sheet,
        lags: &[Lag],
        (time, groups): (Option<&str>, Option<&String>),
        console: &Console,
    ) -> Result<Steps, Failure> {
        let runs = self.run.as_ref().or(groups).map(|name| sheet.spelled(name.trim()));
        let (sequence, times) = sheet.add_lags(lags, time, runs.as_deref())?;
        console.notes(self.time.is_none().then(|| match time {
            Some(time) => format!("lags go by the time in {time:?}, and cross no gap in it; --ignore it to go by the order of the rows"),
            None => "lags go by the order of the rows, with the earliest first".to_owned(),
        }));
        Ok(Steps { sequence, times })
    }

    /// Refuses the options that would do nothing.
    pub fn check_unused(&self) -> Result<(), Failure> {
        let option = self.time.as_ref().map(|_| "--time").or(self.run.as_ref().map(|_| "--run"));
        option.map_or(Ok(()), |option| {
            Err(Failure::Needs { option, needed: "--lags, or a formula with lag or diff" })
        })
    }
}
