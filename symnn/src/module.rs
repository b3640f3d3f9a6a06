//! `Symbolic` as a burn module, and how its state travels in burn's records.
//!
//! burn saves only parameters, and loads one only into a parameter of the same shape. So the
//! [state](crate::saved) is saved as three integer tensors under the block's own path: its length,
//! its bytes, four to an integer, and an end mark. The first two are offered to a loader first, since they say which other
//! parameters there are.

use std::fmt;

use burn::module::{
    Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor,
    Param, ParamId,
};
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use symcore::{Front, Model};

use crate::equations::{Equations, Parameters};
use crate::saved::{MOST_BYTES, Restored, Saved};
use crate::{Block, Symbolic};

const LENGTH: &str = "symbolic_length";
const STATE: &str = "symbolic_state";
const END: &str = "symbolic_end";
const CONTAINER: &str = "Struct:Symbolic";

type Integers = Param<Tensor<1, Int>>;

/// Does the same to the network and to the parameters of the equations.
macro_rules! on_both {
    ($this:expr, |$part:ident| $change:expr) => {{
        let Symbolic { block, state, equations, id, probe, failed_load } = $this;
        let equations = equations.map(|Equations { found, parameters: $part, host }| Equations {
            found,
            parameters: $change,
            host,
        });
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
            (LENGTH, self.length(&saved, &device)),
            (STATE, self.words(&saved, saved.length().div_ceil(4), &device)),
            (END, self.end(&device)),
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
        let device = self.device();
        let loaded = self.map_state(mapper, &device);
        let [network, equations] = self.parts_for::<V>();
        if network {
            self.block = self.block.map(|block| block.map(mapper));
        }
        if equations {
            let mapped = |own: Equations| Equations {
                parameters: own.parameters.map(&mut Unquantized(mapper)),
                host: Default::default(),
                ..own
            };
            self.equations = self.equations.map(mapped);
        }
        match loaded {
            None => return self,
            Some(Loaded::Values) => {
                self.equations = self.equations.map(|own| own.migrated(&self.state.config, &device))
            }
            Some(Loaded::Steps) => {
                let used = self.equations.as_ref().filter(|_| self.uses_equations());
                let problem = used.and_then(|own| own.check_finite().err());
                self.failed_load = self.failed_load.or(problem.map(|own| own.to_string()));
            }
        }
        // A mapper cannot be handed an error. But a loader fails over a key that its record lacks,
        // and quotes it. Some can be told to allow that, so the block also refuses to run.
        let key =
            self.failed_load.as_ref().map_or(END.to_owned(), |problem| format!("<{problem}>"));
        offer(mapper, &key, self.end(&device));
        self
    }
}

/// What a loader's record has for the constants.
enum Loaded {
    Values,
    Steps,
}

/// Keeps parameters as they were where a mapper quantizes them. Those of equations are few, and
/// need their digits.
struct Unquantized<'a, V>(&'a mut V);

impl<V: ModuleMapper> ModuleMapper for Unquantized<'_, V> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0.enter_module(name, container);
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0.exit_module(name, container);
    }

    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let mapped = self.0.map_float(parameter.clone());
        if matches!(mapped.val().dtype(), DType::QFloat(_)) { parameter } else { mapped }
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
    fn map_state(&mut self, mapper: &mut impl ModuleMapper, device: &Device) -> Option<Loaded> {
        let own = Saved::new(self);
        let count = offer(mapper, LENGTH, self.length(&own, device))?;
        let count = count.first().map_or(1, |&count| (count.max(1) as usize).min(MOST_BYTES));
        let words = offer(mapper, STATE, self.words(&own, count, device)).unwrap_or_default();
        if words == packed(&own) {
            self.failed_load = None;
            return Some(Loaded::Steps);
        }
        // Versions 1 and 2 had an integer for each byte.
        let width = if words.first() == Some(&i32::from(b'{')) { 1 } else { 4 };
        let bytes = words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(width));
        let restored = self.restore(&Vec::from_iter(bytes), device);
        self.failed_load = restored.as_ref().err().cloned();
        Some(restored.unwrap_or(Loaded::Steps))
    }

    fn restore(&mut self, bytes: &[u8], device: &Device) -> Result<Loaded, String> {
        let Restored { state, has_network, equations, has_values } = Restored::new(bytes, device)?;
        if has_network && self.block.is_none() {
            return Err("the record has a network, and this block has dropped its own".to_owned());
        }
        self.block.take_if(|_| !has_network);
        (self.state, self.equations) = (state, equations);
        Ok(if has_values { Loaded::Values } else { Loaded::Steps })
    }

    /// It stays the same, so that a group of parameters can name it.
    fn id_of(&self, part: u64) -> ParamId {
        self.id.val().wrapping_add(part).into()
    }

    fn length(&self, saved: &Saved, device: &Device) -> Integers {
        let length = saved.length().div_ceil(4) as i32;
        lazy((self.id, 1), device, move || vec![length])
    }

    fn words(&self, saved: &Saved, length: usize, device: &Device) -> Integers {
        let saved = saved.clone();
        lazy((self.id_of(1), length), device, move || packed(&saved))
    }

    fn end(&self, device: &Device) -> Integers {
        lazy((self.id_of(2), 1), device, Vec::new)
    }
}

/// The values that a loader puts in its place. Any other mapper leaves it lazy.
fn offer(mapper: &mut impl ModuleMapper, key: &str, integers: Integers) -> Option<Vec<i32>> {
    mapper.enter_module(key, CONTAINER);
    let mapped = mapper.map_int(integers);
    mapper.exit_module(key, CONTAINER);
    mapped.is_initialized().then(|| mapped.val().try_to_vec_as().unwrap_or_default())
}

fn packed(saved: &Saved) -> Vec<i32> {
    let mut bytes = saved.bytes();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(i32::from_le_bytes).collect()
}

/// How many blocks in a module are this one or its clones.
pub(crate) fn copies<M>(block: &Symbolic<M>, module: &impl Module) -> usize {
    struct Count(ParamId, usize);
    impl ModuleVisitor for Count {
        fn visit_int<const D: usize>(&mut self, parameter: &Param<Tensor<D, Int>>) {
            self.1 += usize::from(parameter.id == self.0);
        }
    }
    let mut count = Count(block.id, 0);
    module.visit(&mut count);
    count.1
}

fn lazy(
    (id, length): (ParamId, usize),
    device: &Device,
    values: impl FnOnce() -> Vec<i32> + Send + Sync + 'static,
) -> Integers {
    let init = move |device: &Device, _| {
        let mut values = values();
        values.resize(length, 0);
        Tensor::from_data(TensorData::new(values, [length]), device)
    };
    Param::uninitialized(id, init, device.clone(), false, [length].into())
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
