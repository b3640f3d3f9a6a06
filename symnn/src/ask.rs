//! What a network can be asked, beyond the rows that were recorded.

use rand::{RngExt, SeedableRng};
use symcore::Rng;
use symcore::network::{Matrix, columns};

use crate::{Block, Error, Recording, Symbolic, record};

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
        let ((known, _), mut rng) = (recording.rows.as_the_network_sees(), Rng::seed_from_u64(0));
        let rows = rows.min(self.state.config.most_rows().saturating_sub(known.nrows()));
        let longer = |column| [column, &drawn(column, rows, &mut rng)].concat();
        let values = columns(&known).flat_map(longer).collect();
        let inputs = Matrix::from_vec(known.nrows() + rows, known.ncols(), values);
        record(self, |block| block, |block| block.try_forward(recording.tensor(&inputs)))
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
