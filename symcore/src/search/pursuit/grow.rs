//! Adds the terms that a formula's errors call for, several at a time and in several of its sums.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rustc_hash::FxHashSet;

use super::candidates::{Candidate, Site};
use super::dictionary::flat;
use super::enumeration::fingerprint;
use super::fit::Fit;
use super::terms::{outer_coefficients, parameters_in, price, sums, with_terms};
use crate::backend::BackendError;
use crate::block::Block;
use crate::expr::Expr;
use crate::linear::{Stepwise, times};
use crate::numbers::Rng;

pub(super) const MOST_CONSTANTS: usize = 22;
/// A step that leaves more than this share of the error is idle, and two in a row are the last.
const IDLE: f64 = 0.8;
/// A term may fall this many nats short of its price, since it may pay together with the next.
const CREDIT: f64 = 4.0;
/// The share of its price that a term must gain to stay.
const RENT: f64 = 0.5;

/// Where terms may be added.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Root,
    /// In the inner sums that have fitted constants.
    Inside,
    Anywhere,
}

/// A candidate in forward selection.
struct Open {
    site: usize,
    expr: Expr,
    price: f64,
    /// Its column, less what the fit has already.
    outside: Vec<Block>,
    /// The squared length of the whole column.
    length: f64,
}

impl Fit<'_> {
    /// Adds terms and prunes in turn, at most `steps` times.
    pub(super) fn grow(
        &mut self,
        scope: Scope,
        steps: usize,
        rng: &mut Rng,
    ) -> Result<(), BackendError> {
        let (pairs, mut idle) = (self.goal.pairs * self.dictionary.breadth, 0);
        for step in 0..steps {
            let (sites, before) = (self.sites(scope, rng), self.error);
            if self.is_done() || idle > 1 || sites.is_empty() {
                break;
            }
            // The first terms are the plainest, and need less of a search.
            let (problem, pairs) =
                (self.linearised().problem, pairs >> 2_usize.saturating_sub(step));
            let candidates = self.candidates(&sites, &problem, pairs, rng)?;
            self.extend(problem, candidates, (3 + step).min(6));
            self.descend(if scope == Scope::Root { 1 } else { 4 });
            self.prune(RENT, MOST_CONSTANTS);
            self.descend(if self.error < 1e-6 { 4 } else { 1 });
            idle = if self.error < IDLE * before || step < 2 { 0 } else { idle + 1 };
        }
        Ok(())
    }

    fn sites(&self, scope: Scope, rng: &mut Rng) -> Vec<Site> {
        let formula = &self.formula;
        let inner = sums(formula).into_iter().filter(|&site| site != formula.root());
        let (fitted, rigid): (Vec<_>, Vec<_>) =
            inner.partition(|&site| parameters_in(formula, site) > 0);
        let mut sites = Vec::new();
        if scope != Scope::Root {
            sites.extend(fitted.sample(rng, 2));
        }
        if scope == Scope::Anywhere {
            sites.extend(outer_coefficients(formula).choose(rng).filter(|_| rng.random_bool(0.6)));
            sites.extend(rigid.choose(rng));
        }
        if scope != Scope::Inside {
            sites.push(formula.root());
        }
        sites.into_iter().map(|place| Site { place, adjoint: self.adjoint(place) }).collect()
    }

    /// Adds up to `count` candidates by forward selection, each with a coefficient of 0.
    pub(super) fn extend(
        &mut self,
        mut problem: Stepwise,
        candidates: Vec<Candidate>,
        count: usize,
    ) {
        let mut seen = FxHashSet::default();
        let opened = |Candidate { site, expr }| {
            let values = self.dictionary.values(&expr);
            let mut outside = times(&site.adjoint, &values);
            let length = problem.dot(&outside, &outside);
            let print = fingerprint(flat(&values));
            (length.is_normal() && seen.insert((site.place, print))).then(|| {
                problem.project_out(&mut outside, 0);
                Open { site: site.place, price: price(&expr), expr, outside, length }
            })
        };
        let mut open = Vec::from_iter(candidates.into_iter().filter_map(opened));
        let mut chosen = Vec::new();
        while chosen.len() < count
            && let Some(place) = self.best_of(&open, &problem)
        {
            let (Open { site, expr, outside, .. }, from) =
                (open.swap_remove(place), problem.count());
            if problem.push(outside, 0.0) {
                open.iter_mut().for_each(|own| drop(problem.project_out(&mut own.outside, from)));
                chosen.push((site, Expr::parameter(0.0) * expr));
            }
        }
        self.formula = with_terms(&self.formula, chosen);
    }

    fn best_of(&self, open: &[Open], problem: &Stepwise) -> Option<usize> {
        let remaining = problem.remaining();
        let worth = |(place, own): (usize, &Open)| {
            let new = problem.dot(&own.outside, &own.outside);
            let fall = (problem.dot(&own.outside, problem.residual()).powi(2) / new).min(remaining);
            let worth = self.nats(fall, remaining - fall) - own.price;
            (new > 1e-18 * own.length && worth > -CREDIT).then_some((worth, place))
        };
        let best = open.iter().enumerate().filter_map(worth).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, place)| place)
    }
}
