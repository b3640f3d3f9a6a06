//! Follows one trajectory, by Dormand and Prince's method or by Radau's, whichever is the faster.

use std::cell::RefCell;

use ivp::dense::StepInterpolant;
use ivp::ivp::FirstOrderSystem;
use ivp::matrix::Matrix;
use ivp::methods::{DOPRI5, RADAU};
use ivp::solout::{ControlFlag, SolOut};
use ivp::status::Status;

use super::error::Breakdown;
use super::signal::Signal;
use super::stops::stops;
use crate::expr::Expr;

/// Errors are relative down to this share of a state's size at the start.
const SMALLEST_SHARE: f64 = 1e-6;
/// A trajectory that ends after growing this much has blown up, and not just met a pole.
const UNBOUNDED_GROWTH: f64 = 1e4;
/// The steps that the explicit and the implicit method get in turn. The library's own test for
/// stiffness misses even Robertson's reactions.
const EXPLICIT_TURNS: [usize; 2] = [1000, 20];
const STIFF_TURNS: [usize; 2] = [20, 500];
/// An implicit step is about this many times the work.
const IMPLICIT_COST: usize = 4;
/// The share of the span in which a jump is crossed.
const HOP: f64 = 1e-12;

pub(super) struct Integrator<'a> {
    pub rates: &'a [Expr],
    pub forcings: &'a [Forcing],
    /// The relative error of a step.
    pub tolerance: f64,
    pub most_steps: usize,
    /// It gives up on a state that has grown beyond its entry here.
    pub limits: &'a [f64],
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Forcing {
    Time,
    Constant(f64),
    Measured(Signal),
}

/// Where a trajectory ended early.
pub(super) struct Halt {
    pub breakdown: Breakdown,
    pub time: f64,
    pub state: usize,
    pub value: f64,
}

impl Integrator<'_> {
    /// The states at each time that is reached, row by row. The times must be in order, and the
    /// first is that of `start`.
    pub(super) fn follow(&self, start: &[f64], times: &[f64]) -> (Vec<f64>, Option<Halt>) {
        let (origin, span) = (times[0], times[times.len() - 1] - times[0]);
        let smallest = start.iter().map(|x| x.abs()).filter(|x| x.is_normal()).reduce(f64::min);
        let unit = |x: &f64| if x.is_normal() { x.abs() } else { smallest.unwrap_or(1.0) };
        let units = Vec::from_iter(start.iter().map(unit));
        let scaled = Scaled { of: self, origin, span, units, row: RefCell::default() };
        let last = Vec::from_iter(start.iter().zip(&scaled.units).map(|(x, unit)| x / unit));
        let mut log =
            Log { scaled: &scaled, times, rows: start.to_vec(), share: 0.0, step: 1e-12, last };
        let status =
            if span == 0.0 { Some(Status::Success) } else { self.solve(&scaled, &mut log) };
        let halt = (status != Some(Status::Success)).then(|| log.halt(status));
        (log.rows, halt)
    }

    fn solve(&self, scaled: &Scaled, log: &mut Log) -> Option<Status> {
        if !scaled.slopes(0.0, &log.last).iter().all(|slope| slope.is_finite()) {
            return None;
        }
        let (mut turns, mut steps) = (EXPLICIT_TURNS, 0);
        for end in stops(self.rates, self.forcings, &log.rows, (scaled.origin, scaled.span)) {
            match self.advance(scaled, log, end, (&mut turns, &mut steps))? {
                Status::Success => {}
                halted => return Some(halted),
            }
        }
        Some(Status::Success)
    }

    /// Up to this share of the span. The two methods take turns, and the one that got further for
    /// its work then has the longer turn.
    fn advance(
        &self,
        scaled: &Scaled,
        log: &mut Log,
        end: f64,
        (turns, steps): (&mut [usize; 2], &mut usize),
    ) -> Option<Status> {
        // Radau's method changes each entry of these, so they cannot be one number.
        let [relative, absolute] = [1.0, SMALLEST_SHARE]
            .map(|share| move || vec![share * self.tolerance; self.rates.len()].into());
        while *steps < self.most_steps {
            if log.share >= end {
                return Some(Status::Success);
            }
            let (from, start) = (log.share, log.last.clone());
            let explicit = DOPRI5::builder().max_steps(turns[0]).stiff_test(usize::MAX).build();
            let explicit =
                explicit.solve(scaled, from, &start, end, relative(), absolute(), Some(log));
            let explicit = explicit.ok()?.status;
            if explicit.is_success() {
                return Some(explicit);
            }
            let (middle, start) = (log.share, log.last.clone());
            let implicit = RADAU::builder().max_steps(turns[1]);
            let implicit = implicit.first_step(log.step.min(end - middle)).build();
            let implicit =
                implicit.solve(scaled, middle, &start, end, relative(), absolute(), Some(log));
            match (explicit, implicit.ok()?.status) {
                (_, Status::Success) => return Some(Status::Success),
                (Status::NeedLargerNMax, _) | (_, Status::NeedLargerNMax) if log.share > from => {}
                _ if log.hops_over_jump() => {}
                _ => return None,
            }
            let paces = [(middle - from) / turns[0] as f64, (log.share - middle) / turns[1] as f64];
            *steps += turns[0] + IMPLICIT_COST * turns[1];
            let is_stiff = paces[1] > IMPLICIT_COST as f64 * paces[0];
            *turns = if is_stiff { STIFF_TURNS } else { EXPLICIT_TURNS };
        }
        Some(Status::NeedLargerNMax)
    }
}

/// The system with its time from 0 to 1 and its states near 1, which the library's defaults suit.
struct Scaled<'a> {
    of: &'a Integrator<'a>,
    origin: f64,
    span: f64,
    units: Vec<f64>,
    row: RefCell<Vec<f64>>,
}

impl Scaled<'_> {
    fn slopes(&self, share: f64, states: &[f64]) -> Vec<f64> {
        let mut slopes = vec![0.0; states.len()];
        self.derivative(share, states, &mut slopes);
        slopes
    }
}

impl FirstOrderSystem for Scaled<'_> {
    fn derivative(&self, share: f64, states: &[f64], slopes: &mut [f64]) {
        let (time, mut row) = (self.origin + share * self.span, self.row.borrow_mut());
        row.clear();
        row.extend(states.iter().zip(&self.units).map(|(x, unit)| x * unit));
        row.extend(self.of.forcings.iter().map(|forcing| match forcing {
            Forcing::Time => time,
            Forcing::Constant(value) => *value,
            Forcing::Measured(signal) => signal.at(time),
        }));
        for ((slope, rate), unit) in slopes.iter_mut().zip(self.of.rates).zip(&self.units) {
            *slope = rate.evaluate(&row) * self.span / unit;
        }
    }

    // The library's default takes differences that are far larger than a trace of a state.
    fn jac(&self, share: f64, states: &[f64], matrix: &mut Matrix) {
        let (before, mut nudged) = (self.slopes(share, states), states.to_vec());
        for (column, &state) in states.iter().enumerate() {
            nudged[column] += 1e-8 * state.abs().max(SMALLEST_SHARE);
            let step = nudged[column] - state;
            for (row, after) in self.slopes(share, &nudged).iter().enumerate() {
                matrix[(row, column)] = (after - before[row]) / step;
            }
            nudged[column] = state;
        }
    }

    // The library's default leaves the matrix as it finds it.
    fn mass(&self, matrix: &mut Matrix) {
        (0..self.units.len()).for_each(|state| matrix[(state, state)] = 1.0);
    }
}

/// Takes the rows that are asked for from each step.
struct Log<'a> {
    scaled: &'a Scaled<'a>,
    times: &'a [f64],
    rows: Vec<f64>,
    /// The end of the last good step, and its length.
    share: f64,
    step: f64,
    last: Vec<f64>,
}

impl Log<'_> {
    /// Crosses a jump of the rates, if one is just ahead. For a state at 0, no step over it is short
    /// enough. Beyond a pole, the rates would not settle at once.
    fn hops_over_jump(&mut self) -> bool {
        let [before, near, far] =
            [0.0, HOP, 16.0 * HOP].map(|ahead| self.scaled.slopes(self.share + ahead, &self.last));
        let gap = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>();
        let is_jump = gap(&near, &far) < 1e-3 * gap(&before, &near) && self.share + HOP < 1.0;
        if is_jump {
            self.share += HOP;
            self.last.iter_mut().zip(near).for_each(|(state, slope)| *state += HOP * slope);
        }
        is_jump
    }

    fn halt(&self, status: Option<Status>) -> Halt {
        let Scaled { origin, span, units, .. } = self.scaled;
        let largest = |values: &[f64]| {
            let size = |state: usize| values[state].abs().min(f64::INFINITY);
            (0..values.len()).max_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or(0)
        };
        let grown = largest(&self.last);
        let (breakdown, state) = match status {
            Some(Status::UserInterrupt) => (Breakdown::Unbounded, grown),
            _ if self.last[grown].abs() > UNBOUNDED_GROWTH => (Breakdown::Unbounded, grown),
            Some(Status::NeedLargerNMax) => (Breakdown::Exhausted, grown),
            _ => (Breakdown::Undefined, largest(&self.scaled.slopes(self.share, &self.last))),
        };
        let (time, value) = (origin + self.share * span, self.last[state] * units[state]);
        Halt { breakdown, time, state, value }
    }
}

impl SolOut for Log<'_> {
    fn solout(
        &mut self,
        _: f64,
        share: &mut f64,
        states: &mut [f64],
        step: Option<&StepInterpolant<'_>>,
    ) -> ControlFlag {
        let Scaled { of, origin, span, units, .. } = self.scaled;
        let mut sizes = states.iter().zip(units).map(|(x, unit)| (x * unit).abs()).zip(of.limits);
        if !sizes.all(|(size, limit)| size <= *limit) {
            return ControlFlag::Interrupt;
        }
        while let Some(step) = step
            && let Some(time) = self.times.get(self.rows.len() / units.len())
            && let wanted = (time - origin) / span
            && wanted <= *share + 4.0 * f64::EPSILON
        {
            step.interpolate(wanted, &mut self.last);
            self.rows.extend(self.last.iter().zip(units).map(|(x, unit)| x * unit));
        }
        if *share > self.share {
            (self.step, self.share) = (*share - self.share, *share);
        }
        self.last.copy_from_slice(states);
        ControlFlag::Continue
    }
}
