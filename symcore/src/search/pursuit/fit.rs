//! Fits a formula to most of the rows.
//!
//! A formula on its way to a law is wild near poles, and has no value where a root or a logarithm
//! is not yet right. So each row's loss is bounded, and a row may leave the formula's domain at that cost.

use super::dictionary::{Dictionary, flat};
use super::goal::Goal;
use super::terms::{plain_terms, price, without_terms};
use crate::block::{BLOCK, Block};
use crate::cancel::Cancel;
use crate::cpu::Evaluator;
use crate::expr::Expr;
use crate::linear::{Quadratic, Solver, Stepwise, blocks};
use crate::statistics::{median, quantile};

/// The most that a row loses. Under fresh weights, none loses over 1.
const WORST_LOSS: f64 = 2.0;
/// Relative errors below this are rounding.
const ROUNDING: f64 = 1e-12;
/// A step that leaves more than this share of the loss is the last.
const SETTLED: f64 = 0.97;
/// The dampings that are tried in turn, where a Gauss–Newton step fails.
const DAMPINGS: [f64; 4] = [1e-6, 1e-4, 1e-2, 1.0];

#[derive(Clone)]
pub(super) struct Fit<'a> {
    pub dictionary: &'a Dictionary,
    pub goal: &'a Goal,
    pub formula: Expr,
    /// What each error is multiplied by.
    weights: Vec<f64>,
    /// The relative error that nine rows in ten stay within.
    pub error: f64,
    pub cancel: &'a Cancel,
}

/// The linear problem of a step, and the parameter behind each of its columns.
pub(super) struct Linear {
    pub problem: Stepwise,
    pub parameters: Vec<usize>,
}

impl<'a> Fit<'a> {
    pub(super) fn new(
        dictionary: &'a Dictionary,
        goal: &'a Goal,
        formula: Expr,
        cancel: &'a Cancel,
    ) -> Self {
        let mut fit = Self { dictionary, goal, formula, weights: Vec::new(), error: 0.0, cancel };
        fit.reweigh();
        fit
    }

    pub(super) fn is_exact(&self) -> bool {
        self.error < 10.0 * ROUNDING
    }

    pub(super) fn is_done(&self) -> bool {
        self.is_exact() || self.cancel.is_cancelled()
    }

    pub(super) fn or_closer(self, other: Self) -> Self {
        if other.error < self.error { other } else { self }
    }

    pub(super) fn errors(&self, formula: &Expr) -> Vec<f64> {
        let values = self.dictionary.values(formula);
        self.goal.values.iter().zip(flat(&values)).map(|(y, f)| y - f).collect()
    }

    /// Cauchy's weights, for a few times the median error.
    fn reweigh(&mut self) {
        let errors = self.errors(&self.formula);
        // A row without a value has an infinite error.
        let size = |(error, scale): (&f64, &f64)| (error * scale).abs().min(f64::INFINITY);
        let sizes = Vec::from_iter(errors.iter().zip(&self.goal.scales).map(size));
        let usual = (self.goal.tolerance * median(sizes.iter().copied())).max(1e3 * ROUNDING);
        let weight = |(&size, scale): (&f64, &f64)| {
            let size = if size.is_finite() { size } else { 2.0 * usual };
            scale / (size * size + usual * usual).sqrt()
        };
        self.weights = sizes.iter().zip(&self.goal.scales).map(weight).collect();
        self.error = quantile(sizes, 0.9);
    }

    fn loss(&self, formula: &Expr) -> f64 {
        let errors = self.errors(formula);
        errors.iter().zip(&self.weights).map(|(e, w)| (e * w).powi(2).min(WORST_LOSS)).sum()
    }

    /// The weighted derivatives of a formula by its parameters, with 0 where it has none.
    fn jacobian(&self, formula: &Expr) -> Vec<Vec<Block>> {
        let mut evaluator = Evaluator::new(formula, &self.dictionary.sample.inputs);
        let mut columns = vec![Vec::new(); formula.parameters().len()];
        for (block, weights) in self.weights.as_chunks::<BLOCK>().0.iter().enumerate() {
            let values = *evaluator.forward(block);
            for (column, slopes) in columns.iter_mut().zip(evaluator.backward(&Block(*weights))) {
                let has_slope = |row: usize| (slopes[row] + values[row]).is_finite();
                column.push(Block(std::array::from_fn(|row| {
                    if has_slope(row) { slopes[row] } else { 0.0 }
                })));
            }
        }
        columns
    }

    /// The weighted derivative by a constant that is added at `site`.
    pub(super) fn adjoint(&self, site: usize) -> Vec<Block> {
        let probe =
            self.formula.replaced(site, &(Expr::parameter(0.0) + self.formula.subtree(site)));
        self.jacobian(&probe).swap_remove(self.formula.parameters_before(site))
    }

    fn residual(&self) -> Vec<Block> {
        blocks(self.errors(&self.formula).iter().zip(&self.weights).map(|(e, w)| e * w))
    }

    pub(super) fn linearised(&self) -> Linear {
        let mut problem = Stepwise::new(self.residual());
        let columns = self.jacobian(&self.formula).into_iter().zip(self.formula.parameters());
        let taken = columns
            .enumerate()
            .filter_map(|(index, (column, &value))| problem.push(column, value).then_some(index));
        Linear { parameters: taken.collect(), problem }
    }

    /// The formula at the solution of its linear problem.
    fn solved(&self, linear: &Linear) -> Expr {
        let mut formula = self.formula.clone();
        for (&index, value) in linear.parameters.iter().zip(linear.problem.coefficients()) {
            formula.parameters_mut()[index] = value;
        }
        formula
    }

    /// The formulas after ever shorter Levenberg–Marquardt steps.
    fn damped(&self) -> impl Iterator<Item = Expr> {
        let (columns, mut solver) = (self.jacobian(&self.formula), Solver::default());
        let (products, all) =
            (Quadratic::new(&columns, &self.residual()), Vec::from_iter(0..columns.len()));
        DAMPINGS.into_iter().map(move |damping| {
            let (mut formula, mut step) = (self.formula.clone(), vec![0.0; all.len()]);
            solver.step(&products, &all, |_| damping, &mut step);
            formula.parameters_mut().iter_mut().zip(step).for_each(|(value, step)| *value += step);
            formula
        })
    }

    /// Takes at most this many steps, with new weights after each.
    pub(super) fn descend(&mut self, steps: usize) {
        for _ in 0..steps {
            let before = self.loss(&self.formula);
            let better =
                |formula: Expr| Some((self.loss(&formula), formula)).filter(|own| own.0 < before);
            let whole = better(self.solved(&self.linearised()));
            let Some((after, formula)) = whole.or_else(|| self.damped().find_map(better)) else {
                break;
            };
            self.formula = formula;
            self.reweigh();
            if after > SETTLED * before {
                break;
            }
        }
    }

    /// What should be added at the site with this adjoint, on each row.
    pub(super) fn wanted(problem: &Stepwise, adjoint: &[Block]) -> Vec<f64> {
        flat(problem.residual())
            .iter()
            .zip(flat(adjoint))
            .map(|(error, slope)| error / slope)
            .collect()
    }

    /// The nats that a fall in the sum of squares is worth, if it ends at `remaining`.
    pub(super) fn nats(&self, fall: f64, remaining: f64) -> f64 {
        let rows = self.dictionary.rows() as f64;
        0.5 * rows * (fall / (remaining + 1e-7 * rows)).ln_1p()
    }

    /// Drops terms that gain less than this multiple of their price, and the least useful of any
    /// beyond `most`.
    pub(super) fn prune(&mut self, multiple: f64, most: usize) {
        let (mut linear, mut dropped) = (self.linearised(), Vec::new());
        let mut terms = vec![None; self.formula.parameters().len()];
        for term in plain_terms(&self.formula) {
            terms[term.parameter] = Some((term.site, multiple * price(&term.bare)));
        }
        while linear.parameters.len() > 1 {
            let remaining = linear.problem.remaining();
            let rises = linear.problem.rises().into_iter().zip(&linear.parameters).enumerate();
            let worths = rises.filter_map(|(place, (rise, &index))| {
                terms[index].map(|(site, price)| (self.nats(rise, remaining) - price, place, site))
            });
            let Some((worth, place, site)) = worths.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            if worth > 0.0 && linear.parameters.len() <= most {
                break;
            }
            linear.problem.remove(place);
            linear.parameters.remove(place);
            dropped.push(site);
        }
        if !dropped.is_empty() {
            // Far from a minimum, the linear problem may promise what no nearby formula keeps.
            let [moved, held] = [self.solved(&linear), self.formula.clone()]
                .map(|own| without_terms(&own, dropped.clone()));
            self.formula = if self.loss(&moved) <= self.loss(&held) { moved } else { held };
            self.reweigh();
        }
    }
}
