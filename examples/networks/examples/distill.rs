//! Trains a model of two blocks, replaces the inner block by an equation, and switches back.
//!
//! `cargo run --release -p network-examples --example distill -- [SEED]`

use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::gelu;
use network_examples::{Fallible, Options, r_squared, show, train};
use symdistill::{Format, Search};
use symnn::{Block, Symbolic, SymbolicConfig};

const STEPS: usize = 2000;

#[derive(Module, Debug)]
struct Mlp {
    first: Linear,
    second: Linear,
    dropout: Dropout,
    last: Linear,
}

impl Block for Mlp {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let hidden = gelu(self.second.forward(gelu(self.first.forward(x))));
        self.last.forward(self.dropout.forward(hidden))
    }
}

#[derive(Module, Debug)]
struct Net {
    inner: Symbolic<Mlp>,
    outer: Linear,
}

impl Net {
    fn new(device: &Device) -> Self {
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let dropout = DropoutConfig::new(0.02).init();
        let inner =
            Mlp { first: linear(3, 32), second: linear(32, 32), dropout, last: linear(32, 1) };
        Self { inner: SymbolicConfig::new().init(inner), outer: linear(1, 1) }
    }

    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.outer.forward(self.inner.forward(x))
    }
}

fn inputs(rows: usize, device: &Device) -> Tensor<2> {
    Tensor::random([rows, 3], Distribution::Uniform(-2.0, 2.0), device)
}

/// x0² + 2·sin x1. The third input does not matter.
fn law(x: Tensor<2>) -> Tensor<2> {
    x.clone().narrow(1, 0, 1).square() + x.narrow(1, 1, 1).sin() * 2.0
}

fn main() -> Fallible {
    let (_, device) = Options::read()?;
    let mut net = train(Net::new(&device), STEPS, 0.02, |net| {
        let x = inputs(128, &device);
        (net.forward(x.clone()) - law(x)).square().mean()
    });

    let unseen = inputs(2000, &device);
    let predict = |net: &Net| net.forward(unseen.clone());
    let network = predict(&net);
    println!(
        "network against the law:       R² = {:.5}",
        r_squared(network.clone(), law(unseen.clone()))?
    );

    let rows = symnn::record(&net, |net| &mut net.inner, |net| net.forward(inputs(2000, &device)))?;
    let outcome = net.inner.distill_observed(&rows, &Search::new().max_rounds(30), &mut show)?;
    net.inner.use_equations()?;
    let fidelity = r_squared(predict(&net), network.clone())?;
    println!("equations against the network: R² = {fidelity:.5}");

    net.inner.use_network()?;
    let restored: bool = predict(&net).equal(network).all().into_scalar();
    println!("switching back restores the outputs exactly: {restored}");

    println!("the inner block, which the outer one scales and shifts:");
    println!("{}", outcome.model.equation().export(Format::SymPy));
    assert!(fidelity > 0.99 && restored);
    Ok(())
}
