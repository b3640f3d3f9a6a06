//! What a rate costs before any row is seen, and how it is spelled: as for a table of its values.

use rand::SeedableRng;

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
            let problem = Problem::new(data, target, grammar, &search.loss, None, rng)?;
            Ok(Scorer::new(problem.constrained(&search.settings.prior, rng)?, false))
        };
        Ok(Self {
            scorers: slopes.iter().map(scorer).collect::<Result<_, Error>>()?,
            first,
            is_plain,
        })
    }

    pub(super) fn problem(&self, state: usize) -> &Problem<'a> {
        &self.scorers[state - self.first].problem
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
        total.nats.is_finite().then_some(total)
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
        if self.is_plain { algebra.merged(rate) } else { algebra.shortest(rate, 2) }
    }
}
