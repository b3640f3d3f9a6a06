//! `Symbolic` as a burn module, and how its state travels in burn's records.
//!
//! burn saves only parameters, and loads one only into a parameter of the same shape. So the
//! [state](crate::saved) is saved as three integer tensors under the block's own path: its length,
//! its bytes and an end mark. They are offered to a loader first, since they say which other
//! parameters there are.

use std::fmt;

use burn::module::{
    Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor,
    Param, ParamId,
};
use burn::tensor::{Device, Int, Tensor, TensorData};
use symcore::{Front, Model};

use crate::equations::{Equations, Parameters};
use crate::saved::{Restored, Saved};
use crate::{Block, Symbolic};

const LENGTH: &str = "symbolic_length";
const STATE: &str = "symbolic_state";
const END: &str = "symbolic_end";
const CONTAINER: &str = "Struct:Symbolic";
/// As for a model file.
const MOST_BYTES: i32 = 256 << 20;

type Integers = Param<Tensor<1, Int>>;

/// Does the same to the network and to the parameters of the equations.
macro_rules! on_both {
    ($this:expr, |$part:ident| $change:expr) => {{
        let Symbolic { block, state, equations, id, probe, failed_load } = $this;
        let equations = equations
            .map(|Equations { found, parameters: $part }| Equations { found, parameters: $change });
        Symbolic { block: block.map(|$part| $change), state, equations, id, probe, failed_load }
    }};
}

impl<M: Block> Module for Symbolic<M> {
    fn collect_devices(&self, devices: Devices) -> Devices {
        let devices = self.block.collect_devices(devices);
        self.parameters().into_iter().fold(devices, |devices, own| own.collect_devices(devices))
    }

    fn fork(self, device: &Device) -> Self {
        on_both!(self, |part| part.fork(device))
    }

    fn to_device(self, device: &Device) -> Self {
        on_both!(self, |part| part.to_device(device))
    }

    fn train(self) -> Self {
        on_both!(self, |part| part.train())
    }

    fn valid(&self) -> Self {
        on_both!(self.clone(), |part| part.valid())
    }

    fn materialize(self) -> Self {
        on_both!(self, |part| part.materialize())
    }

    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        let (saved, device) = (Saved::new(self), self.device());
        for (key, integers) in [
            (LENGTH, length(&saved, &device)),
            (STATE, bytes(&saved, saved.length(), &device)),
            (END, end(&device)),
        ] {
            visitor.enter_module(key, CONTAINER);
            visitor.visit_int(&integers);
            visitor.exit_module(key, CONTAINER);
        }
        let [network, equations] = self.parts_for::<V>();
        self.block.iter().filter(|_| network).for_each(|block| block.visit(visitor));
        self.parameters().filter(|_| equations).into_iter().for_each(|own| own.visit(visitor));
    }

    fn map<V: ModuleMapper>(mut self, mapper: &mut V) -> Self {
        self.map_state(mapper);
        let [network, equations] = self.parts_for::<V>();
        if network {
            self.block = self.block.map(|block| block.map(mapper));
        }
        if equations {
            let mapped =
                |own: Equations| Equations { parameters: own.parameters.map(mapper), ..own };
            self.equations = self.equations.map(mapped);
        }
        self
    }
}

impl<M: Block> Symbolic<M> {
    fn parameters(&self) -> Option<&Parameters> {
        self.equations.as_ref().map(|equations| &equations.parameters)
    }

    /// Whether a visitor or mapper is shown the network, and whether it is shown the equations.
    ///
    /// burn's L-BFGS panics over any parameter without a gradient, frozen or not, so it sees only
    /// what is in use. Nothing but its name tells it from a visitor that saves, and must see all.
    fn parts_for<V>(&self) -> [bool; 2] {
        let sees_all = !std::any::type_name::<V>().contains("::lbfgs::");
        [sees_all || !self.uses_equations(), sees_all || self.uses_equations()]
    }

    /// An optimiser calls this at every step. It leaves the lazy length alone, so that costs
    /// next to nothing.
    fn map_state(&mut self, mapper: &mut impl ModuleMapper) {
        let (own, device) = (Saved::new(self), self.device());
        let mut offer = |key: &str, integers: Integers| {
            mapper.enter_module(key, CONTAINER);
            let mapped = mapper.map_int(integers);
            mapper.exit_module(key, CONTAINER);
            mapped.is_initialized().then(|| mapped.val().try_to_vec_as::<i32>().unwrap_or_default())
        };
        let Some(count) = offer(LENGTH, length(&own, &device)) else { return };
        let count = count.first().map_or(1, |&count| count.clamp(1, MOST_BYTES) as usize);
        let given = offer(STATE, bytes(&own, count, &device)).unwrap_or_default();
        let given: Vec<u8> = given.into_iter().map(|byte| byte as u8).collect();
        if given != own.bytes() {
            self.failed_load = self.restore(&given, &device).err();
        }
        // A mapper cannot be handed an error. But a loader fails over a key that its record lacks,
        // and quotes it. Some can be told to allow that, so the block also refuses to run.
        let key =
            self.failed_load.as_ref().map_or(END.to_owned(), |problem| format!("<{problem}>"));
        offer(&key, end(&device));
    }

    fn restore(&mut self, bytes: &[u8], device: &Device) -> Result<(), String> {
        let Restored { state, has_network, equations } = Restored::new(bytes, device)?;
        if has_network && self.block.is_none() {
            return Err("the record has a network, and this block has dropped its own".to_owned());
        }
        self.block.take_if(|_| !has_network);
        (self.state, self.equations) = (state, equations);
        Ok(())
    }
}

fn length(saved: &Saved, device: &Device) -> Integers {
    let length = saved.length() as i32;
    lazy(1, device, move || vec![length])
}

fn bytes(saved: &Saved, length: usize, device: &Device) -> Integers {
    let saved = saved.clone();
    lazy(length, device, move || saved.bytes().into_iter().map(i32::from).collect())
}

fn end(device: &Device) -> Integers {
    lazy(1, device, Vec::new)
}

fn lazy(
    length: usize,
    device: &Device,
    values: impl FnOnce() -> Vec<i32> + Send + Sync + 'static,
) -> Integers {
    let init = move |device: &Device, _| {
        let mut values = values();
        values.resize(length, 0);
        Tensor::from_data(TensorData::new(values, [length]), device)
    };
    Param::uninitialized(ParamId::new(), init, device.clone(), false, [length].into())
}

impl<M: Block> ModuleDisplayDefault for Symbolic<M> {
    fn content(&self, content: Content) -> Option<Content> {
        let model = self.model().ok();
        let content = self.block.iter().fold(content, |content, block| content.add("block", block));
        let content = self
            .active_outputs()
            .into_iter()
            .fold(content, |content, active| content.add("active_outputs", &format!("{active:?}")));
        let add = |content: Content, front: &Front| {
            content.add(front.target(), &front.chosen().equation.rounded(5).to_string())
        };
        let content = content.add("uses_equations", &self.uses_equations());
        let content = self
            .ranks()
            .iter()
            .fold(content, |content, ranks| content.add("projections", &format!("{ranks:?}")));
        model.iter().flat_map(Model::fronts).fold(content, add).optional()
    }

    fn num_params(&self) -> usize {
        Module::num_params(&self.block) + self.parameters().map_or(0, Module::num_params)
    }
}

impl<M: Block> ModuleDisplay for Symbolic<M> {}

impl<M: Block> fmt::Display for Symbolic<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(Default::default()))
    }
}
