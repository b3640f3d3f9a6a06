//! Finds a product of powers by stepwise regression on logarithms.

use super::bank::Item;
use super::space::Space;
use crate::block::Block;
use crate::cpu;
use crate::expr::{Exact, Expr};
use crate::linear::{Screen, blocks, least_squares, times};
use crate::operator::{Binary, Unary};
use crate::statistics::median;

/// Up to this many inputs are all fitted at once. Beyond it they are chosen one by one.
const FEW_INPUTS: usize = 12;

/// A factor whose logarithm is linear in one unknown.
pub(crate) struct Factor<'a> {
    item: &'a Item,
    /// Whether it is `exp(c·item)` rather than `item^c`.
    exponential: bool,
    logarithm: Vec<Block>,
}

impl<'a> Factor<'a> {
    pub(crate) fn power(item: &'a Item) -> Option<Self> {
        let logarithm = item.values.iter().map(cpu::log_of_size).collect::<Option<_>>()?;
        Some(Self { item, exponential: false, logarithm })
    }

    pub(crate) fn exponential(item: &'a Item) -> Self {
        Self { item, exponential: true, logarithm: item.values.clone() }
    }

    fn is_input(&self) -> bool {
        !self.exponential && self.item.expr.nodes().len() == 1
    }

    fn is_positive(&self) -> bool {
        self.item.values.iter().all(|block| block.iter().all(|value| *value > 0.0))
    }

    /// The nearest whole exponent, or half of one if that is much nearer and the base allows it.
    fn simple_exponent(&self, exponent: f64) -> Option<Exact> {
        let halves = (exponent - exponent.round()).abs() > 0.35 && self.is_positive();
        let parts = 1 + i64::from(halves);
        Exact::new((exponent * parts as f64).round() as i64, parts, 0).filter(|_| !self.exponential)
    }

    fn raised(&self, exponent: Expr) -> Expr {
        let base = self.item.expr.clone();
        if self.exponential {
            (exponent * base).unary(Unary::Exp)
        } else {
            base.binary(Binary::Pow, exponent)
        }
    }
}

/// A fit of the logarithm of a target, to which factors can be added.
pub(crate) struct Product<'a> {
    space: &'a Space<'a>,
    target: &'a [f64],
    candidates: &'a [Factor<'a>],
    chosen: Vec<&'a Factor<'a>>,
    weights: Vec<Block>,
    logarithm: Vec<Block>,
    screen: Screen,
}

impl<'a> Product<'a> {
    /// Starts with the powers of the inputs among `candidates`.
    pub(crate) fn new(space: &'a Space, target: &'a [f64], candidates: &'a [Factor]) -> Self {
        // Noise spoils the logarithms of targets that are small against it, so those count for less.
        let signals =
            || target.iter().zip(space.sample.root_weights.iter()).map(|(y, root)| y.abs() * root);
        let small = 0.3 * median(signals());
        let weights = || signals().map(|signal| signal / (signal + small));
        let logarithm = blocks(weights().zip(target).map(|(weight, y)| weight * y.abs().ln()));
        let weights = blocks(weights());
        let screen = Screen::new(logarithm.clone(), [weights.clone()]);
        let mut product =
            Self { space, target, candidates, chosen: Vec::new(), weights, logarithm, screen };
        let inputs = || candidates.iter().filter(|factor| factor.is_input());
        if inputs().count() <= FEW_INPUTS {
            inputs().for_each(|input| product.include(input));
        } else {
            while product.chosen.len() < FEW_INPUTS && product.extend_from(inputs()) {}
        }
        product
    }

    /// Adds the factor that helps most, and returns whether there was one worth adding.
    pub(crate) fn extend(&mut self) -> bool {
        self.extend_from(self.candidates.iter())
    }

    fn extend_from(&mut self, factors: impl Iterator<Item = &'a Factor<'a>>) -> bool {
        let best =
            self.screen.best(&self.weights, factors.map(|factor| (factor, &factor.logarithm[..])));
        let worthwhile =
            best.filter(|(_, gain)| gain.fall > (0.1 * self.screen.remaining()).max(1e-20));
        worthwhile.inspect(|(factor, _)| self.include(factor)).is_some()
    }

    fn include(&mut self, factor: &'a Factor) {
        self.screen.include(times(&self.weights, &factor.logarithm));
        self.chosen.push(factor);
    }

    /// With simple exponents. Each is rounded before the earlier ones are solved for again.
    pub(crate) fn rounded(&self) -> Option<Expr> {
        let (mut open, mut rest, mut powers) =
            (self.chosen.clone(), self.logarithm.clone(), Vec::new());
        while let Some(last) =
            open.iter().rposition(|factor| !factor.exponential && !factor.is_input())
        {
            let exponent = open[last].simple_exponent(self.exponents(&open, &rest)[last])?;
            let factor = open.remove(last);
            for (rest, known) in rest.iter_mut().zip(times(&self.weights, &factor.logarithm)) {
                rest.iter_mut()
                    .zip(known.iter())
                    .for_each(|(rest, known)| *rest -= exponent.value() * known);
            }
            powers.push(factor.raised(exponent.into()));
        }
        for (factor, exponent) in open.iter().zip(self.exponents(&open, &rest)) {
            powers.push(factor.raised(
                factor.simple_exponent(exponent).map_or(Expr::parameter(exponent), Expr::from),
            ));
        }
        self.with_coefficient(powers)
    }

    /// With exponents to be fitted, where the base allows.
    pub(crate) fn unrounded(&self) -> Option<Expr> {
        let power = |(factor, exponent): (&&Factor, f64)| match factor.simple_exponent(exponent) {
            Some(simple) if exponent.abs() < 0.02 || !factor.is_positive() => {
                factor.raised(simple.into())
            }
            _ => factor.raised(Expr::parameter(exponent)),
        };
        self.with_coefficient(
            self.chosen
                .iter()
                .zip(self.exponents(&self.chosen, &self.logarithm))
                .map(power)
                .collect(),
        )
    }

    /// Only the factors whose exponents came out nearly whole, which are likely to multiply all
    /// else.
    pub(crate) fn clear_factors(&self) -> Expr {
        let exponents = self.chosen.iter().zip(self.exponents(&self.chosen, &self.logarithm));
        let clear = exponents.filter_map(|(factor, exponent)| {
            let simple = factor.simple_exponent(exponent)?;
            ((simple.value() - exponent).abs() < 0.15).then(|| factor.raised(simple.into()))
        });
        clear.fold(Expr::integer(1), |product, power| product * power)
    }

    fn exponents(&self, factors: &[&Factor], logarithm: &[Block]) -> Vec<f64> {
        let columns = factors.iter().map(|factor| times(&self.weights, &factor.logarithm));
        let columns: Vec<_> = [self.weights.clone()].into_iter().chain(columns).collect();
        least_squares(&columns, logarithm).split_off(1)
    }

    fn with_coefficient(&self, powers: Vec<Expr>) -> Option<Expr> {
        let product = powers.into_iter().fold(Expr::integer(1), |product, power| product * power);
        let coefficient =
            median(self.space.values(&product).iter().zip(self.target).map(|(p, y)| y / p));
        coefficient.is_normal().then(|| Expr::parameter(coefficient) * product)
    }
}
