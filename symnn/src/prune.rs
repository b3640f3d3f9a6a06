//! Narrows a block while it trains, by setting outputs to zero.

use burn::module::Module;
use burn::tensor::{Bool, Tensor, TensorData};
use symcore::network::Mask;

use crate::capture::capture;
use crate::{Block, Error, Symbolic};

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
    let pruning = state.config.pruning.as_ref().ok_or(Error::NoPruning)?.pruning();
    let rows = state
        .mask
        .needs_rows(&pruning)
        .then(|| capture(parent, &block, pass, false))
        .transpose()?;
    let rows = rows.map(|(rows, _)| rows.matrices());
    Ok(block(parent).state.mask.advance(&pruning, rows.as_ref().map(<[_; 2]>::each_ref))?)
}

/// With zeros in the outputs that are not active.
pub(crate) fn masked(mask: &Mask, output: Tensor<2>) -> Result<Tensor<2>, Error> {
    let [_, width] = output.dims();
    if mask.active.len() == mask.importances.len() {
        return Ok(output);
    }
    let mut is_masked = vec![true; width];
    mask.active(width)?.into_iter().for_each(|active| is_masked[active] = false);
    let mask =
        Tensor::<2, Bool>::from_data(TensorData::new(is_masked, [1, width]), &output.device());
    Ok(output.clone().mask_fill(mask.expand(output.dims()), 0.0))
}
