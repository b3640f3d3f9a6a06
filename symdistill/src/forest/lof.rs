//! The Local Outlier Factor of Breunig, Kriegel, Ng and Sander.

use linfa_nn::distance::{Distance, L2Dist};
use linfa_nn::{BallTree, NearestNeighbour};
use ndarray::{Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use symcore::{DataError, Error, Rng};

use crate::matrix::out_of_range;

/// In a longer table, each row is compared with this many that are drawn at random. That bounds
/// the memory, and keeps the time in proportion to the rows.
pub(super) const MOST_REFERENCE_ROWS: usize = 10_000;

/// For each row, how much denser the surroundings of its nearest `neighbours` are than its own.
///
/// It is about 1 for an ordinary row. Distances are Euclidean, on the columns as they are. Beyond
/// 10,000 rows, the neighbours are drawn from a sample of that many.
pub fn local_outlier_factors(rows: ArrayView2<f64>, neighbours: usize) -> Result<Vec<f64>, Error> {
    judge(&rows.as_standard_layout().into_owned(), neighbours, |factor, _| factor)
}

/// A row of the table, and its distance.
type Neighbour = (usize, f64);

/// What `verdict` makes of each row's factor and its neighbours. `rows` must be row-major.
pub(super) fn judge<T: Send>(
    rows: &Array2<f64>,
    neighbours: usize,
    verdict: impl Fn(f64, &[Neighbour]) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let count = rows.nrows().min(MOST_REFERENCE_ROWS);
    if !(1..count.min(1001)).contains(&neighbours) {
        return Err(out_of_range(
            "the number of neighbours",
            neighbours,
            "from 1 to 1000, and below the number of rows",
        ));
    }
    if let Some(((row, column), &value)) =
        rows.indexed_iter().find(|(_, value)| !(0.0..1e150).contains(&value.abs()))
    {
        let requirement = "its square must be finite".to_owned();
        return Err(DataError::Value { row, column: column.to_string(), value, requirement }.into());
    }
    let mut reference =
        rand::seq::index::sample(&mut Rng::seed_from_u64(0), rows.nrows(), count).into_vec();
    reference.sort_unstable();
    let points = untied(rows.select(Axis(0), &reference).as_standard_layout().into_owned());
    let index = BallTree.from_batch(&points, L2Dist).map_err(|_| DataError::NoInputs)?;
    let nearest = |row: usize| -> Vec<Neighbour> {
        let found = index.k_nearest(rows.row(row), neighbours + 1).unwrap_or_default();
        // Among duplicates a row need not be its own nearest, so it is excluded by its number.
        let others = found.into_iter().map(|(_, place)| reference[place]).filter(|own| *own != row);
        let measured = |other| (other, L2Dist.distance(rows.row(other), rows.row(row)));
        others.take(neighbours).map(measured).collect()
    };

    let mut known: Vec<Vec<Neighbour>> = vec![Vec::new(); rows.nrows()];
    known
        .par_iter_mut()
        .enumerate()
        .filter(|(row, _)| reference.binary_search(row).is_ok())
        .for_each(|(row, own)| *own = nearest(row));
    let radii: Vec<f64> = known
        .iter()
        .map(|own| own.iter().fold(0.0, |most, (_, distance)| distance.max(most)))
        .collect();
    // The small number keeps the density of duplicates finite, and is scikit-learn's.
    let density = |own: &[Neighbour]| {
        let reaches = own.iter().map(|&(other, distance)| distance.max(radii[other]));
        1.0 / (reaches.sum::<f64>() / neighbours as f64 + 1e-10)
    };
    let densities: Vec<f64> = known.iter().map(|own| density(own)).collect();
    let judged = known.into_par_iter().enumerate().map(|(row, own)| {
        let own = if own.is_empty() { nearest(row) } else { own };
        let around =
            own.iter().map(|&(other, _)| densities[other]).sum::<f64>() / neighbours as f64;
        verdict(around / density(&own), &own)
    });
    Ok(judged.collect())
}

/// With the last digits of every value changed at random. Where many values tie, linfa's ball tree
/// would split off one point at each level.
fn untied(mut points: Array2<f64>) -> Array2<f64> {
    let mut rng = Rng::seed_from_u64(0);
    for mut column in points.columns_mut() {
        let sizes = column.iter().map(|value| value.abs()).filter(|size| *size > 0.0);
        let least = sizes.reduce(f64::min).unwrap_or(1e-100);
        column
            .map_inplace(|own| *own += 1e-12 * own.abs().max(least) * rng.random_range(-1.0..1.0));
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_tie_in_the_index_and_none_moves_far() {
        let rows = Array2::from_shape_fn((1000, 2), |(row, _)| (row % 10).saturating_sub(6) as f64);
        let points = untied(rows.clone());
        assert!((&points - &rows).iter().all(|shift| shift.abs() < 1e-11));
        let distinct = points.column(0).into_iter().map(|value| value.to_bits());
        assert!(std::collections::BTreeSet::from_iter(distinct).len() > 980);
    }
}
