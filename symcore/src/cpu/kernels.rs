//! Each primitive and its derivative over one block of rows.
//!
//! The short ones are inlined, and so compiled for each instruction set that their caller dispatches
//! to. The series dispatch for themselves: inlined, their constants crowd the caller's registers.

use fearless_simd::{Level, dispatch};

use super::math;
use super::reduction::reduced;
use crate::block::{BLOCK, Block, any, fill, update};
use crate::operator::{Binary, Unary};

/// A function that runs a series on every row, and `mend`s the rare blocks that it does not cover.
macro_rules! series {
    ($name:ident, $covers:path, $mend:expr) => {
        #[inline(never)]
        fn $name(level: Level, a: &Block, out: &mut Block) {
            let has_gaps = dispatch!(level, _ => {
                for (out, &a) in out.as_chunks_mut().0.iter_mut().zip(a.as_chunks().0) {
                    *out = math::$name(&a);
                }
                any(|row| !$covers(a[row]))
            });
            if has_gaps {
                $mend(level, a, out, (0..BLOCK).filter(|&row| !$covers(a[row])));
            }
        }
    };
}

series!(exp, math::exp_covers, |_, a, out, gaps| one_by_one(Unary::Exp, a, out, gaps));
series!(log, math::log_covers, |_, a, out, gaps| one_by_one(Unary::Log, a, out, gaps));
series!(tanh, math::tanh_covers, |_, a, out, gaps| one_by_one(Unary::Tanh, a, out, gaps));
series!(sin, math::angle_covers, huge_sines::<0>);
series!(cos, math::angle_covers, huge_sines::<1>);

fn huge_sines<const QUARTER_TURNS: u128>(
    level: Level,
    a: &Block,
    out: &mut Block,
    gaps: impl Iterator<Item = usize> + Clone,
) {
    let [mut angles, mut sines] = [Block::ZERO; 2];
    gaps.clone().for_each(|row| angles[row] = reduced(a[row], QUARTER_TURNS));
    sin(level, &angles, &mut sines);
    gaps.for_each(|row| out[row] = sines[row]);
}

#[inline(never)]
fn pow(level: Level, a: &Block, b: &Block, out: &mut Block) {
    let has_gaps = dispatch!(level, _ => {
        let arguments = a.as_chunks().0.iter().zip(b.as_chunks().0);
        for (out, (&a, &b)) in out.as_chunks_mut().0.iter_mut().zip(arguments) {
            *out = math::pow(&a, &b);
        }
        any(|row| out[row].is_nan())
    });
    for row in (0..BLOCK).take_while(|_| has_gaps) {
        if out[row].is_nan() {
            out[row] = Binary::Pow.value(a[row], b[row]);
        }
    }
}

#[inline(never)]
fn one_by_one(primitive: Unary, a: &Block, out: &mut Block, rows: impl Iterator<Item = usize>) {
    rows.for_each(|row| out[row] = primitive.value(a[row]));
}

#[inline(always)]
pub(super) fn unary(level: Level, primitive: Unary, a: &Block, out: &mut Block) {
    match primitive {
        Unary::Exp => exp(level, a, out),
        Unary::Log => log(level, a, out),
        Unary::Sin => sin(level, a, out),
        Unary::Cos => cos(level, a, out),
        Unary::Tanh => tanh(level, a, out),
        Unary::Neg => fill(out, |row| -a[row]),
        Unary::Sqrt => fill(out, |row| a[row].sqrt()),
        Unary::Abs => fill(out, |row| a[row].abs()),
        Unary::Step => fill(out, |row| Unary::Step.value(a[row])),
        Unary::Tan | Unary::Asin | Unary::Acos | Unary::Atan => {
            one_by_one(primitive, a, out, 0..BLOCK);
        }
    }
}

#[inline(always)]
pub(super) fn binary(level: Level, primitive: Binary, a: &Block, b: &Block, out: &mut Block) {
    match primitive {
        Binary::Add => fill(out, |row| a[row] + b[row]),
        Binary::Sub => fill(out, |row| a[row] - b[row]),
        Binary::Mul => fill(out, |row| a[row] * b[row]),
        Binary::Div => fill(out, |row| a[row] / b[row]),
        Binary::Min => fill(out, |row| Binary::Min.value(a[row], b[row])),
        Binary::Max => fill(out, |row| Binary::Max.value(a[row], b[row])),
        Binary::Pow => pow(level, a, b, out),
    }
}

/// Makes `out` NaN on the rows where it is at a pole.
#[inline(always)]
pub(super) fn undefine(out: &mut Block, is_pole: impl Fn(usize) -> bool) {
    // All ones is a NaN, and setting them is cheaper than choosing.
    update(out, |row, value| {
        f64::from_bits(value.to_bits() | u64::from(is_pole(row)).wrapping_neg())
    });
}

/// Adds `seed · slope` to an adjoint.
#[inline(always)]
pub(super) fn chain(adjoint: &mut Block, seed: &Block, slope: impl Fn(usize) -> f64) {
    update(adjoint, |row, sum| seed[row].mul_add(slope(row), sum));
}

/// Passes `seed`, the adjoint of `out = primitive(a)`, back to `a`.
#[inline(always)]
pub(super) fn unary_back(
    level: Level,
    primitive: Unary,
    [a, out]: [&Block; 2],
    seed: &Block,
    to: &mut Block,
) {
    match primitive {
        Unary::Neg => chain(to, seed, |_| -1.0),
        Unary::Sqrt => chain(to, seed, |row| 0.5 / out[row]),
        Unary::Exp => chain(to, seed, |row| out[row]),
        Unary::Log => chain(to, seed, |row| 1.0 / a[row]),
        Unary::Sin | Unary::Cos => {
            let (other, sign) =
                if primitive == Unary::Sin { (Unary::Cos, 1.0) } else { (Unary::Sin, -1.0) };
            let mut slope = Block::ZERO;
            unary(level, other, a, &mut slope);
            chain(to, seed, |row| sign * slope[row]);
        }
        Unary::Tan => chain(to, seed, |row| 1.0 + out[row] * out[row]),
        Unary::Tanh => chain(to, seed, |row| 1.0 - out[row] * out[row]),
        Unary::Asin => chain(to, seed, |row| 1.0 / (1.0 - a[row] * a[row]).sqrt()),
        Unary::Acos => chain(to, seed, |row| -1.0 / (1.0 - a[row] * a[row]).sqrt()),
        Unary::Atan => chain(to, seed, |row| 1.0 / (1.0 + a[row] * a[row])),
        Unary::Abs => chain(to, seed, |row| f64::from(a[row] > 0.0) - f64::from(a[row] < 0.0)),
        Unary::Step => {}
    }
}

/// Passes `seed`, the adjoint of `out = primitive(a, b)`, back to `a` if `first`, else to `b`.
#[inline(always)]
pub(super) fn binary_back(
    level: Level,
    primitive: Binary,
    first: bool,
    [a, b, out]: [&Block; 3],
    seed: &Block,
    to: &mut Block,
) {
    match (primitive, first) {
        (Binary::Add, _) | (Binary::Sub, true) => chain(to, seed, |_| 1.0),
        (Binary::Sub, false) => chain(to, seed, |_| -1.0),
        (Binary::Mul, true) => chain(to, seed, |row| b[row]),
        (Binary::Mul, false) => chain(to, seed, |row| a[row]),
        (Binary::Div, true) => chain(to, seed, |row| 1.0 / b[row]),
        (Binary::Div, false) => chain(to, seed, |row| -out[row] / b[row]),
        (Binary::Pow, true) => chain(to, seed, |row| b[row] * out[row] / a[row]),
        (Binary::Pow, false) => {
            let mut logs = Block::ZERO;
            log(level, a, &mut logs);
            chain(to, seed, |row| out[row] * logs[row]);
        }
        (Binary::Min, _) => chain(to, seed, |row| f64::from((a[row] < b[row]) == first)),
        (Binary::Max, _) => chain(to, seed, |row| f64::from((a[row] > b[row]) == first)),
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::numbers::Rng;

    const SPECIAL: [f64; 16] = {
        use f64 as F;
        let (tiny, huge, infinity) = (F::MIN_POSITIVE, F::MAX, F::INFINITY);
        [
            0.0,
            -0.0,
            1.0,
            -1.0,
            2.0,
            -3.0,
            0.5,
            709.5,
            -709.5,
            -745.0,
            5e-324,
            tiny,
            huge,
            infinity,
            -infinity,
            F::NAN,
        ]
    };

    /// Blocks of every kind of float: any bits, ordinary sizes, near 1 and near multiples of π/2.
    fn arguments(seed: u64) -> impl Iterator<Item = Block> {
        let mut rng = Rng::seed_from_u64(seed);
        (0..6000).map(move |kind| {
            Block(std::array::from_fn(|_| match kind % 6 {
                0 => f64::from_bits(rng.random()),
                1 => rng.random_range(-760.0..760.0),
                2 => rng.random_range(-1.0..1.0) * 10f64.powf(rng.random_range(-3.0..13.0)),
                3 => 1.0 + rng.random_range(-0.45..0.45) * 10f64.powi(-rng.random_range(0..3)),
                4 => FRAC_PI_2 * 10f64.powf(rng.random_range(0.0..12.0)).round(),
                _ => SPECIAL[rng.random_range(0..SPECIAL.len())],
            }))
        })
    }

    fn ulps(a: f64, b: f64) -> u64 {
        if a == b || (a.is_nan() && b.is_nan()) { 0 } else { a.to_bits().abs_diff(b.to_bits()) }
    }

    #[test]
    fn functions_are_within_a_few_ulp_of_std() {
        let mut out = Block::ZERO;
        for primitive in [Unary::Exp, Unary::Log, Unary::Sin, Unary::Cos, Unary::Tanh] {
            let most = if primitive == Unary::Tanh { 6 } else { 3 };
            for a in arguments(1) {
                unary(Level::new(), primitive, &a, &mut out);
                for (&a, &value) in a.iter().zip(out.iter()) {
                    assert!(
                        ulps(value, primitive.value(a)) <= most,
                        "{primitive:?}({a:e}) = {value:e}"
                    );
                }
            }
        }
    }

    #[test]
    fn powers_are_within_four_ulp_of_std() {
        let mut out = Block::ZERO;
        for shift in 0..6 {
            for (a, b) in arguments(2).zip(arguments(3).skip(shift)) {
                binary(Level::new(), Binary::Pow, &a, &b, &mut out);
                for row in 0..BLOCK {
                    let (a, b, value) = (a[row], b[row], out[row]);
                    assert!(ulps(value, Binary::Pow.value(a, b)) <= 4, "{a:e}^{b:e} = {value:e}");
                }
            }
        }
    }
}
