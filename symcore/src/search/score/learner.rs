//! Learns the noise from a formula's errors.
//!
//! Its variance is even, or grows with the value or with its square. Its tails are Gaussian, those
//! of Student's t, or Gaussian with stray rows. Each departure from even Gaussian noise pays for
//! itself in nats, and the likeliest model wins.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use super::evidence::Evidence;
use super::growth::{Growth, Standardised};
use super::lawless::LAWLESS_SHARE;
use super::sizes::Sizes;
use super::tails::{Core, DEGREES, TailFit};
use crate::data::Sample;
use crate::noise::{Noise, Tails};
use crate::search::problem::{Group, LEAST_SHARE, Neighbours, Precision, Problem};

/// Errors with no more kurtosis than this have no tails to explain. A Gaussian has 3.
const NORMAL_KURTOSIS: f64 = 3.2;
/// The large errors that are compared with those of their neighbours.
const MOST_QUESTIONED: usize = 32;

/// Noise has a roughness of 1, give or take 0.1.
pub(crate) const ROUGH_AS_NOISE: f64 = 0.7;
/// Where there is no law, a stray row must be off by this many times the width of the target.
const GROSS: f64 = 2.0;
pub(crate) const LARGE_SHARE: f64 = 1.0 / 3.0;
/// A neighbour agrees with an error if its own is at least this share of that, or is large too.
const CONFIRMING: f64 = 0.3;

/// The noise of one formula.
#[derive(Clone)]
pub(crate) struct Learned {
    /// For a row of the mean weight, and without allowing for what the fit has hidden.
    pub noise: Noise,
    pub growth: Growth,
    /// The negative log-likelihood, on the scale on which even Gaussian noise has `n/2·ln(loss)`.
    pub errors: f64,
    /// How many Gaussian rows would say as much about the constants.
    pub rows: f64,
    /// The variance on each row, up to a common factor.
    pub variances: Vec<f64>,
    /// What each row counts for beyond that: less in a heavy tail, and 0 if it is stray.
    pub trust: Vec<f64>,
    /// Set if groups differ in the size of their noise.
    pub sizes: Option<Sizes>,
}

#[derive(Clone)]
pub(crate) struct NoiseLearner {
    pub sample: Sample,
    neighbours: Arc<Neighbours>,
    pub precision: Precision,
    /// The median size of the target, which all values are divided by.
    unit: f64,
    smallest: f64,
    growths: Vec<Growth>,
    /// The variance that error bars promise.
    promised: f64,
    /// How far a stray row typically lies. `None` where most targets are equal, and so all the
    /// others would seem stray.
    width: Option<f64>,
    /// The mean square of errors beyond which the table is taken to have no law.
    most_unexplained: Option<f64>,
}

impl NoiseLearner {
    pub(crate) fn new(problem: &Problem, sample: &Sample, evidence: &Evidence) -> Self {
        let mut targets = problem.check.target().to_vec();
        let mut sizes = Vec::from_iter(targets.iter().map(|y| y.abs()).filter(|y| *y > 0.0));
        sizes.extend(sizes.is_empty().then_some(1.0));
        targets.sort_by(f64::total_cmp);
        sizes.sort_by(f64::total_cmp);
        let quantile = |sorted: &[f64], share: f64| sorted[(share * sorted.len() as f64) as usize];
        let smallest = sizes[0].max(LEAST_SHARE * sizes[sizes.len() - 1]);
        let unit = quantile(&sizes, 0.5).max(smallest);

        let small = quantile(&sizes, 0.1).max(smallest);
        let growing = Growth::uneven(smallest / unit, small / unit, targets[0] > 0.0);
        let middle = quantile(&targets, 0.5);
        let is_varied = 2 * targets.iter().filter(|y| **y == middle).count() <= targets.len();
        Self {
            sample: sample.clone(),
            neighbours: Arc::new(Neighbours::new(sample, &problem.data.usable())),
            precision: problem.precision,
            unit,
            smallest,
            most_unexplained: problem
                .may_have_no_law
                .then(|| LAWLESS_SHARE * evidence.spread / unit / unit),
            // Weights and error bars say how the noise varies.
            growths: [Growth::EVEN]
                .into_iter()
                .chain(growing.filter(|_| !problem.is_weighted))
                .collect(),
            promised: evidence.expected.unwrap_or(0.0) / unit / unit,
            width: is_varied.then(|| (quantile(&targets, 0.85) - quantile(&targets, 0.15)) / unit),
        }
    }

    /// One that learns any noise, however much a formula leaves unexplained.
    pub(super) fn unbounded(&self) -> Option<Self> {
        self.most_unexplained.map(|_| Self { most_unexplained: None, ..self.clone() })
    }

    /// The error that rounding explains in a target. No error counts as smaller.
    pub(crate) fn rounding(&self, target: f64) -> f64 {
        let (precision, size) = (self.precision, target.abs().max(self.smallest));
        precision.at(size).max(precision.of_last_digit()).max(precision.of_cancellation(size))
    }

    /// How the noise about `values` differs between groups, unless the user has said how it varies.
    pub(super) fn sizes_by_group(
        &self,
        values: &[f64],
        groups: &[Group],
        own: usize,
    ) -> Option<Sizes> {
        let square =
            |(&y, f): (&f64, &f64)| ((y - f).abs().max(self.rounding(y)) / self.unit).powi(2);
        let squares = || Vec::from_iter(self.sample.target().iter().zip(values).map(square));
        (self.growths.len() > 1).then(|| Sizes::new(&squares(), groups, own))
    }

    /// The noise about the `values` of a formula with this many fitted constants.
    pub(crate) fn learn(
        &self,
        values: &[f64],
        constants: usize,
        only: Option<Growth>,
        sizes: Option<&Sizes>,
    ) -> Option<Learned> {
        let residuals = self.sample.target().iter().zip(values).map(|(y, f)| (y - f) / self.unit);
        let residuals =
            Some(Vec::from_iter(residuals)).filter(|all| all.iter().all(|r| r.is_finite()))?;
        let mut all = self.standardised(
            values,
            &residuals,
            only.as_ref().map_or(&self.growths, std::slice::from_ref),
        );
        if let Some(sizes) = sizes {
            all = all.into_iter().map(|errors| errors.divided_by(&sizes.of_rows)).collect();
        }

        // Smaller noise pins the constants down further, which their Occam factor charges for.
        let demerit = |fit: &TailFit| {
            fit.nats - 0.5 * constants as f64 * (fit.variance.ln() + fit.errors.log_variance)
        };
        let is_fair = |fit: &TailFit| {
            fit.errors.growth.degree == 0 && !matches!(fit.tails, Tails::Student(_))
                || only.is_some_and(|own| own.degree > 0)
                || self.has_law(&residuals, &fit.strays)
        };
        let normal = all.iter().map(|errors| TailFit::normal(errors, self.promised));
        let mut best = lowest(normal.filter(is_fair), demerit)?;
        if let Some(width) = self.width.filter(|_| best.errors.kurtosis() > NORMAL_KURTOSIS) {
            // The likeliest growth whatever the tails, and the plainest.
            let errors = lowest(all.iter().map(TailFit::quick_student), |fit| fit.nats)?.errors;
            let mut fits = self.with_tails(errors, &residuals, width);
            if !std::ptr::eq(errors, &all[0]) {
                fits.extend(self.with_tails(&all[0], &residuals, width));
            }
            fits.retain(|fit| values.len() > fit.strays.len() + constants + 1 && is_fair(fit));
            best = lowest(fits.into_iter().chain([best]), demerit)?;
        }

        // A formula that is off by a third, and smoothly so, has errors of its own and not noise.
        let share = (best.variance * best.errors.growth.variance(1.0)).sqrt();
        let is_misfit = || share > LARGE_SHARE && !self.are_scattered(&residuals);
        if only.is_none() && best.errors.growth.degree > 0 && is_misfit() {
            return self.learn(values, constants, Some(Growth::EVEN), sizes);
        }

        let (growth, deviation) = (best.errors.growth, best.variance.sqrt() * self.unit);
        let power = 0.5 * f64::from(growth.degree);
        let scale = if growth.degree == 0 { 0.0 } else { deviation / self.unit.powf(power) };
        let variance = |row: usize| {
            growth.variance(values[row] / self.unit) * sizes.map_or(1.0, |own| own.of_rows[row])
        };
        Some(Learned {
            noise: Noise {
                floor: deviation * growth.variance(0.0).sqrt(),
                scale,
                power,
                tails: best.tails,
                is_learned: self.growths.len() > 1,
                differs_by_group: sizes.is_some(),
                correlation: None,
            },
            growth,
            errors: best.nats
                + sizes.map_or(0.0, |own| own.nats)
                + best.errors.rows() * (self.unit.ln() - 0.5 * (1.0 + TAU.ln())),
            rows: best.informative_rows(),
            variances: (0..values.len()).map(variance).collect(),
            trust: best.trust(),
            sizes: sizes.cloned(),
        })
    }

    /// Whether these errors are small enough for a law's noise, once the `strays` are left out.
    ///
    /// Larger ones are mostly the formula's own. Weights that followed them would let it neglect the
    /// rows with the largest values, and do worse than a linear regression.
    fn has_law(&self, residuals: &[f64], strays: &[usize]) -> bool {
        let square = |row: usize| self.sample.weights()[row] * residuals[row].powi(2);
        let all = || (0..residuals.len()).map(square).sum::<f64>();
        self.most_unexplained
            .is_none_or(|most| all() - strays.iter().copied().map(square).sum::<f64>() <= most)
    }

    /// Whether the signs of errors are as independent between neighbours as those of noise are.
    pub(crate) fn are_scattered(&self, errors: &[f64]) -> bool {
        self.neighbours.roughness(&Vec::from_iter(errors.iter().map(|error| error.signum())))
            > ROUGH_AS_NOISE
    }

    fn standardised(
        &self,
        values: &[f64],
        residuals: &[f64],
        growths: &[Growth],
    ) -> Vec<Standardised> {
        let (rows, scale) = (values.len() as f64, self.unit.recip());
        let squares = residuals.iter().zip(self.sample.target()).zip(self.sample.weights());
        let squares = Vec::from_iter(squares.map(|((r, &y), weight)| {
            rows * weight * r.abs().max(self.rounding(y) * scale).powi(2)
        }));
        let under = |&growth: &Growth| {
            if growth.is_skewed && values.iter().all(|f| *f > 0.0) {
                return self.deviances(growth, values);
            }
            let variances = Vec::from_iter(values.iter().map(|f| growth.variance(f * scale)));
            let squares = squares.iter().zip(&variances).map(|(square, v)| square / v).collect();
            Standardised::new(growth, squares, variances)
        };
        growths.iter().map(under).collect()
    }

    /// The gamma distribution is nearly Gaussian in these. For small errors they are the squares of
    /// the relative errors, and a series keeps their digits.
    fn deviances(&self, growth: Growth, values: &[f64]) -> Standardised {
        let deviance = |(&y, f): (&f64, &f64)| match (y - f) / f {
            error if error.abs() < 0.05 => {
                (error * error * (1.0 - error * (2.0 / 3.0 - 0.5 * error)))
                    .max((self.rounding(y) / y).powi(2))
            }
            error => 2.0 * (error - (y / f).ln()),
        };
        let targets = self.sample.target().iter();
        let variances = targets.clone().map(|y| (y / self.unit).powi(2)).collect();
        Standardised::new(growth, targets.zip(values).map(deviance).collect(), variances)
    }

    /// The fits with heavy tails or stray rows that the neighbours allow.
    ///
    /// A stray row lies anywhere, but a peak or a step has neighbours that err in the same way.
    fn with_tails<'a>(
        &self,
        errors: &'a Standardised,
        residuals: &[f64],
        width: f64,
    ) -> Vec<TailFit<'a>> {
        let (squares, core) = (&errors.squares, Core::new(errors, self.promised));

        let is_large = |row: usize| squares[row] > 9.0 * core.start;
        let mut large = Vec::from_iter((0..squares.len()).filter(|&row| is_large(row)));
        large.sort_by(|&a, &b| squares[b].total_cmp(&squares[a]));
        // They are taken from all sizes, since a few lone rows may top a whole run of others.
        let stride = large.len().div_ceil(MOST_QUESTIONED).max(1);
        let questioned = Vec::from_iter(large.iter().copied().step_by(stride));
        let others = Vec::from_iter(large.iter().copied().filter(|row| !questioned.contains(row)));
        let agrees = |row: usize, other: usize| {
            let share = residuals[other] / residuals[row];
            share >= CONFIRMING || share > 0.0 && is_large(other)
        };
        let agreeing = |row: usize, nearest: usize| {
            self.neighbours
                .of(row)
                .into_iter()
                .take(nearest)
                .filter(|&own| agrees(row, own))
                .count()
        };
        // Two strays may lie side by side, but hardly most of them.
        let paired = questioned.iter().filter(|&&row| agreeing(row, 2) > 0).count();
        let is_confirmed = |&&row: &&usize| {
            agreeing(row, 5) >= 3 || 2 * paired > questioned.len() && agreeing(row, 2) > 0
        };
        let (confirmed, mut lone): (Vec<usize>, Vec<usize>) =
            questioned.iter().partition(is_confirmed);
        // At the edge of a step, only the neighbours on one side agree.
        let is_edge = |row: usize| {
            self.neighbours
                .of(row)
                .into_iter()
                .any(|own| confirmed.contains(&own) && agrees(row, own))
        };
        lone.retain(|&row| !is_edge(row));
        if 2 * lone.len() < questioned.len() && !others.is_empty() {
            return Vec::new();
        }

        // A stray error is drawn from a wide Cauchy distribution.
        let as_stray = |&row: &usize| {
            let precision = errors.rows() * self.sample.weights()[row] / errors.variances[row];
            (
                row,
                (PI * width * (1.0 + (residuals[row] / width).powi(2))).ln() + 0.5 * precision.ln(),
            )
        };
        let degrees = DEGREES.into_iter().filter(|_| 2 * lone.len() >= questioned.len());
        let suspects = Vec::from_iter(lone.iter().chain(&others).map(as_stray));
        let students = degrees.map(|degrees| TailFit::student(errors, degrees, core));
        let mut strays = TailFit::strays(errors, &suspects, core);
        if strays.as_ref().is_some_and(|own| !self.has_law(residuals, &own.strays)) {
            let gross =
                suspects.into_iter().filter(|(row, _)| residuals[*row].abs() > GROSS * width);
            strays = TailFit::strays(errors, &Vec::from_iter(gross), core);
        }
        students.chain(strays).collect()
    }
}

/// The item with the lowest finite key.
fn lowest<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    let keyed = items.into_iter().map(|item| (key(&item), item)).filter(|(key, _)| key.is_finite());
    keyed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}
