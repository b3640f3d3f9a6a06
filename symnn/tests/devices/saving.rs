//! Saving and loading with burn's own calls.

use std::path::Path;

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::store::{
    ModuleRecord, ModuleSnapshot, PyTorchToBurnAdapter, PytorchStore, SafetensorsStore,
};
use symcore::{Grammar, Operator};
use symnn::{Error, Symbolic, SymbolicConfig};

use crate::net::{Net, assert_close, equations, inputs, linear, search, values};
use crate::pruning::Wide;

pub fn file(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)
}

pub fn reloaded<M: Module>(module: &M, fresh: M) -> M {
    let bytes = module.clone().into_record().into_bytes().unwrap();
    fresh.try_load_record(ModuleRecord::from_bytes(bytes).unwrap()).unwrap()
}

pub fn burns_own_calls_restore_everything(device: &Device) {
    let mut half_way = Wide::new(1, device);
    (0..2).for_each(|_| half_way.prune(device).unwrap());
    let mut resumed = reloaded(&half_way, Wide::new(4, device));
    assert_eq!(resumed.f.active_outputs(), Some(&[1, 3][..]));
    resumed.prune(device).unwrap();
    assert_eq!(resumed.f.active_outputs(), Some(&[1][..]), "the schedule goes on from its step");

    let (mut net, x) = (Wide::distilled(device), inputs(5, device));
    net.f.use_equations().unwrap();
    let (folder, mut from_safetensors) = (tempfile::tempdir().unwrap(), Wide::new(4, device));
    let store = || SafetensorsStore::from_file(folder.path().join("net.safetensors"));
    net.save_into(&mut store()).unwrap();
    from_safetensors.load_from(&mut store()).unwrap();
    for loaded in [reloaded(&net, Wide::new(4, device)), from_safetensors] {
        assert!(loaded.f.uses_equations() && !loaded.g.uses_equations());
        assert_eq!(loaded.f.model().unwrap(), net.f.model().unwrap());
        assert_eq!(values(loaded.forward(x.clone())), values(net.forward(x.clone())));
    }
    assert!(matches!(reloaded(&half_way, net).f.model(), Err(Error::NotDistilled)));
}

pub fn a_dropped_network_stays_dropped(device: &Device) {
    let (whole, x) = (Net::plain(device).distilled(device), inputs(5, device));
    let mut net = whole.clone();
    net.last.drop_network().unwrap();
    let mut loaded = reloaded(&net, Net::plain(device));
    assert!(
        loaded.last.block().is_none() && matches!(loaded.last.use_network(), Err(Error::NoNetwork))
    );
    assert_close(&values(loaded.forward(x.clone())), &values(whole.forward(x)), "without weights");
    assert!(loaded.try_load_record(whole.into_record().allow_partial(true)).is_err());
}

/// The files hold `head = torch.nn.Linear(2, 3)` with the weights 1 to 6, saved by PyTorch 2.
pub fn a_checkpoint_from_before_wrapping_loads(device: &Device) {
    #[derive(Module, Debug)]
    struct Model<M> {
        head: M,
    }
    let fresh = || Model::<Symbolic<Linear>> {
        head: SymbolicConfig::new().init(LinearConfig::new(2, 3).init(device)),
    };
    let bare = Model { head: linear([[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]], [0.5; 3], device) };
    let (mut from_pytorch, mut from_safetensors) = (fresh(), fresh());
    from_pytorch
        .load_from(&mut PytorchStore::from_file(file("bare.pt")).allow_partial(true))
        .unwrap();
    let store = SafetensorsStore::from_file(file("bare.safetensors"))
        .with_from_adapter(PyTorchToBurnAdapter);
    from_safetensors.load_from(&mut store.allow_partial(true)).unwrap();
    for loaded in [
        fresh().try_load_record(bare.into_record().allow_partial(true)).unwrap(),
        from_pytorch,
        from_safetensors,
    ] {
        assert_eq!(
            values(loaded.head.forward(Tensor::<2>::from_floats([[1.0, 10.0]], device))),
            [21.5, 43.5, 65.5]
        );
    }
}

/// Another process wrote the file, with version 1 of the state. Every later release must read it.
#[test]
fn a_saved_block_of_version_1_loads() {
    let device = &Device::flex();
    let net = Wide::new(4, device).try_load_file(file("swapped-v1.bpk")).unwrap();
    assert!(net.f.uses_equations() && net.f.active_outputs() == Some(&[1, 3]));
    assert_eq!(equations(&net.f), ["4.1*x1", "2.3*x0"]);
    assert_close(&values(net.forward(Tensor::ones([1, 2], device))), &[4.61], "the output");
}

/// Release 0.2.0 wrote the file.
#[test]
fn saved_blocks_of_version_2_load() {
    let device = &Device::flex();
    let net = Wide::new(4, device).try_load_file(file("swapped-v2.bpk")).unwrap();
    assert!(net.f.uses_equations() && net.g.uses_equations());
    assert_eq!(equations(&net.f), ["4.1*x1", "2.3*x0"]);
    assert_eq!(equations(&net.g), ["1.7*x1 - 1.3*x3 + 0.63"]);
    assert_close(&values(net.forward(Tensor::ones([1, 2], device))), &[4.61], "the output");
}

#[test]
fn equations_that_cannot_be_restored_fail_the_load() {
    struct Unregistered;
    impl Operator for Unregistered {
        fn name(&self) -> &str {
            "unregistered"
        }
        fn value(&self, x: &[f64]) -> f64 {
            0.37 * x[0] + 2.0
        }
        fn derivative(&self, _: &[f64], _: usize) -> f64 {
            0.37
        }
        fn rust(&self, x: &[&str]) -> String {
            format!("0.37 * {} + 2.0", x[0])
        }
        fn sympy(&self, x: &[&str]) -> String {
            self.rust(x)
        }
    }
    let device = Device::flex();
    let mut net = Net::plain(&device);
    let search = search().grammar(Grammar::new([Unregistered.into()])).max_rounds(2);
    net.last.distill(&net.rows(&inputs(50, &device)), &search).unwrap();
    let error = Net::plain(&device).try_load_record(net.clone().into_record()).unwrap_err();
    assert!(error.to_string().contains("which this program lacks"), "{error}");
    assert!(
        Net::plain(&device).try_load_record(net.clone().into_record().allow_partial(true)).is_err()
    );

    // This store, told to allow gaps, has no way to fail.
    let (folder, mut loaded) = (tempfile::tempdir().unwrap(), Net::plain(&device));
    let store = || SafetensorsStore::from_file(folder.path().join("net.safetensors"));
    net.save_into(&mut store()).unwrap();
    loaded.load_from(&mut store().allow_partial(true)).unwrap();
    assert!(matches!(loaded.last.try_forward(inputs(5, &device)), Err(Error::NotRestored(_))));
}
