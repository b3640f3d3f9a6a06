//! Takes the runs of all targets through their rounds together, on one process or on many.
//!
//! Every process goes through the same exchanges in the same order, so whatever decides what comes
//! next, the clock included, is first agreed on.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::checkpoint::Saved;
use super::colony::Turn;
use super::hall::{Entry, Trial};
use super::identity::Identity;
use super::run::Run;
use super::team::Team;
use super::{Observer, Outcome, Progress, Search, Stop, Traffic};
use crate::{Cancel, Dataset, Error, Model};

/// One part in this many of a time limit is kept for fitting the front on all rows.
const FINISHING_PART: u32 = 50;

pub(super) struct Session<'a> {
    settings: &'a Search,
    team: Team<'a>,
    runs: Vec<Run<'a>>,
    /// Known only where a checkpoint or a cluster needs it.
    identity: Option<Identity>,
    rounds: usize,
    is_resumed: bool,
    start: Instant,
    /// Raised when the search should end.
    ending: Cancel,
    /// Raised when a round should be given up.
    abandon: Cancel,
    serial: Duration,
}

impl<'a> Session<'a> {
    pub(super) fn start(settings: &'a Search, data: &'a Dataset) -> Result<Self, Error> {
        let start = Instant::now();
        let ending = settings.cancel_after(start, settings.time.map(|t| t - t / FINISHING_PART));
        let mut session = Self {
            settings,
            team: Team::new(settings),
            runs: Vec::new(),
            identity: settings.is_shared().then(|| Identity::new(settings, data)),
            rounds: 0,
            is_resumed: false,
            start,
            abandon: settings.within_round(ending.clone()),
            ending,
            serial: Duration::ZERO,
        };
        let saved = session.prepare(data);
        let own = session.identity.clone().map(|identity| identity.with_budgets(settings));
        let mut all = session.team.exchange(saved.map(|saved| (own, saved)))?;
        for (rank, (identity, _)) in all.iter().enumerate() {
            if let Some((own, first)) = identity.as_ref().zip(all[0].0.as_ref())
                && let Some(differences) = own.differences(first)
            {
                let message = format!("it has, against rank 0, {differences}");
                return Err(Error::Rank { rank, message });
            }
        }
        if let Some(saved) = all.swap_remove(0).1 {
            (session.rounds, session.is_resumed) = (saved.rounds, true);
            let runs = session.runs.par_iter_mut().zip(saved.runs);
            session
                .team
                .here(|| runs.for_each(|(run, (state, islands))| run.resume(state, islands)));
        }
        let mut places = 0..;
        for run in &mut session.runs {
            run.keep_islands(|| places.next().is_some_and(|place| session.team.owns(place)));
        }
        Ok(session)
    }

    /// Starts the runs, and on rank 0 reads the checkpoint.
    fn prepare(&mut self, data: &'a Dataset) -> Result<Option<Saved>, Error> {
        let settings = self.settings;
        settings.check(data)?;
        self.team.start_threads(settings.threads)?;
        let saved = match (&settings.checkpoint, &self.identity) {
            (Some((path, _)), Some(identity)) if self.team.rank() == 0 => {
                Saved::read(path, identity)?
            }
            _ => None,
        };
        let targets = data.targets().names().par_iter();
        let runs = targets.map(|target| Run::start(settings, data, target, &self.abandon));
        self.runs = self.team.here(|| runs.collect::<Result<_, _>>())?;
        Ok(saved)
    }

    pub(super) fn search(&mut self, observer: &mut dyn Observer) -> Result<Stop, Error> {
        let openings = if self.is_resumed { 0 } else { self.settings.initializations.len() };
        for _ in 0..openings {
            self.take_turn(Turn::Opening)?;
        }
        self.team.bytes = 0;
        let mut saved_at: Option<Instant> = None;
        loop {
            let best: Vec<_> = self.runs.iter().filter_map(Run::best).collect();
            let (rounds, elapsed) = (self.rounds, self.start.elapsed());
            observer.progress(&Progress { rounds, elapsed, best: &best });

            let is_due =
                |(_, every): &(_, Duration)| saved_at.is_none_or(|at| at.elapsed() >= *every);
            let is_due = self.settings.checkpoint.as_ref().is_some_and(is_due);
            let own = [self.settings.cancel.is_cancelled(), self.ending.is_cancelled(), is_due];
            let all = self.team.exchange(Ok(own))?;
            let [is_cancelled, is_ending, is_due] = [0, 1, 2].map(|i| all.iter().any(|own| own[i]));
            let stop = self.stop(is_cancelled, is_ending);
            if is_due || stop.is_some() {
                self.save()?;
                saved_at = Some(Instant::now());
            }
            if let Some(stop) = stop {
                return Ok(stop);
            }
            let (start, shared) = (Instant::now(), self.team.shared);
            self.take_turn(Turn::Round)?;
            self.serial += start.elapsed().saturating_sub(self.team.shared - shared);
            self.rounds += usize::from(!self.abandon.is_cancelled());
        }
    }

    fn stop(&self, is_cancelled: bool, is_ending: bool) -> Option<Stop> {
        let all = |test: fn(&Run<'a>) -> bool| self.runs.iter().all(test);
        let stop = match () {
            () if all(Run::is_settled) => return Some(Stop::Exact),
            () if is_cancelled => return Some(Stop::Cancelled),
            () if all(Run::has_nothing_to_search) => Stop::Solved,
            () if is_ending => Stop::Time,
            () if all(Run::is_over) => Stop::Stalled,
            () if self.settings.rounds.is_some_and(|most| self.rounds >= most) => Stop::Rounds,
            () => return None,
        };
        // A budget may run out while an exact fit is only being shortened.
        Some(if all(Run::has_exact) { Stop::Exact } else { stop })
    }

    /// The islands evolve, and the hall takes the best of what they report.
    fn take_turn(&mut self, turn: Turn) -> Result<(), Error> {
        let (team, cancel) = (&mut self.team, &self.abandon);
        let mut runs: Vec<&mut Run> = self.runs.iter_mut().filter(|run| run.takes(turn)).collect();
        team.here(|| runs.par_iter_mut().for_each(|run| run.begin(turn)));

        let evolve = runs.par_iter_mut().map(|run| run.evolve(turn, cancel));
        let mut shares = team.share(|| evolve.collect::<Result<Vec<_>, _>>())?;
        let candidates = runs.iter_mut().enumerate().map(|(index, run)| {
            let reports = shares.iter_mut().flat_map(|share| std::mem::take(&mut share[index]));
            run.receive(turn, reports.collect())
        });
        let candidates: Vec<_> = candidates.collect();

        let trials = team
            .filter_map(&candidates, |run, expr| Trial::new(runs[run].problem(), expr, cancel))?;
        let trials: Vec<_> =
            runs.iter_mut().zip(trials).map(|(run, all)| run.promising(all)).collect();
        let entries =
            team.filter_map(&trials, |run, trial| Entry::new(runs[run].problem(), trial, cancel))?;
        team.here(|| {
            runs.par_iter_mut().zip(entries).for_each(|(run, entries)| run.admit(entries))
        });
        Ok(())
    }

    fn save(&mut self) -> Result<(), Error> {
        let (Some((path, _)), Some(identity)) = (&self.settings.checkpoint, self.identity.clone())
        else {
            return Ok(());
        };
        let bytes = self.team.bytes;
        let mut runs: Vec<_> =
            self.runs.iter().map(|run| (run.state().clone(), Vec::new())).collect();
        for share in
            self.team.exchange(Ok(self.runs.iter().map(Run::islands).collect::<Vec<_>>()))?
        {
            for ((_, all), colonies) in runs.iter_mut().zip(share) {
                all.resize_with(colonies.len(), Vec::new);
                all.iter_mut().zip(colonies).for_each(|(all, islands)| all.extend(islands));
            }
        }
        let saved = Saved { identity, rounds: self.rounds, runs };
        let written = if self.team.rank() == 0 { saved.write(path) } else { Ok(()) };
        self.team.exchange(written.map_err(Error::from))?;
        self.team.bytes = bytes;
        Ok(())
    }

    pub(super) fn outcome(&self, stop: Stop) -> Result<Outcome, Error> {
        let cancel =
            self.settings.within_round(self.settings.cancel_after(self.start, self.settings.time));
        let fronts = self.runs.par_iter().map(|run| run.front(&cancel));
        let model = Model::of_one_dataset(self.team.here(|| fronts.collect::<Result<_, _>>())?);
        let traffic = Traffic { bytes: self.team.bytes, serial: self.serial };
        let traffic = self.settings.cluster.is_some().then_some(traffic);
        Ok(Outcome { model, stop, rounds: self.rounds, elapsed: self.start.elapsed(), traffic })
    }
}
