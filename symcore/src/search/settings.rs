//! The settings of a search.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::prior::Prior;
use super::{Cluster, Move};
use crate::data::Weighting;
use crate::init::{Products, RampedHalfAndHalf, Sums};
use crate::{
    Backend, Cancel, Cpu, Dataset, Error, Grammar, Initialization, Likelihood, Loss, Op,
    SettingsError, SquaredError,
};

/// A search for equations: its settings, and [`run`](Self::run).
///
/// The settings are checked together when it runs. The same data, settings, seed and number of
/// rounds give the same result on any number of threads.
///
/// ```
/// use symcore::{Dataset, Search, Stop};
///
/// let x: Vec<f64> = (1..=20).map(f64::from).collect();
/// let y: Vec<f64> = x.iter().map(|x| 3.0 * x * x).collect();
/// let outcome = Search::new().run(&Dataset::new([("x", x)], [("y", y)])?)?;
///
/// assert_eq!(outcome.stop, Stop::Exact);
/// assert_eq!(outcome.model.equation().to_string(), "3*x^2");
/// # Ok::<(), symcore::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Search {
    pub(super) grammar: Grammar,
    pub(super) loss: Arc<dyn Loss>,
    pub(super) initializations: Vec<Arc<dyn Initialization>>,
    pub(super) backend: Arc<dyn Backend>,
    islands: Option<usize>,
    pub(super) population: usize,
    pub(super) generations: usize,
    pub(super) migrants: usize,
    pub(super) weights: [f64; Move::ALL.len()],
    pub(super) constants: RangeInclusive<f64>,
    pub(super) fitting_steps: usize,
    pub(super) parsimony: f64,
    pub(super) rounds: Option<usize>,
    pub(super) time: Option<Duration>,
    pub(super) cancel: Cancel,
    pub(super) threads: Option<usize>,
    pub(super) seed: u64,
    pub(super) prior: Prior,
    pub(super) only_refits: bool,
    whole_rounds: bool,
    pub(super) checkpoint: Option<(PathBuf, Duration)>,
    pub(super) cluster: Option<Arc<dyn Cluster>>,
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("grammar", &self.grammar)
            .field("loss", &self.loss.name())
            .field("backend", &self.backend.name())
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl Default for Search {
    fn default() -> Self {
        Self {
            grammar: Grammar::default(),
            loss: Arc::new(SquaredError),
            initializations: vec![
                Arc::new(Products),
                Arc::new(Sums),
                Arc::new(RampedHalfAndHalf::default()),
            ],
            backend: Arc::new(Cpu),
            islands: None,
            population: 32,
            generations: 4,
            migrants: 2,
            weights: Move::ALL.map(Move::default_weight),
            constants: -2.0..=2.0,
            fitting_steps: 10,
            parsimony: 0.0,
            rounds: None,
            time: None,
            cancel: Cancel::new(),
            threads: None,
            seed: 0,
            prior: Prior::default(),
            only_refits: false,
            whole_rounds: false,
            checkpoint: None,
            cluster: None,
        }
    }
}

impl Search {
    /// The default settings. Without a budget, the search runs until it is exact or has stalled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the operators, costs and limits.
    pub fn grammar(self, grammar: Grammar) -> Self {
        Self { grammar, ..self }
    }

    /// Sets the loss. The default is [`SquaredError`].
    pub fn loss(self, loss: Arc<dyn Loss>) -> Self {
        Self { loss, ..self }
    }

    /// Sets where the islands start from, in place of [`Products`], [`Sums`] and
    /// [`RampedHalfAndHalf`]. They take their turns in order, one generation each.
    pub fn initializations(self, all: impl IntoIterator<Item = Arc<dyn Initialization>>) -> Self {
        Self { initializations: all.into_iter().collect(), ..self }
    }

    /// Sets what fits the candidates. The default is [`Cpu`].
    pub fn backend(self, backend: Arc<dyn Backend>) -> Self {
        Self { backend, ..self }
    }

    /// Sets the number of islands for each target: 1 to 4096. The default is the back end's, which
    /// is 8 on the CPU.
    pub fn islands(self, islands: usize) -> Self {
        Self { islands: Some(islands), ..self }
    }

    /// Sets how many formulas an island holds, and breeds in a generation: 2 to 4096, and 32 by
    /// default.
    pub fn population(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// Sets the generations in a round, after which islands migrate. The default is 4.
    pub fn generations(self, generations: usize) -> Self {
        Self { generations, ..self }
    }

    /// Sets how many formulas each island sends to the next in the ring. The default is 2.
    pub fn migrants(self, migrants: usize) -> Self {
        Self { migrants, ..self }
    }

    /// Sets how often a move is made, relative to the others. With 0 it is never made.
    pub fn weight(mut self, of: Move, weight: f64) -> Self {
        self.weights[of as usize] = weight;
        self
    }

    /// Sets the range that random constants start in, before fitting. The default is -2 to 2.
    pub fn constant_range(self, constants: RangeInclusive<f64>) -> Self {
        Self { constants, ..self }
    }

    /// Caps the steps in which a candidate's constants are fitted. The default is 10.
    ///
    /// The few candidates that reach the front get five times as many, and [`Move::Exponents`]
    /// twice.
    pub fn fitting_steps(self, fitting_steps: usize) -> Self {
        Self { fitting_steps, ..self }
    }

    /// Sets by how much each unit of complexity must lower the logarithm of the loss for an island
    /// to keep the longer formula, beyond what it would gain by chance. The default is 0.
    pub fn parsimony(self, parsimony: f64) -> Self {
        Self { parsimony, ..self }
    }

    /// Stops after this many rounds at the latest, and no longer when the search has stalled.
    pub fn max_rounds(self, rounds: usize) -> Self {
        Self { rounds: Some(rounds), ..self }
    }

    /// Stops after this long at the latest, and no longer when the search has stalled.
    ///
    /// The front is then still scored on all rows, which takes a few tenths of a second for a
    /// million.
    pub fn max_time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Stops when this flag is raised.
    pub fn cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Lets the round under way finish when time is up or the search is cancelled. The same number
    /// of rounds then repeats its result exactly. A checkpoint or a cluster implies this.
    pub fn whole_rounds(self, whole_rounds: bool) -> Self {
        Self { whole_rounds, ..self }
    }

    /// Runs on this many threads of its own, up to 4096, rather than on rayon's current pool.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Seeds all randomness. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Saves the whole state of the search to a file: at the start, at this interval and at the end.
    /// If the file exists, the search goes on from it, to the very front that it would have reached
    /// without a break.
    ///
    /// A file from other data or settings is refused. Only the budgets and the numbers of threads
    /// and processes may differ.
    pub fn checkpoint(self, path: impl Into<PathBuf>, interval: Duration) -> Self {
        Self { checkpoint: Some((path.into(), interval)), ..self }
    }

    /// Shares the work with other processes, which must run the same search on the same data.
    pub fn cluster(self, cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    /// The loss that it minimises.
    pub fn loss_function(&self) -> &dyn Loss {
        &*self.loss
    }

    pub(super) fn island_count(&self) -> usize {
        self.islands.unwrap_or_else(|| self.backend.islands())
    }

    /// Whether its state leaves the process.
    pub(super) fn is_shared(&self) -> bool {
        self.checkpoint.is_some() || self.cluster.is_some()
    }

    /// What work within a round, or after the last, should heed in place of `cancel`.
    pub(super) fn within_round(&self, cancel: Cancel) -> Cancel {
        if self.whole_rounds || self.is_shared() { Cancel::new() } else { cancel }
    }

    pub(super) fn cancel_after(&self, start: Instant, time: Option<Duration>) -> Cancel {
        self.cancel.or_at(time.and_then(|time| start.checked_add(time)))
    }

    pub(super) fn check(&self, data: &Dataset) -> Result<(), Error> {
        self.check_ranges()?;
        if self.prior.template.is_some() && (self.only_refits || !self.prior.guesses.is_empty()) {
            let reason = "it does not go with guesses, a refit or a forest";
            return Err(SettingsError::Template(reason.to_owned()).into());
        }
        let has_error_bars = matches!(data.weighting(), Weighting::ErrorBars(_));
        if has_error_bars && self.loss.likelihood() == Likelihood::Absolute {
            return Err(SettingsError::ErrorBars(self.loss.name().to_owned()).into());
        }
        // Outside the process, a native operator is only its name.
        for op in self.grammar.operators().filter(|_| self.is_shared()) {
            if matches!(op, Op::Custom(_)) && op.formula().is_none() {
                Op::named(op.name()).map_err(SettingsError::from)?;
            }
        }
        Ok(data.check_for(&*self.loss)?)
    }

    fn check_ranges(&self) -> Result<(), SettingsError> {
        self.grammar.check()?;
        SettingsError::within("the number of islands", self.island_count(), 1..=4096)?;
        SettingsError::within("the population", self.population, 2..=4096)?;
        SettingsError::within("the number of generations", self.generations, 1..=usize::MAX)?;
        SettingsError::within("the number of threads", self.threads.unwrap_or(1), 1..=4096)?;
        SettingsError::within("the number of migrants", self.migrants, 0..=4096)?;
        let weights = Move::ALL.iter().zip(self.weights);
        let amounts = weights.map(|(of, weight)| (format!("the weight of {of:?}"), weight));
        let others =
            [("the parsimony", self.parsimony), ("the margin", self.prior.margin.unwrap_or(0.0))];
        for (setting, amount) in
            amounts.chain(others.map(|(name, amount)| (name.to_owned(), amount)))
        {
            if !(0.0..=1e12).contains(&amount) {
                return Err(SettingsError::range(&setting, amount, "from 0 to 1e12"));
            }
        }
        if self.weights.iter().all(|&weight| weight == 0.0) {
            return Err(SettingsError::range("the weight of every move", 0, "above 0 for one"));
        }
        let constants = &self.constants;
        if constants.is_empty() || !constants.start().is_finite() || !constants.end().is_finite() {
            let setting = "the range of new constants";
            return Err(SettingsError::range(
                setting,
                format!("{constants:?}"),
                "finite and in order",
            ));
        }
        Ok(())
    }
}
