//! Checks the derivatives that a user wrote, by finite differences.
//!
//! A wrong one raises no error in a fit. The constants just never improve.

use crate::backend::Task;
use crate::loss::Loss;
use crate::operator::{Op, Operator};
use crate::settings_error::SettingsError;

/// Of both signs and several sizes, and away from the round numbers where kinks are.
const POINTS: [f64; 10] = [0.37, -0.61, 0.83, 1.73, -2.29, 0.071, -0.13, 4.19, -5.71, 13.3];
/// Shares of a point's scale. Rounding can give one of them a false slope, but not all the same.
const STEPS: [f64; 4] = [-7.3e-4, 1e-3, -4.13e-3, 2.71e-3];
const TOLERANCE: f64 = 0.05;

/// What a plugin gives as the derivative at a point, and the slopes of its value on either side.
struct Probe {
    at: Vec<f64>,
    found: f64,
    slopes: [f64; 4],
}

impl Probe {
    fn new(
        at: Vec<f64>,
        (index, scale): (usize, f64),
        value: impl Fn(&[f64]) -> f64,
        found: f64,
    ) -> Self {
        let slope = |step: f64| {
            let mut moved = at.clone();
            moved[index] += step;
            (value(&moved) - value(&at)) / (moved[index] - at[index])
        };
        Self { slopes: STEPS.map(|step| slope(step * scale)), at, found }
    }

    /// Where the slopes differ there is a kink or rounding, and where they are 0 a stand-in may serve.
    fn is_wrong(&self) -> bool {
        let [left, others @ ..] = self.slopes;
        let is_near = |other: f64, share: f64| (other - left).abs() <= share * left.abs();
        left.is_normal()
            && others.iter().all(|&own| is_near(own, 0.5 * TOLERANCE))
            && !is_near(self.found, TOLERANCE)
    }
}

pub(super) fn check_derivatives(task: &Task) -> Result<(), SettingsError> {
    for op in task.operators() {
        if let (Op::Custom(operator), None) = (op, op.formula()) {
            check("operator", operator.name(), of_operator(&**operator))?;
        }
    }
    check("loss", task.loss().name(), of_loss(&**task.loss(), task.sample().target()))
}

/// One wrong point may be an accident of rounding.
fn check(
    kind: &'static str,
    name: &str,
    probes: impl Iterator<Item = Probe>,
) -> Result<(), SettingsError> {
    probes.filter(Probe::is_wrong).nth(1).map_or(Ok(()), |Probe { at, found, slopes }| {
        let slope = 0.5 * (slopes[0] + slopes[1]);
        Err(SettingsError::Derivative { kind, name: name.to_owned(), at, found, slope })
    })
}

fn of_operator(operator: &dyn Operator) -> impl Iterator<Item = Probe> {
    let count = operator.arity().count();
    let probe = move |(place, index): (usize, usize)| {
        let at = Vec::from_iter((0..count).map(|own| POINTS[(place + 3 * own) % POINTS.len()]));
        let (scale, found) = (at[index].abs(), operator.derivative(&at, index));
        Probe::new(at, (index, scale), |at| operator.value(at), found)
    };
    (0..POINTS.len()).flat_map(move |place| (0..count).map(move |index| (place, index))).map(probe)
}

/// At predictions around some of the targets.
fn of_loss(loss: &dyn Loss, targets: &[f64]) -> impl Iterator<Item = Probe> {
    let probe = |(share, &target): (f64, &f64)| {
        let perfect = Some(loss.link().invert(target)).filter(|own| own.is_finite()).unwrap_or(0.0);
        let error = 0.1 * share * if perfect == 0.0 { 1.0 } else { perfect.abs() };
        let (at, found) = (vec![perfect + error, target], loss.gradient(perfect + error, target));
        Probe::new(at, (0, error.abs()), |at| loss.value(at[0], at[1]), found)
    };
    let some = targets.iter().step_by((targets.len() / POINTS.len()).max(1)).cycle();
    POINTS.into_iter().zip(some).map(probe)
}
