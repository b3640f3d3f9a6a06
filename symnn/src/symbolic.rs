//! The wrapper around a block.

use std::sync::Arc;

use burn::tensor::Tensor;
use symcore::{Dataset, Model, Outcome, Pick, Search};

use crate::record::Recorder;
use crate::{Block, Error, tensor};

/// A block that can be replaced by equations.
///
/// It is a burn module with the weights of the block, under the same keys. burn's own calls also
/// save and load its equations, and whether they are in use.
#[derive(Clone, Debug)]
pub struct Symbolic<M> {
    pub(crate) block: M,
    pub(crate) state: State,
    /// Set only on the copy of a model that is being recorded.
    pub(crate) recorder: Option<Recorder>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum State {
    #[default]
    Undistilled,
    Network(Arc<Model>),
    Equations(Arc<Model>),
}

impl<M: Block> Symbolic<M> {
    /// Wraps a block. It runs as before until [`use_equations`](Self::use_equations).
    pub fn new(block: M) -> Self {
        Self { block, state: State::default(), recorder: None }
    }

    /// Runs the network or the equations, whichever is in use. Gradients flow through either.
    ///
    /// # Shapes
    ///
    /// - input: `[rows, inputs]`
    /// - output: `[rows, outputs]`
    ///
    /// # Panics
    ///
    /// As burn's own layers do, if the input has the wrong number of features.
    pub fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        match (&self.recorder, &self.state) {
            (Some(recorder), _) => {
                let output = self.block.forward(input.clone());
                recorder.add(&input, &output);
                output
            }
            (None, State::Equations(model)) => {
                let equations = model.fronts().iter().map(|front| &front.chosen().equation);
                let outputs = equations.map(|equation| tensor::evaluate(equation, input.clone()));
                let outputs = outputs.collect::<Result<_, _>>();
                Tensor::cat(outputs.unwrap_or_else(|error| panic!("Symbolic::forward: {error}")), 1)
            }
            (None, _) => self.block.forward(input),
        }
    }

    /// Searches for an equation for each output, in rows that [`record`](crate::record) gave for
    /// this block.
    ///
    /// The new equations replace any earlier ones. Whether they are in use does not change.
    pub fn distill(&mut self, rows: &Dataset, search: &Search) -> Result<Outcome, Error> {
        let outcome = search.run(rows)?;
        let model = Arc::new(outcome.model.clone());
        self.state =
            if self.uses_equations() { State::Equations(model) } else { State::Network(model) };
        Ok(outcome)
    }

    /// Chooses another equation from the front of every output.
    pub fn choose(&mut self, pick: Pick) -> Result<(), Error> {
        let (State::Network(model) | State::Equations(model)) = &mut self.state else {
            return Err(Error::NotDistilled);
        };
        Ok(Arc::make_mut(model).choose(pick)?)
    }

    /// Switches the forward pass to the chosen equations.
    pub fn use_equations(&mut self) -> Result<(), Error> {
        if let State::Network(model) = &self.state {
            self.state = State::Equations(model.clone());
        }
        if self.uses_equations() { Ok(()) } else { Err(Error::NotDistilled) }
    }

    /// Switches the forward pass back to the network. The equations are kept.
    pub fn use_network(&mut self) {
        if let State::Equations(model) = &self.state {
            self.state = State::Network(model.clone());
        }
    }

    /// Whether the forward pass runs the equations.
    pub fn uses_equations(&self) -> bool {
        matches!(self.state, State::Equations(_))
    }

    /// One front for each output, once the block has been distilled.
    pub fn model(&self) -> Option<&Model> {
        match &self.state {
            State::Undistilled => None,
            State::Network(model) | State::Equations(model) => Some(model),
        }
    }

    /// The block that is wrapped.
    pub fn block(&self) -> &M {
        &self.block
    }
}

impl<M: Block> Block for Symbolic<M> {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        Self::forward(self, input)
    }
}
