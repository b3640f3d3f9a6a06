//! The trade-off between size and accuracy, and the choice of one equation from it.

mod given;
mod importance;
mod interval;
mod member;
mod pick;
mod population;
mod quantity;
mod solve;
mod verdict;

use std::cmp::Ordering;
use std::collections::BTreeMap;

pub use interval::IntervalError;
pub use member::{Constant, Member};
pub(crate) use member::{Covariance, Wander};
pub use pick::{Pick, PickError};
pub use population::Population;
pub use quantity::Quantity;
pub use verdict::{Reason, Verdict};

use crate::settings_error::SettingsError;
use serde::{Deserialize, Serialize};

/// An alternative has at least this share of the best equation's weight.
pub(crate) const LEAST_ODDS: f64 = 0.01;
const MOST_ALTERNATIVES: usize = 5;

/// For one target, the best equation at each complexity, and the one of them that is chosen.
///
/// It is never empty. Complexity rises along it, and [effective loss](Member::effective_loss)
/// strictly falls.
#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    members: Vec<Member>,
    alternatives: Vec<Member>,
    floor: f64,
    chosen: usize,
    /// A model file of version 1 has none.
    pub(crate) rows: Option<FittedRows>,
    /// For the member with the shortest description.
    pub(crate) reason: Option<Reason>,
}

/// What is kept of the dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FittedRows {
    pub count: usize,
    /// In increasing order.
    pub stray: Vec<usize>,
    /// The target on those rows, which tells this dataset from another of its length. Version 2
    /// did not keep it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stray_targets: Vec<f64>,
    /// The lowest and highest value on the other rows, of each column that an equation needs.
    pub ranges: BTreeMap<String, [f64; 2]>,
}

impl Front {
    /// Keeps the candidates that no other beats, and the shortest description whatever beats it.
    /// Those of the `rivals` that come close to that are its alternatives.
    ///
    /// Gives `None` if there is none with a finite loss.
    pub(crate) fn new(
        mut candidates: Vec<Member>,
        mut rivals: Vec<Member>,
        floor: f64,
    ) -> Option<Self> {
        let is_finite = |own: &Member| {
            [own.loss, own.effective_loss, own.description_length].iter().all(|x| x.is_finite())
        };
        candidates.retain(is_finite);
        rivals.retain(is_finite);
        let best = candidates.iter().chain(&rivals).min_by(|a, b| by_length(a, b))?.clone();
        Some(Self::around(best, candidates, rivals, floor))
    }

    /// The same, with `best` for its chosen member.
    pub(crate) fn around(
        best: Member,
        mut candidates: Vec<Member>,
        mut rivals: Vec<Member>,
        floor: f64,
    ) -> Self {
        rivals.retain(|own| own.equation != best.equation && odds(own, &best) >= LEAST_ODDS);
        rivals.sort_by(by_length);
        rivals.truncate(MOST_ALTERNATIVES);
        candidates.retain(|own| {
            own.complexity > best.complexity
                || own.complexity < best.complexity && own.effective_loss > best.effective_loss
        });
        let size = best.complexity;
        candidates.push(best);
        candidates.sort_by(|a, b| {
            a.complexity.cmp(&b.complexity).then(a.effective_loss.total_cmp(&b.effective_loss))
        });

        let mut front = Self {
            members: Vec::new(),
            alternatives: rivals,
            floor,
            chosen: 0,
            rows: None,
            reason: None,
        };
        for mut member in candidates {
            if let Some(last) = front.members.last() {
                if member.effective_loss >= last.effective_loss {
                    continue;
                }
                let fall = front.excess(last).ln() - front.excess(&member).ln();
                member.score = fall / (member.complexity - last.complexity) as f64;
            }
            front.members.push(member);
        }
        front.chosen = front.members.partition_point(|own| own.complexity < size);
        front
    }

    /// The name of the column that its equations predict.
    pub fn target(&self) -> &str {
        self.chosen().equation.target()
    }

    /// The members, from the simplest to the most accurate.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The few equations that the rows cannot tell from the one with the shortest description, the
    /// likeliest first. They need not be members.
    pub fn alternatives(&self) -> &[Member] {
        &self.alternatives
    }

    /// The probability of an equation, given the rows, if either the one with the shortest
    /// description or one of its alternatives is right.
    pub fn weight(&self, member: &Member) -> f64 {
        let best = self.likeliest();
        odds(member, best)
            / (1.0 + self.alternatives.iter().map(|own| odds(own, best)).sum::<f64>())
    }

    /// Whether the chosen equation is a law. There is none if it was never [scored](Self::unscored),
    /// or comes from a model file before version 3.
    pub fn verdict(&self) -> Option<Verdict> {
        self.reason().map(Reason::verdict)
    }

    /// The grounds for that verdict.
    pub fn reason(&self) -> Option<&Reason> {
        let reason = self.reason.as_ref()?;
        let is_judged = self.chosen() == self.likeliest() || reason.verdict() == Verdict::None;
        Some(if is_judged { reason } else { &Reason::OtherPick })
    }

    /// Takes the grounds on which its likeliest member was judged alone. It is no law while its
    /// alternatives are together more than twice as probable, or a constant is among them.
    pub(crate) fn judge(&mut self, reason: Reason) {
        let is_constant = |own: &Member| own.equation.expr().inputs().is_empty();
        let is_contested =
            self.weight(self.likeliest()) < 1.0 / 3.0 || self.alternatives.iter().any(is_constant);
        self.reason = Some(match reason {
            Reason::Noise | Reason::Exact if is_contested => Reason::Rivals,
            reason => reason,
        });
    }

    /// The rows of the dataset that the equation with the shortest description sets aside.
    pub fn stray_rows(&self) -> &[usize] {
        self.rows.as_ref().map_or(&[], |rows| &rows.stray)
    }

    /// How many rows the dataset had. A model file of version 1 does not say.
    pub fn fitted_rows(&self) -> Option<usize> {
        self.rows.as_ref().map(|rows| rows.count)
    }

    /// The lowest and the highest fitted value of a column that one of its equations needs.
    pub fn fitted_range(&self, column: &str) -> Option<[f64; 2]> {
        self.rows.as_ref()?.ranges.get(column).copied()
    }

    fn likeliest(&self) -> &Member {
        self.pick(Pick::DescriptionLength).unwrap_or(self.chosen())
    }

    /// The loss that perfect predictions would have.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// The member that stands for the front. A search chooses by description length.
    pub fn chosen(&self) -> &Member {
        &self.members[self.chosen]
    }

    /// The member that a rule picks. [`choose`](Self::choose) makes it the chosen one.
    pub fn pick(&self, pick: Pick) -> Result<&Member, PickError> {
        Ok(&self.members[self.position(pick)?])
    }

    /// Gives the fitted constants of the chosen equation other values, from left to right.
    ///
    /// Its figures remain those of the old values, and its standard errors and verdict are dropped.
    pub fn set_constants(
        &mut self,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<(), SettingsError> {
        let (member, values) = (&mut self.members[self.chosen], Vec::from_iter(values));
        let constants = member.equation.parameters_mut();
        let count = constants.len();
        SettingsError::within("the number of values", values.len(), count..=count)?;
        if *constants != *values {
            constants.copy_from_slice(&values);
            member.constants = values.into_iter().map(Constant::bare).collect();
            (member.form, member.covariance, self.reason) = (None, None, None);
        }
        Ok(())
    }

    pub(crate) fn chosen_mut(&mut self) -> &mut Member {
        &mut self.members[self.chosen]
    }

    /// The members, and then the alternatives.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(&self.alternatives)
    }

    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.members.iter_mut().chain(&mut self.alternatives)
    }

    /// Chooses by another rule.
    pub fn choose(&mut self, pick: Pick) -> Result<(), PickError> {
        self.chosen = self.position(pick)?;
        Ok(())
    }

    fn position(&self, pick: Pick) -> Result<usize, PickError> {
        let lowest = self.excess(&self.members[self.members.len() - 1]);
        let demerit = |member: &Member| match pick {
            Pick::DescriptionLength => Some(member.description_length),
            Pick::Accuracy => Some(member.effective_loss),
            Pick::Score => Some(-member.score),
            Pick::HeldOut => member.held_out_loss,
            Pick::Best => (self.excess(member) <= 1.5 * lowest).then_some(-member.score),
            Pick::Within(share) => {
                member.relative_error.filter(|own| *own <= share).map(|_| member.complexity as f64)
            }
            Pick::AtMost(most) => (member.complexity <= most).then_some(member.effective_loss),
        };
        let demerits = self.members.iter().enumerate().filter_map(|(i, m)| Some((i, demerit(m)?)));
        let best = demerits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index);
        best.ok_or(match pick {
            Pick::AtMost(wanted) => {
                PickError::TooSimple { wanted, simplest: self.members[0].complexity }
            }
            Pick::Within(wanted) => {
                let closest =
                    self.members.iter().filter_map(|own| own.relative_error).reduce(f64::min);
                closest.map_or(PickError::UnknownErrors, |closest| PickError::TooClose {
                    wanted,
                    closest,
                })
            }
            _ => PickError::NotValidated,
        })
    }

    /// The loss above its floor, kept above 0 so that its logarithm is finite.
    fn excess(&self, member: &Member) -> f64 {
        (member.effective_loss - self.floor).clamp(f64::MIN_POSITIVE, f64::MAX)
    }
}

fn by_length(a: &Member, b: &Member) -> Ordering {
    a.description_length.total_cmp(&b.description_length)
}

fn odds(member: &Member, against: &Member) -> f64 {
    (against.description_length - member.description_length).exp()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::equation::Equation;

    /// From `(complexity, loss, description length)`.
    fn front(rows: &[(usize, f64, f64)], floor: f64) -> Front {
        let equation = Equation::parse("y", "x", &["x"]).unwrap();
        let member = |&(size, loss, length)| Member::new(equation.clone(), size, loss, length);
        Front::new(rows.iter().map(member).collect(), Vec::new(), floor).unwrap()
    }

    fn picked(front: &Front, pick: Pick) -> usize {
        front.pick(pick).unwrap().complexity
    }

    #[test]
    fn each_rule_picks_its_own_member() {
        let rows = [
            (1, 100.0, 9.0),
            (3, 1.0, 5.0),
            (5, 0.5, 1.0),
            (7, 0.14, 2.0),
            (8, 0.2, 4.0),
            (15, 0.1, 3.0),
        ];
        let front = front(&rows, 0.0);
        assert_eq!(front.members().len(), 5);
        assert!((front.members()[1].score - 100f64.ln() / 2.0).abs() < 1e-15);
        assert_eq!(front.chosen().complexity, 5);
        assert_eq!(picked(&front, Pick::Accuracy), 15);
        assert_eq!(picked(&front, Pick::Score), 3);
        assert_eq!(picked(&front, Pick::Best), 7);
        assert_eq!(picked(&front, Pick::AtMost(2)), 1);
        assert_eq!(
            front.pick(Pick::AtMost(0)),
            Err(PickError::TooSimple { wanted: 0, simplest: 1 })
        );
    }

    #[test]
    fn the_shortest_description_stays_though_a_simpler_member_fits_closer() {
        let front = front(&[(1, 9.0, 9.0), (3, 0.9, 5.0), (5, 1.0, 2.0), (7, 0.5, 3.0)], 0.0);
        assert_eq!(Vec::from_iter(front.members().iter().map(|own| own.complexity)), [1, 5, 7]);
        assert_eq!(front.chosen().complexity, 5);
    }

    #[test]
    fn weights_follow_the_odds() {
        let member = |(text, length)| {
            Member::new(Equation::parse("y", text, &["x"]).unwrap(), 3, 1.0, length)
        };
        let rivals = [("x^3", 20.0), ("x^2", 3f64.ln()), ("2*x", 0.0)].map(member);
        let front = Front::new(Vec::new(), rivals.into(), 0.0).unwrap();
        let weights = Vec::from_iter(front.all().map(|own| front.weight(own)));
        assert!(
            weights.len() == 2 && (weights[0] - 0.75).abs() + (weights[1] - 0.25).abs() < 1e-12
        );
    }

    #[test]
    fn a_negative_loss_is_scored_above_its_floor() {
        for shift in [0.0, 100.0] {
            let rows =
                [(1, -1.0), (3, -5.0), (9, -5.001)].map(|(size, loss)| (size, loss + shift, 0.0));
            let front = front(&rows, -6.0 + shift);
            assert!((front.members()[1].score - 5f64.ln() / 2.0).abs() < 1e-12);
            assert_eq!([picked(&front, Pick::Score), picked(&front, Pick::Best)], [3, 3]);
        }
    }
}
