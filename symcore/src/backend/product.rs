//! The default screener: a matrix product on the CPU.

use rayon::prelude::*;

use super::BackendError;
use super::screening::{Columns, Hit, Query, Screener};

/// The columns of the bank, and the products of a direction and a probe, in one matrix product.
/// Its result then stays in cache.
const TILE: usize = 256;

/// Holds the bank in tiles, each row by row, which is how the product reads it fastest.
pub(super) struct MatrixProduct {
    rows: usize,
    tiles: Vec<Vec<f32>>,
}

impl Screener for MatrixProduct {
    fn screen(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>, BackendError> {
        Ok(queries.par_iter().map(|query| self.hits(query)).collect())
    }
}

impl MatrixProduct {
    pub(super) fn new(bank: &Columns) -> Self {
        let rows = bank.rows();
        Self {
            rows,
            tiles: bank.values().chunks(TILE * rows).map(|own| by_rows(own, rows)).collect(),
        }
    }

    fn hits(&self, query: &Query) -> Vec<Hit> {
        let (rows, probes, runs) = (self.rows, query.probes.count(), query.runs());
        let first = |run: usize| Hit { column: run * query.run, score: 0.0 };
        let mut hits = Vec::from_iter((0..runs).map(first)).repeat(query.directions.count());
        let (together, probe_rows) = (TILE.div_ceil(probes), by_rows(query.probes.values(), rows));
        let (mut left, mut products) = (Vec::new(), Vec::new());
        let groups = query.directions.values().chunks(together * rows);
        for (directions, hits) in groups.zip(hits.chunks_mut(together * runs)) {
            left.clear();
            for (row, probes) in probe_rows.chunks(probes).enumerate() {
                for direction in directions[row..].iter().step_by(rows) {
                    left.extend(probes.iter().map(|probe| direction * probe));
                }
            }
            for (from, tile) in (0..query.columns).step_by(TILE).zip(&self.tiles) {
                let width = (tile.len() / rows).min(query.columns - from);
                multiply([&left, tile], rows, width, &mut products);
                for (products, hits) in products.chunks(probes * width).zip(hits.chunks_mut(runs)) {
                    keep_best(&scores(products, width)[..width], from, query.run, hits);
                }
            }
        }
        hits
    }
}

fn by_rows(columns: &[f32], rows: usize) -> Vec<f32> {
    let mut values = Vec::with_capacity(columns.len());
    (0..rows).for_each(|row| values.extend(columns[row..].iter().step_by(rows)));
    values
}

/// From the products of one direction with each probe.
fn scores(products: &[f32], width: usize) -> [f32; TILE] {
    let (along, others) = products.split_at(width);
    let mut scores = [if others.is_empty() { 1.0 } else { Query::FLOOR }; TILE];
    for probe in others.chunks(width) {
        scores.iter_mut().zip(probe).for_each(|(sum, own)| *sum += own * own);
    }
    scores.iter_mut().zip(along).for_each(|(score, own)| *score = own * own / *score);
    scores
}

/// `scores` are those of the columns from `from` on.
fn keep_best(mut scores: &[f32], mut from: usize, run: usize, hits: &mut [Hit]) {
    while !scores.is_empty() {
        let (own, rest) = scores.split_at((run - from % run).min(scores.len()));
        let hit = &mut hits[from / run];
        for (column, &score) in (from..).zip(own) {
            if score > hit.score {
                *hit = Hit { column, score };
            }
        }
        (scores, from) = (rest, from + own.len());
    }
}

/// Aᵀ times the first `width` columns of B. All three matrices are stored row by row.
#[allow(unsafe_code, reason = "matrixmultiply takes pointers")]
fn multiply([a, b]: [&[f32]; 2], rows: usize, width: usize, out: &mut Vec<f32>) {
    let (m, n) = (a.len() / rows, width.min(b.len() / rows));
    out.resize(m * n, 0.0);
    let [a_row, b_row, out_row] = [m, b.len() / rows, n].map(|stride| stride as isize);
    let (a, b, out) = (a.as_ptr(), b.as_ptr(), out.as_mut_ptr());
    // SAFETY: each stride is the length of its slice over its rows, and no more than that is read
    // from a row. `out` has m·n values, and overlaps neither of the others, being borrowed mutably.
    unsafe {
        matrixmultiply::sgemm(m, rows, n, 1.0, a, 1, a_row, b, b_row, 1, 0.0, out, out_row, 1);
    }
}
