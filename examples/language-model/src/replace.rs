//! The ways in which an MLP can be replaced.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use nalgebra::{DMatrix, RowDVector};
use symcore::{Observer, Search, Table};
use symnn::{Projection, Recording, Symbolic, SymbolicConfig};

use crate::gpt2::{Gpt2, Mlp};
use crate::{Fallible, student};

/// The projections of SymTorch's paper.
const PRINCIPAL: Projection = Projection::Principal { inputs: 32, outputs: 8 };

/// What takes the place of an MLP.
pub struct Replacement {
    /// The same for every layer.
    pub method: &'static str,
    /// The new block.
    pub mlp: Symbolic<Mlp>,
    /// Its ranks and its fidelity, in words.
    pub note: String,
}

/// What goes through one layer's MLP, as the model reads each window of tokens.
pub fn record(model: &Gpt2, layer: usize, windows: &[&[u32]]) -> Fallible<Recording> {
    let pass = |model: &Gpt2| windows.iter().for_each(|own| drop(model.states(own, layer + 1)));
    Ok(symnn::record(model, |model| &mut model.layers[layer].mlp, pass)?)
}

/// By its mean, and by equations and by a linear map of their rank: first behind principal
/// components, and then behind the default projections. Last, by a small MLP that is as close.
pub fn replacements(
    mlp: &Symbolic<Mlp>,
    rows: &Recording,
    search: &Search,
    observer: &mut dyn Observer,
) -> Fallible<Vec<Replacement>> {
    let mut distilled = |method, projection| -> Fallible<(Replacement, usize, f64)> {
        let mut mlp = mlp.clone();
        let found =
            mlp.distill_observed(&rows.clone().with_projection(projection), search, observer)?;
        mlp.drop_network()?;
        let ranks = mlp.ranks().ok_or("the MLP is too narrow for projections")?;
        let note =
            format!("{ranks:?}, R² {:.3}, {:.0?}", found.fidelity.overall.r_squared, found.elapsed);
        Ok((
            Replacement { method, mlp, note },
            ranks.outputs + ranks.bypass,
            found.fidelity.overall.r_squared,
        ))
    };
    let (principal, low, _) = distilled("equations on PCA", PRINCIPAL)?;
    let (default, high, r_squared) = distilled("our default", Projection::Automatic)?;

    let (regression, device) = (Regression::new(rows)?, &mlp.devices()[0]);
    let linear = |method, rank| Replacement {
        method,
        mlp: SymbolicConfig::new().init(regression.of_rank(rank, device)),
        note: format!("rank {}", rank.min(regression.weight.ncols())),
    };
    let (small, note) = student::narrowest(rows, r_squared, device)?;
    Ok(vec![
        linear("mean", 0),
        linear("linear, PCA's rank", low),
        principal,
        linear("linear, our rank", high),
        default,
        Replacement { method: "small MLP", mlp: SymbolicConfig::new().init(small), note },
    ])
}

/// Reduced-rank regression: the best linear map of each rank.
struct Regression {
    means: [RowDVector<f64>; 2],
    weight: DMatrix<f64>,
    /// The principal axes of the fitted outputs, as columns from the strongest.
    axes: DMatrix<f64>,
}

impl Regression {
    fn new(rows: &Recording) -> Fallible<Self> {
        let centred = |table: &Table| {
            let values = table.iter().flat_map(|(_, column)| column.iter().copied());
            let mut matrix = DMatrix::from_iterator(table.rows(), table.names().len(), values);
            let mean = matrix.row_mean();
            matrix
                .column_iter_mut()
                .zip(&mean)
                .for_each(|(mut own, mean)| own.add_scalar_mut(-mean));
            (matrix, mean)
        };
        let ((x, x_mean), (y, y_mean)) =
            (centred(rows.data().inputs()), centred(rows.data().targets()));
        let (mut gram, cross) = (x.transpose() * &x, x.transpose() * y);
        // After a layer norm, one input follows from the others.
        gram.set_diagonal(&(gram.diagonal() * (1.0 + 1e-6)));
        let weight = gram.cholesky().ok_or("an input of the MLP never varies")?.solve(&cross);
        let axes = (cross.transpose() * &weight).svd(true, false).u.ok_or("no singular vectors")?;
        Ok(Self { means: [x_mean, y_mean], weight, axes })
    }

    fn of_rank(&self, rank: usize, device: &Device) -> Mlp {
        let axes = self.axes.columns(0, rank.clamp(1, self.axes.ncols()));
        let (left, right) = (&self.weight * axes * f64::from(rank > 0), axes.transpose());
        let whole = &left * &right;
        let bias = &self.means[1] - &self.means[0] * &whole;
        let layer = |weight: &DMatrix<f64>, bias: Option<&[f64]>| {
            let values =
                TensorData::new(weight.transpose().data.into(), [weight.nrows(), weight.ncols()]);
            Linear {
                weight: Param::from_data(values, device),
                bias: bias.map(|own| Param::from_data(own, device)),
            }
        };
        Mlp::linear(if left.len() + right.len() < whole.len() {
            vec![layer(&left, None), layer(&right, Some(bias.as_slice()))]
        } else {
            vec![layer(&whole, Some(bias.as_slice()))]
        })
    }
}
