//! What stands in for a block's network: fronts, their constants, and any projections.

use std::sync::{Arc, OnceLock};

use burn::module::{Module, Param};
use burn::tensor::{DType, Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};
use symcore::network::{Fidelity, Logits, Matrix};
use symcore::{Equation, Expr, Front, Model};

use crate::host::{self, Host};
use crate::layers::{Layers, Layout, on_device};
use crate::prune::masked;
use crate::symbolic::State;
use crate::tensor::{
    Columns, check_forms, finite_or_nan, from_tensor, standardised, to_host, to_tensor,
    unstandardised,
};
use crate::tuned::Tuned;
use crate::{Error, SymbolicConfig};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Widths {
    pub inputs: usize,
    pub outputs: usize,
}

/// How the equations are connected to the block.
#[derive(Clone, Debug)]
pub(crate) struct Wiring {
    pub widths: Widths,
    /// The outputs that they give, in increasing order. Without projections, each has its front.
    pub outputs: Vec<usize>,
    pub layout: Option<Layout>,
    pub logits: Option<Logits>,
}

#[derive(Clone, Debug)]
pub(crate) struct Equations {
    pub found: Arc<Found>,
    pub parameters: Parameters,
    /// Made when it is first needed, and again after the parameters may have changed.
    pub host: Arc<OnceLock<Option<Host>>>,
}

/// What training does not change.
#[derive(Debug)]
pub(crate) struct Found {
    pub model: Model,
    /// That of each constant of each chosen equation.
    pub units: Vec<Vec<f64>>,
    /// Those and the model as they are saved, which is asked for at every step of training.
    pub packed: OnceLock<Vec<u8>>,
    pub wiring: Wiring,
    /// For each input of the model, the column that it reads. A derived one has none.
    pub places: Vec<Option<usize>>,
}

/// What training does change. The names are keys in burn's records.
#[derive(Module, Debug)]
pub(crate) struct Parameters {
    /// For the constants of all chosen equations in turn, if they have any: how far each has moved
    /// from the value that was found, in its [unit](symcore::network::tuning_units).
    pub symbolic_constants: Option<Param<Tensor<1>>>,
    pub symbolic_projections: Option<Layers>,
}

impl Found {
    pub(crate) fn with_only_chosen(&self) -> Self {
        let alone = |front: &Front| Front::unscored(front.chosen().equation.clone());
        let model = Model::new(self.model.fronts().iter().map(alone).collect());
        Self {
            model: model.unwrap_or_else(|| self.model.clone()),
            units: self.units.clone(),
            packed: OnceLock::new(),
            wiring: self.wiring.clone(),
            places: self.places.clone(),
        }
    }

    /// The value that was found for each constant, and its unit.
    fn constants(&self) -> impl Iterator<Item = (f64, f64)> {
        let chosen = self.model.fronts().iter().map(|front| front.chosen().equation.expr());
        chosen.flat_map(Expr::parameters).copied().zip(self.units.iter().flatten().copied())
    }
}

impl Equations {
    pub(crate) fn new(
        fronts: Vec<Tuned>,
        (wiring, layers): (Wiring, Option<Layers>),
        config: &SymbolicConfig,
        device: &Device,
    ) -> Result<Self, Error> {
        let steps = Vec::from_iter(fronts.iter().flat_map(Tuned::steps));
        let shape = [steps.len()];
        let constants =
            (!steps.is_empty()).then(|| Param::from_data(TensorData::new(steps, shape), device));
        let units = fronts.iter().map(|own| own.units.clone()).collect();
        let model = Model::new(fronts.into_iter().map(|own| own.front).collect());
        let model = model.ok_or(Error::OtherBlock)?;
        let places = match wiring.layout.as_ref().map_or(0, Layout::directions) {
            0 => config.ports(wiring.widths).places(&model)?,
            directions => (0..directions).map(Some).collect(),
        };
        Ok(Self {
            found: Arc::new(Found { model, units, packed: OnceLock::new(), wiring, places }),
            host: Arc::default(),
            parameters: Parameters { symbolic_constants: constants, symbolic_projections: layers },
        })
    }

    pub(crate) fn wiring(&self) -> &Wiring {
        &self.found.wiring
    }

    pub(crate) fn projections(&self) -> Option<(&Layout, &Layers)> {
        self.wiring().layout.as_ref().zip(self.parameters.symbolic_projections.as_ref())
    }

    /// What users call each front: its output, or behind projections its place.
    pub(crate) fn numbers(&self) -> Vec<usize> {
        match self.wiring() {
            Wiring { layout: None, outputs, .. } => outputs.clone(),
            _ => (0..self.found.model.fronts().len()).collect(),
        }
    }

    pub(crate) fn tuned(&self) -> Result<Vec<Tuned>, Error> {
        let fronts = self.found.model.fronts().iter().cloned().zip(self.found.units.clone());
        let mut fronts =
            Vec::from_iter(fronts.map(|(front, units)| Tuned::with_units(front, units)));
        let steps = self.parameters.symbolic_constants.as_ref().map(|own| to_host(&own.val()));
        let mut steps = steps.transpose()?.into_iter().flatten();
        for (output, own) in self.numbers().into_iter().zip(&mut fronts) {
            for ((constant, unit), step) in own.constants.iter_mut().zip(&own.units).zip(&mut steps)
            {
                *constant += unit * step;
                if !constant.is_finite() {
                    return Err(Error::NotFinite { output });
                }
            }
        }
        Ok(fronts)
    }

    /// Versions 1 and 2 saved the constants themselves, and projections in the original units.
    pub(crate) fn migrated(self, config: &SymbolicConfig, device: &Device) -> Self {
        let stepped = self.with_steps_for_values();
        let standardised = stepped.projections().and_then(|(layout, layers)| {
            let (layout, layers) = on_device(
                layers.on_host(layout).ok()?.standardised(&config.ports(stepped.wiring().widths)),
                device,
            );
            let wiring = Wiring { layout: Some(layout), ..stepped.wiring().clone() };
            Self::new(stepped.tuned().ok()?, (wiring, Some(layers)), config, device).ok()
        });
        // One that is not finite stays as it is.
        standardised.unwrap_or(stepped)
    }

    fn with_steps_for_values(mut self) -> Self {
        let stepped = |values: Tensor<1>| {
            let (found, units): (Vec<f64>, Vec<f64>) = self.found.constants().unzip();
            let rounded = Tensor::<1>::from_data(&found[..], &values.device()).cast(values.dtype());
            let [now, rounded] = [&values, &rounded].map(|own| to_host(own).unwrap_or_default());
            // One that has not moved keeps the digits that the tensor's type lacks.
            let step = |i: usize| {
                if now.get(i) == rounded.get(i) {
                    0.0
                } else {
                    now.get(i).map_or(f64::NAN, |own| (own - found[i]) / units[i])
                }
            };
            let steps = Vec::from_iter((0..found.len()).map(step));
            Tensor::from_data(&steps[..], (&values.device(), values.dtype()))
                .set_require_grad(values.is_require_grad())
        };
        self.parameters.symbolic_constants =
            self.parameters.symbolic_constants.take().map(|own| own.map(stepped));
        self
    }

    /// Checks that training has left every parameter finite.
    pub(crate) fn check_finite(&self) -> Result<(), Error> {
        self.tuned()?;
        self.projections().map_or(Ok(()), |(layout, layers)| layers.on_host(layout).map(drop))
    }

    /// Whether gradients are to reach its parameters.
    fn is_training(&self) -> bool {
        let Parameters { symbolic_constants, symbolic_projections } = &self.parameters;
        symbolic_constants.iter().any(|own| own.val().is_autodiff())
            || symbolic_projections.iter().any(Layers::is_autodiff)
    }

    fn chosen(&self) -> impl Iterator<Item = &Equation> {
        self.found.model.fronts().iter().map(|front| &front.chosen().equation)
    }

    pub(crate) fn check_cover(&self, active: &[usize]) -> Result<(), Error> {
        let Wiring { outputs, logits, .. } = self.wiring();
        let reference = logits.and_then(|logits| logits.reference);
        let is_lacking =
            |&&output: &&usize| !outputs.contains(&output) && Some(output) != reference;
        active.iter().find(is_lacking).map_or(Ok(()), |&output| Err(Error::NoEquation { output }))
    }

    /// Checks that they can take the network's place.
    pub(crate) fn check_swap(&self, state: &State, device: &Device) -> Result<(), Error> {
        self.check_cover(&state.mask.active(self.wiring().widths.outputs)?)?;
        self.chosen().try_for_each(|equation| check_forms(&equation.written_out(), device))
    }

    /// # Shapes
    ///
    /// - input: `[rows, inputs]`
    /// - output: `[rows, outputs]`, with zeros for those that are masked or have no equation
    pub(crate) fn forward(&self, input: Tensor<2>, state: &State) -> Result<Tensor<2>, Error> {
        let (State { config, mask, .. }, Wiring { widths, outputs, .. }) = (state, self.wiring());
        let ([rows, _], device, dtype) = (input.dims(), input.device(), input.dtype());
        if rows * widths.inputs > 0
            && host::suits(&input)
            && !self.is_training()
            && let Some(host) = self.host.get_or_init(|| Host::new(self).ok())
        {
            return host.forward(input, config, self.wiring(), &mask.active(widths.outputs)?);
        }
        let original = || unstandardised(&config.input_scales, input.clone());
        if let Some((layout, layers)) = self.projections() {
            let values = self
                .values(layers.encode(input.clone(), layout).unwrap_or_else(original), |_| true)?;
            let values = finite_or_nan(Tensor::cat(values.into_iter().flatten().collect(), 1));
            return masked(mask, layers.decode(values, input, layout));
        }

        let active = mask.active(widths.outputs)?;
        let values =
            self.values(original(), |place| active.binary_search(&outputs[place]).is_ok())?;
        let zeros =
            |count: usize| (count > 0).then(|| Tensor::zeros([rows, count], (&device, dtype)));
        let (mut pieces, mut filled) = (Vec::new(), 0);
        for (&output, value) in outputs.iter().zip(values) {
            let Some(value) = value else { continue };
            pieces.extend(zeros(output - filled));
            pieces.push(standardised(
                config.output_scales.get(output..=output).unwrap_or(&[]),
                value,
            ));
            filled = output + 1;
        }
        pieces.extend(zeros(widths.outputs - filled));
        Ok(finite_or_nan(if pieces.len() == 1 { pieces.remove(0) } else { Tensor::cat(pieces, 1) }))
    }

    /// The value of each chosen equation whose place is wanted, as `[rows, 1]`.
    fn values(
        &self,
        input: Tensor<2>,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<Option<Tensor<2>>>, Error> {
        let constants = self.parameters.symbolic_constants.as_ref().map(|steps| {
            let steps = steps.val().to_device(&input.device());
            // In half precision, small steps and units would vanish.
            let dtype = if input.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
            let (found, units): (Vec<f64>, Vec<f64>) = self.found.constants().unzip();
            let [found, units] = [found, units]
                .map(|own| Tensor::<1>::from_data(&own[..], (&input.device(), dtype)));
            (steps.cast(dtype) * units + found).cast(input.dtype()).unsqueeze::<2>()
        });
        let (mut columns, mut next) = (Columns::new(input, &self.found.places), 0);
        let value = |(place, equation): (usize, &Equation)| {
            let first = next;
            next += equation.expr().parameters().len();
            let constant = |index| constants.clone().map(|all| all.narrow(1, first + index, 1));
            is_wanted(place).then(|| columns.evaluate(equation, &constant)).transpose()
        };
        self.chosen().enumerate().map(value).collect()
    }

    /// Against the network's outputs for these inputs, both in the units that the network sees.
    /// Only the `listed` outputs count, and they may be known to be `logits`.
    pub(crate) fn fidelity(
        &self,
        (inputs, expected): (&Matrix, Matrix),
        (listed, logits): (&[usize], Option<Logits>),
        state: &State,
        device: &Device,
    ) -> Result<Fidelity, Error> {
        let (widths, logits) = (self.wiring().widths, logits.or(self.wiring().logits));
        if widths != (Widths { inputs: inputs.ncols(), outputs: expected.ncols() }) {
            return Err(Error::OtherBlock);
        }
        self.check_cover(listed)?;
        let plain = Self { parameters: self.parameters.valid(), ..self.clone() };
        let found = from_tensor(&plain.forward(to_tensor(inputs, device), state)?)?;
        Ok(Fidelity::new([found, expected], &state.config.ports(widths), listed, logits)?)
    }
}
