//! The fronts of a block, with the constants of their chosen equations as a burn parameter.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::module::Param;
use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};
use symcore::{Front, Model};

use crate::tensor::{Columns, to_host};
use crate::{Error, Scale, SymbolicConfig};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Widths {
    pub inputs: usize,
    pub outputs: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Equations {
    pub found: Arc<Found>,
    /// Those of all chosen equations in turn, if they have any.
    pub constants: Option<Param<Tensor<1>>>,
}

/// What training does not change.
#[derive(Debug)]
pub(crate) struct Found {
    model: Model,
    /// The text of its model file, which is asked for at every step of training.
    pub json: String,
    /// The output that each front is for, in increasing order.
    pub outputs: Vec<usize>,
    pub widths: Widths,
}

impl Equations {
    /// `fronts` are by output.
    pub(crate) fn new(
        fronts: BTreeMap<usize, Front>,
        widths: Widths,
        device: &Device,
    ) -> Result<Self, Error> {
        let (outputs, fronts): (Vec<usize>, Vec<Front>) = fronts.into_iter().unzip();
        let model = Model::new(fronts).ok_or(Error::OtherBlock)?;
        let values =
            model.fronts().iter().flat_map(|front| front.chosen().equation.expr().parameters());
        let values: Vec<f64> = values.copied().collect();
        let shape = [values.len()];
        let constants =
            (!values.is_empty()).then(|| Param::from_data(TensorData::new(values, shape), device));
        Ok(Self {
            found: Arc::new(Found { json: model.to_json(), model, outputs, widths }),
            constants,
        })
    }

    /// The fronts by output, with the constants as they are now.
    pub(crate) fn tuned(&self) -> Result<BTreeMap<usize, Front>, Error> {
        let values = self.constants.as_ref().map(|constants| to_host(&constants.val()));
        let mut values = values.transpose()?.unwrap_or_default().into_iter();
        let mut fronts = BTreeMap::new();
        for (&output, mut front) in
            self.found.outputs.iter().zip(self.found.model.fronts().to_vec())
        {
            // A constant that has not moved keeps the digits that f32 lacks.
            let current =
                |(&found, now): (&f64, f64)| if now as f32 == found as f32 { found } else { now };
            let found = front.chosen().equation.expr().parameters();
            let current: Vec<f64> = found.iter().zip(&mut values).map(current).collect();
            if !current.iter().all(|value| value.is_finite()) {
                return Err(Error::NotFinite { output });
            }
            front.set_constants(current);
            fronts.insert(output, front);
        }
        Ok(fronts)
    }

    pub(crate) fn check_cover(&self, active: &[usize]) -> Result<(), Error> {
        let lacking = active.iter().find(|output| !self.found.outputs.contains(output));
        lacking.map_or(Ok(()), |&output| Err(Error::NoEquation { output }))
    }

    /// # Shapes
    ///
    /// - input: `[rows, inputs]`
    /// - output: `[rows, outputs]`, with zeros for those that are not `active`
    pub(crate) fn forward(
        &self,
        input: Tensor<2>,
        active: &[usize],
        config: &SymbolicConfig,
    ) -> Result<Tensor<2>, Error> {
        let (Found { model, outputs, widths, .. }, [rows, _]) = (&*self.found, input.dims());
        let (device, dtype) = (input.device(), input.dtype());
        let constants =
            self.constants.as_ref().map(|all| all.val().to_device(&device).cast(dtype).unsqueeze());
        let zeros =
            |count: usize| (count > 0).then(|| Tensor::zeros([rows, count], (&device, dtype)));
        let mut columns = Columns::new(input, &config.input_scales);
        let (mut pieces, mut filled, mut first_constant) = (Vec::new(), 0, 0);
        for (&output, front) in outputs.iter().zip(model.fronts()) {
            let equation = &front.chosen().equation;
            let first = first_constant;
            first_constant += equation.expr().parameters().len();
            if active.binary_search(&output).is_err() {
                continue;
            }
            let constant = |index: usize| {
                constants.clone().map(|all: Tensor<2>| all.narrow(1, first + index, 1))
            };
            let value = columns.evaluate(equation, &constant)?;
            pieces.extend(zeros(output - filled));
            pieces.push(match config.output_scale(output) {
                Scale::NONE => value,
                Scale { mean, deviation } => (value - mean) / deviation,
            });
            filled = output + 1;
        }
        pieces.extend(zeros(widths.outputs - filled));
        Ok(if pieces.len() == 1 { pieces.remove(0) } else { Tensor::cat(pieces, 1) })
    }
}
