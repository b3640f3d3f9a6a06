//! What must be the same for two searches to be one: the data, and every setting but the budget.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Search;
use crate::Dataset;
use crate::data::Weighting;

/// Each aspect in words. Checkpoints store these, so their wording is part of that format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Identity(BTreeMap<String, String>);

impl Identity {
    pub(super) fn new(search: &Search, data: &Dataset) -> Self {
        let Search { prior, loss, .. } = search;
        let (weighting, weights): (_, &[f64]) = match data.weighting() {
            Weighting::Equal => ("none", &[]),
            Weighting::Weights(weights) => ("weights", weights),
            Weighting::ErrorBars(sigma) => ("error bars", sigma),
        };
        let columns = data.inputs().iter().chain(data.targets().iter()).map(|(_, values)| values);
        let values = columns.chain([weights]).flatten().flat_map(|value| value.to_le_bytes());
        let inputs = data.usable().into_iter().map(|input| data.inputs().names()[input].clone());
        let guesses = prior.guesses.iter().flat_map(|guess| guess.to_string().into_bytes());
        // A loss's name leaves out its parameter, but its values show it.
        let probes = [-1e9, 0.75, 1e9].map(|at| format!("{:.9e}", loss.gradient(at, 0.5)));
        let aspects = [
            ("the inputs", list(inputs)),
            ("the targets", list(data.targets().names().iter().cloned())),
            ("the number of rows", data.rows().to_string()),
            ("the weighting", format!("{weighting}, {}", optional(data.independent_rows()))),
            ("the values in the data", format!("checksum {:016x}", checksum(values))),
            ("the units", list(data.units().iter().map(|(name, unit)| format!("{name}={unit}")))),
            (
                "the loss",
                format!("{} (checksum {:016x})", loss.name(), checksum(probes.concat().bytes())),
            ),
            ("the initializations", list(search.initializations.iter().map(|i| i.name().into()))),
            ("the back end", search.backend.name().to_owned()),
            ("the number of islands", search.island_count().to_string()),
            ("the population", search.population.to_string()),
            ("the number of generations", search.generations.to_string()),
            ("the number of migrants", search.migrants.to_string()),
            ("the weights of the moves", list(search.weights.iter().map(f64::to_string))),
            ("the range of new constants", format!("{:?}", search.constants)),
            ("the fitting steps", search.fitting_steps.to_string()),
            ("the parsimony", search.parsimony.to_string()),
            ("the seed", search.seed.to_string()),
            ("the template", optional(prior.template.as_ref().map(|t| t.description()))),
            (
                "the guesses",
                format!("{} (checksum {:016x})", prior.guesses.len(), checksum(guesses)),
            ),
            ("the required inputs", list(prior.required.iter().cloned())),
            ("the demand for dimensionless constants", prior.dimensionless_constants.to_string()),
            ("the margin", optional(prior.margin)),
        ];
        let aspects = aspects.into_iter().chain(search.grammar.description());
        Self(aspects.map(|(aspect, value)| (aspect.to_owned(), value)).collect())
    }

    /// With the budgets too, on which the processes of one search must agree.
    pub(super) fn with_budgets(mut self, search: &Search) -> Self {
        let budgets = [
            ("the limit on rounds", optional(search.rounds)),
            ("a time limit", search.time.is_some().to_string()),
            ("a checkpoint", search.checkpoint.is_some().to_string()),
        ];
        self.0.extend(budgets.map(|(aspect, value)| (aspect.to_owned(), value)));
        self
    }

    /// Each aspect of this one that `other` does not share, in words.
    pub(super) fn differences(&self, other: &Self) -> Option<String> {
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
pub(super) fn checksum(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, mix)
}
