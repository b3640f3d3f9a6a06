//! Tuning a swapped model against its original.

use std::collections::HashMap;

use burn::module::{Module, ModuleMapper, Param, ParamId};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::Tensor;

use crate::Error;

/// Adam's first rate, which falls to 0.
const RATE: f64 = 3e-3;

/// Tunes the constants and projections of a model's swapped blocks, so that `pass` gives what it
/// gives on `original`. Returns the mean squared difference, before and after.
///
/// `pass` runs with dropout off, and should run the same rows each time. The step with the least
/// difference is kept, so the model gets no worse on them. No other weight changes, and nor
/// does a block that uses its network. Swapped logits are shifted, so `pass` should give probabilities.
pub fn tune<P: Module, const D: usize>(
    swapped: &mut P,
    original: &P,
    steps: usize,
    pass: impl Fn(&P) -> Tensor<D>,
) -> Result<[f64; 2], Error> {
    let expected = pass(&original.valid()).detach();
    let mut model = swapped.valid().map(&mut Exchange { learns: true, ..Exchange::default() });
    let mut optimiser = AdamConfig::new().with_epsilon(1e-12).init();
    let (mut best, mut losses) = (model.clone(), [f64::INFINITY; 2]);
    for step in 0..=steps {
        let found = pass(&model);
        if found.dims() != expected.dims() {
            return Err(Error::Rows { input: expected.dims()[0], output: found.dims()[0] });
        }
        let error = (found - expected.clone()).square().mean();
        let loss: f64 = error.clone().into_scalar();
        if step == 0 && !loss.is_finite() {
            return Err(Error::Config("a model to tune must give finite values".to_owned()));
        } else if step == 0 {
            losses = [loss; 2];
        } else if loss < losses[1] {
            (best, losses[1]) = (model.clone(), loss);
        }
        if step == steps || !loss.is_finite() || !error.is_tracked() {
            break;
        }
        let gradients = GradientsParams::from_grads(error.backward(), &model);
        model = optimiser.step(RATE * (1.0 - step as f64 / steps as f64), model, gradients);
    }
    let mut exchange = Exchange::default();
    drop(best.map(&mut exchange));
    *swapped = swapped.clone().map(&mut exchange);
    Ok(losses)
}

/// Gives each parameter of a model's equations the value that it had in the model before, if any.
#[derive(Default)]
struct Exchange {
    values: HashMap<ParamId, Tensor<1>>,
    /// Whether they are to get gradients, whatever they did before.
    learns: bool,
    /// How far it is within the parameters of a block's equations.
    depth: usize,
}

impl ModuleMapper for Exchange {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.depth += usize::from(
            self.depth > 0 || matches!(name, "symbolic_constants" | "symbolic_projections"),
        );
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.depth = self.depth.saturating_sub(1);
    }

    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        if self.depth == 0 {
            return parameter;
        }
        let id = parameter.id;
        parameter.map(|old| {
            let flat = old.clone().without_autodiff().reshape([-1]);
            let new = self.values.insert(id, flat.clone()).unwrap_or(flat).reshape(old.shape());
            match self.learns || old.is_autodiff() {
                true => new.autodiff().set_require_grad(self.learns || old.is_require_grad()),
                false => new,
            }
        })
    }
}
