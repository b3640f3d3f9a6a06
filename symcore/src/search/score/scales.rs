//! The constants that a formula hides by taking them to be exactly 1.
//!
//! `sqrt(t)` holds in minutes or in seconds, but not in both: it is `c·sqrt(t)`, with `c` pinned to
//! a number. That would be a coincidence, unless the table is in the units that its law is written
//! in. Then most such constants are pinned, so the first costs much and each further one little.

use crate::block::{BLOCK, Block};
use crate::cpu::Evaluator;
use crate::data::Column;
use crate::expr::{Expr, Node};
use crate::linear::{Screen, blocks};
use crate::operator::Binary;

/// The odds that the first constant with a unit is pinned, where the user has not given the units.
pub(super) const NATURAL_ODDS: f64 = 0.02;

/// The number of ways to change the units of the inputs and the target that the formula's fitted
/// constants cannot make up for.
pub(super) fn pinned_scales(expr: &Expr, probes: &[Column], target_has_unit: bool) -> usize {
    let (inputs, own) = (expr.inputs(), expr.parameters().len());
    let mut nodes = Vec::with_capacity(2 * expr.nodes().len());
    for node in expr.nodes() {
        nodes.push(node.clone());
        if let Node::Input(input) = node {
            let scale = own + inputs.partition_point(|other| other < input);
            nodes.extend([Node::Parameter(scale), Node::Apply(Binary::Mul.into())]);
        }
    }
    let scaled = Expr::from_table(nodes, [expr.parameters(), &vec![1.0; inputs.len()]].concat());
    let mut evaluator = Evaluator::new(&scaled, probes);
    let values = *evaluator.forward(0);
    let slopes = &evaluator.backward(&Block([1.0; BLOCK]))[..scaled.parameters().len()];

    // Every row gets the same say, however small its values are.
    let size = |row: usize| {
        values[row].abs() + slopes[own..].iter().map(|slope| slope[row].abs()).sum::<f64>()
    };
    let sizes: [f64; BLOCK] = std::array::from_fn(size);
    let column =
        |slope: &Block, unit: f64| blocks((0..BLOCK).map(|row| slope[row] * unit / sizes[row]));
    let columns = slopes
        .iter()
        .zip(scaled.parameters())
        .map(|(slope, &value)| column(slope, if value == 0.0 { 1.0 } else { value }));
    let mut columns = columns.chain(target_has_unit.then(|| column(&values, 1.0)));
    let mut span = Screen::new(vec![Block::ZERO], columns.by_ref().take(own));
    let free = span.rank();
    columns.for_each(|column| span.include(column));
    span.rank() - free
}

/// The beta-binomial cost of this many pinned constants beside this many fitted ones.
pub(super) fn pinned_nats(pinned: usize, fitted: usize, odds: f64) -> f64 {
    (0..pinned)
        .map(|before| ((fitted + before + 1) as f64 / (before as f64 + odds)).ln().max(0.0))
        .sum()
}
