//! Makes correlated errors independent, by a Kalman filter.

/// How errors of variance 1 are correlated with the distance `d` between their rows.
///
/// The share `white` of each is its own. The rest has the correlation `exp(−d/length)` of an
/// Ornstein–Uhlenbeck process, or if it is smooth, Matérn's `(1 + d/length)·exp(−d/length)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kernel {
    pub white: f64,
    pub length: f64,
    pub is_smooth: bool,
}

/// A row, and its distance from the one before it. An infinite gap leaves no correlation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub place: usize,
    pub gap: f64,
}

/// `L⁻¹`, where `L·Lᵀ` is the correlation matrix of some rows' errors.
#[derive(Debug)]
pub(crate) struct Whitening {
    updates: Vec<Update>,
    /// `ln det(L·Lᵀ)`.
    pub log_determinant: f64,
}

/// What the filter does at one row. Its state is a level and a slope.
#[derive(Debug)]
struct Update {
    place: usize,
    decay: f64,
    /// The gap over the length, or 0 where a rough kernel has no slope.
    turn: f64,
    gain: [f64; 2],
    /// The reciprocal of the innovation's deviation.
    scale: f64,
}

fn predicted([level, slope]: [f64; 2], decay: f64, turn: f64) -> [f64; 2] {
    let change = turn * (level + slope);
    [decay * (level + change), decay * (slope - change)]
}

impl Whitening {
    pub(crate) fn new(steps: &[Step], Kernel { white, length, is_smooth }: Kernel) -> Self {
        // By how much the state's covariance is below the stationary one, `(1 − white)·I`.
        let mut known = [[0.0; 2]; 2];
        let mut last = (f64::NAN, 0.0);
        let mut variances = Vec::with_capacity(steps.len());
        let update = |&Step { place, gap }: &Step| {
            // Most records are evenly spaced.
            if gap != last.0 {
                last = (gap, (-gap / length).exp());
            }
            let decay = last.1;
            let turn = if is_smooth && decay > 0.0 { gap / length } else { 0.0 };
            let [a, b] = known.map(|row| predicted(row, decay, turn));
            known = [0, 1].map(|i| predicted([a[i], b[i]], decay, turn));

            let with_level = [(1.0 - white - known[0][0]).max(0.0), -known[0][1]];
            let variance = with_level[0] + white;
            let gain = with_level.map(|own| own / variance);
            known = [0, 1].map(|i| [0, 1].map(|j| known[i][j] + gain[i] * with_level[j]));
            variances.push(variance);
            Update { place, decay, turn, gain, scale: variance.sqrt().recip() }
        };
        let updates = steps.iter().map(update).collect();
        Self { updates, log_determinant: crate::numbers::sum_of_logs(&variances) }
    }

    /// Replaces the values of each column by their innovations. Rows without a step stay.
    pub(crate) fn apply(&self, columns: &mut [&mut [f64]]) {
        let mut states = vec![[0.0; 2]; columns.len()];
        for &Update { place, decay, turn, gain, scale } in &self.updates {
            for (column, state) in columns.iter_mut().zip(&mut states) {
                let [level, slope] = predicted(*state, decay, turn);
                let innovation = column[place] - level;
                *state = [level + gain[0] * innovation, slope + gain[1] * innovation];
                column[place] = scale * innovation;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `L⁻¹·C·L⁻ᵀ` must be the identity, with `C` written out from the kernel's formula.
    #[test]
    fn it_inverts_the_root_of_the_correlation_matrix() {
        let times = [0.0, 0.3, 0.3, 1.7, 2.0, 6.0];
        let step = |place: usize| Step {
            place,
            gap: if place == 0 { f64::INFINITY } else { times[place] - times[place - 1] },
        };
        for is_smooth in [false, true] {
            let kernel = Kernel { white: 0.2, length: 1.5, is_smooth };
            let correlation = |i: usize, j: usize| {
                let d = f64::abs(times[i] - times[j]) / 1.5;
                0.8 * (1.0 + d * f64::from(is_smooth)) * (-d).exp() + 0.2 * f64::from(i == j)
            };
            let whitening = Whitening::new(&Vec::from_iter((0..6).map(step)), kernel);
            let mut matrix: [[f64; 6]; 6] =
                std::array::from_fn(|i| std::array::from_fn(|j| correlation(i, j)));
            for _ in 0..2 {
                whitening.apply(&mut matrix.each_mut().map(|column| &mut column[..]));
                matrix = std::array::from_fn(|i| matrix.map(|column| column[i]));
            }
            for (entry, value) in matrix.as_flattened().iter().enumerate() {
                assert!((value - f64::from(entry % 7 == 0)).abs() < 1e-12);
            }
        }
    }

    /// Two rows with the correlation ρ have the determinant 1 − ρ².
    #[test]
    fn the_determinant_is_that_of_the_matrix() {
        let steps = [(0, f64::INFINITY), (1, 0.0)].map(|(place, gap)| Step { place, gap });
        let kernel = Kernel { white: 0.4, length: 1.0, is_smooth: false };
        assert!((Whitening::new(&steps, kernel).log_determinant - 0.64f64.ln()).abs() < 1e-15);
    }
}
