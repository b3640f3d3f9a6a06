//! One formula for many groups, with some constants shared and others each group's own.
//!
//! The values of a constant that varies are taken to be drawn from one population, as in a mixed
//! model. So it costs the more, the further apart the rows show them to be.

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::fragility::Fragility;
use super::rows::Rows;
use super::{Scored, Scorer};
use crate::cpu::{self, Objective};
use crate::data::Sample;
use crate::expr::Expr;
use crate::linear::{Quadratic, Triangle};
use crate::loss::Loss;
use crate::search::problem::{Group, Problem, has_pole};

/// For letting a constant vary at all, and stating by how much.
const NATS_FOR_VARYING: f64 = 2.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Family {
    /// The formula of each group of some rows. They differ only in their own constants.
    pub formulas: Vec<Expr>,
    /// The places of those among the parameters.
    pub own: Vec<usize>,
}

/// The quadratic model of a family's loss, group by group.
pub(crate) struct Joint {
    /// The constants that are fitted: those of a group's own, and then the shared ones.
    pub free: Vec<usize>,
    own: usize,
    /// A constant that no step moves.
    pub held: Option<Held>,
    /// Each with the units of its unknowns.
    problems: Vec<(Triangle, Vec<f64>)>,
}

/// One of a family's constants: its place among the parameters, and its group unless all share it.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub index: usize,
    pub group: Option<usize>,
}

impl Held {
    pub(crate) fn is(self, group: usize, index: usize) -> bool {
        self.index == index && self.group.is_none_or(|own| own == group)
    }
}

impl Family {
    pub(crate) fn first(&self) -> &Expr {
        &self.formulas[0]
    }

    /// The number of fitted constants beyond those of one formula.
    pub(crate) fn further_constants(&self) -> usize {
        (self.formulas.len() - 1) * self.own.len()
    }

    pub(crate) fn loss(&self, groups: &[Group], loss: &dyn Loss) -> f64 {
        self.losses(groups, loss).sum()
    }

    /// The part of each group in the loss.
    pub(crate) fn losses(&self, groups: &[Group], loss: &dyn Loss) -> impl Iterator<Item = f64> {
        let each = self.formulas.iter().zip(groups);
        each.map(|(expr, group)| Objective::new(expr, &group.sample, loss).value(expr.parameters()))
    }

    /// On each row of the sample that the groups are of.
    pub(crate) fn values(&self, groups: &[Group]) -> Vec<f64> {
        let mut all = vec![0.0; groups.iter().map(|group| group.places.len()).sum()];
        for (expr, Group { places, sample, .. }) in self.formulas.iter().zip(groups) {
            let values = cpu::evaluate(expr, &sample.inputs, sample.rows());
            places.iter().zip(values).for_each(|(&place, value)| all[place] = value);
        }
        all
    }

    pub(crate) fn joint(&self, problem: &Problem, parts: &[&Sample], loss: &dyn Loss) -> Joint {
        let values = self.first().parameters();
        let shared =
            (0..values.len()).filter(|i| !self.own.contains(i) && problem.is_free(*i, values[*i]));
        let free = Vec::from_iter(self.own.iter().copied().chain(shared));
        let model = |(expr, part): (&Expr, &&Sample)| {
            Objective::new(expr, part, loss).precise_model(expr.parameters(), &free)
        };
        let problems = self.formulas.iter().zip(parts).map(model).collect();
        Joint { free, own: self.own.len(), held: None, problems }
    }

    fn variance(&self, constant: usize) -> f64 {
        let values = || self.formulas.iter().map(|expr| expr.parameters()[constant]);
        let count = self.formulas.len() as f64;
        let mean = values().sum::<f64>() / count;
        values().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0)
    }
}

impl Joint {
    /// Each group's view of the whole problem, with the units of its unknowns.
    pub(crate) fn joined(&self, ridge: f64) -> impl Iterator<Item = (Triangle, &[f64])> {
        let all = Vec::from_iter(0..self.free.len());
        let damped = |(group, (problem, _)): (usize, &(Triangle, _))| {
            problem.part(
                &all,
                |place| if self.is_held(group, self.free[place]) { 1e10 } else { ridge },
            )
        };
        let mut problems = Vec::from_iter(self.problems.iter().enumerate().map(damped));
        Triangle::join(&mut problems, self.own);
        problems.into_iter().zip(self.problems.iter().map(|(_, units)| &units[..]))
    }

    fn is_held(&self, group: usize, index: usize) -> bool {
        self.held.is_some_and(|held| held.is(group, index))
    }

    /// How far the loss would fall if each group had all constants to itself.
    pub(crate) fn fall(&self) -> f64 {
        self.problems.iter().map(|(problem, _)| problem.fall()).sum()
    }

    /// The family after this share of a step with this ridge, within the bounds, unless it overflows.
    pub(crate) fn stepped(
        &self,
        family: &Family,
        problem: &Problem,
        ridge: f64,
        share: f64,
    ) -> Option<Family> {
        let mut next = family.clone();
        for (group, (expr, (model, units))) in
            next.formulas.iter_mut().zip(self.joined(ridge)).enumerate()
        {
            let steps = self.free.iter().zip(model.solution().0).zip(units);
            for ((&index, step), unit) in
                steps.filter(|((index, _), _)| !self.is_held(group, **index))
            {
                let (value, bounds) = (&mut expr.parameters_mut()[index], problem.bounds_of(index));
                *value = (*value + share * step * unit).max(*bounds.start()).min(*bounds.end());
            }
        }
        let is_finite =
            next.formulas.iter().flat_map(Expr::parameters).all(|value| value.is_finite());
        is_finite.then_some(next)
    }

    /// For each group, the model in its own constants with the shared ones held.
    pub(crate) fn own_models(&self) -> impl Iterator<Item = Quadratic> {
        self.problems.iter().map(|(problem, units)| {
            Quadratic::from_curvatures(self.own, |i, j| {
                problem.curvature(i, j, 0) / units[i] / units[j]
            })
        })
    }

    /// The model in this many parameters, of which the own ones move alike in all groups. They are
    /// left to follow the shared ones.
    fn common_model(&self, parameters: usize) -> Quadratic {
        let place = |index: usize| self.free.iter().position(|own| *own == index);
        let curvature = |i: usize, j: usize| {
            let following = if i < self.own { 0 } else { self.own };
            let each = self
                .problems
                .iter()
                .map(|(problem, units)| problem.curvature(i, j, following) / units[i] / units[j]);
            each.sum::<f64>()
        };
        Quadratic::from_curvatures(parameters, |i, j| match place(i).zip(place(j)) {
            Some((i, j)) if (i < self.own) == (j < self.own) => curvature(i, j),
            _ => 0.0,
        })
    }
}

impl Scorer<'_> {
    /// The whole score of a family, which pays for the worst pole in any of its groups.
    pub(crate) fn whole_family(&self, family: Family, rows: &Rows) -> Option<Scored> {
        let scored = self.family(family, rows)?;
        let formulas = scored.family.iter().flat_map(|own| &own.formulas);
        let of_pole = |(expr, group): (&Expr, &Group)| {
            let fragility =
                Fragility::new(&self.problem, &scored, rows).in_group(expr, &group.sample);
            if has_pole(expr, &group.sample) { fragility.of_pole() } else { 0.0 }
        };
        let is_checked = !scored.exact && !self.problem.is_given();
        let penalty =
            formulas.zip(&*rows.groups).filter(|_| is_checked).map(of_pole).fold(0.0, f64::max);
        Some(Scored { penalty, length: scored.length + penalty, ..scored })
    }

    /// Under the weights that the rows have.
    pub(crate) fn family(&self, family: Family, rows: &Rows) -> Option<Scored> {
        let (problem, groups, expr) = (&self.problem, &rows.groups[..], family.first());
        if !family.formulas.iter().all(|own| problem.meets_constraints(own)) {
            return None;
        }
        let (loss, joint) = (
            family.loss(groups, problem.loss()),
            family.joint(problem, &rows.parts(), problem.loss()),
        );
        let evidence = Evidence { further_constants: family.further_constants(), ..rows.evidence };
        let information = evidence.information(loss, expr.parameters().len());
        let reaches =
            Vec::from_iter(family.own.iter().map(|&own| information * family.variance(own)));
        // Constants that ran off would otherwise cost nothing.
        if !reaches.iter().all(|reach| reach.is_finite()) {
            return None;
        }
        let of_group = |model: Quadratic| {
            let reaches = (0..reaches.len()).map(|i| reaches[i] * model.curvature(i, i));
            0.5 * (Evidence::volume(&model, reaches) + family.own.len() as f64)
        };
        // The mean of the groups is paid for as a shared constant is.
        let share = 1.0 - 1.0 / groups.len() as f64;
        let varying = share * joint.own_models().map(of_group).sum::<f64>()
            + NATS_FOR_VARYING * family.own.len() as f64;

        let model = joint.common_model(expr.parameters().len());
        let scored =
            self.assembled(expr.clone(), &Rows { evidence, ..rows.clone() }, (loss, 1.0), model)?;
        let length = Some(scored.length + varying).filter(|length| length.is_finite())?;
        Some(Scored { length, exact: evidence.is_exact(loss), family: Some(family), ..scored })
    }
}
