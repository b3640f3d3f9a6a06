//! When the search for one target has done enough.

use super::run::Run;
use crate::config::Settings;
use crate::expr::Expr;
use crate::front::Member;
use crate::search::score::Scored;

/// The work without progress, in candidates times rows, after which a search has stalled.
const STALL_WORK: f64 = 1e8;
/// A pick that leaves only noise gets all of that once it is this bulky, and never less than this share.
const BULKY: f64 = 48.0;
const LEAST_PATIENCE: f64 = 0.05;

impl Run<'_> {
    pub(crate) fn has_exact(&self) -> bool {
        let holds = |member: &Member| self.scorer.all.evidence.is_exact(member.loss);
        self.pick.as_ref().is_some_and(|(pick, member)| pick.exact && holds(member))
    }

    pub(crate) fn has_nothing_to_search(&self) -> bool {
        self.archipelagos.is_empty()
    }

    /// Whether the pick is exact, and a shorter exact formula has had time to turn up.
    pub(crate) fn is_settled(&self) -> bool {
        let wait = |expr: &Expr| bulk(expr).pow(2) / 150;
        self.has_exact()
            && self.pick.iter().all(|(pick, _)| self.state.idle_rounds >= wait(&pick.expr))
    }

    pub(crate) fn is_over(&self) -> bool {
        let Settings { rounds, max_seconds, .. } = self.search.settings;
        self.has_nothing_to_search()
            || self.is_settled()
            || (rounds.is_none() && max_seconds.is_none() && self.has_stalled())
    }

    fn has_stalled(&self) -> bool {
        self.state.idle_rounds >= 8 && self.state.idle_work as f64 > self.patience()
    }

    /// The pick, if its errors are a law's noise.
    pub(super) fn answer(&self) -> Option<&Scored> {
        let (scorer, check) = (&self.scorer, &self.scorer.check);
        self.pick.as_ref().map(|(pick, _)| pick).filter(|pick| {
            scorer.lawlessness(&check.evidence, pick.loss) == 0.0
                && check.leaves_only_noise(&pick.expr)
        })
    }

    /// The work without progress that this search is worth.
    fn patience(&self) -> f64 {
        // A small table supports only short formulas, and those are soon tried.
        let by_rows = (self.scorer.all.evidence.rows / 500.0).clamp(0.1, 1.0);
        // Once the errors are a law's noise, all that can still come is a shorter formula.
        let by_bulk = self.answer().map_or(1.0, |pick| (bulk(&pick.expr) as f64 / BULKY).powi(2));
        STALL_WORK * by_rows.min(by_bulk.max(LEAST_PATIENCE))
    }
}

/// A dozen nodes can hardly be bettered, but a long formula with many constants often can.
fn bulk(expr: &Expr) -> usize {
    expr.nodes().len() + 2 * expr.parameters().len()
}
