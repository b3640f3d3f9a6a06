//! Tells which sums of terms would suit a rate, without integrating any of them.
//!
//! To first order a term is a push on its state, and the flow says what any push does to the rows.
//! So choosing terms is a linear regression, whose errors are those of the trajectories.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::library::LibraryTerm;
use super::middles::Middles;
use super::subsets::{Regression, Subset};
use super::terms::{identity, sum};
use crate::block::Block;
use crate::cancel::Cancel;
use crate::cpu;
use crate::data::Column;
use crate::dynamics::shooting::{Fit, Grid, Linear, Span, add_multiple, speeds};
use crate::expr::Expr;
use crate::statistics::mean;

/// The terms that go through the filter together.
const SIDE_BY_SIDE: usize = 64;
/// The best sums of any size that are proposed, beside the best of each size.
const MOST_RIVALS: usize = 5;
/// Drift hides what further terms would gain, so sums with this many more are proposed too.
const FURTHER_TERMS: usize = 2;
/// The shapes with a constant inside that are proposed beside each polynomial.
const MOST_TUNED: usize = 3;
/// The most terms of a whole polynomial that they are tried beside.
const MOST_BESIDE_TUNED: usize = 10;
/// The share by which such a constant is changed to find its effect, and may then move.
const NUDGE: f64 = 1e-5;
const LONGEST_MOVE: f64 = 0.9;

pub(super) struct Screen<'a> {
    grid: &'a Grid,
    linear: Linear,
    points: Vec<Column>,
    terms: &'a [LibraryTerm],
    /// Each term with constants inside, and then the quantities that are their nudges.
    tunable: Vec<Vec<usize>>,
    /// For each term and nudge, its root mean square, which is not normal if it is of no use.
    sizes: Vec<f64>,
    /// Point by point, a few of those side by side, each divided by its size.
    values: Vec<Vec<f64>>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(grid: &'a Grid, fit: &Fit, terms: &'a [LibraryTerm]) -> Option<Self> {
        let (at, scatter) = ((fit.field.clone(), fit.path.clone()), fit.scatter.clone());
        let linear = Linear::new(grid, at, scatter, Span::Pushed, fit.step_limit())?;
        let (points, count) =
            (Middles::new(grid, fit).with_nodes(grid, &fit.path), 2 * grid.nodes());
        let mut all = Vec::from_iter(terms.iter().map(|term| term.expr.clone()));
        let mut tunable = Vec::new();
        for (place, LibraryTerm { expr, .. }) in terms.iter().enumerate() {
            let first = all.len();
            for index in 0..expr.parameters().len() {
                let mut nudged = expr.clone();
                nudged.parameters_mut()[index] *= 1.0 + NUDGE;
                all.push(nudged - expr.clone());
            }
            tunable.extend(
                (all.len() > first).then(|| [place].into_iter().chain(first..all.len()).collect()),
            );
        }
        let evaluated = |few: &[Expr]| {
            let (mut sizes, mut values) = (Vec::new(), vec![0.0; count * few.len()]);
            for (place, term) in few.iter().enumerate() {
                let own = cpu::evaluate(term, &points, count);
                let size = mean(own.iter().map(|value| value * value)).sqrt();
                for (row, value) in
                    values.chunks_mut(few.len()).zip(own).filter(|_| size.is_normal())
                {
                    row[place] = value / size;
                }
                sizes.push(size);
            }
            (sizes, values)
        };
        let (sizes, values): (Vec<_>, _) = all.par_chunks(SIDE_BY_SIDE).map(evaluated).unzip();
        Some(Self { grid, linear, points, terms, tunable, sizes: sizes.concat(), values })
    }

    /// What the rows would show if each of some quantities, times `scale`, were added to a rate.
    fn effects(&self, state: usize, values: &[f64], scale: f64) -> Vec<Vec<Block>> {
        let (grid, Linear { fit, flow, filter, .. }) = (self.grid, &self.linear);
        let (width, scale) = (values.len() / (2 * grid.nodes()), scale * fit.scatter.worth.sqrt());
        filter.whiten((grid, flow), None, width, |node, _, next| {
            for (moved, row) in next.chunks_exact_mut(width).enumerate() {
                let points = [node, grid.nodes() + node, node + 1];
                for (point, weight) in points.into_iter().zip(flow.by_push(node, moved, state)) {
                    add_multiple(row, scale * weight, &values[point * width..]);
                }
            }
        })
    }

    /// Other rates for a state, which has the terms at `own` now: one list of polynomials, and one
    /// of any sums. The likeliest of each comes first.
    pub(super) fn rates(&self, state: usize, own: &[usize], cancel: &Cancel) -> [Vec<Expr>; 2] {
        let (Linear { fit, columns, .. }, grid) = (&self.linear, self.grid);
        let speed = speeds(grid, &fit.path, &fit.scatter)[state];
        let effects = self.values.iter().flat_map(|values| self.effects(state, values, speed));
        let effects = Vec::from_iter(effects);

        // The target is what the rows would show without this rate.
        let rate = cpu::evaluate(&fit.field.rates[state], &self.points, 2 * grid.nodes());
        let mut target = self.effects(state, &rate, 1.0).concat();
        add_multiple(bytemuck::cast_slice_mut(&mut target), 1.0, bytemuck::cast_slice(&columns[0]));
        let others = fit.field.uses().filter(|(other, ..)| *other != state);
        let others = Vec::from_iter(others.map(|(.., constant)| &columns[1 + constant][..]));

        let (own_costs, nudges) = (self.terms.iter().map(|term| term.nats), std::iter::repeat(0.0));
        let costs = Vec::from_iter(own_costs.chain(nudges).take(effects.len()));
        let among = |offered: &[usize]| {
            let costs = offered.iter().map(|&own| costs[own]).collect();
            Regression::new(
                offered.iter().map(|&own| &effects[own][..]).collect(),
                costs,
                &target,
                &others,
            )
        };
        let coefficient = |own: usize, value: f64| value * speed / self.sizes[own];
        let best_of = |offered: &[usize]| {
            let (mut regression, mut rates) = (among(offered), Vec::new());
            let start = own.iter().filter_map(|term| offered.binary_search(term).ok()).collect();
            let levels = if cancel.is_cancelled() { Vec::new() } else { regression.search(start) };
            for Subset { members, .. } in worth_fitting(&levels) {
                let pairs = members.iter().map(|&own| offered[own]).zip(regression.fit(&members).1);
                rates.push(sum(
                    pairs.map(|(own, value)| (&self.terms[own].expr, coefficient(own, value)))
                ));
            }
            let best = levels.iter().take(3).filter_map(|level| level.first());
            (
                rates,
                Vec::from_iter(
                    best.map(|best| Vec::from_iter(best.members.iter().map(|&own| offered[own]))),
                ),
            )
        };

        let usable =
            Vec::from_iter((0..self.terms.len()).filter(|&own| self.sizes[own].is_normal()));
        let up_to = |most: usize, terms: &[usize]| {
            let is_low = |&own: &usize| self.terms[own].degree.is_some_and(|degree| degree <= most);
            Vec::from_iter(terms.iter().copied().filter(is_low))
        };
        let polynomial = up_to(usize::MAX, &usable);
        let (polynomials, mut bases) = best_of(&polynomial);
        if polynomial.len() == usable.len() || cancel.is_cancelled() {
            return [polynomials, Vec::new()];
        }
        bases.extend([up_to(1, &usable), up_to(2, &usable), up_to(usize::MAX, own)]);
        let mut regression = among(&Vec::from_iter(0..effects.len()));
        let mut sums = best_of(&usable).0;
        for base in bases.iter().filter(|base| base.len() <= MOST_BESIDE_TUNED) {
            sums.extend(self.tuned_beside(base, &mut regression, coefficient));
        }
        [polynomials, sums]
    }

    /// A term with constants inside may fit far better once those have moved. So each is also tried
    /// together with its nudges, whose coefficients say where to.
    fn tuned_beside(
        &self,
        base: &[usize],
        regression: &mut Regression,
        coefficient: impl Fn(usize, f64) -> f64,
    ) -> Vec<Expr> {
        let moves = |group: &[usize], values: &[f64]| {
            let share =
                |(&own, &value)| NUDGE * coefficient(own, value) / coefficient(group[0], values[0]);
            Vec::from_iter(group.iter().zip(values).skip(1).map(share))
        };
        let mut fits =
            Vec::from_iter(self.tunable.iter().zip(regression.with_each(base, &self.tunable)));
        fits.retain(|(group, (_, values))| {
            moves(group, values).iter().all(|own| own.abs() < LONGEST_MOVE)
        });
        fits.sort_by(|(_, a), (_, b)| a.0.total_cmp(&b.0));
        let mut shapes = FxHashSet::default();
        let best =
            fits.iter().filter(|(group, _)| shapes.insert(identity(&self.terms[group[0]].expr)));
        let rate = |(group, (_, values)): &(&Vec<usize>, (f64, Vec<f64>))| {
            let mut tuned = self.terms[group[0]].expr.clone();
            let shares = tuned.parameters_mut().iter_mut().zip(moves(group, values));
            shares.for_each(|(value, share)| *value *= 1.0 + share);
            let members = [base, group].concat();
            let values = members.iter().zip(regression.fit(&members).1);
            let terms = base.iter().map(|&own| &self.terms[own].expr).chain([&tuned]);
            sum(terms.zip(values.map(|(&own, value)| coefficient(own, value))))
        };
        best.take(MOST_TUNED).map(rate).collect()
    }
}

/// The likeliest, and the best of each size near theirs.
fn worth_fitting(levels: &[Vec<Subset>]) -> Vec<Subset> {
    let mut all = levels.concat();
    all.sort_by(|a, b| a.nats.total_cmp(&b.nats));
    let size = all.first().map_or(0, |best| best.members.len());
    let others = levels.iter().take(size + FURTHER_TERMS + 1).skip(size.saturating_sub(2));
    all.truncate(MOST_RIVALS);
    all.extend(others.filter_map(|level| level.first().cloned()));
    all
}
