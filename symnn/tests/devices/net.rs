//! A small model whose equations are known.

use burn::module::Param;
use burn::nn::{Dropout, DropoutConfig, Linear};
use burn::prelude::*;
use symcore::{Search, Stop};
use symnn::{Block, Recording, Symbolic, SymbolicConfig, record};

#[derive(Module, Debug)]
pub struct Net {
    pub first: Linear,
    pub dropout: Dropout,
    pub last: Symbolic<Linear>,
}

pub fn linear<const I: usize, const O: usize>(
    weight: [[f32; O]; I],
    bias: [f32; O],
    device: &Device,
) -> Linear {
    Linear { weight: Param::from_data(weight, device), bias: Some(Param::from_data(bias, device)) }
}

impl Net {
    /// Its block is `[3*x0 - x1, 0.37*x1 + 2]`, on `[2*a, b + 1]`.
    pub fn new(config: SymbolicConfig, device: &Device) -> Self {
        Self {
            first: linear([[2.0, 0.0], [0.0, 1.0]], [0.0, 1.0], device),
            dropout: DropoutConfig::new(0.0).init(),
            last: config.init(linear([[3.0, 0.0], [-1.0, 0.37]], [0.0, 2.0], device)),
        }
    }

    pub fn plain(device: &Device) -> Self {
        Self::new(SymbolicConfig::new(), device)
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.last.forward(self.dropout.forward(self.first.forward(x)))
    }

    pub fn rows(&self, x: &Tensor<2>) -> Recording {
        record(self, |net| &mut net.last, |net| net.forward(x.clone())).unwrap()
    }

    pub fn distilled(mut self, device: &Device) -> Self {
        let outcome = self.last.distill(&self.rows(&inputs(200, device)), &search());
        assert_eq!(outcome.unwrap().stop, Stop::Exact);
        self
    }
}

pub fn search() -> Search {
    Search::new().max_rounds(20)
}

pub fn equations(block: &Symbolic<impl Block>) -> Vec<String> {
    let model = block.model().unwrap();
    model.fronts().iter().map(|front| front.chosen().equation.rounded(4).to_string()).collect()
}

/// Two columns, from -1 to 1.
pub fn inputs(rows: usize, device: &Device) -> Tensor<2> {
    let values: Vec<f32> = (0..2 * rows).map(|i| (i as f32 * i as f32 * 0.37).sin()).collect();
    Tensor::from_data(TensorData::new(values, [rows, 2]), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.try_into_vec_as().unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], what: impl std::fmt::Display) {
    let close = |(a, b): (&f64, &f64)| {
        (a.is_nan() && b.is_nan()) || (a - b).abs() <= 2e-4 * (1.0 + b.abs())
    };
    let all_close = found.len() == expected.len() && found.iter().zip(expected).all(close);
    assert!(all_close, "{what}: {found:?}, not {expected:?}");
}
