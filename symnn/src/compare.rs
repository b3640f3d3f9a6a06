//! How closely equations stand in for a network.

use std::fmt;

use burn::module::Module;
use burn::tensor::Tensor;

use crate::capture::capture;
use crate::tensor::{from_columns, to_host};
use crate::{Block, Error, Symbolic};

/// The result of [`compare`]. It displays as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// For each active output of the block, its name and how its equation agrees with the network.
    pub block: Vec<(String, Agreement)>,
    /// The same for the whole model's result, with each feature measured about its own mean.
    pub model: Agreement,
}

/// How values agree with the network's, in the units that the network sees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The share of the variance that is explained, where there are values.
    pub r_squared: f64,
    /// The largest absolute difference.
    pub largest_error: f64,
    /// How many values are not finite.
    pub undefined: usize,
}

/// Runs `pass` on two models with dropout off: on `network` with the block's network in use, and
/// on `swapped` with its equations. They may be one and the same model.
///
/// `pass` should run rows that were not recorded for the search, and the same ones each time.
pub fn compare<P: Module, M: Block, const D: usize>(
    network: &P,
    swapped: &P,
    block: impl Fn(&mut P) -> &mut Symbolic<M>,
    pass: impl Fn(&P) -> Tensor<D>,
) -> Result<Comparison, Error> {
    let mut swapped = swapped.valid();
    block(&mut swapped).use_equations()?;
    let (rows, expected) = capture(network, &block, &pass)?;
    let equations = block(&mut swapped).clone();
    let values = equations.try_forward(from_columns(&rows.inputs, &rows.device))?;
    let found = pass(&swapped);

    let column = |output: usize| {
        let expected = rows.outputs.get(output).ok_or(Error::OtherBlock)?;
        let found = to_host(&values.clone().narrow(1, output, 1))?;
        Ok((equations.state.config.output_name(output), Agreement::new(&found, expected, 1)))
    };
    let features = if D > 1 { expected.dims()[D - 1].max(1) } else { 1 };
    Ok(Comparison {
        block: equations
            .active(equations.distilled()?)?
            .into_iter()
            .map(column)
            .collect::<Result<_, Error>>()?,
        model: Agreement::new(&to_host(&found)?, &to_host(&expected)?, features),
    })
}

impl Agreement {
    /// Both are row by row, with this many features.
    fn new(found: &[f64], expected: &[f64], features: usize) -> Self {
        let (mut errors, mut spread, mut largest_error) = (0.0, 0.0, 0.0);
        for feature in 0..features {
            let pairs = || {
                let all = found.iter().zip(expected).skip(feature).step_by(features);
                all.filter(|(found, _)| found.is_finite())
            };
            let mean = pairs().map(|(_, expected)| expected).sum::<f64>() / pairs().count() as f64;
            for (found, expected) in pairs() {
                errors += (found - expected).powi(2);
                spread += (expected - mean).powi(2);
                largest_error = (found - expected).abs().max(largest_error);
            }
        }
        let undefined = found.iter().filter(|value| !value.is_finite()).count();
        let is_perfect = errors == 0.0 && undefined < found.len();
        Self {
            r_squared: if is_perfect { 1.0 } else { 1.0 - errors / spread },
            largest_error,
            undefined,
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<14}{:>10}{:>15}{:>11}", "", "R²", "largest error", "undefined")?;
        let outputs = self.block.iter().map(|(name, agreement)| (name.as_str(), agreement));
        for (name, Agreement { r_squared, largest_error, undefined }) in
            outputs.chain([("whole model", &self.model)])
        {
            write!(f, "\n{name:<14}{r_squared:>10.5}{largest_error:>15.2e}{undefined:>11}")?;
        }
        Ok(())
    }
}
