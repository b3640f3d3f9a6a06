//! States that are angles, and jump by a full turn where they wrap.

use std::f64::consts::TAU;

use super::record::Record;
use crate::data::range;

/// In radians and in degrees.
const TURNS: [f64; 2] = [TAU, 360.0];
/// Noise may take an angle this share of a turn beyond its range.
const OVERSHOOT: f64 = 0.1;

impl Record {
    /// With each state that wraps going on instead, and those states with their turns. `None` if
    /// there are none.
    pub(super) fn unwrapped(&self) -> Option<(Self, Vec<(String, f64)>)> {
        let (runs, mut found) = (self.unchecked_runs(), None);
        for name in self.states() {
            let values = &self.columns[name];
            let known = |rows: &[usize]| {
                Vec::from_iter(rows.iter().copied().filter(|&row| !values[row].is_nan()))
            };
            let runs = Vec::from_iter(runs.iter().map(|run| known(&run.rows)));
            let attempt = |turn: f64| Some((unwrapped(self.times(), values, &runs, turn)?, turn));
            if let Some((own, turn)) = TURNS.into_iter().find_map(attempt) {
                let (record, turns) = found.get_or_insert_with(|| (self.clone(), Vec::new()));
                record.columns.insert(name.clone(), own);
                turns.push((name.clone(), turn));
            }
        }
        found
    }
}

/// `None` unless the values stay within a turn, and without its jumps bend there no more than elsewhere.
fn unwrapped(times: &[f64], values: &[f64], runs: &[Vec<usize>], turn: f64) -> Option<Vec<f64>> {
    let (low, high) = range(&Vec::from_iter(runs.iter().flatten().map(|&row| values[row])));
    if !(0.5..1.0 + OVERSHOOT).contains(&((high - low) / turn)) {
        return None;
    }
    let (mut smooth, mut bends) = (values.to_vec(), [None::<f64>; 2]);
    let turns = |from: usize, to: usize| ((values[to] - values[from]) / turn).round();
    for rows in runs {
        for &[a, b] in rows.array_windows() {
            smooth[b] = smooth[a] + (values[b] - values[a] - turn * turns(a, b));
        }
        for &[a, b, c] in rows.array_windows() {
            let share = (times[b] - times[a]) / (times[c] - times[a]);
            let bend = (smooth[b] - smooth[a] - share * (smooth[c] - smooth[a])).abs();
            let largest = &mut bends[usize::from(turns(a, b) != 0.0 || turns(b, c) != 0.0)];
            *largest = Some(largest.map_or(bend, |own| own.max(bend)));
        }
    }
    let (elsewhere, at_jumps) = bends[0].zip(bends[1])?;
    (at_jumps <= 2.0 * elsewhere + 1e-6 * turn && elsewhere < OVERSHOOT * turn).then_some(smooth)
}
