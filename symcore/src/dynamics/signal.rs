//! A quantity that is known at some times, and held or drawn smoothly between them.

use std::sync::Arc;

/// An interval that is this many times shorter and steeper than the next is a jump.
const JUMP: f64 = 6.0;
/// The share of the interval before it that a jump takes.
const JUMP_SHARE: f64 = 1e-8;
/// An input is a setting if over this share of its changes come after it has kept a value.
const HELD_SHARE: f64 = 1.0 / 3.0;

/// Cubic between its points, and constant beyond them. Clones share the points.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Signal {
    // Invariant: not empty, and rising.
    times: Arc<[f64]>,
    values: Arc<[f64]>,
    is_held: bool,
    /// How long each value takes to arrive.
    delay: f64,
}

impl Signal {
    /// The times must rise. Points without a value are left out, and `None` is for having no other.
    pub(super) fn new(points: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let (times, values): (Vec<f64>, Vec<f64>) =
            points.filter(|(_, value)| !value.is_nan()).unzip();
        let signal =
            Self { times: times.into(), values: values.into(), is_held: false, delay: 0.0 };
        (!signal.times.is_empty()).then_some(signal)
    }

    /// A measured input, whose times never fall. Two points at one time are a jump. Without those, an
    /// input that keeps a value and then jumps is a setting, and each value holds until the next.
    pub(super) fn of_input(points: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let mut points = Vec::from_iter(points.filter(|(_, value)| !value.is_nan()));
        let changes = points.array_windows().filter(|[a, b]| a.1 != b.1).count();
        let after_level =
            points.array_windows().filter(|[a, b, c]| a.1 == b.1 && b.1 != c.1).count();
        let is_held = after_level as f64 > HELD_SHARE * changes as f64
            && points.array_windows().all(|[a, b]| a.0 < b.0);
        if is_held {
            let jump = |&[a, b]: &[(f64, f64); 2]| {
                (a.1 != b.1).then_some((b.0, a.1)).into_iter().chain([b])
            };
            points =
                points[..1].iter().copied().chain(points.array_windows().flat_map(jump)).collect();
        }
        for place in 1..points.len() {
            let time = points[place].0;
            if points[place - 1].0 == time {
                let gap = time - points[place.saturating_sub(2)].0;
                points[place - 1].0 = (time - JUMP_SHARE * gap).next_down();
            }
        }
        Some(Self { is_held, ..Self::new(points.into_iter())? })
    }

    pub(super) fn delayed(&self, delay: f64) -> Self {
        Self { delay, ..self.clone() }
    }

    /// The first and the last time at which it is known. Before the first, it is taken to be steady.
    pub(super) fn known(&self) -> [f64; 2] {
        [self.times[0], self.times[self.times.len() - 1] + self.delay]
    }

    /// Its times within a range, but for those in the middle of a level stretch.
    pub(super) fn changes(&self, from: f64, to: f64) -> impl Iterator<Item = f64> {
        let [first, end] =
            [from, to].map(|bound| self.times.partition_point(|own| *own < bound - self.delay));
        let changes = |point: &usize| {
            let near = &self.values[point.saturating_sub(1)..self.values.len().min(point + 2)];
            near.iter().any(|value| *value != near[0])
        };
        (first..end).filter(changes).map(|point| self.times[point] + self.delay)
    }

    pub(super) fn at(&self, time: f64) -> f64 {
        self.with_slope_at(time - self.delay).0
    }

    /// The coefficients of a cubic in the share of the way from one time to another.
    pub(super) fn between(&self, from: f64, to: f64) -> [f64; 4] {
        let (from, to) = (from - self.delay, to - self.delay);
        if self.is_held && from < to {
            return self.line_through_jumps(from, to);
        }
        hermite([from, to].map(|time| self.with_slope_at(time)), to - from)
    }

    /// The line that has the mean of the held values, and as much of their trend as stays within them.
    fn line_through_jumps(&self, from: f64, to: f64) -> [f64; 4] {
        let [first, end] = [from, to].map(|bound| self.times.partition_point(|own| *own <= bound));
        let mut level = self.values[first.saturating_sub(1)];
        let (mut mean, mut rise, mut low, mut high) = (level, 0.0, level, level);
        for (time, &value) in self.times[first..end].iter().zip(&self.values[first..]) {
            let (share, jump) = ((time - from) / (to - from), value - level);
            mean += jump * (1.0 - share);
            rise += jump * 6.0 * share * (1.0 - share);
            (level, low, high) = (value, low.min(value), high.max(value));
        }
        let room = 2.0 * (mean - low).min(high - mean).max(0.0);
        let rise = rise.clamp(-room, room);
        [mean - 0.5 * rise, rise, 0.0, 0.0]
    }

    fn with_slope_at(&self, time: f64) -> (f64, f64) {
        let (times, last) = (&self.times, self.times.len() - 1);
        if last == 0 || time < times[0] || time > times[last] {
            return (self.values[if time < times[0] { 0 } else { last }], 0.0);
        }
        let left = times.partition_point(|own| *own <= time).clamp(1, last) - 1;
        let step = times[left + 1] - times[left];
        let [a, b, c, d] = hermite([left, left + 1].map(|i| (self.values[i], self.slope(i))), step);
        let s = (time - times[left]) / step;
        (a + s * (b + s * (c + s * d)), (b + s * (2.0 * c + 3.0 * s * d)) / step)
    }

    /// That of a parabola through three points. Beside a level stretch it is 0, so that a setting
    /// that was switched does not overshoot, and beside a jump it is that of the other side.
    fn slope(&self, point: usize) -> f64 {
        let (t, y) = (&self.times, &self.values);
        let chord = |left: usize| (y[left + 1] - y[left]) / (t[left + 1] - t[left]);
        if t.len() < 3 {
            return chord(0);
        }
        let left = point.clamp(1, t.len() - 2) - 1;
        let (first, second) = (chord(left), chord(left + 1));
        let bend = (second - first) / (t[left + 2] - t[left]);
        let slope = first + bend * ((t[point] - t[left]) + (t[point] - t[left + 1]));
        let [before, after] = [left, left + 1].map(|left| t[left + 1] - t[left]);
        let (short, long) = if before < after { (first, second) } else { (second, first) };
        let is_jump =
            JUMP * before.min(after) < before.max(after) && short.abs() > JUMP * long.abs();
        match () {
            () if first == 0.0 || second == 0.0 || is_jump && first * second < 0.0 => 0.0,
            () if is_jump => long,
            () => slope,
        }
    }
}

/// From the value and the slope at either end.
fn hermite([(start, early), (end, late)]: [(f64, f64); 2], step: f64) -> [f64; 4] {
    let (rise, early, late) = (end - start, early * step, late * step);
    [start, early, 3.0 * rise - 2.0 * early - late, early + late - 2.0 * rise]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parabola_is_followed_exactly_and_a_switch_does_not_overshoot() {
        let parabola = Signal::new([0.0, 1.0, 1.5, 4.0].map(|t| (t, t * t)).into_iter()).unwrap();
        for time in [0.3, 1.2, 3.0, 4.0] {
            assert!((parabola.at(time) - time * time).abs() < 1e-12);
        }
        let switch = Signal::new((0..6).map(|t| (f64::from(t), f64::from(t > 2)))).unwrap();
        assert_eq!([1.5, 2.5, 3.5, 9.0].map(|time| switch.at(time)), [0.0, 0.5, 1.0, 1.0]);
    }

    #[test]
    fn a_setting_holds_until_its_next_row_and_arrives_after_its_delay() {
        let setting = Signal::of_input((0..6).map(|t| (f64::from(t), f64::from(t > 2)))).unwrap();
        assert_eq!([2.9, 3.0].map(|time| setting.at(time)), [0.0, 1.0]);
        assert_eq!(setting.between(2.0, 3.0), [0.0; 4]);
        assert_eq!([4.4, 4.6].map(|time| setting.delayed(1.5).at(time)), [0.0, 1.0]);
        assert_eq!(setting.delayed(1.5).between(4.0, 5.0), [0.0, 1.0, 0.0, 0.0]);
    }
}
