//! A smooth function of one variable, which stands for an equation until one is searched for.

use crate::network::matrix::{Matrix, Vector, solve};

const PIECES: usize = 20;
/// The weight of a bend, in rows. It decides the pieces that have hardly any.
const STIFFNESS: f64 = 0.05;

/// A penalised cubic spline in asinh z, so that the long tails of activations take few pieces. z
/// should have a variance of about 1.
#[derive(Clone)]
pub(super) struct Curve {
    /// The ends of asinh z. Beyond them it is flat.
    range: [f64; 2],
    coefficients: Vec<f64>,
}

impl Curve {
    pub(super) fn fit(z: &Vector, target: &Vector) -> Self {
        let curve = Self { range: range(z.as_slice()).map(f64::asinh), coefficients: Vec::new() };
        let (mut gram, mut right) = (vec![0.0; (PIECES + 3).pow(2)], vec![0.0; PIECES + 3]);
        let mut add = |first: usize, weights: &[f64], target: f64| {
            for (i, a) in (first..).zip(weights) {
                right[i] += a * target;
                let row = &mut gram[i * (PIECES + 3) + first..];
                row.iter_mut().zip(weights).for_each(|(sum, b)| *sum += a * b);
            }
        };
        for (&z, &target) in z.as_slice().iter().zip(target.as_slice()) {
            let (piece, t) = curve.locate(z);
            add(piece, &basis(t), target);
        }
        let bend = [1.0, -2.0, 1.0].map(|weight| weight * STIFFNESS.sqrt());
        (0..=PIECES).for_each(|first| add(first, &bend, 0.0));
        let gram = Matrix::from_vec(PIECES + 3, PIECES + 3, gram);
        let coefficients = solve(gram, &Matrix::from_vec(PIECES + 3, 1, right)).data.into();
        Self { coefficients, ..curve }
    }

    pub(super) fn values(&self, z: &Vector) -> Vector {
        z.map(|z| self.combined(z, basis))
    }

    pub(super) fn slopes(&self, z: &Vector) -> Vector {
        z.map(|z| self.combined(z, basis_slopes) * self.pieces_per_unit() / (1.0 + z * z).sqrt())
    }

    fn combined(&self, z: f64, basis: fn(f64) -> [f64; 4]) -> f64 {
        let (piece, t) = self.locate(z);
        basis(t).iter().zip(&self.coefficients[piece..]).map(|(b, c)| b * c).sum()
    }

    /// The piece, and the place in it from 0 to 1.
    fn locate(&self, z: f64) -> (usize, f64) {
        let place =
            ((z.asinh() - self.range[0]) * self.pieces_per_unit()).clamp(0.0, PIECES as f64);
        let piece = (place as usize).min(PIECES - 1);
        (piece, place - piece as f64)
    }

    fn pieces_per_unit(&self) -> f64 {
        PIECES as f64 / (self.range[1] - self.range[0]).max(1e-9)
    }
}

/// The four B-splines that are not 0 within a piece.
fn basis(t: f64) -> [f64; 4] {
    let (s, outer) = (1.0 - t, |t: f64| t * t * t / 6.0);
    let inner = |t: f64| 2.0 / 3.0 - t * t * (1.0 - t / 2.0);
    [outer(s), inner(t), inner(s), outer(t)]
}

fn basis_slopes(t: f64) -> [f64; 4] {
    let (s, outer, inner) = (1.0 - t, |t: f64| t * t / 2.0, |t: f64| t * (1.5 * t - 2.0));
    [-outer(s), inner(t), -inner(s), outer(t)]
}

/// The lowest and the highest.
pub(super) fn range(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::MAX, f64::MIN], |[low, high], &own| [low.min(own), high.max(own)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_wave_and_its_slope() {
        let z = Vector::from_fn(400, |row, _| row as f64 / 100.0 - 2.0);
        let curve = Curve::fit(&z, &z.map(|z| (2.0 * z).sin()));
        let at = Vector::from_vec(vec![-1.3, 0.0, 0.4]);
        assert!((curve.values(&at) - at.map(|z| (2.0 * z).sin())).amax() < 2e-3);
        assert!((curve.slopes(&at) - at.map(|z| 2.0 * (2.0 * z).cos())).amax() < 2e-2);
    }
}
