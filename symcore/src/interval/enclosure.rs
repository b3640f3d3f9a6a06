//! Carries intervals through a formula: forward-mode differentiation, on intervals.

use std::f64::consts::FRAC_PI_2;

use super::Interval;
use crate::expr::{Expr, View};
use crate::operator::{Binary, Operator, Unary};

/// The values of each argument at which a native operator without bounds of its own is sampled.
const SAMPLES: usize = 17;

/// Bounds on a value, and on its slope along one input.
#[derive(Clone, Copy)]
pub(crate) struct Enclosure {
    pub value: Interval,
    pub slope: Interval,
}

/// Over the box with these `sides`, one for each input. `None` if the formula may have no value
/// somewhere in it.
pub(crate) fn enclosure(
    expr: &Expr,
    sides: &[Interval],
    along: Option<usize>,
) -> Option<Enclosure> {
    let slope = |input| Interval::point(f64::from(Some(input) == along));
    enclosed(expr, &|input| Enclosure { value: sides[input], slope: slope(input) })
}

fn enclosed(expr: &Expr, input: &dyn Fn(usize) -> Enclosure) -> Option<Enclosure> {
    let constant = |value| Enclosure { value: Interval::point(value), slope: Interval::ZERO };
    expr.fold(|view: View<Option<Enclosure>>| match view {
        View::Input(index) => Some(input(index)),
        View::Exact(exact) => Some(constant(exact.value())),
        View::Parameter { value, .. } => Some(constant(value)),
        View::Unary(primitive, a) => {
            let (a, value) = (a?, a?.value.unary(primitive)?);
            Some(Enclosure { value, slope: unary_slope(primitive, a.value, value) * a.slope })
        }
        View::Binary(primitive, a, b) => {
            let (a, b) = (a?, b?);
            let value = a.value.binary(primitive, b.value)?;
            Some(Enclosure { value, slope: binary_slope(primitive, a, b, value) })
        }
        View::Custom(operator, arguments) => {
            let arguments: Vec<Enclosure> = arguments.into_iter().collect::<Option<_>>()?;
            match operator.formula() {
                Some(formula) => enclosed(formula.body(), &|index| arguments[index]),
                None => native(&**operator, &arguments),
            }
        }
    })
}

fn unary_slope(primitive: Unary, a: Interval, value: Interval) -> Interval {
    let (one, power) = (Interval::ONE, |base: Interval, to| base.power(Interval::point(to)));
    match primitive {
        Unary::Neg => -one,
        Unary::Sqrt => (value + value).reciprocal(),
        Unary::Exp => value,
        Unary::Log => a.reciprocal(),
        Unary::Sin => a.wave(f64::cos, 0.0),
        Unary::Cos => -a.wave(f64::sin, FRAC_PI_2),
        Unary::Tan => one + power(value, 2.0),
        Unary::Tanh => one - power(value, 2.0),
        Unary::Asin => power(one - power(a, 2.0), -0.5),
        Unary::Acos => -unary_slope(Unary::Asin, a, value),
        Unary::Atan => (one + power(a, 2.0)).reciprocal(),
        Unary::Abs if a.low >= 0.0 => one,
        Unary::Abs if a.high <= 0.0 => -one,
        Unary::Abs => one.hull(-one),
        Unary::Step if value.low == value.high => Interval::ZERO,
        Unary::Step => Interval::NOT_NEGATIVE,
    }
}

fn binary_slope(primitive: Binary, a: Enclosure, b: Enclosure, value: Interval) -> Interval {
    match primitive {
        Binary::Add => a.slope + b.slope,
        Binary::Sub => a.slope - b.slope,
        Binary::Mul => a.slope * b.value + a.value * b.slope,
        Binary::Div => (a.slope - value * b.slope) * b.value.reciprocal(),
        Binary::Pow => {
            let by_base = b.value * a.value.power(b.value - Interval::ONE);
            by_base * a.slope + value * a.value.mapped(f64::ln) * b.slope
        }
        Binary::Min | Binary::Max => {
            let (lower, higher) = if a.value.low < b.value.low { (a, b) } else { (b, a) };
            match (lower.value.high < higher.value.low, primitive) {
                (true, Binary::Min) => lower.slope,
                (true, _) => higher.slope,
                (false, _) => a.slope.hull(b.slope),
            }
        }
    }
}

fn native(operator: &dyn Operator, arguments: &[Enclosure]) -> Option<Enclosure> {
    let sides = Vec::from_iter(arguments.iter().map(|own| own.value.low..=own.value.high));
    let bounds = |by: Option<usize>| match operator.bounds(&sides, by) {
        Some(range) => Some(Interval::around(<[f64; 2]>::from(range.into_inner()))),
        None => sampled(arguments, |at| {
            by.map_or_else(|| operator.value(at), |by| operator.derivative(at, by))
        }),
    };
    let mut slope = Interval::ZERO;
    for (index, argument) in
        arguments.iter().enumerate().filter(|(_, own)| own.slope != Interval::ZERO)
    {
        slope = slope + bounds(Some(index)).unwrap_or(Interval::ALL) * argument.slope;
    }
    Some(Enclosure { value: bounds(None)?, slope })
}

/// The range of a function on a grid over its arguments, unless it is NaN there.
fn sampled(arguments: &[Enclosure], function: impl Fn(&[f64]) -> f64) -> Option<Interval> {
    let value = |point: usize| {
        let coordinate = |(Enclosure { value, .. }, place): (&Enclosure, usize)| {
            let share = (place % SAMPLES) as f64 / (SAMPLES - 1) as f64;
            (value.low + share * (value.high - value.low)).min(value.high)
        };
        let at = Vec::from_iter(arguments.iter().zip([point, point / SAMPLES]).map(coordinate));
        Some(function(&at)).filter(|value| !value.is_nan())
    };
    let values: Option<Vec<f64>> = (0..SAMPLES.pow(arguments.len() as u32)).map(value).collect();
    values.map(Interval::around)
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::numbers::Rng;

    fn random_formula(depth: usize, rng: &mut Rng) -> Expr {
        let argument = |rng: &mut Rng| random_formula(depth - 1, rng);
        match rng.random_range(0..if depth == 0 { 4 } else { 10 }) {
            0 => Expr::parameter(rng.random_range(-2.0..2.0)),
            1 => Expr::integer(rng.random_range(-3..4)),
            2 | 3 => Expr::input(rng.random_range(0..2)),
            4..7 => argument(rng).unary(*Unary::ALL.choose(rng).unwrap()),
            _ => argument(rng).binary(*Binary::ALL.choose(rng).unwrap(), argument(rng)),
        }
    }

    #[test]
    fn values_and_chords_stay_within_the_bounds() {
        let (rng, mut checked) = (&mut Rng::seed_from_u64(0), 0);
        for _ in 0..20_000 {
            let expr = random_formula(4, rng);
            let sides =
                [(); 2].map(|()| Interval::around([(); 2].map(|()| rng.random_range(-2.0..4.0))));
            let Some(Enclosure { value, slope }) = enclosure(&expr, &sides, Some(0)) else {
                continue;
            };
            let [x, other_x, y] =
                [0, 0, 1].map(|input| rng.random_range(sides[input].low..=sides[input].high));
            let [here, there] = [x, other_x].map(|x| expr.evaluate(&[x, y]));
            if value.low.is_finite() && value.high.is_finite() {
                let rounding = 1e-9 * (1.0 + here.abs() + there.abs());
                let text = expr.text(&["x", "y"]);
                assert!(
                    !here.is_nan() && Interval::point(here).beyond(value) <= rounding,
                    "{text}"
                );
                let rise = slope * Interval::point(other_x - x);
                assert!(Interval::point(there - here).beyond(rise) <= rounding, "{text}");
                checked += 1;
            }
        }
        assert!(checked > 10_000);
    }
}
