//! How a block is wrapped.

use burn::config::Config;
use symcore::network::{Ports, Pruning};

use crate::equations::Widths;
use crate::{Block, Error, Scale, Schedule, Symbolic};

/// Configuration to create a [`Symbolic`] block with [`init`](Self::init).
#[derive(Config, Debug)]
pub struct SymbolicConfig {
    /// Outputs without names of their own are called this and their number. Default: `y`.
    #[config(default = "String::from(\"y\")")]
    pub name: String,
    /// A name for each input. Default: `x0`, `x1`, ...
    #[config(default = "Vec::new()")]
    pub inputs: Vec<String>,
    /// A name for each output.
    #[config(default = "Vec::new()")]
    pub outputs: Vec<String>,
    /// Further inputs for the equations, such as `r = sqrt(dx^2 + dy^2)`.
    #[config(default = "Vec::new()")]
    pub derived: Vec<String>,
    /// How each input was standardised. The equations then take the original values.
    #[config(default = "Vec::new()")]
    pub input_scales: Vec<Scale>,
    /// How each output was standardised. The equations then give the original values.
    #[config(default = "Vec::new()")]
    pub output_scales: Vec<Scale>,
    /// The equations must stay finite this share of each input's range beyond either end of it.
    /// With `None`, only on the recorded rows. The search's own counts if it is wider. Default: 0.1.
    #[config(default = "Some(0.1)")]
    pub margin: Option<f64>,
    /// How the block narrows under [`prune`](crate::prune).
    pub pruning: Option<PruningConfig>,
    /// The most rows that a recording keeps. A wide block gains from more. Default: 10,000.
    pub rows: Option<usize>,
}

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

impl PruningConfig {
    /// How many of `width` outputs are kept after this many steps.
    pub fn kept(&self, width: usize, step: usize) -> usize {
        self.pruning().kept(width, step)
    }

    pub(crate) fn pruning(&self) -> Pruning {
        let Self { target, steps, fraction, schedule } = *self;
        Pruning { target, steps, fraction, schedule }
    }
}

impl SymbolicConfig {
    /// Wraps a block. It runs as before until it is pruned, or switched to its equations.
    pub fn init<M: Block>(&self, block: M) -> Symbolic<M> {
        Symbolic::with_config(block, self.clone())
    }

    /// Beyond this many rows, a uniform sample of them is kept.
    pub(crate) fn most_rows(&self) -> usize {
        self.rows.unwrap_or(10_000).max(1)
    }

    pub(crate) fn output_scale(&self, output: usize) -> Scale {
        self.output_scales.get(output).copied().unwrap_or(Scale::NONE)
    }

    pub(crate) fn ports(&self, widths: Widths) -> Ports {
        let ports = |width: usize, prefix: &str, names: &[String], scales: &[Scale]| {
            let name = |place: usize| {
                names.get(place).cloned().unwrap_or_else(|| format!("{prefix}{place}"))
            };
            (0..width)
                .map(|place| (name(place), scales.get(place).copied().unwrap_or(Scale::NONE)))
                .collect()
        };
        Ports {
            inputs: ports(widths.inputs, "x", &self.inputs, &self.input_scales),
            outputs: ports(widths.outputs, &self.name, &self.outputs, &self.output_scales),
        }
    }

    /// Checks it against the widths that the block turned out to have.
    pub(crate) fn check(&self, inputs: usize, outputs: usize) -> Result<(), Error> {
        for (list, found, expected) in [
            ("inputs", self.inputs.len(), inputs),
            ("input_scales", self.input_scales.len(), inputs),
            ("outputs", self.outputs.len(), outputs),
            ("output_scales", self.output_scales.len(), outputs),
        ] {
            if found != 0 && found != expected {
                return Err(Error::Config(format!(
                    "{list} has {found} entries, but the block needs {expected}"
                )));
            }
        }
        // Beyond this, f32 keeps under three digits of what varies.
        let is_sound = |Scale { mean, deviation }: &Scale| {
            deviation.is_normal() && (mean / deviation).abs() <= 1e4
        };
        match self.input_scales.iter().chain(&self.output_scales).find(|scale| !is_sound(scale)) {
            Some(scale) => Err(Error::Config(format!(
                "{scale:?} cannot be undone in f32: the mean must be within 10,000 deviations of 0"
            ))),
            None => Ok(()),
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
