//! The projections as burn parameters.

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};
use symcore::MOST_COLUMNS;
use symcore::network::{Affine, Maps, Matrix};

use crate::Error;
use crate::equations::Widths;
use crate::tensor::{from_tensor, to_tensor};

/// All about them that training does not change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    limits: Vec<[f64; 2]>,
    /// The columns of each factor of the bypass.
    bypass: Vec<usize>,
    /// What each equation is multiplied by, which leaves its weights in the decoder near 1.
    #[serde(default)]
    gains: Vec<f64>,
}

/// The projections as parameters.
#[derive(Module, Debug)]
pub(crate) struct Layers {
    encoder: Option<Layer>,
    decoder: Layer,
    bypass: Vec<Param<Tensor<2>>>,
}

#[derive(Module, Debug)]
struct Layer {
    weight: Param<Tensor<2>>,
    /// `[1, outputs]`
    bias: Param<Tensor<2>>,
}

pub(crate) fn on_device(mut maps: Maps, device: &Device) -> (Layout, Layers) {
    let gains = maps.balance();
    let parameter = |matrix: &Matrix| Param::from_tensor(to_tensor(matrix, device));
    let layer = |Affine { weight, bias }: &Affine| Layer {
        weight: parameter(weight),
        bias: parameter(&Matrix::from_row_slice(1, bias.len(), bias.as_slice())),
    };
    let layers = Layers {
        encoder: maps.encoder.as_ref().map(layer),
        decoder: layer(&maps.decoder),
        bypass: maps.bypass.iter().map(parameter).collect(),
    };
    (
        Layout {
            limits: maps.limits,
            bypass: maps.bypass.iter().map(Matrix::ncols).collect(),
            gains,
        },
        layers,
    )
}

impl Layout {
    fn gain(&self, equation: usize) -> f64 {
        self.gains.get(equation).copied().unwrap_or(1.0)
    }

    /// 0 where the equations take the block's own inputs.
    pub(crate) fn directions(&self) -> usize {
        self.limits.len()
    }

    /// The most that the rank of the bypass can be.
    pub(crate) fn bypass(&self, inputs: usize) -> usize {
        self.bypass.first().map_or(0, |&columns| columns.min(inputs))
    }

    /// Layers of the right shapes for a loader to fill. What it leaves out is NaN.
    pub(crate) fn blank(
        &self,
        widths: Widths,
        equations: usize,
        device: &Device,
    ) -> Option<Layers> {
        let Widths { inputs, outputs } = widths;
        let sizes = [&[inputs], &self.bypass[..]].concat();
        let is_sound = sizes.iter().chain([&outputs]).all(|size| (1..=MOST_COLUMNS).contains(size));
        if !is_sound || sizes.len() > 3 || self.bypass.last().is_some_and(|&last| last != outputs) {
            return None;
        }
        let blank = |rows, columns| Matrix::repeat(rows, columns, f64::NAN);
        let affine = |rows, columns| Affine {
            weight: blank(rows, columns),
            bias: blank(1, columns).row(0).into(),
        };
        let maps = Maps {
            encoder: (self.directions() > 0).then(|| affine(inputs, self.directions())),
            limits: Vec::new(),
            decoder: affine(equations, outputs),
            bypass: sizes.windows(2).map(|pair| blank(pair[0], pair[1])).collect(),
        };
        Some(on_device(maps, device).1)
    }
}

impl Layers {
    /// From `[rows, inputs]` to the directions, if there are any.
    pub(crate) fn encode(&self, input: Tensor<2>, layout: &Layout) -> Option<Tensor<2>> {
        let z = self.encoder.as_ref()?.forward(input);
        let [low, high] = [0, 1].map(|end| {
            let ends = Vec::from_iter(layout.limits.iter().map(|limits| limits[end]));
            Tensor::<1>::from_data(&ends[..], (&z.device(), z.dtype())).expand(z.dims())
        });
        // Unlike a clamp, this keeps a NaN.
        let (is_low, is_high) = (z.clone().lower(low.clone()), z.clone().greater(high.clone()));
        Some(z.mask_where(is_low, low).mask_where(is_high, high))
    }

    /// From the equations' values and the block's input to its output.
    pub(crate) fn decode(&self, values: Tensor<2>, input: Tensor<2>, layout: &Layout) -> Tensor<2> {
        let gains = Vec::from_iter((0..values.dims()[1]).map(|own| layout.gain(own)));
        let gains = Tensor::<1>::from_data(&gains[..], (&values.device(), values.dtype()));
        let output = self.decoder.forward(values * gains.unsqueeze());
        if self.bypass.is_empty() { output } else { output + self.bypass.iter().fold(input, times) }
    }

    pub(crate) fn is_autodiff(&self) -> bool {
        self.decoder.weight.val().is_autodiff()
    }

    /// As they are now.
    pub(crate) fn on_host(&self, layout: &Layout) -> Result<Maps, Error> {
        let matrix = |parameter: &Param<Tensor<2>>| {
            let matrix = from_tensor(&parameter.val())?;
            let is_finite = matrix.iter().all(|value| value.is_finite());
            if is_finite { Ok(matrix) } else { Err(Error::NotFinite { output: 0 }) }
        };
        let affine = |Layer { weight, bias }: &Layer| {
            Ok::<_, Error>(Affine { weight: matrix(weight)?, bias: matrix(bias)?.row(0).into() })
        };
        let mut maps = Maps {
            encoder: self.encoder.as_ref().map(affine).transpose()?,
            limits: layout.limits.clone(),
            decoder: affine(&self.decoder)?,
            bypass: self.bypass.iter().map(matrix).collect::<Result<_, _>>()?,
        };
        maps.absorb(&layout.gains);
        Ok(maps)
    }
}

impl Layer {
    fn forward(&self, input: Tensor<2>) -> Tensor<2> {
        let bias = like(&self.bias, &input);
        times(input, &self.weight) + bias
    }
}

fn times(input: Tensor<2>, weight: &Param<Tensor<2>>) -> Tensor<2> {
    let weight = like(weight, &input);
    input.matmul(weight)
}

fn like(parameter: &Param<Tensor<2>>, input: &Tensor<2>) -> Tensor<2> {
    parameter.val().to_device(&input.device()).cast(input.dtype())
}
