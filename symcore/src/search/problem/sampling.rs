//! Chooses the rows that stand in for all the others.

use rand::seq::index;

use crate::data::Sample;
use crate::numbers::Rng;

/// About `rows` rows on which a loss estimates the loss on all.
///
/// The smallest and largest value of each input are always among them, so that what is defined on
/// these rows is seldom undefined on others. So is any row whose weight is too large to miss.
pub(crate) fn representative(all: &Sample, rows: usize, rng: &mut Rng) -> Sample {
    if rows >= all.rows() {
        return all.clone();
    }
    let heavy = (0..all.rows()).filter(|&row| all.weights()[row] * rows as f64 > 1.0);
    let ends = all.inputs().flat_map(|column| [1.0, -1.0].map(|sign| lowest_row(column, sign)));
    with_certain(all, heavy.chain(ends).collect(), rows, rng)
}

/// `rows` random rows. An input that is 0 or less on any row is so on one of these.
pub(crate) fn few_rows(from: &Sample, rows: usize, rng: &mut Rng) -> Sample {
    if rows >= from.rows() {
        return from.clone();
    }
    let is_rarely_negative = |column: &&[f64]| {
        (1..from.rows() / 16).contains(&column.iter().filter(|value| **value <= 0.0).count())
    };
    let rare = from.inputs().filter(is_rarely_negative).map(|column| lowest_row(column, 1.0));
    let certain: Vec<usize> = rare.take(rows / 4).collect();
    let random = rows - certain.len();
    with_certain(from, certain, random, rng)
}

/// A row that is taken for certain stands only for itself, and a random one for many.
fn with_certain(from: &Sample, mut certain: Vec<usize>, random: usize, rng: &mut Rng) -> Sample {
    certain.sort_unstable();
    certain.dedup();
    let drawn = index::sample(rng, from.rows(), random).into_iter();
    let drawn = drawn.filter(|row| certain.binary_search(row).is_err());
    let stands_for = from.rows() as f64 / random as f64;
    let mut rows: Vec<(usize, f64)> = drawn.map(|row| (row, stands_for)).collect();
    rows.extend(certain.iter().map(|&row| (row, 1.0)));
    from.select(&rows)
}

fn lowest_row(column: &[f64], sign: f64) -> usize {
    let rows = 0..column.len();
    rows.min_by(|&a, &b| (sign * column[a]).total_cmp(&(sign * column[b]))).unwrap_or(0)
}
