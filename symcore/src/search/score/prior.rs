//! What a formula costs before any row is seen: −ln p(formula), in nats.
//!
//! The costs say how common each thing is in the formulas of science. A constant factor is no part
//! of a shape, since any change of units brings one.

use std::f64::consts::TAU;

use crate::block::BLOCK;
use crate::cpu;
use crate::data::{Column, range};
use crate::expr::{Exact, Expr, Node};
use crate::loss::Link;
use crate::operator::{Binary, Op, Unary};
use crate::search::problem::Problem;

/// For each unit of complexity.
pub(crate) const NATS_PER_NODE: f64 = 1.6;
/// What is left of that for a constant factor with its operator, so that the shorter of two
/// spellings wins, and for a constant term, which any change of origin brings.
const NATS_PER_FACTOR: f64 = 0.2;
const NATS_PER_TERM: f64 = 1.2;
/// For a fitted constant, beside its digits. Power laws are common, so an exponent costs less.
pub(crate) const NATS_PER_CONSTANT: f64 = 0.5;
const FITTED_EXPONENT_DISCOUNT: f64 = 1.0;
/// Simple exponents are the rule, and simple coefficients other than 1 the exception.
const NATS_PER_EXACT_COEFFICIENT: f64 = 2.5;
const NATS_PER_EXP: f64 = 2.0;
/// With this, a root costs about what the power 1/2 does.
const NATS_PER_ROOT: f64 = 2.5;
const NATS_PER_FUNCTION: f64 = 4.0;
const NATS_PER_VARYING_EXPONENT: f64 = 5.0;
const NATS_PER_NESTING: f64 = 3.0;
const NATS_PER_SLOW_WAVE: f64 = 4.0;
/// An input far from zero, used without its shift, claims that its origin is the law's, as a kelvin's
/// is and a year's is not. That costs 2 nats more than the nodes of the shift.
const NATS_PER_OFFSET: f64 = 5.0;
const NATS_PER_EVEN_ORIGIN: f64 = 2.0;

/// The costs that need no values of the formula.
pub(super) fn shape_nats(problem: &Problem, expr: &Expr, complexity: usize) -> f64 {
    let is_constant =
        |site: usize| matches!(expr.nodes()[site], Node::Exact(_) | Node::Parameter(_));
    let which_input = (problem.choices.max(1) as f64).ln();
    let beside_constant = |site: usize| expr.arguments(site).into_iter().any(is_constant);
    let nats = |(site, node): (usize, &Node)| match node {
        Node::Input(_) => which_input,
        Node::Parameter(_) if expr.is_exponent(site) => -FITTED_EXPONENT_DISCOUNT,
        Node::Exact(exact) => exact_nats(*exact, expr.is_exponent(site)),
        Node::Apply(Op::Binary(op)) => match op {
            Binary::Mul if beside_constant(site) => NATS_PER_FACTOR - 2.0 * NATS_PER_NODE,
            Binary::Div if is_constant(site - 1) => NATS_PER_FACTOR - 2.0 * NATS_PER_NODE,
            Binary::Add | Binary::Sub if beside_constant(site) => {
                NATS_PER_TERM - 2.0 * NATS_PER_NODE
            }
            _ => 0.0,
        },
        _ => 0.0,
    };
    NATS_PER_NODE * complexity as f64
        + NATS_PER_CONSTANT * expr.parameters().len() as f64
        + expr.nodes().iter().enumerate().map(nats).sum::<f64>()
        + rarity(problem, expr)
}

/// The part of that cost which is for functions, and for forms that only mimic a plainer one.
pub(crate) fn rarity(problem: &Problem, expr: &Expr) -> f64 {
    let (mut total, mut has_offset) = (0.0, false);
    // For each subtree, whether it has an input and whether it has a function.
    let mut stack: Vec<(bool, bool)> = Vec::with_capacity(8);
    for (site, node) in expr.nodes().iter().enumerate() {
        let last = stack.last().copied().unwrap_or_default();
        let arguments = stack.drain(stack.len() - node.arity()..);
        let (has_input, has_function) =
            arguments.fold((false, false), |a, b| (a.0 | b.0, a.1 | b.1));
        // A high power mimics an exponential, and is far rarer in laws.
        let height = |value: f64| {
            if expr.is_exponent(site) { 5.0 * (value.abs() / 4.0).max(1.0).ln() } else { 0.0 }
        };
        let (nats, is_function) = match node {
            Node::Input(index) => {
                has_offset |= problem.shifts.has_copy(*index);
                (0.0, false)
            }
            Node::Exact(exact) => (height(exact.value()), false),
            Node::Parameter(index) => (height(expr.parameters()[*index]), false),
            Node::Apply(Op::Binary(Binary::Pow)) if last.0 => (NATS_PER_VARYING_EXPONENT, true),
            Node::Apply(op) => (operator_nats(op), !op.is_algebraic()),
        };
        total += nats + if is_function && has_function { NATS_PER_NESTING } else { 0.0 };
        stack.push((has_input || matches!(node, Node::Input(_)), has_function || is_function));
    }
    total + if has_offset { NATS_PER_OFFSET } else { 0.0 }
}

/// An operator that is a formula costs what that does, but no more than any other function.
fn operator_nats(op: &Op) -> f64 {
    match (op, op.formula()) {
        (_, Some(formula)) => {
            formula.body().operators().map(operator_nats).sum::<f64>().min(NATS_PER_FUNCTION)
        }
        (Op::Unary(Unary::Sqrt), _) => NATS_PER_ROOT,
        (Op::Unary(Unary::Exp), _) => NATS_PER_EXP,
        _ if op.is_algebraic() => 0.0,
        _ => NATS_PER_FUNCTION,
    }
}

/// Small whole numbers are cheap, and each further part costs more.
pub(crate) fn exact_nats(exact: Exact, is_exponent: bool) -> f64 {
    let (numerator, denominator, pi_power) = exact.parts();
    let part = |n: i64| 2.0 * (n.abs().max(1) as f64).ln();
    // Powers come in halves, and coefficients as a whole number or its reciprocal.
    let is_odd = if is_exponent { denominator > 2 } else { numerator.abs() > 1 && denominator > 1 };
    let which = part(numerator)
        + part(denominator)
        + 2.0 * f64::from(is_odd)
        + 4.5 * f64::from(pi_power.abs());
    which + if is_exponent || which == 0.0 { 0.0 } else { NATS_PER_EXACT_COEFFICIENT }
}

/// Log-odds without a constant term make the odds even at the origin, which is a coincidence.
pub(super) fn base_rate_nats(problem: &Problem, expr: &Expr) -> f64 {
    let is_fitted = |site: usize| matches!(expr.nodes()[site], Node::Parameter(_));
    let lacks_one = problem.loss().link() == Link::Sigmoid
        && !expr.terms(expr.root()).into_iter().any(is_fitted);
    if lacks_one { NATS_PER_EVEN_ORIGIN } else { 0.0 }
}

/// A wave of a fitted frequency that turns through less than a cycle is only a curve.
pub(super) fn slow_wave_nats(expr: &Expr, probes: &[Column]) -> f64 {
    let expr = &expr.inlined();
    let is_slow = |&(site, node): &(usize, &Node)| {
        let Node::Apply(Op::Unary(Unary::Sin | Unary::Cos)) = node else { return false };
        let phase = expr.subtree(site - 1);
        let (low, high) = range(&cpu::evaluate(&phase, probes, BLOCK));
        !phase.parameters().is_empty() && high - low < TAU
    };
    NATS_PER_SLOW_WAVE * expr.nodes().iter().enumerate().filter(is_slow).count() as f64
}
