//! The plots of a front and its equations.

use std::ops::Range;

use symcore::{DataError, Dataset, Equation, Front, Table};

use super::plot::{Plot, extent};

pub(super) const CURVE_POINTS: usize = 401;

/// This many points, spread evenly over the range of the values.
pub(super) fn grid(values: &[f64], points: usize) -> Vec<f64> {
    let Range { start, end } = extent(values.iter().copied());
    (0..points).map(|point| start + (end - start) * point as f64 / (points - 1) as f64).collect()
}

impl Plot {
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
        Ok(plot.points("", points).line("", [(start, start), (end, end)]))
    }

    /// The targets less the predictions, against the predictions.
    pub fn residuals(equation: &Equation, data: &Dataset) -> Result<Self, DataError> {
        let (actual, predicted) =
            (data.targets().column(equation.target())?, equation.predict(data.inputs())?);
        let Range { start, end } = extent(predicted.iter().copied());
        let points = predicted.iter().zip(actual).map(|(&p, y)| (p, y - p));
        let plot = Self::new(&format!("predicted {}", equation.target()), "residual");
        Ok(plot.points("", points).line("", [(start, 0.0), (end, 0.0)]))
    }

    /// The rows and the fitted curve, if the equation or the data has just one input.
    pub fn curve(equation: &Equation, data: &Dataset) -> Result<Option<Self>, DataError> {
        Ok(Self::curve_and_grid(equation, data)?.map(|(plot, _)| plot))
    }

    /// The same for the chosen equation, with its band where it has one and these rows marked.
    pub(super) fn banded_curve(
        front: &Front,
        data: &Dataset,
        strays: &[usize],
    ) -> Result<Option<Self>, DataError> {
        let Some((plot, grid)) = Self::curve_and_grid(&front.chosen().equation, data)? else {
            return Ok(None);
        };
        let places = grid.iter().flat_map(|(_, places)| places.iter().copied());
        let band = places.zip(front.intervals(&grid, 0.95).unwrap_or_default());
        Ok(Some(plot.band("95% of new rows", band).marked(strays)))
    }

    fn curve_and_grid(
        equation: &Equation,
        data: &Dataset,
    ) -> Result<Option<(Self, Table)>, DataError> {
        let name = match (&Vec::from_iter(equation.columns())[..], data.inputs().names()) {
            _ if !equation.categories().is_empty() => return Ok(None),
            (&[name], _) => name,
            ([], [name]) => name,
            _ => return Ok(None),
        };
        let (x, y) = (data.inputs().column(name)?, data.targets().column(equation.target())?);
        let grid = grid(x, CURVE_POINTS);
        let table = Table::new([(name, &grid)])?;
        let curve = equation.predict(&table)?;
        let plot = Self::new(name, equation.target())
            .points("rows", x.iter().copied().zip(y.iter().copied()));
        Ok(Some((plot.line("equation", grid.into_iter().zip(curve)), table)))
    }
}
