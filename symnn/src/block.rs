//! The forward pass as a trait, which burn does not have.

use burn::module::{Module, ModuleDisplay};
use burn::nn::{self, activation, norm, transformer};
use burn::tensor::Tensor;

/// A module that maps each row of a table to a row of another.
///
/// It is implemented for burn's layers of that kind, and for a `Vec` of blocks run in turn.
pub trait Block: Module + ModuleDisplay {
    /// # Shapes
    ///
    /// - input: `[rows, inputs]`
    /// - output: `[rows, outputs]`
    fn forward(&self, input: Tensor<2>) -> Tensor<2>;
}

impl<B: Block> Block for Vec<B> {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        self.iter().fold(input, |x, block| block.forward(x))
    }
}

macro_rules! blocks {
    ($module:ident: $($layer:ident)*) => {$(
        impl Block for $module::$layer {
            fn forward(&self, input: Tensor<2>) -> Tensor<2> {
                $module::$layer::forward(self, input)
            }
        }
    )*};
}

blocks!(nn: Dropout GaussianNoise Identity Linear);
blocks!(norm: BatchNorm GroupNorm LayerNorm Normalization RmsNorm);
blocks!(transformer: PositionWiseFeedForward);
blocks!(activation: Activation Celu Elu GLU Gelu HardShrink HardSigmoid HardSwish Hardtanh);
blocks!(activation: LeakyRelu LogSigmoid Mish PRelu RRelu Relu Relu6 Selu Shrink SiLU Sigmoid);
blocks!(activation: SoftShrink Softplus Softsign SwiGlu Tanh Tanhshrink Threshold ThresholdedRelu);
