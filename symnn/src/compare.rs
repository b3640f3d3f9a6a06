//! How closely equations stand in for a network, within a whole model.

use std::fmt;

use burn::module::Module;
use burn::tensor::Tensor;
use symcore::network::{Agreement, Classes, Fidelity, Matrix};

use crate::capture::capture;
use crate::tensor::from_tensor;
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
    /// What is displayed of the block, with the classes of the whole model if it has any.
    table: Fidelity,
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
    let [inputs, outputs] = rows.matrices();
    let block = block(&mut swapped);
    let (equations, state) = (block.distilled()?, &block.state);
    let mut table = equations.fidelity(
        (&inputs, outputs),
        (&block.active(equations)?, None),
        state,
        &rows.device,
    )?;

    let (found, expected) = (as_rows(&pass(&swapped))?, as_rows(&expected)?);
    if found.nrows() != expected.nrows() {
        return Err(Error::Rows { input: expected.nrows(), output: found.nrows() });
    }
    let (model, classes) = (Agreement::new(&found, &expected), Classes::new(&found, &expected));
    table.classes = table.classes.and(Some(classes));
    Ok(Comparison {
        block: table.outputs.clone(),
        whole_block: table.overall,
        model,
        classes,
        table,
    })
}

/// A result of one dimension has a value for each row.
fn as_rows<const D: usize>(result: &Tensor<D>) -> Result<Matrix, Error> {
    from_tensor(result).map(|matrix| if D == 1 { matrix.transpose() } else { matrix })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table.write_table(f, Some(("whole model", &self.model)))
    }
}
