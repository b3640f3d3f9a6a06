//! Narrowing a block, and recording what is left.

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::InMemDataset;
use burn::nn::{Dropout, DropoutConfig, Linear};
use burn::optim::lr_scheduler::module_lr_scheduler::ModuleLearningRate;
use burn::optim::{GradientsParams, ModuleOptimizer, SgdConfig};
use burn::prelude::*;
use burn::train::{
    InferenceStep, Learner, RegressionOutput, SupervisedTraining, TrainOutput, TrainStep,
};
use symnn::{Error, PruningConfig, Schedule, Symbolic, SymbolicConfig, prune, record};

use crate::net::{Net, assert_close, equations, inputs, linear, search, values};

#[derive(Module, Debug)]
pub struct Wide {
    dropout: Dropout,
    pub f: Symbolic<Linear>,
    pub g: Symbolic<Linear>,
}

impl Wide {
    /// `f` is `[a, 4.1*b, 0.1*a + 50, 2.3*a]`, and narrows to `target` in four steps.
    pub fn new(target: usize, device: &Device) -> Self {
        let pruning = PruningConfig::new(target, 8).with_schedule(Schedule::Linear);
        let f = linear([[1.0, 0.0, 0.1, 2.3], [0.0, 4.1, 0.0, 0.0]], [0.0, 0.0, 50.0, 0.0], device);
        Self {
            dropout: DropoutConfig::new(0.5).init(),
            f: SymbolicConfig::new().with_pruning(Some(pruning)).init(f),
            g: SymbolicConfig::new().init(linear([[9.0], [1.7], [9.0], [-1.3]], [0.63], device)),
        }
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.g.forward(self.f.forward(self.dropout.forward(x)))
    }

    pub fn prune(&mut self, device: &Device) -> Result<(), Error> {
        let x = Tensor::from_floats([[1.0, -1.0], [-1.0, 1.0]], device);
        prune(self, |net| &mut net.f, |net| net.forward(x))
    }

    /// Pruned to two outputs, with both blocks distilled.
    pub fn distilled(device: &Device) -> Self {
        let mut net = Self::new(2, device);
        (0..4).for_each(|_| net.prune(device).unwrap());
        let pass = |net: &Self| net.forward(inputs(200, device));
        net.f.distill(&record(&net, |net| &mut net.f, pass).unwrap(), &search()).unwrap();
        net.g.distill(&record(&net, |net| &mut net.g, pass).unwrap(), &search()).unwrap();
        net
    }
}

pub fn the_outputs_that_vary_least_go_and_stay_zero(device: &Device) {
    let device = &device.clone().autodiff();
    let mut net = Wide::new(2, device);
    for expected in [&[0, 1, 3][..], &[0, 1, 3], &[1, 3], &[1, 3], &[1, 3]] {
        net.prune(device).unwrap();
        assert_eq!(net.f.active_outputs(), Some(expected));
    }
    assert_close(net.f.importances().unwrap(), &[1.0, 4.1, 0.1, 2.3], "importances");
    assert_close(
        &values(net.f.forward(Tensor::<3>::ones([1, 1, 2], device))),
        &[0.0, 4.1, 0.0, 2.3],
        "outputs",
    );

    let ones = values(net.dropout.forward(Tensor::<1>::ones([100], device)));
    assert!(ones.contains(&0.0) && ones.contains(&2.0), "dropout is still on");
    let gradients = net.f.forward(Tensor::<2>::ones([1, 2], device)).sum().backward();
    let bias = net.f.block().unwrap().bias.as_ref().unwrap();
    assert_eq!(values(bias.grad(&gradients).unwrap()), [0.0, 1.0, 0.0, 1.0]);
}

pub fn only_active_outputs_and_varying_inputs_are_searched(device: &Device) {
    let mut net = Wide::distilled(device);
    assert_eq!(equations(&net.f), ["4.1*x1", "2.3*x0"]);
    assert_eq!(equations(&net.g), ["1.7*x1 - 1.3*x3 + 0.63"]);
    assert_eq!(
        net.f.then(&net.g).unwrap().equations().unwrap()[0].rounded(4).to_string(),
        "6.97*x1 - 2.99*x0 + 0.63"
    );

    let candidates = net.f.then(&net.g).unwrap().candidates().unwrap();
    assert!(
        candidates
            .iter()
            .any(|candidate| candidate.rounded(4).to_string() == "6.97*x1 - 1.3*x0 + 0.63")
    );

    net.f.use_equations().unwrap();
    assert_close(
        &values(net.f.forward(Tensor::<2>::ones([1, 2], device))),
        &[0.0, 4.1, 0.0, 2.3],
        "outputs",
    );
}

#[test]
fn misuse_is_an_error_and_changes_nothing() {
    let device = &Device::flex();
    let mut net = Wide::new(5, device);
    let before = net.to_string();
    assert!(matches!(net.prune(device), Err(Error::Target { target: 5, width: 4 })));
    assert!(matches!(prune(&mut net, |net| &mut net.f, |_| ()), Err(Error::NotReached)));
    assert!(matches!(prune(&mut net, |net| &mut net.g, |_| ()), Err(Error::NoPruning)));
    assert!(matches!(net.f.use_equations(), Err(Error::NotDistilled)));
    assert!(matches!(net.f.drop_network(), Err(Error::NotDistilled)));
    assert!(matches!(record(&net, |net| &mut net.f, |_| ()), Err(Error::NotReached)));
    let nan = |net: &Wide| net.forward(Tensor::full([3, 2], f32::NAN, device));
    assert!(matches!(record(&net, |net| &mut net.f, nan), Err(Error::Data(_))));
    let rows = record(&net, |net| &mut net.g, |net| net.forward(inputs(9, device))).unwrap();
    assert!(matches!(net.f.distill(&rows, &search()), Err(Error::OtherBlock)));
    assert!(net.to_string() == before && net.f.active_outputs().is_none());

    let net = Wide::distilled(device);
    assert!(matches!(
        net.f.try_forward(Tensor::<2>::ones([1, 3], device)),
        Err(Error::Width { expected: 2, found: 3 })
    ));
    let too_wide = |net: &Wide| net.forward(Tensor::ones([1, 3], device));
    assert!(matches!(record(&net, |net| &mut net.f, too_wide), Err(Error::Width { .. })));
    assert!(matches!(net.g.then(&net.f), Err(Error::Width { expected: 2, found: 1 })));
    let misnamed = Net::new(SymbolicConfig::new().with_inputs(vec!["a".into()]), device);
    assert!(matches!(
        record(&misnamed, |net| &mut net.last, |net| net.forward(inputs(9, device))),
        Err(Error::Config(_))
    ));
}

#[test]
fn every_call_and_every_leading_dimension_is_recorded_with_dropout_off() {
    let device = Device::flex().autodiff();
    let net = Net { dropout: DropoutConfig::new(0.5).init(), ..Net::plain(&device) };
    let twice = |net: &Net| {
        net.last.forward(
            net.forward(Tensor::from_floats([[1.0, 2.0], [3.0, 4.0]], &device)).reshape([2, 1, 2]),
        )
    };
    let rows = record(&net, |net| &mut net.last, twice).unwrap();
    assert_eq!(rows.data().inputs().column("x0").unwrap(), [2.0, 6.0, 3.0, 13.0]);
    assert_eq!(rows.data().targets().column("y0").unwrap()[..2], [3.0, 13.0]);
}

#[test]
fn a_long_pass_is_sampled_evenly_with_its_rows_intact() {
    let device = Device::flex();
    let batches = |net: &Net| {
        (0..30).for_each(|batch| drop(net.forward(Tensor::full([1000, 2], batch, &device))))
    };
    let rows = record(&Net::plain(&device), |net| &mut net.last, batches).unwrap();
    let (x0, y0) =
        (rows.data().inputs().column("x0").unwrap(), rows.data().targets().column("y0").unwrap());
    assert_eq!(x0.len(), 10_000);
    assert!((x0.iter().sum::<f64>() / 10_000.0 - 29.0).abs() < 0.6);
    assert!(x0.iter().zip(y0).all(|(x, y)| *y == 2.5 * x - 1.0));
}

impl InferenceStep for Wide {
    type Input = Tensor<2>;
    type Output = RegressionOutput;

    fn step(&self, x: Tensor<2>) -> RegressionOutput {
        let output = self.forward(x);
        RegressionOutput::new(output.clone().square().mean(), output.clone(), output.zeros_like())
    }
}

impl TrainStep for Wide {
    type Input = Tensor<2>;
    type Output = RegressionOutput;

    fn step(&self, x: Tensor<2>) -> TrainOutput<RegressionOutput> {
        let item = InferenceStep::step(self, x);
        TrainOutput::new(self, item.loss.backward(), item)
    }

    fn optimize(
        self,
        optimiser: &mut ModuleOptimizer,
        rate: ModuleLearningRate,
        gradients: GradientsParams,
    ) -> Self {
        let mut net = optimiser.step(rate, self, gradients);
        net.prune(&Device::flex()).unwrap();
        net
    }
}

#[test]
fn a_block_is_pruned_under_burns_learner() {
    struct Rows;
    impl Batcher<u8, Tensor<2>> for Rows {
        fn batch(&self, items: Vec<u8>, device: &Device) -> Tensor<2> {
            inputs(items.len(), device)
        }
    }
    let (device, folder) = (Device::flex().autodiff(), tempfile::tempdir().unwrap());
    let loader = || {
        DataLoaderBuilder::new(Rows)
            .batch_size(4)
            .set_device(device.clone())
            .build(InMemDataset::new(vec![0; 12]))
    };
    let training = SupervisedTraining::new(&folder, loader(), loader())
        .with_application_logger(None)
        .num_epochs(2);
    let result =
        training.launch(Learner::new(Wide::new(2, &device), SgdConfig::new().init(), 1e-7));
    assert_eq!(result.model.f.active_outputs(), Some(&[1, 3][..]));
}
