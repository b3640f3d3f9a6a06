//! A 64 → 256 → 64 block, trained on a mix of four functions of four hidden directions, and then
//! replaced on default settings.
//!
//! `cargo bench -p network-examples --bench wide`

use std::hint::black_box;
use std::time::Instant;

use burn::nn::transformer::PositionWiseFeedForwardConfig;
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, train};
use symdistill::{Dataset, Search, SparseRegression};
use symnn::SymbolicConfig;

const WIDTH: usize = 64;
const STEPS: usize = 3000;

/// Four orthonormal directions, as `[WIDTH, 4]`.
fn directions(device: &Device) -> Tensor<2> {
    let mut all: Vec<Tensor<2>> = Vec::new();
    for _ in 0..4 {
        let new = all.iter().fold(normal([WIDTH, 1], device), |new, old| {
            new.clone() - old.clone() * (new * old.clone()).sum_dim(0)
        });
        all.push(new.clone() / new.square().sum_dim(0).sqrt());
    }
    Tensor::cat(all, 1)
}

fn functions(u: Tensor<2>) -> Tensor<2> {
    let [u0, u1, u2, u3] = [0, 1, 2, 3].map(|place| u.clone().narrow(1, place, 1));
    Tensor::cat(vec![u0.clone() * u1, (u2 * 2.0).sin(), u3.clone().square(), (u0 + u3).tanh()], 1)
}

fn normal(shape: [usize; 2], device: &Device) -> Tensor<2> {
    Tensor::random(shape, Distribution::Normal(0.0, 1.0), device)
}

/// The R² on `new` of the best linear map from the inputs to the targets of `fitted`.
fn linear(fitted: &Dataset, new: &Dataset) -> Fallible<f64> {
    let model = SparseRegression::new().degree(1).threshold(0.0).run(fitted)?.outcome.model;
    let (mut errors, mut spread) = (0.0, 0.0);
    for (front, (_, actual)) in model.fronts().iter().zip(new.targets().iter()) {
        let mean = actual.iter().sum::<f64>() / actual.len() as f64;
        let own: f64 = actual.iter().map(|value| (value - mean).powi(2)).sum();
        let found = front.members()[front.members().len() - 1].equation.predict(new.inputs())?;
        (errors, spread) =
            (errors + own * (1.0 - symdistill::r_squared(&found, actual)), spread + own);
    }
    Ok(1.0 - errors / spread)
}

fn main() -> Fallible {
    let (plain, seed) = (Device::flex(), std::env::args().find_map(|own| own.parse().ok()));
    plain.seed(seed.unwrap_or(0));
    let (hidden, mix) = (directions(&plain), normal([4, WIDTH], &plain) / 2.0);
    let device = plain.clone().autodiff();
    let block =
        PositionWiseFeedForwardConfig::new(WIDTH, 4 * WIDTH).with_dropout(0.0).init(&device);
    let mut block = train(SymbolicConfig::new().init(block), STEPS, 5e-3, |block| {
        let x = normal([128, WIDTH], &plain);
        let y = functions(x.clone().matmul(hidden.clone())).matmul(mix.clone());
        (block.forward(x) - y).square().mean()
    });

    let ([x, unseen], start) = ([0; 2].map(|_| normal([10_000, WIDTH], &plain)), Instant::now());
    let rows = symnn::record(&block, |block| block, |block| block.forward(x.clone()))?;
    let distilled = block.distill(&rows, &Search::new())?;
    println!("recorded and distilled in {:.1?}, with {:?}", start.elapsed(), block.ranks());
    for front in distilled.model.fronts() {
        println!("  {} = {}", front.target(), front.chosen().equation.rounded(3));
    }

    let new = symnn::record(&block, |block| block, |block| block.forward(unseen.clone()))?;
    println!("R² of the equations:       {:.4}", block.fidelity(&new)?.overall.r_squared);
    println!("R² of the best linear map: {:.4}", linear(rows.data(), new.data())?);

    let network = block.clone();
    block.use_equations()?;
    for rows in [64, 10_000] {
        let x = unseen.clone().narrow(0, 0, rows);
        let [slow, fast] = [&network, &block].map(|block| {
            let timed = |_| {
                let start = Instant::now();
                black_box(block.forward(x.clone()).into_data());
                start.elapsed()
            };
            (0..20).map(timed).min().unwrap_or_default()
        });
        let ratio = slow.div_duration_f64(fast);
        println!(
            "{rows} rows: {slow:.2?} through the network, {fast:.2?} swapped, ratio {ratio:.1}"
        );
    }
    Ok(())
}
