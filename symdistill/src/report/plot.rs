//! Plots as SVG.

use std::ops::Range;

use plotters::prelude::*;
use symcore::{DataError, Dataset, Equation, Front, Table};

use super::readable::printable;

/// Colours that people with any common kind of colour blindness can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(70, 70, 70),
];
/// A longer series is thinned to at most this many points.
const MOST_POINTS: usize = 1500;

/// Lines and points on two axes. Points that are not finite are left out.
///
/// ```
/// let svg = symdistill::Plot::new("step", "loss").line("training", [(0.0, 1.0), (1.0, 0.1)]).svg()?;
/// assert!(svg.starts_with("<svg"));
/// # Ok::<(), symdistill::PlotError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Plot {
    labels: [String; 2],
    is_logarithmic: bool,
    series: Vec<Series>,
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    is_line: bool,
    points: Vec<(f64, f64)>,
}

/// Why a plot or a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlotError {
    /// The data lacks a column of the equation.
    #[error(transparent)]
    Data(#[from] DataError),
    /// The drawing failed, for this reason.
    #[error("cannot draw a plot: {0}")]
    Drawing(String),
}

impl Plot {
    /// An empty plot with these labels on its axes.
    pub fn new(x: &str, y: &str) -> Self {
        Self { labels: [x, y].map(printable), is_logarithmic: false, series: Vec::new() }
    }

    /// The loss above its floor against complexity, with the chosen member marked.
    pub fn front(front: &Front) -> Self {
        let excess = |loss: f64| loss - front.floor();
        // A loss of 0 has no place on this axis, so it is drawn far below the others.
        let losses = front.members().iter().map(|member| excess(member.loss));
        let least = 1e-3 * losses.filter(|loss| *loss > 0.0).reduce(f64::min).unwrap_or(1.0);
        let point = |size: usize, loss: f64| (size as f64, excess(loss).max(least));
        let held_out =
            front.members().iter().filter_map(|m| Some(point(m.complexity, m.held_out_loss?)));
        Self::new("complexity", if front.floor() == 0.0 { "loss" } else { "loss above its floor" })
            .logarithmic()
            .line(
                "front",
                front.members().iter().map(|member| point(member.complexity, member.loss)),
            )
            .points("chosen", [point(front.chosen().complexity, front.chosen().loss)])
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
        let name = match (&Vec::from_iter(equation.columns())[..], data.inputs().names()) {
            _ if !equation.categories().is_empty() => return Ok(None),
            (&[name], _) => name,
            ([], [name]) => name,
            _ => return Ok(None),
        };
        let (x, y) = (data.inputs().column(name)?, data.targets().column(equation.target())?);
        let Range { start, end } = extent(x.iter().copied());
        let grid: Vec<f64> =
            (0..=400).map(|step| start + (end - start) * f64::from(step) / 400.0).collect();
        let curve = equation.predict(&Table::new([(name, &grid)])?)?;
        let plot = Self::new(name, equation.target())
            .points("rows", x.iter().copied().zip(y.iter().copied()));
        Ok(Some(plot.line("equation", grid.into_iter().zip(curve))))
    }

    /// Makes the vertical axis logarithmic.
    pub fn logarithmic(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }

    /// Adds a line. A series with an empty name is not in the legend.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, true, points.into_iter().collect())
    }

    /// Adds points.
    pub fn points(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, false, points.into_iter().collect())
    }

    fn with(mut self, name: &str, is_line: bool, points: Vec<(f64, f64)>) -> Self {
        // The ends of each run keep any outlier in view.
        let thinned = |run: &[(f64, f64)]| {
            let by_height = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
            [run.iter().min_by(by_height).copied(), run.iter().max_by(by_height).copied()]
        };
        let points = match points.len().div_ceil(MOST_POINTS) {
            0 => return self,
            1 => points,
            stride if is_line => points.into_iter().step_by(stride).collect(),
            stride => points
                .iter()
                .copied()
                .step_by(stride)
                .chain(thinned(&points).into_iter().flatten())
                .collect(),
        };
        self.series.push(Series { name: printable(name), is_line, points });
        self
    }

    /// The plot as an `svg` element, which is also a whole SVG file.
    pub fn svg(&self) -> Result<String, PlotError> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(|error| PlotError::Drawing(error.to_string()))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let placed = |series: &Series| -> Vec<(f64, f64)> {
            let points = series
                .points
                .iter()
                .map(|&(x, y)| (x, if self.is_logarithmic { y.log10() } else { y }));
            points.filter(|(x, y)| x.abs() < 1e300 && y.abs() < 1e300).collect()
        };
        let all: Vec<(f64, f64)> = self.series.iter().flat_map(placed).collect();
        let [across, up] =
            [extent(all.iter().map(|p| p.0)), extent(all.iter().map(|p| p.1))].map(padded);
        // plotters finds no ticks on a very short axis, so each is drawn in a unit near its length.
        let [x_unit, y_unit] =
            [&across, &up].map(|axis| 10f64.powf((axis.end - axis.start).log10().floor()));
        let area = SVGBackend::with_string(svg, (480, 340)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(14)
            .margin_right(28)
            .x_label_area_size(42)
            .y_label_area_size(78)
            .build_cartesian_2d(
                across.start / x_unit..across.end / x_unit,
                up.start / y_unit..up.end / y_unit,
            )?;
        let height = |&y: &f64| {
            if self.is_logarithmic {
                format!("{:.1e}", 10f64.powf(y * y_unit)).replace(".0e", "e")
            } else {
                tick(y * y_unit, &up)
            }
        };
        chart
            .configure_mesh()
            .x_desc(&self.labels[0])
            .y_desc(&self.labels[1])
            .x_labels(6)
            .y_labels(7)
            .x_label_formatter(&|&x| tick(x * x_unit, &across))
            .y_label_formatter(&height)
            .label_style(("sans-serif", 17))
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;
        for (series, &colour) in self.series.iter().zip(COLOURS.iter().cycle()) {
            let points =
                Vec::from_iter(placed(series).iter().map(|(x, y)| (x / x_unit, y / y_unit)));
            let (radius, opacity) = if points.len() > 100 { (2, 0.45) } else { (4, 0.9) };
            let drawn = if series.is_line {
                chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?
            } else {
                chart.draw_series(
                    points
                        .into_iter()
                        .map(|at| Circle::new(at, radius, colour.mix(opacity).filled())),
                )?
            };
            if !series.name.is_empty() {
                drawn
                    .label(&series.name)
                    .legend(move |(x, y)| Circle::new((x + 8, y), 4, colour.filled()));
            }
        }
        if self.series.iter().any(|series| !series.name.is_empty()) {
            // The legend goes to the right, on the side that the rightmost points leave free.
            let right = all
                .iter()
                .filter(|point| point.0 > across.end - 0.35 * (across.end - across.start));
            let is_high =
                right.map(|point| (point.1 - 0.5 * (up.start + up.end)).signum()).sum::<f64>()
                    > 0.0;
            let position = if is_high {
                SeriesLabelPosition::LowerRight
            } else {
                SeriesLabelPosition::UpperRight
            };
            chart
                .configure_series_labels()
                .position(position)
                .label_font(("sans-serif", 17))
                .background_style(WHITE.mix(0.8))
                .draw()?;
        }
        Ok(area.present()?)
    }
}

fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ranges = values.filter(|value| value.is_finite()).map(|value| value..value);
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0.0..1.0)
}

/// With a margin, and never so narrow that its ticks could not be told apart.
fn padded(Range { start, end }: Range<f64>) -> Range<f64> {
    let size = start.abs().max(end.abs());
    let margin = if end - start > 1e-290 {
        (0.04 * (end - start)).max(1e-12 * size)
    } else {
        (0.1 * size).max(f64::from(size < 1e-290))
    };
    start - margin..end + margin
}

/// With as many digits as tell it from its neighbours.
fn tick(value: f64, axis: &Range<f64>) -> String {
    let (span, size) = (axis.end - axis.start, axis.start.abs().max(axis.end.abs()));
    let digits = ((size / span).log10().max(0.0) as usize + 2).min(15);
    let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    match value.abs() {
        tiny if tiny < 1e-9 * span => "0".to_owned(),
        _ if (1e-2..1e6).contains(&size) => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}
