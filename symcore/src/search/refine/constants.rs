//! How well the rows pin down a formula's constants, and how large its noise really is.

use crate::cpu::{self, Objective};
use crate::data::Sample;
use crate::expr::Expr;
use crate::linear::Triangle;
use crate::loss::{Likelihood, Link, Loss, SquaredError};
use crate::noise::Noise;
use crate::search::score::{Correlated, Evidence, Family, Rows, Scorer};
use crate::statistics::median;

/// The rows cannot tell a constant from the others if freeing those widens its variance this much.
const MOST_WIDENING: f64 = 1e26;
/// A slight ridge shares the doubt among all the constants that can stand in for one another.
const RIDGE: f64 = 3e-14;
/// Errors that drift say little of their mean, but their steps still show their size.
const FEWEST_DEGREES: f64 = 8.0;

pub(crate) struct Estimates {
    /// The standard error of each parameter that has one.
    pub errors: Vec<Option<f64>>,
    /// The interval of each that has been [profiled](super::Refiner::profile).
    pub intervals: Vec<Option<[f64; 2]>>,
    /// The rise in the loss that is worth one standard error, unless the loss is a robust one.
    pub variance: Option<f64>,
    /// For each parameter, its row of a square root of their covariance.
    pub root: Vec<Vec<f64>>,
    /// The degrees of freedom with which the size of the noise is known. `None` if it was given.
    pub degrees: Option<f64>,
    /// Only under squared error, and where there are rows to spare.
    pub noise: Option<Noise>,
}

impl Estimates {
    /// As if only this share of the rows had been there.
    pub(crate) fn of_share(mut self, share: f64) -> Self {
        let entries = self.errors.iter_mut().flatten().chain(self.root.iter_mut().flatten());
        entries.for_each(|entry| *entry /= share.sqrt());
        self.variance = self.variance.map(|variance| variance / share);
        self
    }
}

/// The `rows` have been weighed for `expr`. The `fixed` parameters were never fitted.
pub(crate) fn estimated(scorer: &Scorer, rows: &Rows, expr: &Expr, fixed: &[usize]) -> Estimates {
    let (problem, values) = (&scorer.problem, expr.parameters());
    let is_free = |i: &usize| !fixed.contains(i) && problem.is_free(*i, values[*i]);
    let free = Vec::from_iter((0..values.len()).filter(is_free));
    // The constants were fitted on all rows, of which these may be a sample.
    let is_all = rows.sample.rows() == scorer.all.sample.rows();
    let growth = if is_all { 1.0 } else { scorer.all.evidence.rows / scorer.check.evidence.rows };
    let doubt = Doubt::new(
        scorer,
        rows,
        expr,
        (scorer.loss(expr, rows), growth * rows.evidence.rows),
        free.len(),
    );
    let (model, units) =
        Objective::new(expr, &rows.sample, doubt.modelled).precise_model(values, &free);
    let model = model.part(&Vec::from_iter(0..free.len()), |_| RIDGE);
    doubt.estimates(values.len(), &free, (model, &units))
}

/// The same for each group of a family, on all rows. `whole` is one formula for all groups.
pub(crate) fn estimated_by_group(
    scorer: &Scorer,
    rows: &Rows,
    family: &Family,
    whole: &Expr,
) -> Vec<Estimates> {
    let (problem, values) = (&scorer.problem, family.first().parameters());
    let is_free = |i: &usize| family.own.contains(i) || problem.is_free(*i, values[*i]);
    let free = (0..values.len()).filter(is_free).count() + family.further_constants();
    let doubt = Doubt::new(
        scorer,
        rows,
        whole,
        (family.loss(&rows.groups, problem.loss()), rows.evidence.rows),
        free,
    );
    let joint = family.joint(problem, &rows.parts(), doubt.modelled);
    joint.joined(RIDGE).map(|model| doubt.estimates(values.len(), &joint.free, model)).collect()
}

/// What the errors of a fit say of the noise, and so of all its constants.
struct Doubt<'a> {
    /// The loss whose curvature, times the variance, is the inverse of the covariance.
    modelled: &'a dyn Loss,
    variance: f64,
    is_robust: bool,
    degrees: Option<f64>,
    noise: Option<Noise>,
}

impl<'a> Doubt<'a> {
    /// After `free` constants were fitted to `count` rows like these, with this mean loss.
    fn new(
        scorer: &'a Scorer,
        rows: &Rows,
        expr: &Expr,
        (mean, count): (f64, f64),
        free: usize,
    ) -> Self {
        let (problem, loss) = (&scorer.problem, scorer.problem.loss());
        // Under plain least squares the errors are the textbook's, however small.
        let resolution = if rows.learned.is_some() { rows.evidence.resolution } else { 0.0 };
        let evidence = Evidence { rows: count, resolution, ..rows.evidence };
        let excess = evidence.excess(mean);
        let inflation = evidence.inflation(free);

        let is_promised = evidence.expected.is_some_and(|promised| inflation * excess < promised);
        let has_known_scale = evidence.likelihood == Likelihood::Absolute;
        let degrees = (!has_known_scale && !is_promised).then_some(count - free as f64);
        // The size of correlated errors is known only as well as from so many independent ones.
        let degrees = degrees.map(|degrees| match rows.correlated.as_deref() {
            Some(Correlated { independent_rows, .. }) => {
                let fewest = if rows.drift() { FEWEST_DEGREES } else { 1.0 };
                degrees.min((independent_rows - free as f64).max(fewest))
            }
            None => degrees,
        });
        let is_robust =
            !loss.is_squared_error() && !has_known_scale && loss.link() == Link::Identity;
        let (modelled, variance): (&dyn Loss, f64) = if is_robust {
            (&SquaredError, inflation * robust_variance(expr, &rows.sample, loss) / count)
        } else {
            (loss, evidence.information(evidence.floor + excess, free).recip())
        };

        let noise = match &rows.learned {
            Some(learned) if !learned.noise.is_plain() => {
                learned.noise.times(if is_promised { 1.0 } else { inflation.sqrt() })
            }
            _ => {
                let deviation = (inflation * excess).max(evidence.expected.unwrap_or(0.0)).sqrt();
                let is_learned = rows.learns_noise() && !problem.is_weighted;
                Noise {
                    is_learned,
                    ..Noise::even(deviation.max(problem.precision.of_last_digit()))
                }
            }
        };
        let weights = scorer.check.sample.weights();
        let typical_weight = median(weights.iter().copied()) * weights.len() as f64;
        let noise = loss.is_squared_error().then(|| noise.times(typical_weight.sqrt().recip()));
        Self { modelled, variance, is_robust, degrees, noise }
    }

    /// For a formula of this many parameters, from the model in the `free` ones and their units.
    fn estimates(
        &self,
        parameters: usize,
        free: &[usize],
        (model, units): (Triangle, &[f64]),
    ) -> Estimates {
        let &Self { variance, degrees, noise, .. } = self;
        let (mut errors, mut root) = (vec![None; parameters], vec![Vec::new(); parameters]);
        let intervals = vec![None; parameters];
        if degrees.is_some_and(|degrees| degrees <= 0.0) {
            return Estimates { errors, intervals, variance: None, root, degrees, noise: None };
        }
        for (place, (&index, row)) in free.iter().zip(model.inverse_root()).enumerate() {
            let length = row.iter().fold(0.0, |length, entry| entry.hypot(length));
            let is_distinct =
                (0.5..MOST_WIDENING).contains(&(length * model.length(place)).powi(2));
            let scale = variance.sqrt() * units[place];
            errors[index] = Some(scale * length).filter(|error| is_distinct && error.is_finite());
            root[index] = row.iter().map(|entry| scale * entry).collect();
        }
        let variance = (!self.is_robust).then_some(variance);
        Estimates { errors, intervals, variance, root, degrees, noise }
    }
}

/// The variance of Gaussian errors that would leave the constants as uncertain: Huber's
/// `E[ψ²]/E[ψ']²`, with the slope taken over a window, since ψ may be a step.
fn robust_variance(expr: &Expr, sample: &Sample, loss: &dyn Loss) -> f64 {
    let values = cpu::evaluate(expr, &sample.inputs, sample.rows());
    let rows = || values.iter().zip(sample.target());
    let window =
        2.0 * median(rows().map(|(p, y)| (p - y).abs())) * (values.len() as f64).powf(-0.2);
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        rows().zip(sample.weights()).map(|((&p, &y), weight)| weight * of(p, y)).sum::<f64>()
    };
    let rise = mean(&|p, y| loss.gradient(p + window, y) - loss.gradient(p - window, y));
    mean(&|p, y| loss.gradient(p, y).powi(2)) * (2.0 * window / rise).powi(2)
}
