//! A front whose chosen equation may have been tuned.

use symcore::network::tuning_units;
use symcore::{Equation, Front};

/// A front as it was found, and the constants that its chosen equation has now.
#[derive(Clone)]
pub(crate) struct Tuned {
    pub front: Front,
    pub constants: Vec<f64>,
    pub units: Vec<f64>,
}

impl Tuned {
    pub(crate) fn new(front: Front) -> Self {
        Self::within(front, |_| None)
    }

    /// `range` gives that of a column which the front does not know.
    pub(crate) fn within(front: Front, range: impl Fn(&str) -> Option<[f64; 2]>) -> Self {
        let equation = &front.chosen().equation;
        let units = tuning_units(equation, |name| front.fitted_range(name).or_else(|| range(name)));
        Self::with_units(front, units)
    }

    pub(crate) fn with_units(front: Front, units: Vec<f64>) -> Self {
        Self { constants: front.chosen().equation.expr().parameters().to_vec(), front, units }
    }

    /// With the constants that it has now.
    pub(crate) fn equation(&self) -> Equation {
        let found = &self.front.chosen().equation;
        let mut expr = found.expr().clone();
        expr.parameters_mut().copy_from_slice(&self.constants);
        found.with_expr(expr).unwrap_or_else(|| found.clone())
    }

    /// Once a constant has moved, none of the search's figures holds.
    pub(crate) fn into_front(self) -> Front {
        let now = Some(self.equation()).filter(|now| *now != self.front.chosen().equation);
        now.map_or(self.front, Front::unscored)
    }

    /// How far each constant has moved, in its unit.
    pub(crate) fn steps(&self) -> impl Iterator<Item = f64> {
        let found = self.front.chosen().equation.expr().parameters();
        self.constants
            .iter()
            .zip(found)
            .zip(&self.units)
            .map(|((now, found), unit)| (now - found) / unit)
    }
}
