//! The monomial that the sizes of some values follow.

use rand::RngExt;

use super::dictionary::{Dictionary, flat};
use super::terms::price;
use crate::expr::Expr;
use crate::linear::{blocks, least_squares, times};
use crate::numbers::Rng;
use crate::search::propose::power;
use crate::statistics::{mean, median};

const MOST_MONOMIALS: usize = 150;
const LARGEST_POWER: f64 = 12.0;

impl Dictionary {
    /// By regression on logarithms. The exponents are rounded with some chance in it.
    pub(super) fn power_law(&self, values: &[f64], rng: &mut Rng) -> Expr {
        let logs = Vec::from_iter(values.iter().map(|own| own.abs().ln()));
        let known = blocks(logs.iter().map(|log| f64::from(log.is_finite())));
        let columns = self.logarithms.iter().map(|(_, own)| times(own, &known));
        let columns = Vec::from_iter(columns.chain([known.clone()]));
        let exponents = least_squares(&columns, &blocks(logs.into_iter()));
        let factor = |(&(input, _), exponent): (&(usize, _), f64)| {
            let exponent = exponent + rng.random_range(-0.2..0.2);
            match exponent.round().clamp(-LARGEST_POWER, LARGEST_POWER) as i16 {
                0 => None,
                1 => Some(Expr::input(input)),
                whole => Some(power(Expr::input(input), whole)),
            }
        };
        let factors = self.logarithms.iter().zip(exponents).filter_map(factor);
        factors.reduce(|product, factor| product * factor).unwrap_or(Expr::integer(1))
    }

    /// That or a cheap monomial, whichever leaves the values most even: in size, and if `is_signed`
    /// in sign too.
    pub(super) fn envelope(&self, values: &[f64], is_signed: bool, rng: &mut Rng) -> Expr {
        let unevenness = |monomial: &Expr| {
            let sizes = self.values(monomial);
            let ratios = || values.iter().zip(flat(&sizes)).map(|(value, size)| value / size);
            let logs =
                Vec::from_iter(ratios().map(|own| own.abs().ln()).filter(|log| log.is_finite()));
            let middle = median(logs.iter().copied());
            let positive = mean(ratios().map(|own| f64::from(own > 0.0)));
            let signs = if is_signed { 1.0 + 3.0 * positive.min(1.0 - positive) } else { 1.0 };
            mean(logs.iter().map(|log| (log - middle).abs()))
                * signs
                * (0.015 * price(monomial)).exp()
        };
        let cheap = self.up_to(3).iter().filter(|term| term.is_monomial).take(MOST_MONOMIALS);
        let monomials = cheap.map(|term| term.expr.clone()).chain([self.power_law(values, rng)]);
        let best = monomials.map(|own| (unevenness(&own), own)).min_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(Expr::integer(1), |(_, monomial)| monomial)
    }
}
