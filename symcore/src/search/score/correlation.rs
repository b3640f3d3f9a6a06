//! Learns how a formula's errors are correlated: along the time or the rows, or among replicates.
//!
//! Rough errors that drift are noise. Smooth ones are signal that the formula has not explained, and
//! are not excused.

use super::evidence::Evidence;
use super::lawless::LAWLESS_SHARE;
use super::series::{KernelFit, Series};
use crate::cpu::Linearised;
use crate::data::{Sample, Step, Whitening, range};
use crate::noise::Correlation;
use crate::search::problem::{Axis, Problem, has_history, time_input};

/// For correlated errors, with the digits of their kernel. Smooth errors need as much of a lead.
const NATS_FOR_CORRELATION: f64 = 3.0;
/// And more in a search, where drift could swallow a real peak or wave.
const NATS_AGAINST_FEATURES: f64 = 5.0;
/// A forecast allows for a random walk unless the rows speak against one by this much.
const NATS_AGAINST_A_WALK: f64 = 10.0;
/// At fewer places than this, only small errors may be shared. Large ones are the effect of the
/// place, as that of a treatment is.
const FEW_PLACES: usize = 8;

/// The orders that some rows have, which are in one part or in a part for each group.
pub(super) struct Orders {
    /// For each axis, the steps through each part.
    axes: Vec<(Axis, Vec<Vec<Step>>)>,
    /// The input that is the time, and the sum of its ranges in the parts.
    time: Option<(usize, f64)>,
    is_searched: bool,
}

/// The correlated noise of one formula.
pub(crate) struct Correlated {
    pub correlation: Correlation,
    /// How many independent rows would say as much about a mean.
    pub independent_rows: f64,
    /// For errors that may wander: the input that is the time, and the multiple of their variance
    /// that each unit of it adds.
    pub diffusion: Option<(usize, f64)>,
    /// What it adds to the negative log-likelihood of the whitened errors.
    pub(super) nats: f64,
    /// The share of each error that is its own.
    pub(super) white: f64,
}

impl Orders {
    pub(super) fn new(problem: &Problem, parts: &[&Sample]) -> Self {
        // A formula in the target's own past says what drift would.
        let may_drift = !problem.data.is_autoregressive();
        let time = time_input(&problem.data, parts).filter(|_| may_drift);
        let is_history = may_drift
            && 2 * parts.iter().filter(|own| has_history(own, time)).count() >= parts.len();
        let candidates =
            [Some(Axis::Replicates), is_history.then_some(Axis::Rows), time.map(Axis::Time)];
        let mut axes: Vec<(Axis, Vec<Vec<Step>>)> = Vec::new();
        for axis in candidates.into_iter().flatten() {
            let steps = Vec::from_iter(parts.iter().map(|own| axis.steps(own)));
            if steps.iter().flatten().any(|step| step.gap.is_finite()) {
                axes.push((axis, steps));
            }
        }
        let duration = |input: usize| {
            parts.iter().map(|own| range(&own.inputs[input])).map(|(low, high)| high - low).sum()
        };
        Self {
            axes,
            time: time.map(|input| (input, duration(input))),
            is_searched: !problem.is_given(),
        }
    }

    /// The likeliest correlation of the weighted `errors` of each part, if it pays for itself, with
    /// the whitening of each. `linearised` gives the same errors with their Jacobians.
    pub(super) fn learn(
        &self,
        (parts, evidence): (&[&Sample], &Evidence),
        errors: &[Vec<f64>],
        linearised: impl FnOnce() -> Option<Vec<Linearised>>,
    ) -> Option<(Correlated, Vec<Whitening>)> {
        let mut axes = self.axes.iter().filter(|(_, steps)| may_be_rough(steps, errors)).peekable();
        let linearised = axes.peek().and_then(|_| linearised())?;
        let fitted = |(axis, steps): &(Axis, Vec<Vec<Step>>)| {
            let steps =
                Vec::from_iter(steps.iter().zip(parts).map(|(own, part)| weighted(own, part)));
            let series = Series::new(&steps, &linearised, evidence)?;
            let fit = series.rough();
            let gain = series.independent() - fit.nats - self.cost(*axis);
            let places = steps.iter().flatten().filter(|step| step.gap > 0.0).count();
            let is_small =
                (1.0 - fit.kernel.white) * fit.variance < LAWLESS_SHARE * evidence.spread;
            (gain > 0.0 && (is_small || places >= FEW_PLACES))
                .then_some((gain, *axis, fit, series, steps))
        };
        let (_, axis, fit, series, steps) =
            axes.filter_map(fitted).max_by(|a, b| a.0.total_cmp(&b.0))?;

        let share = 1.0 - fit.kernel.white;
        let (correlation, diffusion) = match axis {
            Axis::Replicates => (Correlation::Replicates { share }, None),
            _ if series.is_smooth_below(fit.nats - NATS_FOR_CORRELATION) => return None,
            _ => {
                let rows = fit.kernel.length / series.typical_gap;
                (Correlation::Drift { share, rows }, self.diffusion(&series, &fit))
            }
        };
        let whitenings = Vec::from_iter(steps.iter().map(|own| Whitening::new(own, fit.kernel)));
        // It is 1ᵀ·C⁻¹·1, for the correlation matrix C.
        let independent_rows = |(whitening, part): (&Whitening, &&Sample)| {
            let mut ones = Vec::from_iter(part.weights().iter().map(|own| f64::from(*own > 0.0)));
            whitening.apply(&mut [&mut ones]);
            ones.iter().map(|own| own * own).sum::<f64>()
        };
        let correlated = Correlated {
            correlation,
            independent_rows: whitenings.iter().zip(parts).map(independent_rows).sum(),
            diffusion,
            white: fit.kernel.white,
            nats: self.cost(axis)
                + 0.5 * whitenings.iter().map(|own| own.log_determinant).sum::<f64>(),
        };
        Some((correlated, whitenings))
    }

    fn cost(&self, axis: Axis) -> f64 {
        let may_swallow = self.is_searched && axis != Axis::Replicates;
        NATS_FOR_CORRELATION + if may_swallow { NATS_AGAINST_FEATURES } else { 0.0 }
    }

    /// Over a short distance `d`, a drift of variance `v` moves as a walk of variance `2·v·d/length`.
    fn diffusion(&self, series: &Series, drift: &KernelFit) -> Option<(usize, f64)> {
        let (input, duration) = self.time?;
        let KernelFit { kernel, nats, variance } = series.walk();
        let per_gap = 2.0 * (1.0 - kernel.white) * variance / drift.variance / kernel.length;
        (nats < drift.nats + NATS_AGAINST_A_WALK)
            .then_some((input, per_gap * series.total / duration))
    }
}

/// A quick test that most errors fail. Successive ones must agree by two standard errors, and yet
/// their differences must not by four, as those of a smooth curve do.
fn may_be_rough(steps: &[Vec<Step>], errors: &[Vec<f64>]) -> bool {
    let (mut pairs, mut levels, mut changes) = (0.0, [0.0; 2], [0.0; 2]);
    for (steps, errors) in steps.iter().zip(errors) {
        let mut last_change = 0.0;
        for pair in steps.windows(2).filter(|pair| pair[1].gap.is_finite()) {
            let (before, error) = (errors[pair[0].place], errors[pair[1].place]);
            let change = error - before;
            levels =
                [levels[0] + before * error, levels[1] + 0.5 * (before * before + error * error)];
            changes = [changes[0] + last_change * change, changes[1] + change * change];
            (pairs, last_change) = (pairs + 1.0, change);
        }
    }
    let significance = |[products, squares]: [f64; 2]| products / squares * f64::sqrt(pairs);
    significance(levels) > 2.0 && significance(changes) < 4.0
}

/// Without the rows that have no weight, whose gaps go to the next.
fn weighted(steps: &[Step], sample: &Sample) -> Vec<Step> {
    let mut skipped = 0.0;
    let kept = |&Step { place, gap }: &Step| {
        skipped += gap;
        (sample.weights[place] > 0.0).then(|| Step { place, gap: std::mem::take(&mut skipped) })
    };
    steps.iter().filter_map(kept).collect()
}
