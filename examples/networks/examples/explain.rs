//! Explains a classifier at two points. It is a network that tells a disc from what is around it.
//!
//! `cargo run --release -p network-examples --example explain -- [SEED]`

use std::sync::Arc;

use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use network_examples::{Fallible, Mlp, Options, columns};
use symdistill::{Explainer, Grammar, Logistic, Search, Table};
use symnn::{Block, BlockOutput};

#[derive(Module, Debug)]
struct Classifier {
    log_odds: Mlp,
}

impl Block for Classifier {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        sigmoid(self.log_odds.forward(x))
    }
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    // The class is 1 within the unit circle, whose edge is blurred.
    let x = Tensor::<2>::random([2000, 2], Distribution::Uniform(-2.0, 2.0), &device);
    let blur = Tensor::random([2000, 1], Distribution::Normal(0.0, 0.15), &device);
    let class = (x.clone().square().sum_dim(1).sqrt() + blur).lower_scalar(1.0).float();

    let mut net = Classifier { log_odds: Mlp::new(&[2, 32, 32, 1], 0.0, &device) };
    let mut optimiser = AdamConfig::new().init();
    for _ in 0..400 {
        let signed = net.log_odds.forward(x.clone()) * (class.clone() * 2.0 - 1.0);
        let gradients = GradientsParams::from_grads((-log_sigmoid(signed)).mean().backward(), &net);
        net = optimiser.step(5e-3, net, gradients);
    }

    let rows = Table::new(["u", "v"].into_iter().zip(columns(&x)?))?;
    let teacher = BlockOutput::new(&net, 0, &device);
    let search = Search::new()
        .grammar(Grammar::named(["+", "-", "*"])?)
        .loss(Arc::new(Logistic))
        .seed(seed)
        .max_rounds(10);
    for point in [[1.0, 0.0], [-0.7, -0.7]] {
        let local = Explainer::new().seed(seed).explain(&teacher, &rows, &point, &search)?;
        println!("near {point:?}: p = {}", local.outcome.model.equation().rounded(3));
        println!("  fidelity, as R² against the classifier on new points: {:.3}", local.fidelity);
    }
    Ok(())
}
