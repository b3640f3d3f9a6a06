//! Plots as SVG.

use std::ops::Range;

use plotters::prelude::*;
use symcore::DataError;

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
    kind: Kind,
    points: Vec<(f64, f64)>,
    colour: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Line,
    Points,
    Dots,
    /// The points are its outline.
    Area,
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

    /// Makes the vertical axis logarithmic.
    pub fn logarithmic(self) -> Self {
        Self { is_logarithmic: true, ..self }
    }

    /// Adds a line. A series with an empty name is not in the legend.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Line, points.into_iter().collect())
    }

    /// Adds points.
    pub fn points(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, Kind::Points, points.into_iter().collect())
    }

    /// Adds a dark line, as the small dots that it is made of.
    pub(super) fn dotted(mut self, name: &str, points: impl Iterator<Item = (f64, f64)>) -> Self {
        let (name, colour) = (printable(name), COLOURS.len() - 1);
        self.series.push(Series { name, kind: Kind::Dots, points: points.collect(), colour });
        self
    }

    /// Shades what lies between a low and a high value at each place.
    pub(super) fn band(self, name: &str, ends: impl Iterator<Item = (f64, [f64; 2])>) -> Self {
        let (low, high): (Vec<_>, Vec<_>) =
            ends.map(|(x, [low, high])| ((x, low), (x, high))).unzip();
        self.with(name, Kind::Area, low.into_iter().chain(high.into_iter().rev()).collect())
    }

    /// Moves these points of the first series, which are in order, to a series of stray rows.
    pub(super) fn marked(mut self, strays: &[usize]) -> Self {
        let mut places = 0..;
        let is_stray =
            |_: &mut _| places.next().is_some_and(|row| strays.binary_search(&row).is_ok());
        let moved =
            self.series.first_mut().map(|own| own.points.extract_if(.., is_stray).collect());
        self.with("set aside", Kind::Points, moved.unwrap_or_default())
    }

    fn with(mut self, name: &str, kind: Kind, points: Vec<(f64, f64)>) -> Self {
        let (name, colour) =
            (printable(name), self.series.last().map_or(0, |last| last.colour + 1));
        self.series.extend((!points.is_empty()).then_some(Series { name, kind, points, colour }));
        self
    }

    /// Adds points in the colour of the last series.
    pub(super) fn points_of_last(mut self, points: impl Iterator<Item = (f64, f64)>) -> Self {
        let (colour, points) = (self.series.last().map_or(0, |last| last.colour), points.collect());
        self.series.push(Series { name: String::new(), kind: Kind::Points, points, colour });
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
            let points =
                series.thinned().map(|(x, y)| (x, if self.is_logarithmic { y.log10() } else { y }));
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
        for series in &self.series {
            let colour = COLOURS[series.colour % COLOURS.len()];
            let points =
                Vec::from_iter(placed(series).iter().map(|(x, y)| (x / x_unit, y / y_unit)));
            let (radius, opacity) = if points.len() > 100 { (2, 0.45) } else { (4, 0.9) };
            let dot = |at| Circle::new(at, radius, colour.mix(opacity).filled());
            let drawn = match series.kind {
                Kind::Line => chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?,
                Kind::Points => chart.draw_series(points.into_iter().map(dot))?,
                Kind::Dots => chart.draw_series(
                    points.into_iter().map(|at| Circle::new(at, 1, colour.filled())),
                )?,
                Kind::Area => chart.draw_series([Polygon::new(points, colour.mix(0.15))])?,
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

impl Series {
    fn thinned(&self) -> impl Iterator<Item = (f64, f64)> {
        let stride = self.points.len().div_ceil(MOST_POINTS).max(1);
        // The lowest and the highest keep any outlier in view.
        let by_height = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        let ends = [self.points.iter().min_by(by_height), self.points.iter().max_by(by_height)];
        let ends =
            ends.into_iter().flatten().filter(move |_| stride > 1 && self.kind == Kind::Points);
        self.points.iter().step_by(stride).chain(ends).copied()
    }
}

pub(super) fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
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
