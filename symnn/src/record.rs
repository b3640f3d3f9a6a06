//! The rows of a block as a dataset, and how they are to be distilled.

use std::sync::Arc;

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::tensor::{DType, Device, Tensor};
use symcore::{Dataset, Split};

use crate::capture::capture;
use crate::classes::{self, Logits};
use crate::equations::Widths;
use crate::matrix::{Matrix, columns, from_columns, from_tensor, to_tensor};
use crate::{Block, Error, Projection, Scale, Symbolic, SymbolicConfig};

/// What went into a block and came out of its network, in the original units.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    data: Dataset,
    pub(crate) projection: Projection,
    pub(crate) fidelity: Option<f64>,
    /// Whether the user has said how many independent rows these are.
    pub(crate) has_given_worth: bool,
    /// Pairs of inputs whose difference may be all that matters.
    pub(crate) differences: Vec<[usize; 2]>,
    /// The output that each target is.
    pub(crate) outputs: Vec<usize>,
    pub(crate) logits: Option<Logits>,
    pub(crate) block: ParamId,
    pub(crate) config: Arc<SymbolicConfig>,
    pub(crate) widths: Widths,
    pub(crate) device: Device,
    dtype: DType,
    /// The matrices of the network that could take its input.
    weights: Vec<Tensor<2>>,
}

/// Runs `pass` on a copy of `parent` with dropout off, and returns the rows that went through the
/// block, on every call of it.
///
/// `block` finds the block in the parent, and `pass` may run any number of batches. The targets are
/// the network's active outputs, even if its equations are in use. Inputs that never vary keep
/// their places, but are hidden from the search. Beyond the configured
/// [rows](SymbolicConfig::rows), a uniform sample is kept.
///
/// A block is refused if a row of its output depends on anything but that row of its input.
pub fn record<P: Module, M: Block, T>(
    parent: &P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
) -> Result<Recording, Error> {
    let (rows, _) = capture(parent, &block, pass, true)?;
    let Symbolic { state, id, block: network, .. } = block(&mut parent.clone()).clone();
    if rows.are_dependent == Some(true) {
        return Err(Error::DependentRows);
    }
    let (config, widths) =
        (&state.config, Widths { inputs: rows.inputs.len(), outputs: rows.outputs.len() });
    config.check(widths.inputs, widths.outputs)?;
    let outputs = state.mask.active(widths.outputs)?;

    // Staying in f32 lets the search see how finely the values are known.
    let original = |values: &[f64], scale: Scale| -> Vec<f64> {
        let unscaled = |&value: &f64| f64::from((scale.mean + scale.deviation * value) as f32);
        if scale == Scale::NONE { values.to_vec() } else { values.iter().map(unscaled).collect() }
    };
    let inputs = (0..widths.inputs)
        .map(|i| (config.input_name(i), original(&rows.inputs[i], config.input_scale(i))));
    let targets = outputs
        .iter()
        .map(|&o| (config.output_name(o), original(&rows.outputs[o], config.output_scale(o))));
    let data = Dataset::new(inputs, targets)?.with_smooth_errors();
    let data = config.derived.iter().try_fold(data, |data, formula| data.with_derived(formula))?;
    let mut constant =
        data.inputs().iter().filter(|(_, values)| values.iter().all(|v| *v == values[0]));
    let data = constant.try_fold(data.clone(), |data, (name, _)| data.with_hidden(name))?;
    let mut weights = Weights { inputs: widths.inputs, found: Vec::new() };
    network.visit(&mut weights);
    Ok(Recording {
        weights: weights.found,
        data,
        projection: Projection::Automatic,
        fidelity: None,
        differences: Vec::new(),
        has_given_worth: false,
        outputs,
        logits: None,
        block: id,
        config: config.clone(),
        widths,
        device: rows.device,
        dtype: rows.dtype,
    })
}

struct Weights {
    inputs: usize,
    found: Vec<Tensor<2>>,
}

impl ModuleVisitor for Weights {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        if let &[inputs, outputs] = &parameter.val().dims()[..]
            && inputs == self.inputs
        {
            self.found.push(parameter.val().detach().reshape([inputs, outputs]));
        }
    }
}

impl Recording {
    /// The rows, with a target for each active output.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// Sets the linear maps that go around the equations. By default only a wide block has any.
    pub fn with_projection(self, projection: Projection) -> Self {
        Self { projection, ..self }
    }

    /// Asks for the shortest equations that give this R². Learned projections take as many
    /// directions as it needs, and for classes it is then the share of rows that agree.
    /// Principal components, unmixed outputs and classes without projections do not heed it.
    ///
    /// By default a narrow block gets what its rows support, and a wide one 0.99.
    pub fn with_fidelity(self, fidelity: f64) -> Result<Self, Error> {
        match fidelity > 0.0 && fidelity <= 1.0 {
            true => Ok(Self { fidelity: Some(fidelity), ..self }),
            false => Err(Error::Config("a fidelity must be above 0, and at most 1".to_owned())),
        }
    }

    /// Says how much each row of the [data](Self::data) matters to the search.
    pub fn with_weights(self, weights: impl AsRef<[f64]>) -> Result<Self, Error> {
        Ok(Self { data: self.data.with_weights("weights", weights)?, ..self })
    }

    /// Says that the outputs are logits, to be distilled for the classes that they give.
    ///
    /// One class becomes the reference, whose logit is 0. The targets are the others less that one,
    /// which gives the same probabilities. A single output is the log-odds of two classes.
    pub fn with_classes(self) -> Result<Self, Error> {
        if self.outputs.len() < self.widths.outputs || !self.config.output_scales.is_empty() {
            return Err(Error::Config(
                "classes need all of a block's outputs, unscaled".to_owned(),
            ));
        }
        let mut targets = self.targets();
        let logits = Logits::new(&targets);
        logits.subtract_reference(&mut targets);
        // Their worth would be judged by how smooth the logits are, which says little of a boundary.
        let worth = classes::weights(&targets).iter().sum::<f64>() as usize;
        let others =
            columns(&targets).enumerate().filter(|(own, _)| Some(*own) != logits.reference);
        let (outputs, targets): (Vec<usize>, Vec<&[f64]>) = others.unzip();
        let names = outputs.iter().map(|&output| self.config.output_name(output));
        let data = self.data.clone().with_targets(names.zip(targets))?.with_independent_rows(worth);
        Ok(Self { data, outputs, logits: Some(logits), ..self })
    }

    /// With this output as the only target, which gets no projection unless one is asked for.
    pub fn only_output(mut self, output: usize) -> Result<Self, Error> {
        if self.logits.is_some() {
            return Err(Error::Config("logits are distilled together".to_owned()));
        }
        if self.projection == Projection::Automatic {
            self.projection = Projection::None;
        }
        let place = self.outputs.iter().position(|&own| own == output);
        let target = place.and_then(|place| self.data.targets().iter().nth(place));
        let data = self.data.clone().with_targets([target.ok_or(Error::Inactive { output })?])?;
        Ok(Self { data, outputs: vec![output], ..self })
    }

    /// Keeps an input out of the equations, as when others have been derived from it.
    pub fn with_hidden(self, input: &str) -> Result<Self, Error> {
        Ok(Self { data: self.data.with_hidden(input)?, ..self })
    }

    /// Sets how much evidence the rows count as, in place of the
    /// [estimate](Dataset::with_smooth_errors). More buys longer, closer formulas.
    pub fn with_independent_rows(self, rows: usize) -> Self {
        Self { data: self.data.with_independent_rows(rows), has_given_worth: true, ..self }
    }

    /// Most of the rows, and a random tenth that is held out.
    pub(crate) fn split(&self, seed: u64) -> Result<(Self, Self), Error> {
        let share = f64::max(0.1, 2.0 / self.data.rows().max(4) as f64);
        let (kept, held) = self.data.split(share, Split::Random(seed))?;
        Ok((Self { data: kept, ..self.clone() }, Self { data: held, ..self.clone() }))
    }

    /// How much each row matters, unless all matter alike.
    fn importances(&self) -> Option<Vec<f64>> {
        let doubts = self.logits.map(|_| classes::weights(&self.targets()));
        let both = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a * b).collect();
        doubts.into_iter().chain(self.data.weights().map(Vec::from)).reduce(both)
    }

    /// The rows, weighted by how much they matter.
    pub(crate) fn weighted(&self) -> Result<Dataset, Error> {
        let weigh = |data: Dataset, weights| data.with_weights("", weights);
        Ok(self.importances().into_iter().try_fold(self.data.clone(), weigh)?)
    }

    /// The same for a method that takes no weights: each row as often as it matters.
    pub(crate) fn resampled(&self) -> Result<Self, Error> {
        let Some(weights) = self.importances() else { return Ok(self.clone()) };
        Ok(Self { data: self.data.select(&classes::resampled(&weights))?, ..self.clone() })
    }

    /// A column for each input of the block. One that is hidden is 0.
    pub(crate) fn searched_inputs(&self) -> Matrix {
        let usable = self.data.usable();
        let columns = self.inputs().filter(|(input, _)| usable.binary_search(input).is_ok());
        from_columns((self.data.rows(), self.widths.inputs), columns)
    }

    /// A column for each output of the block. One that is no target is 0.
    pub(crate) fn targets(&self) -> Matrix {
        let columns = self.data.targets().iter().map(|(_, values)| values);
        from_columns(
            (self.data.rows(), self.widths.outputs),
            self.outputs.iter().copied().zip(columns),
        )
    }

    /// A column for each neuron that may read the inputs: its weights, in the original units.
    pub(crate) fn neurons(&self) -> Matrix {
        // They are only hints, so any that cannot be read are done without.
        let layers = Vec::from_iter(self.weights.iter().flat_map(from_tensor));
        let all = Vec::from_iter(layers.iter().flat_map(columns));
        let weight =
            |input, neuron: usize| all[neuron][input] / self.config.input_scale(input).deviation;
        Matrix::from_fn(self.widths.inputs, all.len(), weight)
    }

    /// The inputs and the targets, standardised again.
    pub(crate) fn as_the_network_sees(&self) -> (Matrix, Matrix) {
        let standardised = |mut matrix: Matrix, scales: &[Scale]| {
            for (mut column, scale) in matrix.column_iter_mut().zip(scales) {
                column.apply(|value| *value = (*value - scale.mean) / scale.deviation);
            }
            matrix
        };
        let inputs = from_columns((self.data.rows(), self.widths.inputs), self.inputs());
        let SymbolicConfig { input_scales, output_scales, .. } = &*self.config;
        (standardised(inputs, input_scales), standardised(self.targets(), output_scales))
    }

    /// Other rows, as a tensor of the kind that was recorded.
    pub(crate) fn tensor(&self, rows: &Matrix) -> Tensor<2> {
        to_tensor(rows, &self.device).cast(self.dtype)
    }

    fn inputs(&self) -> impl Iterator<Item = (usize, &[f64])> {
        (0..self.widths.inputs).zip(self.data.inputs().iter().map(|(_, values)| values))
    }
}
