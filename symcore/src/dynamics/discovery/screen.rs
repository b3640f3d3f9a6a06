//! Tells which sums of terms would suit a rate, without integrating any of them.
//!
//! To first order a term is a push on its state, and the flow says what any push does to the rows.
//! So choosing terms is a linear regression, whose errors are those of the trajectories.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::library::Term;
use super::middles::Middles;
use super::subsets::{Regression, Subset};
use super::terms::{identity, sum};
use crate::cancel::Cancel;
use crate::cpu;
use crate::data::{Block, Column};
use crate::dynamics::shooting::{Fit, Grid, Linear, Span, add_multiple, mean, speeds};
use crate::expr::Expr;

/// The terms that go through the filter together.
const SIDE_BY_SIDE: usize = 64;
/// The best sums of any size that are proposed, beside the best of each size.
const MOST_RIVALS: usize = 5;
/// Drift hides what further terms would gain, so sums with this many more are proposed too.
const FURTHER_TERMS: usize = 2;
/// The shapes with a constant inside that are proposed beside a sum, and the most terms of that sum.
const MOST_TUNED: usize = 4;
const MOST_BESIDE_TUNED: usize = 2;

pub(super) struct Screen<'a> {
    grid: &'a Grid,
    linear: Linear,
    points: Vec<Column>,
    terms: &'a [Term],
    /// For each term, its root mean square, which is not normal if it is of no use.
    sizes: Vec<f64>,
    /// Point by point, a few terms side by side, each divided by its size.
    values: Vec<Vec<f64>>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(grid: &'a Grid, fit: &Fit, terms: &'a [Term]) -> Option<Self> {
        let (at, scatter) = ((fit.field.clone(), fit.path.clone()), fit.scatter.clone());
        let linear = Linear::new(grid, at, scatter, Span::Pushed, fit.step_limit())?;
        let (points, count) =
            (Middles::new(grid, fit).with_nodes(grid, &fit.path), 2 * grid.nodes());
        let evaluated = |few: &[Term]| {
            let (mut sizes, mut values) = (Vec::new(), vec![0.0; count * few.len()]);
            for (place, term) in few.iter().enumerate() {
                let own = cpu::evaluate(&term.expr, &points, count);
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
        let (sizes, values): (Vec<_>, _) = terms.par_chunks(SIDE_BY_SIDE).map(evaluated).unzip();
        Some(Self { grid, linear, points, terms, sizes: sizes.concat(), values })
    }

    /// What the rows would show if each of some quantities, times `scale`, were added to a rate.
    fn effects(&self, state: usize, values: &[f64], scale: f64) -> Vec<Vec<Block>> {
        let (grid, Linear { flow, filter, .. }) = (self.grid, &self.linear);
        let width = values.len() / (2 * grid.nodes());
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

        let usable = || (0..self.terms.len()).filter(|&term| self.sizes[term].is_normal());
        let polynomial = Vec::from_iter(usable().filter(|&term| self.terms[term].degree.is_some()));
        let all = Some(Vec::from_iter(usable())).filter(|all| all.len() > polynomial.len());
        [Some(polynomial), all].map(|offered| {
            let Some(offered) = offered.filter(|_| !cancel.is_cancelled()) else {
                return Vec::new();
            };
            let costs = Vec::from_iter(offered.iter().map(|&term| self.terms[term].nats));
            let candidates = offered.iter().map(|&term| &effects[term][..]).collect();
            let mut regression = Regression::new(candidates, &costs, &target, &others);
            let start = own.iter().filter_map(|term| offered.binary_search(term).ok()).collect();
            let levels = regression.search(start);
            let mut subsets = worth_fitting(&levels);
            for base in
                levels.iter().take(MOST_BESIDE_TUNED + 1).flat_map(|level| level.iter().take(2))
            {
                subsets.extend(self.with_tuned(&mut regression, base, &offered));
            }
            let rate = |Subset { members, .. }: Subset| {
                let terms = members.iter().map(|&member| offered[member]);
                let pairs = terms.zip(regression.fit(&members).1);
                sum(pairs.map(|(term, value)| {
                    (&self.terms[term].expr, value * speed / self.sizes[term])
                }))
            };
            subsets.into_iter().map(rate).collect()
        })
    }

    /// A term with a constant inside may fit far better once that is fitted too, which the screen
    /// cannot see. So the best of several such shapes are proposed beside a short sum.
    fn with_tuned(
        &self,
        regression: &mut Regression,
        base: &Subset,
        offered: &[usize],
    ) -> Vec<Subset> {
        let term = |column: usize| &self.terms[offered[column]];
        let is_tuned = |column: usize| !term(column).expr.parameters().is_empty();
        let mut subsets = regression.additions(&base.members, base.nats, 8 * MOST_TUNED, is_tuned);
        let mut shapes = FxHashSet::default();
        subsets.retain(|own| {
            let added = own.members.iter().find(|member| !base.members.contains(member));
            added.is_some_and(|&column| shapes.insert(identity(&term(column).expr)))
        });
        subsets.truncate(MOST_TUNED);
        subsets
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
