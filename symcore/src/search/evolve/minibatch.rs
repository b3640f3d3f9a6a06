//! The few rows that the islands work on for a while.

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::numbers::Rng;
use crate::search::problem::{Problem, few_rows};
use crate::search::propose::{Bank, Logarithm, Space};
use crate::search::score::Rows;

/// How an island weighs its errors.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Residuals {
    /// As the user asked.
    Plain,
    /// Relative to the target, which shows the form of a law that spans decades.
    Relative,
}

/// All that is needed to make a minibatch again.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Draw {
    rows: usize,
    /// Errors in targets below this are not magnified.
    small: f64,
    /// Inputs that are known to matter.
    favoured: Vec<usize>,
    seed: u64,
}

impl Draw {
    pub(crate) fn new(rows: usize, small: f64, favoured: Vec<usize>, rng: &mut Rng) -> Self {
        Self { rows, small, favoured, seed: rng.random() }
    }
}

pub(crate) struct Minibatch {
    plain: Rows,
    relative: Rows,
    pub bank: Bank,
    /// For each input that varies and is never 0.
    pub logarithms: Vec<Logarithm>,
}

impl Minibatch {
    pub(crate) fn new(problem: &Problem, draw: &Draw) -> Self {
        let &Draw { rows, small, ref favoured, seed } = draw;
        let rng = &mut Rng::seed_from_u64(seed);
        let sample = few_rows(&problem.check, rows, rng);
        let space = Space::new(problem, problem.grammar, &sample);
        Self {
            logarithms: problem.usable.iter().filter_map(|&input| space.logarithm(input)).collect(),
            bank: Bank::new(&space, favoured, rng),
            relative: Rows::new(problem, problem.relative(&sample, small)),
            plain: Rows::new(problem, sample),
        }
    }

    pub(crate) fn rows(&self, residuals: Residuals) -> &Rows {
        match residuals {
            Residuals::Plain => &self.plain,
            Residuals::Relative => &self.relative,
        }
    }
}
