//! What a search found.

mod classifier;
mod file;
mod forecast;
mod systems;

pub use classifier::{Classifier, Confusion};
pub use file::ModelError;
pub(crate) use systems::Systems;

use crate::config::Settings;
use crate::data::{Chain, DataError, Dataset};
use crate::equation::Equation;
use crate::front::{FittedRows, Front, Member, Pick, PickError};
use crate::loss::Loss;
use crate::render::Format;
use crate::settings_error::SettingsError;

/// What a search found: one [`Front`] for each target.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    // Invariant: not empty, and all equations have the same inputs.
    fronts: Vec<Front>,
    settings: Option<Box<Settings>>,
    /// Set if the fronts answer its questions.
    chain: Option<Chain>,
    /// Set if the fronts were fitted together, with the place of the chosen system.
    systems: Option<(Systems, usize)>,
    missing: Vec<String>,
}

impl Model {
    /// Gives `None` unless there is a front, and all have the same inputs.
    pub fn new(fronts: Vec<Front>) -> Option<Self> {
        let inputs = fronts.first()?.chosen().equation.schema();
        let agree = fronts.iter().all(|front| front.chosen().equation.schema() == inputs);
        agree.then(|| Self::of_one_dataset(fronts))
    }

    /// The fronts must all be for one dataset.
    pub(crate) fn of_one_dataset(fronts: Vec<Front>) -> Self {
        Self { fronts, settings: None, chain: None, systems: None, missing: Vec::new() }
    }

    /// With the equations of the `chosen` system. Every front was fitted to these `rows`.
    pub(crate) fn of_systems(
        systems: Systems,
        chosen: usize,
        rows: Option<&FittedRows>,
    ) -> Option<Self> {
        let front = |place| {
            let mut front = systems.front(place, chosen)?;
            front.rows = rows.cloned();
            Some(front)
        };
        let model = Self::new((0..systems.reasons.len()).map(front).collect::<Option<_>>()?)?;
        Some(Self { systems: Some((systems, chosen)), ..model })
    }

    pub(crate) fn fronts_mut(&mut self) -> &mut [Front] {
        &mut self.fronts
    }

    pub(crate) fn with_settings(self, settings: Settings) -> Self {
        Self { settings: Some(Box::new(settings)), ..self }
    }

    /// The fronts must answer the questions of the chain. Their losses are measured again, on the
    /// plain answers in `data`.
    pub(crate) fn with_chain(
        mut self,
        chain: Chain,
        data: &Dataset,
        loss: &dyn Loss,
    ) -> Result<Self, DataError> {
        self.chain = Some(chain);
        self.measure(data, loss, |member, loss| member.loss = loss.unwrap_or(member.loss))?;
        Ok(self)
    }

    /// The classes that its chosen equations give, if it was found for a
    /// [labelled](Dataset::labelled) target.
    pub fn classifier(&self) -> Option<Classifier> {
        let answers = Vec::from_iter(self.fronts.iter().map(|front| &front.chosen().equation));
        self.chain.as_ref().map(|chain| Classifier::new(chain, &answers))
    }

    /// The rows of `data` as the front in this place sees them.
    ///
    /// That is `data` itself, unless the model is a [`Classifier`]. Then the target is 1 for the
    /// front's class and otherwise 0, and the rows of earlier classes have no weight.
    pub fn rows_for(&self, front: usize, data: &Dataset) -> Result<Dataset, DataError> {
        match &self.chain {
            Some(chain) if front < self.fronts.len() => chain.question(front, data),
            _ => Ok(data.clone()),
        }
    }

    /// The settings of the search that found it, with the rounds that it ran as their only budget.
    /// It has none if it was made in another way, or comes from a file of version 1.
    pub fn settings(&self) -> Option<&Settings> {
        self.settings.as_deref()
    }

    /// Remembers which cells stood for a missing value in its table, such as `-999`.
    pub fn with_missing_cells(self, missing: Vec<String>) -> Self {
        Self { missing, ..self }
    }

    /// Those cells, for reading further tables of the kind.
    pub fn missing_cells(&self) -> &[String] {
        &self.missing
    }

    /// One front for each target, in the order of the dataset. There is at least one.
    pub fn fronts(&self) -> &[Front] {
        &self.fronts
    }

    /// Chooses by another rule in every front. If one has no such member, nothing changes.
    ///
    /// A classifier's front that no held-out row reached keeps its choice under [`Pick::HeldOut`].
    /// The rates of equations of motion are chosen as one system, whose complexity is their sum.
    pub fn choose(&mut self, pick: Pick) -> Result<(), PickError> {
        if let Some((systems, _)) = &self.systems {
            let rows = self.fronts[0].rows.as_ref();
            if let Some(model) = Self::of_systems(systems.clone(), systems.picked(pick)?, rows) {
                (self.fronts, self.systems) = (model.fronts, model.systems);
            }
            return Ok(());
        }
        let is_unreached = |place: usize, front: &Front| {
            self.chain.is_some() && place > 0 && front.pick(pick) == Err(PickError::NotValidated)
        };
        let fronts = self.fronts.iter_mut().enumerate();
        let mut fronts = Vec::from_iter(fronts.filter(|(place, own)| !is_unreached(*place, own)));
        fronts.iter().try_for_each(|(_, front)| front.pick(pick).map(drop))?;
        fronts.iter_mut().try_for_each(|(_, front)| front.choose(pick))
    }

    /// [Gives](Front::set_constants) the chosen equation of each front other constants.
    pub fn with_constants(mut self, values: Vec<Vec<f64>>) -> Result<Self, SettingsError> {
        let count = self.fronts.len();
        SettingsError::within("the number of lists of values", values.len(), count..=count)?;
        self.fronts.iter_mut().zip(values).try_for_each(|(front, own)| front.set_constants(own))?;
        Ok(Self { systems: None, ..self })
    }

    /// The chosen equation for the first target, which is often the only one.
    pub fn equation(&self) -> &Equation {
        &self.fronts[0].chosen().equation
    }

    /// Every equation of every front, such as to start another search from.
    pub fn equations(&self) -> impl Iterator<Item = &Equation> {
        self.fronts.iter().flat_map(Front::members).map(|member| &member.equation)
    }

    /// The chosen equations in another language, one after another. Functions get distinct names.
    ///
    /// A classifier gives [its own export](Classifier::export).
    pub fn export(&self, format: Format) -> String {
        match self.classifier() {
            Some(classifier) => classifier.export(format),
            None => format.export(self.fronts.iter().map(|front| &front.chosen().equation)),
        }
    }

    /// Gives each member its [`held_out_loss`](Member::held_out_loss), on rows that the search did
    /// not see. A classifier's front gets none if fewer than two of them are of its class or a
    /// later one.
    pub fn validate(&mut self, held_out: &Dataset, loss: &dyn Loss) -> Result<(), DataError> {
        self.measure(held_out, loss, |member, loss| member.held_out_loss = loss)
    }

    /// Gives each member its [`teacher_loss`](Member::teacher_loss), against a teacher's
    /// predictions.
    pub fn compare_with_teacher(
        &mut self,
        taught: &Dataset,
        loss: &dyn Loss,
    ) -> Result<(), DataError> {
        self.measure(taught, loss, |member, loss| member.teacher_loss = loss)
    }

    fn measure(
        &mut self,
        data: &Dataset,
        loss: &dyn Loss,
        record: fn(&mut Member, Option<f64>),
    ) -> Result<(), DataError> {
        let mut losses = Vec::new();
        for (place, front) in self.fronts.iter().enumerate() {
            let rows = match self.rows_for(place, data) {
                // Rows that were held out may all be of earlier classes.
                Err(DataError::TooFewWeights(_)) => None,
                rows => Some(rows?),
            };
            rows.iter().try_for_each(|rows| rows.check_for(loss))?;
            for member in front.all() {
                let own = rows.as_ref().map(|rows| member.equation.loss(rows, loss));
                losses.push(own.transpose()?);
            }
        }
        let members = self.fronts.iter_mut().flat_map(Front::all_mut);
        members.zip(losses).for_each(|(member, loss)| record(member, loss));
        Ok(())
    }
}
