//! The plots of a front and its equations.

use std::ops::Range;

use symcore::{DataError, Dataset, Equation, Front, Table};

use super::plot::{Plot, extent};
use crate::statistics::quantile;

const CURVE_POINTS: usize = 401;

/// This many points, spread evenly over the range of the values.
pub(super) fn grid(values: &[f64], points: usize) -> Vec<f64> {
    let Range { start, end } = extent(values.iter().copied());
    (0..points).map(|point| start + (end - start) * point as f64 / (points - 1) as f64).collect()
}

/// The same for an input's axis, which is logarithmic if its values span decades.
pub(super) fn axis_grid(values: &[f64]) -> Vec<f64> {
    if !spans_decades(values) {
        return grid(values, CURVE_POINTS);
    }
    let logarithms = Vec::from_iter(values.iter().map(|value| value.ln()));
    let zero = values.contains(&0.0).then_some(0.0);
    zero.into_iter().chain(grid(&logarithms, CURVE_POINTS).into_iter().map(f64::exp)).collect()
}

/// Whether none is negative, and half of them would crowd into the first twelfth of a plain axis.
fn spans_decades(values: &[f64]) -> bool {
    let positive = Vec::from_iter(values.iter().copied().filter(|value| *value > 0.0));
    let Range { start, end } = extent(positive.iter().copied());
    let is_mostly_positive = 4 * positive.len() >= 3 * values.len();
    is_mostly_positive
        && values.iter().all(|value| *value >= 0.0)
        && end >= 100.0 * start
        && quantile(positive, 0.5) < end / 12.0
}

/// A column's name, with its unit or its scale of dates.
fn label(name: &str, equation: &Equation, data: &Dataset) -> String {
    let unit = data.unit(name).map(|unit| unit.to_string()).filter(|unit| unit != "1");
    let unit = equation.time_scale(name).map(str::to_owned).or(unit);
    unit.map_or(name.to_owned(), |unit| format!("{name} ({unit})"))
}

/// The one column of numbers that the equation uses, or else that the data has.
fn only_input<'a>(equation: &'a Equation, data: &'a Dataset) -> Option<&'a str> {
    match (&Vec::from_iter(equation.columns())[..], data.inputs().names()) {
        (&[name], _) => Some(name),
        ([], [name]) => Some(name),
        _ => None,
    }
}

impl Plot {
    /// An empty plot of the target against an input.
    pub(super) fn axes(
        input: &str,
        equation: &Equation,
        data: &Dataset,
    ) -> Result<Self, DataError> {
        let (x, y) = (data.inputs().column(input)?, data.targets().column(equation.target())?);
        let plot =
            Self::new(&label(input, equation, data), &label(equation.target(), equation, data));
        Ok(plot.scaled([spans_decades(x), spans_decades(y) && !y.contains(&0.0)]))
    }

    /// The effective loss above its floor against complexity, with the chosen member marked.
    pub fn front(front: &Front) -> Self {
        let excess = |loss: f64| loss - front.floor();
        // A loss of 0 has no place on this axis, so it is drawn far below the others.
        let losses = front.members().iter().map(|member| excess(member.effective_loss));
        let least = 1e-3 * losses.filter(|loss| *loss > 0.0).reduce(f64::min).unwrap_or(1.0);
        let point = |size: usize, loss: f64| (size as f64, excess(loss).max(least));
        let held_out =
            front.members().iter().filter_map(|m| Some(point(m.complexity, m.held_out_loss?)));
        let is_plain = front.members().iter().all(|own| own.effective_loss == own.loss);
        let loss = if is_plain { "loss" } else { "effective loss" };
        let floor = if front.floor() == 0.0 { "" } else { " above its floor" };
        Self::new("complexity", &format!("{loss}{floor}"))
            .logarithmic()
            .line(
                "front",
                front
                    .members()
                    .iter()
                    .map(|member| point(member.complexity, member.effective_loss)),
            )
            .points("chosen", [point(front.chosen().complexity, front.chosen().effective_loss)])
            .line("held out", held_out)
    }

    /// The equation's predictions against the targets.
    pub fn predictions(equation: &Equation, data: &Dataset) -> Result<Self, DataError> {
        let (actual, target) = (data.targets().column(equation.target())?, equation.target());
        let Range { start, end } = extent(actual.iter().copied());
        let points = actual.iter().copied().zip(equation.predict(data.inputs())?);
        let plot = Self::new(&format!("actual {target}"), &format!("predicted {target}"));
        let plot = plot.scaled([spans_decades(actual) && start > 0.0; 2]);
        Ok(plot.points("", points).line("", [(start, start), (end, end)]))
    }

    /// The targets less the predictions, against the only input, a column of dates, or the predictions.
    pub fn residuals(equation: &Equation, data: &Dataset) -> Result<Self, DataError> {
        let (actual, predicted) =
            (data.targets().column(equation.target())?, equation.predict(data.inputs())?);
        let time =
            || equation.columns().into_iter().find(|name| equation.time_scale(name).is_some());
        let (name, x) = match only_input(equation, data).or_else(time) {
            Some(name) => (label(name, equation, data), data.inputs().column(name)?),
            None => (format!("predicted {}", equation.target()), &predicted[..]),
        };
        let Range { start, end } = extent(x.iter().copied());
        let points = (0..x.len()).map(|row| (x[row], actual[row] - predicted[row]));
        let plot = Self::new(&name, "residual").scaled([spans_decades(x), false]);
        Ok(plot.points("", points).line("", [(start, 0.0), (end, 0.0)]))
    }

    /// The rows and the fitted curve, if the equation or the data has just one input.
    pub fn curve(equation: &Equation, data: &Dataset) -> Result<Option<Self>, DataError> {
        Ok(Self::curve_and_grid(equation, data)?.map(|(plot, _)| plot))
    }

    /// The same for the chosen equation, with the bands of the curve and of new rows where it has them.
    pub(super) fn banded_curve(front: &Front, data: &Dataset) -> Result<Option<Self>, DataError> {
        let Some((plot, grid)) = Self::curve_and_grid(&front.chosen().equation, data)? else {
            return Ok(None);
        };
        let places = || grid.iter().flat_map(|(_, places)| places.iter().copied());
        let of_rows = places().zip(front.intervals(&grid, 0.95).unwrap_or_default());
        let of_curve = places().zip(front.confidence(&grid, 0.95).unwrap_or_default());
        Ok(Some(plot.band("95% of the curve", of_curve, 0.3).band("95% of new rows", of_rows, 0.1)))
    }

    fn curve_and_grid(
        equation: &Equation,
        data: &Dataset,
    ) -> Result<Option<(Self, Table)>, DataError> {
        let Some(name) = only_input(equation, data).filter(|_| equation.categories().is_empty())
        else {
            return Ok(None);
        };
        let (x, y) = (data.inputs().column(name)?, data.targets().column(equation.target())?);
        let grid = axis_grid(x);
        let table = Table::new([(name, &grid)])?;
        let curve = equation.predict(&table)?;
        let across = data.input_error_bars().filter(|(input, _)| *input == name);
        let across = across.flat_map(|(_, bars)| {
            (0..x.len()).map(|i| [(x[i] - bars[i], y[i]), (x[i] + bars[i], y[i])])
        });
        let up = data.error_bars().into_iter();
        let up = up.flat_map(|bars| {
            (0..x.len()).map(|i| [(x[i], y[i] - bars[i]), (x[i], y[i] + bars[i])])
        });
        let plot = Self::axes(name, equation, data)?
            .points("rows", x.iter().copied().zip(y.iter().copied()));
        let plot = plot.bars(up.chain(across)).line("equation", grid.into_iter().zip(curve));
        Ok(Some((plot, table)))
    }
}
