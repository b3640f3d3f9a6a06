//! The hall of fame: the best refined formulas from all islands.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::trial::{NEAR_MISS, Trial};
use crate::expr::Expr;
use crate::search::propose::{Recent, shape_hash};
use crate::search::score::Scored;

/// A description longer by this many nats has odds of 1 in 3,000 against the best.
const RULED_OUT: f64 = 8.0;
/// The formulas with the shortest descriptions that are kept, whatever their sizes.
const RIVALS: usize = 8;
/// Formulas in the same inputs whose errors differ by fewer nats are spellings of one function.
const SAME_FIT: f64 = 0.03;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HallOfFame {
    by_size: BTreeMap<usize, Scored>,
    /// The shortest description first.
    rivals: Vec<Scored>,
    /// The least errors of any trial of each complexity.
    unrefined: BTreeMap<usize, f64>,
    /// The shortest description of any trial.
    shortest_unrefined: Option<f64>,
    offered: Recent,
    /// Leaders of the last turn that were not offered, since most are soon bettered.
    #[serde(default)]
    waiting: Vec<Expr>,
    /// The likeliest of the trials that broke a constraint.
    #[serde(default)]
    pub(super) refused: Option<Trial>,
}

impl HallOfFame {
    /// The candidates to be tried now: the `urgent` ones, and those of the `others` that have lasted
    /// a turn. The rest wait.
    pub(crate) fn due(&mut self, mut urgent: Vec<Expr>, mut others: Vec<Expr>) -> Vec<Expr> {
        let has_lasted =
            |expr: &mut Expr| self.waiting.iter().any(|own| own.nodes() == expr.nodes());
        urgent.extend(others.extract_if(.., has_lasted));
        self.waiting = others;
        self.unseen(urgent)
    }

    pub(crate) fn waiting(&mut self) -> Vec<Expr> {
        let waiting = std::mem::take(&mut self.waiting);
        self.unseen(waiting)
    }

    fn unseen(&mut self, mut candidates: Vec<Expr>) -> Vec<Expr> {
        candidates.retain(|expr| self.offered.insert(shape_hash(expr, 4)));
        candidates
    }

    /// The trials that are worth refining. The likeliest comes first, since time may run out.
    pub(crate) fn promising(&mut self, mut trials: Vec<Trial>) -> Vec<Trial> {
        self.remember_refused(trials.extract_if(.., |trial| trial.is_refused));
        let lengths = trials.iter().map(|trial| trial.length).chain(self.shortest_unrefined);
        self.shortest_unrefined = lengths.reduce(f64::min);
        let bar = self.shortest_unrefined.unwrap_or(f64::INFINITY) + RULED_OUT;
        trials.sort_by(|a, b| a.size.cmp(&b.size).then(a.errors.total_cmp(&b.errors)));
        trials.retain(|trial| self.leads_its_size(trial) || trial.length < bar);
        trials.sort_by(|a, b| a.length.total_cmp(&b.length));
        trials
    }

    /// Keeps the best of all that a constraint has refused.
    pub(crate) fn remember_refused(&mut self, trials: impl Iterator<Item = Trial>) {
        self.refused =
            trials.chain(self.refused.take()).min_by(|a, b| a.length.total_cmp(&b.length));
    }

    fn leads_its_size(&mut self, &Trial { size, errors, .. }: &Trial) -> bool {
        // Refining seldom more than halves a formula, so one far longer than its equals is no use.
        let leads = self.unrefined.range(..=size).all(|(&smaller, &best)| {
            errors < best + if 2 * smaller > size { NEAR_MISS } else { -NEAR_MISS }
        });
        let best = self.unrefined.entry(size).or_insert(errors);
        *best = best.min(errors);
        leads
    }

    pub(crate) fn insert(&mut self, entry: Scored) {
        let is_same = |other: &mut Scored| {
            (other.errors - entry.errors).abs() < SAME_FIT
                && other.expr.inputs() == entry.expr.inputs()
                || other.expr.nodes() == entry.expr.nodes()
        };
        let twins = Vec::from_iter(self.rivals.extract_if(.., is_same));
        let rival = twins.into_iter().fold(entry.clone(), one_of_two);
        let place = self.rivals.partition_point(|other| other.length <= rival.length);
        self.rivals.insert(place, rival);
        self.rivals.truncate(RIVALS);

        // At one size the closer fit wins, unless the other is nearly as close and far plainer.
        let demerit = |entry: &Scored| entry.length + entry.errors;
        if self.by_size.get(&entry.complexity).is_none_or(|own| demerit(&entry) < demerit(own)) {
            self.by_size.insert(entry.complexity, entry);
        }
    }

    /// The entry with the shortest description.
    pub(crate) fn best(&self) -> Option<&Scored> {
        self.rivals.first()
    }

    /// That entry, and those that come near it.
    pub(crate) fn rivals(&self) -> Vec<&Scored> {
        let bar = self.best().map_or(0.0, |best| best.length + RULED_OUT);
        self.rivals.iter().take_while(|entry| entry.length < bar).collect()
    }

    /// The best entry and those that no simpler one beats, up to the best if that is exact.
    pub(crate) fn front(&self) -> Vec<&Scored> {
        let Some(best) = self.best() else { return Vec::new() };
        let simpler = self.by_size.range(..best.complexity).map(|(_, entry)| entry);
        let longer = self.by_size.range(best.complexity + 1..).map(|(_, entry)| entry);
        let (mut front, mut lowest) = (Vec::new(), f64::INFINITY);
        for entry in simpler.chain([best]).chain(longer.filter(|_| !best.exact)) {
            if entry.errors + entry.penalty < lowest - SAME_FIT || std::ptr::eq(entry, best) {
                front.push(entry);
                lowest = entry.errors + entry.penalty;
            }
        }
        // A formula with a pole must not push a sound one off the front, which goes by loss alone.
        let hides = |entry: &Scored, later: &[&Scored]| {
            entry.penalty > 0.0
                && !std::ptr::eq(entry, best)
                && later.iter().any(|later| later.errors >= entry.errors)
        };
        (0..front.len()).filter(|&i| !hides(front[i], &front[i + 1..])).map(|i| front[i]).collect()
    }

    /// The front, without the longer entries that the rows speak clearly against.
    pub(crate) fn supported_front(&self) -> Vec<&Scored> {
        let is_supported = |entry: &&Scored| {
            self.best().is_some_and(|best| {
                entry.complexity <= best.complexity || entry.length < best.length + RULED_OUT
            })
        };
        self.front().into_iter().filter(is_supported).collect()
    }
}

/// Of two spellings of one function, the likelier gives the length. The shorter is shown, unless it
/// needs more fitted constants or is far less likely.
fn one_of_two(new: Scored, old: Scored) -> Scored {
    let (likelier, other) = if old.length <= new.length { (old, new) } else { (new, old) };
    let is_plainer = other.complexity < likelier.complexity
        && other.expr.parameters().len() <= likelier.expr.parameters().len()
        && other.length < likelier.length + NEAR_MISS;
    if is_plainer { Scored { length: likelier.length, ..other } } else { likelier }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::score::fixture::{noisy, parse, text};

    /// From `(formula, errors, description length)`.
    fn hall(entries: &[(&str, f64, f64)]) -> HallOfFame {
        let (scorer, mut hall) = (noisy("x", 10, 0.1), HallOfFame::default());
        for &(formula, errors, length) in entries {
            hall.insert(Scored {
                errors,
                length,
                ..scorer.scored(parse(formula), &scorer.check).unwrap()
            });
        }
        hall
    }

    fn texts(entries: Vec<&Scored>) -> Vec<String> {
        entries.iter().map(|entry| text(&entry.expr)).collect()
    }

    #[test]
    fn the_front_has_the_closer_fits_as_far_as_the_rows_support_them() {
        let hall = hall(&[
            ("x", 50.0, 52.0),
            ("sin(x)", 60.0, 70.0),
            ("x*z", 10.0, 15.0),
            ("x*z + x", 8.0, 19.0),
            ("x*z + sin(z)", 5.0, 30.0),
        ]);
        assert_eq!(texts(hall.front()), ["x", "x*z", "x*z + x", "x*z + sin(z)"]);
        assert_eq!(texts(hall.supported_front()), ["x", "x*z", "x*z + x"]);
    }

    #[test]
    fn the_shortest_description_is_kept_beside_a_closer_fit_of_its_size() {
        let hall = hall(&[("x + z", 10.0, 15.0), ("x^z", 5.0, 16.0), ("x/z", 20.0, 40.0)]);
        assert_eq!(texts(hall.front()), ["x + z"]);
        assert_eq!(texts(hall.rivals()), ["x + z", "x^z"]);
    }

    #[test]
    fn spellings_of_one_function_are_one_rival() {
        let hall =
            hall(&[("x*z + x", 10.0, 16.0), ("x*(z + 1)", 10.001, 15.0), ("x + z*x", 10.0, 17.0)]);
        assert_eq!(texts(hall.rivals()), ["x*(z + 1)"]);
    }

    #[test]
    fn a_shape_is_offered_once() {
        let offered = ["2.5*x", "3.5*x", "2.5*z"].map(parse);
        assert_eq!(HallOfFame::default().unseen(offered.into()), ["2.5*x", "2.5*z"].map(parse));
    }

    #[test]
    fn a_leader_that_is_not_urgent_is_tried_once_it_has_lasted_or_at_the_end() {
        let ([a, b, c, d], mut hall) = ([0, 1, 2, 3].map(Expr::input), HallOfFame::default());
        assert_eq!(hall.due(vec![a.clone()], vec![b.clone(), c]), std::slice::from_ref(&a));
        assert_eq!(hall.due(vec![a], vec![b.clone(), d.clone()]), [b]);
        assert_eq!(hall.waiting(), [d]);
    }
}
