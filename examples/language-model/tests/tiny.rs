//! A tiny random GPT-2, which `files/make.py` wrote.

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use language_model::gpt2::Gpt2;
use language_model::replace::{record, replacements};
use serde::Deserialize;
use symcore::{Progress, Search};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)
}

fn model() -> Gpt2 {
    Gpt2::load(&file("config.json"), &file("model.safetensors"), 1000, &Device::flex()).unwrap()
}

#[test]
fn the_logits_are_those_of_pytorch() {
    #[derive(Deserialize)]
    struct Reference {
        tokens: Vec<u32>,
        logits: Vec<f64>,
        surprise: f64,
    }
    let reference: Reference =
        serde_json::from_slice(&std::fs::read(file("reference.json")).unwrap()).unwrap();
    let logits = model().logits(&reference.tokens);
    let found: Vec<f64> = logits.try_to_vec_as().unwrap();
    assert_eq!(found.len(), reference.logits.len());
    assert!(found.iter().zip(&reference.logits).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
    assert!((model().surprise(logits, &reference.tokens) - reference.surprise).abs() < 1e-4);
}

#[test]
fn each_method_changes_the_logits_less_than_the_mean_and_the_default_least() {
    let tokens = Vec::from_iter((0..352u32).map(|i| (i * i / 7 + i / 3) % 24));
    let (model, windows) = (model(), Vec::from_iter(tokens.chunks(32)));
    let rows = record(&model, 1, &windows[1..]).unwrap();
    let search = Search::new().islands(2).max_rounds(1);
    let found = replacements(&model.layers[1].mlp, &rows, &search, &mut |_: &Progress| {}).unwrap();
    let errors = Vec::from_iter(found.into_iter().map(|own| {
        let mut variant = model.clone();
        variant.layers[1].mlp = own.mlp;
        (variant.logits(windows[0]) - model.logits(windows[0])).square().mean().into_scalar::<f64>()
    }));
    let [mean, others @ .., default, _small] = &errors[..] else { panic!() };
    assert!(others.iter().all(|error| default < error && error < mean), "{errors:?}");
}
