//! All of a block but its parameters, as bytes: a line of JSON, and then the text of a
//! model file if the block has been distilled.

use std::sync::Arc;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};
use symcore::{MOST_COLUMNS, Model};

use crate::Symbolic;
use crate::classes::Logits;
use crate::equations::{Equations, Found, Tuned, Widths, Wiring};
use crate::projection::Layout;
use crate::symbolic::State;

const VERSION: u32 = 2;
const CONTRADICTION: &str = "the block's state contradicts itself";

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    state: State,
    has_network: bool,
    /// The widths of the block, and the outputs that its equations give.
    distilled: Option<(Widths, Vec<usize>)>,
    layout: Option<Layout>,
    logits: Option<Logits>,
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
        let wiring = found.as_ref().map(|found| &found.wiring);
        let header = Header {
            version: VERSION,
            state: block.state.clone(),
            has_network: block.block.is_some(),
            distilled: wiring.map(|wiring| (wiring.widths, wiring.outputs.clone())),
            layout: wiring.and_then(|wiring| wiring.layout.clone()),
            logits: wiring.and_then(|wiring| wiring.logits),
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
            Version { version: 1..=VERSION } => {}
            Version { version } => {
                return Err(format!("the block's state has the later version {version}"));
            }
        }
        let Header { state, has_network, distilled, layout, logits, .. } =
            serde_json::from_str(header).map_err(damaged)?;
        let wiring = distilled.map(|(widths, outputs)| Wiring { widths, outputs, layout, logits });
        let equations = wiring.map(|own| equations(model, own, &state, device)).transpose()?;
        let can_run = match (state.uses_equations, &equations) {
            (true, Some(equations)) => {
                equations.check_swap(&state, device).map_err(|error| error.to_string())?;
                true
            }
            (uses_equations, _) => has_network && !uses_equations,
        };
        if can_run && state.mask.is_sound() {
            Ok(Self { state, has_network, equations })
        } else {
            Err(CONTRADICTION.to_owned())
        }
    }
}

fn equations(
    model: &str,
    wiring: Wiring,
    state: &State,
    device: &Device,
) -> Result<Equations, String> {
    let model = Model::from_json(model).map_err(|error| error.to_string())?;
    let (Wiring { widths, outputs, layout, logits }, count) = (&wiring, model.fronts().len());
    let layers = layout.as_ref().and_then(|layout| layout.blank(*widths, count, device));
    let reference = logits.and_then(|logits| logits.reference);
    let is_sound = outputs.is_sorted_by(|a, b| a < b)
        && outputs.iter().chain(&reference).all(|&output| output < widths.outputs)
        && widths.inputs <= MOST_COLUMNS
        && if layout.is_some() { layers.is_some() } else { outputs.len() == count };
    if !is_sound {
        return Err(CONTRADICTION.to_owned());
    }
    let fronts = model.fronts().iter().cloned().map(Tuned::new).collect();
    Equations::new(fronts, (wiring, layers), &state.config, device)
        .map_err(|error| error.to_string())
}
