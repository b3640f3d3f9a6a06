//! What the inputs and the outputs of a block are called, and how they were standardised.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::BlockError;
use crate::model::Model;

/// The network sees `(original - mean)/deviation`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// What was subtracted.
    pub mean: f64,
    /// What was then divided by.
    pub deviation: f64,
}

impl Scale {
    /// That of values which were left as they are.
    pub const NONE: Self = Self::new(0.0, 1.0);

    /// From its two parts.
    pub const fn new(mean: f64, deviation: f64) -> Self {
        Self { mean, deviation }
    }

    /// The one that undoes it.
    pub(super) fn inverse(self) -> Self {
        Self::new(-self.mean / self.deviation, self.deviation.recip())
    }
}

/// The name and the scale of each input and of each output of a block.
#[derive(Clone, Debug, PartialEq)]
pub struct Ports {
    /// In the order of the features.
    pub inputs: Vec<(String, Scale)>,
    /// Masked ones too.
    pub outputs: Vec<(String, Scale)>,
}

impl Ports {
    /// For each input of a model, the block's input of its name. Every one that it needs must have one.
    pub fn places(&self, model: &Model) -> Result<Vec<Option<usize>>, BlockError> {
        let own = BTreeMap::from_iter(self.inputs.iter().map(|(name, _)| name.as_str()).zip(0..));
        let mut needed =
            model.equations().flat_map(|own| own.columns().into_iter().chain(own.categories()));
        if let Some(name) = needed.find(|name| !own.contains_key(*name)) {
            return Err(BlockError::UnknownInput(name.to_owned()));
        }
        Ok(model.equation().inputs().iter().map(|name| own.get(name.as_str()).copied()).collect())
    }

    pub(super) fn input_names(&self) -> Vec<String> {
        self.inputs.iter().map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn output_name(&self, output: usize) -> String {
        self.outputs[output].0.clone()
    }

    pub(super) fn input_scale(&self, input: usize) -> Scale {
        self.inputs[input].1
    }

    pub(super) fn output_scale(&self, output: usize) -> Scale {
        self.outputs[output].1
    }
}
