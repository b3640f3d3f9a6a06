//! The rows of a block as a dataset, and the search for its equations.

use burn::module::{Module, ParamId};
use burn::tensor::Device;
use symcore::{Dataset, Outcome, Search};

use crate::capture::capture;
use crate::equations::{Equations, Widths};
use crate::{Block, Error, Scale, Symbolic};

/// What went into a block and came out of its network, in the original units.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    data: Dataset,
    /// The output that each target is.
    outputs: Vec<usize>,
    block: ParamId,
    widths: Widths,
    device: Device,
}

/// Runs `pass` on a copy of `parent` with dropout off, and returns the rows that went through the
/// block, on every call of it.
///
/// `block` finds the block in the parent, and `pass` may run any number of batches. The targets are
/// the network's active outputs, even if its equations are in use. Inputs that never vary keep
/// their places, but are hidden from the search. Beyond 10,000 rows, a uniform sample is kept.
pub fn record<P: Module, M: Block, T>(
    parent: &P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    pass: impl FnOnce(&P) -> T,
) -> Result<Recording, Error> {
    let (rows, _) = capture(parent, &block, pass)?;
    let Symbolic { state, id, .. } = block(&mut parent.clone()).clone();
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
    Ok(Recording { data, outputs, block: id, widths, device: rows.device })
}

impl Recording {
    /// The rows, with a target for each active output.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// With this output as the only target.
    pub fn only_output(self, output: usize) -> Result<Self, Error> {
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
        Self { data: self.data.with_independent_rows(rows), ..self }
    }
}

impl<M: Block> Symbolic<M> {
    /// Searches for an equation for each target of a recording of this block, all in parallel.
    ///
    /// The new equations replace those of the same outputs. Whether equations are in use does not
    /// change.
    pub fn distill(&mut self, recording: &Recording, search: &Search) -> Result<Outcome, Error> {
        if recording.block != self.id {
            return Err(Error::OtherBlock);
        }
        let search = self.state.config.margin.into_iter().fold(search.clone(), Search::margin);
        let outcome = search.run(&recording.data)?;
        let mut fronts =
            self.equations.as_ref().map(Equations::tuned).transpose()?.unwrap_or_default();
        fronts
            .extend(recording.outputs.iter().copied().zip(outcome.model.fronts().iter().cloned()));
        let device = self.devices().into_iter().next().unwrap_or(recording.device.clone());
        self.equations = Some(Equations::new(fronts, recording.widths, &device)?);
        Ok(outcome)
    }
}
