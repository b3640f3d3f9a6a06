//! What a projection pursuit has found, and the targets that it sets for the equations.

use super::reduced::{Reduced, dataset};
use super::term::Component;
use crate::network::error::BlockError;
use crate::network::matrix::{Affine, Matrix, Vector, centred, solve};

/// The equations' errors are negligible at this share of those that are left anyway.
const NEGLIGIBLE: f64 = 1.0 / 32.0;

/// From whitened inputs to centred outputs.
#[derive(Clone)]
pub(super) struct Fit {
    pub linear: Matrix,
    pub terms: Vec<Component>,
}

pub(super) struct Found {
    /// Whitens the block's inputs.
    pub inputs: Affine,
    pub fit: Fit,
    /// That of all outputs together, and the share of it that the fit leaves.
    pub variance: f64,
    pub error: f64,
}

impl Fit {
    /// The direction in and the direction out of each ridge, as columns.
    fn directions(&self) -> [Matrix; 2] {
        let own = |term: &Component| {
            Vec::from_iter(
                term.ridges.iter().map(|own| (own.direction.clone(), term.output.clone())),
            )
        };
        let (inward, outward): (Vec<Vector>, Vec<Vector>) = self.terms.iter().flat_map(own).unzip();
        [inward, outward].map(|columns| Matrix::from_columns(&columns))
    }

    /// The slope with which each ridge takes over most of the linear map, which may then be needless.
    fn slopes(&self) -> Matrix {
        let [inward, outward] = self.directions();
        let overlaps = inward.tr_mul(&inward).component_mul(&outward.tr_mul(&outward));
        let shares = (inward.tr_mul(&self.linear) * outward).diagonal();
        // Ridges that are nearly alike must not get large slopes of opposite signs.
        let damping = Matrix::identity(shares.len(), shares.len()) * 1e-3;
        solve(overlaps + damping, &Matrix::from_columns(&[shares]))
    }
}

impl Found {
    /// Each term's values on these rows, as a target in the term's own directions. The equations
    /// may lose a `spare` share of the variance.
    pub(super) fn targets(&self, x: &Matrix, spare: f64) -> Result<Reduced, BlockError> {
        let (x, [inward, _], slopes) =
            (self.inputs.apply(x), self.fit.directions(), self.fit.slopes());
        let (z, mut next) = (&x * &inward, 0..);
        let ridges = |term: &Component| Vec::from_iter(next.by_ref().take(term.ridges.len()));
        let ridges = Vec::from_iter(self.fit.terms.iter().map(ridges));
        let target = |(term, own): (&Component, &Vec<usize>)| {
            let line = z.select_columns(own) * slopes.select_rows(own).column(0);
            (term.values(&x) + line) / self.variance.sqrt()
        };
        let targets = Vec::from_iter(self.fit.terms.iter().zip(&ridges).map(target));

        // Each gets an equal part of that, so a small term gets a short equation.
        let allowed = (NEGLIGIBLE * self.error).max(spare).max(1e-10);
        let tolerance = (allowed / targets.len() as f64).sqrt();
        let mut data = dataset(&z, &centred(&Matrix::from_columns(&targets)))?
            .with_error_bars("", vec![tolerance; z.nrows()])?;
        for (place, own) in ridges.iter().enumerate() {
            data = data
                .with_inputs_for(&format!("h{place}"), own.iter().map(|own| format!("z{own}")))?;
        }
        Ok(Reduced { encoder: self.inputs.then(&inward), data })
    }
}
