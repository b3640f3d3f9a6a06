//! Changes many powers at once.
//!
//! Getting from `a/b` to `a*c^2/(d*e)` one factor at a time may mean getting worse first. As real
//! numbers, the powers can all slide there together: a coefficient `c` becomes
//! `c·exp(Σ pᵢ·ln|xᵢ|)`, the `pᵢ` are fitted from 0, and then they are rounded.

use rand::RngExt;
use rand::seq::{IteratorRandom, SliceRandom};

use super::Breeder;
use crate::backend::Job;
use crate::cpu;
use crate::expr::{Exact, Expr, Node};
use crate::numbers::Rng;
use crate::operator::{Binary, Unary};
use crate::search::propose::space::Logarithm;

const MOST_INPUTS: usize = 9;
const MOST_COEFFICIENTS: usize = 3;
const LARGEST_POWER: f64 = 12.0;

impl Breeder<'_> {
    pub(crate) fn exponents(&self, parent: &Expr, rng: &mut Rng) -> Option<Expr> {
        let used = parent.inputs();
        let mut logarithms: Vec<&Logarithm> = self.logarithms.iter().collect();
        logarithms.shuffle(rng);
        logarithms.sort_by_key(|logarithm| !used.contains(&logarithm.input));
        logarithms.truncate(MOST_INPUTS);
        let coefficient = |(site, node): (usize, &Node)| match node {
            Node::Parameter(index) if !parent.is_exponent(site) => Some(*index),
            _ => None,
        };
        let chosen = parent
            .nodes()
            .iter()
            .enumerate()
            .filter_map(coefficient)
            .sample(rng, MOST_COEFFICIENTS);
        if chosen.is_empty() || logarithms.is_empty() {
            return None;
        }

        let mut sample = self.context.space.sample.clone();
        let first = sample.inputs.len();
        sample.inputs.extend(logarithms.iter().map(|logarithm| logarithm.values.clone()));
        let powers =
            (first..sample.inputs.len()).map(|input| Expr::parameter(0.0) * Expr::input(input));
        let powers = powers.reduce(|sum, power| sum + power)?.unary(Unary::Exp);
        let relaxed = parent.with_leaves(|leaf| match leaf {
            Node::Parameter(index) if chosen.contains(index) => {
                Some(Expr::parameter(parent.parameters()[*index]) * powers.clone())
            }
            _ => None,
        });
        let job = Job::new(&relaxed, &sample, self.refiner.max_steps.saturating_mul(2));
        let fit = cpu::fit(&Job { tolerance: 0.02, ..job }, self.context.loss, self.refiner.cancel);

        let keep_real = rng.random_bool(0.2) && self.context.grammar().allows(Binary::Pow);
        let mut fitted = fit.parameters.into_iter();
        let child = parent.with_leaves(|leaf| {
            let Node::Parameter(index) = leaf else { return None };
            let (mut value, mut product) = (fitted.next()?, Expr::integer(1));
            for (logarithm, power) in
                logarithms.iter().filter(|_| chosen.contains(index)).zip(&mut fitted)
            {
                let exponent = self.rounded(logarithm.input, power, keep_real);
                value *= (-exponent.evaluate(&[]) * logarithm.mean).exp();
                product = product * Expr::input(logarithm.input).binary(Binary::Pow, exponent);
            }
            Some(Expr::parameter(value) * product)
        });
        fit.loss.is_finite().then_some(child)
    }

    fn rounded(&self, input: usize, power: f64, keep_real: bool) -> Expr {
        let power = power.clamp(-LARGEST_POWER, LARGEST_POWER);
        let from_whole = (power - power.round()).abs();
        let halves = match self.context.space.algebra.lowest[input] > 0.0 {
            // The fit saw only the size of the input, so its sign must not come in.
            false => 4.0 * (0.5 * power).round(),
            true if keep_real && from_whole > 0.1 => return Expr::parameter(power),
            true if from_whole > 0.4 => (2.0 * power).round(),
            true => 2.0 * power.round(),
        };
        Exact::new(halves as i64, 2, 0).unwrap_or(Exact::ZERO).into()
    }
}
