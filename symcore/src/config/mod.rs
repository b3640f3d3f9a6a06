//! What the user asked for, as plain data.

mod evolution;
mod moves;
mod prior;

use std::path::PathBuf;

pub use evolution::Evolution;
pub use moves::Move;
pub use prior::{Guess, Prior};
use serde::{Deserialize, Serialize};

pub use crate::bounds::Bounds;
pub use crate::grammar::{GrammarSettings, NestingLimit};
use crate::settings_error::SettingsError;

/// In place of a loss: squared error, with the rows weighted by the noise that they show.
pub(crate) const LEARNED: &str = "learned";

/// All that can be set on a [`Search`](crate::Search), with its plugins by name.
///
/// Each field is explained at the method of `Search` that sets it. Any serde format can hold the
/// settings, and what it leaves out has its default.
///
/// ```
/// use symcore::{Search, Settings};
///
/// let settings: Settings = serde_json::from_str(r#"{"seed": 3, "evolution": {"islands": 4}}"#)?;
/// let search = Search::from_settings(settings)?;
/// assert_eq!(search.settings(), Search::new().seed(3).islands(4).settings());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Settings {
    /// `learned`, a registered loss such as `huber(0.5)`, or a [formula](crate::LossFormula).
    pub loss: String,
    /// A registered back end.
    pub backend: String,
    /// The seed of all randomness.
    pub seed: u64,
    /// The budget of rounds.
    pub rounds: Option<usize>,
    /// The budget of time.
    pub max_seconds: Option<f64>,
    /// Whether the round under way is finished when the search is cut short.
    pub whole_rounds: bool,
    /// The number of threads, if it is not that of rayon's current pool.
    pub threads: Option<usize>,
    /// The file that the search is saved to and resumed from.
    pub checkpoint: Option<PathBuf>,
    /// The seconds between checkpoints.
    pub checkpoint_every: f64,
    /// The operators, costs and limits.
    pub grammar: GrammarSettings,
    /// The islands and their moves.
    pub evolution: Evolution,
    /// What the user already knows.
    pub prior: Prior,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: LEARNED.to_owned(),
            backend: "cpu".to_owned(),
            seed: 0,
            rounds: None,
            max_seconds: None,
            whole_rounds: false,
            threads: None,
            checkpoint: None,
            checkpoint_every: 60.0,
            grammar: GrammarSettings::default(),
            evolution: Evolution::default(),
            prior: Prior::default(),
        }
    }
}

impl Settings {
    /// What repeats a search of this many rounds, on any machine.
    pub(crate) fn repeating(&self, rounds: usize) -> Self {
        let Self { whole_rounds, threads, checkpoint, checkpoint_every, .. } = Self::default();
        Self {
            whole_rounds,
            threads,
            checkpoint,
            checkpoint_every,
            rounds: Some(rounds),
            max_seconds: None,
            ..self.clone()
        }
    }

    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        self.evolution.check()?;
        SettingsError::within("the number of threads", self.threads.unwrap_or(1), 1..=4096)?;
        SettingsError::amount("the margin", self.prior.margin.unwrap_or(0.0))?;
        if let Some(range) = self.prior.range.map(|own| own.range()).filter(|own| own.is_empty()) {
            return Err(SettingsError::range(
                "the range of the values",
                format!("{range:?}"),
                "in order",
            ));
        }
        let times = [
            ("the time limit", self.max_seconds.unwrap_or(0.0)),
            ("the time between checkpoints", self.checkpoint_every),
        ];
        match times.into_iter().find(|(_, seconds)| !(0.0..f64::INFINITY).contains(seconds)) {
            Some((name, seconds)) => Err(SettingsError::range(name, seconds, "0 seconds or more")),
            None => Ok(()),
        }
    }
}
