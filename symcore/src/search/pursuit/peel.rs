//! Starts a formula as `P + Q·f(R)`, with an approximation as the guide.
//!
//! The surest terms of the approximation are often the law's own. They become P. What they leave
//! has a size Q, and under the inverse of the right f it is a short sum R again.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::dictionary::flat;
use super::fit::Fit;
use super::goal::Goal;
use super::grow::Scope;
use super::terms::price;
use crate::backend::BackendError;
use crate::expr::Expr;
use crate::grammar::Grammar;
use crate::numbers::Rng;
use crate::operator::{Binary, Op};
use crate::search::propose::power;
use crate::statistics::{median, quantile};

const MOST_PEELED: usize = 7;
/// The chance that P is taken to be exact, so that the smallest values of R count like the largest.
const EXACT_CHANCE: f64 = 0.3;
/// R is given up if it leaves this many times the error of the guide.
const HOPELESS: f64 = 4.0;

#[derive(Clone, Copy)]
enum Outer<'a> {
    Reciprocal,
    Call(&'a Op),
}

impl<'a> Outer<'a> {
    /// Any that has an inverse. Roots and quotients come twice as often as the others.
    fn random(grammar: &'a Grammar, rng: &mut Rng) -> Option<Self> {
        let calls = grammar.operators().filter(|op| op.inverse(0.5).is_some()).map(Self::Call);
        let divides = grammar.allows(Binary::Div) || grammar.allows(Binary::Pow);
        let all = Vec::from_iter(calls.chain(divides.then_some(Self::Reciprocal)));
        all.choose_weighted(rng, |own| 1 + u8::from(own.is_algebraic())).ok().copied()
    }

    fn is_algebraic(self) -> bool {
        !matches!(self, Self::Call(op) if !op.is_algebraic())
    }

    fn inverse(self, value: f64) -> f64 {
        match self {
            Self::Reciprocal => value.recip(),
            Self::Call(op) => op.inverse(value).unwrap_or(f64::NAN),
        }
    }

    fn can_be_negative(self) -> bool {
        !matches!(self, Self::Call(op) if !(..0.0).contains(&op.value(&[self.inverse(-0.5)])))
    }

    fn of(self, inner: Expr) -> Option<Expr> {
        match self {
            Self::Reciprocal => Some(power(inner, -1)),
            Self::Call(op) => Expr::apply(op, [inner]),
        }
    }

    /// The constant before it: ±1 in natural units, or what brings the values to where it bends.
    fn scale_for(self, values: &[f64], rng: &mut Rng) -> f64 {
        let [low, high] = [0.16, 0.84].map(|share| quantile(values.iter().copied(), share));
        let is_natural = (0.1..10.0).contains(&(high - low)) && rng.random_bool(0.7);
        let size = if is_natural { 1.0 } else { 0.5 * (high - low) };
        let is_positive =
            if self.can_be_negative() { rng.random_bool(0.7) } else { low + high > 0.0 };
        if is_positive { size } else { -size }
    }
}

impl Fit<'_> {
    /// A fit of one such form, at random.
    pub(super) fn peeled(&self, rng: &mut Rng) -> Result<Option<Self>, BackendError> {
        let dictionary = self.dictionary;
        let Some(outer) = Outer::random(&dictionary.grammar, rng) else { return Ok(None) };
        let peeled = self.surest_terms(rng);
        let rest = self.errors(&peeled);
        let envelope = match rng.random() {
            true => dictionary.envelope(&rest, !outer.can_be_negative(), rng),
            false => Expr::integer(1),
        };
        let sizes = dictionary.values(&envelope);
        let even = Vec::from_iter(rest.iter().zip(flat(&sizes)).map(|(rest, size)| rest / size));
        let scale = outer.scale_for(&even, rng);

        let inside =
            |by: f64| Vec::from_iter(even.iter().map(|own| outer.inverse(by * own / scale)));
        let is_exact = rng.random_bool(EXACT_CHANCE);
        let goal = match is_exact {
            true => Goal::new(inside(1.0), &dictionary.sample.root_weights, rng),
            false => self.inverted(outer, &rest, inside),
        };
        let mut inner = Fit::new(dictionary, &goal, Expr::parameter(0.0), self.cancel);
        inner.grow(Scope::Root, 3, rng)?;
        let is_close = is_exact || inner.error < HOPELESS * self.error;
        Ok(outer.of(inner.formula).filter(|_| is_close).map(|call| {
            let formula = peeled + Expr::parameter(scale) * envelope * call;
            let mut fit = Fit::new(dictionary, self.goal, formula, self.cancel);
            fit.descend(5);
            fit
        }))
    }

    /// The goal of R, whose errors count by what they do to the whole. `inside` gives its values for
    /// a multiple of the rest.
    fn inverted(&self, outer: Outer, rest: &[f64], inside: impl Fn(f64) -> Vec<f64>) -> Goal {
        const STEP: f64 = 1e-6;
        let (values, moved) = (inside(1.0), inside(1.0 + STEP));
        let slope = |row: usize| ((moved[row] - values[row]) / (STEP * rest[row])).abs();
        let slopes = Vec::from_iter((0..rest.len()).map(slope));
        // Where the inverse of a root or a quotient is flat, the error in P would count for too much.
        let least = if outer.is_algebraic() { 0.3 * median(slopes.iter().copied()) } else { 0.0 };
        let scales =
            self.goal.scales.iter().zip(slopes).map(|(own, slope)| own / slope.hypot(least));
        Goal { values, scales: scales.collect(), ..*self.goal }
    }

    /// Some of the terms that the fit would miss most, for their price.
    fn surest_terms(&self, rng: &mut Rng) -> Expr {
        let (formula, linear, mut terms) = (&self.formula, self.linearised(), Vec::new());
        let rises = linear.problem.rises();
        for site in formula.terms(formula.root()) {
            let (term, first) = (formula.subtree(site), formula.parameters_before(site));
            let place = linear.parameters.iter().position(|&own| own == first);
            if let Some(place) = place.filter(|_| !term.inputs().is_empty()) {
                let sureness = rises[place].ln() - 0.15 * price(&term);
                terms.push((sureness + rng.random_range(0.0..1.5), term));
            }
        }
        terms.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A wide gap in sureness is a likely end of the law's own terms.
        let gap = |&count: &usize| match (count.checked_sub(1), terms.get(count)) {
            (Some(last), Some(next)) => 0.3 + terms[last].0 - next.0,
            _ => 1.5,
        };
        let counts = Vec::from_iter(0..=terms.len().min(MOST_PEELED));
        terms.truncate(counts.choose_weighted(rng, gap).map_or(0, |count| *count));
        terms.into_iter().fold(Expr::parameter(0.0), |sum, (_, term)| sum + rounded(term))
    }
}

/// The rest of the approximation pulls a coefficient a little off a whole number.
fn rounded(mut term: Expr) -> Expr {
    if let Some(coefficient) = term.parameters_mut().first_mut()
        && coefficient.round() != 0.0
        && (*coefficient - coefficient.round()).abs() < 0.25
    {
        *coefficient = coefficient.round();
    }
    term
}
