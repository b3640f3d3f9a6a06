//! Optimisers and other mappers on a swapped block.

use burn::module::{ParamGroup, Quantizer};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::quantization::{Calibration, QuantScheme};
use rand::{RngExt, SeedableRng};
use symcore::Rng;
use symnn::{Block, Error, Scale, Symbolic, SymbolicConfig, record, tune};

use crate::net::{Net, assert_close, equations, inputs, linear, values};
use crate::projections::{hidden, random, recorded, swapped};
use crate::pruning::Wide;
use crate::saving::file;

/// The first and the last of the losses, and the highest.
fn under_adam<M: Module>(mut model: M, loss: impl Fn(&M) -> Tensor<1>) -> [f64; 3] {
    let (mut optimiser, mut losses) = (AdamConfig::new().init(), Vec::new());
    for _ in 0..30 {
        let now = loss(&model);
        let gradients = GradientsParams::from_grads(now.backward(), &model);
        model = optimiser.step(1e-3, model, gradients);
        losses.extend(values(now));
    }
    assert!(losses.iter().all(|own| own.is_finite()), "{losses:?}");
    [losses[0], losses[29], losses.iter().copied().fold(0.0, f64::max)]
}

/// Adam moves a few constants by a few times its rate, and a loss is a share of the variance.
const JITTER: f64 = 1e-4;

#[test]
fn constants_of_any_size_are_tuned_safely() {
    let (device, mut rng) = (&Device::flex().autodiff(), Rng::seed_from_u64(0));
    for power in (-30..=30).step_by(5) {
        let size = rng.random_range(1.0..9.0) * 10f64.powi(power);
        let rate = -size.ln() + 0.5;
        // Each with the sizes of its inputs and of its values.
        for (formula, input, output) in [
            (format!("{size:e}*x0*x1/(x0 + x1)^2"), 1.0, size),
            (format!("sin({size:e}*x0) + 0.5"), 1.0 / size, 1.0),
            (format!("x0/(x1 + {size:e})"), size, 1.0),
            (format!("log({size:e}*exp({:e}*x0) + 1)", rate / 2.0), 1.0, 1.0),
        ] {
            let x = (random([64, 2], 1, device) / 8.0 + 1.5).detach() * input;
            let mut block = SymbolicConfig::new().init(linear([[1.0], [1.0]], [0.0], device));
            block.set_formulas(&recorded(&block, &x), &[&formula]).unwrap();
            block.use_equations().unwrap();
            let own = block.forward(x.clone()).detach() / output;
            let deviation =
                values(own.clone().var(0))[0].sqrt().max(1e-3 * values(own.clone().abs().max())[0]);
            for shift in [0.0, 0.05] {
                let loss = |block: &Symbolic<_>| {
                    ((block.forward(x.clone()) / output - own.clone()) / deviation - shift)
                        .square()
                        .mean()
                };
                let [first, last, highest] = under_adam(block.clone(), loss);
                assert!(highest <= first + JITTER, "{formula}: from {first} to {highest}");
                assert!(shift == 0.0 || last < first, "{formula} does not learn");
            }
        }
    }
}

#[test]
fn blocks_of_version_2_are_tuned_safely() {
    fn check<M: Module>(model: M, pass: impl Fn(&M) -> Tensor<2>) {
        let own = pass(&model).detach();
        let variance = values(own.clone().var(0).mean())[0];
        let loss = |model: &M| (pass(model) - own.clone() * 1.05).square().mean() / variance;
        let [first, last, highest] = under_adam(model, loss);
        assert!(last < first && highest <= first + JITTER, "{first}, {last}, {highest}");
    }
    let device = &Device::flex().autodiff();
    let net = Wide::new(4, device).try_load_file(file("swapped-v2.bpk")).unwrap();
    check(net, |net| net.g.forward(net.f.forward(inputs(50, device))));
    let block =
        hidden(SymbolicConfig::new(), device).try_load_file(file("projected-v2.bpk")).unwrap();
    check(block, |block| block.forward(random([50, 6], 0, device)));
}

#[test]
fn projections_are_tuned_alike_in_any_units() {
    for size in [1e-6, 1e6] {
        let device = &Device::flex().autodiff();
        let config = SymbolicConfig::new()
            .with_input_scales(vec![Scale::new(3.0 / size, 1.0 / size); 6])
            .with_output_scales(vec![Scale::new(-2.0 * size, size); 20]);
        let (block, x) = (swapped(config, device), random([50, 6], 0, device));
        let own = block.forward(x.clone()).detach();
        assert_close(
            &values(block.valid().forward(x.clone().without_autodiff())),
            &values(own.clone()),
            "compiled",
        );
        let [first, last, highest] = under_adam(block, |block| {
            (block.forward(x.clone()) - own.clone() * 1.05).square().mean()
        });
        assert!(last < first && highest == first, "{first}, {last}, {highest}");
    }
}

#[test]
fn one_call_tunes_only_the_equations_against_the_original() {
    for device in [Device::flex(), Device::flex().autodiff()] {
        let (original, x) = (Net::plain(&device), inputs(50, &device));
        let mut net = original.clone();
        net.last.set_formulas(&net.rows(&x), &["2.9*x0 - x1", "0.4*x1 + 2"]).unwrap();
        net.last.use_equations().unwrap();
        let [before, after] = tune(&mut net, &original, 600, |net| net.forward(x.clone())).unwrap();
        assert!(before > 1e-3 && after < 1e-6, "{before}, {after}");
        assert_eq!(equations(&net.last), ["3.0*x0 - x1", "0.37*x1 + 2"]);
        assert_eq!(values(net.first.weight.val()), values(original.first.weight.val()));
        assert_eq!(net.forward(x.clone()).is_autodiff(), device.is_autodiff());

        // It can still be trained.
        let loss = |net: &Symbolic<_>| net.forward(x.clone()).square().mean();
        let [first, last, _] = under_adam(net.last.valid().train(), loss);
        assert!(last < first);
    }
}

#[test]
fn a_quantized_model_keeps_its_equations() {
    let device = &Device::flex();
    let (mut block, x) = (Net::plain(device).distilled(device).last, inputs(5, device));
    block.use_equations().unwrap();
    let before = values(block.forward(x.clone()));
    let block =
        block.quantize_weights(&mut Quantizer::new(Calibration::MinMax, QuantScheme::default()));
    assert_eq!(values(block.forward(x)), before);
}

#[test]
fn the_record_of_a_group_has_the_blocks_state() {
    let device = &Device::flex();
    let mut net = Net::plain(device).distilled(device);
    net.last.use_equations().unwrap();
    for group in [ParamGroup::ids_from_module(net.last.clone()), ParamGroup::from_predicate("last")]
    {
        let record = net.clone().into_record_group(group).allow_partial(true);
        let loaded = Net::plain(device).try_load_record(record).unwrap();
        assert!(loaded.last.uses_equations());
        assert_close(
            &values(loaded.forward(inputs(5, device))),
            &values(net.forward(inputs(5, device))),
            "outputs",
        );
    }
}

#[test]
fn a_block_with_clones_in_the_model_is_refused() {
    let device = &Device::flex();
    let layers = vec![Net::plain(device).last; 2];
    let rows = record(
        &layers,
        |layers| &mut layers[0],
        |layers| Block::forward(layers, inputs(9, device)),
    );
    assert!(matches!(rows, Err(Error::Shared)));
}
