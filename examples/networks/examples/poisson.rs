//! Finds the rate behind counts, and checks it against gradient descent on the likelihood.
//!
//! `cargo run --release -p network-examples --example poisson -- [SEED]`

use std::sync::Arc;

use burn::nn::LinearConfig;
use burn::optim::{AdamConfig, GradientsParams};
use network_examples::{Fallible, Options, columns, matrix};
use rand::{RngExt, SeedableRng};
use symdistill::{Dataset, Poisson, Rng, Search};

const ROWS: usize = 5000;
const STEPS: usize = 1500;

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let mut rng = Rng::seed_from_u64(seed);
    let x: [Vec<f64>; 3] =
        std::array::from_fn(|_| (0..ROWS).map(|_| rng.random_range(-2.0..2.0)).collect());
    let rate = |row: usize| (1.618 - x[0][row] + 0.5 * x[1][row] + 0.75 * x[2][row]).exp();
    let count = |row| Ok(rng.sample(rand_distr::Poisson::new(rate(row))?));
    let counts: Vec<f64> = (0..ROWS).map(count).collect::<Fallible<_>>()?;
    println!("the law:          exp(1.618 - x0 + 0.5*x1 + 0.75*x2)");

    let data = Dataset::new(["x0", "x1", "x2"].into_iter().zip(&x), [("count", &counts)])?;
    let model = Search::new().loss(Arc::new(Poisson)).seed(seed).max_rounds(15).run(&data)?.model;
    println!("the search:       {}", model.equation().rounded(4));

    let (inputs, counts) = (matrix(&x, &device), matrix(&[counts], &device));
    let (mut layer, mut optimiser) =
        (LinearConfig::new(3, 1).init(&device), AdamConfig::new().with_beta_2(0.99).init());
    for step in 0..STEPS {
        let log_rate = layer.forward(inputs.clone());
        let loss = (log_rate.clone().exp() - counts.clone() * log_rate).mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &layer);
        layer = optimiser.step(0.05 * (1.0 - step as f64 / STEPS as f64), layer, gradients);
    }
    let bias: f64 = layer.bias.as_ref().ok_or("the layer has a bias")?.val().into_scalar();
    let terms = columns(&layer.weight.val())?.concat().into_iter().enumerate();
    let terms: String = terms.map(|(input, weight)| format!(" {weight:+.4}*x{input}")).collect();
    println!("gradient descent: exp({bias:.4}{terms})");
    Ok(())
}
