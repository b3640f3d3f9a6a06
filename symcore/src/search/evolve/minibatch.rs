//! The few rows that the islands work on for a while.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::data::Sample;
use crate::expr::Expr;
use crate::numbers::Rng;
use crate::search::problem::{Group, few_places, few_rows};
use crate::search::propose::{Bank, Logarithm, Space};
use crate::search::score::{Rows, Scorer};

/// The groups that islands fit a candidate to, each by itself.
const GROUPS: usize = 4;

/// How an island weighs its errors.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Residuals {
    /// As the user asked.
    Plain,
    /// Relative to the target, which shows the form of a law that spans decades, or to a noise that
    /// grows with it.
    Relative,
}

/// All that is needed to make a minibatch again.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Draw {
    rows: usize,
    /// Errors in targets below this are not magnified.
    small: f64,
    /// Inputs that are known to matter.
    favoured: Vec<usize>,
    /// The formula whose noise weighs the rows.
    leader: Option<Expr>,
    seed: u64,
}

impl Draw {
    pub(crate) fn new(
        rows: usize,
        small: f64,
        favoured: Vec<usize>,
        leader: Option<Expr>,
        rng: &mut Rng,
    ) -> Self {
        Self { rows, small, favoured, leader, seed: rng.random() }
    }
}

pub(crate) struct Minibatch {
    plain: Rows,
    relative: Rows,
    /// Where the rows are in groups, those above are of one group, and these of a few more.
    others: Vec<[Rows; 2]>,
    pub bank: Bank,
    /// For each input that varies and is never 0.
    pub logarithms: Vec<Logarithm>,
}

impl Minibatch {
    /// `whole` scores the hall of fame. It is `own` too, unless that is in dimensionless groups.
    pub(crate) fn new(own: &Scorer, whole: &Scorer, draw: &Draw) -> Self {
        let (problem, &Draw { rows, small, ref favoured, ref leader, seed }) = (&own.problem, draw);
        let rng = &mut Rng::seed_from_u64(seed);
        let both_ways = |sample: &Sample| {
            let relative =
                if problem.is_weighted { sample.clone() } else { problem.relative(sample, small) };
            [sample.clone(), relative]
        };
        let mut groups = Vec::new();
        if problem.grouping.is_some() {
            groups.extend(own.check.groups.sample(rng, GROUPS).map(Group::alone));
            groups.sort_by_key(Sample::rows);
        }
        let source = groups.pop().unwrap_or_else(|| problem.check.clone());
        let places = few_places(&source, rows, rng);
        let sample = source.select(&places);
        let [mut plain, mut relative] = both_ways(&sample);
        let other =
            |group| both_ways(&few_rows(group, rows, rng)).map(|own| Rows::new(problem, own));
        let others = groups.iter().map(other).collect();

        if let Some(leader) = leader.as_ref().filter(|_| problem.grouping.is_none())
            && let Some(learned) = whole.check.weighed(leader).and_then(|rows| rows.learned)
        {
            let in_whole = |place: usize| {
                if std::ptr::eq(own, whole) { place } else { problem.check.origin(place) }
            };
            let times = |sample: &Sample, factor: &dyn Fn(usize) -> f64| {
                let rows = sample.weights().iter().zip(&places);
                sample.with_weights(
                    rows.map(|(weight, &(place, _))| weight * factor(in_whole(place))),
                )
            };
            let trust = |row: usize| learned.trust[row];
            plain = times(&plain, &trust);
            // While the errors have structure, their sizes say more of the leader than of the noise.
            relative = if learned.noise.scale > 0.0 && whole.check.leaves_only_noise(leader) {
                times(&sample, &|row| trust(row) / learned.variances[row])
            } else {
                times(&relative, &trust)
            };
        }
        let space = Space::new(problem, &problem.grammar, &sample);
        Self {
            logarithms: problem.usable.iter().filter_map(|&input| space.logarithm(input)).collect(),
            bank: Bank::new(&space, favoured, rng),
            relative: Rows::new(problem, relative),
            plain: Rows::new(problem, plain),
            others,
        }
    }

    /// The rows of further groups.
    pub(crate) fn others(&self, residuals: Residuals) -> impl Iterator<Item = &Rows> {
        self.others.iter().map(move |both| &both[usize::from(residuals == Residuals::Relative)])
    }

    pub(crate) fn rows(&self, residuals: Residuals) -> &Rows {
        match residuals {
            Residuals::Plain => &self.plain,
            Residuals::Relative => &self.relative,
        }
    }
}
