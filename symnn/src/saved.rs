//! All of a block but its parameters, as bytes: a line of JSON, and then, if the block has been
//! distilled, a deflated line with the units of its constants and the text of a model file.
//!
//! Versions 1 and 2 had that text alone, as it is.

use std::sync::Arc;

use burn::tensor::Device;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::{Deserialize, Serialize};
use symcore::network::Logits;
use symcore::{MOST_COLUMNS, Model};

use crate::Symbolic;
use crate::equations::{Equations, Found, Widths, Wiring};
use crate::layers::Layout;
use crate::symbolic::State;
use crate::tuned::Tuned;

const VERSION: u32 = 3;
/// As for a model file.
pub(crate) const MOST_BYTES: usize = 256 << 20;
const DAMAGED: &str = "the block's state is damaged";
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
    /// Whether the record has the constants themselves, and not their steps.
    pub has_values: bool,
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
        [&self.header, b"\n", self.found.as_ref().map_or(&[], |found| found.packed())]
    }

    pub(crate) fn length(&self) -> usize {
        self.pieces().iter().map(|piece| piece.len()).sum()
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.pieces().concat()
    }
}

impl Found {
    pub(crate) fn packed(&self) -> &[u8] {
        self.packed.get_or_init(|| {
            let units = serde_json::to_string(&self.units).expect("plain data serialises");
            compress_to_vec(format!("{units}\n{}", self.model.to_json()).as_bytes(), 6)
        })
    }
}

impl Restored {
    /// The error is the reason in words.
    pub(crate) fn new(bytes: &[u8], device: &Device) -> Result<Self, String> {
        let (header, rest) =
            bytes.split_at(bytes.iter().position(|&own| own == b'\n').map_or(0, |at| at + 1));
        let has_values = match serde_json::from_slice(header).or(Err(DAMAGED))? {
            Version { version: version @ 1..=VERSION } => version < 3,
            Version { version } => {
                return Err(format!("the block's state has the later version {version}"));
            }
        };
        let Header { state, has_network, distilled, layout, logits, .. } =
            serde_json::from_slice(header).or(Err(DAMAGED))?;
        let wiring = distilled.map(|(widths, outputs)| Wiring { widths, outputs, layout, logits });
        let restored = |wiring| equations(fronts(rest, has_values)?, wiring, &state, device);
        let equations = wiring.map(restored).transpose()?;
        let can_run = match (state.uses_equations, &equations) {
            (true, Some(equations)) => {
                equations.check_swap(&state, device).map_err(|error| error.to_string())?;
                true
            }
            (uses_equations, _) => has_network && !uses_equations,
        };
        if can_run && state.mask.is_sound() {
            Ok(Self { state, has_network, equations, has_values })
        } else {
            Err(CONTRADICTION.to_owned())
        }
    }
}

fn fronts(bytes: &[u8], is_plain: bool) -> Result<Vec<Tuned>, String> {
    let read = |text: &str| Model::from_json(text).map_err(|error| error.to_string());
    if is_plain {
        let model = read(&String::from_utf8_lossy(bytes))?;
        return Ok(model.fronts().iter().cloned().map(Tuned::new).collect());
    }
    let bytes = decompress_to_vec_with_limit(bytes, MOST_BYTES).or(Err(DAMAGED))?;
    let text = String::from_utf8_lossy(&bytes);
    let (units, model) = text.split_once('\n').unwrap_or_default();
    let (units, model): (Vec<Vec<f64>>, _) =
        (serde_json::from_str(units).or(Err(DAMAGED))?, read(model)?);
    let counts =
        model.fronts().iter().map(|front| front.chosen().equation.expr().parameters().len());
    if !counts.eq(units.iter().map(Vec::len)) {
        return Err(CONTRADICTION.to_owned());
    }
    Ok(model
        .fronts()
        .iter()
        .cloned()
        .zip(units)
        .map(|(front, units)| Tuned::with_units(front, units))
        .collect())
}

fn equations(
    fronts: Vec<Tuned>,
    wiring: Wiring,
    state: &State,
    device: &Device,
) -> Result<Equations, String> {
    let (Wiring { widths, outputs, layout, logits }, count) = (&wiring, fronts.len());
    let layers = layout.as_ref().and_then(|layout| layout.blank(*widths, count, device));
    let reference = logits.and_then(|logits| logits.reference);
    let is_sound = outputs.is_sorted_by(|a, b| a < b)
        && outputs.iter().chain(&reference).all(|&output| output < widths.outputs)
        && widths.inputs <= MOST_COLUMNS
        && if layout.is_some() { layers.is_some() } else { outputs.len() == count };
    if !is_sound {
        return Err(CONTRADICTION.to_owned());
    }
    Equations::new(fronts, (wiring, layers), &state.config, device)
        .map_err(|error| error.to_string())
}
