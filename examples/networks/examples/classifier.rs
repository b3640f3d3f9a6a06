//! Distils the logits of a network that tells three regions of the plane apart.
//!
//! `cargo run --release -p network-examples --example classifier -- [SEED]`

use burn::nn::loss::CrossEntropyLossConfig;
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, Mlp, Options, show, train};
use symdistill::{Format, Search};
use symnn::SymbolicConfig;

const STEPS: usize = 2000;

/// A disc, and what lies above and below a wave around it.
fn classes(x: Tensor<2>) -> Tensor<1, Int> {
    let [a, b] = [0, 1].map(|input| x.clone().narrow(1, input, 1));
    let is_inside = x.square().sum_dim(1).lower_scalar(1.2);
    b.greater((a * 2.0).sin()).int().mask_fill(is_inside, 2).squeeze_dim(1)
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let inputs = |rows| Tensor::random([rows, 2], Distribution::Uniform(-2.0, 2.0), &device);
    let loss = CrossEntropyLossConfig::new().init(&device);
    let head = SymbolicConfig::new().init(Mlp::new(&[2, 32, 32, 3], 0.0, &device));
    let mut head = train(head, STEPS, 1e-2, |head| {
        let x = inputs(128);
        loss.forward(head.forward(x.clone()), classes(x))
    });

    let rows = symnn::record(&head, |head| head, |head| head.forward(inputs(5000)))?;
    let search = Search::new().seed(seed).max_rounds(10);
    head.distill_observed(&rows.with_classes()?, &search, &mut show)?;

    let unseen = inputs(10_000);
    let is_right =
        head.forward(unseen.clone()).argmax(1).squeeze_dim(1).equal(classes(unseen.clone()));
    println!(
        "the network is right on {:.2}% of new rows",
        100.0 * is_right.float().mean().into_scalar::<f64>()
    );
    println!(
        "{}\n",
        symnn::compare(&head, &head, |head| head, |head| head.forward(unseen.clone()))?
    );
    println!("{}", head.export(Format::Text)?);
    Ok(())
}
