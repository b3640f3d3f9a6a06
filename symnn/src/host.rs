//! The forward pass of a swapped block without gradients, on a device whose memory is the host's.
//!
//! A tensor operation costs more to start than a node of an equation takes to compute, so the
//! equations run compiled.

use burn::tensor::{DType, Device, Tensor, TensorData};
use nalgebra::{DMatrix, DMatrixView, DVector, Dyn};
use symcore::network::{Affine, Maps, Matrix};
use symcore::{Compiled, Expr};

use crate::equations::{Equations, Wiring};
use crate::tuned::Tuned;
use crate::{Error, Scale, SymbolicConfig};

type Single = DMatrix<f32>;

/// The rows that are computed at a time, so that their values stay in cache.
const BATCH: usize = 128;
/// Below this, nalgebra multiplies column by column, which is fast only for long columns.
const FEW_ROWS: usize = 6;

/// The equations and projections as they were when it was made.
#[derive(Debug)]
pub(crate) struct Host {
    equations: Compiled,
    /// The directions, and the range of each.
    encoder: Option<(Layer, Vec<[f32; 2]>)>,
    decoder: Option<Layer>,
    bypass: Vec<Single>,
}

#[derive(Debug)]
struct Layer {
    /// `[outputs, inputs]`
    weight: Single,
    bias: DVector<f32>,
}

pub(crate) fn suits(input: &Tensor<2>) -> bool {
    #[cfg_attr(feature = "ndarray", expect(deprecated, reason = "projects still use it"))]
    let devices: &[fn() -> Device] = &[
        #[cfg(feature = "flex")]
        Device::flex,
        #[cfg(feature = "ndarray")]
        Device::ndarray,
    ];
    !input.is_autodiff()
        && input.dtype() == DType::F32
        && devices.iter().any(|own| own() == input.device())
}

impl Host {
    pub(crate) fn new(equations: &Equations) -> Result<Self, Error> {
        let column = |place: &Option<usize>| place.map_or(Expr::integer(0), Expr::input);
        let columns = Vec::from_iter(equations.found.places.iter().map(column));
        let formula = |own: Tuned| own.equation().written_out().expr().composed(&columns);
        let formulas = Vec::from_iter(equations.tuned()?.into_iter().map(formula));
        let mut host = Self {
            equations: Compiled::new(&formulas),
            encoder: None,
            decoder: None,
            bypass: Vec::new(),
        };
        if let Some((layout, layers)) = equations.projections() {
            let Maps { encoder, limits, decoder, bypass } = layers.on_host(layout)?;
            let limits = limits.iter().map(|ends| ends.map(|end| end as f32)).collect();
            host.encoder = encoder.as_ref().map(Layer::new).zip(Some(limits));
            (host.decoder, host.bypass) =
                (Some(Layer::new(&decoder)), bypass.iter().map(transposed).collect());
        }
        Ok(host)
    }

    /// Outputs that are not `active` are 0.
    pub(crate) fn forward(
        &self,
        input: Tensor<2>,
        config: &SymbolicConfig,
        wiring: &Wiring,
        active: &[usize],
    ) -> Result<Tensor<2>, Error> {
        let ([rows, inputs], device) = (input.dims(), input.device());
        let values = input.try_into_vec_as().map_err(|error| Error::Device(error.to_string()))?;
        let width = wiring.widths.outputs;
        let mut output = Vec::with_capacity(rows * width);
        for batch in values.chunks(BATCH * inputs.max(1)) {
            let x = Single::from_column_slice(inputs, batch.len() / inputs, batch);
            output.extend_from_slice(self.batch(x, config, wiring, active).as_slice());
        }
        Ok(Tensor::from_data(TensorData::new(output, [rows, width]), (&device, DType::F32)))
    }

    /// In `x` and in the result, each row of the tensor is a column.
    fn batch(
        &self,
        x: Single,
        config: &SymbolicConfig,
        Wiring { widths, outputs, .. }: &Wiring,
        active: &[usize],
    ) -> Single {
        let (width, rows) = (widths.outputs, x.ncols());
        let z = match &self.encoder {
            Some((layer, limits)) => layer.held_within(limits, &x),
            None => {
                let mut z = x.transpose();
                for (mut own, Scale { mean, deviation }) in
                    z.column_iter_mut().zip(&config.input_scales)
                {
                    own.apply(|value| *value = *value * *deviation as f32 + *mean as f32);
                }
                z
            }
        };
        let values = self.equations.run(z.as_slice(), rows);
        let mut y = Single::zeros(width, rows);
        match &self.decoder {
            Some(Layer { weight, bias }) => {
                y.column_iter_mut().for_each(|mut own| own.copy_from(bias));
                y.gemm(1.0, weight, &across(&values, weight.ncols(), rows), 1.0);
                match &self.bypass[..] {
                    [] => {}
                    [only] => y.gemm(1.0, only, &x, 1.0),
                    [first, .., last] => y.gemm(1.0, last, &(first * x), 1.0),
                }
            }
            None => {
                let each = outputs.iter().zip(values.chunks(rows));
                for (&output, own) in each {
                    let Scale { mean, deviation } = config.output_scale(output);
                    for (y, value) in y.row_mut(output).iter_mut().zip(own) {
                        *y = (value - mean as f32) / deviation as f32;
                    }
                }
            }
        }
        if active.len() < width {
            let off = (0..width).filter(|output| active.binary_search(output).is_err());
            off.for_each(|output| y.row_mut(output).fill(0.0));
        }
        y
    }
}

impl Layer {
    fn new(Affine { weight, bias }: &Affine) -> Self {
        Self { weight: transposed(weight), bias: bias.transpose().cast() }
    }

    /// From a column for each row to one for each direction.
    fn held_within(&self, limits: &[[f32; 2]], x: &Single) -> Single {
        let rows = x.ncols();
        let mut z = match rows {
            ..FEW_ROWS => (&self.weight * x).transpose(),
            _ => x.transpose() * across(self.weight.as_slice(), x.nrows(), self.weight.nrows()),
        };
        for ((own, bias), &[low, high]) in
            z.as_mut_slice().chunks_mut(rows).zip(&self.bias).zip(limits)
        {
            // Unlike `max` and `min`, this keeps a NaN.
            let held = |z: f32| {
                if z < low {
                    low
                } else if z > high {
                    high
                } else {
                    z
                }
            };
            own.iter_mut().for_each(|z| *z = held(*z + bias));
        }
        z
    }
}

/// A matrix whose rows lie one after another. It must not be the left factor of a product, where
/// nalgebra reads past the end of a column whose entries are apart.
fn across(values: &[f32], rows: usize, columns: usize) -> DMatrixView<'_, f32, Dyn, Dyn> {
    DMatrixView::from_slice_with_strides(values, rows, columns, columns, 1)
}

fn transposed(matrix: &Matrix) -> Single {
    matrix.transpose().cast()
}
