//! Equations in the forward pass.

use burn::nn::LinearConfig;
use burn::optim::{GradientsParams, SgdConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use symcore::{Format, Pick, Search, Table, Teacher};
use symnn::{Block, BlockOutput, Error, Scale, SymbolicConfig, compare, record};

use crate::net::{Net, assert_close, equations, inputs, linear, search, values};
use crate::saving::reloaded;

pub fn switching_there_and_back_restores_the_outputs(device: &Device) {
    let (mut net, x) = (Net::plain(device).distilled(device), inputs(50, device));
    assert_eq!(equations(&net.last), ["3*x0 - x1", "0.37*x1 + 2"]);
    let network = values(net.forward(x.clone()));

    net.last.use_equations().unwrap();
    assert_close(&values(net.forward(x.clone())), &network, "the swapped model");
    net.last.choose(1, Pick::AtMost(1)).unwrap();
    let comparison =
        compare(&net, &net, |net| &mut net.last, |net| net.forward(x.clone())).unwrap();
    assert!(comparison.block[0].1.r_squared > 0.999_999 && comparison.block[1].1.r_squared <= 0.0);
    assert!((0.9..0.999).contains(&comparison.model.r_squared) && comparison.model.undefined == 0);

    net.last.use_network().unwrap();
    assert_eq!(values(net.forward(x)), network);
}

pub fn a_wide_linear_layer_is_distilled_whole_by_default(device: &Device) {
    device.seed(0);
    for width in [16, 32] {
        let mut layer = SymbolicConfig::new().init(LinearConfig::new(width, 2).init(device));
        let [x, new] = [0; 2]
            .map(|_| Tensor::<2>::random([1000, width], Distribution::Normal(0.0, 1.0), device));
        let rows = record(&layer, |layer| layer, |layer| layer.forward(x.clone())).unwrap();
        layer.distill(&rows, &Search::new()).unwrap();
        let network = values(layer.forward(new.clone()));
        layer.use_equations().unwrap();
        assert_close(&values(layer.forward(new)), &network, equations(&layer).join(", "));
    }
}

pub fn gradients_reach_earlier_layers_and_the_constants(device: &Device) {
    let device = &device.clone().autodiff();
    let mut net = Net::plain(device).distilled(device);
    net.last.use_equations().unwrap();
    let loss = net.forward(Tensor::from_floats([[1.0, 1.0]], device)).sum();
    let gradients = GradientsParams::from_grads(loss.backward(), &net);
    let net = SgdConfig::new().init().step(0.1, net, gradients);
    assert_close(&values(net.first.weight.val()), &[1.7, 0.063, -0.3, 1.063], "the first layer");
    // The constant's unit is 1/8, so it moves by 1/64 of the 0.2 that the rate would give.
    assert_eq!(equations(&net.last), ["3*x0 - x1", "0.3669*x1 + 2"]);
}

pub fn a_tuned_constant_is_printed_exported_and_saved(device: &Device) {
    let device = &device.clone().autodiff();
    let fresh = || SymbolicConfig::new().init(linear([[1.01]], [0.0], device));
    let (mut layer, x) = (fresh(), inputs(50, device).narrow(1, 0, 1));
    let rows = record(&layer, |layer| layer, |layer| layer.forward(x.clone())).unwrap();
    layer.distill(&rows, &search()).unwrap();
    layer.use_equations().unwrap();
    let mut optimiser = SgdConfig::new().init();
    for _ in 0..60 {
        let loss = (layer.forward(x.clone()) - x.clone() * 2.0).square().mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &layer);
        layer = optimiser.step(0.9, layer, gradients);
    }
    for layer in [reloaded(&layer, fresh()), layer] {
        assert!(layer.to_string().contains("2.0*x0"), "{layer}");
        assert_eq!(layer.model().unwrap().equation().rounded(6).export(Format::SymPy), "2.0*x0");
    }
}

/// Takes a standardised mass and height, and gives a standardised `9.81*mass*(height + 1)`.
#[derive(Module, Debug)]
struct Energy {}

impl Block for Energy {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let (mass, height) = (x.clone().narrow(1, 0, 1) * 2.0 + 5.0, x.narrow(1, 1, 1) * 3.0 + 4.0);
        (mass * (height + 1.0) * 9.81 - 200.0) / 50.0
    }
}

pub fn names_derived_inputs_and_original_units_carry_through(device: &Device) {
    let mut block = SymbolicConfig::new()
        .with_inputs(vec!["mass".into(), "height".into()])
        .with_outputs(vec!["energy".into()])
        .with_derived(vec!["drop = height + 1".into()])
        .with_input_scales(vec![Scale::new(5.0, 2.0), Scale::new(4.0, 3.0)])
        .with_output_scales(vec![Scale::new(200.0, 50.0)])
        .init(Energy {});
    let x = inputs(200, device);
    let rows = record(&block, |block| block, |block| block.forward(x.clone())).unwrap();
    let outcome = block.distill(&rows, &search()).unwrap();
    assert_eq!(outcome.model.equation().target(), "energy");
    assert_eq!(equations(&block), ["9.81*mass*drop"]);
    block.use_equations().unwrap();
    assert_close(
        &values(block.forward(x.clone())),
        &values(Energy {}.forward(x)),
        "the swapped block",
    );
}

#[test]
fn one_output_can_be_distilled_at_a_time() {
    let device = &Device::flex();
    let mut net = Net::plain(device);
    let rows = net.rows(&inputs(100, device));
    assert!(matches!(rows.clone().only_output(2), Err(Error::Inactive { output: 2 })));
    net.last.distill(&rows.clone().only_output(1).unwrap(), &search()).unwrap();
    assert!(matches!(net.last.use_equations(), Err(Error::NoEquation { output: 0 })));
    net.last.distill(&rows.only_output(0).unwrap(), &search()).unwrap();
    assert_eq!(equations(&net.last), ["3*x0 - x1", "0.37*x1 + 2"]);
    net.last.use_equations().unwrap();
}

#[test]
fn by_default_the_equations_are_finite_beyond_the_recorded_inputs() {
    #[derive(Module, Debug)]
    struct Root {}
    impl Block for Root {
        fn forward(&self, x: Tensor<2>) -> Tensor<2> {
            (x + 1.0).sqrt()
        }
    }
    let device = &Device::flex();
    let x = inputs(200, device).narrow(1, 0, 1);
    let beyond = |margin| {
        let mut block = SymbolicConfig::new().with_margin(margin).init(Root {});
        let rows = record(&block, |block| block, |block| block.forward(x.clone())).unwrap();
        block.distill(&rows, &search().max_rounds(5)).unwrap();
        block.use_equations().unwrap();
        values(block.forward(Tensor::<2>::from_floats([[-1.09], [-0.51]], device)))
    };
    let (safe, unguarded) = (beyond(SymbolicConfig::new().margin), beyond(None));
    assert!(safe[0].is_finite() && (safe[1] - 0.7).abs() < 0.02 && unguarded[0].is_nan());
}

#[test]
fn a_block_is_a_teacher() {
    let device = &Device::flex();
    let teacher = BlockOutput::new(&Net::plain(device).last, 0, device);
    assert_eq!(
        teacher.predict(&Table::new([("a", [1.0, 2.0]), ("b", [5.0, 1.0])]).unwrap()).unwrap(),
        [-2.0, 5.0]
    );
}
