//! The life of a wrapped block: recording, distilling, switching and saving.

use burn::module::Param;
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::optim::{GradientsParams, SgdConfig};
use burn::prelude::*;
use burn::store::ModuleRecord;
use symcore::{Dataset, Pick, Search, Stop};
use symnn::{Error, Symbolic, record};

#[derive(Module, Debug)]
struct Net {
    first: Linear,
    dropout: Dropout,
    last: Symbolic<Linear>,
}

fn linear(weight: [[f32; 2]; 2], bias: [f32; 2], device: &Device) -> Linear {
    Linear { weight: Param::from_data(weight, device), bias: Some(Param::from_data(bias, device)) }
}

impl Net {
    fn new(device: &Device) -> Self {
        Self {
            first: linear([[2.0, 0.0], [0.0, 1.0]], [0.0, 1.0], device),
            dropout: DropoutConfig::new(0.5).init(),
            last: Symbolic::new(linear([[3.0, 0.0], [-1.0, 0.5]], [0.0, 2.0], device)),
        }
    }

    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.last.forward(self.dropout.forward(self.first.forward(x)))
    }

    fn rows(&self, x: &Tensor<2>) -> Dataset {
        record(self, |net| &mut net.last, |net| net.forward(x.clone())).unwrap()
    }

    fn distilled(device: &Device) -> Self {
        let mut net = Self::new(device);
        let outcome =
            net.last.distill(&net.rows(&inputs(200, device)), &Search::new().max_rounds(20));
        assert_eq!(outcome.unwrap().stop, Stop::Exact);
        net
    }

    fn equations(&self) -> Vec<String> {
        let fronts = self.last.model().unwrap().fronts();
        fronts.iter().map(|front| front.chosen().equation.to_string()).collect()
    }
}

fn inputs(rows: usize, device: &Device) -> Tensor<2> {
    let values: Vec<f32> = (0..2 * rows).map(|i| (i as f32 * i as f32 * 0.37).sin()).collect();
    Tensor::from_data(TensorData::new(values, [rows, 2]), device)
}

fn values(tensor: Tensor<2>) -> Vec<f64> {
    tensor.try_into_vec_as().unwrap()
}

#[test]
fn recording_sees_the_blocks_own_rows_with_dropout_off() {
    let device = Device::flex().autodiff();
    let x = Tensor::from_floats([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]], &device);
    let rows = Net::new(&device).rows(&x);
    assert_eq!(rows.inputs().column("x0").unwrap(), [2.0, 6.0, 10.0, 14.0]);
    assert_eq!(rows.inputs().column("x1").unwrap(), [3.0, 5.0, 7.0, 9.0]);
    assert_eq!(rows.targets().column("y0").unwrap(), [3.0, 13.0, 23.0, 33.0]);
}

#[test]
fn a_long_pass_is_sampled_evenly_with_its_rows_intact() {
    let device = Device::flex();
    let batches = |net: &Net| {
        (0..30).for_each(|batch| drop(net.forward(Tensor::full([1000, 2], batch, &device))))
    };
    let rows = record(&Net::new(&device), |net| &mut net.last, batches).unwrap();
    let (x0, y0) = (rows.inputs().column("x0").unwrap(), rows.targets().column("y0").unwrap());
    assert_eq!(rows.rows(), 10_000);
    assert!((x0.iter().sum::<f64>() / 10_000.0 - 29.0).abs() < 0.6);
    assert!(x0.iter().zip(y0).all(|(x, y)| *y == 2.5 * x - 1.0));
}

#[test]
fn switching_there_and_back_restores_the_outputs() {
    let device = Device::flex();
    let (mut net, x) = (Net::distilled(&device), inputs(50, &device));
    assert_eq!(net.equations(), ["3*x0 - x1", "x1/2 + 2"]);
    let network = net.forward(x.clone());

    net.last.use_equations().unwrap();
    assert!(net.forward(x.clone()).all_close(network.clone(), None, Some(1e-5)));
    net.last.choose(Pick::AtMost(1)).unwrap();
    assert!(!net.forward(x.clone()).all_close(network.clone(), None, Some(0.1)));

    net.last.use_network();
    assert_eq!(values(net.forward(x)), values(network));
}

#[test]
fn training_goes_on_through_the_equations() {
    let device = Device::flex().autodiff();
    let mut net = Net { dropout: DropoutConfig::new(0.0).init(), ..Net::distilled(&device) };
    net.last.use_equations().unwrap();
    let loss = net.forward(Tensor::from_floats([[1.0, 0.0]], &device)).sum();
    let gradients = GradientsParams::from_grads(loss.backward(), &net);
    let net = SgdConfig::new().init().step(1.0, net, gradients);
    assert_eq!(values(net.first.weight.val()), [2.0 - 3.0, 0.5, 0.0, 1.0]);
    assert!(net.last.uses_equations());
}

#[test]
fn misuse_is_an_error_and_changes_nothing() {
    let mut net = Net::new(&Device::flex());
    assert!(matches!(net.last.use_equations(), Err(Error::NotDistilled)));
    assert!(matches!(record(&net, |net| &mut net.last, |_| ()), Err(Error::NotReached)));
    let nan = |net: &Net| net.forward(Tensor::full([3, 2], f32::NAN, &Device::flex()));
    assert!(matches!(record(&net, |net| &mut net.last, nan), Err(Error::Data(_))));
    assert!(!net.last.uses_equations() && net.last.model().is_none());
}

#[test]
fn burns_own_calls_save_the_equations_and_the_mode() {
    let device = Device::flex();
    let reloaded = |net: &Net, into: Net| {
        let bytes = net.clone().into_record().into_bytes().unwrap();
        into.try_load_record(ModuleRecord::from_bytes(bytes).unwrap()).unwrap()
    };
    let mut net = Net::distilled(&device);
    assert!(!reloaded(&net, Net::new(&device)).last.uses_equations());
    net.last.use_equations().unwrap();
    let loaded = reloaded(&net, Net::new(&device));
    assert!(loaded.last.uses_equations());
    assert_eq!(loaded.last.model(), net.last.model());
    assert!(reloaded(&Net::new(&device), net).last.model().is_none());
}

#[test]
fn the_weights_of_a_bare_block_load_into_a_wrapped_one() {
    let device = Device::flex();
    let bare = linear([[1.0, 2.0], [3.0, 4.0]], [0.0; 2], &device).into_record();
    let wrapped = Symbolic::new(LinearConfig::new(2, 2).init(&device));
    let loaded = wrapped.try_load_record(bare.allow_partial(true)).unwrap();
    assert_eq!(values(loaded.block().weight.val()), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn equations_that_cannot_be_restored_fail_the_load() {
    struct Unregistered;
    impl symcore::Operator for Unregistered {
        fn name(&self) -> &str {
            "unregistered"
        }
        fn value(&self, x: &[f64]) -> f64 {
            0.5 * x[0] + 2.0
        }
        fn derivative(&self, _: &[f64], _: usize) -> f64 {
            0.5
        }
        fn rust(&self, x: &[&str]) -> String {
            format!("0.5 * {} + 2.0", x[0])
        }
        fn sympy(&self, x: &[&str]) -> String {
            self.rust(x)
        }
    }
    let device = Device::flex();
    let mut net = Net::new(&device);
    let search = Search::new().grammar(symcore::Grammar::new([Unregistered.into()])).max_rounds(2);
    net.last.distill(&net.rows(&inputs(50, &device)), &search).unwrap();
    let error = Net::new(&device).try_load_record(net.clone().into_record()).unwrap_err();
    assert!(error.to_string().contains("unknown operator"), "{error}");
    assert!(Net::new(&device).try_load_record(net.into_record().allow_partial(true)).is_err());
}
