//! What a network can be asked, beyond the rows that were recorded.

use rand::{RngExt, SeedableRng};
use symcore::Rng;

use crate::matrix::{Matrix, columns, from_tensor};
use crate::{Block, Error, Recording, Symbolic, record};

/// Slopes are taken on this many rows, over this share of each input's deviation on either side.
const PROBED_ROWS: usize = 256;
const STEP: f64 = 0.25;
/// Two slopes cancel if their sum has less than this share of their squares.
const CANCELLED: f64 = 0.1;

impl<M: Block> Symbolic<M> {
    /// A new recording, of the rows of another and this many more that the network is asked for.
    ///
    /// Each input is drawn on its own, spread as its recorded values are. So the rows fill the box
    /// that those span, and suit a network that was trained on all of it.
    ///
    /// It has at most the configured [rows](crate::SymbolicConfig::rows). As one from [`record`], it
    /// has none of the first one's settings, so ask before you give those.
    pub fn ask(&self, recording: &Recording, rows: usize) -> Result<Recording, Error> {
        self.check_own(recording)?;
        let ((known, _), mut rng) = (recording.as_the_network_sees(), Rng::seed_from_u64(0));
        let rows = rows.min(self.state.config.most_rows().saturating_sub(known.nrows()));
        let longer = |column| [column, &drawn(column, rows, &mut rng)].concat();
        let values = columns(&known).flat_map(longer).collect();
        let inputs = Matrix::from_vec(known.nrows() + rows, known.ncols(), values);
        record(self, |block| block, |block| block.try_forward(recording.tensor(&inputs)))
    }

    /// Pairs of inputs that the network seems to take only the difference of. No two share one.
    pub(crate) fn differences(&self, recording: &Recording) -> Result<Vec<[usize; 2]>, Error> {
        let usable =
            recording.data().usable().into_iter().filter(|&own| own < recording.widths.inputs);
        let usable = Vec::from_iter(usable);
        let Some(network) = self.block.as_ref().filter(|_| recording.is_searched_plainly()) else {
            return Ok(Vec::new());
        };
        let ((all, _), network) = (recording.as_the_network_sees(), network.valid());
        let rows = all.select_rows(&Vec::from_iter(
            (0..all.nrows()).step_by(all.nrows().div_ceil(PROBED_ROWS)),
        ));
        let slope = |&input: &usize| {
            let step = STEP * all.column(input).variance().sqrt();
            // Beyond its recorded range, an input may be no valid one.
            let [low, high] = [all.column(input).min() + step, all.column(input).max() - step];
            let [above, below] = [step, -step].map(|step| {
                let mut moved = rows.clone();
                moved.column_mut(input).apply(|own| *own = own.max(low).min(high) + step);
                from_tensor(&network.forward(recording.tensor(&moved)))
            });
            let step = step * recording.config.input_scale(input).deviation;
            Ok((input, (above? - below?).select_columns(&recording.outputs) / step))
        };
        let mut slopes: Vec<_> = usable.iter().map(slope).collect::<Result<_, Error>>()?;
        let mut pairs = Vec::new();
        while let Some((input, own)) = slopes.pop() {
            let cancels = |(_, other): &(_, Matrix)| {
                (&own + other).norm_squared()
                    < CANCELLED * (own.norm_squared() + other.norm_squared())
            };
            pairs.extend(
                slopes.iter().position(cancels).map(|place| [input, slopes.remove(place).0]),
            );
        }
        Ok(pairs)
    }
}

/// Each lies between two neighbours, unless those are levels that repeat.
fn drawn(values: &[f64], count: usize, rng: &mut Rng) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let draw = |_| {
        let place = rng.random_range(1..sorted.len());
        let (low, high) = (sorted[place - 1], sorted[place]);
        if sorted.get(place + 1) == Some(&high) {
            high
        } else {
            low + (high - low) * rng.random::<f64>()
        }
    };
    (0..count).map(draw).collect()
}
