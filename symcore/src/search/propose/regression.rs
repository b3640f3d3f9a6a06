//! Finds the best regression: a ridge regression on the [terms](super::effects) that earn their place.
//!
//! Under any loss but squared error it works on the quadratic model at the last fit, and fits again.

use rayon::prelude::*;

use super::effects::{Regressor, terms};
use crate::block::Block;
use crate::cpu::{self, Linearised, Objective};
use crate::expr::Expr;
use crate::linear::{Change, Sweep, blocks};
use crate::loss::Likelihood;
use crate::search::refine::Refiner;
use crate::search::score::{Choice, Effect, Rows, Scored, leaning};

/// The ridges that are tried, as numbers of rows that speak for no effect.
const RIDGES: [f64; 7] = [1e-3, 0.03, 0.3, 1.5, 6.0, 24.0, 100.0];
/// Log-odds and log-rates have a scale of their own. These are the deviations of a coefficient
/// there, of which a larger one would let a few terms learn the rows by heart.
const DEVIATIONS: [f64; 5] = [1.4, 1.0, 0.6, 0.3, 0.1];
/// The times that terms are chosen, and the most steps in which each choice is then fitted.
const PASSES: usize = 2;
const NEWTON_STEPS: usize = 8;
/// The changes whose leverages are looked at in a step.
const TRIED: usize = 4;
/// Steps in a row that may lengthen the description. Inputs that go together often help only jointly.
const PATIENCE: usize = 4;

/// `start` shows where to model the loss. The terms of the `found` formulas are offered too.
pub(super) fn regression(refiner: Refiner, start: &Expr, found: &[&Expr]) -> Option<Scored> {
    let (check, terms) = (&refiner.scorer.check, terms(refiner, found));
    let all = Vec::from_iter(&terms);
    let choice = &Choice::new(refiner.problem(), terms.iter().map(|term| term.effect));
    let (mut expr, mut best) = (start.clone(), None::<Scored>);
    for _ in (0..PASSES).take_while(|_| !refiner.cancel.is_cancelled()) {
        let rows = check.weighed(&expr)?;
        let (ridge, chosen) = Model::new(refiner.on(&rows), &expr, &all)?.best_choice(choice);
        let mut nats = 0.0;
        for _ in 0..if refiner.problem().loss().is_squared_error() { 1 } else { NEWTON_STEPS } {
            (expr, nats) = Model::new(refiner.on(&rows), &expr, &chosen)?.solved(ridge);
        }
        nats += choice.nats(chosen.iter().map(|term| term.effect));
        let rows = check.weighed(&expr)?;
        let scored = refiner.scorer.regression(expr.with_plain_signs(), &rows, nats);
        best = best.into_iter().chain(scored).min_by(|a, b| a.length.total_cmp(&b.length));
    }
    best
}

/// The loss near one formula, as a least-squares problem in some terms.
struct Model<'a, 'b> {
    refiner: Refiner<'a>,
    terms: &'a [&'b Regressor],
    /// Those of the terms, and last that of the constant.
    columns: Vec<Vec<Block>>,
    target: Vec<Block>,
    /// The loss above its floor, less the sum of squares.
    offset: f64,
    ridges: Vec<f64>,
}

impl<'a, 'b> Model<'a, 'b> {
    fn new(refiner: Refiner<'a>, at: &Expr, terms: &'a [&'b Regressor]) -> Option<Self> {
        let (Rows { sample, evidence, .. }, probe) =
            (refiner.rows, Expr::parameter(0.0) + at.clone());
        let Linearised { residual, columns } =
            Objective::new(&probe, sample, refiner.problem().loss())
                .linearise(probe.parameters())?;
        let (residual, scale): (&[f64], &[f64]) =
            (bytemuck::cast_slice(&residual), bytemuck::cast_slice(&columns[0]));
        let column =
            |values: &[f64]| blocks(values.iter().zip(scale).map(|(value, scale)| value * scale));
        let squares = |values: &[f64]| values.iter().map(|own| own * own).sum::<f64>();
        let values = cpu::evaluate(at, &sample.inputs, sample.rows());
        Some(Self {
            columns: terms
                .iter()
                .map(|term| column(&term.standardised))
                .chain([columns[0].clone()])
                .collect(),
            target: blocks(
                values
                    .iter()
                    .zip(scale)
                    .zip(residual)
                    .map(|((value, scale), error)| value * scale + error),
            ),
            offset: evidence.excess(refiner.loss(at)) - squares(residual),
            ridges: match evidence.likelihood {
                Likelihood::Absolute => {
                    DEVIATIONS.map(|own| 0.5 / evidence.rows / own.powi(2)).into()
                }
                _ => RIDGES.map(|rows| rows * squares(scale) / evidence.rows).into(),
            },
            refiner,
            terms,
        })
    }

    /// With only the constant in.
    fn sweep(&self) -> Sweep<'_> {
        let mut sweep = Sweep::new(&self.columns, &self.target);
        sweep.toggle(self.terms.len());
        sweep
    }

    /// The ridge and the terms with the shortest description.
    fn best_choice(&self, choice: &Choice) -> (f64, Vec<&'b Regressor>) {
        let (sweep, ridges) = (self.sweep(), &self.ridges);
        let choices = ridges
            .par_iter()
            .map(|&ridge| (ridge, self.stepwise(sweep.clone().with_ridge(ridge), choice)));
        let best = Vec::from_par_iter(choices).into_iter().min_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let (ridge, (_, mut chosen)) = best.unwrap_or_default();
        chosen.sort_unstable();
        (ridge, chosen.into_iter().map(|term| self.terms[term]).collect())
    }

    /// Takes terms in and out. Gives the best set on the way, with its nats.
    fn stepwise(&self, mut sweep: Sweep, choice: &Choice) -> (f64, Vec<usize>) {
        let (Rows { sample, evidence, .. }, grammar) =
            (self.refiner.rows, &self.refiner.problem().grammar);
        let offered = Vec::from_iter(self.terms.iter().map(|term| term.effect));
        let nats = |sweep: &Sweep, change: Change| {
            let squares = self.offset + sweep.squares() + change.squares;
            evidence.of_regression(Change {
                squares,
                log_determinant: sweep.log_determinant + change.log_determinant,
            })
        };
        let mut best = (nats(&sweep, Change { squares: 0.0, log_determinant: 0.0 }), Vec::new());
        let (mut idle, mut recent) = (0, Vec::new());
        while idle < PATIENCE && !self.refiner.cancel.is_cancelled() {
            let chosen = &sweep.chosen[1..];
            let size: usize = chosen.iter().map(|&term| self.terms[term].size).sum();
            let cost_after = |term: usize, is_in: bool| {
                let after =
                    chosen.iter().filter(move |own| **own != term).chain((!is_in).then_some(&term));
                choice.nats(after.map(|&own| offered[own]))
            };
            // Adding one line costs as much as adding another, and so for bends.
            let mut of_kind: Vec<(Effect, f64)> = Vec::new();
            let mut steps = Vec::new();
            for term in (0..self.terms.len()).filter(|term| !recent.contains(term)) {
                let cost = match of_kind.iter().find(|(kind, _)| *kind == offered[term]) {
                    _ if chosen.contains(&term) => cost_after(term, true),
                    _ if !grammar
                        .admits_size(grammar.typical_size(1) + size + self.terms[term].size) =>
                    {
                        continue;
                    }
                    Some(&(_, cost)) => cost,
                    None => of_kind.push_mut((offered[term], cost_after(term, false))).1,
                };
                steps.extend(
                    Some((cost + nats(&sweep, sweep.change(term)), cost, term))
                        .filter(|own| own.0.is_finite()),
                );
            }
            steps.sort_by(|a, b| a.0.total_cmp(&b.0));
            let with_leverage = |&(_, cost, term): &(f64, f64, usize)| {
                let ((errors, leverages), mut change) =
                    (sweep.rows_after(term), sweep.change(term));
                change.squares += leaning(errors.into_iter().zip(leverages), sample.rows());
                (cost + nats(&sweep, change), term)
            };
            let step =
                steps.iter().take(TRIED).map(with_leverage).min_by(|a, b| a.0.total_cmp(&b.0));
            let Some((length, term)) = step else { break };
            sweep.toggle(term);
            idle += 1;
            if length < best.0 - 1e-6 {
                (best, idle) = ((length, sweep.chosen[1..].to_vec()), 0);
                recent.clear();
            }
            recent.push(term);
        }
        best
    }

    /// The ridge regression on all the terms, and the nats that its coefficients cost.
    fn solved(&self, ridge: f64) -> (Expr, f64) {
        let (mut sweep, count) = (self.sweep().with_ridge(ridge), self.terms.len());
        let Rows { sample, evidence, .. } = self.refiner.rows;
        let mut rise = 0.0;
        for term in 0..count {
            let (errors, leverages) = sweep.rows_after(term);
            rise = leaning(errors.into_iter().zip(leverages), sample.rows());
            sweep.toggle(term);
        }
        let (mut intercept, mut terms, mut penalty) = (sweep.coefficient(count), Vec::new(), 0.0);
        for (place, Regressor { expr, mean, deviation, .. }) in self.terms.iter().enumerate() {
            let (standardised, mut term) = (sweep.coefficient(place), expr.clone());
            term.parameters_mut()[0] = standardised / deviation;
            intercept -= standardised * mean / deviation;
            penalty += ridge * standardised * standardised;
            terms.push(term);
        }
        let squares = self.offset + sweep.squares();
        let whole = Change { squares: squares + rise, log_determinant: sweep.log_determinant };
        let nats = evidence.of_regression(whole)
            - evidence.errors(evidence.excess(evidence.floor + squares - penalty));
        (terms.into_iter().fold(Expr::parameter(intercept), |sum, term| sum + term), nats)
    }
}
