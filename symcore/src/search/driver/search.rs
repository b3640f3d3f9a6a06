//! Setting up a search.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::workers::Cluster;
use crate::backend::{self, Backend};
use crate::cancel::Cancel;
use crate::config::{Guess, LEARNED, Move, Settings};
use crate::cpu::Cpu;
use crate::data::{Dataset, Weighting};
use crate::equation::Equation;
use crate::error::Error;
use crate::grammar::Grammar;
use crate::loss::{self, Likelihood, Logistic, Loss, SquaredError};
use crate::operator::{Binary, Op, Unary};
use crate::search::evolve::Recipe;
use crate::search::propose::{Initialization, Products, RampedHalfAndHalf, Sums, registered};
use crate::settings_error::SettingsError;
use crate::template::Template;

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
    pub(crate) settings: Settings,
    // What the settings name. A plugin that is handed over as a value need not be registered.
    pub(crate) grammar: Grammar,
    pub(crate) loss: Arc<dyn Loss>,
    pub(crate) learns_noise: bool,
    pub(super) initializations: Vec<Arc<dyn Initialization>>,
    pub(super) backend: Arc<dyn Backend>,
    pub(crate) guesses: Vec<Equation>,
    pub(crate) cancel: Cancel,
    pub(super) cluster: Option<Arc<dyn Cluster>>,
    pub(super) only_refits: bool,
    pub(crate) grace: Option<Duration>,
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Search").field(&self.settings).finish()
    }
}

impl Default for Search {
    fn default() -> Self {
        Self {
            grammar: Grammar::default(),
            loss: Arc::new(SquaredError),
            learns_noise: true,
            initializations: vec![
                Arc::new(Products),
                Arc::new(Sums),
                Arc::new(RampedHalfAndHalf::default()),
            ],
            backend: Arc::new(Cpu),
            settings: Settings::default(),
            guesses: Vec::new(),
            cancel: Cancel::new(),
            cluster: None,
            only_refits: false,
            grace: None,
        }
    }
}

impl Search {
    /// The default settings. Without a budget, the search runs until it is exact or has stalled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks up the plugins that the settings name.
    pub fn from_settings(settings: Settings) -> Result<Self, SettingsError> {
        let learns_noise = settings.loss.trim() == LEARNED;
        let initializations = settings.evolution.initializations.iter();
        Ok(Self {
            grammar: Grammar::from_settings(&settings.grammar)?,
            loss: if learns_noise {
                Arc::new(SquaredError)
            } else {
                loss::from_text(&settings.loss)?
            },
            learns_noise,
            initializations: initializations
                .map(|name| registered(name))
                .collect::<Result<_, _>>()?,
            backend: backend::registered(&settings.backend)?,
            guesses: settings
                .prior
                .guesses
                .iter()
                .map(Guess::equation)
                .collect::<Result<_, _>>()?,
            settings,
            ..Self::default()
        })
    }

    /// All that has been set, as plain data.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Sets the operators, costs and limits.
    pub fn grammar(mut self, grammar: Grammar) -> Self {
        self.settings.grammar = grammar.settings();
        Self { grammar, ..self }
    }

    /// Sets the loss, under which every row keeps the weight that the data gives it.
    ///
    /// By default the loss is [`SquaredError`], with the rows weighted by the [`Noise`](crate::Noise)
    /// that they show. Setting that loss gives plain least squares.
    pub fn loss(mut self, loss: Arc<dyn Loss>) -> Self {
        self.settings.loss = loss::to_text(&*loss);
        Self { loss, learns_noise: false, ..self }
    }

    /// Sets where the islands start from, in place of [`Products`], [`Sums`] and
    /// [`RampedHalfAndHalf`]. They take their turns in order, one generation each.
    pub fn initializations(
        mut self,
        all: impl IntoIterator<Item = Arc<dyn Initialization>>,
    ) -> Self {
        self.initializations = all.into_iter().collect();
        let names = self.initializations.iter().map(|own| own.name().to_owned());
        self.settings.evolution.initializations = names.collect();
        self
    }

    /// Sets what fits the candidates. The default is [`Cpu`].
    pub fn backend(mut self, backend: Arc<dyn Backend>) -> Self {
        self.settings.backend = backend.name().to_owned();
        Self { backend, ..self }
    }

    /// Sets the number of islands for each target: 1 to 4096. The default is the back end's, which
    /// is 8 on the CPU.
    pub fn islands(mut self, islands: usize) -> Self {
        self.settings.evolution.islands = Some(islands);
        self
    }

    /// Sets how many formulas an island holds, and breeds in a generation: 2 to 4096, and 32 by
    /// default.
    pub fn population(mut self, population: usize) -> Self {
        self.settings.evolution.population = population;
        self
    }

    /// Sets the generations in a round, after which islands migrate. The default is 4.
    pub fn generations(mut self, generations: usize) -> Self {
        self.settings.evolution.generations = generations;
        self
    }

    /// Sets how many formulas each island sends to the next in the ring. The default is 2.
    pub fn migrants(mut self, migrants: usize) -> Self {
        self.settings.evolution.migrants = migrants;
        self
    }

    /// Sets how often a move is made, relative to the others. With 0 it is never made.
    pub fn weight(mut self, of: Move, weight: f64) -> Self {
        self.settings.evolution.moves.insert(of, weight);
        self
    }

    /// Sets the range that random constants start in, before fitting. The default is -2 to 2.
    pub fn constant_range(mut self, constants: RangeInclusive<f64>) -> Self {
        self.settings.evolution.constant_range = [*constants.start(), *constants.end()];
        self
    }

    /// Caps the steps in which a candidate's constants are fitted. The default is 10.
    ///
    /// The few candidates that reach the front get five times as many, and [`Move::Exponents`]
    /// twice.
    pub fn fitting_steps(mut self, fitting_steps: usize) -> Self {
        self.settings.evolution.fitting_steps = fitting_steps;
        self
    }

    /// Sets by how much each unit of complexity must lower the logarithm of the loss for an island
    /// to keep the longer formula, beyond what it would gain by chance. The default is 0.
    pub fn parsimony(mut self, parsimony: f64) -> Self {
        self.settings.evolution.parsimony = parsimony;
        self
    }

    /// Stops after this many rounds at the latest, and no longer when the search has stalled.
    pub fn max_rounds(mut self, rounds: usize) -> Self {
        self.settings.rounds = Some(rounds);
        self
    }

    /// Stops after this long at the latest, and no longer when the search has stalled.
    ///
    /// The front is then still scored on all rows, which takes a few tenths of a second for a
    /// million.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.settings.max_seconds = Some(time.as_secs_f64());
        self
    }

    /// Stops when this flag is raised.
    pub fn cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Lets the round under way finish when time is up or the search is cancelled. The same number
    /// of rounds then repeats its result exactly. A checkpoint or a cluster implies this.
    pub fn whole_rounds(mut self, whole_rounds: bool) -> Self {
        self.settings.whole_rounds = whole_rounds;
        self
    }

    /// As [`whole_rounds`](Self::whole_rounds), but a round that takes this much more than its time is
    /// given up. [`Outcome::is_repeatable`](crate::Outcome::is_repeatable) tells whether one was.
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace: Some(grace), ..self }
    }

    /// Runs on this many threads of its own, up to 4096, rather than on rayon's current pool.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Seeds all randomness. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Saves the whole state of the search to a file: at the start, at this interval and at the end.
    /// If the file exists, the search goes on from it, to the very front that it would have reached
    /// without a break.
    ///
    /// A file from other data or settings is refused. Only the budgets and the numbers of threads
    /// and processes may differ.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>, interval: Duration) -> Self {
        self.settings.checkpoint = Some(path.into());
        self.settings.checkpoint_every = interval.as_secs_f64();
        self
    }

    /// Shares the work with other processes, which must run the same search on the same data.
    pub fn cluster(self, cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    /// Gives every equation this outer form. The grammar and its limits then apply to the parts
    /// that are searched for, and the maximum size to their sum.
    pub fn template(mut self, template: Template) -> Self {
        self.settings.prior.template = Some(template);
        self
    }

    /// Starts from these equations too, such as those of an earlier [`Model`](crate::Model).
    ///
    /// Each serves the target of its name, or the only target. Its inputs are found by name, and
    /// its constants are fitted again. One that breaks a limit is not used. A template takes
    /// [starting values](Template::start) instead.
    pub fn guesses(mut self, guesses: impl IntoIterator<Item = Equation>) -> Self {
        self.guesses = guesses.into_iter().collect();
        self.settings.prior.guesses = self.guesses.iter().map(Guess::new).collect();
        self
    }

    /// Returns only equations that use this input, directly or through a derived one. For a
    /// category, any of its labels will do.
    pub fn require(mut self, input: &str) -> Self {
        self.settings.prior.require.push(input.to_owned());
        self
    }

    /// Where the data has [units](crate::Dataset::with_unit), allows only constants that are pure
    /// numbers. By default a constant takes whatever unit its place needs.
    pub fn dimensionless_constants(mut self, dimensionless: bool) -> Self {
        self.settings.prior.dimensionless_constants = dimensionless;
        self
    }

    /// Returns only equations that stay finite, in f32 too, on a box that reaches this share of
    /// each input's range beyond either end of it. An input of one sign comes at most half way to 0.
    ///
    /// That is tested at 512 points, half of them corners, and no divisor may change sign. Of
    /// several margins, the widest counts.
    pub fn margin(mut self, share: f64) -> Self {
        let wider = self.settings.prior.margin.filter(|margin| *margin > share);
        self.settings.prior.margin = wider.or(Some(share));
        self
    }

    /// Returns only equations that never fall as this input rises, anywhere in the box that the
    /// inputs span or within its [margin](Self::margin).
    ///
    /// That is proven by interval arithmetic. An equation whose proof would take more than some
    /// thousands of steps is not returned.
    pub fn increasing(mut self, input: &str) -> Self {
        self.settings.prior.increasing.push(input.to_owned());
        self
    }

    /// Like [`increasing`](Self::increasing), for equations that never rise.
    pub fn decreasing(mut self, input: &str) -> Self {
        self.settings.prior.decreasing.push(input.to_owned());
        self
    }

    /// Like [`increasing`](Self::increasing), for equations whose values stay in a range. Its ends
    /// may be infinite.
    pub fn range(mut self, range: RangeInclusive<f64>) -> Self {
        self.settings.prior.range = Some(range.into());
        self
    }

    /// The loss that it minimises on a target of numbers.
    pub fn loss_function(&self) -> &dyn Loss {
        &*self.loss
    }

    /// With the loss for classes, if `data` has them and no other loss is set. A run does this by
    /// itself.
    pub fn suited_to(self, data: &Dataset) -> Self {
        if self.learns_noise && data.classes().is_some() {
            self.loss(Arc::new(Logistic))
        } else {
            self
        }
    }

    /// With the operators for a network, unless it has a grammar of its own.
    ///
    /// Networks saturate, so `min`, `max` and `tanh` are added. No wave may be inside another,
    /// where it would only imitate that.
    pub fn suited_to_network(self) -> Self {
        if self.settings.grammar != Grammar::default().settings() || self.resumes_0_2() {
            return self;
        }
        let grammar = Grammar::default().with(Binary::Min).with(Binary::Max).with(Unary::Tanh);
        let waves = [("sin", "sin"), ("sin", "cos"), ("cos", "sin"), ("cos", "cos")];
        self.grammar(
            waves
                .into_iter()
                .fold(grammar, |own, (outer, inner)| own.nesting_limit(outer, inner, 0)),
        )
    }

    pub(super) fn recipe(&self) -> Recipe<'_> {
        let Self { settings, initializations, backend, .. } = self;
        Recipe { evolution: &settings.evolution, initializations, backend: &**backend }
    }

    /// Whether its state leaves the process.
    pub(crate) fn is_shared(&self) -> bool {
        self.settings.checkpoint.is_some() || self.cluster.is_some()
    }

    /// What work within a round, or after the last, should heed in place of `cancel`.
    pub(crate) fn within_round(&self, cancel: Cancel) -> Cancel {
        match self.cluster {
            _ if self.settings.whole_rounds || self.settings.checkpoint.is_some() => Cancel::new(),
            _ if let Some(grace) = self.grace => match self.cluster {
                Some(_) => Cancel::new(),
                None => Cancel::new().or_at(cancel.deadline.and_then(|at| at.checked_add(grace))),
            },
            // `mpirun` kills a second after it has passed on a signal.
            Some(_) => self.cancel.clone(),
            None => cancel,
        }
    }

    /// Also raised once this share of the time limit has passed since `start`.
    pub(crate) fn cancel_after(&self, start: Instant, share: f64) -> Cancel {
        let time =
            self.settings.max_seconds.and_then(|all| Duration::try_from_secs_f64(share * all).ok());
        self.cancel.or_at(time.and_then(|time| start.checked_add(time)))
    }

    pub(crate) fn check(&self, data: &Dataset) -> Result<(), Error> {
        self.grammar.check()?;
        SettingsError::within("the number of islands", self.recipe().islands(), 1..=4096)?;
        self.settings.check()?;
        if self.settings.prior.template.is_some() && (self.only_refits || !self.guesses.is_empty())
        {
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
                Op::stored_as(op.name()).map_err(SettingsError::from)?;
            }
        }
        Ok(data.check_for(&*self.loss)?)
    }
}
