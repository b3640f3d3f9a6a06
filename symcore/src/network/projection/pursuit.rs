//! Finds the directions along which a block bends, by projection pursuit (Friedman and Stuetzle).
//!
//! The outputs are a linear map of the inputs, plus [terms](Term) that are added one at a time and
//! then fitted again in turn. Each term's curves become the target of one equation.

use super::fit::{Fit, Found};
use super::readout::{LEAST_GAIN, low_rank};
use super::starts::Starts;
use super::term::{Component, Inputs};
use super::whitening::Whitening;
use crate::network::budget::Budget;
use crate::network::classes;
use crate::network::matrix::{Matrix, Vector, centred, moments, shifted};
use crate::network::recording::Recording;

/// The curves may have this share of the error that is allowed. The rest is for their equations.
const CURVES_SHARE: f64 = 0.7;
/// It stops after this many directions in a row that do not pay.
const PATIENCE: usize = 8;
/// Steps for each rival start of a term, for the best of them, and for each term in a sweep.
const STEPS: [usize; 3] = [3, 12, 3];
const MOST_SWEEPS: usize = 8;
const LEAST_SWEEP_GAIN: f64 = 0.02;

/// The sizes of a block's projections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranks {
    /// The directions in.
    pub inputs: usize,
    /// The equations, each with its direction out.
    pub outputs: usize,
    /// The rank of the linear bypass. With 0 there is none.
    pub bypass: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub fidelity: f64,
    /// At most.
    pub ranks: Ranks,
}

struct Pursuit {
    x: Inputs,
    fit: Fit,
    /// What the fit leaves of the centred outputs.
    residual: Matrix,
    /// The same two for rows that are not fitted, which tell a real gain from a chance one.
    judging_x: Matrix,
    judging_residual: Matrix,
    ranks: Ranks,
}

/// Adds directions, at least one, for as long as they pay on the rows of `judging`.
pub(super) fn pursue(
    fitting: &Recording,
    judging: &Recording,
    goal: Goal,
    budget: &Budget,
) -> Found {
    let (inputs, targets, expected) =
        (fitting.searched_inputs(), fitting.targets(), judging.targets());
    let Whitening { map, rows, variances } = Whitening::new(&inputs);
    let neurons = moments(&rows, &inputs) * &*fitting.neurons;
    let mut pursuit = Pursuit {
        fit: Fit { linear: Matrix::zeros(rows.ncols(), targets.ncols()), terms: Vec::new() },
        x: Inputs::new(rows, &variances),
        residual: centred(&targets),
        judging_x: map.apply(&judging.searched_inputs()),
        judging_residual: shifted(expected.clone(), &-targets.row_mean()),
        ranks: goal.ranks,
    };
    drop((inputs, targets));
    let [total, judging_total] = [&pursuit.residual, &pursuit.judging_residual]
        .map(|own| own.norm_squared().max(f64::MIN_POSITIVE));
    let missed = |own: &Pursuit| match judging.logits {
        Some(_) => classes::distance(&(&expected - &own.judging_residual), &expected),
        None => own.judging_residual.norm_squared() / judging_total,
    };

    pursuit.fit_linear();
    let mut starts = Starts::new(&pursuit.x, &pursuit.residual, neurons, budget.seed());
    let (mut best, mut least, mut paid, mut swept) = (pursuit.fit.clone(), f64::MAX, 0, 0);
    for count in 1..=goal.ranks.inputs {
        pursuit.add_direction(&mut starts);
        if 4 * count >= 5 * swept || count == goal.ranks.inputs {
            pursuit.backfit(budget);
            starts.review(&pursuit.residual);
            swept = count;
        }
        let now = missed(&pursuit);
        if paid == 0 || now < least * (1.0 - LEAST_GAIN * (count - paid) as f64) {
            (best, least, paid) = (pursuit.fit.clone(), now, count);
        }
        if least <= CURVES_SHARE * (1.0 - goal.fidelity)
            || count - paid == PATIENCE
            || budget.is_due()
        {
            break;
        }
    }
    let variance = total / pursuit.residual.nrows() as f64;
    Found { inputs: map, fit: best, variance, error: pursuit.residual.norm_squared() / total }
}

impl Pursuit {
    fn fit_linear(&mut self) {
        if self.ranks.bypass > 0 {
            let mut linear = &self.fit.linear + moments(&self.x.rows, &self.residual);
            if self.ranks.bypass < linear.nrows().min(linear.ncols()) {
                let (left, right) = low_rank(&linear, |_| self.ranks.bypass);
                linear = left * right;
            }
            let change = &linear - &self.fit.linear;
            self.residual.gemm(-1.0, &self.x.rows, &change, 1.0);
            self.judging_residual.gemm(-1.0, &self.judging_x, &change, 1.0);
            self.fit.linear = linear;
        }
    }

    /// Fits every term again and then the linear map, for as long as that pays.
    fn backfit(&mut self, budget: &Budget) {
        for _ in 0..MOST_SWEEPS {
            let before = self.residual.norm_squared();
            for _ in (0..self.fit.terms.len()).take_while(|_| !budget.is_due()) {
                let mut term = self.take(0);
                term.improve(&self.x, &self.residual, STEPS[2]);
                self.put(term);
            }
            self.fit_linear();
            if self.residual.norm_squared() >= (1.0 - LEAST_SWEEP_GAIN) * before {
                break;
            }
        }
    }

    /// Adds a term, or if there is no room, a ridge to the one along which most is left.
    fn add_direction(&mut self, starts: &mut Starts) {
        let left = |term: &Component| (&self.residual * &term.output).norm_squared();
        let host = (self.fit.terms.len() == self.ranks.outputs)
            .then(|| Vector::from_vec(self.fit.terms.iter().map(left).collect()).imax());
        let host = host.map(|place| self.take(place));
        let judge = |term: &mut Component| {
            term.improve(&self.x, &self.residual, STEPS[0]);
            let values = term.values(&self.judging_x);
            2.0 * values.dot(&(&self.judging_residual * &term.output)) - values.norm_squared()
        };
        let mut best = starts.best((&self.x, &self.residual, &self.fit.linear), host, judge);
        best.improve(&self.x, &self.residual, STEPS[1]);
        starts.note(&best);
        self.put(best);
    }

    fn take(&mut self, place: usize) -> Component {
        let term = self.fit.terms.remove(place);
        self.add_to_residuals(&term, 1.0);
        term
    }

    fn put(&mut self, term: Component) {
        self.add_to_residuals(&term, -1.0);
        self.fit.terms.push(term);
    }

    fn add_to_residuals(&mut self, term: &Component, sign: f64) {
        self.residual.ger(sign, &term.fitted(self.x.rows.nrows()), &term.output, 1.0);
        self.judging_residual.ger(sign, &term.values(&self.judging_x), &term.output, 1.0);
    }
}
