//! A message-passing network learns how four bodies on springs accelerate. Pruned to two outputs,
//! its messages turn out to be the force between two bodies, in axes of its own.
//!
//! `cargo run --release -p network-examples --example forces -- [SEED]`

use std::sync::Arc;

use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, Mlp, Options, columns, show};
use symdistill::{Absolute, Dataset, Search, SparseRegression, r_squared};
use symnn::{PruningConfig, Symbolic, SymbolicConfig};

const BODIES: usize = 4;
const STEPS: usize = 8000;

#[derive(Module, Debug)]
struct Net {
    message: Symbolic<Mlp>,
    update: Linear,
}

/// For each other body in turn, `[graphs, bodies, 4]`: a body's position, and then that one's.
fn edges(positions: &Tensor<3>) -> impl Iterator<Item = Tensor<3>> {
    (1..BODIES as i64).map(|shift| {
        Tensor::cat(vec![positions.clone(), positions.clone().roll(&[shift], &[1])], 2)
    })
}

/// A spring of rest length 1 pulls with (1 − 1/r)·(dx, dy).
fn force(edge: Tensor<3>) -> Tensor<3> {
    let offset = edge.clone().narrow(2, 2, 2) - edge.narrow(2, 0, 2);
    offset.clone() - offset.clone() / offset.square().sum_dim(2).sqrt()
}

fn total(parts: impl Iterator<Item = Tensor<3>>) -> Tensor<3> {
    parts.reduce(|sum, part| sum + part).expect("every body has others")
}

fn positions(graphs: usize, device: &Device) -> Tensor<3> {
    Tensor::random([graphs, BODIES, 2], Distribution::Normal(0.0, 1.0), device)
}

impl Net {
    fn new(device: &Device) -> Self {
        let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let message = SymbolicConfig::new()
            .with_name("m".into())
            .with_inputs(names(&["x1", "y1", "x2", "y2"]))
            .with_derived(names(&["dx = x2 - x1", "dy = y2 - y1", "r = sqrt(dx^2 + dy^2)"]))
            .with_pruning(Some(PruningConfig::new(2, STEPS)))
            .init(Mlp::new(&[4, 96, 96, 16], 0.0, device));
        Self { message, update: LinearConfig::new(16, 2).init(device) }
    }

    /// `[graphs, bodies, 2]`: from positions to accelerations.
    fn forward(&self, positions: Tensor<3>) -> Tensor<3> {
        self.update.forward(total(edges(&positions).map(|edge| self.message.forward(edge))))
    }
}

fn train(mut net: Net, device: &Device) -> Fallible<Net> {
    let (mut optimiser, sample) = (AdamConfig::new().init(), positions(200, device));
    for step in 0..STEPS {
        let batch = positions(48, device);
        let loss = (net.forward(batch.clone()) - total(edges(&batch).map(force))).abs().mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &net);
        net = optimiser.step(5e-3 * (1.0 - step as f64 / STEPS as f64), net, gradients);
        symnn::prune(&mut net, |net| &mut net.message, |net| net.forward(sample.clone()))?;
    }
    Ok(net)
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let mut net = train(Net::new(&device), &device)?;
    let rows =
        symnn::record(&net, |net| &mut net.message, |net| net.forward(positions(400, &device)))?;
    // The network rounds off the jump at r = 0. A robust loss does not pay for copying that.
    let search = Search::new().loss(Arc::new(Absolute)).seed(seed).max_rounds(40);
    net.message.distill_observed(&rows, &search, &mut show)?;
    net.message.use_equations()?;

    let unseen = positions(1000, &device);
    println!("on new graphs, against the network:");
    println!(
        "{}\n",
        symnn::compare(&net, &net, |net| &mut net.message, |net| net.forward(unseen.clone()))?
    );

    let pairs = Tensor::cat(edges(&unseen).collect(), 0);
    let forces = columns(&force(pairs.clone()).reshape([-1, 2]))?;
    let messages = columns(&net.message.forward(pairs).reshape([-1, 16]))?;
    for (front, &output) in
        net.message.model()?.fronts().iter().zip(net.message.active_outputs().unwrap_or_default())
    {
        let data = Dataset::new(["Fx", "Fy"].into_iter().zip(&forces), [("m", &messages[output])])?;
        let linear = SparseRegression::new().degree(1).threshold(0.0).run(&data)?.outcome.model;
        let fit = r_squared(&linear.equation().predict(data.inputs())?, &messages[output]);
        println!("{} = {}", front.target(), front.chosen().equation.rounded(4));
        println!("  on new pairs it is {}, with R² = {fit:.5}", linear.equation().rounded(4));
    }
    Ok(())
}
