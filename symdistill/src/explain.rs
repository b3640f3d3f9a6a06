//! Local explanations: a formula for a teacher around one point (SLIME, of Fong and Motani).

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use symcore::{Dataset, Error, Outcome, Rng, Search, Table, Teacher};

use crate::matrix::{columns, out_of_range, target_name};
use crate::r_squared;
use crate::statistics::deviation;

/// Fits a formula to a teacher around one point.
///
/// The rows are the point's nearest real ones, on standardised columns, and Gaussian samples
/// around it with half their variance. Each is weighted by `exp(−d²/2)`, where `d²` is the mean
/// over the inputs of its squared distance from the point, in the neighbours' deviations.
///
/// ```
/// use symdistill::{Explainer, Search, Table};
///
/// let rows = Table::new([("x", Vec::from_iter((-200..200).map(|i| f64::from(i) / 50.0)))])?;
/// let teacher = |row: &[f64]| if row[0] < 0.0 { 1.0 } else { row[0] * row[0] };
///
/// let local = Explainer::new().explain(&teacher, &rows, &[2.0], &Search::new())?;
/// assert_eq!(local.outcome.model.equation().to_string(), "x^2");
/// # Ok::<(), symdistill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Explainer {
    neighbours: Option<usize>,
    samples: usize,
    seed: u64,
}

/// A formula that holds near one point.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The front. Its target is called `y`, or `y_` if that is taken.
    pub outcome: Outcome,
    /// The R² of the chosen equation against the teacher, on fresh samples around the point.
    pub fidelity: f64,
    /// The weighted rows that were searched, the real ones first.
    pub data: Dataset,
}

impl Default for Explainer {
    fn default() -> Self {
        Self { neighbours: None, samples: 500, seed: 0 }
    }
}

impl Explainer {
    /// √n neighbours among n rows, but at least 10, and 500 samples.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of real rows, which also sets how far the explanation reaches.
    pub fn neighbours(self, neighbours: usize) -> Self {
        Self { neighbours: Some(neighbours), ..self }
    }

    /// Sets the number of Gaussian samples, to at most a million.
    pub fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Seeds the samples. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// `point` has a value for each column of `rows`, in order.
    pub fn explain(
        &self,
        teacher: &dyn Teacher,
        rows: &Table,
        point: &[f64],
        search: &Search,
    ) -> Result<Explanation, Error> {
        let count = self.neighbours.unwrap_or(rows.rows().isqrt().max(10).min(rows.rows()));
        if point.len() != rows.names().len() || !point.iter().all(|value| value.is_finite()) {
            return Err(out_of_range(
                "the point",
                format!("{point:?}"),
                "a finite value for each column",
            ));
        }
        if !(2..=rows.rows()).contains(&count) {
            return Err(out_of_range(
                "the number of neighbours",
                count,
                "from 2 to the number of rows",
            ));
        }
        if self.samples > 1_000_000 {
            return Err(out_of_range("the number of samples", self.samples, "at most a million"));
        }
        let all = columns(rows);
        let distances = squared_distances(&all, point, &deviations(&all));
        let mut nearest = Vec::from_iter(0..rows.rows());
        nearest.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let mut local: Vec<Vec<f64>> = all
            .iter()
            .map(|column| nearest[..count].iter().map(|&row| column[row]).collect())
            .collect();
        let spreads = deviations(&local);

        let mut rng = Rng::seed_from_u64(self.seed);
        let mut draw = |count: usize| -> Vec<Vec<f64>> {
            let around = |(centre, spread): (&f64, &f64)| {
                (0..count)
                    .map(|_| centre + spread * 0.5f64.sqrt() * rng.sample::<f64, _>(StandardNormal))
                    .collect()
            };
            point.iter().zip(&spreads).map(around).collect()
        };
        local
            .iter_mut()
            .zip(draw(self.samples))
            .for_each(|(column, samples)| column.extend(samples));
        let weights = squared_distances(&local, point, &spreads)
            .into_iter()
            .map(|square| (-0.5 * square).exp());
        let target = target_name(rows.names().iter());
        let taught = |columns: &[Vec<f64>]| {
            Dataset::taught(&Table::new(rows.names().iter().zip(columns))?, &target, teacher)
        };
        let mut constant = rows.names().iter().zip(&spreads).filter(|(_, spread)| **spread == 0.0);
        let data = taught(&local)?.with_weights("weights", Vec::from_iter(weights))?;
        let data = constant.try_fold(data, |data, (name, _)| data.with_hidden(name))?;

        let (outcome, fresh) = (search.run(&data)?, taught(&draw(1000))?);
        let fidelity = r_squared(
            &outcome.model.equation().predict(fresh.inputs())?,
            fresh.targets().column(&target)?,
        );
        Ok(Explanation { outcome, fidelity, data })
    }
}

/// Exactly 0 for a column that does not vary.
fn deviations(columns: &[impl AsRef<[f64]>]) -> Vec<f64> {
    let of = |values: &[f64]| {
        if values.iter().all(|value| *value == values[0]) {
            0.0
        } else {
            deviation(values.iter().copied())
        }
    };
    columns.iter().map(|column| of(column.as_ref())).collect()
}

/// For each row, the mean over the columns that vary.
fn squared_distances(columns: &[impl AsRef<[f64]>], point: &[f64], spreads: &[f64]) -> Vec<f64> {
    let mut squares = vec![0.0; columns.first().map_or(0, |column| column.as_ref().len())];
    let varying = || columns.iter().zip(point).zip(spreads).filter(|(_, spread)| **spread != 0.0);
    for ((column, centre), spread) in varying() {
        let share = (varying().count() as f64).recip();
        squares
            .iter_mut()
            .zip(column.as_ref())
            .for_each(|(square, x)| *square += share * ((x - centre) / spread).powi(2));
    }
    squares
}
