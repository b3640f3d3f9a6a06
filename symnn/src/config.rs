//! How a block is wrapped.

use std::collections::BTreeMap;

use burn::config::Config;
use burn::tensor::Tensor;
use symcore::Model;

use crate::{Block, Error, PruningConfig, Symbolic};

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

/// The network sees `(original - mean)/deviation`.
#[derive(Config, Debug, Copy, PartialEq)]
pub struct Scale {
    /// What was subtracted.
    pub mean: f64,
    /// What was then divided by.
    pub deviation: f64,
}

impl Scale {
    pub(crate) const NONE: Self = Self { mean: 0.0, deviation: 1.0 };

    /// From the original units to the network's, with a scale for each column or none at all.
    pub(crate) fn apply(scales: &[Self], values: Tensor<2>) -> Tensor<2> {
        let Some([means, deviations]) = Self::rows(scales, &values) else { return values };
        (values - means) / deviations
    }

    /// The reverse.
    pub(crate) fn undo(scales: &[Self], values: Tensor<2>) -> Tensor<2> {
        let Some([means, deviations]) = Self::rows(scales, &values) else { return values };
        values * deviations + means
    }

    fn rows(scales: &[Self], like: &Tensor<2>) -> Option<[Tensor<2>; 2]> {
        let row = |part: fn(&Self) -> f64| {
            let values = Vec::from_iter(scales.iter().map(part));
            Tensor::<1>::from_data(&values[..], (&like.device(), like.dtype())).unsqueeze()
        };
        (!scales.is_empty()).then(|| [row(|own| own.mean), row(|own| own.deviation)])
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

    pub(crate) fn input_name(&self, input: usize) -> String {
        self.inputs.get(input).cloned().unwrap_or_else(|| format!("x{input}"))
    }

    pub(crate) fn output_name(&self, output: usize) -> String {
        self.outputs.get(output).cloned().unwrap_or_else(|| format!("{}{output}", self.name))
    }

    pub(crate) fn input_scale(&self, input: usize) -> Scale {
        self.input_scales.get(input).copied().unwrap_or(Scale::NONE)
    }

    pub(crate) fn output_scale(&self, output: usize) -> Scale {
        self.output_scales.get(output).copied().unwrap_or(Scale::NONE)
    }

    /// For each input of a model, the block's input of its name. Every one that it needs must have one.
    pub(crate) fn places(&self, model: &Model, width: usize) -> Result<Vec<Option<usize>>, Error> {
        let own = BTreeMap::from_iter((0..width).map(|input| (self.input_name(input), input)));
        let mut needed =
            model.equations().flat_map(|own| own.columns().into_iter().chain(own.categories()));
        if let Some(name) = needed.find(|name| !own.contains_key(*name)) {
            return Err(Error::UnknownInput(name.to_owned()));
        }
        Ok(model.equation().inputs().iter().map(|name| own.get(name).copied()).collect())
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
