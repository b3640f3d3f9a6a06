//! Livermore2's laws, from the suite `hard`, which is built in.

use rand::{RngExt, SeedableRng};
use symdistill::{Dataset, Expr, Rng};

use crate::Fallible;

const SUITE: &str = include_str!("../suites/hard.tsv");
const ROWS: usize = 1000;

/// Rows of one law in this many, without noise.
pub fn laws(every: usize) -> Fallible<Vec<Dataset>> {
    let lines = SUITE.lines().filter(|line| line.starts_with("livermore2"));
    lines.step_by(every).map(rows).collect()
}

/// Only rows on which the law has a value are kept.
fn rows(line: &str) -> Fallible<Dataset> {
    let [_, law, inputs] = line.split('\t').collect::<Vec<_>>()[..] else {
        return Err(line.into());
    };
    let (mut names, mut ranges) = (Vec::new(), Vec::new());
    for input in inputs.split(' ') {
        let [name, low, high] = input.split(':').collect::<Vec<_>>()[..] else {
            return Err(input.into());
        };
        names.push(name);
        ranges.push(low.parse::<f64>()?..high.parse()?);
    }
    let (law, mut rng) = (Expr::parse(law, &names)?, Rng::seed_from_u64(0));
    let drawn = (0..8 * ROWS)
        .map(|_| Vec::from_iter(ranges.iter().map(|own| rng.random_range(own.clone()))));
    let rows = Vec::from_iter(drawn.filter(|row| law.evaluate(row).abs() < 1e150).take(ROWS));
    let column = |place: usize| Vec::from_iter(rows.iter().map(|row| row[place]));
    let target = Vec::from_iter(rows.iter().map(|row| law.evaluate(row)));
    Ok(Dataset::new(names.into_iter().zip((0..).map(column)), [("y", target)])?)
}
