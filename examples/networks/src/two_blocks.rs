//! A wide block that is pruned, and a linear one after it, which learn 2.5·x0² − 1.3·sin x4.

use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::Distribution;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use symdistill::{Binary, Grammar, Op, Rng, Search, Unary};
use symnn::{PruningConfig, Symbolic, SymbolicConfig};

use crate::{Fallible, Mlp, show};

const ROWS: usize = 10_000;
const BATCH: usize = 32;
/// The rows that importances are measured on.
const SAMPLE: usize = 1000;

/// `g(f(x))`
#[derive(Module, Debug)]
pub struct Net {
    /// From 5 inputs to 32 outputs.
    pub f: Symbolic<Mlp>,
    /// From those to 1.
    pub g: Symbolic<Linear>,
}

/// Inputs from 0 to 1, and the law's values with 5% noise.
pub struct Rows {
    /// `[rows, 5]`
    pub x: Tensor<2>,
    /// `[rows, 1]`
    pub y: Tensor<2>,
}

/// The law, without noise.
pub fn law(x: Tensor<2>) -> Tensor<2> {
    x.clone().narrow(1, 0, 1).square() * 2.5 - x.narrow(1, 4, 1).sin() * 1.3
}

impl Rows {
    /// Ten thousand new ones.
    pub fn new(device: &Device) -> Self {
        let x = Tensor::random([ROWS, 5], Distribution::Uniform(0.0, 1.0), device);
        let deviation = law(x.clone()).var(0).sqrt().into_scalar::<f64>();
        let noise = Tensor::random([ROWS, 1], Distribution::Normal(0.0, 0.05 * deviation), device);
        Self { y: law(x.clone()) + noise, x }
    }
}

impl Net {
    /// With `f` set to narrow to 2 outputs over the first half of this many epochs.
    pub fn new(epochs: usize, device: &Device) -> Self {
        let pruning = PruningConfig::new(2, epochs * ROWS.div_ceil(BATCH));
        let f = SymbolicConfig::new().with_name("f".into()).with_pruning(Some(pruning));
        let g = SymbolicConfig::new()
            .with_inputs((0..32).map(|output| format!("f{output}")).collect())
            .with_outputs(vec!["y".into()]);
        Self {
            f: f.init(Mlp::new(&[5, 128, 128, 128, 32], 0.2, device)),
            g: g.init(LinearConfig::new(32, 1).init(device)),
        }
    }

    /// `[rows, 5]` to `[rows, 1]`
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.g.forward(self.f.forward(x))
    }

    /// Advances the pruning of `f` by one step.
    pub fn prune(&mut self, rows: &Rows) -> Result<(), symnn::Error> {
        symnn::prune(self, |net| &mut net.f, |net| net.forward(rows.x.clone().narrow(0, 0, SAMPLE)))
    }

    /// Trains with Adam, and calls `after_step` with the loss of each batch.
    pub fn train_on(
        mut self,
        rows: &Rows,
        epochs: usize,
        seed: u64,
        mut after_step: impl FnMut(&mut Self, f64) -> Fallible,
    ) -> Fallible<Self> {
        let (mut optimiser, mut rng) = (AdamConfig::new().init(), Rng::seed_from_u64(seed));
        let mut order = Vec::from_iter(0..ROWS as i32);
        for _ in 0..epochs {
            order.shuffle(&mut rng);
            for batch in order.chunks(BATCH) {
                let batch = Tensor::<1, Int>::from_data(batch, &rows.x.device());
                let predicted = self.forward(rows.x.clone().select(0, batch.clone()));
                let loss = (predicted - rows.y.clone().select(0, batch)).square().mean();
                let gradients = GradientsParams::from_grads(loss.backward(), &self);
                self = optimiser.step(1e-3, self, gradients);
                after_step(&mut self, loss.into_scalar())?;
            }
        }
        Ok(self)
    }

    /// Distils both blocks, and switches them to their equations.
    pub fn swap(&mut self, rows: &Rows, seed: u64) -> Result<(), symnn::Error> {
        let pass = |net: &Self| net.forward(rows.x.clone());
        let arithmetic = || [Binary::Add, Binary::Sub, Binary::Mul].map(Op::from).into_iter();
        let grammar = Grammar::new(arithmetic().chain([
            Binary::Pow.into(),
            Unary::Sin.into(),
            Unary::Exp.into(),
        ]))
        .constant_cost(2)
        .cost("sin", 3)
        .cost("exp", 3)
        .argument_limits("sin", [Some(3)])
        .argument_limits("exp", [Some(3)]);
        let search = Search::new().seed(seed).max_rounds(15);
        self.f.distill_observed(
            &symnn::record(self, |net| &mut net.f, pass)?,
            &search.clone().grammar(grammar),
            &mut show,
        )?;
        self.g.distill(
            &symnn::record(self, |net| &mut net.g, pass)?,
            &search.grammar(Grammar::new(arithmetic())),
        )?;
        self.f.use_equations()?;
        self.g.use_equations()
    }
}
