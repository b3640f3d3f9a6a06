//! Thresholds the terms. The rows are read once, into the normal equations, and never held as a
//! matrix.

use std::collections::BTreeMap;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::SparseRegression;
use crate::cpu::kernels::fill;
use crate::cpu::{self, Evaluator};
use crate::data::{Block, Column};
use crate::linear::{Quadratic, Solver};
use crate::{Binary, Expr, Op, Sample};

/// The penalties that a sweep tries. A little of one keeps nearly collinear terms from blowing up.
const ALPHAS: [f64; 3] = [0.0, 1e-6, 1e-3];
/// The rows are summed in this many runs, so that the result is the same on any number of threads.
const RUNS: usize = 8;
/// Above this many terms, a sweep drops a tenth of them at a time.
const FEW_TERMS: usize = 40;
/// A fit that leaves less than this share of the target's squares is limited by rounding.
const NEARLY_EXACT: f64 = 1e-8;

pub(super) struct Selector<'a> {
    settings: &'a SparseRegression,
    terms: &'a [Expr],
    sample: &'a Sample,
    /// Of the mean squared error. The penalty is on the sum.
    normal: Quadratic,
    squares: f64,
}

/// Some of the terms, and a coefficient for each of all.
struct Selection {
    active: Vec<usize>,
    coefficients: Vec<f64>,
    loss: f64,
}

impl<'a> Selector<'a> {
    pub(super) fn new(
        settings: &'a SparseRegression,
        terms: &'a [Expr],
        sample: &'a Sample,
    ) -> Self {
        let normal = normal_equations(&Vec::from_iter(terms), sample, &sample.target);
        Self { settings, terms, sample, normal, squares: sample.mean(|y| y * y) }
    }

    pub(super) fn undefined(&self) -> Vec<usize> {
        (0..self.terms.len())
            .filter(|&term| !self.normal.curvature(term, term).is_finite())
            .collect()
    }

    /// The model for the threshold, or the best at each size that any threshold gives.
    pub(super) fn formulas(&self) -> Vec<Expr> {
        let usable = (0..self.terms.len()).filter(|&t| self.normal.curvature(t, t).is_normal());
        let usable: Vec<usize> = usable.collect();
        if let Some(threshold) = self.settings.threshold {
            let alpha = self.settings.alpha.unwrap_or(0.0);
            return vec![self.formula(self.finished(self.thresholded(usable, alpha, threshold)))];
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
        // Near 0 these losses are mostly rounding, so there they rule nothing out.
        by_size.retain(|_, selection| {
            lowest = lowest.min(selection.loss);
            selection.loss == lowest
                || (self.is_nearly_exact(selection) && selection.active.len() <= FEW_TERMS)
        });
        by_size.into_par_iter().map(|(_, selection)| self.formula(selection)).collect()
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
        let damping = |term| alpha * (self.unit(term) / self.length(term)).powi(2);
        let fall = Solver::default().step(&self.normal, &active, damping, &mut coefficients);
        Selection { active, coefficients, loss: self.squares - fall }
    }

    /// The Euclidean length of a term's column.
    fn length(&self, term: usize) -> f64 {
        (self.sample.rows() as f64 * self.normal.curvature(term, term)).sqrt()
    }

    /// What a coefficient is multiplied by, for the penalty and the threshold.
    fn unit(&self, term: usize) -> f64 {
        let normalise = self.settings.normalise.unwrap_or(self.settings.threshold.is_none());
        if normalise { self.length(term) } else { 1.0 }
    }

    fn size(&self, selection: &Selection, term: usize) -> f64 {
        (selection.coefficients[term] * self.unit(term)).abs()
    }

    fn is_nearly_exact(&self, selection: &Selection) -> bool {
        selection.loss < NEARLY_EXACT * self.squares
    }

    /// Normal equations lose digits, and a second solve on the errors gets them back.
    fn formula(&self, mut selection: Selection) -> Expr {
        if self.settings.refit && self.is_nearly_exact(&selection) && !selection.active.is_empty() {
            let values =
                cpu::evaluate(&self.sum(&selection), &self.sample.inputs, self.sample.rows());
            let errors: Vec<f64> =
                self.sample.target().iter().zip(values).map(|(y, v)| y - v).collect();
            let terms: Vec<&Expr> =
                selection.active.iter().map(|&term| &self.terms[term]).collect();
            let (all, mut steps) = (Vec::from_iter(0..terms.len()), vec![0.0; terms.len()]);
            let normal = normal_equations(&terms, self.sample, &Column::new(&errors));
            Solver::default().step(&normal, &all, |_| 0.0, &mut steps);
            selection
                .active
                .iter()
                .zip(steps)
                .for_each(|(&t, step)| selection.coefficients[t] += step);
        }
        self.sum(&selection)
    }

    fn sum(&self, selection: &Selection) -> Expr {
        let terms =
            selection.active.iter().map(|&t| scaled(selection.coefficients[t], &self.terms[t]));
        terms.reduce(|sum, term| sum + term).map_or(Expr::integer(0), |sum| sum.with_plain_signs())
    }
}

/// `c*a*b` rather than `c*(a*b)`, and `c` rather than `c*1`.
fn scaled(coefficient: f64, term: &Expr) -> Expr {
    let mut first = term.root();
    while term.nodes()[first] == crate::expr::Node::Apply(Op::Binary(Binary::Mul)) {
        first = term.arguments(first)[0];
    }
    match term.subtree(first) {
        one if one == Expr::integer(1) => term.replaced(first, &Expr::parameter(coefficient)),
        factor => term.replaced(first, &(Expr::parameter(coefficient) * factor)),
    }
}

fn normal_equations(terms: &[&Expr], sample: &Sample, target: &Column) -> Quadratic {
    let (blocks, level) = (target.blocks().len(), Level::new());
    let empty = || {
        let mut normal = Quadratic::default();
        normal.reset(terms.len());
        normal
    };
    let run = |run: usize| {
        let mut evaluators: Vec<_> =
            terms.iter().map(|term| Evaluator::new(term, &sample.inputs)).collect();
        let (mut normal, mut columns, mut weighted) =
            (empty(), vec![Block::ZERO; terms.len()], Block::ZERO);
        for block in run * blocks / RUNS..(run + 1) * blocks / RUNS {
            let roots = &sample.root_weights.blocks()[block];
            for (column, evaluator) in columns.iter_mut().zip(&mut evaluators) {
                let values = evaluator.forward(block);
                fill(column, |row| roots[row] * values[row]);
            }
            fill(&mut weighted, |row| roots[row] * target.blocks()[block][row]);
            dispatch!(level, simd => normal.add_rows(simd, &columns, &weighted));
        }
        normal
    };
    let mut total = empty();
    (0..RUNS).into_par_iter().map(run).collect::<Vec<_>>().iter().for_each(|part| total.add(part));
    total
}
