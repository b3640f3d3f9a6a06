//! GPT-2, with each MLP wrapped for distilling.

use std::path::Path;

use burn::module::Param;
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use burn::tensor::activation::{gelu_approximate, log_softmax};
use burn::tensor::module::attention;
use burn::tensor::ops::AttentionModuleOptions;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use symnn::{Block, Symbolic, SymbolicConfig};

use crate::Fallible;

/// What the weights do not tell, from `config.json`.
#[derive(Deserialize)]
struct Config {
    n_layer: usize,
    n_head: usize,
    layer_norm_epsilon: f64,
}

/// The language model.
#[derive(Module, Debug)]
pub struct Gpt2 {
    /// `[vocabulary, width]`, which also gives the logits.
    tokens: Param<Tensor<2>>,
    positions: Param<Tensor<2>>,
    /// From the first to the last.
    pub layers: Vec<Layer>,
    norm: LayerNorm,
}

/// Attention, and then an MLP.
#[derive(Module, Debug)]
pub struct Layer {
    heads: usize,
    attention_norm: LayerNorm,
    query_key_value: Linear,
    attention_output: Linear,
    mlp_norm: LayerNorm,
    /// The part that is replaced.
    pub mlp: Symbolic<Mlp>,
}

/// A linear layer, with a hidden one before it unless it stands in for another MLP.
#[derive(Module, Debug)]
pub struct Mlp {
    hidden: Option<Linear>,
    output: Vec<Linear>,
}

impl Mlp {
    /// A linear map, as the product of these.
    pub fn linear(factors: Vec<Linear>) -> Self {
        Self { hidden: None, output: factors }
    }

    /// One that has not been trained.
    pub fn new(width: usize, hidden: usize, device: &Device) -> Self {
        let linear = |inputs, outputs| burn::nn::LinearConfig::new(inputs, outputs).init(device);
        Self { hidden: Some(linear(width, hidden)), output: vec![linear(hidden, width)] }
    }
}

impl Block for Mlp {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.output
            .forward(self.hidden.iter().fold(x, |x, layer| gelu_approximate(layer.forward(x))))
    }
}

impl Layer {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let [tokens, width] = x.dims();
        let all = self.query_key_value.forward(self.attention_norm.forward(x.clone()));
        let [query, key, value] = [0, 1, 2].map(|part| {
            let part = all.clone().narrow(1, part * width, width);
            part.reshape([1, tokens, self.heads, width / self.heads]).swap_dims(1, 2)
        });
        let causal = AttentionModuleOptions { is_causal: true, ..Default::default() };
        let mixed = attention(query, key, value, None, None, causal).swap_dims(1, 2);
        let x = x + self.attention_output.forward(mixed.reshape([tokens, width]));
        x.clone() + self.mlp.forward(self.mlp_norm.forward(x))
    }
}

impl Gpt2 {
    /// Reads the hub's `config.json` and `model.safetensors`. A recording keeps this many `rows`.
    pub fn load(config: &Path, weights: &Path, rows: usize, device: &Device) -> Fallible<Self> {
        let read = |path: &Path| {
            std::fs::read(path).map_err(|cause| format!("{}: {cause}", path.display()))
        };
        let (config, bytes): (Config, _) =
            (serde_json::from_slice(&read(config)?)?, read(weights)?);
        let file = Weights { file: SafeTensors::deserialize(&bytes)?, device };
        let norm = |name: &str| file.norm(name, config.layer_norm_epsilon);
        let layer = |number| {
            let linear = |name: &str| file.linear(&format!("h.{number}.{name}"));
            let mlp =
                Mlp { hidden: Some(linear("mlp.c_fc")?), output: vec![linear("mlp.c_proj")?] };
            Ok(Layer {
                heads: config.n_head,
                attention_norm: norm(&format!("h.{number}.ln_1"))?,
                query_key_value: linear("attn.c_attn")?,
                attention_output: linear("attn.c_proj")?,
                mlp_norm: norm(&format!("h.{number}.ln_2"))?,
                mlp: SymbolicConfig::new().with_rows(Some(rows)).init(mlp),
            })
        };
        Ok(Self {
            tokens: file.parameter("wte.weight")?,
            positions: file.parameter("wpe.weight")?,
            layers: (0..config.n_layer).map(layer).collect::<Fallible<_>>()?,
            norm: norm("ln_f")?,
        })
    }

    /// The most tokens that it takes at once.
    pub fn context(&self) -> usize {
        self.positions.dims()[0]
    }

    /// The state of each token after this many layers.
    pub fn states(&self, tokens: &[u32], layers: usize) -> Tensor<2> {
        let embedded = self.tokens.val().select(0, self.indices(tokens));
        let x = embedded + self.positions.val().narrow(0, 0, tokens.len());
        self.layers[..layers].iter().fold(x, |x, layer| layer.forward(x))
    }

    /// `[tokens, vocabulary]`
    pub fn logits(&self, tokens: &[u32]) -> Tensor<2> {
        self.norm
            .forward(self.states(tokens, self.layers.len()))
            .matmul(self.tokens.val().transpose())
    }

    /// The mean negative log-probability that `logits` give each of the tokens but the first.
    pub fn surprise(&self, logits: Tensor<2>, tokens: &[u32]) -> f64 {
        let scores = log_softmax(logits.narrow(0, 0, tokens.len() - 1), 1);
        -scores.gather(1, self.indices(&tokens[1..]).unsqueeze_dim(1)).mean().into_scalar::<f64>()
    }

    fn indices(&self, tokens: &[u32]) -> Tensor<1, Int> {
        Tensor::from_data(tokens, &self.tokens.device())
    }
}

struct Weights<'a> {
    file: SafeTensors<'a>,
    device: &'a Device,
}

impl Weights<'_> {
    fn parameter<const D: usize>(&self, name: &str) -> Fallible<Param<Tensor<D>>> {
        let stored =
            self.file.tensor(&format!("transformer.{name}")).or_else(|_| self.file.tensor(name))?;
        if stored.dtype() != Dtype::F32 || stored.shape().len() != D {
            return Err(format!("{name} must be f32, with {D} dimension(s)").into());
        }
        let values = stored.data().as_chunks().0.iter().copied().map(f32::from_le_bytes);
        Ok(Param::from_data(
            TensorData::new(values.collect(), stored.shape().to_vec()),
            self.device,
        ))
    }

    /// GPT-2 stores its weights as burn does, from inputs to outputs.
    fn linear(&self, name: &str) -> Fallible<Linear> {
        let weight = self.parameter(&format!("{name}.weight"))?;
        Ok(Linear { weight, bias: Some(self.parameter(&format!("{name}.bias"))?) })
    }

    fn norm(&self, name: &str, epsilon: f64) -> Fallible<LayerNorm> {
        let gamma: Param<Tensor<1>> = self.parameter(&format!("{name}.weight"))?;
        let mut norm =
            LayerNormConfig::new(gamma.dims()[0]).with_epsilon(epsilon).init(self.device);
        (norm.gamma, norm.beta) = (gamma, Some(self.parameter(&format!("{name}.bias"))?));
        Ok(norm)
    }
}
