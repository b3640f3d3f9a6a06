//! Reads a calibration curve backwards.

use super::{Front, IntervalError};
use crate::data::Table;

/// The places within the fitted range at which the curve is compared with a target, less one.
const STRETCHES: usize = 48;
/// And those on either side of it, each twice as far out as the last.
const OUTER: usize = 10;
const BISECTIONS: usize = 45;

/// On each row, two places with a crossing between them.
type Brackets = Vec<Option<[f64; 2]>>;

impl Front {
    /// For each row, the value of one input at which the chosen equation gives the row's target. The
    /// table has the target and the other inputs.
    ///
    /// It is NaN unless there is just one within the fitted range, or else just one near it.
    pub fn solve(&self, input: &str, table: &Table) -> Result<Vec<f64>, IntervalError> {
        let (places, targets) = (self.places(input)?, table.column(self.target())?);
        let is_above = |at: &[f64]| -> Result<Vec<Option<bool>>, IntervalError> {
            let values = self.predict(&table.with_column(input, at))?.into_iter().zip(targets);
            Ok(values.map(|(value, y)| value.partial_cmp(y).map(|order| order.is_gt())).collect())
        };
        let sides = sides(&places, table.rows(), &is_above)?;
        let bracket = |row: usize| {
            let crosses =
                |&k: &usize| sides[k][row].zip(sides[k + 1][row]).is_some_and(|(a, b)| a != b);
            let (inner, outer): (Vec<usize>, Vec<usize>) = (0..places.len() - 1)
                .filter(crosses)
                .partition(|k| (OUTER..OUTER + STRETCHES).contains(k));
            match (&inner[..], &outer[..]) {
                (&[k], _) | ([], &[k]) => Some([places[k], places[k + 1]]),
                _ => None,
            }
        };
        bisected((0..table.rows()).map(bracket).collect(), &is_above)
    }

    /// For each row, the ends of the range around that [solution](Self::solve) in which the target lies
    /// within its [interval](Self::intervals). An end is infinite where the curve is too flat to give one.
    pub fn solution_intervals(
        &self,
        input: &str,
        table: &Table,
        level: f64,
    ) -> Result<Vec<[f64; 2]>, IntervalError> {
        let (places, targets) = (self.places(input)?, table.column(self.target())?);
        let is_within = |at: &[f64]| -> Result<Vec<Option<bool>>, IntervalError> {
            let intervals = self.intervals(&table.with_column(input, at), level)?.into_iter();
            Ok(intervals
                .zip(targets)
                .map(|([low, high], y)| Some(low <= *y && *y <= high))
                .collect())
        };
        let (solutions, sides) =
            (self.solve(input, table)?, sides(&places, table.rows(), &is_within)?);
        let end = |way: f64| {
            let bracket = |(row, &solution): (usize, &f64)| {
                let is_outside =
                    |&k: &usize| (places[k] - solution) * way > 0.0 && sides[k][row] == Some(false);
                let outside = (0..places.len()).filter(is_outside).map(|k| places[k]);
                Some([solution, outside.min_by(|a, b| (way * a).total_cmp(&(way * b)))?])
            };
            let ends = bisected(solutions.iter().enumerate().map(bracket).collect(), &is_within)?;
            let or_none = |(end, solution): (f64, &f64)| {
                if end.is_nan() && !solution.is_nan() { way * f64::INFINITY } else { end }
            };
            Ok::<Vec<f64>, IntervalError>(ends.into_iter().zip(&solutions).map(or_none).collect())
        };
        Ok(end(-1.0)?.into_iter().zip(end(1.0)?).map(<[f64; 2]>::from).collect())
    }

    /// In rising order. An input that was never negative stays so, and has more places near 0.
    fn places(&self, input: &str) -> Result<Vec<f64>, IntervalError> {
        let is_used = self.chosen().equation.columns().contains(input);
        let range = self.fitted_range(input).filter(|_| is_used);
        let [low, high] = range.ok_or_else(|| IntervalError::Unsolvable(input.to_owned()))?;
        let further = |step: usize| (high - low) * 0.5f64.powi((OUTER - step) as i32);
        let below = (1..=OUTER).rev().map(|step| match low - further(step) {
            place if low > 0.0 => place.max(low * 0.5f64.powi(step as i32)),
            _ if low == 0.0 => 0.0,
            place => place,
        });
        let within =
            (0..=STRETCHES).map(|k| low + (high - low) * (k as f64 / STRETCHES as f64).powi(2));
        Ok(below.chain(within).chain((1..=OUTER).map(|step| high + further(step))).collect())
    }
}

type Test<'a> = &'a dyn Fn(&[f64]) -> Result<Vec<Option<bool>>, IntervalError>;

/// The test's result at each place, on each row.
fn sides(places: &[f64], rows: usize, test: Test) -> Result<Vec<Vec<Option<bool>>>, IntervalError> {
    places.iter().map(|&place| test(&vec![place; rows])).collect()
}

/// Where the test changes its result within each bracket, or NaN.
fn bisected(brackets: Brackets, test: Test) -> Result<Vec<f64>, IntervalError> {
    let mut brackets = Vec::from_iter(brackets.into_iter().map(|own| own.unwrap_or([f64::NAN; 2])));
    let middles = |all: &[[f64; 2]]| Vec::from_iter(all.iter().map(|[a, b]| 0.5 * a + 0.5 * b));
    let firsts = test(&Vec::from_iter(brackets.iter().map(|[first, _]| *first)))?;
    for _ in 0..BISECTIONS {
        let middles = middles(&brackets);
        for (row, side) in test(&middles)?.into_iter().enumerate() {
            brackets[row][usize::from(side != firsts[row])] = middles[row];
        }
    }
    Ok(middles(&brackets))
}
