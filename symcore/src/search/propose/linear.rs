//! The linear formula, which evolution is slow to reach where it has many terms.

use crate::cpu::{Linearised, Objective};
use crate::expr::Expr;
use crate::linear::{Screen, least_squares, times};
use crate::search::refine::Refiner;

/// The most inputs times rows times terms.
const LINEAR_WORK: usize = 1 << 28;

/// A constant and a line for each input that explains more than chance would, by forward selection.
pub(super) fn linear(refiner: Refiner, mean: &Expr, inputs: &[usize]) -> Option<Expr> {
    let (problem, sample) = (refiner.problem(), &refiner.rows.sample);
    let Linearised { residual, mut columns } =
        Objective::new(mean, sample, problem.loss()).linearise(mean.parameters())?;
    let (scale, rows) = (columns[0].clone(), sample.rows());
    let mut screen = Screen::new(residual.clone(), columns.clone());
    let chance = (rows as f64 * inputs.len() as f64).ln() / rows as f64;
    let (mut formula, mut open, mut work) = (mean.clone(), inputs.to_vec(), 0);
    while 2 * columns.len() < rows && work < LINEAR_WORK && !refiner.cancel.is_cancelled() {
        work += open.len() * rows * columns.len() / 16;
        let lines = open.iter().map(|&input| sample.inputs[input].blocks()).enumerate();
        let best = screen.best(&scale, lines);
        let Some((place, _)) = best.filter(|(_, gain)| gain.fall > chance * screen.remaining())
        else {
            break;
        };
        let input = open.swap_remove(place);
        let longer = formula.clone() + Expr::parameter(0.0) * Expr::input(input);
        if problem.grammar.complexity(&longer).is_none() {
            break;
        }
        columns.push(times(&scale, sample.inputs[input].blocks()));
        screen.include(columns[columns.len() - 1].clone());
        formula = longer;
    }
    let steps = least_squares(&columns, &residual);
    formula.parameters_mut().iter_mut().zip(steps).for_each(|(value, step)| *value += step);
    Some(refiner.quick().fitted(formula).0)
}
