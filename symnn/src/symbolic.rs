//! The wrapper around a block.

use std::sync::Arc;

use burn::module::{Module, ParamId};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use symcore::network::Mask;
use symcore::{Model, Pick};

use crate::capture::Probe;
use crate::equations::{Equations, Widths};
use crate::prune::masked;
use crate::tuned::Tuned;
use crate::{Block, Error, Ranks, SymbolicConfig};

const MOST_FRONT_BYTES: usize = 20_000;

/// A block that can be pruned, and replaced by equations.
///
/// It is a burn module with the weights of the block, under the same keys. burn's own calls also
/// save and load all else about it. Create it with [`SymbolicConfig`].
#[derive(Clone, Debug)]
pub struct Symbolic<M> {
    /// `None` once its weights have been dropped.
    pub(crate) block: Option<M>,
    pub(crate) state: State,
    pub(crate) equations: Option<Equations>,
    /// Tells its recordings from those of other blocks.
    pub(crate) id: ParamId,
    /// Set only on the copy of a model whose rows are being captured.
    pub(crate) probe: Option<Probe>,
    /// Why the last load could not restore the state.
    pub(crate) failed_load: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub config: Arc<SymbolicConfig>,
    pub mask: Mask,
    pub uses_equations: bool,
}

impl<M: Block> Symbolic<M> {
    pub(crate) fn with_config(block: M, config: SymbolicConfig) -> Self {
        let state =
            State { config: Arc::new(config), mask: Mask::default(), uses_equations: false };
        Self {
            block: Some(block),
            state,
            equations: None,
            id: ParamId::new(),
            probe: None,
            failed_load: None,
        }
    }

    /// Runs the network or the equations, whichever is in use. Gradients flow through either.
    ///
    /// # Shapes
    ///
    /// - input: `[..., inputs]`
    /// - output: `[..., outputs]`
    ///
    /// # Panics
    ///
    /// As burn's own layers do, if the input has the wrong number of features. Also after a
    /// load that [failed](Error::NotRestored).
    pub fn forward<const D: usize>(&self, input: Tensor<D>) -> Tensor<D> {
        self.try_forward(input).unwrap_or_else(|error| panic!("Symbolic::forward: {error}"))
    }

    /// Like [`forward`](Self::forward), but with errors. A wrong number of features is one if the
    /// block has been pruned or distilled. Otherwise only its layers know.
    pub fn try_forward<const D: usize>(&self, input: Tensor<D>) -> Result<Tensor<D>, Error> {
        let mut shape = input.dims();
        let (rows, found) = (shape[..D - 1].iter().product(), shape[D - 1]);
        let input: Tensor<2> = input.reshape([rows, found]);
        self.check_loaded()?;
        if let Some(Widths { inputs: expected, outputs }) = self.widths()
            && expected != found
        {
            let error = Error::Width { expected, found };
            let Some(probe) = &self.probe else { return Err(error) };
            // The pass goes on with zeros, so that whoever captures its rows can return the error.
            probe.fail(error);
            shape[D - 1] = outputs;
            return Ok(Tensor::zeros(shape, (&input.device(), input.dtype())));
        }
        let output = match (&self.block, &self.equations) {
            (_, Some(equations)) if self.state.uses_equations => {
                equations.forward(input, &self.state)?
            }
            (block, _) => {
                let block = block.as_ref().ok_or(Error::NoNetwork)?;
                let output = block.forward(input.clone());
                self.probe.iter().for_each(|probe| probe.add(block, &input, &output));
                masked(&self.state.mask, output)?
            }
        };
        match output.dims() {
            [same, width] if same == rows => shape[D - 1] = width,
            [other, _] => return Err(Error::Rows { input: rows, output: other }),
        }
        Ok(output.reshape(shape))
    }

    /// Switches the forward pass to the chosen equations. Every active output must have one, and
    /// the tensor form of each native operator must agree with its value.
    pub fn use_equations(&mut self) -> Result<(), Error> {
        self.distilled()?.check_swap(&self.state, &self.device())?;
        self.state.uses_equations = true;
        Ok(())
    }

    /// Switches the forward pass back to the network. The equations are kept.
    pub fn use_network(&mut self) -> Result<(), Error> {
        self.check_loaded()?;
        self.block.as_ref().ok_or(Error::NoNetwork)?;
        self.state.uses_equations = false;
        Ok(())
    }

    /// Switches to the equations for good, and frees the network's weights. They are no longer
    /// saved, and a block that loads what is saved drops its own.
    ///
    /// If the fronts would take over 20 kB of a file, only their chosen equations are kept.
    pub fn drop_network(&mut self) -> Result<(), Error> {
        self.use_equations()?;
        if let Some(equations) = &mut self.equations
            && equations.found.packed().len() > MOST_FRONT_BYTES
        {
            equations.found = Arc::new(equations.found.with_only_chosen());
        }
        self.block = None;
        Ok(())
    }

    /// Whether the forward pass runs the equations.
    pub fn uses_equations(&self) -> bool {
        self.state.uses_equations
    }

    /// Chooses another member of one output's front, with the constants that the search found.
    /// Behind projections, `output` is the number of an equation.
    pub fn choose(&mut self, output: usize, pick: Pick) -> Result<(), Error> {
        let old = self.distilled()?;
        let place = old.numbers().iter().position(|&own| own == output);
        let (place, mut fronts) = (place.ok_or(Error::NoEquation { output })?, old.tuned()?);
        let mut front = fronts[place].front.clone();
        front.choose(pick)?;
        if front.chosen().equation != fronts[place].front.chosen().equation {
            fronts[place] = Tuned::new(front);
        }
        let around = (old.wiring().clone(), old.parameters.symbolic_projections.clone());
        self.replace(Equations::new(fronts, around, &self.state.config, &self.device())?)
    }

    /// One front for each output that has been distilled, or for each equation behind projections.
    ///
    /// An equation whose constants have been tuned is [alone in its front](symcore::Front::unscored),
    /// without the search's losses and errors. [`fidelity`](Self::fidelity) measures it afresh.
    pub fn model(&self) -> Result<Model, Error> {
        let fronts = self.distilled()?.tuned()?.into_iter().map(Tuned::into_front);
        Model::new(fronts.collect()).ok_or(Error::NotDistilled)
    }

    /// The ranks of the projections around the equations, if they have any.
    pub fn ranks(&self) -> Option<Ranks> {
        let equations = self.equations.as_ref()?;
        let (inputs, (layout, _)) = (equations.wiring().widths.inputs, equations.projections()?);
        Some(Ranks {
            inputs: Some(layout.directions()).filter(|&count| count > 0).unwrap_or(inputs),
            outputs: equations.found.model.fronts().len(),
            bypass: layout.bypass(inputs),
        })
    }

    /// The outputs that are not masked, once [`prune`](crate::prune) has been called.
    pub fn active_outputs(&self) -> Option<&[usize]> {
        self.importances().map(|_| &self.state.mask.active[..])
    }

    /// The standard deviation of each output before masking, when outputs last had to go.
    pub fn importances(&self) -> Option<&[f64]> {
        Some(&self.state.mask.importances[..]).filter(|importances| !importances.is_empty())
    }

    /// The block that is wrapped, unless it has been dropped.
    pub fn block(&self) -> Option<&M> {
        self.block.as_ref()
    }

    pub(crate) fn replace(&mut self, equations: Equations) -> Result<(), Error> {
        if self.state.uses_equations {
            equations.check_swap(&self.state, &self.device())?;
        }
        self.equations = Some(equations);
        Ok(())
    }

    fn check_loaded(&self) -> Result<(), Error> {
        self.failed_load.clone().map_or(Ok(()), |problem| Err(Error::NotRestored(problem)))
    }

    /// They are known once it has been pruned or distilled.
    fn widths(&self) -> Option<Widths> {
        let Mask { inputs, importances, .. } = &self.state.mask;
        let pruned = inputs.map(|inputs| Widths { inputs, outputs: importances.len() });
        self.equations.as_ref().map(|equations| equations.wiring().widths).or(pruned)
    }

    pub(crate) fn distilled(&self) -> Result<&Equations, Error> {
        self.check_loaded()?;
        self.equations.as_ref().ok_or(Error::NotDistilled)
    }

    pub(crate) fn active(&self, equations: &Equations) -> Result<Vec<usize>, Error> {
        Ok(self.state.mask.active(equations.wiring().widths.outputs)?)
    }

    pub(crate) fn device(&self) -> burn::tensor::Device {
        self.devices().into_iter().next().unwrap_or_default()
    }
}

impl<M: Block> Block for Symbolic<M> {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        Self::forward(self, input)
    }
}
