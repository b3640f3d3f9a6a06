//! Narrows a block while it trains: how many outputs it keeps at each step, and which.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::error::BlockError;
use super::matrix::{Matrix, columns};
use crate::statistics::deviation;

/// Keeps a product that should be whole from being rounded to the wrong side.
const SLACK: f64 = 1e-9;

/// How a block narrows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pruning {
    /// How many outputs are kept in the end.
    pub target: usize,
    /// The optimiser's steps in the whole training.
    pub steps: usize,
    /// The share of the steps after which the target is reached.
    pub fraction: f64,
    /// The course of the narrowing.
    pub schedule: Schedule,
}

/// The share of the surplus outputs that is gone, once a share `p` of the pruning steps is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schedule {
    /// `p`
    Linear,
    /// `(1 − cos πp)/2`
    Cosine,
    /// `(1 − e^(−3p))/(1 − e^(−3))`
    Exponential,
}

impl Pruning {
    /// How many of `width` outputs are kept after this many steps.
    pub fn kept(&self, width: usize, step: usize) -> usize {
        let end = (self.fraction * self.steps as f64 + SLACK).floor();
        let progress = if step as f64 >= end { 1.0 } else { step as f64 / end };
        let gone = match self.schedule {
            Schedule::Linear => progress,
            Schedule::Cosine => 0.5 * (1.0 - (PI * progress).cos()),
            Schedule::Exponential => (-3.0 * progress).exp_m1() / (-3.0f64).exp_m1(),
        };
        let surplus = width.saturating_sub(self.target);
        width - ((surplus as f64 * gone - SLACK).ceil() as usize).min(surplus)
    }

    fn check(&self, width: usize) -> Result<(), BlockError> {
        if !(0.0..=1.0).contains(&self.fraction) {
            return Err(BlockError::Config(format!(
                "fraction is {}, but must be from 0 to 1",
                self.fraction
            )));
        }
        if (1..=width).contains(&self.target) {
            Ok(())
        } else {
            Err(BlockError::Target { target: self.target, width })
        }
    }
}

/// How far the pruning has come. Before its first step both lists are empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mask {
    /// The steps so far.
    pub step: usize,
    /// The outputs that are not masked, in increasing order.
    pub active: Vec<usize>,
    /// The standard deviation of each output before masking, when outputs last had to go.
    pub importances: Vec<f64>,
    /// The number of features that the block took.
    pub inputs: Option<usize>,
}

impl Mask {
    /// Whether the next step needs rows: it is the first, or outputs are to go.
    pub fn needs_rows(&self, pruning: &Pruning) -> bool {
        let width = self.importances.len();
        width == 0 || pruning.kept(width, self.step + 1) < self.active.len()
    }

    /// Takes a step. With the block's inputs and its unmasked outputs on sample rows, those that vary
    /// least are masked, for good.
    pub fn advance(
        &mut self,
        pruning: &Pruning,
        rows: Option<[&Matrix; 2]>,
    ) -> Result<(), BlockError> {
        if let Some([inputs, outputs]) = rows {
            let importances =
                Vec::from_iter(columns(outputs).map(|own| deviation(own.iter().copied())));
            pruning.check(importances.len())?;
            let mut active = self.active(importances.len())?;
            if let Some(&output) = active.iter().find(|&&output| !importances[output].is_finite()) {
                return Err(BlockError::NotFinite(output));
            }
            active.sort_by(|&a, &b| importances[b].total_cmp(&importances[a]));
            active.truncate(pruning.kept(importances.len(), self.step + 1));
            active.sort_unstable();
            let finite =
                importances.into_iter().map(|value| if value.is_finite() { value } else { 0.0 });
            (self.active, self.importances, self.inputs) =
                (active, finite.collect(), Some(inputs.ncols()));
        }
        self.step += 1;
        Ok(())
    }

    /// The outputs that are not masked, in a block of this width.
    pub fn active(&self, width: usize) -> Result<Vec<usize>, BlockError> {
        match self.importances.len() {
            0 => Ok((0..width).collect()),
            expected if expected == width => Ok(self.active.clone()),
            expected => Err(BlockError::Width { expected, found: width }),
        }
    }

    /// Whether it could have come from pruning, as one from a file may not.
    pub fn is_sound(&self) -> bool {
        self.active.is_sorted_by(|a, b| a < b)
            && self.active.iter().all(|&a| a < self.importances.len())
    }
}
