//! Chooses the rows that stand in for all the others.

use rand::seq::index;

use crate::data::{Column, Sample};
use crate::numbers::Rng;

/// About `rows` rows on which a loss estimates the loss on all.
///
/// The smallest and largest value of each input are always among them, so that what is defined on
/// these rows is seldom undefined on others. So is any row whose weight is too large to miss.
pub(crate) fn representative(all: &Sample, rows: usize, rng: &mut Rng) -> Sample {
    if rows >= all.rows() {
        return all.clone();
    }
    let is_heavy = |&row: &usize| all.weights()[row] * rows as f64 > 1.0;
    let heavy = (0..all.rows()).filter(is_heavy);
    let certain = heavy.chain(all.inputs.iter().flat_map(ends));
    let mut chosen = with_certain(all, certain.collect(), rows, rng);
    // An end is as precise as any other row, and a lesser weight would say otherwise.
    for (_, stands_for) in chosen.iter_mut().filter(|(row, _)| !is_heavy(row)) {
        *stands_for = all.rows() as f64 / rows as f64;
    }
    all.select(&chosen)
}

/// `rows` random rows. An input that is 0 or less on any row is so on one of these.
pub(crate) fn few_rows(from: &Sample, rows: usize, rng: &mut Rng) -> Sample {
    from.select(&few_places(from, rows, rng))
}

/// The places of such rows, and how many rows each stands for.
pub(crate) fn few_places(from: &Sample, rows: usize, rng: &mut Rng) -> Vec<(usize, f64)> {
    if rows >= from.rows() {
        return (0..from.rows()).map(|row| (row, 1.0)).collect();
    }
    let is_rarely_negative = |column: &&[f64]| {
        (1..from.rows() / 16).contains(&column.iter().filter(|value| **value <= 0.0).count())
    };
    let rare = from
        .inputs
        .iter()
        .filter(|own| own.level().is_none())
        .map(|own| &**own)
        .filter(is_rarely_negative)
        .map(|column| lowest_row(column, 1.0));
    let certain: Vec<usize> = rare.take(rows / 4).collect();
    let random = rows - certain.len();
    with_certain(from, certain, random, rng)
}

/// A row that is taken for certain stands only for itself, and a random one for many.
fn with_certain(
    from: &Sample,
    mut certain: Vec<usize>,
    random: usize,
    rng: &mut Rng,
) -> Vec<(usize, f64)> {
    certain.sort_unstable();
    certain.dedup();
    let drawn = index::sample(rng, from.rows(), random).into_iter();
    let drawn = drawn.filter(|row| certain.binary_search(row).is_err());
    let stands_for = from.rows() as f64 / random as f64;
    let mut rows: Vec<(usize, f64)> = drawn.map(|row| (row, stands_for)).collect();
    rows.extend(certain.iter().map(|&row| (row, 1.0)));
    rows
}

/// The rows with a column's least and greatest value. For an indicator, the first that has its level.
fn ends(column: &Column) -> Vec<usize> {
    match column.level() {
        Some((codes, level)) => Vec::from_iter(codes.iter().position(|code| *code == level)),
        None => vec![lowest_row(column, 1.0), lowest_row(column, -1.0)],
    }
}

fn lowest_row(column: &[f64], sign: f64) -> usize {
    let rows = 0..column.len();
    rows.min_by(|&a, &b| (sign * column[a]).total_cmp(&(sign * column[b]))).unwrap_or(0)
}

/// The inputs at this many points on straight lines between two rows. Those not listed are empty.
pub(crate) fn between_rows(sample: &Sample, inputs: &[usize], points: usize) -> Vec<Column> {
    let (rows, mut between) = (sample.rows(), vec![Column::new(&[]); sample.inputs.len()]);
    for &input in inputs {
        let column = &sample.inputs[input];
        // Each row is mixed with another, by a share that is spread evenly over the points.
        let mix = |point: usize| {
            let (row, share) =
                (point * (rows / points).max(1), 0.5 * (point as f64 * 0.618_033_988_75).fract());
            let (from, to) =
                (column.at(row % rows), column.at((7 * row + rows / 2 + 1 + row / rows) % rows));
            from + share * (to - from)
        };
        between[input] = Column::new(&(0..points).map(mix).collect::<Vec<_>>());
    }
    between
}

/// A range with this share of it added at either end. One that keeps its sign comes at most half
/// way to 0, since a mass or a concentration will not turn negative.
pub(super) fn widened((low, high): (f64, f64), margin: f64) -> (f64, f64) {
    let (from, to) = (low - margin * (high - low), high + margin * (high - low));
    (
        if low >= 0.0 { from.max(0.5 * low) } else { from },
        if high <= 0.0 { to.min(0.5 * high) } else { to },
    )
}
