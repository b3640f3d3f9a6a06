//! Finds a wave whose phase is a sum, and which turns too fast for any approximation to follow.
//!
//! `sin(a ± b + φ)` has a quarter of its square or more in `cos(a)·sin(b)` or `cos(a)·cos(b)`. So one
//! matrix product tries every pair of phases: enumerated ones, and multiples of monomials.

use std::f64::consts::{FRAC_PI_2, PI};

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::candidates::{Candidate, Site};
use super::dictionary::{flat, tabulated, values};
use super::enumeration::{Item, Kind};
use super::fit::Fit;
use super::terms::{parameters_in, sums};
use crate::backend::{Backend, BackendError, Columns, Query, Screener, screen_checked};
use crate::data::Sample;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::operator::{Op, Unary};
use crate::statistics::{deviation, median};

const WAVES: [Unary; 2] = [Unary::Sin, Unary::Cos];
/// The enumerated phases of one core, and its pairs for each list of partners.
const PHASES: usize = 3000;
const PAIRS: usize = 600_000;
/// A phase must vary by this many radians. Multiples go up in such steps, this many times.
const STEP: f64 = 0.8;
const MULTIPLES: u32 = 200;
/// The pairs that go on to forward selection.
const FINALISTS: usize = 12;

pub(super) struct Waves {
    /// 0, and then the enumerated phases, each twice.
    phases: Vec<Expr>,
    /// Holds the sine and the cosine of each.
    screener: Box<dyn Screener>,
    /// The phases that are paired with those, in lists with their cosines.
    partners: Vec<(Vec<Expr>, Columns)>,
    /// One of the two functions that the grammar has.
    function: Unary,
}

impl Waves {
    pub(super) fn new(
        items: &[Item],
        sample: &Sample,
        grammar: &Grammar,
        backend: &dyn Backend,
        breadth: usize,
    ) -> Result<Option<Self>, BackendError> {
        let Some(function) = WAVES.into_iter().find(|own| grammar.allows(*own)) else {
            return Ok(None);
        };
        let count = PHASES * breadth.isqrt();
        let phases = items.iter().filter(|item| is_phase(item, sample)).map(|own| own.expr.clone());
        let phases = Vec::from_iter([Expr::integer(0)].into_iter().chain(phases.take(count)));
        let table = |phases: &[Expr], functions: &[Unary]| {
            let waves = phases.iter().flat_map(|phase| {
                functions.iter().map(move |own| (phase, phase.clone().unary(*own)))
            });
            let (waves, columns) = tabulated(waves.collect(), |(_, wave)| wave, sample);
            (Vec::from_iter(waves.into_iter().map(|(phase, _)| phase.clone())), columns)
        };
        let cheapest = |count: usize| phases[..count.min(phases.len())].to_vec();
        let multiples = |cost: usize| {
            let monomials =
                items.iter().filter(|own| own.cost == cost && own.kind == Kind::Monomial);
            Vec::from_iter(monomials.flat_map(|own| multiples(&own.expr, sample)).take(2 * PHASES))
        };
        let partners = [cheapest(count / 32), cheapest(count / 4), multiples(1), multiples(2)];
        let partners = partners.iter().map(|own| table(own, &[Unary::Cos]));
        let partners = partners.filter(|(phases, _)| !phases.is_empty()).collect();
        let (phases, bank) = table(&phases, &WAVES);
        Ok(Some(Self { phases, screener: backend.screener(bank)?, partners, function }))
    }

    /// The phases of the waves that agree best with `signal`.
    fn phases_of(&self, signal: &[f64], breadth: usize) -> Result<Vec<Expr>, BackendError> {
        let mut probes = Columns::new(signal.len());
        probes.push(signal);
        let queries = self.partners.iter().map(|(partners, directions)| {
            let columns = (PAIRS * breadth / partners.len()).min(self.phases.len());
            Query { directions, probes: &probes, columns, run: columns }
        });
        let hits = screen_checked(&*self.screener, &Vec::from_iter(queries))?;
        let partners = self.partners.iter().flat_map(|(partners, _)| partners);
        let mut pairs = Vec::from_iter(hits.into_iter().flatten().zip(partners));
        pairs.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        let best = pairs.into_iter().take(FINALISTS).map(|(hit, a)| (a, &self.phases[hit.column]));
        Ok(best.flat_map(|(a, b)| [a.clone() + b.clone(), a.clone() - b.clone()]).collect())
    }
}

/// Whether it has no wave in it, and turns on most rows.
fn is_phase(item: &Item, sample: &Sample) -> bool {
    let is_wave = |op: &Op| WAVES.map(Op::from).contains(op);
    item.depth < 2 && !item.expr.operators().any(is_wave) && {
        let values = values(&item.expr, sample);
        median(flat(&values).iter().map(|own| (own - values[0][0]).abs())) > STEP
    }
}

fn multiples<'a>(monomial: &'a Expr, sample: &Sample) -> impl Iterator<Item = Expr> + use<'a> {
    let step = STEP / deviation(flat(&values(monomial, sample)).iter().copied());
    (1..=MULTIPLES).map(move |times| Expr::parameter(step * f64::from(times)) * monomial.clone())
}

impl Fit<'_> {
    /// Adds the best wave to one of the formula's sums, if there is one. Says whether there was.
    pub(super) fn add_wave(&mut self, rng: &mut Rng) -> Result<bool, BackendError> {
        let (dictionary, formula) = (self.dictionary, self.formula.clone());
        let Some(waves) = &dictionary.waves else { return Ok(false) };
        let fitted = sums(&formula).into_iter().filter(|&site| parameters_in(&formula, site) > 0);
        let place = fitted.choose(rng).unwrap_or(formula.root());
        let (problem, site) =
            (self.linearised().problem, Site { place, adjoint: self.adjoint(place) });
        let wanted = Self::wanted(&problem, &site.adjoint);
        let envelope = match rng.random_bool(0.8) {
            true => dictionary.envelope(&wanted, false, rng),
            false => Expr::integer(1),
        };
        let sizes = dictionary.values(&envelope);
        let signal =
            clipped(wanted.iter().zip(flat(&sizes)).map(|(own, size)| own / size).collect());
        let candidate = |phase: Expr| {
            let [sin, cos] = WAVES.map(|function| {
                let wave = dictionary.values(&phase.clone().unary(function));
                flat(&wave).iter().zip(&signal).map(|(wave, own)| wave * own).sum::<f64>()
            });
            let lead = if waves.function == Unary::Cos { FRAC_PI_2 } else { 0.0 };
            let shift = (cos.atan2(sin) - lead + FRAC_PI_2).rem_euclid(PI) - FRAC_PI_2;
            let wave = (phase + Expr::parameter(shift)).unary(waves.function);
            Candidate { site: &site, expr: envelope.clone() * wave }
        };
        let phases = waves.phases_of(&signal, dictionary.breadth)?;
        self.extend(problem, phases.into_iter().map(candidate).collect(), 1);
        Ok(self.formula != formula)
    }
}

/// Within the height of a wave that has their median size, which is √2 times that.
fn clipped(mut values: Vec<f64>) -> Vec<f64> {
    let height = 1.5 * median(values.iter().map(|own| own.abs()));
    for value in &mut values {
        *value = if value.is_nan() { 0.0 } else { value.min(height).max(-height) };
    }
    values
}
