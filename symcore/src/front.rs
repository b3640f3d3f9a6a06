//! The trade-off between size and accuracy, and the choice of one equation from it.

use serde::{Deserialize, Serialize};

use crate::equation::Equation;

/// An equation of a [`Front`], with its figures.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// The equation, with the loss's link around it if there is one.
    pub equation: Equation,
    /// The sum of the costs of its nodes, the link aside.
    pub complexity: usize,
    /// Its weighted mean loss on all rows.
    pub loss: f64,
    /// By how much the logarithm of the loss above its floor falls from the member before, for each
    /// unit of complexity. It is 0 for the first member.
    pub score: f64,
    /// The nats needed to state the equation, its constants and its errors, up to a constant that
    /// is the same for the whole front.
    pub description_length: f64,
    /// Its loss on rows that the search did not see, after [`validate`](crate::Model::validate).
    pub held_out_loss: Option<f64>,
    /// Its loss against a teacher, if it was found from one and then fitted to the real targets.
    pub teacher_loss: Option<f64>,
    /// Its fitted constants: those that a template names, and then the others from left to right.
    pub constants: Vec<Constant>,
}

/// A fitted constant of a [`Member`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Constant {
    /// What a [`Template`](crate::Template) calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its value.
    pub value: f64,
    /// Its standard error, if the form of the equation is right. It has none if it is at a bound,
    /// or if the rows cannot tell it from other constants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// Its [`Unit`](crate::Unit), if the data has units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

impl Member {
    pub(crate) fn new(equation: Equation, complexity: usize, loss: f64, length: f64) -> Self {
        Self {
            equation,
            complexity,
            loss,
            score: 0.0,
            description_length: length,
            held_out_loss: None,
            teacher_loss: None,
            constants: Vec::new(),
        }
    }
}

/// A rule for choosing one member of a [`Front`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    /// The shortest description of the data: a term stays only if it explains more than noise
    /// would.
    #[default]
    DescriptionLength,
    /// The lowest loss.
    Accuracy,
    /// The highest score.
    Score,
    /// PySR's rule: the highest score among those whose loss, above its floor, is within 1.5 times
    /// the lowest.
    Best,
    /// The lowest loss on held-out rows.
    HeldOut,
    /// The lowest loss at this complexity or less.
    AtMost(usize),
}

/// Why a [`Pick`] has no member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PickError {
    /// No member is simple enough for [`Pick::AtMost`].
    #[error("no equation has complexity {wanted} or less: the simplest has {simplest}")]
    TooSimple {
        /// The complexity that was asked for.
        wanted: usize,
        /// The lowest complexity on the front.
        simplest: usize,
    },
    /// [`Pick::HeldOut`] was asked of a front that has not been validated.
    #[error("no rows were held out, so there is no held-out loss to pick by")]
    NotValidated,
}

/// For one target, the best equation at each complexity, and the one of them that is chosen.
///
/// It is never empty. Complexity rises along it, and loss strictly falls.
#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    members: Vec<Member>,
    floor: f64,
    chosen: usize,
}

impl Front {
    /// Keeps the candidates that no other beats, or gives `None` if none has a finite loss.
    pub(crate) fn new(mut candidates: Vec<Member>, floor: f64) -> Option<Self> {
        candidates
            .retain(|member| member.loss.is_finite() && member.description_length.is_finite());
        candidates.sort_by(|a, b| a.complexity.cmp(&b.complexity).then(a.loss.total_cmp(&b.loss)));
        let mut front = Self { members: Vec::new(), floor, chosen: 0 };
        for mut member in candidates {
            if let Some(last) = front.members.last() {
                if member.loss >= last.loss {
                    continue;
                }
                let fall = front.excess(last).ln() - front.excess(&member).ln();
                member.score = fall / (member.complexity - last.complexity) as f64;
            }
            front.members.push(member);
        }
        (!front.members.is_empty() && front.choose(Pick::default()).is_ok()).then_some(front)
    }

    /// The name of the column that its equations predict.
    pub fn target(&self) -> &str {
        self.chosen().equation.target()
    }

    /// The members, from the simplest to the most accurate.
    pub fn members(&self) -> &[Member] {
        &self.members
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
    /// Its figures remain those of the old values, and its standard errors are dropped.
    pub fn set_constants(&mut self, values: impl IntoIterator<Item = f64>) {
        let member = &mut self.members[self.chosen];
        let before = member.equation.clone();
        member.equation.parameters_mut().iter_mut().zip(values).for_each(|(own, new)| *own = new);
        if member.equation != before {
            let constant = |&value| Constant { name: None, value, error: None, unit: None };
            member.constants = member.equation.expr().parameters().iter().map(constant).collect();
        }
    }

    pub(crate) fn members_mut(&mut self) -> &mut [Member] {
        &mut self.members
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
            Pick::Accuracy => Some(member.loss),
            Pick::Score => Some(-member.score),
            Pick::HeldOut => member.held_out_loss,
            Pick::Best => (self.excess(member) <= 1.5 * lowest).then_some(-member.score),
            Pick::AtMost(most) => (member.complexity <= most).then_some(member.loss),
        };
        let demerits = self.members.iter().enumerate().filter_map(|(i, m)| Some((i, demerit(m)?)));
        let best = demerits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index);
        best.ok_or(match pick {
            Pick::AtMost(wanted) => {
                PickError::TooSimple { wanted, simplest: self.members[0].complexity }
            }
            _ => PickError::NotValidated,
        })
    }

    /// The loss above its floor, kept above 0 so that its logarithm is finite.
    fn excess(&self, member: &Member) -> f64 {
        (member.loss - self.floor).clamp(f64::MIN_POSITIVE, f64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `(complexity, loss, description length)`.
    fn front(rows: &[(usize, f64, f64)], floor: f64) -> Front {
        let equation = Equation::parse("y", "x", &["x"]).unwrap();
        let member = |&(size, loss, length)| Member::new(equation.clone(), size, loss, length);
        Front::new(rows.iter().map(member).collect(), floor).unwrap()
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
            (8, 0.2, 0.0),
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
