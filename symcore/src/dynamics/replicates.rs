//! Several measurements of one run at one time.

use std::borrow::Cow;

use super::error::DynamicsError;
use super::record::{Record, Run};

/// Replicates scatter by at most this many times the variance that the roughness of their means
/// shows, and by this share of the column's variance. Otherwise they are separate trajectories.
const MOST_OF_ROUGHNESS: f64 = 10.0;
const MOST_OF_VARIANCE: f64 = 0.15;

impl Record {
    /// With the means of each time's rows on the first of them. The others are left without a time.
    pub(super) fn with_means(&self) -> Result<Cow<'_, Self>, DynamicsError> {
        let (mut merged, times) = (Cow::Borrowed(self), self.times());
        for Run { label, all: rows, .. } in self.runs()? {
            let sets = Vec::from_iter(rows.chunk_by(|&a, &b| times[a] == times[b]));
            let Some(&&[first, second, ..]) = sets.iter().find(|set| set.len() > 1) else {
                continue;
            };
            let Record { columns, scatters, .. } = merged.to_mut();
            for (name, values) in columns {
                if name == self.time() {
                    sets.iter().flat_map(|set| &set[1..]).for_each(|&row| values[row] = f64::NAN);
                } else if are_replicates(values, &sets) {
                    let mut variances = scatters.get_mut(name).map(|own| &mut own.variances[..]);
                    sets.iter().for_each(|set| merge(values, variances.as_deref_mut(), set));
                } else {
                    let (rows, time) = ([first, second], times[first]);
                    return Err(DynamicsError::RepeatedTime { run: label, rows, time });
                }
            }
        }
        Ok(merged)
    }
}

/// Puts their mean on the first row of a set. If they have variances, it is weighted, and has its own.
fn merge(values: &mut [f64], variances: Option<&mut [f64]>, set: &[usize]) {
    let weight = |row: usize| variances.as_ref().map_or(1.0, |own| own[row].recip());
    let present = || set.iter().copied().filter(|&row| !values[row].is_nan());
    let total: f64 = present().map(weight).sum();
    values[set[0]] = present().map(|row| weight(row) * values[row]).sum::<f64>() / total;
    if let Some(variances) = variances.filter(|_| total > 0.0) {
        variances[set[0]] = total.recip();
    }
}

/// Of the values that are not gaps.
struct Moments {
    count: f64,
    mean: f64,
    /// The sum of the squares about the mean.
    squares: f64,
}

fn moments(values: &[f64], rows: &[usize]) -> Moments {
    let present = || rows.iter().map(|&row| values[row]).filter(|value| !value.is_nan());
    let count = present().count() as f64;
    let mean = present().sum::<f64>() / count;
    Moments { count, mean, squares: present().map(|value| (value - mean).powi(2)).sum() }
}

/// Whether the values at each time differ as noise does. `sets` has the rows of each time, in order.
fn are_replicates(values: &[f64], sets: &[&[usize]]) -> bool {
    let each = sets.iter().map(|set| moments(values, set)).filter(|own| own.count > 0.0);
    let each = Vec::from_iter(each);
    let (all, times) = (moments(values, &sets.concat()), each.len() as f64);
    let within = each.iter().map(|own| own.squares).sum::<f64>() / (all.count - times).max(1.0);
    // The second difference of independent means has six times their variance.
    let bends = each.array_windows().map(|[a, b, c]| (a.mean - 2.0 * b.mean + c.mean).powi(2));
    let roughness = all.count / times * bends.sum::<f64>() / (6.0 * (times - 2.0).max(1.0));
    each.is_empty()
        || within <= (MOST_OF_ROUGHNESS * roughness).min(MOST_OF_VARIANCE * all.squares / all.count)
        || within <= f64::EPSILON * all.mean.powi(2)
}
