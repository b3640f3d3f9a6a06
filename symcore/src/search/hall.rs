//! The best finished formula at each complexity, from all islands.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::archive::{Recent, shape_hash};
use super::finish::{Finisher, Scored};
use super::problem::{Problem, Rows};
use crate::expr::Node;
use crate::{Cancel, Expr};

/// A candidate this many nats behind the best of its size may still finish ahead of it.
const NEAR_MISS: f64 = 4.0;
/// How hard to look for shorter bracketings of a formula, and of one that is exact.
const PATIENCE: usize = 1;
const EXACT_PATIENCE: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Scored on the rows of the check, with any penalty in its length.
    pub scored: Scored,
    pub exact: bool,
    /// What its loss is multiplied by when it is compared. Above 1 for a pole or a mimic.
    penalty: f64,
    /// The share of its loss that counts against it in the pick.
    share: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Hall {
    entries: BTreeMap<usize, Entry>,
    /// The lowest loss of any candidate of each complexity, before it was finished.
    unfinished: BTreeMap<usize, f64>,
    offered: Recent,
}

/// A candidate that has been fitted on many rows, but not finished.
#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    size: usize,
    loss: f64,
    fitted: Expr,
    /// As its island left it.
    original: Expr,
}

impl Trial {
    pub(super) fn new(problem: &Problem, candidate: &Expr, cancel: &Cancel) -> Option<Self> {
        let original = problem.mended(with_free_numbers(problem, candidate))?;
        let size = problem.complexity(&original).filter(|_| !cancel.is_cancelled())?;
        let quick = Finisher::thorough(problem, &problem.check, cancel)
            .capped(problem.settings.fitting_steps);
        let (fitted, loss) = quick.fitted(original.clone());
        let floor = problem.check.evidence.floor;
        let loss = floor + (loss - floor) * problem.handicap(&fitted);
        (loss.is_finite() && problem.meets_demands(&fitted)).then_some(Self {
            size,
            loss,
            fitted,
            original,
        })
    }
}

impl Hall {
    /// Entries for these formulas, however the search is cut short.
    pub(super) fn seeds(problem: &Problem, formulas: Vec<Expr>) -> Vec<Entry> {
        let never = Cancel::new();
        let entry = |expr: Expr| {
            let fitted = problem.mended(expr)?;
            Entry::new(
                problem,
                &Trial { size: 0, loss: 0.0, original: fitted.clone(), fitted },
                &never,
            )
        };
        formulas.into_par_iter().filter_map(entry).collect()
    }

    pub(super) fn unseen(&mut self, candidates: impl Iterator<Item = Expr>) -> Vec<Expr> {
        candidates.filter(|expr| self.offered.insert(shape_hash(expr, 4))).collect()
    }

    /// The trials that are worth finishing.
    pub(super) fn promising(&mut self, problem: &Problem, mut trials: Vec<Trial>) -> Vec<Trial> {
        trials.sort_by(|a, b| a.size.cmp(&b.size).then(a.loss.total_cmp(&b.loss)));
        trials.retain(|trial| self.is_promising(problem, trial.size, trial.loss));
        trials
    }

    fn is_promising(&mut self, problem: &Problem, size: usize, loss: f64) -> bool {
        let evidence = &problem.check.evidence;
        let nats = |loss: f64| evidence.errors(evidence.excess(loss));
        // Finishing seldom more than halves a formula, so one far longer than its equals is no use.
        let promising = self.unfinished.range(..=size).all(|(&smaller, &best)| {
            nats(loss) < nats(best) + if 2 * smaller > size { NEAR_MISS } else { -NEAR_MISS }
        });
        let best = self.unfinished.entry(size).or_insert(loss);
        *best = best.min(loss);
        promising
    }

    /// At one size the closer fit wins, unless the other is nearly as close and far plainer.
    pub(super) fn insert(&mut self, entry: Entry) {
        let size = entry.scored.complexity;
        let demerit = |entry: &Entry| entry.scored.length + entry.scored.errors;
        if self.entries.get(&size).is_none_or(|known| demerit(&entry) < demerit(known)) {
            self.entries.insert(size, entry);
        }
    }

    /// The entry with the shortest description.
    pub(super) fn best(&self) -> Option<&Entry> {
        self.entries.values().min_by(|a, b| a.scored.length.total_cmp(&b.scored.length))
    }

    /// The entries that no simpler one beats, up to the first that is exact.
    pub(super) fn front(&self, problem: &Problem) -> Vec<&Entry> {
        let (evidence, best) = (&problem.check.evidence, self.best());
        let mut lowest = f64::INFINITY;
        let mut front = Vec::new();
        for entry in self.entries.values() {
            let is_best = best.is_some_and(|best| std::ptr::eq(best, entry));
            let excess = evidence.excess(entry.scored.loss) * entry.penalty;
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
        let hides = |entry: &Entry, later: &[&Entry]| {
            entry.penalty > 1.0 && later.iter().any(|later| later.scored.loss >= entry.scored.loss)
        };
        (0..front.len()).filter(|&i| !hides(front[i], &front[i + 1..])).map(|i| front[i]).collect()
    }
}

impl Entry {
    /// Without any finishing or penalty.
    pub(super) fn as_it_is(scored: Scored) -> Self {
        Self { scored, exact: false, penalty: 1.0, share: 1.0 }
    }

    pub(super) fn new(problem: &Problem, trial: &Trial, cancel: &Cancel) -> Option<Self> {
        let plain = Finisher::thorough(problem, &problem.check, cancel);
        let exact = Self::exact(problem, trial.original.clone(), cancel);
        let is_exact = exact.is_some();
        let scored = match exact {
            Some(expr) => plain.scored(expr)?,
            None => plain.finished(plain.fitted(trial.fitted.clone()).0, PATIENCE)?,
        };
        // With nearly a constant for each row, a formula can pass through any rows at all.
        let searched = scored.expr.parameters().len() - problem.bounds().len();
        if searched > (2 * problem.check.sample.rows() / 3).max(2) {
            return None;
        }
        let penalty = if is_exact {
            1.0
        } else {
            plain.pole_penalty(&scored.expr) * problem.handicap(&scored.expr)
        };
        let share = scored.typical * plain.proportional_share(&scored.expr, scored.loss);
        let mut entry = Self { scored, exact: is_exact, penalty, share };
        entry.scored.length = entry.length(problem, &problem.check, entry.scored.loss);
        Some(entry)
    }

    /// The finished formula, if it fits every row down to its rounding, the smallest rows included.
    fn exact(problem: &Problem, expr: Expr, cancel: &Cancel) -> Option<Expr> {
        let relative = Finisher::thorough(problem, &problem.check_relative, cancel);
        let evidence = &relative.rows.evidence;
        let spread = relative.rows.sample.mean(|y| y * y);
        let (expr, loss) = relative.capped(1).fitted(expr);
        // A candidate that is still a thousandth off will not become exact.
        if loss - evidence.floor > (1e-6 * spread).max(evidence.resolution) {
            return None;
        }

        let mut finished = relative.finished(relative.fitted(expr).0, PATIENCE)?;
        if evidence.is_exact(finished.loss) {
            finished =
                relative.with_short_decimals(relative.finished(finished.expr, EXACT_PATIENCE)?);
        }
        let interpolates = finished.expr.parameters().len() >= relative.rows.sample.rows();
        (evidence.is_exact(finished.loss) && !interpolates).then_some(finished.expr)
    }

    /// The description length, given its loss on `rows`.
    pub(super) fn length(&self, problem: &Problem, rows: &Rows, loss: f64) -> f64 {
        let (evidence, Scored { expr, complexity, model, .. }) = (&rows.evidence, &self.scored);
        let typical = (self.share * evidence.excess(loss)).max(evidence.resolution);
        let mut excess = typical * self.penalty;
        // The largest rows set the loss, but an exact formula has explained the small ones as well.
        if self.exact && evidence.is_exact(loss) {
            excess = excess.min(problem.check_relative.evidence.resolution);
        }
        evidence.errors(excess)
            + problem.structure(expr, *complexity)
            + evidence.constants(expr, loss, model)
    }
}

/// A simple number must earn its place by being fitted and then snapped, not by luck.
fn with_free_numbers(problem: &Problem, expr: &Expr) -> Expr {
    let freed = |part: &Expr| {
        let mut freed = part.clone();
        for (site, node) in
            part.nodes().iter().enumerate().filter(|(site, _)| !part.is_exponent(*site))
        {
            // A 1 is there to fix the scale of a sum.
            if let Node::Exact(exact) = node
                && exact.value().abs() != 1.0
            {
                freed = freed.replaced(site, &Expr::parameter(exact.value()));
            }
        }
        Some(freed)
    };
    let freed = problem.each_part(expr, freed).filter(|freed| problem.complexity(freed).is_some());
    freed.unwrap_or_else(|| expr.clone())
}
