//! All of a block but its weights and constants, as bytes: a line of JSON, and then the text of a
//! model file if the block has been distilled.

use std::sync::Arc;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};
use symcore::Model;

use crate::Symbolic;
use crate::equations::{Equations, Found, Widths};
use crate::symbolic::State;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    state: State,
    has_network: bool,
    /// The widths of the block, and the output that each front is for.
    distilled: Option<(Widths, Vec<usize>)>,
}

/// Cheap to make, since burn asks for it at every step of training and then ignores it.
#[derive(Clone)]
pub(crate) struct Saved {
    header: Vec<u8>,
    found: Option<Arc<Found>>,
}

/// What [`Saved::bytes`] gave.
pub(crate) struct Restored {
    pub state: State,
    pub has_network: bool,
    pub equations: Option<Equations>,
}

impl Saved {
    pub(crate) fn new<M>(block: &Symbolic<M>) -> Self {
        let found = block.equations.as_ref().map(|equations| equations.found.clone());
        let header = Header {
            version: VERSION,
            state: block.state.clone(),
            has_network: block.block.is_some(),
            distilled: found.as_ref().map(|found| (found.widths, found.outputs.clone())),
        };
        Self { header: serde_json::to_vec(&header).expect("plain data serialises"), found }
    }

    fn pieces(&self) -> [&[u8]; 3] {
        [&self.header, b"\n", self.found.as_ref().map_or(&[], |found| found.json.as_bytes())]
    }

    pub(crate) fn length(&self) -> usize {
        self.pieces().iter().map(|piece| piece.len()).sum()
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.pieces().concat()
    }
}

impl Restored {
    /// The error is the reason in words.
    pub(crate) fn new(bytes: &[u8], device: &Device) -> Result<Self, String> {
        let text = String::from_utf8_lossy(bytes);
        let (header, model) = text.split_once('\n').unwrap_or_default();
        let damaged = |_| "the block's state is damaged".to_owned();
        match serde_json::from_str(header).map_err(damaged)? {
            Version { version: VERSION } => {}
            Version { version } => {
                return Err(format!("the block's state has the later version {version}"));
            }
        }
        let Header { state, has_network, distilled, .. } =
            serde_json::from_str(header).map_err(damaged)?;
        let mut equations = None;
        if let Some((widths, outputs)) = distilled {
            let model = Model::from_json(model).map_err(|error| error.to_string())?;
            let fronts = outputs.into_iter().zip(model.fronts().iter().cloned());
            let fronts = fronts.filter(|(output, _)| *output < widths.outputs).collect();
            equations =
                Some(Equations::new(fronts, widths, device).map_err(|error| error.to_string())?);
        }
        let is_covered = |equations: &Equations| {
            let active = state.mask.active(equations.found.widths.outputs);
            active.is_ok_and(|active| equations.check_cover(&active).is_ok())
        };
        let can_run = if state.uses_equations {
            equations.as_ref().is_some_and(is_covered)
        } else {
            has_network
        };
        if can_run && state.mask.is_sound() {
            Ok(Self { state, has_network, equations })
        } else {
            Err("the block's state contradicts itself".to_owned())
        }
    }
}
