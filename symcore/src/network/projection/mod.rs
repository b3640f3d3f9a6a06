//! Linear maps around a block's equations: x → directions → equations → y, and a bypass.

mod curve;
mod fit;
mod maps;
mod principal;
mod pursuit;
mod readout;
mod reduced;
mod starts;
mod term;
mod unmix;
mod whitening;

use crate::outcome::Stop;
pub use maps::Maps;
use pursuit::Goal;
pub use pursuit::Ranks;
use reduced::{Searched, values};
use whitening::Whitening;

use crate::network::agreement::Classes;
use crate::network::budget::Budget;
use crate::network::error::BlockError;
use crate::network::matrix::{Matrix, columns, from_columns};
use crate::network::narrow;
use crate::network::recording::Recording;

/// Wider blocks are projected by default.
const MOST_PLAIN_INPUTS: usize = 32;
const MOST_PLAIN_OUTPUTS: usize = 16;
const DEFAULT: Goal =
    Goal { fidelity: 0.99, ranks: Ranks { inputs: 128, outputs: 128, bypass: usize::MAX } };

/// The linear maps that go around a block's equations.
///
/// The maps are parameters, which are tuned, saved and exported with the equations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// A [`Fidelity`](Self::Fidelity) of 0.99 for a block with more than 32 inputs that vary or
    /// more than 16 active outputs, and for classes whose own equations fall short of that.
    /// Otherwise, and for a block with derived inputs, [`None`](Self::None).
    #[default]
    Automatic,
    /// Each output has an equation in the block's own inputs.
    None,
    /// Learns up to 128 directions, each with an equation in it alone, until they give this R² or
    /// gain no more. For classes it is the share of rows that agree. A linear bypass takes the rank
    /// that pays.
    Fidelity(f64),
    /// Learns projections of at most these ranks. Each equation gets some of the directions in.
    Ranks(Ranks),
    /// An equation for each principal component of the outputs, in those of the inputs.
    Principal {
        /// The components of the inputs.
        inputs: usize,
        /// The components of the outputs.
        outputs: usize,
    },
    /// For a bottleneck, whose outputs are arbitrary mixes of simpler quantities. The equations give
    /// those quantities in the block's own inputs, and a map mixes them again.
    Unmixed,
}

impl Recording {
    /// The mean of the outputs and the best linear map to them, as maps around one idle equation.
    pub fn baselines(&self) -> [Maps; 2] {
        let (idle, y) = (Matrix::zeros(self.data().rows(), 1), self.targets());
        let x = Whitening::new(&self.searched_inputs());
        [readout::without_bypass(&idle, &y), readout::with_bypass(&idle, &y, &x, usize::MAX, 0.0)]
    }

    fn is_wide(&self) -> bool {
        self.data().usable().len() > MOST_PLAIN_INPUTS || self.outputs.len() > MOST_PLAIN_OUTPUTS
    }

    /// Whether it is narrow, and gets an equation for the number in each output.
    pub(crate) fn is_searched_plainly(&self) -> bool {
        matches!(self.projection, Projection::None | Projection::Automatic)
            && !self.is_wide()
            && self.logits.is_none()
    }
}

/// Searches for the equations of a recording, behind the projection that it asks for.
pub(crate) fn search(rows: &Recording, budget: &mut Budget) -> Result<Searched, BlockError> {
    let (projection, has_derived) =
        (rows.projection, rows.data().inputs().names().len() > rows.ports.inputs.len());
    let refuse = |reason: &str| Err(BlockError::Config(format!("{projection:?} {reason}")));
    match projection {
        Projection::None => plain(rows, budget),
        Projection::Unmixed if rows.outputs.len() > unmix::MOST_OUTPUTS => {
            refuse(&format!("takes at most {} outputs", unmix::MOST_OUTPUTS))
        }
        Projection::Unmixed => unmixed(rows, budget),
        Projection::Automatic if has_derived || rows.data().usable().is_empty() => {
            plain(rows, budget)
        }
        Projection::Automatic => automatic(rows, budget),
        _ if has_derived => refuse("does not go with derived inputs"),
        Projection::Fidelity(fidelity) if fidelity > 0.0 && fidelity <= 1.0 => {
            learned(rows, Goal { fidelity, ..DEFAULT }, budget)
        }
        Projection::Fidelity(_) => refuse("must be above 0, and at most 1"),
        Projection::Ranks(ranks @ Ranks { inputs: 1.., outputs: 1.., .. }) => {
            learned(rows, Goal { fidelity: rows.fidelity.unwrap_or(1.0), ranks }, budget)
        }
        Projection::Principal { inputs: inputs @ 1.., outputs: outputs @ 1.. } => {
            let y = rows.targets();
            let reduced = principal::reduce(&rows.searched_inputs(), &y, inputs, outputs)?;
            reduced.search(budget, |values| readout::without_bypass(values, &y))
        }
        _ => refuse("needs at least one input and one output"),
    }
}

fn automatic(rows: &Recording, budget: &mut Budget) -> Result<Searched, BlockError> {
    let goal = Goal { fidelity: rows.fidelity.unwrap_or(DEFAULT.fidelity), ..DEFAULT };
    if rows.is_wide() {
        return learned(rows, goal, budget);
    }
    if rows.logits.is_none() {
        return plain(rows, budget);
    }
    let outcome = budget.survey(&rows.weighted()?, rows.margin)?;
    let (values, expected) = (values(&outcome.model, rows.data().inputs())?, rows.targets());
    let found = from_columns(expected.shape(), rows.outputs.iter().copied().zip(columns(&values)));
    let is_enough = Classes::new(&found, &expected).agreement >= goal.fidelity;
    if is_enough || outcome.stop == Stop::Cancelled {
        Ok((outcome, None))
    } else {
        learned(rows, goal, budget)
    }
}

fn plain(rows: &Recording, budget: &mut Budget) -> Result<Searched, BlockError> {
    Ok((narrow::search(rows, budget)?, None))
}

fn learned(rows: &Recording, goal: Goal, budget: &mut Budget) -> Result<Searched, BlockError> {
    let (fitting, judging) = rows.split(budget.seed())?;
    let found = pursuit::pursue(&fitting.resampled()?, &judging, goal, budget);
    // What is left of the error that is allowed goes to shorter equations and a thinner bypass.
    let spare = if rows.logits.is_some() { 0.0 } else { (1.0 - goal.fidelity - found.error) / 3.0 };
    let rows = rows.resampled()?;
    let x = rows.searched_inputs();
    found.targets(&x, spare)?.search(budget, |values| {
        readout::with_bypass(values, &rows.targets(), &Whitening::new(&x), goal.ranks.bypass, spare)
    })
}

fn unmixed(rows: &Recording, budget: &mut Budget) -> Result<Searched, BlockError> {
    let survey = budget.survey(rows.data(), rows.margin)?;
    let (data, guesses) = unmix::simplest(rows.data(), &survey.model)?;
    budget.start_from(guesses);
    let outcome = budget.search(&data, rows.margin)?;
    let maps = readout::without_bypass(&values(&outcome.model, data.inputs())?, &rows.targets());
    Ok((outcome, Some(maps)))
}
