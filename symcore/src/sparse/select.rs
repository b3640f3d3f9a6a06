//! Thresholds the terms.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::SparseRegression;
use super::factor::{Factor, factor};
use crate::data::Sample;
use crate::expr::{Expr, Node};
use crate::linear::Triangle;
use crate::operator::{Binary, Op};

/// The penalties that a sweep tries. A little of one keeps nearly collinear terms from blowing up.
const ALPHAS: [f64; 3] = [0.0, 1e-6, 1e-3];
/// Above this many terms, a sweep drops a tenth of them at a time.
const FEW_TERMS: usize = 40;
/// A sweep takes time as the cube of its terms. Of more than these, it starts from a greedy choice.
const MOST_SWEPT: usize = 400;

pub(super) struct Selector<'a> {
    settings: &'a SparseRegression,
    terms: &'a [Expr],
    rows: f64,
    /// Of the mean squared error. The penalty is on the sum.
    triangle: Triangle,
    /// What each term is multiplied by in the triangle.
    scales: Vec<f64>,
    /// The terms that have no finite value on some row.
    pub undefined: BTreeSet<usize>,
}

/// Some of the terms, and a coefficient for each of all, as they are scaled.
struct Selection {
    active: Vec<usize>,
    coefficients: Vec<f64>,
    loss: f64,
}

impl<'a> Selector<'a> {
    pub(super) fn new(settings: &'a SparseRegression, terms: &'a [Expr], sample: &Sample) -> Self {
        let Factor { triangle, scales, undefined } = factor(terms, sample);
        Self { settings, terms, rows: sample.rows() as f64, triangle, scales, undefined }
    }

    /// The model for the threshold, or the best at each size that any threshold gives.
    pub(super) fn formulas(&self) -> Vec<Expr> {
        let is_usable =
            |term: &usize| self.length(*term).is_normal() && !self.undefined.contains(term);
        let mut usable = Vec::from_iter((0..self.terms.len()).filter(is_usable));
        if let Some(threshold) = self.settings.threshold {
            let alpha = self.settings.alpha.unwrap_or(0.0);
            return vec![self.sum(&self.finished(self.thresholded(usable, alpha, threshold)))];
        }
        if usable.len() > MOST_SWEPT {
            usable = self.triangle.greedy_choice(&usable, MOST_SWEPT.min(self.rows as usize / 2));
        }
        let alphas = self.settings.alpha.map_or(ALPHAS.to_vec(), |alpha| vec![alpha]);
        let sweeps =
            alphas.into_par_iter().flat_map_iter(|alpha| self.sweep(usable.clone(), alpha));
        let mut by_size = BTreeMap::<usize, Selection>::new();
        for selection in sweeps.collect::<Vec<_>>() {
            let size = self.sum(&selection).nodes().len();
            if by_size.get(&size).is_none_or(|known| selection.loss < known.loss) {
                by_size.insert(size, selection);
            }
        }
        let mut lowest = f64::INFINITY;
        by_size.retain(|_, selection| {
            lowest = lowest.min(selection.loss);
            selection.loss == lowest
        });
        by_size.values().map(|selection| self.sum(selection)).collect()
    }

    /// Raises the threshold until no term is left.
    fn sweep(&self, usable: Vec<usize>, alpha: f64) -> Vec<Selection> {
        let (mut selection, mut found) = (self.thresholded(usable, alpha, 0.0), Vec::new());
        loop {
            let mut sizes: Vec<f64> =
                selection.active.iter().map(|&t| self.size(&selection, t)).collect();
            sizes.sort_by(f64::total_cmp);
            let dropped = if sizes.len() > FEW_TERMS { sizes.len() / 10 } else { 0 };
            let Some(threshold) = sizes.get(dropped).filter(|size| size.is_finite()) else {
                found.push(self.finished(selection));
                return found;
            };
            let next = self.thresholded(selection.active.clone(), alpha, threshold.next_up());
            found.push(self.finished(std::mem::replace(&mut selection, next)));
        }
    }

    fn thresholded(&self, mut active: Vec<usize>, alpha: f64, threshold: f64) -> Selection {
        loop {
            let selection = self.solved(active.clone(), alpha);
            // A term that others make redundant gets exactly 0.
            active.retain(|&t| {
                selection.coefficients[t] != 0.0 && self.size(&selection, t) >= threshold
            });
            if active.len() == selection.active.len() {
                return selection;
            }
        }
    }

    fn finished(&self, selection: Selection) -> Selection {
        if self.settings.refit { self.thresholded(selection.active, 0.0, 0.0) } else { selection }
    }

    fn solved(&self, active: Vec<usize>, alpha: f64) -> Selection {
        let mut coefficients = vec![0.0; self.terms.len()];
        let ridge = |term| {
            // A term that was tiny would get a penalty whose square overflows.
            let weight = alpha.sqrt() * self.unit(term);
            weight.min(1e140) / self.length(term)
        };
        let (solution, loss) = self.triangle.part(&active, ridge).solution();
        active.iter().zip(solution).for_each(|(&term, value)| coefficients[term] = value);
        Selection { active, coefficients, loss }
    }

    /// The Euclidean length of a scaled term's column.
    fn length(&self, term: usize) -> f64 {
        self.rows.sqrt() * self.triangle.length(term)
    }

    /// What a coefficient is multiplied by, for the penalty and the threshold.
    fn unit(&self, term: usize) -> f64 {
        let normalise = self.settings.normalise.unwrap_or(self.settings.threshold.is_none());
        if normalise { self.length(term) } else { self.scales[term] }
    }

    fn size(&self, selection: &Selection, term: usize) -> f64 {
        (selection.coefficients[term] * self.unit(term)).abs()
    }

    fn sum(&self, selection: &Selection) -> Expr {
        let terms = selection
            .active
            .iter()
            .map(|&t| scaled(selection.coefficients[t] * self.scales[t], &self.terms[t]));
        terms.reduce(|sum, term| sum + term).map_or(Expr::integer(0), |sum| sum.with_plain_signs())
    }
}

/// `c*a*b` rather than `c*(a*b)`, and `c` rather than `c*1`.
fn scaled(coefficient: f64, term: &Expr) -> Expr {
    let mut first = term.root();
    while term.nodes()[first] == Node::Apply(Op::Binary(Binary::Mul)) {
        first = term.arguments(first)[0];
    }
    match term.subtree(first) {
        one if one == Expr::integer(1) => term.replaced(first, &Expr::parameter(coefficient)),
        factor => term.replaced(first, &(Expr::parameter(coefficient) * factor)),
    }
}
