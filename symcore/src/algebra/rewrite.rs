//! Other ways to bracket the same formula.

use super::Algebra;
use super::form::{Base, Factor, Sum, Term};
use super::number::Number;
use crate::operator::Op;

impl Algebra<'_> {
    /// Every sum that one factoring, expansion, identity or move across brackets gives, at any depth.
    pub(super) fn neighbours(&self, sum: &Sum) -> Vec<Sum> {
        let mut found = self.factorings(sum);
        found.extend(self.with_square(sum));
        for (t, term) in sum.0.iter().enumerate() {
            for (f, factor) in term.factors.iter().enumerate() {
                if factor.base.sums().is_empty() {
                    continue;
                }
                let (mut others, mut outside) = (sum.clone(), term.clone());
                others.0.remove(t);
                outside.factors.remove(f);
                found.extend(self.gathered(&outside, factor, &others));
                let mut terms = self.regroupings(&outside, factor);
                terms.extend(self.divided_out(&outside, factor));
                terms.extend(self.identities(&outside, factor));
                for base in self.inner_neighbours(&factor.base) {
                    let raised = self.power(base, factor.exponent);
                    terms.push(self.product(outside.clone().into(), raised));
                }
                found.extend(terms.into_iter().map(|new| others.clone().plus(new)));
            }
        }
        found
    }

    fn inner_neighbours(&self, base: &Base) -> Vec<Sum> {
        let rebuilt = |op: &Op, index: usize, new: Sum| {
            let mut arguments = base.sums().to_vec();
            arguments[index] = new;
            self.call(op.clone(), arguments)
        };
        let mut found = Vec::new();
        for (index, inner) in base.sums().iter().enumerate() {
            found.extend(self.neighbours(inner).into_iter().map(|new| match base {
                Base::Call(op, _) => rebuilt(op, index, new),
                _ => new,
            }));
        }
        found
    }

    /// For each factor that several terms have, the sum with all that they share taken out.
    fn factorings(&self, sum: &Sum) -> Vec<Sum> {
        let mut subsets: Vec<Vec<&Term>> = Vec::new();
        for factor in sum.0.iter().flat_map(|term| &term.factors) {
            let subset: Vec<&Term> = sum.0.iter().filter(|t| shared(factor, t).is_some()).collect();
            if subset.len() > 1 && !subsets.contains(&subset) {
                subsets.push(subset);
            }
        }
        let factored = |subset: Vec<&Term>| {
            let common = subset[0].factors.iter().filter_map(|factor| {
                subset.iter().try_fold(factor.clone(), |common, term| shared(&common, term))
            });
            let scale = subset[0].coefficient;
            let same_scale = subset.iter().all(|term| term.coefficient.abs() == scale.abs());
            let coefficient =
                if same_scale && scale.exact().is_some() { scale } else { Number::ONE };
            let common = Sum::from(Term { factors: common.collect(), coefficient });
            let inverse = self.power(common.clone(), -Number::ONE);
            let inner = self.distributed(subset.iter().copied(), &inverse);
            let rest = sum.0.iter().filter(|term| !subset.contains(term)).cloned().collect();
            Sum(rest).plus(self.product(common, inner))
        };
        subsets.into_iter().map(factored).collect()
    }

    /// The sum with three of its terms as `a·(1 + r)²`, if they make that. Fitted ones never quite do.
    fn with_square(&self, sum: &Sum) -> Option<Sum> {
        let left = sum.0.len().checked_sub(3)?;
        let exact = || sum.0.iter().filter(|term| term.coefficient.exact().is_some());
        let mut pairs = exact().flat_map(|a| exact().filter(move |b| a != *b).map(move |b| (a, b)));
        pairs.find_map(|(first, middle)| {
            let [first, middle] = [first, middle].map(|term| Sum::from(term.clone()));
            let ratio = self.product(middle.clone(), self.power(first.clone(), -Number::ONE));
            let ratio = ratio.scaled(Number::HALF);
            let last = self.product(middle.clone(), ratio.clone()).scaled(Number::HALF);
            let rest = sum.clone().plus(first.clone().plus(middle).plus(last).negated());
            let square = || self.power(ratio.plus(Number::ONE.into()), Number::TWO);
            (rest.0.len() == left).then(|| rest.plus(self.product(first, square())))
        })
    }

    /// `outside · factor + others`, if some of the others make a multiple of the factor's brackets.
    fn gathered(&self, outside: &Term, factor: &Factor, others: &Sum) -> Option<Sum> {
        let Base::Group(group) = &factor.base else { return None };
        let left = others.0.len().checked_sub(group.0.len());
        let left = left.filter(|_| factor.exponent == Number::ONE)?;
        let inverse = self.power(group.0.first()?.clone().into(), -Number::ONE);
        others.0.iter().find_map(|term| {
            let multiple = self.product(term.clone().into(), inverse.clone());
            let rest = others.clone().plus(self.distributed(&group.0, &multiple).negated());
            let product = || self.product(multiple.plus(outside.clone().into()), group.clone());
            (rest.0.len() == left).then(|| rest.plus(product()))
        })
    }

    /// `outside · factor` after a step of long division, if the factor divides brackets in `outside`
    /// and leaves a shorter remainder.
    fn divided_out(&self, outside: &Term, factor: &Factor) -> Option<Sum> {
        let Base::Group(divisor) = &factor.base else { return None };
        let is_brackets =
            |own: &Factor| own.exponent == Number::ONE && matches!(own.base, Base::Group(_));
        let place = outside.factors.iter().position(is_brackets);
        let (place, mut rest) =
            (place.filter(|_| factor.exponent == -Number::ONE)?, outside.clone());
        let dividend = rest.factors.remove(place).base.sums()[0].clone();
        let inverse = self.power(divisor.0.last()?.clone().into(), -Number::ONE);
        dividend.0.iter().find_map(|term| {
            let quotient = self.product(term.clone().into(), inverse.clone());
            let remainder =
                dividend.clone().plus(self.distributed(&divisor.0, &quotient).negated());
            (remainder.0.len() < dividend.0.len()).then(|| {
                let fraction = self.product(remainder, self.power(divisor.clone(), -Number::ONE));
                self.product(rest.clone().into(), quotient.plus(fraction))
            })
        })
    }

    /// `outside · factor`, with the factor's brackets multiplied out or something moved across
    /// them.
    fn regroupings(&self, outside: &Term, factor: &Factor) -> Vec<Sum> {
        let Base::Group(group) = &factor.base else { return Vec::new() };
        let whole = factor.exponent.as_integer().is_some();
        let mut found = Vec::new();
        if factor.exponent == Number::ONE {
            found.push(self.distributed(&group.0, &outside.clone().into()));
        }
        if let (Some(2), [_, _]) = (factor.exponent.as_integer(), &group.0[..]) {
            let times = |term: &Term| self.distributed(&group.0, &term.clone().into());
            let square = Sum::from_iter(group.0.iter().map(times));
            found.push(self.distributed(&square.0, &outside.clone().into()));
        }
        let single = |factor: &Factor| factor.base.clone().raised(factor.exponent);
        let mut divisors: Vec<Term> = vec![(-Number::ONE).into()];
        for term in &group.0 {
            divisors.extend([term.clone(), term.coefficient.abs().into()]);
            divisors.extend(term.factors.iter().map(single));
        }
        // Dividing the brackets by these takes a factor of `outside` into them.
        for other in &outside.factors {
            let exponent = -other.exponent * factor.exponent.reciprocal();
            if exponent.as_integer().is_some() && (whole || self.has_positive_base(other)) {
                let base = other.base.clone().raised(Number::ONE).into();
                divisors.push(self.power(base, exponent).into_term());
            }
        }
        divisors.sort();
        divisors.dedup();
        divisors.retain(|d| *d != Number::ONE.into() && (whole || self.is_positive(d)));
        for divisor in divisors {
            let inverse = self.power(divisor.clone().into(), -Number::ONE);
            let mut inner = self.distributed(&group.0, &inverse);
            // A fitted coefficient divided by itself is exactly 1, whatever rounding says.
            if divisor.coefficient.exact().is_none() {
                let unit = |term: &&mut Term| (term.coefficient.value().abs() - 1.0).abs() < 3e-16;
                for term in inner.0.iter_mut().filter(unit) {
                    term.coefficient =
                        if term.coefficient.is_negative() { -Number::ONE } else { Number::ONE };
                }
            }
            let outer =
                self.product(outside.clone().into(), self.power(divisor.into(), factor.exponent));
            found.push(self.product(outer, self.power(inner, factor.exponent)));
        }
        found
    }

    pub(super) fn distributed<'a>(
        &self,
        terms: impl IntoIterator<Item = &'a Term>,
        by: &Sum,
    ) -> Sum {
        terms.into_iter().map(|term| self.product(term.clone().into(), by.clone())).collect()
    }
}

/// The part of `factor` that `term` also has.
fn shared(factor: &Factor, term: &Term) -> Option<Factor> {
    let other = term.factors.iter().find(|other| other.base == factor.base)?;
    let (a, b) = (factor.exponent, other.exponent);
    let comparable =
        a == b || ((a + -b).as_integer().is_some() && a.is_negative() == b.is_negative());
    comparable.then(|| if a.value().abs() <= b.value().abs() { factor } else { other }.clone())
}
