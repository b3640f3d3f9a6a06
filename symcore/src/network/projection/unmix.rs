//! Finds the mixes of a bottleneck's outputs that have the shortest equations.
//!
//! The outputs' own equations are sums of the terms that matter. For each few of those terms,
//! canonical correlation gives the mix that they explain best. The simplest mixes that are explained
//! about as well as all terms can, and that differ, are the quantities behind the outputs.

use super::whitening::Whitening;
use crate::data::Dataset;
use crate::equation::Equation;
use crate::expr::{Expr, View};
use crate::model::Model;
use crate::network::error::BlockError;
use crate::network::matrix::{Matrix, Vector, centred, eigen, from_columns, moments, solve};
use crate::operator::{Binary, Op, Unary};

/// Among more, some outputs would count as no different from the others.
pub(super) const MOST_OUTPUTS: usize = 32;
/// The least part of a mix, in length, that must be new.
const LEAST_NEW: f64 = 0.15;
const MOST_TERMS: usize = 24;
/// A few terms explain a mix if they leave at most this many times what all terms leave...
const SLACK: f64 = 10.0;
/// ...or at most this share of its variance, which is taken for the network's own error.
const NEGLIGIBLE: f64 = 1e-3;

/// Terms, and their covariances with one another and with the whitened outputs.
struct Dictionary {
    terms: Vec<Expr>,
    means: Vec<f64>,
    gram: Matrix,
    cross: Matrix,
}

struct Mix {
    /// Of the whitened outputs, and of length 1.
    weights: Vector,
    terms: Vec<usize>,
    /// The share of its variance that its terms leave.
    error: f64,
}

/// The rows with the simplest mixes as their targets, and a first equation for each.
pub(super) fn simplest(
    data: &Dataset,
    model: &Model,
) -> Result<(Dataset, Vec<Equation>), BlockError> {
    let columns = data.targets().iter().map(|(_, values)| values).enumerate();
    let outputs = Whitening::new(&from_columns((data.rows(), model.fronts().len()), columns));
    let dictionary = Dictionary::new(data, model, &outputs.rows)?;

    let taken = |name: &str| data.inputs().names().iter().any(|input| input.starts_with(name));
    let prefix = (0..).map(|more| format!("h{}", "_".repeat(more))).find(|name| !taken(name));
    let prefix = prefix.unwrap_or_default();
    let (mut targets, mut guesses) = (Vec::new(), Vec::new());
    for (number, mix) in differing(dictionary.mixes(), &outputs.variances).iter().enumerate() {
        let (name, (formula, scale, offset)) =
            (format!("{prefix}{number}"), dictionary.formula(mix));
        guesses.extend(model.equation().with_expr(formula).map(|own| own.with_target(&name)));
        targets.push((
            name,
            Vec::from((&outputs.rows * &mix.weights * scale).add_scalar(offset).data),
        ));
    }
    Ok((data.clone().with_targets(targets)?, guesses))
}

/// The first mixes that each add something, until they give the outputs.
fn differing(mixes: Vec<Mix>, variances: &Vector) -> Vec<Mix> {
    let (mut kept, mut unexplained) =
        (Vec::new(), Matrix::identity(variances.len(), variances.len()));
    for mix in mixes {
        let new = &unexplained * &mix.weights;
        if new.norm() >= LEAST_NEW
            && unexplained.diagonal().dot(variances) > NEGLIGIBLE * variances.sum()
        {
            unexplained -= &new * new.transpose() / new.norm_squared();
            kept.push(mix);
        }
    }
    kept
}

impl Dictionary {
    fn new(data: &Dataset, model: &Model, outputs: &Matrix) -> Result<Self, BlockError> {
        let (mut terms, mut values): (Vec<Expr>, Vec<Vector>) = Default::default();
        let chosen = model.fronts().iter().map(|front| &front.chosen().equation);
        let mut others: Vec<Expr> =
            model.equations().flat_map(|own| terms_of(own.expr())).collect();
        others.sort_by_key(size);
        for term in chosen.flat_map(|own| terms_of(own.expr())).chain(others) {
            let Some(equation) = model.equation().with_expr(term.clone()) else { continue };
            let own = Vector::from_vec(equation.predict(data.inputs())?);
            let is_twin = |other: &Vector| correlation(&own, other).abs() > 1.0 - NEGLIGIBLE / 2.0;
            match values.iter().position(is_twin) {
                Some(twin) if size(&term) < size(&terms[twin]) => {
                    (terms[twin], values[twin]) = (term, own)
                }
                None if own.variance().is_normal() && terms.len() < MOST_TERMS => {
                    terms.push(term);
                    values.push(own);
                }
                _ => {}
            }
        }
        let means = values.iter().map(Vector::mean).collect();
        let columns = values.iter().map(Vector::as_slice).enumerate();
        let values = centred(&from_columns((data.rows(), terms.len()), columns));
        Ok(Self { terms, means, gram: moments(&values, &values), cross: moments(&values, outputs) })
    }

    /// From the simplest that is explained to the worst that is not. Together they span all mixes.
    fn mixes(&self) -> Vec<Mix> {
        let count = self.terms.len();
        let all = Vec::from_iter(0..count);
        let few =
            (0..count).flat_map(|i| (0..=i).flat_map(move |j| (0..=j).map(move |k| vec![i, j, k])));
        let few =
            few.filter(|terms| terms[0] != terms[1] || terms[1] == terms[2]).map(|mut terms| {
                terms.dedup();
                terms
            });
        let by_all = self.explained(&all);
        let best_of_few = few.flat_map(|terms| self.canonical(terms).into_iter().take(1));
        let rank = |mix: &Mix| {
            let least = 1.0 - mix.weights.dot(&(&by_all * &mix.weights));
            let is_explained = mix.error <= NEGLIGIBLE.max(SLACK * least).min(0.5);
            let size: usize = mix.terms.iter().map(|&term| size(&self.terms[term]) + 3).sum();
            (if is_explained { size } else { usize::MAX }, mix.error.to_bits())
        };
        let mut mixes: Vec<Mix> = best_of_few.chain(self.canonical(all.clone())).collect();
        mixes.sort_by_cached_key(rank);
        mixes
    }

    /// Uncorrelated mixes, from the one that these terms explain best.
    fn canonical(&self, terms: Vec<usize>) -> Vec<Mix> {
        let (shares, axes) = eigen(self.explained(&terms));
        let mix = |(place, share): (usize, &f64)| Mix {
            weights: axes.column(place).into_owned(),
            terms: terms.clone(),
            error: (1.0 - share).max(0.0),
        };
        shares.iter().enumerate().map(mix).collect()
    }

    /// The covariance of the part of the outputs that these terms explain.
    fn explained(&self, terms: &[usize]) -> Matrix {
        self.cross.select_rows(terms).tr_mul(&self.coefficients(terms))
    }

    fn coefficients(&self, terms: &[usize]) -> Matrix {
        solve(self.gram.select_rows(terms).select_columns(terms), &self.cross.select_rows(terms))
    }

    /// A formula whose main term has no factor, and the scale and offset that make the mix equal it.
    fn formula(&self, mix: &Mix) -> (Expr, f64, f64) {
        let coefficients = self.coefficients(&mix.terms) * &mix.weights;
        let pairs = || mix.terms.iter().copied().zip(coefficients.iter().copied());
        let part = |(term, factor): &(usize, f64)| factor * factor * self.gram[(*term, *term)];
        let main = pairs().max_by(|a, b| part(a).total_cmp(&part(b))).map(|(_, factor)| factor);
        let scale = main.filter(|factor| factor.is_normal()).map_or(1.0, f64::recip);
        let terms =
            pairs().map(|(term, own)| Expr::parameter(scale * own) * self.terms[term].clone());
        let offset = pairs().map(|(term, own)| scale * own * self.means[term]).sum();
        (terms.reduce(|sum, term| sum + term).unwrap_or(Expr::integer(0)), scale, offset)
    }
}

/// The terms of a formula with its products multiplied out, and without their constant factors.
fn terms_of(formula: &Expr) -> Vec<Expr> {
    let (_, terms) = formula.fold(|view: View<(Expr, Vec<Expr>)>| {
        let alone = |expr: Expr| {
            let term = if expr.inputs().is_empty() { Expr::integer(1) } else { expr.clone() };
            (expr, vec![term])
        };
        match view {
            View::Input(index) => alone(Expr::input(index)),
            View::Exact(exact) => alone(exact.into()),
            View::Parameter { value, .. } => alone(Expr::parameter(value)),
            View::Unary(Unary::Neg, (a, terms)) => (-a, terms),
            View::Unary(function, (a, _)) => alone(a.unary(function)),
            View::Binary(sign @ (Binary::Add | Binary::Sub), (a, first), (b, second)) => {
                (a.binary(sign, b), [first, second].concat())
            }
            View::Binary(Binary::Mul, (a, first), (b, second)) => {
                let products =
                    first.iter().flat_map(|a| second.iter().map(|b| a.clone() * b.clone()));
                (a * b, products.take(MOST_TERMS).collect())
            }
            View::Binary(Binary::Div, (a, terms), (b, _)) => {
                let (b, below) = alone(b);
                (a / b, terms.into_iter().map(|term| term / below[0].clone()).collect())
            }
            View::Binary(function, (a, _), (b, _)) => alone(a.binary(function, b)),
            View::Custom(operator, arguments) => {
                let call =
                    Expr::apply(&Op::Custom(operator.clone()), arguments.into_iter().map(|a| a.0));
                alone(call.unwrap_or(Expr::integer(1)))
            }
        }
    });
    terms.iter().map(Expr::simplified).filter(|term| !term.inputs().is_empty()).collect()
}

fn size(term: &Expr) -> usize {
    2 * term.operators().count() + 1
}

fn correlation(a: &Vector, b: &Vector) -> f64 {
    (a.dot(b) / a.len() as f64 - a.mean() * b.mean()) / (a.variance() * b.variance()).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_are_multiplied_out_and_lose_their_factors() {
        let formula =
            Expr::parse("2.5*a*(b - 0.1) - sin(1.5*b)/3 + 4/(a + 1.5) + 7", &["a", "b"]).unwrap();
        let terms = Vec::from_iter(terms_of(&formula).iter().map(|term| term.text(&["a", "b"])));
        assert_eq!(terms, ["a*b", "a", "sin(1.5*b)", "1/(a + 1.5)"]);
    }
}
