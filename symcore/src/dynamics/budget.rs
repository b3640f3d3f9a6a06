//! The time, the rounds and the threads that a search's settings allow.

use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cancel::Cancel;
use crate::error::Error;
use crate::outcome::Stop;
use crate::search::driver::Search;

/// The most rows that are searched on, that are searched on again, and that the constants are
/// fitted to.
pub(super) const GRID_SIZES: [usize; 3] = [1024, 4096, 32768];

pub(super) struct Budget<'a> {
    search: &'a Search,
    start: Instant,
    threads: Option<ThreadPool>,
}

impl<'a> Budget<'a> {
    pub(super) fn start(search: &'a Search) -> Result<Self, Error> {
        search.settings.check()?;
        let pool = |count| ThreadPoolBuilder::new().num_threads(count).build();
        let threads = search.settings.threads.map(pool).transpose();
        let threads = threads.map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self { search, start: Instant::now(), threads })
    }

    pub(super) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Whether neither the time nor the rounds are limited.
    pub(super) fn is_open(&self) -> bool {
        self.search.settings.rounds.is_none() && self.search.settings.max_seconds.is_none()
    }

    /// What work should heed, if it may go on for this share of the time.
    pub(super) fn within_round(&self, share: f64) -> Cancel {
        self.search.within_round(self.search.cancel_after(self.start, share))
    }

    /// Why there is to be no further round, if there is a reason.
    pub(super) fn stop(&self, rounds: usize, share: f64) -> Option<Stop> {
        match () {
            () if self.search.cancel.is_cancelled() => Some(Stop::Cancelled),
            () if self.search.cancel_after(self.start, share).is_cancelled() => Some(Stop::Time),
            () => self.search.settings.rounds.filter(|most| rounds >= *most).map(|_| Stop::Rounds),
        }
    }

    /// One of several searches in a round, which together leave time to fit what they find. `None`
    /// if the time is up.
    pub(super) fn search(
        &self,
        round: usize,
        rounds: usize,
        share: f64,
        of: usize,
    ) -> Option<Search> {
        let (mut search, settings) = (self.search.clone().guesses([]), &self.search.settings);
        let left = settings.max_seconds.map(|all| share * all - self.elapsed().as_secs_f64());
        let own = left
            .filter(|_| !settings.whole_rounds && search.grace.is_none())
            .map(|left| 0.6 * left.max(0.0) / of as f64);
        (search.settings.max_seconds, search.settings.threads) = (own, None);
        (search.cancel, search.settings.whole_rounds) = (self.within_round(share), false);
        search.grace = None;
        let search = search.max_rounds(rounds).seed(settings.seed.wrapping_add(round as u64));
        (!search.cancel.is_cancelled()).then_some(search)
    }
}
