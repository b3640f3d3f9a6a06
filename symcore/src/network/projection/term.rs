//! One term of a projection pursuit: curves along directions in, times a direction out.

use super::curve::Curve;
use crate::network::matrix::{Matrix, Vector};

/// With this many rows for each coordinate, a direction can hardly be fitted to chance.
const AMPLE_ROWS: usize = 50;
/// Beside inputs of variance 1.
const SMALL_VARIANCE: f64 = 0.05;

/// The rows that terms are fitted on.
pub(super) struct Inputs {
    /// In whitened coordinates.
    pub rows: Matrix,
    /// How freely a direction may turn toward each coordinate, from 0 to 1.
    pub freedom: Vector,
    /// The squared length of each row, with each coordinate counted by its freedom.
    leverage: Vector,
}

impl Inputs {
    /// `variances` are those that the coordinates had before whitening.
    pub(super) fn new(rows: Matrix, variances: &Vector) -> Self {
        // A block seldom depends on a direction in which its inputs hardly vary.
        let freedom = variances.map(|own| own / (own + SMALL_VARIANCE));
        Self { leverage: rows.component_mul(&rows) * &freedom, rows, freedom }
    }
}

/// A function of one direction.
#[derive(Clone)]
pub(super) struct Ridge {
    /// Of length 1.
    pub direction: Vector,
    pub curve: Curve,
    /// The rows along the direction, and the curve there.
    z: Vector,
    values: Vector,
}

#[derive(Clone)]
pub(super) struct Component {
    pub ridges: Vec<Ridge>,
    /// Of length 1.
    pub output: Vector,
}

impl Ridge {
    pub(super) fn new(x: &Inputs, direction: Vector, target: &Vector) -> Self {
        let direction = unit(direction);
        Self::along(&x.rows * &direction, direction, target)
    }

    fn along(z: Vector, direction: Vector, target: &Vector) -> Self {
        let curve = Curve::fit(&z, target);
        Self { direction, values: curve.values(&z), curve, z }
    }

    /// Fits the curve, and then turns the direction if that helps.
    ///
    /// In whitened coordinates, the gradient points nearly as a Gauss–Newton step would.
    fn improve(&mut self, x: &Inputs, target: &Vector) {
        *self = Self::along(self.z.clone(), self.direction.clone(), target);
        let (errors, slopes) = (target - &self.values, self.curve.slopes(&self.z));
        let pulls = errors.component_mul(&slopes);
        let gradient = x.rows.tr_mul(&pulls);
        let mut turn = gradient.component_mul(&x.freedom);
        // As by Akaike's criterion, it must gain twice what unrelated errors would let it.
        let is_scarce = x.rows.nrows() < AMPLE_ROWS * x.rows.ncols();
        if is_scarce && turn.dot(&gradient) <= 2.0 * pulls.component_mul(&pulls).dot(&x.leverage) {
            return;
        }
        turn -= &self.direction * turn.dot(&self.direction);
        let moved = &x.rows * &turn;
        let effect = moved.component_mul(&slopes);
        let step = effect.dot(&errors) / effect.norm_squared();
        let turned = |step: f64| {
            let direction = &self.direction + &turn * step;
            let length = direction.norm();
            Self::along((&self.z + &moved * step) / length, direction / length, target)
        };
        let steps = [step, step / 4.0].into_iter().filter(|step| step.is_finite());
        let is_better = |new: &Self| (target - &new.values).norm_squared() < errors.norm_squared();
        if let Some(better) = steps.map(turned).find(is_better) {
            *self = better;
        }
    }
}

impl Component {
    /// The sum of its curves on the rows that it was fitted on.
    pub(super) fn fitted(&self, rows: usize) -> Vector {
        self.ridges.iter().fold(Vector::zeros(rows), |sum, ridge| sum + &ridge.values)
    }

    /// The same on any rows.
    pub(super) fn values(&self, x: &Matrix) -> Vector {
        let own = |ridge: &Ridge| ridge.curve.values(&(x * &ridge.direction));
        self.ridges.iter().fold(Vector::zeros(x.nrows()), |sum, ridge| sum + own(ridge))
    }

    /// Takes up to this many steps toward `wanted`.
    pub(super) fn improve(&mut self, x: &Inputs, wanted: &Matrix, steps: usize) {
        let (mut values, mut gain) = (self.fitted(wanted.nrows()), 0.0);
        for _ in 0..steps {
            self.output = unit(wanted.tr_mul(&values));
            let target = wanted * &self.output;
            for ridge in &mut self.ridges {
                values -= &ridge.values;
                ridge.improve(x, &(&target - &values));
                values += &ridge.values;
            }
            let left = (&target - &values).norm_squared();
            let before = std::mem::replace(&mut gain, target.norm_squared() - left);
            if gain - before < 1e-3 * gain.min(left) {
                break;
            }
        }
    }
}

/// Of length 1. Any direction will do for one that has none.
pub(super) fn unit(vector: Vector) -> Vector {
    let any = || Vector::from_fn(vector.len(), |place, _| f64::from(place == 0));
    vector.try_normalize(f64::MIN_POSITIVE).unwrap_or_else(any)
}
