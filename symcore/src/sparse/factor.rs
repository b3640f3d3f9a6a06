//! Reads the rows into a triangle. They are never held as a matrix.

use std::collections::BTreeSet;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::cpu::Evaluator;
use crate::cpu::kernels::{any, fill};
use crate::data::{Block, Sample};
use crate::expr::Expr;
use crate::linear::{Quadratic, Triangle};

/// The rows are summed in this many runs, so that the result is the same on any number of threads.
const RUNS: usize = 8;

/// The triangle of the mean squared error, and the terms that have no finite square on some row.
pub(super) fn factor(terms: &[Expr], sample: &Sample) -> (Triangle, BTreeSet<usize>) {
    let add_products = |normal: &mut Quadratic, columns: &mut [Block]| {
        dispatch!(Level::new(), simd => normal.add_rows(simd, columns, &Block::ZERO));
    };
    let zero = || Quadratic::zero(terms.len() + 1);
    let (normal, undefined) = summed(terms, sample, zero, add_products, Quadratic::add);
    let empty = || Triangle::new(terms.len());
    let reflected = || summed(terms, sample, empty, Triangle::add_rows, Triangle::add).0;
    // The normal equations take under half the time, where they keep enough digits.
    (Triangle::from_products(&normal, terms.len()).unwrap_or_else(reflected), undefined)
}

/// Hands `add_rows` each block of the weighted terms and target, with 0 for an undefined one.
fn summed<T: Send>(
    terms: &[Expr],
    sample: &Sample,
    empty: impl Fn() -> T + Sync,
    add_rows: impl Fn(&mut T, &mut [Block]) + Sync,
    add: impl Fn(&mut T, &T),
) -> (T, BTreeSet<usize>) {
    let blocks = sample.target.blocks().len();
    let run = |run: usize| {
        let mut evaluators =
            Vec::from_iter(terms.iter().map(|term| Evaluator::new(term, &sample.inputs)));
        let (mut sum, mut undefined) = (empty(), BTreeSet::new());
        let mut columns = vec![Block::ZERO; terms.len() + 1];
        for block in run * blocks / RUNS..(run + 1) * blocks / RUNS {
            let roots = &sample.root_weights.blocks()[block];
            let values = evaluators.iter_mut().map(|evaluator| evaluator.forward(block));
            for (term, values) in values.chain([&sample.target.blocks()[block]]).enumerate() {
                fill(&mut columns[term], |row| roots[row] * values[row]);
                if any(|row| !(0.0..=1e150).contains(&values[row].abs())) {
                    undefined.insert(term);
                    columns[term] = Block::ZERO;
                }
            }
            add_rows(&mut sum, &mut columns);
        }
        (sum, undefined)
    };
    let (mut total, mut undefined) = (empty(), BTreeSet::new());
    for (sum, more) in Vec::from_par_iter((0..RUNS).into_par_iter().map(run)) {
        add(&mut total, &sum);
        undefined.extend(more);
    }
    (total, undefined)
}
