//! Trains a network as the vector field of a pendulum, distils it, and simulates the equations.
//!
//! `cargo run --release -p dynamics-example -- [SEED]`

use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, Options, columns};
use symdistill::dynamics::System;
use symdistill::{Search, r_squared};
use symnn::{Block, SymbolicConfig};

const STEPS: usize = 1500;
/// The time between two sightings of the pendulum.
const INTERVAL: f64 = 0.1;

#[derive(Module, Debug)]
struct Field {
    first: Linear,
    second: Linear,
    last: Linear,
}

impl Block for Field {
    fn forward(&self, states: Tensor<2>) -> Tensor<2> {
        self.last.forward(self.second.forward(self.first.forward(states).tanh()).tanh())
    }
}

/// The rates of its angle and its spin.
fn pendulum(states: Tensor<2>) -> Tensor<2> {
    let [angle, spin] = [0, 1].map(|column| states.clone().narrow(1, column, 1));
    Tensor::cat(vec![spin.clone(), angle.sin() * -2.3 - spin * 0.35], 1)
}

/// Where a field takes the states in one interval, by the midpoint rule.
fn advanced(field: impl Fn(Tensor<2>) -> Tensor<2>, states: Tensor<2>) -> Tensor<2> {
    states.clone() + field(states.clone() + field(states) * (INTERVAL / 2.0)) * INTERVAL
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let states = |rows| Tensor::random([rows, 2], Distribution::Uniform(-3.0, 3.0), &device);
    let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(&device);
    let field = Field { first: linear(2, 32), second: linear(32, 32), last: linear(32, 2) };
    let mut net = SymbolicConfig::new()
        .with_inputs(vec!["angle".into(), "spin".into()])
        .with_outputs(vec!["dangle/dt".into(), "dspin/dt".into()])
        .init(field);

    // The network never sees a rate: only where the pendulum was, and where it was next.
    let mut optimiser = AdamConfig::new().with_beta_2(0.99).with_epsilon(1e-8).init();
    for step in 0..STEPS {
        let before = states(64);
        let miss = advanced(|own| net.forward(own), before.clone()) - advanced(pendulum, before);
        let gradients = GradientsParams::from_grads(miss.square().mean().backward(), &net);
        net = optimiser.step(0.02 * (1.0 - step as f64 / STEPS as f64), net, gradients);
    }

    let rows = symnn::record(&net, |net| net, |net| net.forward(states(2000)))?;
    let model = net.distill(&rows, &Search::new().seed(seed).max_rounds(15))?.model;
    for front in model.fronts() {
        println!("{} = {}", front.target(), front.chosen().equation.rounded(3));
    }

    // Outputs that are named as rates make the model a system.
    let times = Vec::from_iter((0..=100).map(|row| f64::from(row) * INTERVAL));
    let path = System::of(&model)?.simulate([("angle", 2.5), ("spin", 0.0)], &times)?;
    let (mut state, mut angles) = (Tensor::from_floats([[2.5, 0.0]], &device), Vec::new());
    for _ in &times {
        angles.push(columns(&state)?[0][0]);
        state = advanced(pendulum, state);
    }
    let fit = r_squared(path.column("angle")?, &angles);
    println!("their simulation against the pendulum, over 10 s: R² = {fit:.4}");
    assert!(fit > 0.99);
    Ok(())
}
