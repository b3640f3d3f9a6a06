//! The rows of a block as a dataset, and how they are to be distilled.

use std::sync::Arc;

use super::classes::{self, Logits};
use super::error::BlockError;
use super::matrix::{Matrix, columns, from_columns};
use super::ports::{Ports, Scale};
use super::projection::Projection;
use crate::data::{Dataset, Split};

/// What went into a block and came out of its network, in the original units.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    data: Dataset,
    pub(super) ports: Arc<Ports>,
    pub(super) projection: Projection,
    pub(super) fidelity: Option<f64>,
    pub(super) margin: Option<f64>,
    /// Whether the user has said how many independent rows these are.
    pub(super) has_given_worth: bool,
    /// Pairs of inputs whose difference may be all that matters.
    pub(super) differences: Vec<[usize; 2]>,
    pub(super) outputs: Vec<usize>,
    pub(super) logits: Option<Logits>,
    pub(super) neurons: Arc<Matrix>,
}

impl Recording {
    /// From the values that the network saw and gave. The `active` outputs, in rising order, become the
    /// targets, and inputs that never vary are hidden from the search. `derived` has further inputs, such as
    /// `r = sqrt(dx^2 + dy^2)`.
    pub fn new(
        ports: Ports,
        [inputs, outputs]: [&Matrix; 2],
        active: Vec<usize>,
        derived: &[String],
    ) -> Result<Self, BlockError> {
        for (expected, found) in
            [(ports.inputs.len(), inputs.ncols()), (ports.outputs.len(), outputs.ncols())]
        {
            if expected != found {
                return Err(BlockError::Width { expected, found });
            }
        }
        if let Some(&output) = active.iter().find(|&&own| own >= outputs.ncols()) {
            return Err(BlockError::Inactive(output));
        }
        // Staying in f32 lets the search see how finely the values are known.
        let original = |((name, scale), values): (&(String, Scale), &[f64])| {
            let unscaled = |&value: &f64| f64::from((scale.mean + scale.deviation * value) as f32);
            (
                name.clone(),
                if *scale == Scale::NONE {
                    values.to_vec()
                } else {
                    values.iter().map(unscaled).collect()
                },
            )
        };
        let targets = ports
            .outputs
            .iter()
            .zip(columns(outputs))
            .enumerate()
            .filter(|(own, _)| active.contains(own));
        let data = Dataset::new(
            ports.inputs.iter().zip(columns(inputs)).map(original),
            targets.map(|(_, own)| original(own)),
        )?;
        let data = derived
            .iter()
            .try_fold(data.with_smooth_errors(), |data, formula| data.with_derived(formula))?;
        let mut constant =
            data.inputs().iter().filter(|(_, values)| values.iter().all(|v| *v == values[0]));
        Ok(Self {
            data: constant.try_fold(data.clone(), |data, (name, _)| data.with_hidden(name))?,
            neurons: Arc::new(Matrix::zeros(ports.inputs.len(), 0)),
            ports: Arc::new(ports),
            projection: Projection::Automatic,
            fidelity: None,
            margin: None,
            has_given_worth: false,
            differences: Vec::new(),
            outputs: active,
            logits: None,
        })
    }

    /// The rows, with a target for each active output.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// The output that each target is.
    pub fn outputs(&self) -> &[usize] {
        &self.outputs
    }

    /// Set if the outputs are [logits](Self::with_classes).
    pub fn logits(&self) -> Option<Logits> {
        self.logits
    }

    /// The equations must stay finite this share of each input's range beyond either end of it.
    pub fn with_margin(self, margin: Option<f64>) -> Self {
        Self { margin, ..self }
    }

    /// Gives the weights of any layers that may read the inputs, as `[inputs, neurons]`. The search for
    /// projections starts from them.
    pub fn with_layers(self, layers: &[Matrix]) -> Self {
        let suits = |layer: &&Matrix| layer.nrows() == self.ports.inputs.len();
        let all = Vec::from_iter(layers.iter().filter(suits).flat_map(columns));
        let weight =
            |input, neuron: usize| all[neuron][input] / self.ports.input_scale(input).deviation;
        Self {
            neurons: Arc::new(Matrix::from_fn(self.ports.inputs.len(), all.len(), weight)),
            ..self
        }
    }

    /// Sets the linear maps that go around the equations. By default only a wide block has any.
    pub fn with_projection(self, projection: Projection) -> Self {
        Self { projection, ..self }
    }

    /// Asks for the shortest equations, or the fewest directions, that give this R² or share of classes.
    pub fn with_fidelity(self, fidelity: f64) -> Result<Self, BlockError> {
        match fidelity > 0.0 && fidelity <= 1.0 {
            true => Ok(Self { fidelity: Some(fidelity), ..self }),
            false => {
                Err(BlockError::Config("a fidelity must be above 0, and at most 1".to_owned()))
            }
        }
    }

    /// Says how much each row of the [data](Self::data) matters to the search.
    pub fn with_weights(self, weights: impl AsRef<[f64]>) -> Result<Self, BlockError> {
        Ok(Self { data: self.data.with_weights("weights", weights)?, ..self })
    }

    /// Says that the outputs are logits. The targets become the others less that of one reference class.
    pub fn with_classes(self) -> Result<Self, BlockError> {
        if self.outputs.len() < self.ports.outputs.len()
            || self.ports.outputs.iter().any(|(_, scale)| *scale != Scale::NONE)
        {
            return Err(BlockError::Config(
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
        let names = outputs.iter().map(|&output| self.ports.output_name(output));
        let data = self.data.clone().with_targets(names.zip(targets))?.with_independent_rows(worth);
        Ok(Self { data, outputs, logits: Some(logits), ..self })
    }

    /// With this output as the only target, which gets no projection unless one is asked for.
    pub fn only_output(mut self, output: usize) -> Result<Self, BlockError> {
        if self.logits.is_some() {
            return Err(BlockError::Config("logits are distilled together".to_owned()));
        }
        if self.projection == Projection::Automatic {
            self.projection = Projection::None;
        }
        let place = self.outputs.iter().position(|&own| own == output);
        let target = place.and_then(|place| self.data.targets().iter().nth(place));
        let data = self.data.clone().with_targets([target.ok_or(BlockError::Inactive(output))?])?;
        Ok(Self { data, outputs: vec![output], ..self })
    }

    /// Keeps an input out of the equations, as when others have been derived from it.
    pub fn with_hidden(self, input: &str) -> Result<Self, BlockError> {
        Ok(Self { data: self.data.with_hidden(input)?, ..self })
    }

    /// Sets how much evidence the rows count as, in place of the
    /// [estimate](Dataset::with_smooth_errors). More buys longer, closer formulas.
    pub fn with_independent_rows(self, rows: usize) -> Self {
        Self { data: self.data.with_independent_rows(rows), has_given_worth: true, ..self }
    }

    /// Most of the rows, and a random tenth that is held out.
    pub(crate) fn split(&self, seed: u64) -> Result<(Self, Self), BlockError> {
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
    pub(crate) fn weighted(&self) -> Result<Dataset, BlockError> {
        let weigh = |data: Dataset, weights| data.with_weights("", weights);
        Ok(self.importances().into_iter().try_fold(self.data.clone(), weigh)?)
    }

    /// The same for a method that takes no weights: each row as often as it matters.
    pub(crate) fn resampled(&self) -> Result<Self, BlockError> {
        let Some(weights) = self.importances() else { return Ok(self.clone()) };
        Ok(Self { data: self.data.select(&classes::resampled(&weights))?, ..self.clone() })
    }

    /// A column for each input of the block. One that is hidden is 0.
    pub(crate) fn searched_inputs(&self) -> Matrix {
        let usable = self.data.usable();
        let columns = self.columns().filter(|(input, _)| usable.binary_search(input).is_ok());
        from_columns((self.data.rows(), self.ports.inputs.len()), columns)
    }

    /// A column for each output of the block. One that is no target is 0.
    pub fn targets(&self) -> Matrix {
        let columns = self.data.targets().iter().map(|(_, values)| values);
        from_columns(
            (self.data.rows(), self.ports.outputs.len()),
            self.outputs.iter().copied().zip(columns),
        )
    }

    /// The inputs and the targets, standardised again.
    pub fn as_the_network_sees(&self) -> (Matrix, Matrix) {
        let standardised = |mut matrix: Matrix, ports: &[(String, Scale)]| {
            for (mut column, (_, scale)) in matrix.column_iter_mut().zip(ports) {
                column.apply(|value| *value = (*value - scale.mean) / scale.deviation);
            }
            matrix
        };
        let inputs = from_columns((self.data.rows(), self.ports.inputs.len()), self.columns());
        (
            standardised(inputs, &self.ports.inputs),
            standardised(self.targets(), &self.ports.outputs),
        )
    }

    fn columns(&self) -> impl Iterator<Item = (usize, &[f64])> {
        (0..self.ports.inputs.len()).zip(self.data.inputs().iter().map(|(_, values)| values))
    }
}
