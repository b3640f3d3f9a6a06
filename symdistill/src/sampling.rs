//! Work that is ready in time, because it is done on only as many rows as that allows.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use symcore::{Dataset, Rng};

/// A step to more rows is not worth making below the first factor, and not safe above the second.
const STEP: [f64; 2] = [1.5, 8.0];

/// Of the rows that count, at most this many in their order. They are random, but always the same.
pub(crate) fn drawn_rows(data: &Dataset, most: usize) -> Vec<usize> {
    let mut rows = data.counted_rows();
    if rows.len() > most {
        let drawn = rand::seq::index::sample(&mut Rng::seed_from_u64(0), rows.len(), most);
        rows = drawn.into_iter().map(|place| rows[place]).collect();
        rows.sort_unstable();
    }
    rows
}

/// The last of some attempts on more and more of the `rows`, each made only if it promises to end
/// within `limit`. The time of one grows with at most the power `growth` of its rows.
pub(crate) fn within<T, E>(
    limit: Duration,
    rows: RangeInclusive<usize>,
    growth: f64,
    mut attempt: impl FnMut(usize) -> Result<T, E>,
) -> Result<T, E> {
    let (start, all) = (Instant::now(), *rows.end());
    let mut rows = all.min(*rows.start());
    loop {
        let begun = Instant::now();
        let result = attempt(rows)?;
        let left = limit.saturating_sub(start.elapsed());
        let step = left.div_duration_f64(begun.elapsed()).powf(growth.recip());
        let next = all.min((rows as f64 * step.min(STEP[1])) as usize);
        if rows == all || next < all && step < STEP[0] {
            return Ok(result);
        }
        rows = next;
    }
}
