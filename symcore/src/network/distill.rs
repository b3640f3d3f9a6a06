//! From a recording to the equations of a block.

use super::agreement::Fidelity;
use super::budget::Budget;
use super::error::BlockError;
use super::narrow::LAW;
use super::projection::{self, Maps};
use super::recording::Recording;
use crate::front::Verdict;
use crate::outcome::{Outcome, Stop};
use crate::search::driver::{Observer, Search};

/// The equations of a block, before they are measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Distillation {
    /// Behind projections, the targets of its fronts are `h0`, `h1`, ...
    pub outcome: Outcome,
    /// The projections, in the original units.
    pub maps: Option<Maps>,
    /// The tenth of the rows that the search did not see.
    pub held_out: Recording,
    /// Whether the search for a law was given up.
    has_approximated: bool,
}

impl Recording {
    /// Searches for equations that give the targets, all in parallel, behind any projections.
    pub fn distill(
        &self,
        search: &Search,
        observer: &mut dyn Observer,
    ) -> Result<Distillation, BlockError> {
        let mut budget = Budget::new(search, observer);
        let (kept, held_out) = self.split(budget.seed())?;
        let (mut outcome, maps) = projection::search(&kept, &mut budget)?;
        outcome.elapsed = budget.elapsed();
        Ok(Distillation { outcome, maps, held_out, has_approximated: budget.has_approximated })
    }
}

impl Distillation {
    /// A law only if each equation is [one](crate::Front::verdict), and leaves at most 5% of the
    /// variance of its output on the held-out rows. Behind projections it takes an exact fit.
    pub fn verdict(&self, fidelity: &Fidelity) -> Verdict {
        let (Outcome { model, stop, .. }, is_projected) = (&self.outcome, self.maps.is_some());
        let falls_short = fidelity.outputs.iter().any(|(_, own)| own.r_squared < LAW);
        let all_are = |verdict| model.fronts().iter().all(|own| own.verdict() == Some(verdict));
        let is_lawful =
            all_are(Verdict::Law) && !(is_projected || self.has_approximated || falls_short);
        match () {
            () if !is_projected && all_are(Verdict::None) => Verdict::None,
            () if is_lawful || *stop == Stop::Exact && !falls_short => Verdict::Law,
            () => Verdict::Approximation,
        }
    }
}
