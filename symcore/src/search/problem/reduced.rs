//! The same problem in dimensionless groups, which are fewer than its inputs.

use super::Problem;
use crate::cpu;
use crate::data::Dataset;
use crate::expr::Expr;
use crate::loss::Likelihood;
use crate::numbers::Rng;
use crate::units::Groups;

impl Problem<'_> {
    /// The problem of predicting the target over its scale from the groups, if all are defined.
    pub(crate) fn reduced(&self, groups: &Groups, rng: &mut Rng) -> Option<Self> {
        let sample = Some(&self.check).filter(|_| self.grouping.is_none())?;
        let values = |expr: &Expr| cpu::evaluate(expr, &sample.inputs, sample.rows());
        let scale = values(&groups.scale);
        let target: Vec<f64> =
            sample.target().iter().zip(&scale).map(|(y, scale)| y / scale).collect();
        let inputs =
            groups.groups.iter().enumerate().map(|(i, group)| (i.to_string(), values(group)));
        // The errors should count as they do in the user's units.
        let degree = match self.loss().likelihood() {
            Likelihood::UnknownScale { degree } => degree,
            Likelihood::Absolute => 0.0,
        };
        let largest = scale.iter().fold(0.0, |most, scale| scale.abs().max(most));
        let weight = |(weight, scale): (&f64, &f64)| weight * (scale.abs() / largest).powf(degree);
        let weights: Vec<f64> = sample.weights().iter().zip(&scale).map(weight).collect();
        let data =
            Dataset::new(inputs, [("target", target)]).ok()?.with_weights("", weights).ok()?;
        let reduced =
            Self::new(&data, "target", &self.grammar, (self.task.loss(), false), None, rng).ok()?;
        Some(Self { is_weighted: self.is_weighted, ..reduced })
    }
}
