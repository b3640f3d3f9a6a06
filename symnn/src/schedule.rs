//! How many outputs a block keeps at each step of training.

use std::f64::consts::PI;

use burn::config::Config;

use crate::Error;

/// Keeps a product that should be whole from being rounded to the wrong side.
const SLACK: f64 = 1e-9;

/// Configuration of the pruning of a [`Symbolic`](crate::Symbolic) block.
#[derive(Config, Debug)]
pub struct PruningConfig {
    /// How many outputs are kept in the end.
    pub target: usize,
    /// The optimiser's steps in the whole training.
    pub steps: usize,
    /// The share of the steps after which the target is reached. Default: 0.5.
    #[config(default = 0.5)]
    pub fraction: f64,
    /// The course of the narrowing. Default: exponential.
    #[config(default = "Schedule::Exponential")]
    pub schedule: Schedule,
}

/// The share of the surplus outputs that is gone, once a share `p` of the pruning steps is over.
#[derive(Config, Debug, Copy, PartialEq, Eq)]
pub enum Schedule {
    /// `p`
    Linear,
    /// `(1 − cos πp)/2`
    Cosine,
    /// `(1 − e^(−3p))/(1 − e^(−3))`
    Exponential,
}

impl PruningConfig {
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

    pub(crate) fn check(&self, width: usize) -> Result<(), Error> {
        if !(0.0..=1.0).contains(&self.fraction) {
            return Err(Error::Config(format!(
                "fraction is {}, but must be from 0 to 1",
                self.fraction
            )));
        }
        if (1..=width).contains(&self.target) {
            Ok(())
        } else {
            Err(Error::Target { target: self.target, width })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_schedule_keeps_the_published_counts() {
        let config = PruningConfig::new(2, 200);
        for (config, expected) in [
            (config.clone().with_schedule(Schedule::Linear), [32, 31, 28, 24, 16, 9, 2, 2, 2]),
            (config.clone().with_schedule(Schedule::Cosine), [32, 31, 31, 27, 16, 6, 2, 2, 2]),
            (config, [32, 31, 23, 14, 7, 3, 2, 2, 2]),
        ] {
            assert_eq!(
                [0, 1, 11, 26, 51, 76, 99, 100, 999].map(|step| config.kept(32, step)),
                expected
            );
        }
    }
}
