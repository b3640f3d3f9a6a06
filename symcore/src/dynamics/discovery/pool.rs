//! The best systems so far, one for each choice of terms.

use super::shapes::{Cost, Shapes};
use super::terms::identity;
use crate::dynamics::shooting::Fit;
use crate::dynamics::variables::Variables;

/// Beyond this many, those that are neither likely nor the closest of their size are forgotten.
const MOST_KEPT: usize = 200;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub fit: Fit,
    pub cost: Cost,
    pub(super) identity: Vec<u64>,
    pub(super) is_tidy: bool,
    pub(super) is_expanded: bool,
}

impl Candidate {
    pub(super) fn new(shapes: &Shapes, fit: Fit) -> Option<Self> {
        let (cost, identity) =
            (shapes.cost(&fit.field.rates)?, fit.field.rates.iter().map(identity));
        Some(Self { cost, identity: identity.collect(), fit, is_tidy: false, is_expanded: false })
    }

    /// A system that was given, and so costs nothing.
    pub(crate) fn given(fit: Fit, variables: &Variables) -> Self {
        let sizes = variables.governed().map(|state| fit.field.rates[state].nodes().len());
        let cost = Cost { sizes: sizes.collect(), ..Cost::default() };
        Self { fit, cost, identity: Vec::new(), is_tidy: true, is_expanded: true }
    }

    /// The description length.
    pub(crate) fn length(&self) -> f64 {
        self.fit.nats() + self.cost.nats
    }
}

/// The shortest description comes first.
#[derive(Default)]
pub(super) struct Pool(pub Vec<Candidate>);

impl Pool {
    pub(super) fn lead(&self) -> f64 {
        self.0.first().map_or(f64::INFINITY, Candidate::length)
    }

    pub(super) fn admit(&mut self, mut candidate: Candidate) {
        if let Some(place) = self.0.iter().position(|own| own.identity == candidate.identity) {
            let known = &mut self.0[place];
            // A slightly better fit of the same terms has nothing new to show.
            if known.length() - candidate.length() < 3.0 {
                known.is_expanded |= candidate.is_expanded;
                candidate.is_expanded = known.is_expanded;
            }
            if known.length() <= candidate.length() {
                return;
            }
            self.0.remove(place);
        }
        let place = self.0.partition_point(|own| own.length() <= candidate.length());
        self.0.insert(place, candidate);
        let idle = || (0..self.0.len()).rev().find(|&place| !self.is_on_front(&self.0[place]));
        if let Some(place) = (self.0.len() > MOST_KEPT).then(idle).flatten() {
            self.0.remove(place);
        }
    }

    /// Whether no simpler system has a shorter description.
    fn is_on_front(&self, candidate: &Candidate) -> bool {
        let beats = |own: &Candidate| {
            own.cost.complexity() <= candidate.cost.complexity()
                && own.length() < candidate.length()
        };
        !self.0.iter().any(beats)
    }

    /// The likeliest few that `is_sound` accepts, and some of those that are simpler, down to the
    /// simplest.
    pub(super) fn finalists(
        &self,
        [likeliest, simpler]: [usize; 2],
        is_sound: impl Fn(&Candidate) -> bool,
    ) -> Vec<Candidate> {
        let allowed = || self.0.iter().filter(|own| !own.cost.is_breach);
        let mut all =
            Vec::from_iter(allowed().filter(|own| is_sound(own)).take(likeliest).cloned());
        let least = all.iter().map(|own| own.cost.complexity()).min().unwrap_or(0);
        let front = allowed().filter(|own| own.cost.complexity() < least && self.is_on_front(own));
        let front = Vec::from_iter(front);
        let spread = front.iter().rev().step_by(front.len().div_ceil(simpler).max(1));
        all.extend(spread.filter(|own| is_sound(own)).map(|own| (*own).clone()));
        all
    }
}
