//! Buckingham's theorem: a law without dimensional constants is a product of inputs that has the
//! target's dimensions, times a function of fewer dimensionless products.

use rand::seq::SliceRandom;

use super::{Balance, Constraint, solve};
use crate::data::{Sample, range};
use crate::expr::{Exact, Expr};
use crate::numbers::Rng;
use crate::operator::Binary;
use crate::unit::{BASE_UNITS, Unit};

/// How many choices of the inputs that set the scales are compared.
const CHOICES: usize = 64;
/// Every power is a whole number of these parts.
const PARTS: i64 = 60;

#[derive(Clone)]
pub(crate) struct Groups {
    /// A product with the target's dimensions.
    pub scale: Expr,
    /// Independent dimensionless products.
    pub groups: Vec<Expr>,
}

impl Groups {
    /// The simplest that it finds over `inputs`. `None` if they cannot make the target's dimensions.
    pub(crate) fn new(
        balance: &Balance,
        inputs: &[usize],
        sample: &Sample,
        rng: &mut Rng,
    ) -> Option<Self> {
        let ranges: Vec<(f64, f64)> = sample.inputs().map(range).collect();
        let choice = |_| {
            let mut order = inputs.to_vec();
            order.shuffle(rng);
            // The inputs that set the scales are divided by, and have their roots taken.
            order.sort_by_key(|&input| (ranges[input].0 <= 0.0, ranges[input].1 >= 0.0));
            Self::in_order(balance, &order)
        };
        (0..CHOICES).filter_map(choice).min_by_key(Self::awkwardness)
    }

    fn in_order(balance: &Balance, order: &[usize]) -> Option<Self> {
        let (mut scales, mut groups) = (Vec::new(), Vec::new());
        for &input in order {
            match product(balance, &scales, balance.inputs[input].powf(-1.0)) {
                Some(inverse) => groups.push(Expr::input(input) * inverse),
                None => scales.push(input),
            }
        }
        Some(Self { scale: product(balance, &scales, balance.target)?, groups })
    }

    fn awkwardness(&self) -> usize {
        let of = |expr: &Expr| {
            let powers = (0..=expr.root()).filter(|&site| expr.is_exponent(site));
            let cost =
                |power: f64| power.abs().ceil() as usize + 4 * usize::from(power.fract() != 0.0);
            powers.map(|site| 1 + cost(expr.subtree(site).evaluate(&[]))).sum::<usize>()
        };
        self.groups.iter().chain([&self.scale]).map(of).sum()
    }
}

/// The product of powers of `inputs` that has the dimensions of `unit`.
fn product(balance: &Balance, inputs: &[usize], unit: Unit) -> Option<Expr> {
    let constraint = |base: usize| Constraint {
        coefficients: inputs.iter().map(|&input| balance.inputs[input].powers[base]).collect(),
        sides: vec![unit.powers[base]],
    };
    let powers = solve((0..BASE_UNITS.len()).map(constraint).collect(), inputs.len(), 1)?;
    inputs.iter().zip(powers).try_fold(Expr::integer(1), |product, (&input, power)| {
        Some(match Exact::new((power[0] * PARTS as f64).round() as i64, PARTS, 0)? {
            Exact::ZERO => product,
            power => product * Expr::input(input).binary(Binary::Pow, power.into()),
        })
    })
}
