//! What a search is run on: the targets of the data, or the questions that its classes come down to.

use super::search::Search;
use crate::data::{Chain, Dataset};
use crate::error::Error;
use crate::loss::Link;
use crate::model::Model;
use crate::settings_error::SettingsError;

pub(super) struct Targets<'a> {
    /// With the loss that suits the targets.
    pub search: Search,
    /// As the user gave it.
    pub data: &'a Dataset,
    /// Each target of each of these gets a run.
    pub datasets: Vec<Dataset>,
    chain: Option<Chain>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(search: &Search, data: &'a Dataset) -> Result<Self, Error> {
        let (chain, mut search) = (Chain::new(data)?, search.clone().suited_to(data));
        // A GPU had more islands by default, and its old checkpoints go on with those.
        if search.backend.name() == "gpu" && search.settings.evolution.islands.is_none() {
            search.settings.evolution.islands = search.islands_of_0_2();
        }
        let prior = &search.settings.prior;
        let has_shape =
            prior.increasing.len() + prior.decreasing.len() > 0 || prior.range.is_some();
        let datasets = match &chain {
            None => vec![data.clone()],
            Some(Chain { labels, .. })
                if labels.len() > 2 && has_shape && !search.resumes_0_2() =>
            {
                return Err(SettingsError::ClassShape(labels.len()).into());
            }
            Some(chain) if search.loss.link() == Link::Sigmoid => chain.doubted_questions(data)?,
            Some(_) => return Err(SettingsError::ClassLoss(search.loss.name().to_owned()).into()),
        };
        Ok(Self { search, data, datasets, chain })
    }

    /// Each target's name and data, in the order of the fronts.
    pub(super) fn all(&self) -> Vec<(&str, &Dataset)> {
        let each = self
            .datasets
            .iter()
            .flat_map(|data| data.targets().names().iter().map(move |name| (name.as_str(), data)));
        each.collect()
    }

    /// Makes a model of their fronts into one of the data.
    pub(super) fn completed(&self, model: Model) -> Result<Model, Error> {
        let Some(chain) = self.chain.clone() else { return Ok(model) };
        Ok(model.with_chain(chain, self.data, &*self.search.loss)?)
    }
}
