//! What must be the same for two searches to be one: the data, and every setting but the budget.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::search::Search;
use crate::config::{Move, Settings};
use crate::data::{Dataset, Independence, Weighting};
use crate::search::problem::FEWEST_INDEPENDENT_ROWS;

const LEARNING: &str = "the learning of the noise";
/// Releases up to 0.2.0 did not have this aspect.
const RULES: &str = "the rules for tables and teachers";
const ISLANDS: &str = "the number of islands";

/// Each aspect in words. Checkpoints store these, so their wording is part of that format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fingerprint(BTreeMap<String, String>);

impl Fingerprint {
    pub(crate) fn new(search: &Search, data: &Dataset) -> Self {
        let (Settings { prior, evolution, seed, .. }, loss) = (&search.settings, &search.loss);
        let [low, high] = evolution.constant_range;
        let (weighting, weights): (_, &[f64]) = match data.weighting() {
            Weighting::Equal => ("none", &[]),
            Weighting::Weights(weights) => ("weights", weights),
            Weighting::ErrorBars(sigma) => ("error bars", sigma),
        };
        let independent_rows = match data.independence() {
            Independence::Full => None,
            Independence::Smooth => Some(FEWEST_INDEPENDENT_ROWS),
            Independence::Rows(rows) => Some(rows),
        };
        let columns = data.inputs().iter().chain(data.targets().iter()).map(|(_, values)| values);
        let values = columns.chain([weights]).flatten().flat_map(|value| value.to_le_bytes());
        let inputs = data.usable().into_iter().map(|input| data.inputs().names()[input].clone());
        let guesses = search.guesses.iter().flat_map(|guess| guess.to_string().into_bytes());
        // A loss's name leaves out its parameter, but its values show it.
        let probes = [-1e9, 0.75, 1e9].map(|at| format!("{:.9e}", loss.gradient(at, 0.5)));
        let aspects = [
            ("the inputs", list(inputs)),
            ("the inputs of single targets", format!("{:?}", data.inputs_for())),
            ("the targets", list(data.targets().names().iter().cloned())),
            ("the number of rows", data.rows().to_string()),
            ("the weighting", format!("{weighting}, {}", optional(independent_rows))),
            ("the values in the data", format!("checksum {:016x}", checksum(values))),
            ("the units", list(data.units().iter().map(|(name, unit)| format!("{name}={unit}")))),
            (
                "the loss",
                format!("{} (checksum {:016x})", loss.name(), checksum(probes.concat().bytes())),
            ),
            ("the initializations", list(search.initializations.iter().map(|i| i.name().into()))),
            (LEARNING, search.learns_noise.to_string()),
            (RULES, "0.3".to_owned()),
            ("the back end", search.backend.name().to_owned()),
            (ISLANDS, search.recipe().islands().to_string()),
            ("the population", evolution.population.to_string()),
            ("the number of generations", evolution.generations.to_string()),
            ("the number of migrants", evolution.migrants.to_string()),
            (
                "the weights of the moves",
                list(Move::ALL.iter().map(|&of| evolution.weight(of).to_string())),
            ),
            ("the range of new constants", format!("{:?}", low..=high)),
            ("the fitting steps", evolution.fitting_steps.to_string()),
            ("the parsimony", evolution.parsimony.to_string()),
            ("the seed", seed.to_string()),
            ("the template", optional(prior.template.as_ref().map(|t| t.description()))),
            (
                "the guesses",
                format!("{} (checksum {:016x})", search.guesses.len(), checksum(guesses)),
            ),
            ("the required inputs", list(prior.require.iter().cloned())),
            ("the demand for dimensionless constants", prior.dimensionless_constants.to_string()),
            ("the margin", optional(prior.margin)),
            ("the increasing inputs", list(prior.increasing.iter().cloned())),
            ("the decreasing inputs", list(prior.decreasing.iter().cloned())),
            (
                "the range of the values",
                optional(prior.range.map(|own| format!("{:?}", own.range()))),
            ),
            ("the column of groups", optional(data.groups())),
        ];
        let aspects = aspects.into_iter().chain(search.grammar.description());
        Self(aspects.map(|(aspect, value)| (aspect.to_owned(), value)).collect())
    }

    /// Whether the search was begun by a release that never learned the noise.
    pub(crate) fn predates_learning(&self) -> bool {
        !self.0.contains_key(LEARNING)
    }

    /// Whether the search was begun by release 0.2.0 or an earlier one.
    pub(crate) fn predates_0_3(&self) -> bool {
        !self.0.contains_key(RULES)
    }

    pub(crate) fn islands(&self) -> Option<usize> {
        self.0.get(ISLANDS)?.parse().ok()
    }

    /// With the budgets too, on which the processes of one search must agree.
    pub(crate) fn with_budgets(mut self, search: &Search) -> Self {
        let budgets = [
            ("the limit on rounds", optional(search.settings.rounds)),
            ("a time limit", search.settings.max_seconds.is_some().to_string()),
            ("a checkpoint", search.settings.checkpoint.is_some().to_string()),
        ];
        self.0.extend(budgets.map(|(aspect, value)| (aspect.to_owned(), value)));
        self
    }

    /// Each aspect of this one that `other` does not share, in words.
    pub(crate) fn differences(&self, other: &Self) -> Option<String> {
        let difference = |(aspect, own): (&String, &String)| {
            let theirs = other.0.get(aspect).filter(|theirs| *theirs != own)?;
            Some(format!("{aspect}: {own}, against {theirs}"))
        };
        let differences: Vec<String> = self.0.iter().filter_map(difference).collect();
        (!differences.is_empty()).then(|| differences.join("; "))
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(" "))
}

fn optional(value: Option<impl ToString>) -> String {
    value.map_or("none".to_owned(), |value| value.to_string())
}

/// FNV-1a. Stored checksums need a hash that no release of a dependency will change.
pub(crate) fn checksum(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, mix)
}
