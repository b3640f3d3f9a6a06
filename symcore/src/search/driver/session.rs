//! Takes the runs of all targets through their rounds together, on one process or on many.
//!
//! Every process goes through the same exchanges in the same order, so whatever decides what comes
//! next, the clock included, is first agreed on.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::checkpoint::Saved;
use super::fingerprint::Fingerprint;
use super::observer::{Observer, Progress};
use super::run::Run;
use super::search::Search;
use super::targets::Targets;
use super::workers::Workers;
use crate::cancel::Cancel;
use crate::config::Settings;
use crate::error::Error;
use crate::expr::Expr;
use crate::loss;
use crate::model::Model;
use crate::outcome::{Outcome, Stop, Traffic};
use crate::search::evolve::Turn;
use crate::search::select::Trial;

/// The rest of a time limit is kept for fitting the front on all rows.
const SEARCHING_SHARE: f64 = 0.98;
/// Of that, at most this is kept for the trials of what the islands have last found.
const MOST_TRIAL_SHARE: f64 = 0.1;

pub(crate) struct Session<'a> {
    search: &'a Search,
    targets: &'a Targets<'a>,
    workers: Workers<'a>,
    runs: Vec<Run<'a>>,
    /// Known only where a checkpoint or a cluster needs it.
    fingerprint: Option<Fingerprint>,
    rounds: usize,
    is_resumed: bool,
    learns_noise: bool,
    start: Instant,
    /// How long the last trials took.
    trials: Duration,
    /// Raised when a round should be given up.
    abandon: Cancel,
    /// Whether one was.
    is_cut: bool,
    serial: Duration,
}

impl<'a> Session<'a> {
    pub(crate) fn start(targets: &'a Targets) -> Result<Self, Error> {
        let (start, search) = (Instant::now(), &targets.search);
        let mut session = Self {
            search,
            targets,
            workers: Workers::new(search.cluster.as_deref()),
            runs: Vec::new(),
            fingerprint: search.is_shared().then(|| Fingerprint::new(search, targets.data)),
            rounds: 0,
            is_resumed: false,
            learns_noise: search.learns_noise,
            start,
            trials: Duration::ZERO,
            abandon: search.within_round(search.cancel_after(start, SEARCHING_SHARE)),
            is_cut: false,
            serial: Duration::ZERO,
        };
        let saved = session.read_checkpoint();
        let own = session.fingerprint.clone().map(|fingerprint| fingerprint.with_budgets(search));
        let mut all = session.workers.exchange(saved.map(|saved| (own, saved)))?;
        for (rank, (fingerprint, _)) in all.iter().enumerate() {
            if let Some((own, first)) = fingerprint.as_ref().zip(all[0].0.as_ref())
                && let Some(differences) = own.differences(first)
            {
                let message = format!("it has, against rank 0, {differences}");
                return Err(Error::Rank { rank, message });
            }
        }
        let saved = all.swap_remove(0).1;
        // A search goes on under the loss that it began with, whatever the default has become.
        if let Some(Saved { fingerprint, .. }) = saved.as_ref() {
            session.learns_noise &= !fingerprint.predates_learning();
            session.fingerprint = Some(fingerprint.clone());
        }
        session.start_runs()?;
        if let Some(saved) = saved {
            (session.rounds, session.is_resumed) = (saved.rounds, true);
            let runs = session.runs.par_iter_mut().zip(saved.runs);
            session
                .workers
                .here(|| runs.for_each(|(run, (state, islands))| run.resume(state, islands)));
        }
        let mut places = 0..;
        for run in &mut session.runs {
            run.keep_islands(|| places.next().is_some_and(|place| session.workers.owns(place)));
        }
        Ok(session)
    }

    /// Checks the settings, and on rank 0 reads the checkpoint.
    fn read_checkpoint(&mut self) -> Result<Option<Saved>, Error> {
        let search = self.search;
        self.targets.datasets.iter().try_for_each(|data| search.check(data))?;
        self.workers.start_threads(search.settings.threads)?;
        match (&search.settings.checkpoint, &self.fingerprint) {
            (Some(path), Some(own)) if self.workers.rank() == 0 => {
                Ok(Saved::read(path)?.map(|saved| saved.matching(own)).transpose()?)
            }
            _ => Ok(None),
        }
    }

    fn start_runs(&mut self) -> Result<(), Error> {
        let check = OnceLock::new();
        let start = |(target, data)| {
            Run::start(self.search, (data, &check), target, self.learns_noise, &self.abandon)
        };
        let runs = self.targets.all().into_par_iter().map(start);
        let runs = self.workers.here(|| runs.collect::<Result<_, _>>());
        let started = runs.map(|runs| self.runs = runs);
        self.workers.exchange(started).map(drop)
    }

    pub(crate) fn run(&mut self, observer: &mut dyn Observer) -> Result<Stop, Error> {
        let openings = if self.is_resumed { 0 } else { self.search.initializations.len() };
        for _ in 0..openings {
            self.take_turn(Turn::Opening)?;
        }
        self.workers.bytes = 0;
        let (mut saved_at, mut is_late) = (None::<Instant>, false);
        loop {
            let best: Vec<_> = self.runs.iter().filter_map(Run::best).collect();
            let (rounds, elapsed) = (self.rounds, self.start.elapsed());
            let is_stopped = &Cancel::new();
            observer.progress(&Progress { rounds, elapsed, best: &best, is_stopped });

            let Settings { checkpoint, checkpoint_every, .. } = &self.search.settings;
            let is_due = checkpoint.is_some()
                && saved_at.is_none_or(|at| at.elapsed().as_secs_f64() >= *checkpoint_every);
            let is_cancelled = self.search.cancel.is_cancelled() || is_stopped.is_cancelled();
            let own = [is_cancelled, is_late || self.ending().is_cancelled(), is_due];
            let all = self.workers.exchange(Ok(own))?;
            let [is_cancelled, is_ending, is_due] = [0, 1, 2].map(|i| all.iter().any(|own| own[i]));
            let stop = self.stop(is_cancelled, is_ending);
            if is_due || stop.is_some() {
                self.save()?;
                saved_at = Some(Instant::now());
            }
            if let Some(stop) = stop {
                let mut runs = Vec::from_iter(&mut self.runs);
                let waiting = Vec::from_iter(runs.iter_mut().map(|run| run.waiting()));
                hold_trials(&mut self.workers, &mut runs, &waiting, &self.abandon)?;
                self.is_cut |= self.abandon.is_cancelled();
                // A budget may run out while an exact fit is only being shortened.
                let is_exact = stop != Stop::Cancelled && self.runs.iter().all(Run::has_exact);
                return Ok(if is_exact { Stop::Exact } else { stop });
            }
            let (start, shared) = (Instant::now(), self.workers.shared);
            is_late = !self.take_turn(Turn::Round)?;
            self.serial += start.elapsed().saturating_sub(self.workers.shared - shared);
            self.rounds += usize::from(!is_late);
        }
    }

    fn stop(&self, is_cancelled: bool, is_ending: bool) -> Option<Stop> {
        let all = |test: fn(&Run<'a>) -> bool| self.runs.iter().all(test);
        let is_last = self.search.settings.rounds.is_some_and(|most| self.rounds >= most);
        match () {
            () if all(Run::is_settled) => Some(Stop::Exact),
            () if is_cancelled => Some(Stop::Cancelled),
            () if all(Run::has_nothing_to_search) => Some(Stop::Solved),
            () if is_ending => Some(Stop::Time),
            () if all(Run::is_over) => Some(Stop::Stalled),
            () => is_last.then_some(Stop::Rounds),
        }
    }

    /// Raised when the islands should stop, which leaves time to try their best formulas.
    fn ending(&self) -> Cancel {
        let limit = self.search.settings.max_seconds.unwrap_or(f64::INFINITY);
        let kept = (0.5 * self.trials.as_secs_f64() / limit).min(MOST_TRIAL_SHARE);
        self.search.cancel_after(self.start, SEARCHING_SHARE - kept)
    }

    /// The islands evolve, and the hall takes the best of what they report. Returns whether the turn
    /// was whole.
    fn take_turn(&mut self, turn: Turn) -> Result<bool, Error> {
        let cancel = &self.search.within_round(self.ending());
        let workers = &mut self.workers;
        let mut runs: Vec<&mut Run> = self.runs.iter_mut().filter(|run| run.takes(turn)).collect();
        workers.here(|| runs.par_iter_mut().for_each(|run| run.begin(turn, cancel)));

        let evolve = runs.par_iter_mut().map(|run| run.evolve(turn, cancel));
        let mut shares = workers.share(|| evolve.collect::<Result<Vec<_>, _>>())?;
        let candidates = runs.iter_mut().enumerate().map(|(index, run)| {
            let reports = shares.iter_mut().flat_map(|share| std::mem::take(&mut share[index]));
            run.receive(turn, reports.collect())
        });
        let candidates: Vec<_> = candidates.collect();

        let (is_bred, start) = (!cancel.is_cancelled(), Instant::now());
        hold_trials(workers, &mut runs, &candidates, &self.abandon)?;
        self.trials = start.elapsed();
        self.is_cut |= !is_bred || self.abandon.is_cancelled();
        Ok(!self.is_cut)
    }

    fn save(&mut self) -> Result<(), Error> {
        let (Some(path), Some(fingerprint)) =
            (&self.search.settings.checkpoint, self.fingerprint.clone())
        else {
            return Ok(());
        };
        let bytes = self.workers.bytes;
        let mut runs: Vec<_> =
            self.runs.iter().map(|run| (run.state().clone(), Vec::new())).collect();
        for share in
            self.workers.exchange(Ok(self.runs.iter().map(Run::islands).collect::<Vec<_>>()))?
        {
            for ((_, all), archipelagos) in runs.iter_mut().zip(share) {
                all.resize_with(archipelagos.len(), Vec::new);
                all.iter_mut().zip(archipelagos).for_each(|(all, islands)| all.extend(islands));
            }
        }
        let saved = Saved { fingerprint, rounds: self.rounds, runs };
        let written = if self.workers.rank() == 0 { saved.write(path) } else { Ok(()) };
        self.workers.exchange(written.map_err(Error::from))?;
        self.workers.bytes = bytes;
        Ok(())
    }

    pub(crate) fn outcome(&self, stop: Stop) -> Result<Outcome, Error> {
        let cancel = self.search.within_round(self.search.cancel_after(self.start, 1.0));
        let mut settings = self.search.settings.repeating(self.rounds);
        if !self.learns_noise {
            settings.loss = loss::to_text(&*self.search.loss);
        }
        let fronts = self.runs.par_iter().map(|run| run.front(&cancel));
        let model = Model::of_one_dataset(self.workers.here(|| fronts.collect::<Result<_, _>>())?)
            .with_settings(settings);
        let model = self.targets.completed(model)?;
        let traffic = Traffic { bytes: self.workers.bytes, serial: self.serial };
        let traffic = self.search.cluster.is_some().then_some(traffic);
        let (rounds, refused) = (self.rounds, self.runs.iter().filter_map(Run::refusal).collect());
        let (elapsed, is_repeatable) =
            (self.start.elapsed(), !self.is_cut && !cancel.is_cancelled());
        Ok(Outcome { model, stop, rounds, is_repeatable, elapsed, traffic, refused })
    }
}

/// Fits the candidates of each run on many rows, and offers the promising ones to its hall, refined.
fn hold_trials(
    workers: &mut Workers,
    runs: &mut [&mut Run],
    candidates: &[Vec<Expr>],
    cancel: &Cancel,
) -> Result<(), Error> {
    let trials =
        workers.filter_map(candidates, |run, expr| Trial::new(runs[run].refiner(cancel), expr))?;
    let trials: Vec<_> = runs.iter_mut().zip(trials).map(|(run, all)| run.promising(all)).collect();
    let entries =
        workers.filter_map(&trials, |run, trial| Some(trial.refined(runs[run].refiner(cancel))))?;
    workers.here(|| {
        runs.par_iter_mut().zip(entries).for_each(|(run, entries)| run.admit(entries.concat()))
    });
    Ok(())
}
