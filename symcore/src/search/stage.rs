//! The few rows that the islands work on for a while.

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::problem::{Problem, Rows, relative};
use super::sampling;
use crate::Rng;
use crate::cpu::log_of_size;
use crate::data::Column;
use crate::solve::bank::Bank;

/// How an island weighs its errors.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Lens {
    /// As the user asked.
    Plain,
    /// Relative to the target, which shows the form of a law that spans decades.
    Relative,
}

/// The logarithm of an input's size, less its mean.
pub(super) struct Logarithm {
    pub input: usize,
    pub mean: f64,
    pub values: Column,
}

/// All that is needed to make a stage again.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    rows: usize,
    /// Errors in targets below this are not magnified.
    small: f64,
    /// Inputs that are known to matter.
    favoured: Vec<usize>,
    seed: u64,
}

impl Plan {
    pub(super) fn new(rows: usize, small: f64, favoured: Vec<usize>, rng: &mut Rng) -> Self {
        Self { rows, small, favoured, seed: rng.random() }
    }
}

pub(super) struct Stage {
    plain: Rows,
    relative: Rows,
    pub bank: Bank,
    /// For each input that varies and is never 0.
    pub logarithms: Vec<Logarithm>,
}

impl Stage {
    pub(super) fn new(problem: &Problem, plan: &Plan) -> Self {
        let &Plan { rows, small, ref favoured, seed } = plan;
        let rng = &mut Rng::seed_from_u64(seed);
        let sample = sampling::few(&problem.check.sample, rows, rng);
        let logarithm = |&input: &usize| {
            let column = &sample.inputs[input];
            let blocks: Vec<_> = column.blocks().iter().map(log_of_size).collect::<Option<_>>()?;
            let logs = &bytemuck::cast_slice::<_, f64>(&blocks)[..column.len()];
            let mean = logs.iter().sum::<f64>() / logs.len() as f64;
            let centred: Vec<f64> = logs.iter().map(|log| log - mean).collect();
            let varies = centred.iter().any(|log| log.abs() > 1e-9);
            varies.then(|| Logarithm { input, mean, values: Column::new(&centred) })
        };
        Self {
            logarithms: problem.usable.iter().filter_map(logarithm).collect(),
            bank: Bank::new(
                &problem.context(&problem.settings.grammar, &sample, &Bank::default()),
                favoured,
                rng,
            ),
            relative: problem.rows(relative(problem.settings, &sample, small)),
            plain: problem.rows(sample),
        }
    }

    pub(super) fn rows(&self, lens: Lens) -> &Rows {
        match lens {
            Lens::Plain => &self.plain,
            Lens::Relative => &self.relative,
        }
    }
}
