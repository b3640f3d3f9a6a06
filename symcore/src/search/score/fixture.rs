//! Small problems for the unit tests of the search.

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::Scorer;
use crate::data::Dataset;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::loss::{Loss, SquaredError};
use crate::numbers::Rng;
use crate::search::problem::Problem;

const NAMES: [&str; 2] = ["x", "z"];

pub(crate) fn parse(text: &str) -> Expr {
    Expr::parse(text, &NAMES).unwrap()
}

/// With its fitted constants rounded to two digits.
pub(crate) fn text(expr: &Expr) -> String {
    let mut rounded = expr.clone();
    rounded
        .parameters_mut()
        .iter_mut()
        .for_each(|value| *value = crate::numbers::significant(*value, 2));
    rounded.text(&NAMES)
}

/// Rows with `x` from 1 to 5 in order and `z` at random in that range. `measured` makes the target
/// from the row's number, the law's value and a standard Gaussian.
pub(crate) fn rows_of(
    law: &str,
    rows: usize,
    measured: impl Fn(usize, f64, f64) -> f64,
) -> Dataset {
    let (law, mut rng) = (parse(law), Rng::seed_from_u64(1));
    let x = Vec::from_iter((0..rows).map(|row| 1.0 + 4.0 * row as f64 / (rows - 1) as f64));
    let z = Vec::from_iter((0..rows).map(|_| rng.random_range(1.0..5.0)));
    let mut gaussian =
        || (-2.0 * rng.random::<f64>().ln()).sqrt() * (TAU * rng.random::<f64>()).cos();
    let y = Vec::from_iter(
        (0..rows).map(|row| measured(row, law.evaluate(&[x[row], z[row]]), gaussian())),
    );
    Dataset::new(NAMES.into_iter().zip([x, z]), [("y", y)]).unwrap()
}

/// Under the default settings.
pub(crate) fn scorer_of(data: &Dataset) -> Scorer<'static> {
    let (loss, rng): (Arc<dyn Loss>, _) = (Arc::new(SquaredError), &mut Rng::seed_from_u64(0));
    Scorer::new(Problem::new(data, "y", &Grammar::default(), (&loss, true), None, rng).unwrap())
}

/// A law with even noise of this deviation.
pub(crate) fn noisy(law: &str, rows: usize, deviation: f64) -> Scorer<'static> {
    scorer_of(&rows_of(law, rows, |_, y, error| y + deviation * error))
}
