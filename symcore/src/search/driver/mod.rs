//! Rounds, budgets, observers, checkpoints and ranks.
//!
//! A [`run`] is the search for one target, and a [`session`] takes the runs through their rounds
//! together. The clock only ever ends the search, and the numbers of threads and processes change
//! nothing.

mod checkpoint;
mod derivatives;
mod fingerprint;
mod joint;
mod latent;
mod migration;
mod observer;
mod pursuits;
mod run;
mod search;
mod session;
mod stopping;
mod targets;
mod workers;

use std::sync::Arc;

use crate::cancel::Cancel;
use crate::cpu::Cpu;
use crate::data::Dataset;
use crate::equation::Equation;
use crate::error::Error;
use crate::front::Front;
use crate::grammar::Grammar;
use crate::outcome::{Outcome, Stop};
use crate::template::Template;
use joint::Joint;
use latent::Latent;
pub use observer::{Observer, Progress};
pub use search::Search;
use session::Session;
use targets::Targets;
pub use workers::Cluster;

impl Search {
    /// Searches for equations that predict each target of `data`, or the classes of a
    /// [labelled](Dataset::labelled) one.
    ///
    /// However it stops, every target gets a front, unless nothing meets the prior knowledge.
    pub fn run(&self, data: &Dataset) -> Result<Outcome, Error> {
        self.run_observed(data, &mut |_: &Progress| {})
    }

    /// Like [`run`](Self::run), and tells `observer` of its progress on the calling thread.
    pub fn run_observed(
        &self,
        data: &Dataset,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, Error> {
        if let Some(curve) = self.settings.prior.template.as_ref().filter(|own| own.is_curve())
            && let written = curve.written_out(data)?
            && written != *curve
        {
            return self.clone().template(written).run_observed(data, observer);
        }
        if data.has_latent_values() {
            return Latent::new(self, data)?.run(observer);
        }
        if let Some(joint) = Joint::new(self, data)? {
            return joint.run();
        }
        let targets = Targets::new(self, data)?;
        let mut session = Session::start(&targets)?;
        match session.run(observer) {
            Ok(stop) => session.outcome(stop),
            Err(cause) => Err(match session.outcome(Stop::Failed) {
                Ok(outcome) => Error::Interrupted { cause: cause.into(), outcome: outcome.into() },
                Err(_) => cause,
            }),
        }
    }

    /// The fit of a given formula under this search's loss and prior knowledge: short work for this
    /// process alone, beside the search proper.
    pub(crate) fn fit_aside(&self, template: Template, data: &Dataset) -> Result<Front, Error> {
        let template = template.bounded_as(self.settings.prior.template.as_ref());
        let mut search = self.clone().guesses([]).template(template).without_checkpoint();
        (search.backend, search.cluster, search.cancel) = (Arc::new(Cpu), None, Cancel::new());
        (search.settings.max_seconds, search.only_refits) = (None, false);
        search.settings.prior.require.clear();
        Ok(search.run(data)?.model.fronts()[0].clone())
    }

    /// The same search without its checkpoint, for a first look at data that will then change.
    pub fn without_checkpoint(mut self) -> Self {
        self.settings.checkpoint = None;
        self
    }

    /// Whether its [flag](Self::cancel) has been raised, for work that prepares its data.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Fits the constants of given equations to `data`, and trims them, without a search.
    ///
    /// The front holds the equations and what is left of them as parts are cut away, and the pick
    /// keeps only what the data supports. Their operators are allowed beside the grammar's.
    /// A [template](Self::template) is refused.
    ///
    /// ```
    /// use symcore::{Dataset, Equation, Search};
    ///
    /// let x: Vec<f64> = (1..=20).map(f64::from).collect();
    /// let y: Vec<f64> = x.iter().map(|x| 1.7 * x * x).collect();
    /// let rough = Equation::parse("y", "1.5*x^2.1 + 0.3*sin(x)", &["x"])?;
    ///
    /// let outcome = Search::new().refit(&Dataset::new([("x", x)], [("y", y)])?, [rough])?;
    /// assert_eq!(outcome.model.equation().to_string(), "1.7*x^2");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn refit(
        &self,
        data: &Dataset,
        equations: impl IntoIterator<Item = Equation>,
    ) -> Result<Outcome, Error> {
        let mut search = self.clone().guesses(equations);
        let link = self.loss.link();
        let formulas: Vec<_> =
            search.guesses.iter().map(|guess| link.inside(guess.expr().clone())).collect();
        let operators = formulas.iter().flat_map(|formula| formula.operators().cloned());
        search.grammar = operators.fold(search.grammar, Grammar::with);
        search.only_refits = true;
        // It is short work, and may be what saves a search that was cut short.
        (search.settings.checkpoint, search.settings.max_seconds) = (None, None);
        (search.cancel, search.cluster) = (Cancel::new(), None);
        let outcome = search.run(data)?;
        Ok(Outcome { model: outcome.model.with_settings(self.settings.repeating(0)), ..outcome })
    }
}
