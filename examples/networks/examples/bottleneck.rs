//! An encoder with two latent outputs learns y1 = x0·x1 + sin x2 and y2 = x0·x1 − 2·sin x2 under a
//! linear decoder. Its outputs are arbitrary mixes, from which the two quantities are recovered.
//!
//! `cargo run --release -p network-examples --example bottleneck -- [SEED]`

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, Mlp, Options, show, train};
use symdistill::{Format, Search};
use symnn::{Projection, Symbolic, SymbolicConfig};

const STEPS: usize = 4000;

#[derive(Module, Debug)]
struct Net {
    encoder: Symbolic<Mlp>,
    decoder: Linear,
}

impl Net {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.decoder.forward(self.encoder.forward(x))
    }
}

fn laws(x: Tensor<2>) -> Tensor<2> {
    let [x0, x1, x2] = [0, 1, 2].map(|input| x.clone().narrow(1, input, 1));
    let (product, wave) = (x0 * x1, x2.sin());
    Tensor::cat(vec![product.clone() + wave.clone(), product - wave * 2.0], 1)
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let inputs = |rows| Tensor::random([rows, 3], Distribution::Uniform(-2.0, 2.0), &device);
    let net = Net {
        encoder: SymbolicConfig::new().init(Mlp::new(&[3, 64, 64, 2], 0.0, &device)),
        decoder: LinearConfig::new(2, 2).init(&device),
    };
    let mut net = train(net, STEPS, 5e-3, |net| {
        let x = inputs(128);
        (net.forward(x.clone()) - laws(x)).square().mean()
    });

    let rows = symnn::record(&net, |net| &mut net.encoder, |net| net.forward(inputs(2000)))?;
    let (rows, search) = (rows.with_projection(Projection::Unmixed), Search::new().seed(seed));
    let distilled = net.encoder.distill_observed(&rows, &search.max_rounds(20), &mut show)?;

    let unseen = inputs(2000);
    let pass = |net: &Net| net.forward(unseen.clone());
    println!("on new rows, against the network, with the decoder untouched:");
    println!("{}\n", symnn::compare(&net, &net, |net| &mut net.encoder, pass)?);
    println!("the encoder:\n{}", net.encoder.export(Format::Text)?);
    println!("its quantities:\n{}", distilled.model.export(Format::SymPy));
    Ok(())
}
