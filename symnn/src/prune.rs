//! Narrows a block while it trains, by setting outputs to zero.

use burn::module::Module;
use burn::tensor::{Bool, Tensor, TensorData};
use serde::{Deserialize, Serialize};

use symcore::statistics::deviation;

use crate::capture::capture;
use crate::{Block, Error, Symbolic};

/// How far the pruning has come. Before its first step both lists are empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Mask {
    pub step: usize,
    /// In increasing order.
    pub active: Vec<usize>,
    pub importances: Vec<f64>,
    /// The number of features that the block took.
    pub inputs: Option<usize>,
}

/// Advances the block's pruning by one step. Call it after every step of the optimiser.
///
/// `block` finds the block in the parent. Only on a step at which outputs are to go, `pass` runs
/// sample rows through a copy of the parent with dropout off. The outputs that vary least over
/// those rows are then masked, for good.
pub fn prune<P: Module, M: Block, T>(
    parent: &mut P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
) -> Result<(), Error> {
    let state = &block(parent).state;
    let config = state.config.pruning.clone().ok_or(Error::NoPruning)?;
    let (step, width) = (state.mask.step + 1, state.mask.importances.len());
    if width == 0 || config.kept(width, step) < state.mask.active.len() {
        let (rows, _) = capture(parent, &block, pass, false)?;
        let importances: Vec<f64> =
            rows.outputs.iter().map(|values| deviation(values.iter().copied())).collect();
        config.check(importances.len())?;
        let mask = &mut block(parent).state.mask;
        let mut active = mask.active(importances.len())?;
        if let Some(&output) = active.iter().find(|&&output| !importances[output].is_finite()) {
            return Err(Error::NotFinite { output });
        }

        active.sort_by(|&a, &b| importances[b].total_cmp(&importances[a]));
        active.truncate(config.kept(importances.len(), step));
        active.sort_unstable();
        let finite =
            importances.into_iter().map(|value| if value.is_finite() { value } else { 0.0 });
        (mask.active, mask.importances) = (active, finite.collect());
        mask.inputs = Some(rows.inputs.len());
    }
    block(parent).state.mask.step = step;
    Ok(())
}

impl Mask {
    /// The outputs that are not masked, in a block of this width.
    pub(crate) fn active(&self, width: usize) -> Result<Vec<usize>, Error> {
        match self.importances.len() {
            0 => Ok((0..width).collect()),
            expected if expected == width => Ok(self.active.clone()),
            expected => Err(Error::Width { expected, found: width }),
        }
    }

    pub(crate) fn apply(&self, output: Tensor<2>) -> Result<Tensor<2>, Error> {
        let [_, width] = output.dims();
        if self.active.len() == self.importances.len() {
            return Ok(output);
        }
        let mut is_masked = vec![true; width];
        self.active(width)?.into_iter().for_each(|active| is_masked[active] = false);
        let mask =
            Tensor::<2, Bool>::from_data(TensorData::new(is_masked, [1, width]), &output.device());
        Ok(output.clone().mask_fill(mask.expand(output.dims()), 0.0))
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.active.is_sorted_by(|a, b| a < b)
            && self.active.iter().all(|&a| a < self.importances.len())
    }
}
