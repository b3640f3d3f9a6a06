//! 48 → 192 → 48 blocks with ReLU and with GELU, replaced on default settings. Each is timed beside
//! its equations, and beside the narrowest MLP that is trained to be as close to it.
//!
//! `cargo bench -p network-examples --bench wide`

use std::hint::black_box;
use std::time::{Duration, Instant};

use burn::nn::activation::{Activation, ActivationConfig};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, train};
use symdistill::Search;
use symnn::{Block, SymbolicConfig};

const WIDTH: usize = 48;
const STEPS: usize = 3000;

#[derive(Module, Debug)]
struct FeedForward {
    inner: Linear,
    activation: Activation,
    outer: Linear,
}

impl Block for FeedForward {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.outer.forward(self.activation.forward(self.inner.forward(x)))
    }
}

type Target<'a> = &'a dyn Fn(Tensor<2>) -> Tensor<2>;

fn trained(hidden: usize, activation: &ActivationConfig, target: Target) -> FeedForward {
    let device = Device::flex().autodiff();
    let block = FeedForward {
        inner: LinearConfig::new(WIDTH, hidden).init(&device),
        activation: activation.init(&device),
        outer: LinearConfig::new(hidden, WIDTH).init(&device),
    };
    train(block, STEPS, 5e-3, |block| {
        let x = normal([128, WIDTH], &Device::flex());
        (block.forward(x.clone()) - target(x)).square().mean()
    })
}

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

fn r_squared(found: Tensor<2>, actual: Tensor<2>) -> f64 {
    let errors: f64 = (found - actual.clone()).square().sum().into_scalar();
    1.0 - errors / (actual.clone() - actual.mean_dim(0)).square().sum().into_scalar::<f64>()
}

/// The fastest pass of each. They take turns.
fn times<const N: usize>(passes: [Target; N], x: &Tensor<2>) -> [Duration; N] {
    let mut fastest = [Duration::MAX; N];
    for turn in 0..500 * N {
        let start = Instant::now();
        black_box(passes[turn % N](x.clone()).into_data());
        fastest[turn % N] = start.elapsed().min(fastest[turn % N]);
    }
    fastest
}

fn measure(activation: &ActivationConfig, target: Target) -> Fallible {
    let network = trained(4 * WIDTH, activation, target);
    let mut block = SymbolicConfig::new().init(network.clone());
    let [x, unseen] = [0; 2].map(|_| normal([10_000, WIDTH], &Device::flex()));
    let rows = symnn::record(&block, |block| block, |block| block.forward(x.clone()))?;
    let distilled = block.distill(&rows, &Search::new())?;
    block.drop_network()?;
    let expected = network.forward(unseen.clone());
    let fidelity = r_squared(block.forward(unseen.clone()), expected.clone());
    println!("  distilled in {:.0?} to R² {fidelity:.4}, {:?}", distilled.elapsed, block.ranks());
    let bytes = block.clone().into_record().into_bytes()?.len();
    println!("  saved in {bytes} bytes, of which parameters take {}", 4 * block.num_params());

    let mut small = network.clone();
    for hidden in [8, 16, 24, 32, 48, 64, 96, 128, 160] {
        let own = trained(hidden, activation, &|x| network.forward(x));
        let r_squared = r_squared(own.forward(unseen.clone()), expected.clone());
        if r_squared >= fidelity {
            println!("  an MLP with {hidden} hidden units has R² {r_squared:.4}");
            small = own;
            break;
        }
    }
    for rows in [1, 256] {
        let passes: [Target; 3] =
            [&|x| network.forward(x), &|x| block.forward(x), &|x| small.forward(x)];
        let [whole, others @ ..] = times(passes, &unseen.clone().narrow(0, 0, rows));
        let [swapped, small] = others.map(|own| whole.div_duration_f64(own));
        println!(
            "  {rows} rows: {whole:.1?}, swapped {swapped:.2} times as fast, small MLP {small:.2}"
        );
    }
    Ok(())
}

fn main() -> Fallible {
    let (device, seed) = (Device::flex(), std::env::args().find_map(|own| own.parse().ok()));
    device.seed(seed.unwrap_or(0));
    let (hidden, mix) = (directions(&device), normal([4, WIDTH], &device) / 2.0);
    let [inner, outer] = [0; 2].map(|_| normal([WIDTH, WIDTH], &device) / (WIDTH as f64).sqrt());
    let targets: [(&str, Target); 2] = [
        ("four directions", &|x| functions(x.matmul(hidden.clone())).matmul(mix.clone())),
        ("all directions", &|x| {
            let u = x.matmul(inner.clone());
            (u.clone() * u.roll_dim(1, 1).tanh()).matmul(outer.clone())
        }),
    ];
    for (name, target) in targets {
        for activation in [ActivationConfig::Relu, ActivationConfig::Gelu] {
            println!("{name}, {activation:?}");
            measure(&activation, target)?;
        }
    }
    Ok(())
}
