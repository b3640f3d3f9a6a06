//! What a rate costs before any row is seen, and how it is spelled: as for a table of its values.

use rand::SeedableRng;

use super::terms::{identity, terms};
use crate::data::Dataset;
use crate::error::Error;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::search::driver::Search;
use crate::search::problem::Problem;
use crate::search::score::Scorer;

/// The way to a good system may lead through one that breaks a constraint, but must not end there.
const NATS_FOR_BREACH: f64 = 200.0;
/// A repeated term saves this share of what it costs beyond saying which one it is. Brackets may
/// have saved the rest already.
const SHARED_DISCOUNT: f64 = 0.5;
const NATS_FOR_REPEAT: f64 = 3.0;
/// Trying other brackets takes long for a rate of more nodes.
const MOST_REBRACKETED: usize = 45;

pub(super) struct Shapes<'a> {
    /// One for each governed state.
    scorers: Vec<Scorer<'a>>,
    /// The first of those.
    first: usize,
    /// Whether rates stay plain sums.
    is_plain: bool,
}

/// That of a system's rates.
#[derive(Clone, Default)]
pub(crate) struct Cost {
    pub nats: f64,
    /// The complexity of each governed state's rate.
    pub sizes: Vec<usize>,
    pub is_breach: bool,
}

impl Cost {
    pub(crate) fn complexity(&self) -> usize {
        self.sizes.iter().sum()
    }
}

impl<'a> Shapes<'a> {
    /// `slopes` has a dataset for each governed state, from the `first` on.
    pub(super) fn new(
        search: &Search,
        grammar: &Grammar,
        (slopes, first): (&'a [Dataset], usize),
        is_plain: bool,
    ) -> Result<Self, Error> {
        let scorer = |data: &'a Dataset| {
            search.check(data)?;
            let (target, rng) = (&data.targets().names()[0], &mut Rng::seed_from_u64(0));
            let problem = Problem::new(data, target, grammar, (&search.loss, false), None, rng)?;
            Ok(Scorer::new(problem.constrained(&search.settings.prior, rng)?))
        };
        Ok(Self {
            scorers: slopes.iter().map(scorer).collect::<Result<_, Error>>()?,
            first,
            is_plain,
        })
    }

    /// With every constant that can change its shape.
    pub(super) fn loosened(&self, rate: &Expr) -> Option<Expr> {
        self.scorers[0].problem.algebra().loosened(rate)
    }

    /// `None` if the grammar does not admit one of the rates. There is one for every state.
    pub(super) fn cost(&self, rates: &[Expr]) -> Option<Cost> {
        let mut total = Cost::default();
        for (scorer, rate) in self.scorers.iter().zip(&rates[self.first..]) {
            let is_still = *rate == Expr::integer(0);
            let complexity = scorer.problem.complexity(rate);
            let is_breach = complexity.is_none() || !scorer.problem.meets_constraints(rate);
            let complexity = complexity.or(is_still.then_some(1))?;
            total.nats += scorer.prior(rate, complexity).0 + NATS_FOR_BREACH * f64::from(is_breach);
            total.sizes.push(complexity);
            total.is_breach |= is_breach;
        }
        total.nats -= self.saved_by_sharing(&rates[self.first..]);
        total.nats.is_finite().then_some(total)
    }

    /// What leaves one state often enters another, so a term costs less if an earlier rate has it.
    fn saved_by_sharing(&self, rates: &[Expr]) -> f64 {
        let (mut earlier, mut saved) = (Vec::new(), 0.0);
        for own in rates.iter().filter(|_| rates.len() > 1).map(terms) {
            let repeated = own.iter().filter(|term| earlier.contains(&identity(term)));
            let costs = repeated.filter_map(|term| self.cost_of_term(term));
            saved +=
                costs.map(|nats| SHARED_DISCOUNT * (nats - NATS_FOR_REPEAT).max(0.0)).sum::<f64>();
            earlier.extend(own.iter().map(identity));
        }
        saved
    }

    /// That of a term with a coefficient, if the grammar and the units admit it.
    pub(super) fn cost_of_term(&self, term: &Expr) -> Option<f64> {
        let scorer @ Scorer { problem, .. } = &self.scorers[0];
        let term = problem.algebra().merged(&(Expr::parameter(1.5) * term.clone()))?;
        let balance = problem.constraints.balance.as_ref();
        let has_units = balance.is_none_or(|balance| balance.constants(&term).is_some());
        Some(scorer.prior(&term, problem.complexity(&term).filter(|_| has_units)?).0)
    }

    /// As briefly as the grammar admits.
    pub(super) fn spelled(&self, rate: &Expr) -> Option<Expr> {
        let algebra = self.scorers[0].problem.algebra();
        let patience = if rate.nodes().len() > MOST_REBRACKETED { 1 } else { 2 };
        if self.is_plain { algebra.merged(rate) } else { algebra.shortest(rate, patience) }
    }
}
