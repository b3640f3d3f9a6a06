//! Wide blocks and bottlenecks.

use std::process::Command;

use burn::module::Param;
use burn::optim::{GradientsParams, SgdConfig};
use burn::prelude::*;
use rand::{RngExt, SeedableRng};
use symcore::{Cancel, Equation, Format, Pick, Progress, Rng, Search, Stop};
use symnn::{Block, Error, Projection, Ranks, Recording, Scale, Symbolic, SymbolicConfig, record};

use crate::net::{assert_close, equations, linear, values};
use crate::pruning::Wide;
use crate::saving::{file, reloaded};

/// From -2 to 2.
pub fn random(shape: [usize; 2], seed: u64, device: &Device) -> Tensor<2> {
    let mut rng = Rng::seed_from_u64(seed);
    let values = Vec::from_iter((0..shape[0] * shape[1]).map(|_| rng.random_range(-2.0..2.0f32)));
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn recorded<M: Block>(block: &Symbolic<M>, x: &Tensor<2>) -> Recording {
    record(block, |block| block, |block| block.forward(x.clone())).unwrap()
}

/// 20 outputs, which mix u0², sin u1 and u2, for three directions u of 6 inputs.
#[derive(Module, Debug)]
pub struct Hidden {
    directions: Param<Tensor<2>>,
    mix: Param<Tensor<2>>,
}

impl Block for Hidden {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let u = x.matmul(self.directions.val());
        let [u0, u1, u2] = [0, 1, 2].map(|place| u.clone().narrow(1, place, 1));
        Tensor::cat(vec![u0.square() / 2.0, (u1 * 1.5).sin(), u2], 1).matmul(self.mix.val())
    }
}

pub fn hidden(config: SymbolicConfig, device: &Device) -> Symbolic<Hidden> {
    let [directions, mix] = [random([6, 3], 1, device) / 3.0, random([3, 20], 2, device)];
    config.init(Hidden { directions: Param::from_tensor(directions), mix: Param::from_tensor(mix) })
}

fn quick() -> Search {
    Search::new().islands(4).max_rounds(3)
}

pub fn swapped(config: SymbolicConfig, device: &Device) -> Symbolic<Hidden> {
    let mut block = hidden(config, device);
    let distilled =
        block.distill(&recorded(&block, &random([400, 6], 3, device)), &quick()).unwrap();
    assert!(distilled.fidelity.overall.r_squared > 0.99, "{}", distilled.fidelity);
    block.use_equations().unwrap();
    block
}

pub fn a_wide_block_is_projected_by_default_and_then_tuned_and_saved(device: &Device) {
    let device = &device.clone().autodiff();
    let block = swapped(SymbolicConfig::new(), device);
    assert_eq!(block.ranks(), Some(Ranks { inputs: 2, outputs: 2, bypass: 1 }));
    let unseen = random([200, 6], 4, device);
    assert!(block.fidelity(&recorded(&block, &unseen)).unwrap().overall.r_squared > 0.99);
    assert!(values(block.forward(unseen.clone() * 1e6)).iter().all(|value| value.is_finite()));

    let loss = |block: &Symbolic<Hidden>| block.forward(unseen.clone()).square().mean();
    let gradients = GradientsParams::from_grads(loss(&block).backward(), &block);
    assert_eq!(gradients.len(), 7, "the constants, two layers, and two factors of the bypass");
    let tuned = SgdConfig::new().init().step(0.01, block.clone(), gradients);
    assert!(values(loss(&tuned)) < values(loss(&block)));

    let mut loaded = reloaded(&tuned, hidden(SymbolicConfig::new(), device));
    assert_eq!(values(loaded.forward(unseen.clone())), values(tuned.forward(unseen.clone())));
    loaded.choose(1, Pick::AtMost(1)).unwrap();
    assert_eq!(equations(&loaded)[0], equations(&tuned)[0]);
    assert!(values(loaded.forward(unseen.clone())) != values(tuned.forward(unseen)));
}

/// Release 0.2.0 wrote the file, and gave these outputs.
#[test]
fn a_saved_projected_block_of_version_2_loads() {
    let device = &Device::flex();
    let block = hidden(SymbolicConfig::new(), device);
    let block = block.try_load_file(file("projected-v2.bpk")).unwrap();
    assert!(block.uses_equations());
    assert_eq!(block.ranks(), Some(Ranks { inputs: 2, outputs: 2, bypass: 1 }));
    assert_eq!(equations(&block), ["0.4674*(z0^2 - 1)", "-0.6312*sin(1.241*z1)"]);
    let expected = [
        -1.679577, 2.208743, -0.087292, 2.755404, 2.637487, -2.783522, -0.017780, -3.884552,
        1.716951, 1.258020, -3.287503, 1.656150, -2.726598, 0.821311, 2.564810, 4.026152,
        -3.480273, 3.561610, -1.963392, -2.507088,
    ];
    assert_close(&values(block.forward(Tensor::<2>::ones([1, 6], device))), &expected, "outputs");
}

#[test]
fn given_ranks_are_kept_to_and_learned_directions_beat_principal_ones() {
    let device = &Device::flex();
    let mut block = hidden(SymbolicConfig::new(), device);
    let rows = recorded(&block, &random([400, 6], 3, device));
    let mut fidelity = |projection, ranks| {
        let found = block.distill(&rows.clone().with_projection(projection), &quick())?;
        assert_eq!(block.ranks(), Some(ranks));
        Ok::<_, Error>(found.fidelity.overall.r_squared)
    };
    let [full, narrow] = [3, 2].map(|outputs| Ranks { inputs: 3, outputs, bypass: 0 });
    assert!(fidelity(Projection::Ranks(full), full).unwrap() > 0.99);
    assert!((0.6..0.95).contains(&fidelity(Projection::Ranks(narrow), narrow).unwrap()));
    assert!(fidelity(Projection::Principal { inputs: 3, outputs: 3 }, full).unwrap() < 0.8);
    for refused in [Projection::Fidelity(1.5), Projection::Ranks(Ranks { inputs: 0, ..full })] {
        assert!(matches!(fidelity(refused, full), Err(Error::Config(_))));
    }
}

#[test]
fn a_cancelled_search_still_gives_the_linear_map_and_tells_its_observer() {
    let (device, cancel, mut calls) = (&Device::flex(), Cancel::new(), 0);
    cancel.cancel();
    let mut block = SymbolicConfig::new().init(burn::nn::LinearConfig::new(5, 20).init(device));
    let rows = recorded(&block, &random([100, 5], 3, device));
    let found =
        block.distill_observed(&rows, &quick().cancel(cancel), &mut |_: &Progress| calls += 1);
    let found = found.unwrap();
    assert!(
        found.fidelity.overall.r_squared > 0.9999 && found.stop == Stop::Cancelled && calls == 1
    );
}

/// The original units are the network's, doubled and plus 1.
fn scaled_with_one_row(device: &Device) -> (Symbolic<Hidden>, Vec<f64>, Vec<f64>) {
    let scales = |count| vec![Scale::new(1.0, 2.0); count];
    let config = SymbolicConfig::new().with_input_scales(scales(6)).with_output_scales(scales(20));
    // It is far enough out for a direction to be held at its limit.
    let (block, x) = (swapped(config, device), random([1, 6], 5, device) * 6.0);
    let y = block.forward(x.clone());
    (block, values(x * 2.0 + 1.0), values(y * 2.0 + 1.0))
}

fn printed(command: &mut Command) -> Vec<f64> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn text_and_rust_exports_give_the_whole_block_in_the_original_units() {
    let (block, x, y) = scaled_with_one_row(&Device::flex());
    let (mut names, mut known) =
        (Vec::from_iter((0..6).map(|input| format!("x{input}"))), x.clone());
    for (name, text) in
        block.export(Format::Text).unwrap().lines().flat_map(|line| line.split_once(" = "))
    {
        known.push(Equation::parse(name, text, &names).unwrap().expr().evaluate(&known));
        names.push(name.to_owned());
    }
    assert_close(&known[known.len() - 20..], &y, "the text");

    let folder = tempfile::tempdir().unwrap();
    let main = format!("fn main() {{ println!(\"{{:?}}\", forward(&{x:?})); }}");
    std::fs::write(folder.path().join("block.rs"), block.export(Format::Rust).unwrap() + &main)
        .unwrap();
    assert!(Command::new("rustc").arg("block.rs").current_dir(&folder).status().unwrap().success());
    assert_close(&printed(&mut Command::new(folder.path().join("block"))), &y, "Rust");
}

#[test]
#[ignore = "needs a C compiler"]
fn the_exports_in_f32_give_the_whole_block() {
    let device = &Device::flex();
    let (projected, x, y) = scaled_with_one_row(device);
    let mut plain = SymbolicConfig::new()
        .with_outputs(["x", "fn", "forward"].map(String::from).into())
        .init(Encoder {});
    plain
        .set_formulas(
            &recorded(&plain, &random([9, 3], 0, device)),
            &["x2*sin(x0)", "0.5", "max(x1, 1.5)^2"],
        )
        .unwrap();
    let both = |export: &dyn Fn(Format) -> String| [Format::RustF32, Format::CF32].map(export);
    for ([rust, c], x, y) in [
        (both(&|format| projected.export(format).unwrap()), x, y),
        (
            both(&|format| plain.export(format).unwrap()),
            vec![0.5, 2.0, 3.0],
            vec![1.438_277, 0.5, 4.0],
        ),
    ] {
        let (folder, outputs) = (tempfile::tempdir().unwrap(), y.len());
        let run = |compiler: &str, options: &[&str], file: &str, code: String| {
            std::fs::write(folder.path().join(file), code).unwrap();
            let mut command = Command::new(compiler);
            assert!(
                command
                    .args([file, "-o", "block"])
                    .args(options)
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .success()
            );
            assert_close(&printed(&mut Command::new(folder.path().join("block"))), &y, file);
        };
        let main = format!(
            "#include <stdio.h>\nint main(void) {{ float y[{outputs}]; forward((float[]){{{}}}, y);
             for (int o = 0; o < {outputs}; o++) printf(\"%s%f\", o ? \", \" : \"[\", (double)y[o]);
             puts(\"]\"); }}\n",
            format!("{x:?}").trim_matches(['[', ']'])
        );
        run(
            "cc",
            &["-Wall", "-Wdouble-promotion", "-pedantic", "-Werror", "-lm"],
            "block.c",
            c + &main,
        );

        // The C library has the functions of `libm`.
        let functions = "sinf(x: f32) cosf(x: f32) expf(x: f32) tanhf(x: f32) powf(x: f32,y: f32) fmaxf(x: f32,y: f32) fminf(x: f32,y: f32)";
        let functions = String::from_iter(
            functions.split_inclusive(')').map(|own| format!("pub safe fn {own} -> f32;")),
        );
        let main = format!(
            "#[allow(dead_code)] mod libm {{ unsafe extern \"C\" {{ {functions} }} }}
             fn main() {{ println!(\"{{:?}}\", forward(&{x:?})); }}"
        );
        run("rustc", &["--edition=2024", "-Dwarnings"], "block.rs", rust + &main);
    }
}

#[test]
fn a_dropped_block_takes_little_more_than_its_parameters() {
    let device = &Device::flex();
    let mut block = SymbolicConfig::new().init(burn::nn::LinearConfig::new(4, 200).init(device));
    let rows = recorded(&block, &random([60, 4], 0, device)).with_projection(Projection::None);
    block.distill(&rows, &Search::new().islands(1).max_rounds(0)).unwrap();
    block.drop_network().unwrap();
    let bytes = block.clone().into_record().into_bytes().unwrap().len();
    assert!(bytes <= 4 * block.num_params() * 6 / 5 + 50_000, "{bytes}");
}

#[test]
#[ignore = "needs Python with NumPy"]
fn the_numpy_export_gives_the_whole_block() {
    let (block, x, y) = scaled_with_one_row(&Device::flex());
    let code =
        block.export(Format::NumPy).unwrap() + &format!("print(forward([{x:?}] * 2)[1].tolist())");
    assert_close(&printed(Command::new("python3").args(["-c", &code])), &y, "NumPy");
}

/// Three mixes of x0·x1 and of x2² + sin x0.
#[derive(Module, Debug)]
struct Encoder {}

impl Block for Encoder {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let [x0, x1, x2] = [0, 1, 2].map(|input| x.clone().narrow(1, input, 1));
        let quantities = Tensor::cat(vec![x0.clone() * x1, x2.square() + x0.sin()], 1);
        linear([[2.06, -0.7, 0.3], [0.58, 1.3, 0.9]], [0.15, -1.0, 0.0], &x.device())
            .forward(quantities)
    }
}

#[test]
fn a_bottleneck_is_unmixed_and_still_gives_its_outputs() {
    let device = &Device::flex();
    let (mut block, x) = (SymbolicConfig::new().init(Encoder {}), random([200, 3], 0, device));
    let rows = recorded(&block, &x).with_projection(Projection::Unmixed);
    block.distill(&rows, &Search::new().max_rounds(10)).unwrap();
    assert_eq!(equations(&block), ["x0*x1", "x2^2 + sin(x0)"]);
    block.use_equations().unwrap();
    assert_close(
        &values(block.forward(x.clone())),
        &values(Encoder {}.forward(x.clone())),
        "outputs",
    );

    let mut next = SymbolicConfig::new().init(linear([[1.0], [0.0], [0.0]], [0.0], device));
    next.set_formulas(&recorded(&next, &x), &["x0"]).unwrap();
    let composed = block.then(&next).unwrap().equations().unwrap();
    assert_close(&[composed[0].expr().evaluate(&[0.0, 0.0, 1.0])], &[0.73], "composed");
}

#[test]
fn every_projection_copes_with_a_block_that_gives_only_zeros() {
    let device = &Device::flex();
    let mut block = SymbolicConfig::new().init(burn::nn::Relu::new());
    let ranks = Projection::Ranks(Ranks { inputs: 9, outputs: 1, bypass: 1 });
    let principal = Projection::Principal { inputs: 9, outputs: 9 };
    for x in [random([12, 3], 0, device) - 5.0, Tensor::zeros([12, 3], device)] {
        for projection in [Projection::Fidelity(1.0), ranks, principal, Projection::Unmixed] {
            let rows = recorded(&block, &x).with_projection(projection);
            let found = block.distill(&rows, &quick().max_rounds(0)).unwrap();
            assert_eq!(found.fidelity.overall.largest_error, 0.0, "{projection:?}");
        }
    }
}

#[test]
fn masked_outputs_stay_zero_behind_tuned_projections() {
    let device = &Device::flex().autodiff();
    let (mut net, x) = (Wide::new(2, device), random([60, 2], 0, device));
    (0..4).for_each(|_| net.prune(device).unwrap());
    let rows = record(&net, |net| &mut net.f, |net| net.forward(x.clone())).unwrap();
    net.f.distill(&rows.with_projection(Projection::Fidelity(0.9999)), &quick()).unwrap();
    net.f.use_equations().unwrap();
    let one = || Tensor::<2>::ones([1, 2], device);
    assert_close(&values(net.f.forward(one())), &[0.0, 4.1, 0.0, 2.3], "outputs");
    let gradients = GradientsParams::from_grads(net.f.forward(x).sum().backward(), &net.f);
    assert_eq!(values(SgdConfig::new().init().step(0.1, net.f, gradients).forward(one()))[2], 0.0);
}
