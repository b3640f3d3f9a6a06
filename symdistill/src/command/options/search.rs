//! The options that set up a search.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{Set, assignment};
use crate::command::failure::Failure;
use crate::{LossFormula, Move, PluginError, Search, registry};

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// squared, absolute, huber, 'huber(0.5)', quantile, 'quantile(0.9)', poisson or logistic
    ///
    /// It may also be a formula in prediction and y, such as '((prediction - y)/y)^2'.
    #[arg(long, value_name = "NAME", default_value = "squared", allow_hyphen_values = true)]
    loss: String,
    /// Stop after this many seconds [default: when the search is exact or has stalled]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    pub max_seconds: Option<Duration>,
    /// Stop after this many rounds, which gives the same result on any number of threads
    #[arg(long, value_name = "N")]
    pub rounds: Option<usize>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// What fits the candidates: cpu, or gpu in a build with the feature wgpu or cuda
    #[arg(long, value_name = "NAME", default_value = "cpu")]
    backend: String,
    /// Save the whole search to this file as it goes, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The seconds between checkpoints
    #[arg(long, value_name = "S", value_parser = seconds, default_value = "60", requires = "checkpoint")]
    checkpoint_every: Duration,
    /// Where islands start from: products, sums, sparse, grow, full, ramped [default: products,sums,ramped]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    init: Vec<String>,
    /// The number of islands [default: 8, and 128 on a GPU]
    #[arg(long, value_name = "N")]
    islands: Option<usize>,
    /// The formulas on each island [default: 32]
    #[arg(long, value_name = "N")]
    population: Option<usize>,
    /// The generations in a round, after which islands migrate [default: 4]
    #[arg(long, value_name = "N")]
    generations: Option<usize>,
    /// How often a move is made, relative to the others, such as crossover=4
    #[arg(long = "move", value_name = "NAME=WEIGHT", value_parser = move_weight)]
    moves: Vec<(Move, f64)>,
    /// The most steps in which a candidate's constants are fitted [default: 10]
    #[arg(long, value_name = "N")]
    fitting_steps: Option<usize>,
    /// What islands charge for a unit of complexity, in logarithms of the loss [default: 0]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    parsimony: Option<f64>,
}

impl SearchOptions {
    /// With only what it takes to fit a given formula.
    pub fn fitter(&self, seed: u64) -> Result<Search, PluginError> {
        // Of the registered losses, only a number in brackets can follow the name.
        let (name, argument) = self.loss.split_once('(').unwrap_or((&self.loss, ""));
        let is_formula = name.contains(['*', '/', '^'])
            || self.loss.contains("prediction")
            || argument.contains('y');
        let loss = if is_formula {
            Arc::new(self.loss.parse::<LossFormula>()?)
        } else {
            registry::loss(self.loss.trim())?
        };
        Ok(Search::new().loss(loss).seed(seed).set(self.threads, Search::threads))
    }

    pub fn search(&self, fitter: Search) -> Result<Search, Failure> {
        let backend = registry::backend(&self.backend)
            .map_err(|error| if self.backend == "gpu" { Failure::NoGpu } else { error.into() })?;
        let initializations = self.init.iter().map(|name| registry::initialization(name.trim()));
        let initializations: Vec<_> = initializations.collect::<Result<_, _>>()?;
        Ok(fitter
            .backend(backend)
            .set(&self.checkpoint, |search, path| search.checkpoint(path, self.checkpoint_every))
            .set(Some(initializations).filter(|all| !all.is_empty()), Search::initializations)
            .set(self.max_seconds, Search::max_time)
            .set(self.rounds, Search::max_rounds)
            .set(self.islands, Search::islands)
            .set(self.population, Search::population)
            .set(self.generations, Search::generations)
            .set(self.fitting_steps, Search::fitting_steps)
            .set(self.parsimony, Search::parsimony)
            .set(&self.moves, |search, &(of, weight)| search.weight(of, weight)))
    }
}

fn move_weight(text: &str) -> Result<(Move, f64), String> {
    let (name, weight) = assignment(text)?;
    let names = Move::ALL.map(|of| format!("{of:?}").to_lowercase());
    let index = names.iter().position(|own| *own == name);
    Ok((Move::ALL[index.ok_or_else(|| format!("the moves are {}", names.join(", ")))?], weight))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, 0 or more")
}
