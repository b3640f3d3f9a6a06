//! Replaces MLPs of distilgpt2 in six ways, and measures the perplexity and the speed of each.
//!
//! `cargo run --release -p language-model -- BOOK.txt`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use burn::tensor::Device;
use clap::Parser;
use language_model::Fallible;
use language_model::gpt2::Gpt2;
use language_model::replace::{Replacement, record, replacements};
use symcore::{Progress, Search};
use tokenizers::EncodeOptions;

#[derive(Parser)]
struct Options {
    /// Any text. Its first three quarters are for distilling, and the rest is for testing
    text: PathBuf,
    /// A GPT-2 on the model hub, or a folder with config.json, tokenizer.json and model.safetensors
    #[arg(long, default_value = "distilbert/distilgpt2")]
    model: String,
    /// The layers, from 0, whose MLPs are replaced together. Repeat it for several sets
    #[arg(long, default_values = ["3", "2,3,4"], value_parser = layers)]
    layers: Vec<::std::vec::Vec<usize>>,
    /// The tokens to distil on
    #[arg(long, default_value_t = 20_480)]
    recorded: usize,
    /// The tokens to test on
    #[arg(long, default_value_t = 4096)]
    tested: usize,
    /// The tokens that the model reads at once
    #[arg(long, default_value_t = 256)]
    window: usize,
    /// The rounds of each search
    #[arg(long, default_value_t = 5)]
    rounds: usize,
}

fn layers(list: &str) -> Result<Vec<usize>, std::num::ParseIntError> {
    list.split(',').map(|layer| layer.trim().parse()).collect()
}

impl Options {
    fn file(&self, name: &str) -> Fallible<PathBuf> {
        if Path::new(&self.model).is_dir() {
            return Ok(Path::new(&self.model).join(name));
        }
        Ok(hf_hub::api::sync::ApiBuilder::from_env()
            .build()?
            .model(self.model.clone())
            .get(name)?)
    }

    /// Whole windows, spread evenly over `tokens`, that hold at most `most` of them.
    fn windows<'a>(&self, tokens: &'a [u32], most: usize) -> Fallible<Vec<&'a [u32]>> {
        let all = Vec::from_iter(tokens.chunks_exact(self.window));
        match all.len().min(most / self.window) {
            0 => Err(format!("each part of the text needs at least {} tokens", self.window).into()),
            count => Ok((0..count).map(|place| all[place * all.len() / count]).collect()),
        }
    }
}

fn main() -> Fallible {
    let options = Options::parse();
    let text = std::fs::read(&options.text)
        .map_err(|cause| format!("{}: {cause}", options.text.display()))?;
    let tokenizer = tokenizers::from_file(options.file("tokenizer.json")?)?;
    let encoded =
        tokenizer.encode(&*String::from_utf8_lossy(&text), &EncodeOptions::default()).wait()?;
    let tokens = encoded[0].ids();

    let (config, weights) = (options.file("config.json")?, options.file("model.safetensors")?);
    let model = Gpt2::load(&config, &weights, options.recorded, &Device::flex())?;
    if !(2..=model.context()).contains(&options.window) {
        return Err(format!("a window must have from 2 to {} tokens", model.context()).into());
    }
    if options.layers.concat().iter().any(|&layer| layer >= model.layers.len()) {
        return Err(format!("the model has layers 0 to {}", model.layers.len() - 1).into());
    }
    let (first, second) = tokens.split_at(tokens.len() * 3 / 4);
    let tested = options.windows(second, options.tested)?;
    let variants = variants(model, &options.windows(first, options.recorded)?, &options)?;

    eprintln!("testing on {} tokens", tested.concat().len());
    // The variants take turns, so that a busy moment of the machine slows none of them alone.
    let mut results = vec![(0.0, Duration::MAX); variants.len()];
    for window in &tested {
        for ((_, model), (surprise, fastest)) in variants.iter().zip(&mut results) {
            let (start, logits) = (Instant::now(), model.logits(window));
            *fastest = start.elapsed().min(*fastest);
            *surprise += model.surprise(logits, window) / tested.len() as f64;
        }
    }
    println!("{:<36}{:>12}{:>12}", "", "perplexity", "tokens/s");
    for ((name, _), (surprise, fastest)) in variants.iter().zip(results) {
        let speed = options.window as f64 / fastest.as_secs_f64();
        println!("{name:<36}{:>12.2}{speed:>12.1}", surprise.exp());
    }
    Ok(())
}

/// The untouched model, and each set of layers replaced by each method. They share their weights.
fn variants(model: Gpt2, windows: &[&[u32]], options: &Options) -> Fallible<Vec<(String, Gpt2)>> {
    let search = Search::new().max_rounds(options.rounds);
    let mut show = |progress: &Progress| eprint!("  round {}\r", progress.rounds);
    let mut found: Vec<Vec<Replacement>> = model.layers.iter().map(|_| Vec::new()).collect();
    for layer in options.layers.concat() {
        if found[layer].is_empty() {
            eprintln!("layer {layer}");
            let rows = record(&model, layer, windows)?;
            found[layer] = replacements(&model.layers[layer].mlp, &rows, &search, &mut show)?;
            found[layer].iter().for_each(|own| eprintln!("  {}: {}", own.method, own.note));
        }
    }

    let mut variants = vec![("untouched".to_owned(), model.clone())];
    for layers in &options.layers {
        for (place, Replacement { method, .. }) in found[layers[0]].iter().enumerate() {
            let mut variant = model.clone();
            layers.iter().for_each(|&own| variant.layers[own].mlp = found[own][place].mlp.clone());
            variants.push((format!("{layers:?} {method}"), variant));
        }
    }
    Ok(variants)
}
