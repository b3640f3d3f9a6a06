//! What the examples share: their options, a plain network, its training, and a few conversions.

pub mod two_blocks;

use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::activation::relu;
use clap::Parser;
use symdistill::Progress;
use symnn::Block;

/// Any error ends an example.
pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The options of every example.
#[derive(Parser)]
pub struct Options {
    /// The seed of all randomness
    #[arg(default_value_t = 0)]
    pub seed: u64,
    /// Where to train. All but flex need the feature of their name
    #[arg(long, default_value = "flex")]
    device: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Flex,
    #[cfg(feature = "ndarray")]
    Ndarray,
    #[cfg(feature = "wgpu")]
    Wgpu,
    #[cfg(feature = "cuda")]
    Cuda,
}

impl Options {
    /// Those of this process, and the device that they name: seeded, and ready to train on.
    pub fn read() -> Fallible<(Self, Device)> {
        let options = Self::parse();
        let device = match options.device {
            Kind::Flex => Device::flex(),
            #[cfg(feature = "ndarray")]
            #[expect(deprecated, reason = "projects still use it")]
            Kind::Ndarray => Device::ndarray(),
            #[cfg(feature = "wgpu")]
            Kind::Wgpu => Device::wgpu_options().init()?,
            #[cfg(feature = "cuda")]
            Kind::Cuda => Device::cuda(0),
        };
        device.seed(options.seed);
        Ok((options, device.autodiff()))
    }
}

/// Linear layers with ReLU and dropout between them.
#[derive(Module, Debug)]
pub struct Mlp {
    layers: Vec<Linear>,
    dropout: Dropout,
}

impl Mlp {
    /// `widths` run from the inputs to the outputs.
    pub fn new(widths: &[usize], dropout: f64, device: &Device) -> Self {
        let layers = widths.windows(2).map(|pair| LinearConfig::new(pair[0], pair[1]).init(device));
        Self { layers: layers.collect(), dropout: DropoutConfig::new(dropout).init() }
    }
}

impl Block for Mlp {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let hidden = |x, layer: &Linear| layer.forward(self.dropout.forward(relu(x)));
        self.layers[1..].iter().fold(self.layers[0].forward(input), hidden)
    }
}

/// Takes steps of Adam down `loss`, at a rate that falls to 0.
pub fn train<M: Module>(mut net: M, steps: usize, rate: f64, loss: impl Fn(&M) -> Tensor<1>) -> M {
    let mut optimiser = AdamConfig::new().with_beta_2(0.99).with_epsilon(1e-8).init();
    for step in 0..steps {
        let gradients = GradientsParams::from_grads(loss(&net).backward(), &net);
        net = optimiser.step(rate * (1.0 - step as f64 / steps as f64), net, gradients);
    }
    net.valid()
}

/// An observer that shows the first target's best equation, every ten rounds.
pub fn show(progress: &Progress) {
    if let Some(best) = progress.best.first().filter(|_| progress.rounds.is_multiple_of(10)) {
        let (round, equation) = (progress.rounds, best.equation.rounded(3));
        eprintln!("round {round:>3}, {:.1?}: {} = {equation}", progress.elapsed, equation.target());
    }
}

/// `[rows, columns]`
pub fn matrix(columns: &[impl AsRef<[f64]>], device: &Device) -> Tensor<2> {
    let values: Vec<f64> = columns.iter().flat_map(|column| column.as_ref()).copied().collect();
    let shape = [columns.len(), values.len() / columns.len()];
    Tensor::<2>::from_data(TensorData::new(values, shape), device).transpose()
}

/// The values of each column.
pub fn columns(matrix: &Tensor<2>) -> Fallible<Vec<Vec<f64>>> {
    let values: Vec<f64> = matrix.clone().transpose().try_into_vec_as()?;
    Ok(values.chunks(matrix.dims()[0]).map(<[f64]>::to_vec).collect())
}

/// Of two `[rows, 1]` tensors.
pub fn r_squared(predicted: Tensor<2>, actual: Tensor<2>) -> Fallible<f64> {
    Ok(symdistill::r_squared(&columns(&predicted)?[0], &columns(&actual)?[0]))
}

/// Runs the tutorial as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/tutorials/network.md")]
struct Tutorial;
