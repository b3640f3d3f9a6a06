//! The part of the conformance suite that checks screening.

use rand::{RngExt, SeedableRng};

use super::screening::{Columns, Query, screen_checked};
use super::{Backend, Nonconformance};
use crate::numbers::Rng;

/// Not a whole number of vectors or tiles.
const ROWS: usize = 101;
/// Screening is in f32, and a GPU may multiply in less.
const LEAST_TOLERANCE: f64 = 1e-2;

pub(super) fn check(backend: &dyn Backend, tolerance: f64) -> Result<(), Nonconformance> {
    let mut rng = Rng::seed_from_u64(0);
    let [mut bank, directions, probes, residual] = [299, 41, 8, 1].map(|count| {
        let mut columns = Columns::new(ROWS);
        (0..count).for_each(|_| columns.push(&[(); ROWS].map(|()| rng.random_range(-1.0..1.0))));
        columns
    });
    bank.push(&[0.0; ROWS]);
    let queries = [(&probes, 300, 100), (&probes, 7, 1), (&residual, 290, 290)]
        .map(|(probes, columns, run)| Query { directions: &directions, probes, columns, run });
    let all = screen_checked(&*backend.screener(bank.clone())?, &queries)?;
    for (query, hits) in queries.iter().zip(all) {
        for (direction, hits) in directions.values().chunks(ROWS).zip(hits.chunks(query.runs())) {
            let columns = bank.values().chunks(ROWS).take(query.columns);
            let scores = Vec::from_iter(columns.map(|own| score(direction, own, query.probes)));
            let best = |scores: &[f64]| scores.iter().copied().fold(0.0, f64::max);
            let allowed = tolerance.max(LEAST_TOLERANCE) * best(&scores);
            for (run, hit) in scores.chunks(query.run).zip(hits) {
                let (expected, named) = (best(run), scores[hit.column]);
                for (what, found) in [("score", f64::from(hit.score)), ("column's score", named)] {
                    if !(..=allowed).contains(&(found - expected).abs()) {
                        let check = format!("the best {what} in a run of {}", query.run);
                        return Err(Nonconformance::Wrong { check, expected, found });
                    }
                }
            }
        }
    }
    Ok(())
}

fn score(direction: &[f32], column: &[f32], probes: &Columns) -> f64 {
    let square = |probe: &[f32]| {
        let rows = probe.iter().zip(direction).zip(column);
        rows.map(|((z, d), b)| f64::from(z * d * b)).sum::<f64>().powi(2)
    };
    let mut squares = probes.values().chunks(ROWS).map(square);
    let along = squares.next().unwrap_or(0.0);
    along / squares.reduce(|a, b| a + b).map_or(1.0, |sum| sum + f64::from(Query::FLOOR))
}
