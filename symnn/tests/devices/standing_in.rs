//! Classifiers, equations from elsewhere, and what keeps a poor stand-in from going unnoticed.

use burn::module::{ModuleMapper, Param};
use burn::nn::Linear;
use burn::optim::{GradientsParams, LBFGSConfig, SgdConfig};
use burn::prelude::*;
use burn::tensor::DType;
use symcore::{Dataset, Equation, Grammar, Model, Operator, Search, SparseRegression};
use symnn::{Block, Error, Symbolic, SymbolicConfig, compare, evaluate, record};

use crate::net::{Net, assert_close, equations, inputs, linear, search, values};
use crate::projections::{random, recorded};
use crate::saving::reloaded;

/// Logits of 0, 4·x0·x1 and 5·x1 − 3, each plus a rough function that changes no probability.
#[derive(Module, Debug)]
struct Head {}

impl Block for Head {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let [a, b] = [0, 1].map(|input| x.clone().narrow(1, input, 1));
        let common = (x.square().sum_dim(1) * 7.0).sin() * 20.0;
        Tensor::cat(vec![a.zeros_like(), a * b.clone() * 4.0, b * 5.0 - 3.0], 1) + common
    }
}

#[test]
fn logits_are_distilled_for_their_classes() {
    let device = &Device::flex();
    let mut head = SymbolicConfig::new().init(Head {});
    let rows = recorded(&head, &random([300, 2], 0, device)).with_classes().unwrap();
    let found = head.distill(&rows, &search().max_rounds(5)).unwrap();
    assert_eq!((found.model.fronts().len(), found.fidelity.classes.unwrap().agreement), (2, 1.0));

    let (head, x) =
        (reloaded(&head, SymbolicConfig::new().init(Head {})), random([300, 2], 1, device));
    let report = compare(&head, &head, |head| head, |head| head.forward(x.clone())).unwrap();
    assert!(report.classes.agreement == 1.0 && report.classes.divergence < 1e-6, "{report}");
    assert!(report.whole_block.r_squared > 0.9999 && report.to_string().contains("same class"));
}

#[test]
fn the_fidelity_is_that_on_rows_which_the_search_did_not_see() {
    let device = &Device::flex();
    let mut head = SymbolicConfig::new().init(Head {});
    let rows = recorded(&head, &random([200, 2], 0, device));
    let found = head.distill(&rows, &search().max_rounds(0)).unwrap();
    assert!(found.fidelity.overall.r_squared < 0.5 && found.fidelity.outputs.len() == 3);
    assert_eq!(found.model.fronts()[0].fitted_rows(), Some(180));
}

#[test]
fn a_block_takes_a_model_by_names_or_typed_formulas() {
    let device = &Device::flex();
    let (mut net, x) = (Net::plain(device), inputs(50, device));
    let (rows, network) = (net.rows(&x), values(net.forward(x.clone())));
    let (own, targets) = (rows.data().inputs(), rows.data().targets());
    let columns = ["x1", "x0"].map(|name| (name, own.column(name).unwrap()));
    let turned =
        Dataset::new(columns, ["y1", "y0"].map(|name| (name, targets.column(name).unwrap())));
    let sparse = SparseRegression::new().run(&turned.unwrap()).unwrap().outcome.model;
    let from_file = Model::from_json(&sparse.to_json()).unwrap();
    assert!(net.last.set_model(&rows, &from_file).unwrap().overall.r_squared > 0.999_999);
    net.last.use_equations().unwrap();
    assert_close(
        &values(reloaded(&net, Net::plain(device)).forward(x.clone())),
        &network,
        "a model",
    );

    let fidelity = net.last.set_formulas(&rows, &["3*x0 - x1", "0.3*x1 + 2"]).unwrap();
    assert!(fidelity.outputs[0].1.r_squared > 0.999_999 && fidelity.outputs[1].1.r_squared < 0.95);
    assert_eq!(equations(&reloaded(&net, Net::plain(device)).last), ["3*x0 - x1", "0.3*x1 + 2"]);

    let other = Dataset::new([("t", [1.0, 2.0, 3.0])], [("y0", [1.0, 2.0, 3.0]), ("y1", [0.0; 3])]);
    let other = Search::new().max_rounds(0).run(&other.unwrap()).unwrap().model;
    assert!(
        matches!(net.last.set_model(&rows, &other), Err(Error::UnknownInput(name)) if name == "t")
    );
    assert!(matches!(
        net.last.set_formulas(&rows, &["x0"]),
        Err(Error::Count { expected: 2, found: 1 })
    ));
    assert!(matches!(net.last.set_formulas(&rows, &["x0", "x7"]), Err(Error::Formula(_))));
    assert_eq!(equations(&net.last), ["3*x0 - x1", "0.3*x1 + 2"]);
}

#[test]
fn a_tuned_equation_lists_no_loss_or_error_of_the_search() {
    let device = &Device::flex().autodiff();
    let mut net = Net::plain(device).distilled(device);
    net.last.use_equations().unwrap();
    let gradients =
        GradientsParams::from_grads(net.forward(inputs(5, device)).sum().backward(), &net);
    let net = SgdConfig::new().init().step(0.5, net, gradients);
    let model = Model::from_json(&net.last.model().unwrap().to_json()).unwrap();
    let [exact, tuned] = [0, 1].map(|output| model.fronts()[output].chosen());
    assert!(exact.loss < 1e-10 && tuned.loss.is_nan() && tuned.constants[0].error.is_none());
    assert!(
        net.last.fidelity(&net.rows(&inputs(50, device))).unwrap().outputs[1].1.r_squared < 0.99
    );
}

#[test]
fn a_block_that_mixes_or_counts_its_rows_is_refused() {
    #[derive(Module, Debug)]
    struct Mixer {
        kind: usize,
    }
    impl Block for Mixer {
        fn forward(&self, x: Tensor<2>) -> Tensor<2> {
            match self.kind {
                0 => x.clone() + x.roll(&[1], &[0]) * 0.1,
                1 => x.clone() - x.mean_dim(0),
                _ => x.clone() + x.ones_like().cumsum(0),
            }
        }
    }
    let x = random([500, 2], 0, &Device::flex());
    for kind in 0..3 {
        let block = SymbolicConfig::new().init(Mixer { kind });
        let rows = record(&block, |block| block, |block| block.forward(x.clone()));
        assert!(matches!(rows, Err(Error::DependentRows)), "{kind}");
    }
}

#[test]
fn a_wrong_tensor_form_is_an_error_at_the_swap() {
    struct Cubed;
    impl Operator for Cubed {
        fn name(&self) -> &str {
            "cubed"
        }
        fn value(&self, x: &[f64]) -> f64 {
            x[0].powi(3)
        }
        fn derivative(&self, x: &[f64], _: usize) -> f64 {
            3.0 * x[0] * x[0]
        }
        fn rust(&self, x: &[&str]) -> String {
            format!("{}.powi(3)", x[0])
        }
        fn sympy(&self, x: &[&str]) -> String {
            format!("{}**3", x[0])
        }
    }
    symcore::register!(operator: Cubed);
    symnn::register!(tensor: "cubed", |x| x[0].clone().abs().powf_scalar(3.0));

    let device = &Device::flex();
    let mut net = Net::plain(device);
    net.last.set_formulas(&net.rows(&inputs(9, device)), &["cubed(x0)", "x1"]).unwrap();
    assert!(matches!(net.last.use_equations(), Err(Error::TensorForm { .. })));
    assert!(!net.last.uses_equations());
}

pub fn derived_inputs_and_derivatives_run_on_a_blocks_own_input(device: &Device) {
    let data = Dataset::new([("a", [1.0, 2.0]), ("b", [1.0, 3.0])], [("y", [0.0, 1.0])]).unwrap();
    let data = data.with_derived("r = sqrt(a^2 + b^2)").unwrap();
    let equation = Equation::parse_for("y", "a + 3/2*r", &data).unwrap();
    let input = Tensor::<2>::from_floats([[3.0, 4.0]], &device.clone().autodiff()).require_grad();
    let output = evaluate(&equation, input.clone()).unwrap();
    assert_close(
        &values(input.grad(&output.clone().sum().backward()).unwrap()),
        &[1.9, 1.2],
        "autodiff",
    );
    assert_close(&values(output), &[10.5], "the value");
    assert_close(
        &values(evaluate(&equation.derivative("a").unwrap(), input).unwrap()),
        &[1.9],
        "by a",
    );
    let with_r = Tensor::from_floats([[3.0, 4.0, 2.0]], device);
    assert_close(&values(evaluate(&equation, with_r).unwrap()), &[6.0], "with r given");
}

fn line(device: &Device) -> (Symbolic<Linear>, Tensor<2>) {
    let mut layer = SymbolicConfig::new().init(linear([[1.0]], [0.0], device));
    let x = inputs(20, device).narrow(1, 0, 1);
    layer.set_formulas(&recorded(&layer, &x), &["1.23456789*x0"]).unwrap();
    (layer, x)
}

#[test]
fn constants_that_were_never_tuned_keep_their_digits_in_half_precision() {
    struct Cast(DType);
    impl ModuleMapper for Cast {
        fn map_float<const D: usize>(&mut self, own: Param<Tensor<D>>) -> Param<Tensor<D>> {
            own.map(|tensor| tensor.cast(self.0))
        }
    }
    for dtype in [DType::F16, DType::BF16] {
        let layer = line(&Device::flex()).0.map(&mut Cast(dtype));
        assert_eq!(layer.model().unwrap().equation().to_string(), "1.23456789*x0");
    }
}

#[test]
fn l_bfgs_trains_whichever_is_in_use() {
    let (mut layer, x) = line(&Device::flex().autodiff());
    for (slope, uses_equations) in [(3.0, false), (2.0, true)] {
        if uses_equations {
            layer.use_equations().unwrap();
        }
        let descend = |layer: Symbolic<Linear>| {
            let loss = (layer.forward(x.clone()) - x.clone() * slope).square().mean();
            (loss.clone().into_scalar(), GradientsParams::from_grads(loss.backward(), &layer))
        };
        layer = LBFGSConfig::new().init().step(1.0, layer, descend).0;
    }
    assert_eq!(equations(&layer), ["2.0*x0"]);
    assert_close(&values(layer.block().unwrap().weight.val()), &[3.0], "the network");
}

#[test]
fn a_head_whose_own_equations_fall_short_gets_projections() {
    #[derive(Module, Debug)]
    struct Band {}
    impl Block for Band {
        fn forward(&self, x: Tensor<2>) -> Tensor<2> {
            x.sum_dim(1).square() * 9.0 - 12.0
        }
    }
    let (mut head, x) = (SymbolicConfig::new().init(Band {}), random([400, 2], 0, &Device::flex()));
    // The band's own equation is too long for this.
    let search = search().grammar(Grammar::default().max_size(7)).max_rounds(2);
    let found = head.distill(&recorded(&head, &x).with_classes().unwrap(), &search).unwrap();
    assert!(head.ranks().is_some() && found.fidelity.classes.unwrap().agreement > 0.97);
}
