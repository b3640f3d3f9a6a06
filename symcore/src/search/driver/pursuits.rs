//! When a run pursues, and which process does.

use rand::SeedableRng;
use rand::seq::index;
use rayon::prelude::*;

use super::search::Search;
use crate::block::BLOCK;
use crate::cancel::Cancel;
use crate::error::Error;
use crate::expr::Expr;
use crate::loss::Link;
use crate::numbers::Rng;
use crate::operator::Binary;
use crate::search::problem::Problem;
use crate::search::pursuit::Dictionary;

/// Most laws have been found by this round, and are spared the dictionary.
const FIRST_ROUND: usize = 4;
/// In each round, there is a pursuit for this many islands. That takes about as long as they do.
const ISLANDS_PER_PURSUIT: usize = 4;
const ROWS: std::ops::RangeInclusive<usize> = 2 * BLOCK..=3 * BLOCK;
/// With more, the dictionary would not reach beyond products of two inputs.
const MOST_INPUTS: usize = 20;
/// Each target's dictionary takes about 15 MB.
const MOST_TARGETS: usize = 8;
/// The nodes of a short result.
const LEAST_ROOM: usize = 20;

/// A run's pursuits. They follow from the seed, the round and the hall, so no checkpoint holds them.
#[derive(Default)]
pub(super) struct Pursuits {
    dictionary: Option<Dictionary>,
}

/// What the pursuits of one round start from.
pub(super) struct Round<'a> {
    pub number: usize,
    /// The islands that this process holds, if pursuits are due.
    pub islands: Vec<usize>,
    pub parents: Vec<&'a Expr>,
}

impl Pursuits {
    /// Once only noise is left they are rare. A fast wave looks like noise, so they do not end.
    pub(super) fn are_due(
        problem: &Problem,
        round: usize,
        leaves_noise: impl FnOnce() -> bool,
    ) -> bool {
        round >= FIRST_ROUND
            && Self::suits(problem)
            && (round.is_multiple_of(FIRST_ROUND) || !leaves_noise())
    }

    /// A teacher has no exact law, and a template or groups would lose their form.
    fn suits(problem: &Problem) -> bool {
        let grammar = &problem.grammar;
        problem.form.is_none()
            && problem.grouping.is_none()
            && problem.independent_rows.is_none()
            && problem.loss().link() == Link::Identity
            && problem.check.rows() >= *ROWS.start()
            && problem.usable.len() <= MOST_INPUTS
            && problem.data.targets().names().len() <= MOST_TARGETS
            && grammar.allows(Binary::Add)
            && grammar.allows(Binary::Mul)
            && grammar.admits_size(grammar.typical_size(LEAST_ROOM))
    }

    /// What this process finds in a round, each with the island that it pursued for.
    pub(super) fn take(
        &mut self,
        (search, problem): (&Search, &Problem),
        round: Round,
        cancel: &Cancel,
    ) -> Result<Vec<(usize, Expr)>, Error> {
        if round.islands.is_empty() || cancel.is_cancelled() {
            return Ok(Vec::new());
        }
        let since = round.number - FIRST_ROUND;
        let stream = |number: usize| {
            Rng::seed_from_u64(search.settings.seed.rotate_left(32) ^ !(number as u64))
        };
        let dictionary = match &mut self.dictionary {
            Some(dictionary) => &*dictionary,
            none => none.insert(Self::dictionary(search, problem, &mut stream(0))?),
        };
        let places =
            round.islands.iter().map(|own| (*own, since * search.recipe().islands() + own));
        let due = places.filter(|(_, place)| place % ISLANDS_PER_PURSUIT == 0);
        let pursued = Vec::from_iter(due).into_par_iter().map(|(island, place)| {
            let turn = place / ISLANDS_PER_PURSUIT;
            let (start, rng) = ((turn, &round.parents[..]), &mut stream(1 + turn));
            Ok(dictionary
                .pursue(start, problem.algebra(), cancel, rng)?
                .map(|found| (island, found)))
        });
        pursued.filter_map(Result::transpose).collect()
    }

    fn dictionary(search: &Search, problem: &Problem, rng: &mut Rng) -> Result<Dictionary, Error> {
        let rows = problem.check.rows().min(*ROWS.end()) / BLOCK * BLOCK;
        let places = index::sample(rng, problem.check.rows(), rows);
        let sample = problem.check.select(&Vec::from_iter(places.iter().map(|row| (row, 1.0))));
        Ok(Dictionary::new(sample, &problem.usable, problem.algebra(), &*search.backend)?)
    }
}
