//! The search behind projections.

use super::curve;
use super::maps::Maps;
use crate::data::{Dataset, Table};
use crate::model::Model;
use crate::network::budget::Budget;
use crate::network::error::BlockError;
use crate::network::matrix::{Affine, Matrix, columns, from_columns};
use crate::outcome::Outcome;

/// What a search found, and the projections around it.
pub(crate) type Searched = (Outcome, Option<Maps>);

/// What is searched in place of a block's own rows.
pub(super) struct Reduced {
    pub encoder: Affine,
    pub data: Dataset,
}

impl Reduced {
    /// `read_out` maps the values of the equations that are found to the block's outputs.
    pub(super) fn search(
        self,
        budget: &mut Budget,
        read_out: impl FnOnce(&Matrix) -> Maps,
    ) -> Result<Searched, BlockError> {
        budget.start_from(Vec::new());
        // The directions are held within their recorded ranges, so nothing beyond those matters.
        let outcome = budget.search(&self.data, Some(0.0))?;
        let maps = read_out(&values(&outcome.model, self.data.inputs())?);
        let limits = self.data.inputs().iter().map(|(_, values)| curve::range(values)).collect();
        Ok((outcome, Some(Maps { encoder: Some(self.encoder), limits, ..maps })))
    }
}

/// The rows with their columns called `z0`, `z1`, ... and `h0`, `h1`, ...
pub(super) fn dataset(directions: &Matrix, targets: &Matrix) -> Result<Dataset, BlockError> {
    let inputs = (0..).map(|number| format!("z{number}")).zip(columns(directions));
    let targets = (0..).map(|number| format!("h{number}")).zip(columns(targets));
    Ok(Dataset::new(inputs, targets)?.with_smooth_errors())
}

/// A column for each chosen equation.
pub(super) fn values(model: &Model, inputs: &Table) -> Result<Matrix, BlockError> {
    let values = model.fronts().iter().map(|front| front.chosen().equation.predict(inputs));
    let values: Vec<Vec<f64>> = values.collect::<Result<_, _>>()?;
    Ok(from_columns((inputs.rows(), values.len()), values.into_iter().enumerate()))
}
