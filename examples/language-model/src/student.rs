//! A narrower MLP that learns to imitate a recorded one.

use burn::prelude::*;
use burn::tensor::Distribution;
use network_examples::{matrix, train};
use symcore::{Dataset, Split};
use symnn::{Block, Recording};

use crate::Fallible;
use crate::gpt2::Mlp;

const BATCH: usize = 256;
const EPOCHS: usize = 20;

/// The first of ever wider MLPs that has this R² on a tenth of the rows, or else the one that is
/// as wide as its input. It comes with a note of its width and its R².
pub fn narrowest(rows: &Recording, wanted: f64, device: &Device) -> Fallible<(Mlp, String)> {
    let tensors = |data: &Dataset| {
        [data.inputs(), data.targets()]
            .map(|table| matrix(&Vec::from_iter(table.iter().map(|own| own.1)), device))
    };
    let (kept, held) = rows.data().split(0.1, Split::Random(0))?;
    let ([x, y], [unseen, expected]) = (tensors(&kept), tensors(&held));
    let [x, y] = [x, y].map(|own| Tensor::<2>::from_data(own.into_data(), device));
    let ([count, width], mut hidden) = (x.dims(), 32);
    let spread: f64 =
        (expected.clone() - expected.clone().mean_dim(0)).square().sum().into_scalar();
    loop {
        let fresh = Mlp::new(width, hidden, &device.clone().autodiff());
        let mlp = train(fresh, EPOCHS * count / BATCH, 3e-3, |mlp| {
            let batch =
                Tensor::<1, Int>::random([BATCH], Distribution::Uniform(0.0, count as f64), device);
            (mlp.forward(x.clone().select(0, batch.clone())) - y.clone().select(0, batch))
                .square()
                .mean()
        });
        let errors: f64 =
            (mlp.forward(unseen.clone()) - expected.clone()).square().sum().into_scalar();
        let r_squared = 1.0 - errors / spread;
        if r_squared >= wanted || hidden >= width {
            return Ok((mlp, format!("{hidden} hidden units, R² {r_squared:.3}")));
        }
        hidden = width.min(2 * hidden);
    }
}
