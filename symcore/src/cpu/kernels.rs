//! Each primitive and its derivative over one block of rows.
//!
//! Everything here is inlined into its caller, and so compiled for each instruction set that the
//! caller dispatches to.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::math;
use crate::data::{BLOCK, Block};
use crate::operator::{Binary, Unary};

#[inline(always)]
pub(crate) fn fill(out: &mut Block, value: impl Fn(usize) -> f64) {
    for row in 0..BLOCK {
        out[row] = value(row);
    }
}

#[inline(always)]
pub(crate) fn any(test: impl Fn(usize) -> bool) -> bool {
    // Without a short circuit, the loop vectorises.
    (0..BLOCK).fold(0, |found, row| found | u64::from(test(row))) != 0
}

/// The sum of products of two runs of blocks, added in the same order whatever the vector width.
///
/// The compiler does not vectorise a sum well by itself, so this one is explicit.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[Block], b: &[Block]) -> f64 {
    let [mut even, mut odd] = [f64x8::splat(simd, 0.0); 2];
    for (a, b) in a.iter().zip(b) {
        for at in (0..BLOCK).step_by(16) {
            even = f64x8::from_slice(simd, &a[at..at + 8])
                .mul_add(f64x8::from_slice(simd, &b[at..at + 8]), even);
            odd = f64x8::from_slice(simd, &a[at + 8..at + 16])
                .mul_add(f64x8::from_slice(simd, &b[at + 8..at + 16]), odd);
        }
    }
    let (low, high) = (even + odd).split();
    (low + high).reduce_sum()
}

/// Runs `fast` on every row, then `std` on the rare rows that `fast` does not cover.
macro_rules! with_fallback {
    ($out:ident, $a:ident, $fast:path, $covers:path, $primitive:expr) => {{
        for (out, a) in $out.as_chunks_mut().0.iter_mut().zip($a.as_chunks().0) {
            *out = $fast(a);
        }
        if any(|row| !$covers($a[row])) {
            for row in (0..BLOCK).filter(|&row| !$covers($a[row])) {
                $out[row] = $primitive.value($a[row]);
            }
        }
    }};
}

#[inline(always)]
pub(super) fn unary(primitive: Unary, a: &Block, out: &mut Block) {
    match primitive {
        Unary::Exp => with_fallback!(out, a, math::exp, math::exp_covers, Unary::Exp),
        Unary::Log => with_fallback!(out, a, math::log, math::log_covers, Unary::Log),
        Unary::Sin => with_fallback!(out, a, math::sin, math::angle_covers, Unary::Sin),
        Unary::Cos => with_fallback!(out, a, math::cos, math::angle_covers, Unary::Cos),
        Unary::Neg => fill(out, |row| -a[row]),
        Unary::Sqrt => fill(out, |row| a[row].sqrt()),
        Unary::Abs => fill(out, |row| a[row].abs()),
        Unary::Step => fill(out, |row| Unary::Step.value(a[row])),
        Unary::Tan | Unary::Tanh | Unary::Asin | Unary::Acos | Unary::Atan => {
            fill(out, |row| primitive.value(a[row]));
        }
    }
}

#[inline(always)]
pub(super) fn binary(primitive: Binary, a: &Block, b: &Block, out: &mut Block) {
    match primitive {
        Binary::Add => fill(out, |row| a[row] + b[row]),
        Binary::Sub => fill(out, |row| a[row] - b[row]),
        Binary::Mul => fill(out, |row| a[row] * b[row]),
        Binary::Div => fill(out, |row| Binary::Div.value(a[row], b[row])),
        Binary::Min => fill(out, |row| Binary::Min.value(a[row], b[row])),
        Binary::Max => fill(out, |row| Binary::Max.value(a[row], b[row])),
        Binary::Pow => {
            let arguments = a.as_chunks().0.iter().zip(b.as_chunks().0);
            for (out, (a, b)) in out.as_chunks_mut().0.iter_mut().zip(arguments) {
                *out = math::pow(a, b);
            }
            if any(|row| out[row].is_nan()) {
                for row in 0..BLOCK {
                    if out[row].is_nan() {
                        out[row] = Binary::Pow.value(a[row], b[row]);
                    }
                }
            }
        }
    }
}

/// Adds `seed · slope` to an adjoint.
#[inline(always)]
pub(super) fn chain(adjoint: &mut Block, seed: &Block, slope: impl Fn(usize) -> f64) {
    for row in 0..BLOCK {
        adjoint[row] = seed[row].mul_add(slope(row), adjoint[row]);
    }
}

/// Passes `seed`, the adjoint of `out = primitive(a)`, back to `a`.
#[inline(always)]
pub(super) fn unary_back(primitive: Unary, a: &Block, out: &Block, seed: &Block, to: &mut Block) {
    match primitive {
        Unary::Neg => chain(to, seed, |_| -1.0),
        Unary::Sqrt => chain(to, seed, |row| 0.5 / out[row]),
        Unary::Exp => chain(to, seed, |row| out[row]),
        Unary::Log => chain(to, seed, |row| 1.0 / a[row]),
        Unary::Sin | Unary::Cos => {
            let (other, sign) =
                if primitive == Unary::Sin { (Unary::Cos, 1.0) } else { (Unary::Sin, -1.0) };
            let mut slope = Block::ZERO;
            unary(other, a, &mut slope);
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
            let mut log = Block::ZERO;
            unary(Unary::Log, a, &mut log);
            chain(to, seed, |row| out[row] * log[row]);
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
    fn functions_are_within_three_ulp_of_std() {
        let mut out = Block::ZERO;
        for primitive in [Unary::Exp, Unary::Log, Unary::Sin, Unary::Cos] {
            for a in arguments(1) {
                unary(primitive, &a, &mut out);
                for (&a, &value) in a.iter().zip(out.iter()) {
                    assert!(
                        ulps(value, primitive.value(a)) <= 3,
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
                binary(Binary::Pow, &a, &b, &mut out);
                for row in 0..BLOCK {
                    let (a, b, value) = (a[row], b[row], out[row]);
                    assert!(ulps(value, Binary::Pow.value(a, b)) <= 4, "{a:e}^{b:e} = {value:e}");
                }
            }
        }
    }
}
