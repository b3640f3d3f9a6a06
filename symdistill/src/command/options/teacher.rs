//! The options of forest distillation.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Set, UsableRows};
use crate::{Error, FittedForest, Forest, Outlier, OutlierFilter, Settings};

/// The outliers that are printed for people. JSON has them all.
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Teacher")]
pub struct TeacherOptions {
    /// Remove outliers, fit this model, search on its predictions, and refit to the real rows
    #[arg(long, value_name = "KIND", conflicts_with = "form")]
    teacher: Option<Kind>,
    /// Use only this many rows, drawn at random [default: all, or as many as --max-seconds allows]
    #[arg(long, value_name = "N", requires = "teacher")]
    teacher_rows: Option<usize>,
    /// The neighbours of the Local Outlier Factor [default: the root of the number of rows]
    #[arg(long, value_name = "N", requires = "teacher")]
    neighbours: Option<usize>,
    /// The factor above which a row can be removed; inf keeps all [default: 1.5]
    #[arg(long, value_name = "X", requires = "teacher")]
    outlier_threshold: Option<f64>,
    /// The number of trees [default: 100]
    #[arg(long, value_name = "N", requires = "teacher")]
    trees: Option<usize>,
    /// The share of the rows that the forest is tested on [default: 0.2]
    #[arg(long, value_name = "SHARE", requires = "teacher")]
    forest_held_out: Option<f64>,
    /// Tune the forest by a grid search with this many folds
    #[arg(long, value_name = "FOLDS", requires = "teacher")]
    grid_search: Option<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Forest,
}

impl TeacherOptions {
    /// The clock has no say in the rows where other processes must come to the same ones.
    pub fn forest(
        &self,
        rows: &UsableRows,
        settings: &Settings,
        has_ranks: bool,
    ) -> Result<Option<FittedForest>, Error> {
        let Some(Kind::Forest) = self.teacher else { return Ok(None) };
        let filter = OutlierFilter::new()
            .set(self.teacher_rows, OutlierFilter::most_rows)
            .set(self.neighbours, OutlierFilter::neighbours)
            .set(self.outlier_threshold, OutlierFilter::threshold);
        let forest = Forest::new()
            .seed(settings.seed)
            .set(self.trees, Forest::trees)
            .set(self.forest_held_out, Forest::held_out)
            .set(self.grid_search, Forest::grid_search);
        let is_fixed = has_ranks || settings.checkpoint.is_some() || self.teacher_rows.is_some();
        let limit = settings.max_seconds.and_then(|own| Duration::try_from_secs_f64(own).ok());
        Ok(Some(match limit.filter(|_| !is_fixed) {
            Some(limit) => forest.fit_within(&filter, &rows.data, limit)?,
            None => filter.run(&rows.data)?.fit_forest(&forest)?,
        }))
    }

    /// What became of the rows, for people and for programs.
    pub fn account(forest: &FittedForest, rows: &UsableRows) -> (Vec<String>, Value) {
        let (removed, (leaf, inputs)) = (forest.cleaned().removed(), forest.shape());
        let line = |&Outlier { row, factor, target, expected }: &Outlier| {
            format!(
                "  row {}: the target is {target:.4e}, and about {expected:.4e} on rows like it (outlier factor {factor:.1})",
                rows.number(row)
            )
        };
        let (used, all) = (forest.cleaned().rows().len() + removed.len(), rows.data.counted_rows());
        let mut lines = Vec::from_iter((used < all.len()).then(|| {
            format!(
                "All that follows is for a sample of the {} rows (--teacher-rows {used}).",
                all.len()
            )
        }));
        lines.push(format!("Removed {} of {used} rows as outliers.", removed.len()));
        lines.extend(removed.iter().take(MOST_LISTED).map(line));
        lines.extend(
            (removed.len() > MOST_LISTED).then(|| "  ... and more, which --json lists".to_owned()),
        );
        let shape = format!("{leaf} row(s) to a leaf and {inputs} input(s) to a split");
        lines.push(format!(
            "The forest has a held-out R² of {:.4}, with {shape}.",
            forest.r_squared()
        ));
        let entry = |&Outlier { row, factor, target, expected }: &Outlier| {
            let row = rows.number(row);
            json!({"row": row, "factor": factor, "target": target, "expected": expected})
        };
        (
            lines,
            json!({"rows": used, "r_squared": forest.r_squared(), "removed": Vec::from_iter(removed.iter().map(entry))}),
        )
    }
}
