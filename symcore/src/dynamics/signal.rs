//! A quantity that is known at some times, and drawn smoothly between them.

/// An interval that is this many times shorter and steeper than the next is a jump.
const JUMP: f64 = 6.0;

/// Cubic between its points, and constant beyond them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Signal {
    // Invariant: not empty, and rising.
    times: Vec<f64>,
    values: Vec<f64>,
}

impl Signal {
    /// The times must rise. Points without a value are left out, and `None` is for having no other.
    pub(super) fn new(points: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let (times, values): (Vec<f64>, _) = points.filter(|(_, value)| !value.is_nan()).unzip();
        (!times.is_empty()).then_some(Self { times, values })
    }

    pub(super) fn times(&self) -> &[f64] {
        &self.times
    }

    /// Its times within a range, but for those in the middle of a level stretch.
    pub(super) fn changes(&self, from: f64, to: f64) -> impl Iterator<Item = f64> {
        let [first, end] = [from, to].map(|bound| self.times.partition_point(|own| *own < bound));
        let changes = |point: &usize| {
            let near = &self.values[point.saturating_sub(1)..self.values.len().min(point + 2)];
            near.iter().any(|value| *value != near[0])
        };
        (first..end).filter(changes).map(|point| self.times[point])
    }

    pub(super) fn at(&self, time: f64) -> f64 {
        self.with_slope_at(time).0
    }

    /// The coefficients of a cubic in the share of the way from one time to another.
    pub(super) fn between(&self, from: f64, to: f64) -> [f64; 4] {
        hermite([from, to].map(|time| self.with_slope_at(time)), to - from)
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
}
