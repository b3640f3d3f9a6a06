//! The settings of the islands.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::moves::Move;
use crate::settings_error::SettingsError;

/// The part of the [`Settings`](crate::Settings) that shapes the islands and their moves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Evolution {
    /// The registered initializations, in the order of their turns.
    pub initializations: Vec<String>,
    /// The number of islands, if it is not the back end's.
    pub islands: Option<usize>,
    /// The formulas on each island.
    pub population: usize,
    /// The generations in a round.
    pub generations: usize,
    /// The formulas that each island sends to the next.
    pub migrants: usize,
    /// The weight of each move that does not have its default one.
    pub moves: BTreeMap<Move, f64>,
    /// The lowest and the highest value that a random constant starts from.
    pub constant_range: [f64; 2],
    /// The most steps in which a candidate's constants are fitted.
    pub fitting_steps: usize,
    /// What islands charge for a unit of complexity, in logarithms of the loss.
    pub parsimony: f64,
}

impl Default for Evolution {
    fn default() -> Self {
        Self {
            initializations: ["products", "sums", "ramped"].map(str::to_owned).into(),
            islands: None,
            population: 32,
            generations: 4,
            migrants: 2,
            moves: BTreeMap::new(),
            constant_range: [-2.0, 2.0],
            fitting_steps: 10,
            parsimony: 0.0,
        }
    }
}

impl Evolution {
    pub(crate) fn weight(&self, of: Move) -> f64 {
        self.moves.get(&of).copied().unwrap_or(of.default_weight())
    }

    pub(super) fn check(&self) -> Result<(), SettingsError> {
        SettingsError::within("the population", self.population, 2..=4096)?;
        SettingsError::within("the number of generations", self.generations, 1..=usize::MAX)?;
        SettingsError::within("the number of migrants", self.migrants, 0..=4096)?;
        SettingsError::amount("the parsimony", self.parsimony)?;
        for (of, &weight) in &self.moves {
            SettingsError::amount(&format!("the weight of {of:?}"), weight)?;
        }
        if Move::ALL.iter().all(|&of| self.weight(of) == 0.0) {
            return Err(SettingsError::range("the weight of every move", 0, "above 0 for one"));
        }
        let [low, high] = self.constant_range;
        if !(low.is_finite() && high.is_finite() && low <= high) {
            let (setting, range) = ("the range of new constants", format!("{:?}", low..=high));
            return Err(SettingsError::range(setting, range, "finite and in order"));
        }
        Ok(())
    }
}
