//! Fits one formula to rows in groups.

use super::{CLOSE, MOST_PASSES, ROUGH, Refiner};
use crate::expr::Expr;
use crate::search::problem::Group;
use crate::search::score::{Family, Rows, Scored};

/// A group whose fit leaves this many times the share that the best one's does may have missed its
/// minimum. It then starts again from the constants of a few others.
const STRAGGLING: f64 = 10.0;
const RESTARTS: usize = 3;

impl Refiner<'_> {
    /// With each constant that may vary fitted to each group, starting from `expr`.
    pub(crate) fn apart(&self, expr: &Expr) -> Family {
        let (problem, values) = (self.problem(), expr.parameters());
        let is_open = problem.grouping.as_ref().is_some_and(|own| own.is_open);
        let may_vary = |&index: &usize| {
            let bounds = problem.bounds_of(index);
            self.must_vary(index)
                || is_open
                    && bounds.start() < bounds.end()
                    && !problem.shifts.is_origin(values[index])
        };
        let own = (0..values.len()).filter(may_vary).collect();
        self.with_restarts(Family { formulas: vec![expr.clone(); self.rows.groups.len()], own })
    }

    /// Whether the user's formula gives this constant a value for each group.
    pub(super) fn must_vary(&self, constant: usize) -> bool {
        let constants = self.problem().form.as_ref().map_or(&[][..], |form| &form.constants);
        constants.get(constant).is_some_and(|own| own.varies)
    }

    /// Fits each group's own constants, and helps those that straggle.
    pub(crate) fn with_restarts(&self, family: Family) -> Family {
        let (groups, own) = (&self.rows.groups, family.own);
        let fit = |expr: &Expr, group: &Group| self.fitted_in(expr.clone(), &own, &group.sample);
        let mut fits = Vec::from_iter(
            family.formulas.iter().zip(groups.iter()).map(|(expr, group)| fit(expr, group)),
        );
        let stragglers = self.straggling(fits.iter().map(|(_, loss)| *loss));
        let sound = Vec::from_iter(
            (0..fits.len()).filter(|place| stragglers.binary_search(place).is_err()),
        );
        for place in stragglers {
            let restarts =
                sound.iter().rev().take(RESTARTS).map(|&other| fit(&fits[other].0, &groups[place]));
            let best = restarts
                .filter(|(_, loss)| *loss < fits[place].1)
                .min_by(|a, b| a.1.total_cmp(&b.1));
            best.into_iter().for_each(|best| fits[place] = best);
        }
        Family { formulas: fits.into_iter().map(|(expr, _)| expr).collect(), own }
    }

    /// The places of the groups that may have missed their minimum.
    pub(crate) fn stragglers(&self, family: &Family) -> Vec<usize> {
        self.straggling(family.losses(&self.rows.groups, self.problem().loss()))
    }

    fn straggling(&self, losses: impl Iterator<Item = f64>) -> Vec<usize> {
        let loss = self.problem().loss();
        let share = |(own, Group { sample, .. }): (f64, &Group)| {
            let centre = loss.link().invert(sample.mean(|y| y) / sample.mean(|_| 1.0));
            let floor = sample.mean(|y| loss.floor(y));
            (own - floor) / (sample.mean(|y| loss.value(centre, y)) - floor).max(f64::MIN_POSITIVE)
        };
        let shares = Vec::from_iter(losses.zip(self.rows.groups.iter()).map(share));
        let least = shares.iter().copied().fold(f64::INFINITY, f64::min);
        let bar = (STRAGGLING * least).clamp(1e-12, 1.0 / STRAGGLING);
        (0..shares.len()).filter(|&place| shares[place] > bar).collect()
    }

    /// The whole score of what `refine` makes of a family, on rows that are weighed for it.
    pub(crate) fn settled(
        &self,
        family: Family,
        refine: impl Fn(Refiner, Family) -> Option<Scored>,
    ) -> Option<Scored> {
        let (family, rows) = self.quick().family_with_noise(family, ROUGH)?;
        let refined = refine(self.on(&rows).quick(), family)?.family?;
        let (family, rows) = self.family_with_noise(refined, CLOSE)?;
        self.scorer.whole_family(family, &rows)
    }

    /// Fits the noise and the constants in turn. Gives the rows weighed for the result.
    pub(crate) fn family_with_noise(
        &self,
        mut family: Family,
        tolerance: f64,
    ) -> Option<(Family, Rows)> {
        let errors = |rows: &Rows| rows.learned.as_ref().map_or(0.0, |own| own.errors);
        let mut rows = self.rows.weighed_for(&family)?;
        for _ in 0..MOST_PASSES {
            family = self.on(&rows).together(family, tolerance).family;
            let before = std::mem::replace(&mut rows, self.rows.weighed_for(&family)?);
            if (errors(&before) - errors(&rows)).abs() < tolerance.max(1e-3) {
                break;
            }
        }
        let rows = rows.correlated_for(&family);
        if rows.correlated.is_some() {
            family = self.on(&rows).together(family, tolerance).family;
        }
        Some((family, rows))
    }
}
