//! The orders of the rows along which their errors may be correlated.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::data::{Dataset, Sample, Source, Step};

/// A table may be sorted by a column that goes one way in this share of its steps, or of the pairs
/// of rows that are half the table apart.
const SORTED_SHARE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Axis {
    /// As the table has them.
    Rows,
    /// Along this input.
    Time(usize),
    /// Rows with the same inputs are together, and apart from all others.
    Replicates,
}

/// An input that holds dates, or else the one with the most values of those that never turn back.
///
/// Each of the `parts` of the rows may start over.
pub(crate) fn time_input(data: &Dataset, parts: &[&Sample]) -> Option<usize> {
    let (schema, orders) = (data.schema(), Vec::from_iter(parts.iter().map(|own| in_rows(own))));
    let steps = |input: usize| {
        let counts =
            parts.iter().zip(&orders).map(|(own, rows)| moves(&own.inputs[input], rows, 1));
        counts.fold([0, 0], |[up, down], [a, b]| [up + a, down + b])
    };
    let rank = |input: usize| {
        let ([up, down], name) = (steps(input), &schema.names()[input]);
        let is_date = schema.time_scales.contains_key(name);
        (is_date || up.min(down) == 0 && up.max(down) > 1).then_some((is_date, up + down, input))
    };
    let columns = (0..schema.names().len()).filter(|&own| schema.sources()[own] == Source::Column);
    columns.rev().filter_map(rank).max_by_key(|own| (own.0, own.1)).map(|own| own.2)
}

/// Whether the order of the rows may be a history of their errors, beyond what the `time` tells.
///
/// It is not if the rows were sorted by their target, even roughly, or among those of one time.
pub(crate) fn has_history(sample: &Sample, time: Option<usize>) -> bool {
    let rows = in_rows(sample);
    let is_sorted = |lag: usize| {
        let [up, down] = moves(sample.target(), &rows, lag);
        up.max(down) as f64 > SORTED_SHARE * (up + down) as f64
    };
    match time {
        Some(input) => moves(&sample.inputs[input], &rows, 1).contains(&(rows.len() - 1)),
        None => !is_sorted(1) && !is_sorted(rows.len() / 2),
    }
}

/// How often the values rise, and fall, from each of these rows to the one `lag` later.
fn moves(values: &[f64], rows: &[usize], lag: usize) -> [usize; 2] {
    let orders = || rows.iter().skip(lag).zip(rows).map(|(&a, &b)| compared(values, a, b));
    [Ordering::Greater, Ordering::Less].map(|way| orders().filter(|own| *own == way).count())
}

fn compared(values: &[f64], a: usize, b: usize) -> Ordering {
    values[a].partial_cmp(&values[b]).unwrap_or(Ordering::Equal)
}

fn in_rows(sample: &Sample) -> Vec<usize> {
    let mut places = Vec::from_iter(0..sample.rows());
    places.sort_by_key(|&place| sample.origin(place));
    places
}

impl Axis {
    /// The rows of a sample in this order.
    pub(crate) fn steps(self, sample: &Sample) -> Vec<Step> {
        let mut places = in_rows(sample);
        let keys = if self == Self::Replicates { hashes(sample) } else { Vec::new() };
        match self {
            Self::Rows => {}
            Self::Time(input) => places.sort_by(|&a, &b| compared(&sample.inputs[input], a, b)),
            Self::Replicates => places.sort_by_cached_key(|&place| keys[place]),
        }
        let gap = |before: usize, place: usize| match self {
            Self::Rows => (sample.origin(place) - sample.origin(before)) as f64,
            Self::Time(input) => sample.inputs[input][place] - sample.inputs[input][before],
            Self::Replicates if keys[before] == keys[place] => 0.0,
            Self::Replicates => f64::INFINITY,
        };
        let gaps = places.windows(2).map(|pair| gap(pair[0], pair[1]));
        let steps = places.iter().zip([f64::INFINITY].into_iter().chain(gaps));
        steps.map(|(&place, gap)| Step { place, gap }).collect()
    }
}

/// A hash of the inputs of each row.
fn hashes(sample: &Sample) -> Vec<u64> {
    let mut hashes = vec![0; sample.rows()];
    for column in &sample.inputs {
        let mut mix =
            |row: usize, bits: u64| hashes[row] = FxBuildHasher.hash_one((hashes[row], bits));
        match column.level() {
            // Adding 0 makes −0 the same as 0.
            None => column.iter().enumerate().for_each(|(row, x)| mix(row, (x + 0.0).to_bits())),
            Some((codes, 0)) => {
                codes.iter().enumerate().for_each(|(row, &own)| mix(row, own.into()))
            }
            Some(_) => {}
        }
    }
    hashes
}

/// The places of the rows that have the same inputs, set by set.
pub(crate) fn replicates(sample: &Sample) -> Vec<Vec<usize>> {
    let steps = Axis::Replicates.steps(sample);
    let sets = steps.chunk_by(|_, next| next.gap == 0.0);
    sets.map(|set| set.iter().map(|step| step.place).collect()).collect()
}

/// The sample with one row for each set of replicates, if no set scatters at all. Such rows were
/// copied or computed, and not measured again.
pub(super) fn without_copies(sample: &Sample) -> Option<Sample> {
    let steps = Axis::Replicates.steps(sample);
    let (row, mut firsts) =
        (|place: usize| (sample.target[place], sample.weights[place]), Vec::new());
    for Step { place, gap } in steps {
        match firsts.last() {
            Some(&(first, _)) if gap == 0.0 && row(first) != row(place) => return None,
            _ if gap == 0.0 => {}
            _ => firsts.push((place, 1.0)),
        }
    }
    firsts.sort_by_key(|(place, _)| *place);
    (2..sample.rows()).contains(&firsts.len()).then(|| sample.select(&firsts))
}
