//! Forest distillation: outliers go, a random forest smooths the rest, and the search learns from
//! the forest. Each stage is made from the one before.

mod budget;
mod lof;
mod outliers;
mod trees;

use std::time::{Duration, Instant};

pub use lof::local_outlier_factors;
pub use outliers::{Cleaned, Outlier, OutlierFilter};
use symcore::{
    DataError, Dataset, Error, Observer, Outcome, Progress, Search, Split, Table, Teacher,
};
use trees::{Shape, Trees};

use crate::matrix::{only_target, out_of_range};
use crate::r_squared;

/// The settings of a random forest regressor.
///
/// ```
/// use symdistill::{Dataset, Forest, OutlierFilter, Search};
///
/// let x: Vec<f64> = (0..200).map(|i| f64::from(i) / 50.0).collect();
/// let mut y: Vec<f64> = x.iter().map(|x| 3.0 * x * x).collect();
/// y[17] = 40.0;
///
/// let cleaned = OutlierFilter::new().run(&Dataset::new([("x", x)], [("y", y)])?)?;
/// assert_eq!(cleaned.removed()[0].row, 17);
/// let forest = cleaned.fit_forest(&Forest::new().trees(20))?;
/// let outcome = forest.distill(&Search::new().max_rounds(3))?;
/// assert_eq!(outcome.model.equation().to_string(), "3*x^2");
/// # Ok::<(), symdistill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Forest {
    trees: usize,
    held_out: f64,
    folds: Option<usize>,
    seed: u64,
}

impl Default for Forest {
    fn default() -> Self {
        Self { trees: 100, held_out: 0.2, folds: None, seed: 0 }
    }
}

/// A forest that has been fitted to [`Cleaned`] rows. It is a [`Teacher`].
#[derive(Debug)]
pub struct FittedForest {
    cleaned: Cleaned,
    trees: Trees,
    shape: Shape,
    r_squared: f64,
    /// What it took out of a search's time limit.
    spent: Duration,
}

impl Forest {
    /// 100 trees with at least 3 rows to a leaf, each split choosing among all inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of trees: 1 to 10,000.
    pub fn trees(self, trees: usize) -> Self {
        Self { trees, ..self }
    }

    /// Sets the share of the rows that the forest is tested on rather than fitted to: 0.2 by default.
    pub fn held_out(self, held_out: f64) -> Self {
        Self { held_out, ..self }
    }

    /// Chooses the rows to a leaf (1, 3, 10 or 30) and the inputs to a split (a third, or all) by
    /// cross-validation with this many folds.
    pub fn grid_search(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Seeds all randomness. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn best_shape(&self, data: &Dataset) -> Result<Shape, Error> {
        let inputs = data.inputs().names().len();
        let Some(folds) = self.folds else { return Ok(Shape { leaf: 3, inputs }) };
        if !(2..=data.rows() / 2).contains(&folds) {
            return Err(out_of_range("the number of folds", folds, "from 2 to half the rows"));
        }
        let mut grid =
            Vec::from_iter([1, 3, 10, 30].into_iter().flat_map(|leaf| {
                [inputs.div_ceil(3), inputs].map(|inputs| Shape { leaf, inputs })
            }));
        grid.dedup();
        let mut scores = vec![0.0; grid.len()];
        for fold in 0..folds {
            let (test, train): (Vec<usize>, Vec<usize>) =
                (0..data.rows()).partition(|row| row % folds == fold);
            let (test, train) = (data.select(&test)?, data.select(&train)?);
            for (shape, score) in grid.iter().zip(&mut scores) {
                let predicted = Trees::fit(&train, *shape, self.trees.min(30), self.seed)?
                    .predict(test.inputs())?;
                *score += predicted
                    .iter()
                    .zip(only_target(&test)?.1)
                    .map(|(p, y)| (p - y).powi(2))
                    .sum::<f64>();
            }
        }
        Ok(grid[(0..grid.len()).min_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)])
    }
}

impl Cleaned {
    /// Fits a forest to most of the rows, and tests it on the others.
    pub fn fit_forest(self, forest: &Forest) -> Result<FittedForest, Error> {
        if !(1..=10_000).contains(&forest.trees) {
            return Err(out_of_range("the number of trees", forest.trees, "from 1 to 10000"));
        }
        let (train, test) = self.data().split(forest.held_out, Split::Random(forest.seed))?;
        let shape = forest.best_shape(&train)?;
        let trees = Trees::fit(&train, shape, forest.trees, forest.seed)?;
        let r_squared = r_squared(&trees.predict(test.inputs())?, only_target(&test)?.1);
        Ok(FittedForest { cleaned: self, trees, shape, r_squared, spent: Duration::ZERO })
    }
}

impl FittedForest {
    /// The rows that it was made from.
    pub fn cleaned(&self) -> &Cleaned {
        &self.cleaned
    }

    /// Its R² on the rows that were held out.
    pub fn r_squared(&self) -> f64 {
        self.r_squared
    }

    /// The fewest rows in a leaf, and the inputs that each split chooses among.
    pub fn shape(&self) -> (usize, usize) {
        (self.shape.leaf, self.shape.inputs)
    }

    /// Searches on the forest's predictions, and then [refits](Search::refit) the front to the
    /// real, cleaned rows, since a forest flattens the edges of the data.
    ///
    /// Each member's `loss` is against the real targets, and its `teacher_loss` against the forest.
    pub fn distill(&self, search: &Search) -> Result<Outcome, Error> {
        self.distill_observed(search, &mut |_: &Progress| {})
    }

    /// Like [`distill`](Self::distill), and tells `observer` of the progress of the search.
    pub fn distill_observed(
        &self,
        search: &Search,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, Error> {
        let (start, real) = (Instant::now(), self.cleaned.data());
        let taught = real
            .clone()
            .with_targets([(only_target(real)?.0, self.trees.predict(real.inputs())?)])?;
        let taught = if search.resumes_0_2() { taught } else { taught.with_smooth_errors() };
        // What would stop the refit, such as a template, should not wait for the search.
        if let Err(error @ Error::Settings(_)) = search.refit(real, []) {
            return Err(error);
        }
        let spent = self.spent + start.elapsed();
        // The refit's time grows with the rows, as the teacher's does.
        let left = search.settings().max_seconds.map(|all| all - 1.5 * spent.as_secs_f64());
        let left = left.and_then(|left| Duration::try_from_secs_f64(left.max(1e-3)).ok());
        let timed = left.into_iter().fold(search.clone(), Search::max_time);
        let refitted = |outcome: &mut Outcome| {
            let refitted = search.refit(real, outcome.model.equations().cloned())?;
            (outcome.model, outcome.elapsed) = (refitted.model, self.spent + start.elapsed());
            Ok::<_, Error>(outcome.model.compare_with_teacher(&taught, search.loss_function())?)
        };
        let mut result = timed.run_observed(&taught, observer);
        match &mut result {
            Ok(outcome) => refitted(outcome)?,
            Err(Error::Interrupted { outcome, .. }) => refitted(outcome)?,
            Err(_) => {}
        }
        result
    }
}

/// It finds its inputs by name.
impl Teacher for FittedForest {
    fn predict(&self, rows: &Table) -> Result<Vec<f64>, Box<dyn std::error::Error + Send + Sync>> {
        let names = self.cleaned.data().inputs().names().iter();
        let columns = names.map(|name| Ok((name, rows.column(name)?)));
        Ok(self.trees.predict(&Table::new(columns.collect::<Result<Vec<_>, DataError>>()?)?)?)
    }
}
