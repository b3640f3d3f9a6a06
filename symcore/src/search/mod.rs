//! The search: islands of evolving formulas, and the front that they feed.
//!
//! In each generation every [`island`] breeds candidates by the [`moves`], and the back end fits
//! them all as one batch, on a few rows. After each round the islands' best are checked on many
//! rows and [`finish`]ed for the [`hall`], from which the front is made. A [`run`] is all of this
//! for one target. The clock only ever ends the search, and the number of threads changes nothing.

mod archive;
mod evidence;
mod finish;
mod habitat;
mod hall;
mod island;
mod moves;
mod observer;
mod output;
mod precision;
mod problem;
mod run;
mod sampling;
mod settings;
mod shift;
mod stage;

use std::time::{Duration, Instant};

pub use moves::Move;
pub use observer::{Observer, Progress};
use rayon::prelude::*;
use run::Run;
pub use settings::Search;

use crate::data::Weighting;
use crate::{Dataset, Error, Likelihood, Model, SettingsError};

/// One part in this many of a time limit is kept for fitting the front on all rows.
const FINISHING_PART: u32 = 50;

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Every target has an equation that fits down to the rounding of the data.
    Exact,
    /// With no budget set, the pick had long stopped improving.
    Stalled,
    /// The budget of rounds was spent.
    Rounds,
    /// The budget of time was spent.
    Time,
    /// The [`Cancel`](crate::Cancel) flag was raised.
    Cancelled,
}

/// What a search found, and how it ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// One front for each target.
    pub model: Model,
    /// Why it ended.
    pub stop: Stop,
    /// How many rounds it completed.
    pub rounds: usize,
    /// How long it took.
    pub elapsed: Duration,
}

impl Search {
    /// Searches for equations that predict each target of `data`.
    ///
    /// However it stops, every target gets a front.
    pub fn run(&self, data: &Dataset) -> Result<Outcome, Error> {
        self.run_observed(data, &mut |_: &Progress| {})
    }

    /// Like [`run`](Self::run), and tells `observer` of its progress on the calling thread.
    pub fn run_observed(
        &self,
        data: &Dataset,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, Error> {
        let start = Instant::now();
        self.check_with(data)?;
        let until = |time: Option<Duration>| {
            self.cancel.or_at(time.and_then(|time| start.checked_add(time)))
        };
        let searching = until(self.time.map(|time| time - time / FINISHING_PART));
        let finishing = until(self.time);
        let workers = Workers::new(self.threads)?;
        let targets = data.targets().names();
        let runs = targets.par_iter().map(|target| Run::start(self, data, target, &searching));
        let mut runs: Vec<Run> = workers.run(|| runs.collect::<Result<_, _>>())?;

        let mut rounds = 0;
        let stop = loop {
            let best: Vec<_> = runs.iter().map(Run::best).collect();
            observer.progress(&Progress { rounds, elapsed: start.elapsed(), best: &best });
            if runs.iter().all(Run::is_settled) {
                break Stop::Exact;
            } else if searching.is_cancelled() {
                break if self.cancel.is_cancelled() { Stop::Cancelled } else { Stop::Time };
            } else if runs.iter().all(Run::is_over) {
                break Stop::Stalled;
            } else if self.rounds == Some(rounds) {
                break Stop::Rounds;
            }
            let unfinished = runs.par_iter_mut().filter(|run| !run.is_over());
            workers.run(|| unfinished.try_for_each(|run| run.round(&searching)))?;
            rounds += usize::from(!searching.is_cancelled());
        };
        // A budget may run out while an exact fit is only being shortened.
        let is_exact = runs.iter().all(Run::has_exact) && stop != Stop::Cancelled;
        let stop = if is_exact { Stop::Exact } else { stop };
        let fronts = workers
            .run(|| runs.par_iter().map(|run| run.front(&finishing)).collect::<Result<_, _>>())?;
        Ok(Outcome { model: Model::new(fronts), stop, rounds, elapsed: start.elapsed() })
    }

    fn check_with(&self, data: &Dataset) -> Result<(), Error> {
        self.check()?;
        let has_error_bars = matches!(data.weighting(), Weighting::ErrorBars(_));
        if has_error_bars && self.loss.likelihood() == Likelihood::Absolute {
            return Err(SettingsError::ErrorBars(self.loss.name().to_owned()).into());
        }
        Ok(data.check_for(&*self.loss)?)
    }
}

/// The search's own thread pool, or else the caller's.
struct Workers(Option<rayon::ThreadPool>);

impl Workers {
    fn new(threads: Option<usize>) -> Result<Self, Error> {
        let pool =
            threads.map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        Ok(Self(pool.transpose().map_err(|error| Error::Threads(error.to_string()))?))
    }

    fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}
