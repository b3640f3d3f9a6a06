//! The terms that are worth a place in forward selection.
//!
//! A term `c·g` at a site changes the formula by `c·g` times the site's adjoint. The back end
//! screens products of two factors as `g`: a cheap term or one of the formula's own, and any other.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::dictionary::{Term, flat};
use super::fit::Fit;
use super::terms::{plain_terms, price};
use crate::backend::{BackendError, Columns, Query, screen_checked};
use crate::block::Block;
use crate::expr::Expr;
use crate::linear::{Stepwise, blocks, times};
use crate::numbers::Rng;
use crate::operator::Arity;

/// The random probes, beside the residual. They give a gain to within about half of it.
const PROBES: usize = 7;
/// The terms that are tried at every site without screening, at least.
const SIMPLEST: usize = 30;
/// The hits that are wanted for each site and list of first factors, and the most in such a list.
const HITS: usize = 256;
/// The products that screening passes on.
const SHORTLIST: usize = 80;

pub(super) struct Site {
    pub place: usize,
    pub adjoint: Vec<Block>,
}

pub(super) struct Candidate<'a> {
    pub site: &'a Site,
    pub expr: Expr,
}

impl Fit<'_> {
    /// About `pairs` products are screened for each cost of their first factor.
    pub(super) fn candidates<'a>(
        &self,
        sites: &'a [Site],
        problem: &Stepwise,
        pairs: usize,
        rng: &mut Rng,
    ) -> Result<Vec<Candidate<'a>>, BackendError> {
        let (dictionary, mut own) = (self.dictionary, self.own_terms(rng));
        let simplest = dictionary.terms.iter().take(SIMPLEST.max(dictionary.up_to(2).len()));
        let unscreened =
            simplest.map(|term| term.expr.clone()).chain(self.summed_series(&own, rng));
        let everywhere =
            |expr: Expr| sites.iter().map(move |site| Candidate { site, expr: expr.clone() });
        let mut candidates = Vec::from_iter(unscreened.flat_map(everywhere));

        // A product of many powers is beyond any enumeration, but the errors' sizes show it.
        for site in sites {
            let expr = dictionary.power_law(&Self::wanted(problem, &site.adjoint), rng);
            own.push(Term::new(0.5 * price(&expr), expr));
        }
        let pairs = pairs / sites.len().min(2);
        let levels = dictionary.terms.chunk_by(|a, b| a.cost == b.cost);
        let levels = levels.take_while(|level| level.len() <= pairs.isqrt().min(HITS));
        let firsts = Vec::from_iter(levels.chain([&own[..]]));
        candidates.extend(self.screened(sites, &firsts, &Probes::new(problem, rng), pairs)?);
        Ok(candidates)
    }

    /// Laws repeat their parts, so the formula's own are factors of further terms.
    fn own_terms(&self, rng: &mut Rng) -> Vec<Term> {
        let plain = plain_terms(&self.formula).into_iter().map(|own| own.bare);
        let plain = plain.filter(|own| (3..24).contains(&own.nodes().len()));
        // The 1 in the place of its coefficient is free.
        plain.map(|expr| Term::new(price(&expr) - price(&Expr::integer(1)), expr)).sample(rng, 16)
    }

    /// A series `a + a·u + a·u²` stands in for `a·f(u)`, and the ratio of two terms shows `u`.
    fn summed_series(&self, own: &[Term], rng: &mut Rng) -> Vec<Expr> {
        let (algebra, mut found) = (self.dictionary.algebra(), Vec::new());
        for [a, b] in (0..4).map_while(|_| own.sample_array(rng)) {
            let [a, b] = if a.price < b.price { [a.expr, b.expr] } else { [b.expr, a.expr] };
            let ratio = algebra.merged(&(b / a.clone()));
            let functions = algebra.grammar.operators().filter(|op| op.arity() == Arity::Unary);
            let calls = functions.filter_map(|op| Expr::apply(op, ratio.clone()));
            found.extend(calls.map(|call| a.clone() * call));
        }
        found
    }

    /// The longer a list of `firsts`, the fewer and cheaper are the second factors that it meets.
    fn screened<'a>(
        &self,
        sites: &'a [Site],
        firsts: &[&[Term]],
        probes: &Probes,
        pairs: usize,
    ) -> Result<Vec<Candidate<'a>>, BackendError> {
        let (dictionary, terms) = (self.dictionary, &self.dictionary.terms);
        let directions = Vec::from_iter(firsts.iter().map(|list| {
            let mut directions = Columns::new(dictionary.rows());
            for values in list.iter().map(|first| dictionary.values(&first.expr)) {
                sites.iter().for_each(|site| directions.push(flat(&times(&site.adjoint, &values))));
            }
            directions
        }));
        let queries = Vec::from_iter(firsts.iter().zip(&directions).map(|(list, directions)| {
            let count = (pairs / list.len()).clamp(1, terms.len());
            let run = (count * list.len() / HITS).clamp(1, count);
            Query { directions, probes: &probes.columns, columns: count - count % run, run }
        }));
        let hits = screen_checked(&*dictionary.screener, &queries)?;

        let mut found = Vec::new();
        for ((list, query), hits) in firsts.iter().zip(&queries).zip(&hits) {
            let asked = list.iter().flat_map(|first| sites.iter().map(move |site| (first, site)));
            for ((first, site), hits) in asked.zip(hits.chunks(query.runs())) {
                found.extend(hits.iter().map(|hit| {
                    let (second, share) =
                        (&terms[hit.column], f64::from(hit.score) * probes.to_share);
                    (self.nats(share, 1.0) - first.price - second.price, site, [first, second])
                }));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let product = |(_, site, factors): (f64, &'a Site, [&Term; 2])| {
            let factors = factors.into_iter().filter(|own| own.expr != terms[0].expr);
            Some(Candidate {
                site,
                expr: factors.map(|own| own.expr.clone()).reduce(|a, b| a * b)?,
            })
        };
        Ok(found.into_iter().filter_map(product).take(SHORTLIST).collect())
    }
}

/// The residual, and random columns that are orthogonal to the fit.
///
/// Projecting every candidate off the fit would cost a product for each of its columns, and would
/// cancel more digits than f32 has.
struct Probes {
    columns: Columns,
    /// Turns a score into the share of the sum of squares that the term would remove.
    to_share: f64,
}

impl Probes {
    fn new(problem: &Stepwise, rng: &mut Rng) -> Self {
        let rows = flat(problem.residual()).len();
        let mut columns = Columns::new(rows);
        columns.push(flat(problem.residual()));
        for _ in 0..PROBES {
            let mut probe = blocks((0..rows).map(|_| if rng.random() { 1.0 } else { -1.0 }));
            problem.project_out(&mut probe, 0);
            columns.push(flat(&probe));
        }
        let squares = |values: &[f32]| values.iter().map(|own| f64::from(own * own)).sum::<f64>();
        let (residual, others) = columns.values().split_at(rows);
        let freedom = rows.saturating_sub(problem.count()) as f64;
        Self { to_share: squares(others) / freedom / squares(residual), columns }
    }
}
