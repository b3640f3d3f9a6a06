//! Blocks in sequence as one formula.

use symcore::{Equation, network};

use crate::{Block, Error, Symbolic};

/// Distilled blocks that feed one another.
#[derive(Clone, Debug)]
pub struct Chain(network::Chain);

impl<M: Block> Symbolic<M> {
    /// This block, with `next` applied to what it gives.
    pub fn then(&self, next: &Symbolic<impl Block>) -> Result<Chain, Error> {
        Chain(self.formulas()?.into()).then(next)
    }
}

impl Chain {
    /// With one more block at the end.
    pub fn then(self, next: &Symbolic<impl Block>) -> Result<Self, Error> {
        Ok(Self(self.0.then(next.formulas()?)?))
    }

    /// For each active output of the last block, the chosen equations as one simplified formula in
    /// the inputs of the first.
    pub fn equations(&self) -> Result<Vec<Equation>, Error> {
        Ok(self.0.equations()?)
    }

    /// Those, and what they become under each other member of the fronts. Hand them to
    /// [`Search::refit`](symcore::Search::refit), where the real targets tell which is right.
    pub fn candidates(&self) -> Result<Vec<Equation>, Error> {
        Ok(self.0.candidates()?)
    }
}
