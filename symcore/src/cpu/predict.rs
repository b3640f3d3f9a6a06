//! The values of an expression on many rows, and their standard errors.
//!
//! A constant by group is computed once for each level and then looked up, so a row costs the same
//! however many groups there are.

use std::sync::Arc;

use super::evaluator::Evaluator;
use crate::block::{BLOCK, Block};
use crate::data::{Codes, Column, UNKNOWN};
use crate::expr::{Excerpt, Expr, Node, Outline};

/// The expression's value on each of `rows` rows.
pub(crate) fn evaluate(expr: &Expr, inputs: &[Column], rows: usize) -> Vec<f64> {
    if let Some((Outline { rest, .. }, _, inputs)) = looked_up(expr, inputs) {
        return directly(&rest.expr, &inputs, rows);
    }
    directly(expr, inputs, rows)
}

fn directly(expr: &Expr, inputs: &[Column], rows: usize) -> Vec<f64> {
    let mut evaluator = Evaluator::new(expr, inputs);
    let mut values = Vec::with_capacity(rows.next_multiple_of(BLOCK));
    for block in 0..rows.div_ceil(BLOCK) {
        values.extend_from_slice(&evaluator.forward(block)[..]);
    }
    values.truncate(rows);
    values
}

/// The value on each row and its standard error, `|Jᵢ·root|`, for the covariance `root·rootᵀ` of the
/// parameters.
pub(crate) fn with_standard_errors(
    expr: &Expr,
    root: &[Vec<f64>],
    inputs: &[Column],
    rows: usize,
) -> Vec<(f64, f64)> {
    let mut all = Vec::with_capacity(rows);
    let mut keep = |value: f64, spread: &[f64]| {
        all.push((value, spread.iter().map(|entry| entry * entry).sum::<f64>().sqrt()));
    };
    let Some((Outline { rest, look_ups }, levels, extended)) = looked_up(expr, inputs) else {
        propagate(expr, (inputs, rows), |parameter, _| &root[parameter], &mut keep);
        return all;
    };
    let by_level = |(Excerpt { expr, parameters }, levels): (&Excerpt, &Levels)| {
        let mut roots = Vec::new();
        let root = |parameter: usize, _| &root[parameters[parameter]][..];
        propagate(expr, (&levels.inputs, levels.count), root, |_, spread| {
            roots.push(spread.to_vec())
        });
        roots
    };
    let roots = Vec::from_iter(look_ups.iter().zip(&levels).map(by_level));

    // A parameter of 0 beside each look-up gets the slope by that.
    let (mut sources, mut places) = (Vec::new(), rest.parameters.iter());
    let varied = rest.expr.with_leaves(|leaf| match *leaf {
        Node::Input(input) if input >= inputs.len() => {
            sources.push(Err(input - inputs.len()));
            Some(Expr::input(input) + Expr::parameter(0.0))
        }
        Node::Parameter(_) => {
            sources.extend(places.next().map(Ok));
            None
        }
        _ => None,
    });
    let root = |parameter: usize, row: usize| match sources[parameter] {
        Ok(&place) => &root[place][..],
        Err(look_up) => &roots[look_up][levels[look_up].place(row)],
    };
    propagate(&varied, (&extended, rows), root, &mut keep);
    all
}

/// Hands `visit` the value and `Σ ∂f/∂p·root(p, row)` of each row.
fn propagate<'a>(
    expr: &Expr,
    (inputs, rows): (&[Column], usize),
    root: impl Fn(usize, usize) -> &'a [f64],
    mut visit: impl FnMut(f64, &[f64]),
) {
    let (mut evaluator, mut spread) = (Evaluator::new(expr, inputs), Vec::new());
    for block in 0..rows.div_ceil(BLOCK) {
        let values = *evaluator.forward(block);
        let slopes = evaluator.backward(&Block([1.0; BLOCK]));
        for (lane, row) in (block * BLOCK..rows).take(BLOCK).enumerate() {
            spread.clear();
            // At the edge of a domain there is a value but no slope.
            let slopes = slopes.iter().map(|slope| slope[lane]).take(expr.parameters().len());
            for (parameter, slope) in slopes.enumerate().filter(|(_, slope)| slope.is_finite()) {
                let entries = root(parameter, row);
                spread.resize(spread.len().max(entries.len()), 0.0);
                spread.iter_mut().zip(entries).for_each(|(sum, entry)| *sum += slope * entry);
            }
            visit(values[lane], &spread);
        }
    }
}

/// A table with a row for each level that a look-up reads, then one for any other level, and one for
/// an unknown label.
struct Levels {
    inputs: Vec<Column>,
    count: usize,
    /// Of the real rows.
    codes: Codes,
}

impl Levels {
    fn new(look_up: &Expr, inputs: &[Column]) -> Option<Self> {
        let used = look_up.inputs();
        let highest = used.iter().filter_map(|&input| Some(inputs[input].level()?.1)).max()?;
        let all = &(0..=highest + 1).chain([UNKNOWN]).collect();
        let mut columns = vec![Column::new(&[]); inputs.len()];
        for &input in &used {
            columns[input] = Column::indicator(all, inputs[input].level()?.1);
        }
        Some(Self { inputs: columns, count: all.len(), codes: inputs[used[0]].level()?.0.clone() })
    }

    /// The row here that stands for a real one.
    fn place(&self, row: usize) -> usize {
        match self.codes[row] {
            UNKNOWN => self.count - 1,
            code => (code as usize).min(self.count - 2),
        }
    }
}

/// The outline of an expression that has look-ups, their levels, and the inputs with their values.
fn looked_up(expr: &Expr, inputs: &[Column]) -> Option<(Outline, Vec<Levels>, Vec<Column>)> {
    let category = |input: usize| Some(Arc::as_ptr(inputs.get(input)?.level()?.0));
    let outline = expr.outline(inputs.len(), category)?;
    let (mut all, mut extended) = (Vec::new(), inputs.to_vec());
    for Excerpt { expr, .. } in &outline.look_ups {
        let levels = Levels::new(expr, inputs)?;
        let values = directly(expr, &levels.inputs, levels.count);
        let rows = 0..levels.codes.len();
        extended.push(Column::new(&Vec::from_iter(rows.map(|row| values[levels.place(row)]))));
        all.push(levels);
    }
    Some((outline, all, extended))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_up_gives_what_the_sum_over_indicators_does() {
        let names = ["x", "a", "b", "c", "d", "e", "f"];
        let text = "(1.5*a + 2.5*b - 3.5*c + 4.5*d + 5.5*e)*exp(-0.3*x) + 0.7";
        let expr = Expr::parse(text, &names).unwrap();
        let codes = &[3, 0, 5, 1, UNKNOWN, 2, 4].into();
        let x = Column::new(&[0.1, 0.5, 0.9, 1.3, 1.7, 2.1, 2.5]);
        let lazy =
            Vec::from_iter([x].into_iter().chain((0..6).map(|k| Column::indicator(codes, k))));
        let stored = Vec::from_iter(lazy.iter().map(|column| Column::new(column)));
        assert!(looked_up(&expr, &lazy).is_some() && looked_up(&expr, &stored).is_none());

        let root = Vec::from_iter((1..=7).map(|k| vec![0.01 * f64::from(k), -0.02, 0.03]));
        let [found, expected] =
            [&lazy, &stored].map(|own| with_standard_errors(&expr, &root, own, 7));
        for (row, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            assert_eq!(found.0.to_bits(), evaluate(&expr, &lazy, 7)[row].to_bits());
            match row {
                4 => assert!(found.0.is_nan()),
                _ => assert!(found.0 == expected.0 && (found.1 - expected.1).abs() < 1e-15),
            }
        }
    }
}
