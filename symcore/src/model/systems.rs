//! Equations that were fitted together, and so are picked together.

use crate::front::{Front, Member, Pick, PickError, Reason};
use crate::statistics::mean;

/// Candidates that each have an equation for every front, the likeliest first.
///
/// The description length and the effective loss of each equation are those of its whole system.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Systems {
    pub all: Vec<Vec<Member>>,
    /// For each front, that of the likeliest system.
    pub reasons: Vec<Option<Reason>>,
}

impl Systems {
    /// Those of which every front has an equation, if the fronts were fitted together. A model file
    /// of version 2 shows that only by their equal description lengths.
    pub(super) fn among(fronts: &[Front]) -> Option<Self> {
        let system = |first: &Member| {
            let is_same = |own: &&Member| own.description_length == first.description_length;
            fronts
                .iter()
                .map(|front| front.all().find(is_same).cloned())
                .collect::<Option<Vec<_>>>()
        };
        let are_rates = fronts.len() > 1 && fronts.iter().all(|own| own.target().contains("/d"));
        system(fronts.first().filter(|_| are_rates)?.chosen())?;
        let mut all = Vec::from_iter(fronts[0].all().filter_map(system));
        all.sort_by(|a, b| a[0].description_length.total_cmp(&b[0].description_length));
        all.dedup();
        Some(Self { all, reasons: vec![None; fronts.len()] })
    }

    /// The place of the system that a rule picks, as it would from a front.
    pub(crate) fn picked(&self, pick: Pick) -> Result<usize, PickError> {
        let whole = |system: &Vec<Member>| {
            let each =
                |of: fn(&Member) -> Option<f64>| Vec::from_iter(system.iter().filter_map(of));
            let (errors, losses) = (each(|own| own.relative_error), each(|own| own.held_out_loss));
            Member {
                complexity: system.iter().map(|own| own.complexity).sum(),
                relative_error: errors.into_iter().reduce(f64::max),
                // The geometric mean does not depend on the units of the states.
                held_out_loss: (!losses.is_empty())
                    .then(|| mean(losses.iter().map(|own| own.ln())).exp()),
                ..system[0].clone()
            }
        };
        let wholes = Vec::from_iter(self.all.iter().map(whole));
        let Some(front) = Front::new(wholes.clone(), Vec::new(), 0.0) else { return Ok(0) };
        let length = front.pick(pick)?.description_length;
        Ok(wholes.iter().position(|own| own.description_length == length).unwrap_or(0))
    }

    /// The front in this place, whose chosen member is that of one system.
    pub(crate) fn front(&self, place: usize, chosen: usize) -> Option<Front> {
        let members = self.all.iter().map(|system| system.get(place).cloned());
        let members: Vec<Member> = members.collect::<Option<_>>()?;
        let mut front = Front::around(members.get(chosen)?.clone(), members.clone(), members, 0.0);
        let reason = self.reasons.get(place)?.clone();
        reason
            .into_iter()
            .for_each(|own| front.judge(if chosen == 0 { own } else { Reason::OtherPick }));
        Some(front)
    }
}
