//! Finds pairs of inputs that a network takes only the difference of, by asking it for its slopes.

use super::matrix::Matrix;
use super::recording::Recording;
use crate::statistics::deviation;

/// Slopes are taken on this many rows, over this share of each input's deviation on either side.
const PROBED_ROWS: usize = 256;
const STEP: f64 = 0.25;
/// Two slopes cancel if their sum has less than this share of their squares.
const CANCELLED: f64 = 0.1;

impl Recording {
    /// Rows to run through the network, in its own units, for [`with_probes`](Self::with_probes). There are
    /// none unless each output is to get an equation in the inputs themselves.
    pub fn probes(&self) -> Matrix {
        let (all, inputs) = (self.as_the_network_sees().0, self.probed_inputs());
        let rows = Vec::from_iter((0..all.nrows()).step_by(all.nrows().div_ceil(PROBED_ROWS)));
        let mut probes = all.select_rows(&rows.repeat(2 * inputs.len()));
        for (place, input) in inputs.into_iter().enumerate() {
            let step = STEP * all.column(input).variance().sqrt();
            // Beyond its recorded range, an input may be no valid one.
            let [low, high] = [all.column(input).min() + step, all.column(input).max() - step];
            for (side, step) in [step, -step].into_iter().enumerate() {
                let mut moved =
                    probes.view_mut(((2 * place + side) * rows.len(), input), (rows.len(), 1));
                moved.apply(|own| *own = own.max(low).min(high) + step);
            }
        }
        probes
    }

    /// Takes all that the network gave for the [probes](Self::probes). If its slopes by two inputs cancel,
    /// their difference is searched too.
    pub fn with_probes(mut self, outputs: &Matrix) -> Self {
        let inputs = self.probed_inputs();
        if inputs.is_empty() || outputs.ncols() != self.ports.outputs.len() {
            return self;
        }
        let (rows, outputs) =
            (outputs.nrows() / (2 * inputs.len()), outputs.select_columns(&self.outputs));
        let slope = |(place, input): (usize, usize)| {
            let step = deviation(self.data().inputs().columns()[input].iter().copied());
            (
                input,
                (outputs.rows(2 * place * rows, rows) - outputs.rows((2 * place + 1) * rows, rows))
                    / step,
            )
        };
        let mut slopes = Vec::from_iter(inputs.into_iter().enumerate().map(slope));
        self.differences.clear();
        while let Some((input, own)) = slopes.pop() {
            let cancels = |(_, other): &(_, Matrix)| {
                (&own + other).norm_squared()
                    < CANCELLED * (own.norm_squared() + other.norm_squared())
            };
            self.differences.extend(
                slopes.iter().position(cancels).map(|place| [input, slopes.remove(place).0]),
            );
        }
        self
    }

    fn probed_inputs(&self) -> Vec<usize> {
        let is_probed =
            |input: &usize| *input < self.ports.inputs.len() && self.is_searched_plainly();
        self.data().usable().into_iter().filter(is_probed).collect()
    }
}
