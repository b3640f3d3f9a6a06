//! `Symbolic` as a burn module, and how its equations travel in burn's records.
//!
//! burn saves only parameters, and loads one only into a parameter of the same shape. So the state
//! is saved as three integer tensors under the block's own path: its length, its bytes and an end
//! mark. The bytes are the version of this layout; then 0 for a block that has not been distilled,
//! 1 if the network is in use or 2 if the equations are; then the text of a model file, if any.

use std::fmt;
use std::sync::Arc;

use burn::module::{
    Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor,
    Param, ParamId,
};
use burn::tensor::{Device, Int, Tensor, TensorData};
use symcore::{Front, Model, ModelError};

use crate::symbolic::State;
use crate::{Block, Symbolic};

const VERSION: i32 = 1;
const LENGTH: &str = "symbolic_length";
const STATE: &str = "symbolic_state";
const END: &str = "symbolic_end";
const CONTAINER: &str = "Struct:Symbolic";
/// As for a model file.
const MOST_BYTES: i32 = 256 << 20;

type Integers = Param<Tensor<1, Int>>;

impl<M: Block> Module for Symbolic<M> {
    fn collect_devices(&self, devices: Devices) -> Devices {
        self.block.collect_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        Self { block: self.block.fork(device), ..self }
    }

    fn to_device(self, device: &Device) -> Self {
        Self { block: self.block.to_device(device), ..self }
    }

    fn train(self) -> Self {
        Self { block: self.block.train(), ..self }
    }

    fn valid(&self) -> Self {
        Self {
            block: self.block.valid(),
            state: self.state.clone(),
            recorder: self.recorder.clone(),
        }
    }

    fn materialize(self) -> Self {
        Self { block: self.block.materialize(), ..self }
    }

    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        self.block.visit(visitor);
        let (bytes, device) = (encode(&self.state), self.device());
        for (key, values) in [(LENGTH, vec![bytes.len() as i32]), (STATE, bytes), (END, vec![0])] {
            visitor.enter_module(key, CONTAINER);
            visitor.visit_int(&lazy(values.len(), &device, || values));
            visitor.exit_module(key, CONTAINER);
        }
    }

    /// An optimiser calls this at every step. It leaves the lazy length alone, so that costs
    /// nothing.
    fn map<V: ModuleMapper>(self, mapper: &mut V) -> Self {
        let device = self.device();
        let mut this = Self { block: self.block.map(mapper), ..self };
        let mut offer = |key: &str, integers: Integers| {
            mapper.enter_module(key, CONTAINER);
            let mapped = mapper.map_int(integers);
            mapper.exit_module(key, CONTAINER);
            mapped.is_initialized().then(|| mapped.val().try_to_vec_as::<i32>().unwrap_or_default())
        };
        let [for_length, for_bytes] = [this.state.clone(), this.state.clone()];
        let Some(length) =
            offer(LENGTH, lazy(1, &device, move || vec![encode(&for_length).len() as i32]))
        else {
            return this;
        };
        let length = length.first().map_or(1, |&length| length.clamp(1, MOST_BYTES) as usize);
        let bytes = offer(STATE, lazy(length, &device, move || encode(&for_bytes)));
        let last_key = match decode(&bytes.unwrap_or_default()) {
            Ok(state) => {
                this.state = state;
                END.to_owned()
            }
            // A mapper cannot be handed an error. But a loader fails over a key that its record
            // lacks, and quotes it. If told to allow that, it still fails over the unused last key.
            Err(problem) => format!("<{problem}>"),
        };
        offer(&last_key, lazy(1, &device, || vec![0]));
        this
    }
}

impl<M: Block> Symbolic<M> {
    fn device(&self) -> Device {
        self.block.devices().into_iter().next().unwrap_or_default()
    }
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

fn encode(state: &State) -> Vec<i32> {
    let (mode, json) = match state {
        State::Undistilled => (0, String::new()),
        State::Network(model) => (1, model.to_json()),
        State::Equations(model) => (2, model.to_json()),
    };
    [VERSION, mode].into_iter().chain(json.bytes().map(i32::from)).collect()
}

fn decode(bytes: &[i32]) -> Result<State, ModelError> {
    let model = |json: &[i32]| {
        let json: Vec<u8> = json.iter().map(|&byte| byte as u8).collect();
        Model::from_json(&String::from_utf8_lossy(&json)).map(Arc::new)
    };
    match bytes {
        [VERSION, 0] => Ok(State::Undistilled),
        [VERSION, 1, json @ ..] => model(json).map(State::Network),
        [VERSION, 2, json @ ..] => model(json).map(State::Equations),
        _ => Err(ModelError::Invalid(
            "the block's state is damaged, or from a later release".to_owned(),
        )),
    }
}

impl<M: Block> ModuleDisplayDefault for Symbolic<M> {
    fn content(&self, content: Content) -> Option<Content> {
        let fronts = self.model().map_or(&[][..], Model::fronts);
        let content =
            content.add("block", &self.block).add("uses_equations", &self.uses_equations());
        let add = |content: Content, front: &Front| {
            content.add(front.target(), &front.chosen().equation.rounded(5).to_string())
        };
        fronts.iter().fold(content, add).optional()
    }

    fn num_params(&self) -> usize {
        Module::num_params(&self.block)
    }
}

impl<M: Block> ModuleDisplay for Symbolic<M> {}

impl<M: Block> fmt::Display for Symbolic<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(Default::default()))
    }
}
