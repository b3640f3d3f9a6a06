//! Choosing equations by what they do to a whole model.

use burn::module::Module;
use symcore::Pick;

use crate::{Block, Error, Symbolic};

/// Gives each output of a block the member of its front under which `loss` is lowest, and returns
/// that loss. Of equals, the simplest is taken, so `loss.max(enough)` gives the simplest that will do.
///
/// `loss` gets a copy of `parent`, with dropout off and the equations in use. It may be the loss on
/// real labels, or the cost of a closed loop. The outputs take their turns once, in order.
pub fn choose_by<P: Module, M: Block>(
    parent: &mut P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    loss: impl Fn(&P) -> f64,
) -> Result<f64, Error> {
    let mut best = parent.valid();
    block(&mut best).use_equations()?;
    let equations = block(&mut best).distilled()?.clone();
    let (mut picks, mut lowest) = (Vec::new(), f64::INFINITY);
    for (output, front) in equations.numbers().into_iter().zip(equations.found.model.fronts()) {
        let tried = |pick| {
            let mut copy = best.clone();
            block(&mut copy).choose(output, pick)?;
            // `min` makes a NaN infinite.
            Ok((loss(&copy).min(f64::INFINITY), pick))
        };
        let all = front.members().iter().map(|own| tried(Pick::AtMost(own.complexity)));
        let all: Vec<_> = all.collect::<Result<_, Error>>()?;
        if let Some((loss, pick)) = all.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            block(&mut best).choose(output, pick)?;
            picks.push((output, pick));
            lowest = loss;
        }
    }
    picks.into_iter().try_for_each(|(output, pick)| block(parent).choose(output, pick))?;
    Ok(lowest)
}
