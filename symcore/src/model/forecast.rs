//! Runs a model with lags forward, over the rows whose targets are blank.

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::Model;
use crate::data::{Column, DataError, Table};
use crate::expr::{Expr, Lag};
use crate::front::{Front, IntervalError, Member};
use crate::noise::{Noise, Tails};
use crate::numbers::{Rng, half_width};

/// The futures that are simulated for a band.
const PATHS: usize = 2000;

impl Model {
    /// The table with a column for each [lag](crate::series::Lag) that the model has and it lacks.
    ///
    /// Where a target is NaN, later rows get the prediction in its place. So the model runs forward
    /// from the last rows that are known.
    pub fn with_lags(&self, table: &Table) -> Result<Table, DataError> {
        let schema = self.equation().schema();
        let Some(sequence) = &schema.sequence else { return Ok(table.clone()) };
        let lags = self.lags_to_make(table);
        let with_lags_of = |source: &Table| {
            let columns = lags.iter().zip(sequence.lagged(source, &lags)?);
            Ok(columns
                .fold(table.clone(), |table, (lag, own)| table.with_column(&lag.to_string(), &own)))
        };
        let steps = self.steps(&with_lags_of(table)?, &lags)?;
        let mut targets = Vec::from_iter(steps.iter().map(|step| step.measured.clone()));
        for rows in sequence.chains(table) {
            for (place, front) in
                (0..rows.len()).flat_map(|i| (0..steps.len()).map(move |j| (i, j)))
            {
                if targets[front][rows[place]].is_nan() {
                    let earlier = |front: usize, place: usize| targets[front][rows[place]];
                    let value = steps[front].value(&steps[front].expr, &rows, place, earlier);
                    targets[front][rows[place]] = value;
                }
            }
        }
        let filled = self.fronts.iter().zip(&targets);
        with_lags_of(
            &filled.fold(table.clone(), |table, (own, all)| table.with_column(own.target(), all)),
        )
    }

    /// The [intervals](Front::intervals) of each front, on the rows [with their lags](Self::with_lags).
    ///
    /// Where a row follows from earlier predictions, its range is that of simulated futures. Each of
    /// those has its own constants, within their doubt, and its own noise at every step.
    pub fn intervals(
        &self,
        table: &Table,
        level: f64,
    ) -> Result<Vec<Vec<[f64; 2]>>, IntervalError> {
        let lagged = self.with_lags(table)?;
        let intervals = self.fronts.iter().map(|front| front.intervals(&lagged, level));
        let mut intervals: Vec<_> = intervals.collect::<Result<_, _>>()?;
        let Some(sequence) = &self.equation().schema().sequence else { return Ok(intervals) };
        let (steps, rng) =
            (self.steps(&lagged, &self.lags_to_make(table))?, &mut Rng::seed_from_u64(0));
        let mut draws = Vec::from_iter(self.fronts.iter().map(|own| Draws::new(own.chosen(), rng)));
        let memory =
            steps.iter().flat_map(|step| &step.feedback).map(|own| own.steps).max().unwrap_or(0)
                + 1;

        for rows in sequence.chains(table) {
            // For the last few rows and each front, its values on every path if it was blank.
            let mut recent = vec![vec![Vec::new(); steps.len()]; memory];
            for (place, &row) in rows.iter().enumerate() {
                for (front, (step, draws)) in steps.iter().zip(&mut draws).enumerate() {
                    let is_simulated = |own: &Feedback| {
                        place >= own.steps
                            && !recent[(place - own.steps) % memory][own.front].is_empty()
                    };
                    let (is_ahead, is_blank) =
                        (step.feedback.iter().any(is_simulated), step.measured[row].is_nan());
                    let mut values = Vec::new();
                    if is_ahead || is_blank {
                        values = draws.noisy(rng, |path, expr| {
                            step.value(expr, &rows, place, |front, place| {
                                let simulated = recent[place % memory][front].get(path);
                                simulated.copied().unwrap_or(steps[front].measured[rows[place]])
                            })
                        });
                    }
                    if is_ahead {
                        intervals[front][row] = middle(values.clone(), level);
                    }
                    recent[place % memory][front] = if is_blank { values } else { Vec::new() };
                }
            }
        }
        Ok(intervals)
    }

    fn lags_to_make(&self, table: &Table) -> Vec<Lag> {
        let lags = self.equation().schema().lags().map(|(_, lag)| lag);
        lags.filter(|lag| table.find(&lag.to_string()).is_err() && table.find(&lag.column).is_ok())
            .collect()
    }

    /// One for each front, where the `lags` are those that were made.
    fn steps(&self, table: &Table, lags: &[Lag]) -> Result<Vec<Step>, DataError> {
        let step = |front: &Front| {
            let equation = front.chosen().equation.written_out();
            let (used, columns) = (equation.expr().inputs(), equation.read(table)?);
            let feedback = |(input, lag): (usize, Lag)| {
                let front = self.fronts.iter().position(|own| own.target() == lag.column)?;
                (used.contains(&input) && lags.contains(&lag)).then_some(Feedback {
                    input,
                    front,
                    steps: lag.steps,
                })
            };
            let feedback = equation.schema().lags().filter_map(feedback).collect();
            let measured =
                table.column(front.target()).map_or(vec![f64::NAN; table.rows()], Vec::from);
            Ok(Step { expr: equation.expr().clone(), used, columns, feedback, measured })
        };
        self.fronts.iter().map(step).collect()
    }
}

/// One equation, ready to be evaluated row by row.
struct Step {
    expr: Expr,
    used: Vec<usize>,
    columns: Vec<Column>,
    feedback: Vec<Feedback>,
    /// Its target, or NaN.
    measured: Vec<f64>,
}

/// An input that is the target of a front, some steps earlier.
struct Feedback {
    input: usize,
    front: usize,
    steps: usize,
}

impl Step {
    /// At a place among the `rows` of a chain. `earlier` gives a front's target at another place.
    fn value(
        &self,
        expr: &Expr,
        rows: &[usize],
        place: usize,
        earlier: impl Fn(usize, usize) -> f64,
    ) -> f64 {
        let mut inputs = vec![0.0; self.used.last().map_or(0, |last| last + 1)];
        self.used.iter().for_each(|&input| inputs[input] = self.columns[input].at(rows[place]));
        for &Feedback { input, front, steps } in &self.feedback {
            inputs[input] =
                place.checked_sub(steps).map_or(f64::NAN, |place| earlier(front, place));
        }
        Some(expr.evaluate(&inputs)).filter(|value| value.is_finite()).unwrap_or(f64::NAN)
    }
}

/// What is random about one equation.
struct Draws {
    /// For each path, the formula with its constants, and a factor for the doubt in the size of the noise.
    paths: Vec<(Expr, f64)>,
    noise: Noise,
    /// Errors of size 1, one for each path.
    errors: Vec<f64>,
}

impl Draws {
    fn new(Member { equation, covariance, noise, .. }: &Member, rng: &mut Rng) -> Self {
        let noise = noise.unwrap_or(Noise::even(0.0));
        let (root, degrees) =
            covariance.as_ref().map_or((&[][..], None), |own| (&own.root, own.degrees));
        let mut normals = quantiles(None);
        // Student's t over the normal has the quantiles of the size, closely enough.
        let sizes = quantiles(degrees).into_iter().zip(&normals).map(|(t, z)| t / z);
        let mut paths = Vec::from_iter(sizes.map(|size| (equation.expr().clone(), size)));
        for column in 0..root.iter().map(Vec::len).max().unwrap_or(0) {
            normals.shuffle(rng);
            for ((expr, size), normal) in paths.iter_mut().zip(&normals) {
                for (constant, row) in expr.parameters_mut().iter_mut().zip(root) {
                    *constant += *size * normal * row.get(column).unwrap_or(&0.0);
                }
            }
        }
        paths.iter_mut().for_each(|(expr, _)| *expr = equation.schema().written_out(expr));
        let tails = if let Tails::Student(own) = noise.tails { Some(own) } else { None };
        Self { paths, noise, errors: quantiles(tails) }
    }

    /// The `value` of each path's formula, with fresh noise.
    fn noisy(&mut self, rng: &mut Rng, value: impl Fn(usize, &Expr) -> f64) -> Vec<f64> {
        self.errors.shuffle(rng);
        let noisy = |(path, ((expr, size), error)): (usize, (&(Expr, f64), &f64))| {
            let value = value(path, expr);
            value + size * error * self.noise.deviation(value)
        };
        self.paths.iter().zip(&self.errors).enumerate().map(noisy).collect()
    }
}

/// Evenly spaced ones of Student's t, or of the normal distribution.
fn quantiles(degrees: Option<f64>) -> Vec<f64> {
    let upper =
        (0..PATHS / 2).map(|place| half_width((2 * place + 1) as f64 / PATHS as f64, degrees));
    upper.flat_map(|own| [own, -own]).collect()
}

/// The range of this share of the paths that still have a value, if most do.
fn middle(mut values: Vec<f64>, level: f64) -> [f64; 2] {
    values.retain(|value| !value.is_nan());
    if 2 * values.len() < PATHS {
        return [f64::NAN; 2];
    }
    values.sort_unstable_by(f64::total_cmp);
    let beyond = (0.5 * (1.0 - level) * values.len() as f64) as usize;
    [values[beyond], values[values.len() - 1 - beyond]]
}
