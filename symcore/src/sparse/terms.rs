//! The library of terms.

use super::SparseRegression;

use crate::data::{DataError, Dataset};
use crate::error::Error;
use crate::expr::Expr;
use crate::operator::{Binary, Op, Unary};
use crate::search::propose::power;
use crate::settings_error::SettingsError;

const MOST_TERMS: usize = 2000;
/// Cubic terms are offered unasked only where a sweep over them is quick.
const MOST_DEFAULT_TERMS: usize = 300;

impl SparseRegression {
    /// The steps and the formulas.
    pub(super) fn named_terms(&self, data: &Dataset) -> Result<Vec<Expr>, Error> {
        let step = |(input, position): &(String, f64)| {
            if !position.is_finite() {
                return Err(
                    SettingsError::range("the position of a step", position, "finite").into()
                );
            }
            let distance = Expr::input(data.schema().position(input)?) - Expr::parameter(*position);
            Ok(distance.with_plain_signs().unary(Unary::Step))
        };
        let formula = |text: &String| {
            Expr::parse(text, data.inputs().names()).map_err(|error| {
                let (definition, reason) = (text.chars().take(100).collect(), error.to_string());
                DataError::Definition { definition, reason }.into()
            })
        };
        self.steps.iter().map(step).chain(self.formulas.iter().map(formula)).collect()
    }

    /// The polynomials by rising degree, then the other terms, then their products.
    pub(super) fn terms<'a>(
        &self,
        inputs: &[usize],
        rows: usize,
        functions: impl Iterator<Item = &'a Op>,
        named: Vec<Expr>,
    ) -> Result<Vec<Expr>, SettingsError> {
        let has_room = self.threshold.is_none()
            && monomial_count(inputs.len(), 3) < MOST_DEFAULT_TERMS.min(rows / 2) as f64;
        let degree = self.degree.unwrap_or(if has_room { 3 } else { 2 });
        let functions = Vec::from_iter(functions);
        let count = self.count(inputs.len(), degree, &functions, named.len()) as usize;
        if count > MOST_TERMS {
            let inputs = inputs.len();
            return Err(SettingsError::TooManyTerms { count, inputs, degree, most: MOST_TERMS });
        }

        let mut others = Vec::new();
        for op in functions {
            for (place, &a) in inputs.iter().enumerate() {
                let partners =
                    inputs[if is_symmetric(op) { place } else { 0 }..].iter().filter(|&&b| b != a);
                others.extend(Expr::apply(op, [Expr::input(a)]));
                others.extend(partners.filter_map(|&b| Expr::apply(op, [a, b].map(Expr::input))));
            }
        }
        others.extend(named);

        let mut terms = Vec::from_iter(self.intercept.then(|| Expr::integer(1)));
        terms.extend(monomials(inputs, degree).into_iter().chain(others.clone()));
        let factors = monomials(inputs, if others.is_empty() { 0 } else { self.product_degree });
        for (place, other) in others.iter().enumerate() {
            let partners = if self.pairs { &others[..place] } else { &[] };
            terms.extend(
                factors.iter().chain(partners).map(|factor| factor.clone() * other.clone()),
            );
        }
        Ok(terms)
    }

    /// Of the terms, without making them. It is a float since it may be huge.
    fn count(&self, inputs: usize, degree: usize, functions: &[&Op], named: usize) -> f64 {
        let pairs = |of: f64| of * (of - 1.0) / 2.0;
        let calls = |op: &&Op| match op.arity().count() {
            1 => inputs as f64,
            _ => pairs(inputs as f64) * if is_symmetric(op) { 1.0 } else { 2.0 },
        };
        let others = functions.iter().map(calls).sum::<f64>() + named as f64;
        f64::from(self.intercept)
            + monomial_count(inputs, degree)
            + others * (1.0 + monomial_count(inputs, self.product_degree))
            + if self.pairs { pairs(others) } else { 0.0 }
    }
}

fn is_symmetric(op: &Op) -> bool {
    matches!(op, Op::Binary(Binary::Add | Binary::Mul | Binary::Min | Binary::Max))
}

/// The binomial coefficient of `inputs + degree` over `degree`, less the constant.
fn monomial_count(inputs: usize, degree: usize) -> f64 {
    let (fewer, more) = (inputs.min(degree), inputs.max(degree) as f64);
    let count = (1..=fewer).fold(1.0, |count, step| count * (more + step as f64) / step as f64);
    count.min(f64::MAX) - 1.0
}

/// Every product of the inputs from degree 1 up to `degree`.
fn monomials(inputs: &[usize], degree: usize) -> Vec<Expr> {
    let (mut all, mut last) = (Vec::new(), vec![Vec::new()]);
    for _ in (0..degree).take_while(|_| !inputs.is_empty()) {
        let longer = |factors: &Vec<usize>| {
            let later = factors.last().copied().unwrap_or(0)..inputs.len();
            later.map(|next| [&factors[..], &[next]].concat()).collect::<Vec<_>>()
        };
        last = last.iter().flat_map(longer).collect();
        all.extend(last.iter().filter_map(|factors| {
            let powers = factors.chunk_by(|a, b| a == b).map(|same| match same.len() {
                1 => Expr::input(inputs[same[0]]),
                count => power(Expr::input(inputs[same[0]]), count as i16),
            });
            powers.reduce(|product, power| product * power)
        }));
    }
    all
}
