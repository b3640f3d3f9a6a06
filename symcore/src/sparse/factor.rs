//! Reads the rows into a triangle. They are never held as a matrix.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::block::Block;
use crate::block::{any, fill};
use crate::cpu::Evaluator;
use crate::data::Sample;
use crate::expr::Expr;
use crate::linear::{Quadratic, Triangle};

/// The rows are summed in this many runs, so that the result is the same on any number of threads.
const RUNS: usize = 8;

/// A column of a size outside this has a square that overflows, or loses digits.
const SQUARABLE: RangeInclusive<f64> = 1e-130..=1e150;

pub(super) struct Factor {
    /// Of the mean squared error, in the scaled terms.
    pub triangle: Triangle,
    /// The power of two that each term is multiplied by. It is 1 unless the term is huge or tiny.
    pub scales: Vec<f64>,
    /// The terms that have no finite value on some row.
    pub undefined: BTreeSet<usize>,
}

pub(super) fn factor(terms: &[Expr], sample: &Sample) -> Factor {
    let plain = scaled_factor(terms, vec![1.0; terms.len()], sample);
    let is_doubtful =
        |term| plain.undefined.contains(&term) || !SQUARABLE.contains(&plain.triangle.length(term));
    let scale = |term| if is_doubtful(term) { scale(&terms[term], sample) } else { 1.0 };
    let scales = Vec::from_par_iter((0..terms.len()).into_par_iter().map(scale));
    if scales == plain.scales { plain } else { scaled_factor(terms, scales, sample) }
}

/// The power of two that brings a term's largest value near 1, if it has values and they are not 0.
fn scale(term: &Expr, sample: &Sample) -> f64 {
    let (mut evaluator, mut largest) = (Evaluator::new(term, &sample.inputs), 0.0f64);
    for block in 0..sample.target.blocks().len() {
        let values = evaluator.forward(block);
        if any(|row| !values[row].is_finite()) {
            return 1.0;
        }
        largest = values.iter().fold(largest, |largest, value| largest.max(value.abs()));
    }
    if largest.is_normal() { (-largest.log2().floor()).exp2() } else { 1.0 }
}

fn scaled_factor(terms: &[Expr], scales: Vec<f64>, sample: &Sample) -> Factor {
    let add_products = |normal: &mut Quadratic, columns: &mut [Block]| {
        dispatch!(Level::new(), simd => normal.add_rows(simd, columns, &Block::ZERO));
    };
    let zero = || Quadratic::zero(terms.len() + 1);
    let (normal, undefined) = summed(terms, &scales, sample, zero, add_products, Quadratic::add);
    let empty = || Triangle::new(terms.len());
    let reflected = || summed(terms, &scales, sample, empty, Triangle::add_rows, Triangle::add).0;
    // The normal equations take under half the time, where they keep enough digits.
    let triangle = Triangle::from_products(&normal, terms.len()).unwrap_or_else(reflected);
    Factor { triangle, scales, undefined }
}

/// Hands `add_rows` each block of the weighted terms and target, with 0 for an undefined one.
fn summed<T: Send>(
    terms: &[Expr],
    scales: &[f64],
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
                let scale = scales.get(term).copied().unwrap_or(1.0);
                fill(&mut columns[term], |row| roots[row] * (scale * values[row]));
                if any(|row| !(0.0..=*SQUARABLE.end()).contains(&(scale * values[row]).abs())) {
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
