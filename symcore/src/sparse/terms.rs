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

fn check_count(count: usize) -> Result<(), SettingsError> {
    let too_many = || {
        SettingsError::range("the number of terms", format!("over {MOST_TERMS}"), "at most that")
    };
    if count > MOST_TERMS { Err(too_many()) } else { Ok(()) }
}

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
        let mut others = Vec::new();
        for op in functions {
            for (place, &a) in inputs.iter().enumerate() {
                let is_symmetric =
                    matches!(op, Op::Binary(Binary::Add | Binary::Mul | Binary::Min | Binary::Max));
                let partners =
                    inputs[if is_symmetric { place } else { 0 }..].iter().filter(|&&b| b != a);
                others.extend(Expr::apply(op, [Expr::input(a)]));
                others.extend(partners.filter_map(|&b| Expr::apply(op, [a, b].map(Expr::input))));
                check_count(others.len())?;
            }
        }
        others.extend(named);

        let cubics = (1..=3).map(|more| inputs.len() + more).product::<usize>() / 6;
        let has_room = self.threshold.is_none() && cubics <= MOST_DEFAULT_TERMS.min(rows / 2);
        let degree = self.degree.unwrap_or(if has_room { 3 } else { 2 });
        let mut terms = Vec::from_iter(self.intercept.then(|| Expr::integer(1)));
        terms.extend(monomials(inputs, degree)?.into_iter().chain(others.clone()));
        let factors = monomials(inputs, self.product_degree)?;
        for (place, other) in others.iter().enumerate() {
            let partners = if self.pairs { &others[..place] } else { &[] };
            terms.extend(
                factors.iter().chain(partners).map(|factor| factor.clone() * other.clone()),
            );
            check_count(terms.len())?;
        }
        check_count(terms.len()).map(|()| terms)
    }
}

/// Every product of the inputs from degree 1 up to `degree`.
fn monomials(inputs: &[usize], degree: usize) -> Result<Vec<Expr>, SettingsError> {
    let (mut all, mut last) = (Vec::new(), vec![Vec::new()]);
    for _ in (0..degree).take_while(|_| !inputs.is_empty()) {
        let longer = |factors: &Vec<usize>| {
            let later = factors.last().copied().unwrap_or(0)..inputs.len();
            later.map(|next| [&factors[..], &[next]].concat()).collect::<Vec<_>>()
        };
        last = last.iter().flat_map(longer).take(MOST_TERMS + 1).collect();
        all.extend(last.iter().filter_map(|factors| {
            let powers = factors.chunk_by(|a, b| a == b).map(|same| match same.len() {
                1 => Expr::input(inputs[same[0]]),
                count => power(Expr::input(inputs[same[0]]), count as i16),
            });
            powers.reduce(|product, power| product * power)
        }));
        check_count(all.len())?;
    }
    Ok(all)
}
