//! Rounds an equation for export, but no further than keeps it the same model.
//!
//! A model file has no rows, so this goes by the formula, its losses and its standard errors.

use symcore::{Binary, Equation, Expr, Front, Member, View};

/// Rounding may change the formula's slopes by this many units in the last digit that was asked for.
const SLACK: f64 = 10.0;
const PROBES: usize = 15;
const ALL_DIGITS: usize = 17;

/// The chosen equation or a derivative of it, with at least this many digits in each constant.
pub fn rounded(exact: &Equation, front: &Front, digits: usize) -> Equation {
    let tolerance = (SLACK * 0.1f64.powi(digits as i32 - 1)).clamp(1e-9, 0.5);
    let origins = origins(exact.expr());
    let with = |digits: usize| {
        let mut expr = exact.expr().clone();
        for (index, value) in expr.parameters_mut().iter_mut().enumerate() {
            // The rows may lie at any distance from an origin, so only its error is a safe step.
            let step = if origins.contains(&index) { error(front, *value) } else { f64::INFINITY };
            let mut candidates =
                (digits..ALL_DIGITS).map(|digits| exact.rounded(digits).expr().parameters()[index]);
            *value = candidates.find(|near| (near - *value).abs() <= step).unwrap_or(*value);
        }
        expr
    };
    (digits + cancelled_digits(front)..ALL_DIGITS)
        .map(with)
        .find(|expr| keeps_slopes(exact.expr(), expr, tolerance))
        .and_then(|expr| exact.with_expr(expr))
        .unwrap_or_else(|| exact.clone())
}

/// The standard error of the constant with this value, or 0.
fn error(front: &Front, value: f64) -> f64 {
    let constant = front.chosen().constants.iter().find(|own| own.value.abs() == value.abs());
    constant.and_then(|constant| constant.error).unwrap_or(0.0)
}

/// The parameters that are taken from an input, as in `t - 1700000123`.
fn origins(expr: &Expr) -> Vec<usize> {
    enum Part {
        Input,
        Parameter(usize, f64),
        Other,
    }
    let mut origins = Vec::new();
    expr.fold(|view| match view {
        View::Input(_) => Part::Input,
        View::Parameter { index, value } => Part::Parameter(index, value),
        View::Binary(sign @ (Binary::Add | Binary::Sub), a, b) => {
            if let (Part::Input, Part::Parameter(index, value))
            | (Part::Parameter(index, value), Part::Input) = (a, b)
                && (value > 0.0) == (sign == Binary::Sub)
            {
                origins.push(index);
            }
            Part::Other
        }
        _ => Part::Other,
    });
    origins
}

/// The leading digits that say nothing about the rows, as in a polynomial in years. Its constant term
/// is then far larger than the target's spread, and its error far larger than the noise.
fn cancelled_digits(front: &Front) -> usize {
    let chosen = front.chosen();
    let terms = chosen.equation.expr().fold(|view: View<Vec<f64>>| match view {
        View::Parameter { value, .. } => vec![value],
        View::Binary(Binary::Add | Binary::Sub, a, b) => [a, b].concat(),
        _ => Vec::new(),
    });
    // The best equation without inputs, if the front has one, gives the target's spread.
    let flat = front.members().iter().rfind(|own| own.equation.used_inputs().next().is_none());
    let deviation = |member: &Member| (member.loss - front.floor()).sqrt();
    let spread = flat.filter(|flat| *flat != chosen).map_or(f64::INFINITY, deviation);
    let ratios = |&term: &f64| [term.abs() / spread, error(front, term) / deviation(chosen)];
    terms.iter().flat_map(ratios).filter(|ratio| ratio.is_finite()).fold(1.0, f64::max).log10()
        as usize
}

/// Whether each input still has its effect on most of some points near 1. Terms that cancel, as in
/// `1.0000001*x - x`, do so wherever the rows lie.
fn keeps_slopes(exact: &Expr, rounded: &Expr, tolerance: f64) -> bool {
    let inputs = exact.inputs();
    let width = inputs.iter().max().map_or(0, |last| last + 1);
    let is_changed = |input: usize, probe: usize| {
        // Multiples of the golden ratio spread evenly.
        let place =
            |own: usize| 0.5 + (0.618_033_988_75 * ((probe + 1) * (own + 1)) as f64).fract();
        let near = Vec::from_iter((0..width).map(place));
        let mut far = near.clone();
        far[input] *= 1.5;
        let [wanted, found] =
            [exact, rounded].map(|expr| expr.evaluate(&far) - expr.evaluate(&near));
        (found - wanted).abs() > tolerance * wanted.abs()
    };
    inputs
        .iter()
        .all(|&input| 2 * (0..PROBES).filter(|&probe| is_changed(input, probe)).count() < PROBES)
}
