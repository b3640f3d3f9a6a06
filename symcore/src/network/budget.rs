//! One time limit and one observer, for all the steps of distilling a block.

use std::time::{Duration, Instant};

use super::error::BlockError;
use crate::data::Dataset;
use crate::equation::Equation;
use crate::outcome::{Outcome, Stop};
use crate::search::driver::{Observer, Search};

/// The share of a time limit that may go on what comes before the last search.
const PREPARING_SHARE: f64 = 0.5;
/// The share by which a search in derived inputs must be over.
const DETOUR_SHARE: f64 = 0.7;

pub(crate) struct Budget<'a> {
    search: Search,
    observer: &'a mut dyn Observer,
    start: Instant,
    /// Whether a later search has found what the checkpoint lacks.
    has_left_checkpoint: bool,
    /// Whether the search for a law was given up.
    pub has_approximated: bool,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(search: &Search, observer: &'a mut dyn Observer) -> Self {
        Self {
            search: search.clone().suited_to_network(),
            observer,
            start: Instant::now(),
            has_left_checkpoint: false,
            has_approximated: false,
        }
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
    pub(crate) fn search(
        &mut self,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        self.run(self.search.clone(), 1.0, data, margin)
    }

    /// A search that prepares for the last.
    pub(crate) fn survey(
        &mut self,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        self.run(self.search.clone().without_checkpoint(), PREPARING_SHARE, data, margin)
    }

    /// The last search, until it is time for another if that proves to be needed.
    pub(crate) fn begin(
        &mut self,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        self.run(self.search.clone(), PREPARING_SHARE, data, margin)
    }

    /// The rest of the search that was [begun](Self::begin).
    pub(crate) fn go_on(
        &mut self,
        begun: Outcome,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        match self.search.settings().checkpoint {
            Some(_) if !self.has_left_checkpoint => self.search(data, margin),
            _ => self.search_again(&begun, data, margin),
        }
    }

    /// A last search that starts from the equations of an earlier one.
    pub(crate) fn search_again(
        &mut self,
        earlier: &Outcome,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        self.follow(&[earlier], 1.0, data, margin)
    }

    /// Searches other inputs that are derived from those of `data`, and then `data` again.
    pub(crate) fn search_by_way_of(
        &mut self,
        derived: &Dataset,
        earlier: &Outcome,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        let search = self.search.clone().without_checkpoint().guesses([]);
        let detour = self.run(search, DETOUR_SHARE, derived, margin)?;
        if detour.stop == Stop::Cancelled {
            let mut outcome = earlier.clone();
            outcome.stop = detour.stop;
            return Ok(outcome);
        }
        self.follow(&[earlier, &detour], DETOUR_SHARE, data, margin)
    }

    /// Whether equations can be handed on, and no prior knowledge needs the inputs as they are.
    pub(crate) fn takes_guesses(&self) -> bool {
        let prior = &self.search.settings().prior;
        prior.template.is_none()
            && [&prior.require, &prior.increasing, &prior.decreasing]
                .iter()
                .all(|own| own.is_empty())
    }

    fn follow(
        &mut self,
        earlier: &[&Outcome],
        share: f64,
        data: &Dataset,
        margin: Option<f64>,
    ) -> Result<Outcome, BlockError> {
        // The same seed would try the same formulas again.
        let mut search = self.search.clone().without_checkpoint().seed(self.seed().wrapping_add(1));
        self.has_left_checkpoint = true;
        if search.settings().prior.template.is_none() {
            let all = earlier.iter().flat_map(|own| own.model.equations());
            let refused = earlier.iter().flat_map(|own| &own.refused).map(|own| &own.equation);
            let all = all.chain(refused);
            search = search
                .guesses(all.filter(|own| data.targets().column(own.target()).is_ok()).cloned());
        }
        let mut outcome = self.run(search, share, data, margin)?;
        let others = earlier.iter().flat_map(|own| &own.refused);
        outcome.refused.extend(
            others.filter(|own| data.targets().column(own.equation.target()).is_err()).cloned(),
        );
        outcome.rounds += earlier.iter().map(|own| own.rounds).sum::<usize>();
        Ok(outcome)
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
    ) -> Result<Outcome, BlockError> {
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
