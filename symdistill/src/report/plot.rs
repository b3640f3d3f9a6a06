//! Plots as SVG.

use std::ops::Range;

use plotters::prelude::*;
use symcore::DataError;

use super::readable::{number, printable};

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
    /// For each axis.
    is_logarithmic: [bool; 2],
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
    /// Each two points are the ends of a bar.
    Bars,
    /// The points are its outline, and it has this opacity.
    Area(f64),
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
        Self { labels: [x, y].map(printable), is_logarithmic: [false; 2], series: Vec::new() }
    }

    /// Makes the vertical axis logarithmic.
    pub fn logarithmic(self) -> Self {
        self.scaled([false, true])
    }

    /// With these axes logarithmic. On the horizontal one, 0 stands a decade below all else.
    pub(super) fn scaled(self, is_logarithmic: [bool; 2]) -> Self {
        Self { is_logarithmic, ..self }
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

    /// Adds bars in the colour of the last series, unless there are too many to see.
    pub(super) fn bars(self, ends: impl Iterator<Item = [(f64, f64); 2]>) -> Self {
        let points = Vec::from_iter(ends.flatten().take(MOST_POINTS + 1));
        if points.len() > MOST_POINTS { self } else { self.beside_last("", Kind::Bars, points) }
    }

    /// Shades what lies between a low and a high value at each place, in the colour of the last series.
    pub(super) fn band(
        self,
        name: &str,
        ends: impl Iterator<Item = (f64, [f64; 2])>,
        opacity: f64,
    ) -> Self {
        let (low, high): (Vec<_>, Vec<_>) =
            ends.map(|(x, [low, high])| ((x, low), (x, high))).unzip();
        self.beside_last(
            name,
            Kind::Area(opacity),
            low.into_iter().chain(high.into_iter().rev()).collect(),
        )
    }

    /// Moves some points of the first series to series of their own. Their places are in order.
    pub(super) fn marked(mut self, kinds: [(&str, &Vec<usize>); 2]) -> Self {
        let Some(first) = self.series.first_mut() else { return self };
        let all = std::mem::take(&mut first.points);
        let is_plain =
            |place: &usize| kinds.iter().all(|(_, places)| places.binary_search(place).is_err());
        first.points = (0..all.len()).filter(is_plain).map(|place| all[place]).collect();
        kinds.into_iter().fold(self, |plot, (name, places)| {
            plot.points(name, places.iter().map(|&place| all[place]))
        })
    }

    fn beside_last(mut self, name: &str, kind: Kind, points: Vec<(f64, f64)>) -> Self {
        let (name, colour) = (printable(name), self.series.last().map_or(0, |last| last.colour));
        self.series.extend((!points.is_empty()).then_some(Series { name, kind, points, colour }));
        self
    }

    fn with(mut self, name: &str, kind: Kind, points: Vec<(f64, f64)>) -> Self {
        let (name, colour) =
            (printable(name), self.series.last().map_or(0, |last| last.colour + 1));
        self.series.extend((!points.is_empty()).then_some(Series { name, kind, points, colour }));
        self
    }

    /// Adds points in the colour of the last series.
    pub(super) fn points_of_last(self, points: impl Iterator<Item = (f64, f64)>) -> Self {
        self.beside_last("", Kind::Points, points.collect())
    }

    /// The plot as an `svg` element, which is also a whole SVG file.
    pub fn svg(&self) -> Result<String, PlotError> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(|error| PlotError::Drawing(error.to_string()))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let [is_across, is_up] = self.is_logarithmic;
        let positive = |kinds: &[Kind], of: fn(&(f64, f64)) -> f64| {
            let series = self.series.iter().filter(|series| kinds.contains(&series.kind));
            extent(series.flat_map(|series| &series.points).map(|point| of(point).log10())).start
        };
        let zero = positive(&[Kind::Points, Kind::Line], |point| point.0).round() - 1.0;
        // A band or a bar that reaches 0 is cut off a little below the rows.
        let floor = positive(&[Kind::Points, Kind::Line], |point| point.1) - 0.5;
        let placed = |series: &Series| -> Vec<(f64, f64)> {
            let is_cut = matches!(series.kind, Kind::Bars | Kind::Area(_));
            let place = |(x, y): (f64, f64)| {
                let up = if is_cut && !y.is_nan() { y.log10().max(floor) } else { y.log10() };
                (if is_across { x.log10().max(zero) } else { x }, if is_up { up } else { y })
            };
            series
                .thinned()
                .map(place)
                .filter(|(x, y)| x.abs() < 1e300 && y.abs() < 1e300)
                .collect()
        };
        let all: Vec<(f64, f64)> = self.series.iter().flat_map(placed).collect();
        let [across, up] =
            [extent(all.iter().map(|p| p.0)), extent(all.iter().map(|p| p.1))].map(padded);
        // plotters finds no ticks on a very short axis, so each is drawn in a unit near its length.
        let unit = |axis: &Range<f64>| 10f64.powf((axis.end - axis.start).log10().floor());
        let (x_unit, y_unit) = (unit(&across), unit(&up));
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
        let width = |&x: &f64| match x * x_unit {
            x if is_across && (x - zero).abs() < 1e-9 => "0".to_owned(),
            x if is_across => decade(x, &across),
            x => tick(x, &across),
        };
        let height = |&y: &f64| if is_up { decade(y * y_unit, &up) } else { tick(y * y_unit, &up) };
        chart
            .configure_mesh()
            .x_desc(&self.labels[0])
            .y_desc(&self.labels[1])
            .x_labels(6)
            .y_labels(7)
            .x_label_formatter(&width)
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
                Kind::Bars => chart.draw_series(
                    points.chunks(2).map(|ends| PathElement::new(ends, colour.mix(opacity))),
                )?,
                Kind::Area(opacity) => {
                    chart.draw_series([Polygon::new(points, colour.mix(opacity))])?
                }
            };
            if !series.name.is_empty() {
                let drawn = drawn.label(&series.name);
                match series.kind {
                    Kind::Line => drawn.legend(move |(x, y)| {
                        PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2))
                    }),
                    Kind::Area(opacity) => drawn.legend(move |(x, y)| {
                        Rectangle::new([(x, y - 5), (x + 16, y + 5)], colour.mix(opacity).filled())
                    }),
                    _ => drawn.legend(move |(x, y)| Circle::new((x + 8, y), 4, colour.filled())),
                };
            }
        }
        if self.series.iter().any(|series| !series.name.is_empty()) {
            chart
                .configure_series_labels()
                .position(emptiest_corner(&all, [&across, &up]))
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

/// Where a legend hides the fewest points.
fn emptiest_corner(points: &[(f64, f64)], [across, up]: [&Range<f64>; 2]) -> SeriesLabelPosition {
    use SeriesLabelPosition::{LowerLeft, LowerRight, UpperLeft, UpperRight};
    let share = |value: f64, axis: &Range<f64>| (value - axis.start) / (axis.end - axis.start);
    let hidden = |(_, x, y): &(_, f64, f64)| {
        let is_near = |point: &&(f64, f64)| {
            (share(point.0, across) - x).abs() < 0.5 && (share(point.1, up) - y).abs() < 0.4
        };
        points.iter().filter(is_near).count()
    };
    let corners = [
        (UpperRight, 1.0, 1.0),
        (LowerRight, 1.0, 0.0),
        (UpperLeft, 0.0, 1.0),
        (LowerLeft, 0.0, 0.0),
    ];
    corners.into_iter().min_by_key(hidden).map_or(UpperRight, |corner| corner.0)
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

/// The label at a power of ten on a logarithmic axis. One that spans two decades labels only whole ones.
fn decade(power: f64, axis: &Range<f64>) -> String {
    let is_whole = (power - power.round()).abs() < 1e-9;
    match number(10f64.powf(power), 2) {
        _ if !is_whole && axis.end - axis.start >= 2.0 => String::new(),
        text if axis.start > -3.5 && axis.end < 5.5 => text,
        _ => format!("{:.1e}", 10f64.powf(power)).replace(".0e", "e"),
    }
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
