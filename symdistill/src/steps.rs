//! Finds where a law changes regime.

use linfa::traits::Fit;
use linfa_trees::DecisionTree;
use ndarray::Array1;
use symcore::{DataError, Dataset, Error, SparseRegression};

use crate::matrix::{columns, from_columns, only_target};
use crate::statistics::quantile;

/// A longer table is thinned to about this many rows.
const MOST_ROWS: usize = 10_000;
/// A step must lower the loss by this share, and by more than chance would.
const LEAST_GAIN: f64 = 1e-3;

/// Up to `most` inputs and positions at which a [step](SparseRegression::step) would help the
/// regression, the most useful first.
///
/// The errors of a fit with all terms are sorted into four classes, and a decision tree learns
/// those from the inputs. Of its splits, the one that lowers the loss most becomes a step, and the
/// next is looked for in the errors that are left.
///
/// ```
/// use symdistill::{Dataset, SparseRegression, find_steps};
///
/// let x: Vec<f64> = (0..100).map(f64::from).collect();
/// let y: Vec<f64> = x.iter().map(|&x| 0.1 * x + if x > 61.0 { 5.0 } else { 0.0 }).collect();
/// let data = Dataset::new([("x", x)], [("y", y)])?;
///
/// assert_eq!(find_steps(&SparseRegression::new(), &data, 3)?, [("x".to_owned(), 61.5)]);
/// # Ok::<(), symdistill::Error>(())
/// ```
pub fn find_steps(
    regression: &SparseRegression,
    data: &Dataset,
    most: usize,
) -> Result<Vec<(String, f64)>, Error> {
    let rows = data.counted_rows();
    let data = &data
        .select(&Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(MOST_ROWS))))?;
    let target = only_target(data)?.1;
    let fitted = |regression: &SparseRegression| {
        let model = regression.run(data)?.outcome.model;
        Ok::<_, Error>((model.fronts()[0].chosen().loss, model.equation().predict(data.inputs())?))
    };
    let mut regression = regression.clone().threshold(0.0).alpha(0.0);
    let ((mut loss, mut predicted), mut steps) = (fitted(&regression)?, Vec::new());
    let rounding = 1e-20 * target.iter().map(|y| y * y).sum::<f64>() / target.len() as f64;
    while steps.len() < most && loss > rounding {
        let errors: Vec<f64> = target.iter().zip(&predicted).map(|(y, p)| y - p).collect();
        let mut best = (loss * (1.0 - LEAST_GAIN.max(12.0 / data.rows() as f64).min(0.5)), None);
        for (input, position) in splits(data, &errors)? {
            let (loss, predicted) = fitted(&regression.clone().step(&input, position))?;
            if loss < best.0 {
                best = (loss, Some((input, position, predicted)));
            }
        }
        let (lower, Some((input, position, values))) = best else { break };
        (loss, predicted, regression) = (lower, values, regression.step(&input, position));
        steps.push((input, position));
    }
    Ok(steps)
}

/// Each position is half way between two rows.
fn splits(data: &Dataset, errors: &[f64]) -> Result<Vec<(String, f64)>, DataError> {
    let bounds = [0.25, 0.5, 0.75].map(|share| quantile(errors.iter().copied(), share));
    let classes =
        Array1::from_iter(errors.iter().map(|error| bounds.partition_point(|bound| bound < error)));
    // The tree takes values within 1e-5 to be equal, so it is given their ranks.
    let sorted = |column: &&[f64]| {
        let mut values = column.to_vec();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    };
    let inputs = columns(data.inputs());
    let levels: Vec<Vec<f64>> = inputs.iter().map(sorted).collect();
    let ranks = inputs.iter().zip(&levels).map(|(column, levels)| {
        Vec::from_iter(
            column.iter().map(|value| levels.partition_point(|level| level < value) as f64),
        )
    });
    let records = linfa::Dataset::new(from_columns(&Vec::from_iter(ranks)), classes);
    let tree = DecisionTree::params().max_depth(Some(4)).fit(&records);
    let tree = tree.map_err(|error: linfa::Error| DataError::Teacher(error.to_string()))?;
    let split = |(input, rank, _): (usize, f64, f64)| {
        let pair = levels[input].get(rank as usize..rank as usize + 2)?;
        Some((data.inputs().names()[input].clone(), 0.5 * (pair[0] + pair[1])))
    };
    Ok(tree
        .iter_nodes()
        .filter(|node| !node.is_leaf())
        .filter_map(|node| split(node.split()))
        .collect())
}
