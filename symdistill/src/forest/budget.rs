//! A teacher that is ready in time.

use std::time::{Duration, Instant};

use symcore::{Dataset, Error};

use super::outliers::OutlierFilter;
use super::{FittedForest, Forest};
use crate::sampling::within;

/// The teacher's part of a time limit.
const SHARE: f64 = 0.3;
/// The rows of the first attempt.
const FEWEST_ROWS: usize = 250;
/// Time grows with at most this power of the rows, since n rows have √n neighbours each.
const GROWTH: f64 = 1.5;

impl Forest {
    /// Filters and fits, as the first part of a search that has `limit` for everything.
    ///
    /// It starts on a [sample](OutlierFilter::most_rows) of the rows, and goes on to larger ones
    /// while they promise to be done within 30% of the limit. A search that then
    /// [distils](FittedForest::distill) it has that much less time.
    pub fn fit_within(
        &self,
        filter: &OutlierFilter,
        data: &Dataset,
        limit: Duration,
    ) -> Result<FittedForest, Error> {
        let (start, all) = (Instant::now(), data.rows().min(filter.most_rows));
        let needed = filter.neighbours.max(self.folds).unwrap_or(0).saturating_mul(4);
        let fewest = FEWEST_ROWS.max(needed).max((4.0 / self.held_out) as usize);
        let attempt = |rows| filter.clone().most_rows(rows).run(data)?.fit_forest(self);
        let forest = within(limit.mul_f64(SHARE), fewest..=all, GROWTH, attempt)?;
        Ok(FittedForest { spent: start.elapsed(), ..forest })
    }
}
