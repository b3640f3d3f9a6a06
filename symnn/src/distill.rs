//! From a recording to the equations of a block.

use std::collections::BTreeMap;
use std::time::Duration;

use burn::module::Module;
use symcore::network::{Distillation, Fidelity, Maps};
use symcore::{Front, Model, Observer, Outcome, Progress, Refusal, Search, Stop, Traffic, Verdict};

use crate::equations::{Equations, Wiring};
use crate::layers::on_device;
use crate::tensor::from_tensor;
use crate::tuned::Tuned;
use crate::{Block, Error, Recording, Symbolic};

/// What [`distill`](Symbolic::distill) found, and how closely it stands in for the network.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Distilled {
    /// The new fronts. Behind projections, their targets are `h0`, `h1`, ...
    pub model: Model,
    /// How the block now agrees with its network, on a tenth of the rows that was kept aside.
    pub fidelity: Fidelity,
    /// A law only if each equation is [one](symcore::Front::verdict), and leaves at most 5% of the
    /// variance of its output. Behind projections it takes an exact fit.
    pub verdict: Verdict,
    /// Better formulas that the margin or another constraint refused.
    pub refused: Vec<Refusal>,
    /// Why the search ended.
    pub stop: Stop,
    /// How many rounds it completed.
    pub rounds: usize,
    /// How long it all took.
    pub elapsed: Duration,
    /// What it cost to share the search among processes, if it was shared.
    pub traffic: Option<Traffic>,
}

impl<M: Block> Symbolic<M> {
    /// Searches for equations that give the targets of a recording of this block, all in parallel.
    ///
    /// A wide block gets [projections](crate::Projection), which are learned within the search's time
    /// limit. The new equations replace those of the same outputs, or all if either have
    /// projections. Whether equations are in use does not change.
    pub fn distill(&mut self, recording: &Recording, search: &Search) -> Result<Distilled, Error> {
        self.distill_observed(recording, search, &mut |_: &Progress| {})
    }

    /// Like [`distill`](Self::distill), and tells `observer` of the progress of the search.
    pub fn distill_observed(
        &mut self,
        recording: &Recording,
        search: &Search,
        observer: &mut dyn Observer,
    ) -> Result<Distilled, Error> {
        self.check_own(recording)?;
        let (mut rows, probes) = (recording.rows.clone(), recording.rows.probes());
        if let Some(network) = self.block.as_ref().filter(|_| !probes.is_empty()) {
            rows = rows
                .with_probes(&from_tensor(&network.valid().forward(recording.tensor(&probes)))?);
        }
        let found @ Distillation { outcome, maps, held_out, .. } =
            &rows.distill(search, observer)?;
        let equations =
            self.equations_for(recording, outcome.model.fronts().to_vec(), maps.clone())?;
        let fidelity =
            self.install(equations, &Recording { rows: held_out.clone(), ..recording.clone() })?;
        let verdict = found.verdict(&fidelity);
        let Outcome { model, stop, rounds, elapsed, traffic, refused, .. } = outcome.clone();
        Ok(Distilled { model, fidelity, verdict, refused, stop, rounds, elapsed, traffic })
    }

    /// How the equations, as they are now, agree with the network on the rows of a recording.
    pub fn fidelity(&self, recording: &Recording) -> Result<Fidelity, Error> {
        self.check_own(recording)?;
        self.measure(self.distilled()?, recording)
    }

    pub(crate) fn check_own(&self, recording: &Recording) -> Result<(), Error> {
        if recording.block == self.id { Ok(()) } else { Err(Error::OtherBlock) }
    }

    /// With `fronts` for the targets of `recording`, or behind `maps` for all of them together.
    pub(crate) fn equations_for(
        &self,
        recording: &Recording,
        fronts: Vec<Front>,
        maps: Option<Maps>,
    ) -> Result<Equations, Error> {
        let (widths, logits) = (recording.widths, recording.rows.logits());
        let device = self.devices().into_iter().next().unwrap_or(recording.device.clone());
        let (layout, layers) = maps
            .map(|maps| on_device(maps.standardised(&self.state.config.ports(widths)), &device))
            .unzip();
        let range = |name: &str| {
            let values = recording.data().inputs().column(name).ok()?.iter().copied();
            Some([values.clone().reduce(f64::min)?, values.reduce(f64::max)?])
        };
        let mut fronts = Vec::from_iter(fronts.into_iter().map(|own| Tuned::within(own, range)));
        let mut wiring =
            Wiring { widths, outputs: recording.rows.outputs().to_vec(), layout, logits };

        let is_plain = |wiring: &Wiring| wiring.layout.is_none() && wiring.logits.is_none();
        if let Some(old) = self.equations.as_ref().filter(|old| is_plain(old.wiring()))
            && is_plain(&wiring)
            && old.found.model.equation().inputs() == fronts[0].front.chosen().equation.inputs()
        {
            let mut all = BTreeMap::from_iter(old.numbers().into_iter().zip(old.tuned()?));
            all.extend(wiring.outputs.into_iter().zip(fronts));
            (wiring.outputs, fronts) = all.into_iter().unzip();
        }
        Equations::new(fronts, (wiring, layers), &self.state.config, &device)
    }

    /// Makes them the block's own, and gives their fidelity on these rows.
    pub(crate) fn install(
        &mut self,
        equations: Equations,
        rows: &Recording,
    ) -> Result<Fidelity, Error> {
        let fidelity = self.measure(&equations, rows)?;
        self.replace(equations).map(|()| fidelity)
    }

    fn measure(&self, equations: &Equations, rows: &Recording) -> Result<Fidelity, Error> {
        let (inputs, outputs) = rows.rows.as_the_network_sees();
        equations.fidelity(
            (&inputs, outputs),
            (rows.rows.outputs(), rows.rows.logits()),
            &self.state,
            &rows.device,
        )
    }
}
