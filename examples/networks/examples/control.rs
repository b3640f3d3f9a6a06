//! Trains a clipped policy for a cart-pole, and distils it to a law that a microcontroller can run.
//!
//! `cargo run --release -p network-examples --example control -- [SEED]`
//!
//! It writes that law to `policy.rs` in the temporary folder, as Rust that needs no `std`.

use std::array::from_fn;

use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, Mlp, Options, train};
use symdistill::{Format, Search};
use symnn::{Block, Symbolic, SymbolicConfig};

const STATE: [&str; 4] = ["x", "v", "theta", "omega"];
/// In newtons.
const MOST_FORCE: f64 = 10.0;
/// The gains of the expert that the network learns to imitate.
const EXPERT: [f32; 4] = [3.0, 5.0, 50.0, 12.0];
/// How far from rest the network is trained, and how far the trials start.
const TRAINED: [f32; 4] = [1.0, 1.0, 0.25, 1.0];
const STARTS: [f32; 4] = [0.5, 0.3, 0.12, 0.3];
const TRIALS: usize = 100;

#[derive(Module, Debug)]
struct Policy {
    network: Mlp,
}

impl Block for Policy {
    fn forward(&self, state: Tensor<2>) -> Tensor<2> {
        (self.network.forward(state) * MOST_FORCE).clamp(-MOST_FORCE, MOST_FORCE)
    }
}

fn states(rows: usize, reach: [f32; 4], device: &Device) -> Tensor<2> {
    Tensor::<2>::random([rows, 4], Distribution::Uniform(-1.0, 1.0), device)
        * Tensor::from_floats([reach], device)
}

/// The cart-pole of Barto, Sutton and Anderson (1983), without friction, 20 ms later.
fn step(state: Tensor<2>, force: Tensor<2>) -> Tensor<2> {
    let (mass, pole, half_length, gravity) = (1.1, 0.1, 0.5, 9.8);
    let [_, v, theta, omega] = from_fn(|place| state.clone().narrow(1, place, 1));
    let (sin, cos) = (theta.clone().sin(), theta.cos());
    let push = (force + omega.clone().square() * sin.clone() * (pole * half_length)) / mass;
    let inertia = (cos.clone().square() * (-pole / mass) + 4.0 / 3.0) * half_length;
    let turning = (sin * gravity - cos.clone() * push.clone()) / inertia;
    let moving = push - turning.clone() * cos * (pole * half_length / mass);
    state + Tensor::cat(vec![v, moving, omega, turning], 1) * 0.02
}

/// How many of the starts stay within 2.4 m and 12° for ten seconds.
fn balanced(policy: &Symbolic<Policy>, mut state: Tensor<2>) -> usize {
    let limits = Tensor::<2>::from_floats([[2.4, f32::MAX, 0.21, f32::MAX]], &state.device());
    let mut is_up = (state.clone().abs() / limits.clone()).lower_scalar(1.0);
    for _ in 0..500 {
        state = step(state.clone(), policy.forward(state));
        is_up = is_up.bool_and((state.clone().abs() / limits.clone()).lower_scalar(1.0));
    }
    is_up.all_dim(1).int().sum().into_scalar::<i32>() as usize
}

fn main() -> Fallible {
    let (options, device) = Options::read()?;
    let config = SymbolicConfig::new()
        .with_inputs(STATE.map(String::from).into())
        .with_outputs(vec!["force".into()]);
    let policy = config.init(Policy { network: Mlp::new(&[4, 32, 32, 1], 0.0, &device) });
    let mut policy = train(policy, 1000, 0.01, |policy| {
        let state = states(128, TRAINED, &device);
        let expert = (state.clone() * Tensor::from_floats([EXPERT], &device)).sum_dim(1);
        (policy.forward(state) - expert.clamp(-MOST_FORCE, MOST_FORCE)).square().mean()
    });

    let device = device.without_autodiff();
    let starts = states(TRIALS, STARTS, &device);
    println!("the network balances from {} of {TRIALS} starts", balanced(&policy, starts.clone()));
    let seen = states(2000, TRAINED, &device);
    let rows = symnn::record(&policy, |policy| policy, |policy| policy.forward(seen))?;
    let distilled = policy.distill(&rows, &Search::new().seed(options.seed).max_rounds(10))?;
    policy.drop_network()?;
    let count = balanced(&policy, starts);
    println!("{}\nthe law balances from {count} of {TRIALS} starts", distilled.fidelity);

    let path = std::env::temp_dir().join("policy.rs");
    std::fs::write(&path, policy.export(Format::RustF32)?)?;
    println!("wrote {}", path.display());
    println!("{}", policy.model()?.equation().export(Format::SymPy));
    assert_eq!(count, TRIALS);
    Ok(())
}
