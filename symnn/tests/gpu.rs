//! The GPU back end. All but the first test need an adapter, so they run only with `--ignored`.

#![cfg(any(feature = "wgpu", feature = "cuda"))]

use std::sync::Arc;

use cubecl::prelude::*;
use symcore::init::RampedHalfAndHalf;
use symcore::{
    Backend, BackendError, Cancel, Cpu, Dataset, Error, Expr, Fit, Grammar, Job, Loss, LossFormula,
    Op, Operator, Search, SquaredError, Stop, Task, check_backend, registry,
};
use symnn::gpu::Gpu;

struct ExpM1(&'static str);

impl Operator for ExpM1 {
    fn name(&self) -> &str {
        self.0
    }
    fn value(&self, x: &[f64]) -> f64 {
        x[0].exp_m1()
    }
    fn derivative(&self, x: &[f64], _: usize) -> f64 {
        x[0].exp()
    }
    fn rust(&self, x: &[&str]) -> String {
        format!("{}.exp_m1()", x[0])
    }
    fn sympy(&self, x: &[&str]) -> String {
        format!("(exp({}) - 1)", x[0])
    }
}

#[cube]
fn expm1(x: f32, _unused: f32) -> f32 {
    x.exp() - 1.0
}

#[cube]
fn slope(x: f32, _unused: f32) -> f32 {
    x.exp()
}

symcore::register!(operator: ExpM1("expm1"));
symnn::register!(kernel: "expm1", expm1, [slope]);

fn parse(text: &str) -> Expr {
    Expr::parse(text, &["a", "b"]).unwrap()
}

/// `a` and `b` are spread evenly over their ranges.
fn data(law: &str, rows: usize, [a, b]: [(f64, f64); 2]) -> Dataset {
    let spread = |(low, high): (f64, f64), stride: f64| {
        Vec::from_iter((1..=rows).map(|row| low + (high - low) * (row as f64 * stride).fract()))
    };
    let (a, b, law) = (spread(a, 0.754_877_666), spread(b, 0.569_840_291), parse(law));
    let y = Vec::from_iter(a.iter().zip(&b).map(|(&a, &b)| law.evaluate(&[a, b])));
    Dataset::new([("a", a), ("b", b)], [("y", y)]).unwrap()
}

fn fits(
    backend: &dyn Backend,
    data: &Dataset,
    loss: Arc<dyn Loss>,
    exprs: &[Expr],
    steps: usize,
) -> Result<Vec<Fit>, BackendError> {
    let task = Task::new(data, "y", loss, exprs.iter().flat_map(Expr::operators).cloned()).unwrap();
    let jobs = Vec::from_iter(exprs.iter().map(|expr| Job::new(expr, task.sample(), steps)));
    backend.prepare(&task)?.fit(&jobs, &Cancel::new())
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| (found / expected - 1.0).abs() < tolerance;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_near),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn a_device_that_is_no_gpu_is_an_error() {
    let error = Gpu::new(&burn::tensor::Device::flex()).err().unwrap();
    assert!(error.to_string().contains("is not a wgpu or CUDA device"));
}

#[test]
#[ignore = "needs an adapter"]
fn it_passes_the_conformance_suite() {
    check_backend(&Gpu::first().unwrap(), 1e-3).unwrap();
}

/// It runs itself again, in a process where no other test has opened the device.
#[cfg(not(feature = "cuda"))]
#[test]
#[ignore = "needs an adapter"]
fn the_first_gpu_is_shared_with_tensors_that_came_before() {
    use burn::tensor::{Device, DeviceKind};
    if std::env::var_os("IS_ALONE").is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again.args(["--ignored", "the_first_gpu"]).env("IS_ALONE", "1").output();
        let output = output.unwrap();
        return assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    burn::tensor::Tensor::<1>::ones([4], &Device::wgpu(DeviceKind::DefaultDevice)).into_data();
    let (gpu, data) = (Gpu::first().unwrap(), data("1.5*a", 20, [(0.0, 1.0); 2]));
    let found = fits(&gpu, &data, Arc::new(SquaredError), &[parse("1.0*a")], 8).unwrap();
    assert_near(&found[0].parameters, &[1.5], 1e-4);
}

/// Whole numbers are exact in f32, so all of the error is the functions' own.
#[test]
#[ignore = "needs an adapter"]
fn waves_are_right_over_thousands_of_turns() {
    let a = Vec::from_iter((-200..200).map(|step| f64::from(997 * step)));
    for law in ["sin(a)", "cos(a)", "atan(tan(a))"].map(parse) {
        let y = Vec::from_iter(a.iter().map(|&a| law.evaluate(&[a])));
        let data = Dataset::new([("a", &a)], [("y", y)]).unwrap();
        let found = fits(&Gpu::first().unwrap(), &data, Arc::new(SquaredError), &[law], 0).unwrap();
        assert!(found[0].loss < 1e-6, "{}", found[0].loss);
    }
}

#[test]
#[ignore = "needs an adapter"]
fn every_stock_loss_agrees_with_the_cpu() {
    let data = data("1/(1 + exp(-a - b/2 + sin(9*a*b)/3))", 300, [(-2.0, 2.0); 2]);
    let stock = ["squared", "absolute", "huber(0.05)", "quantile(0.8)", "poisson", "logistic"]
        .map(|name| registry::loss(name).unwrap());
    for loss in stock
        .into_iter()
        .chain([Arc::new("((prediction - y)/y)^2".parse::<LossFormula>().unwrap()) as _])
    {
        for (steps, tolerance) in [(0, 1e-4), (60, 2e-3)] {
            let loss_on = |backend: &dyn Backend| {
                fits(backend, &data, loss.clone(), &[parse("0.5*tanh(0.3*a) + 0.2*b + 0.1")], steps)
                    .unwrap()[0]
                    .loss
            };
            assert_near(&[loss_on(&Gpu::first().unwrap())], &[loss_on(&Cpu)], tolerance);
        }
    }
}

#[test]
#[ignore = "needs an adapter"]
fn values_far_outside_f32_are_fitted() {
    for (law, start) in [
        ("3e70*a*exp(-2e-45*b) + 1e12", "1e70*a*exp(-1e-45*b) + 3e12"),
        ("2e-80*a^(-3/2) + 1e7*log(b)", "1e-79*a^(-3/2) + 3e7*log(b)"),
    ] {
        let data = data(law, 200, [(1e-60, 9e-59), (1e44, 1e45)]);
        let fit = fits(&Gpu::first().unwrap(), &data, Arc::new(SquaredError), &[parse(start)], 60)
            .unwrap()
            .remove(0);
        let logarithms =
            |values: &[f64]| Vec::from_iter(values.iter().map(|value| value.abs().ln()));
        assert_near(&logarithms(&fit.parameters), &logarithms(parse(law).parameters()), 1e-4);
    }

    // A fitted exponent changes the scale of its power as it moves.
    let (data, mut expr) = (data("2e-80*a^-1.5", 200, [(1e-60, 9e-59); 2]), parse("1e-77*a^-1.45"));
    let fit = fits(&Gpu::first().unwrap(), &data, Arc::new(SquaredError), &[expr.clone()], 30)
        .unwrap()
        .remove(0);
    assert!(fit.parameters[1] < -1.451);
    expr.parameters_mut().copy_from_slice(&fit.parameters);
    assert_near(
        &[fit.loss],
        &[fits(&Cpu, &data, Arc::new(SquaredError), &[expr], 0).unwrap()[0].loss],
        1e-2,
    );
}

#[test]
#[ignore = "needs an adapter"]
fn rows_and_batches_are_split_to_fit_small_buffers() {
    let (gpu, squared) =
        (Gpu::first().unwrap().with_buffer_limit(1 << 20), || Arc::new(SquaredError));
    let long = data("1.5*a + sin(2.5*b)", 200_000, [(0.0, 1.0); 2]);
    assert_near(
        &fits(&gpu, &long, squared(), &[parse("1.0*a + sin(2.3*b)")], 8).unwrap()[0].parameters,
        &[1.5, 2.5],
        1e-4,
    );

    let short = data("a*b", 20, [(0.0, 1.0); 2]);
    let many =
        Vec::from_iter((0..30_000).map(|index| Expr::parameter(f64::from(index)) * parse("a + b")));
    let [found, expected] = [&gpu as &dyn Backend, &Cpu].map(|backend| {
        Vec::from_iter(
            fits(backend, &short, squared(), &many, 0).unwrap().iter().map(|fit| fit.loss),
        )
    });
    assert_near(&found, &expected, 1e-4);
}

#[test]
#[ignore = "needs an adapter"]
fn a_native_operator_needs_a_kernel_form() {
    let (gpu, data) = (Gpu::first().unwrap(), data("1.5*expm1(0.7*a)", 100, [(-3.0, 3.0); 2]));
    assert_near(
        &fits(&gpu, &data, Arc::new(SquaredError), &[parse("1.0*expm1(1.0*a)")], 40).unwrap()[0]
            .parameters,
        &[1.5, 0.7],
        1e-3,
    );

    let search = Search::new()
        .backend(Arc::new(gpu))
        .grammar(Grammar::default().with(Op::from(ExpM1("formless"))));
    assert!(
        matches!(search.run(&data), Err(Error::Backend(BackendError::Operator(name))) if name == "formless")
    );
}

#[test]
#[ignore = "needs an adapter"]
fn data_that_f32_cannot_hold_is_refused() {
    for (law, cause) in [("exp(200*a)", "too wide for f32"), ("1e9 + a", "f32 cannot resolve")] {
        let search = Search::new().backend(registry::backend("gpu").unwrap());
        let message = search.run(&data(law, 50, [(0.0, 1.0); 2])).unwrap_err().to_string();
        assert!(message.contains("the target") && message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs an adapter"]
fn laws_are_recovered_without_the_direct_solvers() {
    for (law, most_nodes) in
        [("2.5382*a*cos(a) + a^2 - 0.5", 11), ("1/(1 + a^-4) + 1/(1 + b^-4)", 19)]
    {
        let search = Search::new()
            .backend(Arc::new(Gpu::first().unwrap()))
            .initializations([Arc::new(RampedHalfAndHalf::default()) as _]);
        let outcome =
            search.islands(8).max_rounds(150).run(&data(law, 200, [(-5.0, 5.0); 2])).unwrap();
        let found = outcome.model.fronts()[0].chosen();
        assert!(
            outcome.stop == Stop::Exact && found.complexity <= most_nodes,
            "{}",
            found.equation
        );
        assert_near(
            &[found.equation.expr().evaluate(&[7.3, 0.4])],
            &[parse(law).evaluate(&[7.3, 0.4])],
            1e-9,
        );
    }
}
