//! A physics-informed network solves u_t = 0.2·u_xx, with u(x, 0) = sin πx and u = 0 at both ends.
//! It is distilled, and the equation's own derivatives are put back into the PDE.
//!
//! `cargo run --release -p network-examples --example heat -- [SEED]`

use std::f64::consts::PI;

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{Fallible, Options, show, train};
use symdistill::{Equation, Format, Search};
use symnn::{Block, SymbolicConfig};

const DIFFUSIVITY: f64 = 0.2;
const MEASURED_POINTS: usize = 10;
const STEPS: usize = 4000;

/// From (x, t) to u.
#[derive(Module, Debug)]
struct Field {
    hidden: Vec<Linear>,
    last: Linear,
}

impl Block for Field {
    fn forward(&self, points: Tensor<2>) -> Tensor<2> {
        let layer = |values: Tensor<2>, layer: &Linear| layer.forward(values).tanh();
        self.last.forward(self.hidden.iter().fold(points * 2.0 - 1.0, layer))
    }
}

impl Field {
    fn new(device: &Device) -> Self {
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        Self { hidden: vec![linear(2, 24), linear(24, 24)], last: linear(24, 1) }
    }

    /// u_t − 0.2·u_xx. burn has no second derivatives, so they are carried through the layers.
    fn imbalance(&self, points: Tensor<2>) -> Tensor<2> {
        let constant = |row: [f64; 2]| Tensor::<2>::from_data([row], &points.device());
        let [mut by_x, mut by_t, mut by_xx] = [[2.0, 0.0], [0.0, 2.0], [0.0, 0.0]].map(constant);
        let mut values = points * 2.0 - 1.0;
        for layer in &self.hidden {
            let [x, t, xx] = [by_x, by_t, by_xx].map(|own| own.matmul(layer.weight.val()));
            values = layer.forward(values).tanh();
            let slope: Tensor<2> = 1.0 - values.clone().square();
            by_xx = slope.clone() * (xx - values.clone() * x.clone().square() * 2.0);
            (by_x, by_t) = (slope.clone() * x, slope * t);
        }
        (by_t - by_xx * DIFFUSIVITY).matmul(self.last.weight.val())
    }
}

/// What is measured, and what holds at the start and at the ends.
fn solution(points: Tensor<2>) -> Tensor<2> {
    let [x, t] = [0, 1].map(|input| points.clone().narrow(1, input, 1));
    (x * PI).sin() * (t * (-DIFFUSIVITY * PI * PI)).exp()
}

/// The root mean squares of u_t − 0.2·u_xx and of u_t.
fn check(u: &Equation, points: &Tensor<2>) -> Fallible<[f64; 2]> {
    let by_t = symnn::evaluate(&u.derivative("t")?, points.clone())?;
    let by_xx = symnn::evaluate(&u.derivative("x")?.derivative("x")?, points.clone())?;
    Ok([by_t.clone() - by_xx * DIFFUSIVITY, by_t]
        .map(|own| own.square().mean().sqrt().into_scalar()))
}

fn main() -> Fallible {
    let (Options { seed, .. }, device) = Options::read()?;
    let points = |rows| Tensor::<2>::random([rows, 2], Distribution::Default, &device);
    let along = Tensor::arange(0..32, &device).float().unsqueeze_dim::<2>(1) / 31.0;
    let (zeros, ones) = (along.zeros_like(), along.ones_like());
    let edges = [[along.clone(), zeros.clone()], [zeros, along.clone()], [ones, along]];
    let edges = edges.map(|columns| Tensor::cat(columns.into(), 1));
    let known = Tensor::cat([&edges[..], &[points(MEASURED_POINTS)]].concat(), 0);
    let values = solution(known.clone());
    let field = train(Field::new(&device), STEPS, 1e-2, |field| {
        let misfit = (field.forward(known.clone()) - values.clone()).square().mean();
        misfit * 10.0 + field.imbalance(points(128)).square().mean()
    });

    let config = SymbolicConfig::new().with_inputs(vec!["x".into(), "t".into()]);
    let mut field = config.with_outputs(vec!["u".into()]).init(field);
    let rows = symnn::record(&field, |field| field, |field| field.forward(points(2000)))?;
    let search = Search::new().seed(seed).max_rounds(30);
    let distilled = field.distill_observed(&rows, &search, &mut show)?;
    println!("against the network:\n{}\n", distilled.fidelity);

    let u = distilled.model.equation();
    println!("u_t  = {}", u.derivative("t")?.rounded(4));
    println!("u_xx = {}", u.derivative("x")?.derivative("x")?.rounded(4));
    let [imbalance, rate] = check(u, &points(2000))?;
    println!("on new points, u_t - 0.2*u_xx has the size {imbalance:.1e}, and u_t {rate:.1e}\n");
    println!("{}", u.export(Format::SymPy));
    Ok(())
}
