//! Fits a system for simulating: its trajectories alone must come close to the rows.
//!
//! Under drift, the constants are those that best predict each row from the last, and a simulation may
//! go anywhere. Without it, the errors are mostly the system's misfit, so each row counts for less.

use super::shooting::{Course, Effort, Field, Fit, Grid, Scatter, Shooter};
use super::trajectory::by_stretches;
use crate::cancel::Cancel;
use crate::expr::Expr;

/// A free run follows a record if it has this R².
pub(super) const FOLLOWS: f64 = 0.5;
/// The fewest independent values that a record is taken to be worth.
const FEWEST_VALUES: f64 = 8.0;
/// What it is taken to be worth until its errors tell. No fit chases a finer difference.
const USUAL_VALUES: f64 = 100.0;

/// Whether a free run may do better under other constants, or should count for less.
pub(super) fn is_wanted(shooter: Shooter, Fit { scatter, path, .. }: &Fit) -> bool {
    let is_exact = (0..shooter.grid.states).all(|state| scatter.is_exact(state));
    scatter.has_drift()
        || !shooter.learns_noise && !is_exact && scatter.leaves_smooth_errors(shooter.grid, path)
}

/// The same system by plain least squares: from a simulation of it, or else by letting the drift fade.
pub(super) fn fitted(course: &Course, shooter: Shooter, fit: &Fit) -> Option<Fit> {
    let (shooter, grid) = (Shooter { learns_noise: false, ..shooter }, shooter.grid);
    let effort = Effort { iterations: 30, ..Effort::FAIR };
    let from_simulation = |fit: &Fit| {
        let path = by_stretches(course, grid, fit)?;
        let mut scatter = Scatter::of_trajectory(grid, &path, course.variables.governed().start);
        scatter.worth = (USUAL_VALUES / grid.count() as f64).min(1.0);
        let fit =
            shooter.settled(shooter.fitted(fit.field.clone(), path, scatter, effort)?, effort).fit;
        // A path can stay near the rows where no simulation does.
        let loss = |path: &[f64]| 1.0 - grid.r_squared(path);
        (loss(&by_stretches(course, grid, &fit)?) < 1.5 * loss(&fit.path) + 1e-9).then_some(fit)
    };
    let direct = from_simulation(fit);
    if direct.as_ref().is_some_and(|own| own.has_converged && follows(grid, own))
        || shooter.cancel.is_cancelled()
    {
        return direct;
    }
    let faded =
        shooter.without_drift(fit.clone(), Effort::FAIR).and_then(|own| from_simulation(&own.fit));
    direct.into_iter().chain(faded).min_by(|a, b| a.errors.total_cmp(&b.errors))
}

/// These rates as they are, from the starting values that suit the rows best. A hidden state is first
/// tried at its entry of the `levels`.
pub(super) fn started(
    course: &Course,
    grid: &Grid,
    rates: Vec<Expr>,
    levels: &[f64],
) -> Option<Fit> {
    let shooter = Shooter { grid, learns_noise: true, cancel: &Cancel::new() };
    let places = rates.iter().map(|rate| vec![None; rate.parameters().len()]).collect();
    let Fit { mut path, mut scatter, .. } = shooter.still(&course.variables)?;
    for state in (0..course.variables.governed().len()).filter(|&own| grid.is_hidden(own)) {
        path.chunks_mut(grid.states).for_each(|node| node[state] = levels[state]);
    }
    scatter.rescale(&path);
    let fit = shooter.fitted(
        Field { rates, places, bounds: Vec::new() },
        path,
        scatter,
        Effort::FINAL,
    )?;
    let fit = shooter.finished(shooter.settled(fit, Effort::FAIR).fit);
    Some(fit.scatter.has_drift().then(|| fitted(course, shooter, &fit)).flatten().unwrap_or(fit))
}

/// For a fit without drift.
pub(super) fn follows(grid: &Grid, fit: &Fit) -> bool {
    grid.r_squared(&fit.path) >= FOLLOWS
}

/// The share of the values that would say as much if their errors were independent: `1/(1 + 2·Σ ρᵖ)`,
/// over the autocorrelations ρ up to the first that is not positive.
///
/// By Bartlett's formulas, the power p is 1 for a mean, and so for a constant, and 2 for a variance.
pub(super) fn worth(grid: &Grid, path: &[f64], power: i32) -> f64 {
    let of_state = |state: usize| {
        let errors =
            grid.measured(state).map(|(node, value)| value - path[node * grid.states + state]);
        let errors = Vec::from_iter(errors);
        let covariance =
            |lag: usize| errors[lag..].iter().zip(&errors).map(|(a, b)| a * b).sum::<f64>();
        let variance = covariance(0);
        let correlations = (1..errors.len() / 2).map(|lag| covariance(lag) / variance);
        let sum: f64 = correlations.take_while(|own| *own > 0.0).map(|own| own.powi(power)).sum();
        errors.len() as f64 / (1.0 + 2.0 * sum)
    };
    let values: f64 = (0..grid.states).map(of_state).sum();
    (values.max(FEWEST_VALUES) / grid.count() as f64).min(1.0)
}

/// The same fit where each value has this worth.
pub(super) fn counted_as(shooter: Shooter, mut fit: Fit, worth: f64) -> Option<Fit> {
    fit.scatter.worth = worth;
    let once = Effort { iterations: 0, ..Effort::FAIR };
    Some(Fit {
        has_converged: fit.has_converged,
        ..shooter.fitted(fit.field, fit.path, fit.scatter, once)?.fit
    })
}
