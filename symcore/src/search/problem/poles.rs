//! Finds formulas that blow up between the rows that they fit.

use super::sampling::between_rows;
use crate::cpu;
use crate::data::{Sample, range};
use crate::expr::{Expr, Node};
use crate::operator::{Binary, Op, Unary};

/// A value this many times the range of the fitted values beyond that range counts as a pole.
const WILD: f64 = 3.0;
const BISECTIONS: usize = 24;
const FEWEST_PROBES: usize = 512;

/// Whether the formula is undefined or wild somewhere on a straight line between two rows.
pub(crate) fn has_pole(expr: &Expr, sample: &Sample) -> bool {
    let rows = sample.rows();
    let values = cpu::evaluate(expr, &sample.inputs, rows);
    let (low, high) = range(&values);
    let margin = WILD * (high - low) + 1e-9 * high.abs();
    let is_wild = |value: f64| !(low - margin..=high + margin).contains(&value);

    let probes = rows.max(FEWEST_PROBES);
    let between = between_rows(sample, &expr.inputs(), probes);
    cpu::evaluate(expr, &between, probes).into_iter().any(is_wild)
        || divisors(expr).iter().any(|divisor| {
            near_zero(divisor, sample).is_some_and(|point| is_wild(expr.evaluate(&point)))
        })
}

/// The parts of the formula at whose zeros it may have a pole.
pub(crate) fn divisors(expr: &Expr) -> Vec<Expr> {
    let expr = &expr.inlined();
    let (mut found, mut pending) = (Vec::new(), Vec::new());
    for (site, node) in expr.nodes().iter().enumerate() {
        let arguments = expr.arguments(site);
        match node {
            Node::Apply(Op::Binary(Binary::Div)) => pending.push(arguments[1]),
            Node::Apply(Op::Binary(Binary::Pow))
                if expr.subtree(arguments[1]).evaluate(&[]) < 0.0 =>
            {
                pending.push(arguments[0]);
            }
            Node::Apply(Op::Unary(Unary::Tan)) => {
                found.push(expr.subtree(arguments[0]).unary(Unary::Cos))
            }
            _ => {}
        }
    }
    // A square touches zero without changing sign, so look at its base.
    while let Some(site) = pending.pop() {
        match &expr.nodes()[site] {
            Node::Apply(Op::Binary(Binary::Mul)) => pending.extend(expr.arguments(site)),
            Node::Apply(Op::Binary(Binary::Pow) | Op::Unary(Unary::Abs | Unary::Sqrt)) => {
                pending.push(expr.arguments(site)[0]);
            }
            _ => found.push(expr.subtree(site)),
        }
    }
    found
}

/// If `divisor` changes sign over the rows, a point close to where it does.
fn near_zero(divisor: &Expr, sample: &Sample) -> Option<Vec<f64>> {
    let values = cpu::evaluate(divisor, &sample.inputs, sample.rows());
    let nearest = |sign: f64| {
        let rows = (0..values.len()).filter(|&row| sign * values[row] > 0.0);
        let row = rows.min_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()))?;
        Some(sample.inputs.iter().map(|column| column.at(row)).collect::<Vec<_>>())
    };
    let (mut below, mut above) = (nearest(-1.0)?, nearest(1.0)?);
    for _ in 0..BISECTIONS {
        // Off centre, so as not to land on the zero itself when the rows are a regular grid.
        let middle: Vec<f64> = below.iter().zip(&above).map(|(a, b)| a + 0.47 * (b - a)).collect();
        let side = if divisor.evaluate(&middle) < 0.0 { &mut below } else { &mut above };
        *side = middle;
    }
    Some(below)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Dataset;
    use crate::loss::SquaredError;

    #[test]
    fn only_real_poles_between_the_rows_count() {
        let x: Vec<f64> = (1..=10).map(f64::from).collect();
        let data = Dataset::new([("x", &x)], [("y", &x)]).unwrap();
        let sample = Sample::whole(&data, "y", &SquaredError).unwrap();
        let check = |text| has_pole(&Expr::parse(text, &["x"]).unwrap(), &sample);
        for text in
            ["x + 0.001/(x - 4.5)", "x + 1e-6/(x - 4.5)^2", "tan(x)", "sqrt((x - 4.5)^2 - 0.24)"]
        {
            assert!(check(text), "{text}");
        }
        for text in ["1/x", "1/(x - 10.5)", "sin(x - 4.5)/(x - 4.5)", "3"] {
            assert!(!check(text), "{text}");
        }
    }
}
