//! What candidates are made of, and the rows that they are tried on.

use rand::RngExt;

use crate::algebra::Algebra;
use crate::block::BLOCK;
use crate::cpu::{self, log_of_size};
use crate::data::{Column, Sample};
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::search::problem::Problem;

/// Sizes at which a quantity may well need no constant before it.
pub(crate) const NEAR_ONE: std::ops::Range<f64> = 0.03..30.0;

/// The logarithm of an input's size, less its mean.
pub(crate) struct Logarithm {
    pub input: usize,
    pub mean: f64,
    pub values: Column,
}

#[derive(Clone, Copy)]
pub(crate) struct Space<'a> {
    pub algebra: Algebra<'a>,
    pub sample: &'a Sample,
    /// Never empty.
    pub inputs: &'a [usize],
}

impl<'a> Space<'a> {
    pub(crate) fn new(problem: &'a Problem, grammar: &'a Grammar, sample: &'a Sample) -> Self {
        Self { algebra: Algebra { grammar, ..problem.algebra() }, sample, inputs: &problem.usable }
    }

    pub(crate) fn grammar(&self) -> &'a Grammar {
        self.algebra.grammar
    }

    /// Unless the input never varies, or is 0 on some row.
    pub(crate) fn logarithm(&self, input: usize) -> Option<Logarithm> {
        let column = &self.sample.inputs[input];
        let blocks: Vec<_> = column.blocks().iter().map(log_of_size).collect::<Option<_>>()?;
        let logs = &bytemuck::cast_slice::<_, f64>(&blocks)[..column.len()];
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        let centred: Vec<f64> = logs.iter().map(|log| log - mean).collect();
        let varies = centred.iter().any(|log| log.abs() > 1e-9);
        varies.then(|| Logarithm { input, mean, values: Column::new(&centred) })
    }

    pub(crate) fn random_input(&self, rng: &mut Rng) -> Expr {
        Expr::input(self.inputs[rng.random_range(0..self.inputs.len())])
    }

    pub(crate) fn values(&self, expr: &Expr) -> Vec<f64> {
        cpu::evaluate(expr, &self.sample.inputs, self.sample.rows())
    }

    /// The root mean square of an expression over a few rows, if it is finite and not 0.
    pub(crate) fn magnitude(&self, expr: &Expr) -> Option<f64> {
        let rows = self.sample.rows().min(BLOCK);
        let values = cpu::evaluate(expr, &self.sample.inputs, rows);
        let squares: f64 = values.iter().map(|value| value * value).sum();
        Some((squares / rows as f64).sqrt()).filter(|magnitude| magnitude.is_normal())
    }
}
