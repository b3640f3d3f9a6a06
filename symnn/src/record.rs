//! The rows of a block as a dataset, and how they are to be distilled.

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::tensor::{DType, Device, Tensor};
use symcore::Dataset;
use symcore::network::{self, Matrix};

use crate::capture::capture;
use crate::equations::Widths;
use crate::tensor::{from_tensor, to_tensor};
use crate::{Block, Error, Projection, Symbolic};

/// What went into a block and came out of its network, in the original units.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    pub(crate) rows: network::Recording,
    pub(crate) block: ParamId,
    pub(crate) widths: Widths,
    pub(crate) device: Device,
    pub(crate) dtype: DType,
}

/// Runs `pass` on a copy of `parent` with dropout off, and returns the rows that went through the
/// block, on every call of it.
///
/// `block` finds the block in the parent, and `pass` may run any number of batches. The targets are
/// the network's active outputs, even if its equations are in use. Inputs that never vary keep
/// their places, but are hidden from the search. Beyond the configured
/// [rows](crate::SymbolicConfig::rows), a uniform sample is kept.
///
/// A block is refused if a row of its output depends on anything but that row of its input.
pub fn record<P: Module, M: Block, T>(
    parent: &P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
) -> Result<Recording, Error> {
    let (rows, _) = capture(parent, &block, pass, true)?;
    let Symbolic { state, id, block: network, .. } = block(&mut parent.clone()).clone();
    if rows.are_dependent == Some(true) {
        return Err(Error::DependentRows);
    }
    let (config, widths) =
        (&state.config, Widths { inputs: rows.inputs.len(), outputs: rows.outputs.len() });
    config.check(widths.inputs, widths.outputs)?;
    let (active, [inputs, outputs]) = (state.mask.active(widths.outputs)?, rows.matrices());
    let mut weights = Weights { inputs: widths.inputs, found: Vec::new() };
    network.visit(&mut weights);
    let recorded = network::Recording::new(
        config.ports(widths),
        [&inputs, &outputs],
        active,
        &config.derived,
    )?;
    let recorded = recorded.with_margin(config.margin).with_layers(&weights.found);
    Ok(Recording { rows: recorded, block: id, widths, device: rows.device, dtype: rows.dtype })
}

/// The matrices of a network that could take its input.
struct Weights {
    inputs: usize,
    found: Vec<Matrix>,
}

impl ModuleVisitor for Weights {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        if D == 2 && parameter.val().dims()[0] == self.inputs {
            // They are only hints, so any that cannot be read are done without.
            self.found.extend(from_tensor(&parameter.val()));
        }
    }
}

impl Recording {
    /// The rows, with a target for each active output.
    pub fn data(&self) -> &Dataset {
        self.rows.data()
    }

    /// Sets the linear maps that go around the equations. By default only a wide block has any.
    pub fn with_projection(self, projection: Projection) -> Self {
        Self { rows: self.rows.with_projection(projection), ..self }
    }

    /// Asks for the shortest equations that give this R². Learned projections take as many
    /// directions as it needs, and for classes it is then the share of rows that agree.
    /// Principal components, unmixed outputs and classes without projections do not heed it.
    ///
    /// By default a narrow block gets what its rows support, and a wide one 0.99.
    pub fn with_fidelity(self, fidelity: f64) -> Result<Self, Error> {
        Ok(Self { rows: self.rows.with_fidelity(fidelity)?, ..self })
    }

    /// Says how much each row of the [data](Self::data) matters to the search.
    pub fn with_weights(self, weights: impl AsRef<[f64]>) -> Result<Self, Error> {
        Ok(Self { rows: self.rows.with_weights(weights)?, ..self })
    }

    /// Says that the outputs are logits, to be distilled for the classes that they give.
    ///
    /// One class becomes the reference, whose logit is 0. The targets are the others less that one,
    /// which gives the same probabilities. A single output is the log-odds of two classes.
    pub fn with_classes(self) -> Result<Self, Error> {
        Ok(Self { rows: self.rows.with_classes()?, ..self })
    }

    /// With this output as the only target, which gets no projection unless one is asked for.
    pub fn only_output(self, output: usize) -> Result<Self, Error> {
        Ok(Self { rows: self.rows.only_output(output)?, ..self })
    }

    /// Keeps an input out of the equations, as when others have been derived from it.
    pub fn with_hidden(self, input: &str) -> Result<Self, Error> {
        Ok(Self { rows: self.rows.with_hidden(input)?, ..self })
    }

    /// Sets how much evidence the rows count as, in place of the
    /// [estimate](Dataset::with_smooth_errors). More buys longer, closer formulas.
    pub fn with_independent_rows(self, rows: usize) -> Self {
        Self { rows: self.rows.with_independent_rows(rows), ..self }
    }

    /// Other rows, as a tensor of the kind that was recorded.
    pub(crate) fn tensor(&self, rows: &Matrix) -> Tensor<2> {
        to_tensor(rows, &self.device).cast(self.dtype)
    }
}
