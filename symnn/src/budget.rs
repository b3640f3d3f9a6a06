//! One time limit and one observer, for all the steps of distilling a block.

use std::time::{Duration, Instant};

use symcore::{Dataset, Equation, Observer, Outcome, Search};

use crate::Error;

/// The share of a time limit that may go on what comes before the last search.
const PREPARING_SHARE: f64 = 0.5;

pub(crate) struct Budget<'a> {
    search: Search,
    observer: &'a mut dyn Observer,
    start: Instant,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(search: &Search, observer: &'a mut dyn Observer) -> Self {
        Self { search: search.clone(), observer, start: Instant::now() }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.search.settings().seed
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Whether it is time for the last search.
    pub(crate) fn is_due(&self) -> bool {
        self.search.is_cancelled() || self.left(PREPARING_SHARE).is_some_and(|left| left.is_zero())
    }

    /// The last search.
    pub(crate) fn search(&mut self, data: &Dataset, margin: Option<f64>) -> Result<Outcome, Error> {
        self.run(self.search.clone(), 1.0, data, margin)
    }

    /// A search that prepares for the last.
    pub(crate) fn survey(&mut self, data: &Dataset, margin: Option<f64>) -> Result<Outcome, Error> {
        self.run(self.search.clone().without_checkpoint(), PREPARING_SHARE, data, margin)
    }

    /// Later searches start from these, in place of any guesses at the block's own outputs.
    pub(crate) fn start_from(&mut self, guesses: Vec<Equation>) {
        self.search = self.search.clone().guesses(guesses);
    }

    fn run(
        &mut self,
        search: Search,
        share: f64,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, Error> {
        let search = margin.into_iter().fold(search, Search::margin);
        let left = self.left(share).map(|left| left.max(Duration::from_millis(1)));
        Ok(left.into_iter().fold(search, Search::max_time).run_observed(data, self.observer)?)
    }

    /// The time until this share of the limit has passed, if there is a limit.
    fn left(&self, share: f64) -> Option<Duration> {
        let limit =
            Duration::try_from_secs_f64(share * self.search.settings().max_seconds?).ok()?;
        Some(limit.saturating_sub(self.elapsed()))
    }
}
