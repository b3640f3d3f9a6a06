//! The options that set up a search.

use std::path::PathBuf;

use symcore::config::Move;
use symcore::error::SettingsError;
use symcore::{PluginError, Search, Settings};

use super::{Override, assignment};
use crate::command::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// Read the settings of the search from this file. Any option that is given overrides it
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// learned, squared, absolute, huber, 'huber(0.5)', quantile, 'quantile(0.9)', poisson or logistic [default: learned]
    ///
    /// `learned` weighs the rows by the noise that they show, and `squared` is plain least squares.
    /// It may also be a formula in prediction and y, such as '((prediction - y)/y)^2'.
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    loss: Option<String>,
    /// Stop after this many seconds [default: when the search is exact or has stalled]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    max_seconds: Option<f64>,
    /// Stop after this many rounds, which gives the same result on any number of threads
    #[arg(long, value_name = "N")]
    rounds: Option<usize>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// What fits the candidates: cpu, or gpu in a build with the feature wgpu or cuda [default: cpu]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// Save the whole search to this file as it goes, and resume from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The seconds between checkpoints [default: 60]
    #[arg(long, value_name = "S", value_parser = seconds)]
    checkpoint_every: Option<f64>,
    /// Where islands start from: products, sums, sparse, grow, full, ramped [default: products,sums,ramped]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    init: Vec<String>,
    /// The number of islands [default: 8, and 32 on a GPU]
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
    /// Those of the file, if there is one, with these options in their place.
    pub fn settings(&self) -> Result<Settings, Failure> {
        let mut settings = match &self.config {
            None => Settings::default(),
            Some(path) => {
                let failure = |reason| Failure::Config { path: path.clone(), reason };
                let text = std::fs::read_to_string(path).map_err(|e| failure(e.to_string()))?;
                toml::from_str(&text).map_err(|error| {
                    let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
                    let line = before.split(|&byte| byte == b'\n').count();
                    failure(format!("line {line}: {}", error.message()))
                })?
            }
        };
        settings.loss.take_from(&self.loss);
        settings.backend.take_from(&self.backend);
        settings.max_seconds.take_from(&self.max_seconds);
        settings.rounds.take_from(&self.rounds);
        settings.threads.take_from(&self.threads);
        settings.checkpoint.take_from(&self.checkpoint);
        settings.checkpoint_every.take_from(&self.checkpoint_every);
        if self.checkpoint_every.is_some() && settings.checkpoint.is_none() {
            return Err(Failure::Needs { option: "--checkpoint-every", needed: "--checkpoint" });
        }

        let evolution = &mut settings.evolution;
        if !self.init.is_empty() {
            evolution.initializations = self.init.iter().map(|name| name.trim().into()).collect();
        }
        evolution.islands.take_from(&self.islands);
        evolution.population.take_from(&self.population);
        evolution.generations.take_from(&self.generations);
        evolution.fitting_steps.take_from(&self.fitting_steps);
        evolution.parsimony.take_from(&self.parsimony);
        evolution.moves.extend(self.moves.iter().copied());
        Ok(settings)
    }
}

pub fn search_from(settings: Settings) -> Result<Search, Failure> {
    Search::from_settings(settings).map_err(|error| match error {
        SettingsError::Plugin(PluginError::Unknown { kind: "back end", name, .. })
            if name == "gpu" =>
        {
            Failure::NoGpu
        }
        other => other.into(),
    })
}

fn move_weight(text: &str) -> Result<(Move, f64), String> {
    let (name, weight) = assignment(text)?;
    let names = Move::ALL.map(|of| format!("{of:?}").to_lowercase());
    let index = names.iter().position(|own| *own == name);
    Ok((Move::ALL[index.ok_or_else(|| format!("the moves are {}", names.join(", ")))?], weight))
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..f64::INFINITY).contains(seconds));
    seconds.ok_or("expected a number of seconds, 0 or more")
}
