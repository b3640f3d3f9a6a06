//! How closely equations stand in for a network, within a whole model.

use std::fmt;

use burn::module::Module;
use burn::tensor::Tensor;

use crate::agreement::{Agreement, Classes, Fidelity, write_table};
use crate::capture::capture;
use crate::matrix::{Matrix, from_columns, from_tensor};
use crate::{Block, Error, Symbolic};

/// The result of [`compare`]. It displays as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// For each active output of the block, its name and how its equation agrees with the network.
    pub block: Vec<(String, Agreement)>,
    /// The same for all those outputs together.
    pub whole_block: Agreement,
    /// The same for the whole model's result.
    pub model: Agreement,
    /// The whole model's result, read as logits along its last dimension.
    pub classes: Classes,
    has_classes: bool,
}

/// Runs `pass` on two models with dropout off: on `network` with the block's network in use, and
/// on `swapped` with its equations. They may be one and the same model.
///
/// `pass` should run rows that were not recorded for the search, and the same ones each time.
pub fn compare<P: Module, M: Block, const D: usize>(
    network: &P,
    swapped: &P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    pass: impl Fn(&P) -> Tensor<D>,
) -> Result<Comparison, Error> {
    let mut swapped = swapped.valid();
    block(&mut swapped).use_equations()?;
    let (rows, expected) = capture(network, &block, &pass, false)?;
    let [inputs, outputs] = [&rows.inputs, &rows.outputs]
        .map(|all| from_columns((rows.len(), all.len()), all.iter().enumerate()));
    let block = block(&mut swapped);
    let (equations, state) = (block.distilled()?, &block.state);
    let Fidelity { overall, outputs, classes } = equations.fidelity(
        (&inputs, outputs),
        (&block.active(equations)?, None),
        state,
        &rows.device,
    )?;

    let (found, expected) = (as_rows(&pass(&swapped))?, as_rows(&expected)?);
    if found.nrows() != expected.nrows() {
        return Err(Error::Rows { input: expected.nrows(), output: found.nrows() });
    }
    Ok(Comparison {
        block: outputs,
        whole_block: overall,
        model: Agreement::new(&found, &expected),
        classes: Classes::new(&found, &expected),
        has_classes: classes.is_some(),
    })
}

/// A result of one dimension has a value for each row.
fn as_rows<const D: usize>(result: &Tensor<D>) -> Result<Matrix, Error> {
    from_tensor(result).map(|matrix| if D == 1 { matrix.transpose() } else { matrix })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes = self.has_classes.then_some(self.classes);
        write_table(
            f,
            (&self.block, &self.whole_block),
            Some(("whole model", &self.model)),
            classes,
        )
    }
}
