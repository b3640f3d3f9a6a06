//! The projections as numbers.

use nalgebra::RowDVector;

use crate::network::matrix::{Affine, Matrix};
use crate::network::ports::{Ports, Scale};

/// The linear maps around a block's equations.
#[derive(Clone, Debug)]
pub struct Maps {
    /// From the inputs to the directions. Without it, the equations take the block's own inputs.
    pub encoder: Option<Affine>,
    /// The range within which each direction is held.
    pub limits: Vec<[f64; 2]>,
    /// From the values of the equations to the outputs.
    pub decoder: Affine,
    /// From the inputs to the outputs: no matrix, one, or two thin factors.
    pub bypass: Vec<Matrix>,
}

impl Maps {
    /// From the original units to those that the network sees, in which they are parameters. There
    /// an optimiser's rate suits them, however large or small the quantities are.
    pub fn standardised(self, ports: &Ports) -> Self {
        self.rescaled(|own| ports.input_scale(own), |own| ports.output_scale(own).inverse())
    }

    /// The reverse.
    pub fn in_original_units(self, ports: &Ports) -> Self {
        self.rescaled(|own| ports.input_scale(own).inverse(), |own| ports.output_scale(own))
    }

    /// With a scale undone on each input before them, and on each output after them.
    fn rescaled(mut self, before: impl Fn(usize) -> Scale, after: impl Fn(usize) -> Scale) -> Self {
        // Gives what the means add to the product.
        let absorb = |weight: &mut Matrix| {
            let means = RowDVector::from_fn(weight.nrows(), |_, input| before(input).mean);
            let shift = means * &*weight;
            weight
                .row_iter_mut()
                .enumerate()
                .for_each(|(input, mut own)| own *= before(input).deviation);
            shift
        };
        if let Some(Affine { weight, bias }) = &mut self.encoder {
            *bias += absorb(weight);
        }
        if let [first, others @ ..] = &mut self.bypass[..] {
            self.decoder.bias += others.iter().fold(absorb(first), |shift, next| shift * next);
        }
        for (output, bias) in self.decoder.bias.iter_mut().enumerate() {
            let Scale { mean, deviation } = after(output);
            *bias = mean + deviation * *bias;
            for weight in self.bypass.last_mut().into_iter().chain([&mut self.decoder.weight]) {
                weight.column_mut(output).scale_mut(deviation);
            }
        }
        self
    }

    /// Scales the weights so that one rate of an optimiser suits them all. It gives what each equation
    /// must then be multiplied by, before the decoder.
    pub fn balance(&mut self) -> Vec<f64> {
        let gains =
            Vec::from_iter(self.decoder.weight.row_iter().map(|own| power_of_two(own.norm())));
        self.decoder.weight.row_iter_mut().zip(&gains).for_each(|(mut own, gain)| own /= *gain);
        if let [first, last] = &mut self.bypass[..] {
            // A step would swamp a factor that is far smaller than the other.
            let balance = power_of_two((last.norm() / first.norm()).sqrt());
            *first *= balance;
            *last /= balance;
        }
        gains
    }

    /// Whether their shapes suit this many inputs, directions, equations and outputs.
    pub(crate) fn fit(&self, [inputs, directions, equations, outputs]: [usize; 4]) -> bool {
        let is = |Affine { weight, bias }: &Affine, shape: (usize, usize)| {
            weight.shape() == shape && bias.len() == shape.1
        };
        let last = self
            .bypass
            .iter()
            .try_fold(inputs, |rows, own| (own.nrows() == rows).then_some(own.ncols()));
        self.encoder
            .as_ref()
            .is_none_or(|own| is(own, (inputs, directions)) && self.limits.len() == directions)
            && is(&self.decoder, (equations, outputs))
            && (self.bypass.is_empty() || last == Some(outputs))
    }

    /// Takes those factors back into the decoder.
    pub fn absorb(&mut self, gains: &[f64]) {
        self.decoder.weight.row_iter_mut().zip(gains).for_each(|(mut own, gain)| own *= *gain);
    }
}

/// The nearest, by which a weight is scaled without rounding.
fn power_of_two(size: f64) -> f64 {
    if size.is_normal() { size.log2().round().exp2() } else { 1.0 }
}
