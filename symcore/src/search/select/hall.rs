//! The hall of fame: the best refined formula at each complexity, from all islands.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::trial::Trial;
use crate::expr::Expr;
use crate::search::propose::{Recent, shape_hash};
use crate::search::score::{Scored, Scorer};

/// A candidate this many nats behind the best of its size may still end up ahead of it.
const NEAR_MISS: f64 = 4.0;
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HallOfFame {
    entries: BTreeMap<usize, Scored>,
    /// The lowest loss of any candidate of each complexity, before it was refined.
    unrefined: BTreeMap<usize, f64>,
    offered: Recent,
}

impl HallOfFame {
    pub(crate) fn unseen(&mut self, candidates: impl Iterator<Item = Expr>) -> Vec<Expr> {
        candidates.filter(|expr| self.offered.insert(shape_hash(expr, 4))).collect()
    }

    /// The trials that are worth refining.
    pub(crate) fn promising(&mut self, scorer: &Scorer, mut trials: Vec<Trial>) -> Vec<Trial> {
        trials.sort_by(|a, b| a.size.cmp(&b.size).then(a.loss.total_cmp(&b.loss)));
        trials.retain(|trial| self.is_promising(scorer, trial.size, trial.loss));
        trials
    }

    fn is_promising(&mut self, scorer: &Scorer, size: usize, loss: f64) -> bool {
        let evidence = &scorer.check.evidence;
        let nats = |loss: f64| evidence.errors(evidence.excess(loss));
        // Refining seldom more than halves a formula, so one far longer than its equals is no use.
        let promising = self.unrefined.range(..=size).all(|(&smaller, &best)| {
            nats(loss) < nats(best) + if 2 * smaller > size { NEAR_MISS } else { -NEAR_MISS }
        });
        let best = self.unrefined.entry(size).or_insert(loss);
        *best = best.min(loss);
        promising
    }

    /// At one size the closer fit wins, unless the other is nearly as close and far plainer.
    pub(crate) fn insert(&mut self, entry: Scored) {
        let size = entry.complexity;
        let demerit = |entry: &Scored| entry.length + entry.errors;
        if self.entries.get(&size).is_none_or(|known| demerit(&entry) < demerit(known)) {
            self.entries.insert(size, entry);
        }
    }

    /// The entry with the shortest description.
    pub(crate) fn best(&self) -> Option<&Scored> {
        self.entries.values().min_by(|a, b| a.length.total_cmp(&b.length))
    }

    /// The entries that no simpler one beats, up to the first that is exact.
    pub(crate) fn front(&self, scorer: &Scorer) -> Vec<&Scored> {
        let (evidence, best) = (&scorer.check.evidence, self.best());
        let mut lowest = f64::INFINITY;
        let mut front = Vec::new();
        for entry in self.entries.values() {
            let is_best = best.is_some_and(|best| std::ptr::eq(best, entry));
            let excess = evidence.excess(entry.loss) * entry.penalty;
            if excess < lowest || is_best {
                front.push(entry);
                lowest = excess;
            }
            if entry.exact && is_best {
                break;
            }
        }
        // A formula with a penalty must not push a sound one off the front, which goes by loss
        // alone.
        let hides = |entry: &Scored, later: &[&Scored]| {
            entry.penalty > 1.0 && later.iter().any(|later| later.loss >= entry.loss)
        };
        (0..front.len()).filter(|&i| !hides(front[i], &front[i + 1..])).map(|i| front[i]).collect()
    }
}
