//! The units in which an optimiser moves the constants of an equation.
//!
//! Adam moves every parameter by about its rate, and a constant may be 7e-9 or 3e8. So a parameter
//! is a step from the value that was found, and a step of 1 changes the equation by about its own
//! deviation.

use rand::{RngExt, SeedableRng};

use crate::data::Table;
use crate::equation::Equation;
use crate::numbers::Rng;

const PROBES: usize = 64;
/// A unit is at most this many powers of two from the size of its constant.
const MOST_DOUBLINGS: usize = 200;
/// A change below this share of the deviation may be lost in rounding.
const UNNOTICED: f64 = 1e-9;

/// For each constant, the power of two in which an optimiser should move it. `range` gives that of a column, if it is known.
pub fn tuning_units(equation: &Equation, range: impl Fn(&str) -> Option<[f64; 2]>) -> Vec<f64> {
    let (columns, mut rng) = (equation.columns(), Rng::seed_from_u64(0));
    let column = |&name: &&str| {
        let [low, high] = range(name).unwrap_or([-1.0, 1.0]);
        let inner = (2..PROBES).map(|_| low + (high - low) * rng.random::<f64>());
        (name.to_owned(), Vec::from_iter([low, high].into_iter().chain(inner)))
    };
    let table = Table::new(columns.iter().map(column)).ok().filter(|_| !columns.is_empty());
    let table = table.unwrap_or(Table::without_columns(1));
    let probe = Probe::new(equation, &table);
    let may_grow = columns.iter().all(|name| range(name).is_some());
    (0..equation.expr().parameters().len()).map(|index| probe.unit(index, may_grow)).collect()
}

/// An equation on rows within its ranges.
struct Probe<'a> {
    equation: &'a Equation,
    table: &'a Table,
    values: Vec<f64>,
    deviation: f64,
}

impl<'a> Probe<'a> {
    fn new(equation: &'a Equation, table: &'a Table) -> Self {
        let values = equation.predict(table).unwrap_or_default();
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let mean = finite().sum::<f64>() / finite().count() as f64;
        let deviation =
            finite().map(|own| (own - mean).abs()).sum::<f64>() / finite().count() as f64;
        // A constant equation is measured by its own size.
        let sizes = [deviation - UNNOTICED * mean.abs(), mean.abs()];
        let deviation = sizes.into_iter().find(|own| *own > 0.0).unwrap_or(1.0);
        Self { equation, table, values, deviation }
    }

    /// The mean change when a constant moves this far the worse way, in deviations. It is infinite
    /// if a row loses its value.
    fn change(&self, index: usize, step: f64) -> f64 {
        let change = |step: f64| {
            let mut expr = self.equation.expr().clone();
            expr.parameters_mut()[index] += step;
            let moved = self.equation.with_expr(expr).and_then(|own| own.predict(self.table).ok());
            let pairs = self.values.iter().zip(moved.unwrap_or_default());
            let changes =
                pairs.filter(|(old, _)| old.is_finite()).map(|(old, new)| (new - old).abs());
            (changes.sum::<f64>() / self.values.len() as f64 / self.deviation).min(f64::INFINITY)
        };
        change(step).max(change(-step))
    }

    /// The constant's own size, halved until it is safe, or doubled while the effect keeps up.
    fn unit(&self, index: usize, may_grow: bool) -> f64 {
        let size = self.equation.expr().parameters()[index].abs();
        let first = if size.is_normal() { size.log2().floor().exp2() } else { 1.0 };
        let steps = |factor: f64| {
            let steps = std::iter::successors(Some(first), move |step| Some(step * factor));
            steps.take(MOST_DOUBLINGS).map(|step| (step, self.change(index, step)))
        };
        let Some((mut unit, mut effect)) = steps(0.5).find(|(_, change)| *change <= 1.0) else {
            return first * 0.5f64.powi(MOST_DOUBLINGS as i32);
        };
        if !may_grow || unit < first {
            return unit;
        }
        for (step, change) in steps(2.0).skip(1) {
            if change < UNNOTICED {
                continue;
            }
            if change > 1.0 || change < 1.5 * effect {
                break;
            }
            (unit, effect) = (step, change);
        }
        unit
    }
}
