//! Dimensional analysis: what units demand of a formula.

mod balance;
mod groups;
mod names;

pub(crate) use balance::Balance;
pub(crate) use groups::Groups;

use crate::unit::TOLERANCE;

/// A linear equation: a coefficient for each unknown, and its right-hand sides.
struct Constraint {
    coefficients: Vec<f64>,
    sides: Vec<f64>,
}

/// A value for each unknown and each right-hand side. Where there is a choice, the earliest
/// unknowns are used and the later ones are 0.
fn solve(mut open: Vec<Constraint>, unknowns: usize, sides: usize) -> Option<Vec<Vec<f64>>> {
    open.iter_mut().for_each(|constraint| constraint.coefficients.resize(unknowns, 0.0));
    let mut solved: Vec<(usize, Constraint)> = Vec::new();
    for unknown in 0..unknowns {
        let Some(at) = open.iter().position(|c| c.coefficients[unknown].abs() > TOLERANCE) else {
            continue;
        };
        let pivot = open.remove(at);
        for other in open.iter_mut().chain(solved.iter_mut().map(|(_, constraint)| constraint)) {
            let multiple = other.coefficients[unknown] / pivot.coefficients[unknown];
            let entries = other.coefficients.iter_mut().chain(&mut other.sides);
            for (entry, own) in entries.zip(pivot.coefficients.iter().chain(&pivot.sides)) {
                *entry -= multiple * own;
            }
        }
        solved.push((unknown, pivot));
    }
    let mut values = vec![vec![0.0; sides]; unknowns];
    for (unknown, Constraint { coefficients, sides }) in solved {
        values[unknown] = sides.iter().map(|side| side / coefficients[unknown]).collect();
    }
    let holds = open.iter().flat_map(|c| &c.sides).all(|side| side.abs() < TOLERANCE);
    holds.then_some(values)
}
