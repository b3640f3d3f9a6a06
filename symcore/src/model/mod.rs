//! What a search found.

mod file;

pub use file::ModelError;

use crate::config::Settings;
use crate::data::{DataError, Dataset};
use crate::equation::{Equation, Format};
use crate::front::{Front, Member, Pick, PickError};
use crate::loss::Loss;

/// What a search found: one [`Front`] for each target.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    // Invariant: not empty, and all equations have the same inputs.
    fronts: Vec<Front>,
    settings: Option<Box<Settings>>,
}

impl Model {
    /// Gives `None` unless there is a front, and all have the same inputs.
    pub fn new(fronts: Vec<Front>) -> Option<Self> {
        let inputs = fronts.first()?.chosen().equation.schema();
        let agree = fronts.iter().all(|front| front.chosen().equation.schema() == inputs);
        agree.then_some(Self { fronts, settings: None })
    }

    /// The fronts must all be for one dataset.
    pub(crate) fn of_one_dataset(fronts: Vec<Front>) -> Self {
        Self { fronts, settings: None }
    }

    pub(crate) fn with_settings(self, settings: Settings) -> Self {
        Self { settings: Some(Box::new(settings)), ..self }
    }

    /// The settings of the search that found it, with the rounds that it ran as their only budget.
    /// It has none if it was made in another way, or comes from a file of version 1.
    pub fn settings(&self) -> Option<&Settings> {
        self.settings.as_deref()
    }

    /// One front for each target, in the order of the dataset. There is at least one.
    pub fn fronts(&self) -> &[Front] {
        &self.fronts
    }

    /// Chooses by another rule in every front. If one has no such member, nothing changes.
    pub fn choose(&mut self, pick: Pick) -> Result<(), PickError> {
        self.fronts.iter().try_for_each(|front| front.pick(pick).map(drop))?;
        self.fronts.iter_mut().try_for_each(|front| front.choose(pick))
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
    pub fn export(&self, format: Format) -> String {
        format.export(self.fronts.iter().map(|front| &front.chosen().equation))
    }

    /// Gives each member its [`held_out_loss`](Member::held_out_loss), on rows that the search did
    /// not see.
    pub fn validate(&mut self, held_out: &Dataset, loss: &dyn Loss) -> Result<(), DataError> {
        self.measure(held_out, loss, |member| &mut member.held_out_loss)
    }

    /// Gives each member its [`teacher_loss`](Member::teacher_loss), against a teacher's
    /// predictions.
    pub fn compare_with_teacher(
        &mut self,
        taught: &Dataset,
        loss: &dyn Loss,
    ) -> Result<(), DataError> {
        self.measure(taught, loss, |member| &mut member.teacher_loss)
    }

    fn measure(
        &mut self,
        data: &Dataset,
        loss: &dyn Loss,
        field: fn(&mut Member) -> &mut Option<f64>,
    ) -> Result<(), DataError> {
        data.check_for(loss)?;
        let members = self.fronts.iter().flat_map(Front::all);
        let losses = members.map(|member| member.equation.loss(data, loss));
        let losses: Vec<f64> = losses.collect::<Result<_, _>>()?;
        let members = self.fronts.iter_mut().flat_map(Front::all_mut);
        members.zip(losses).for_each(|(member, loss)| *field(member) = Some(loss));
        Ok(())
    }
}
