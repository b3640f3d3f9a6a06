//! Spells the normal form with the operators of a grammar, as briefly as it can.
//!
//! Every function here gives `None` if the grammar has no way to say it.

use super::Algebra;
use super::form::{Base, Factor, Sum, Term};
use super::number::Number;
use crate::expr::{Exact, Expr};
use crate::operator::{Binary, Unary};

/// Higher powers are not spelled as repeated products.
const MOST_REPEATS: i32 = 8;

/// A factor that has been written, and whether it divides rather than multiplies.
type Piece = (Expr, bool);

impl Algebra<'_> {
    pub(super) fn write(&self, sum: &Sum) -> Option<Expr> {
        if let [term] = &sum.0[..] {
            return self.scale(term.coefficient, self.pieces(&term.factors)?);
        }
        let mut terms: Vec<&Term> = sum.0.iter().collect();
        terms.rotate_left(usize::from(sum.constant_term().is_some()));
        let mut parts = Vec::with_capacity(terms.len());
        while !terms.is_empty() {
            parts.push(self.next_part(&mut terms)?);
        }
        // Leading with a positive term saves a minus sign.
        if let Some(positive) = parts.iter().position(|(scale, _)| !scale.is_negative()) {
            parts[..=positive].rotate_right(1);
        } else if let Some(scaled) =
            parts.iter().position(|(c, rest)| !c.is_unit() || rest.is_empty())
        {
            parts[..=scaled].rotate_right(1);
        }
        let mut parts = parts.into_iter();
        let Some((scale, pieces)) = parts.next() else { return Some(Expr::integer(0)) };
        parts.try_fold(self.scale(scale, pieces)?, |total, (scale, pieces)| {
            let (add, subtract) =
                (self.grammar.allows(Binary::Add), self.grammar.allows(Binary::Sub));
            if subtract && (scale.is_negative() || !add) {
                Some(total - self.scale(-scale, pieces)?)
            } else {
                Some(total + self.scale(scale, pieces).filter(|_| add)?)
            }
        })
    }

    /// Takes the first term, along with any others that share its coefficient.
    fn next_part(&self, terms: &mut Vec<&Term>) -> Option<(Number, Vec<Piece>)> {
        let first = terms.remove(0);
        let scale = first.coefficient;
        let is_fitted = scale.exact().is_none();
        let shares = |term: &&Term| {
            term.coefficient.abs() == scale.abs() && (is_fitted || !term.factors.is_empty())
        };
        if scale.is_unit() || is_fitted && !self.shares_fitted || !terms.iter().any(shares) {
            return Some((scale, self.pieces(&first.factors)?));
        }
        let mut inner: Vec<Term> = std::iter::once(first)
            .chain(terms.extract_if(.., |term| shares(term)))
            .cloned()
            .collect();
        // `c*(1 - x)` reads better than `-c*(x - 1)`.
        let scale = if is_fitted && inner.iter().any(|term| !term.coefficient.is_negative()) {
            scale.abs()
        } else {
            scale
        };
        for term in &mut inner {
            term.coefficient = if term.coefficient == scale { Number::ONE } else { -Number::ONE };
        }
        Some((scale, vec![(self.write(&Sum(inner))?, false)]))
    }

    /// Factors with the same power share it: `(x*y/z)^2`.
    fn pieces(&self, factors: &[Factor]) -> Option<Vec<Piece>> {
        let divides = |factor: &Factor| {
            factor.exponent.is_negative()
                && factor.exponent.exact().is_some()
                && self.grammar.allows(Binary::Div)
        };
        let power =
            |factor: &Factor| if divides(factor) { -factor.exponent } else { factor.exponent };
        let share = |a: &Factor, b: &Factor| {
            power(a) == power(b) && power(a) != Number::ONE && a.exponent.exact().is_some()
        };
        let mut pieces = Vec::with_capacity(factors.len());
        for (index, factor) in factors.iter().enumerate() {
            if factors[..index].iter().any(|earlier| share(earlier, factor)) {
                continue;
            }
            let sharing = || factors[index + 1..].iter().filter(|later| share(factor, later));
            let below = divides(factor) && sharing().all(divides);
            let base = if sharing().next().is_none() {
                self.base(&factor.base)?
            } else {
                let piece =
                    |factor: &Factor| Some((self.base(&factor.base)?, divides(factor) != below));
                let inner = std::iter::once(factor).chain(sharing()).map(piece);
                self.scale(Number::ONE, inner.collect::<Option<_>>()?)?
            };
            pieces.push((self.raise(base, power(factor))?, below));
        }
        Some(pieces)
    }

    fn scale(&self, coefficient: Number, pieces: Vec<Piece>) -> Option<Expr> {
        if !coefficient.value().is_finite() {
            return None;
        }
        let has_numerator = pieces.iter().any(|(_, below)| !below);
        let sign_only = coefficient.is_unit()
            && (!coefficient.is_negative() || self.grammar.allows(Unary::Neg));
        let divisor = coefficient.exact().and_then(Exact::reciprocal).filter(|divisor| {
            let (_, denominator, pi_power) = divisor.parts();
            denominator == 1
                && pi_power >= 0
                && divisor.value() > 1.0
                && self.grammar.allows(Binary::Div)
        });
        let (mut above, mut below) = match divisor {
            _ if has_numerator && sign_only => (None, None),
            Some(divisor) if has_numerator => (None, Some(Expr::from(divisor))),
            _ => (Some(Expr::from(coefficient)), None),
        };
        let mut negate = above.is_none() && coefficient.is_negative();
        for (mut piece, divides) in pieces {
            if !divides && std::mem::take(&mut negate) {
                piece = -piece;
            }
            let side = if divides { &mut below } else { &mut above };
            *side = Some(match side.take() {
                Some(product) => self.grammar.allows(Binary::Mul).then(|| product * piece)?,
                None => piece,
            });
        }
        Some(below.into_iter().fold(above?, |above, below| above / below))
    }

    fn base(&self, base: &Base) -> Option<Expr> {
        match base {
            Base::Input(index) => Some(Expr::input(*index)),
            Base::Group(sum) => self.write(sum),
            Base::Call(op, arguments) => {
                let arguments = arguments.iter().map(|argument| self.write(argument));
                Expr::apply(op, arguments.collect::<Option<Vec<_>>>()?)
            }
        }
    }

    fn raise(&self, base: Expr, exponent: Number) -> Option<Expr> {
        if exponent == Number::ONE {
            return Some(base);
        }
        let exact = exponent.exact();
        let repeats = exponent.as_integer().filter(|count| (2..=MOST_REPEATS).contains(count));
        let mut spellings = Vec::with_capacity(2);
        if exact == Some(Exact::HALF) {
            spellings.push(base.clone().unary(Unary::Sqrt));
        }
        for (op, power) in self.grammar.powers() {
            let inner = exponent * Number::Exact(power).reciprocal();
            // What remains is a positive power, and smaller unless this one was negative, so this
            // ends.
            if inner.as_integer().is_some_and(|remaining| (1..=MOST_REPEATS).contains(&remaining)) {
                spellings
                    .extend(self.raise(base.clone(), inner).and_then(|a| Expr::apply(op, [a])));
            }
        }
        if self.grammar.allows(Binary::Pow) && exponent.value().is_finite() {
            spellings.push(base.clone().binary(Binary::Pow, exponent.into()));
        } else if let Some((halves @ 3.., 2, 0)) = exact.map(Exact::parts) {
            let whole = Number::Exact(Exact::new(halves, 1, 0)?);
            spellings.extend(self.raise(base.clone(), whole).map(|power| power.unary(Unary::Sqrt)));
        }
        if let Some(count) = repeats {
            spellings.push((1..count).fold(base.clone(), |product, _| product * base.clone()));
        }
        if spellings.len() == 1 {
            return spellings.pop();
        }
        let measured = spellings.into_iter().filter_map(|e| Some((self.grammar.measure(&e)?.0, e)));
        measured.min_by_key(|(size, _)| *size).map(|(_, spelling)| spelling)
    }
}
