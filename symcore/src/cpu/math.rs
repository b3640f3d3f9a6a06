//! Elementary functions without branches or tables, so that loops over them vectorise.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there. They use only
//! correctly rounded operations, so every instruction set gives the same bits.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Adding this rounds to a whole number and leaves that number in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// What `LN_2` lacks of ln 2.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;
/// What `PI` lacks of π, and what those two still lack.
const PI_TAILS: [f64; 2] = [1.224_646_799_147_353_2e-16, -2.994_769_809_718_339_7e-33];
/// Beyond this, three parts of π no longer give the remainder to full precision.
const LARGEST_ANGLE: f64 = 1e12;
/// Beyond this, the logarithm's error would grow to several ulp in a power.
const LARGEST_POWER: f64 = 150.0;

/// `sign^k / (first + k·stride)!`
const fn taylor<const N: usize>(first: usize, stride: usize, sign: f64) -> [f64; N] {
    let mut coefficients = [0.0; N];
    let (mut factorial, mut order, mut signed, mut k) = (1.0, 0, 1.0, 0);
    while k < N {
        while order < first + k * stride {
            order += 1;
            factorial *= order as f64;
        }
        coefficients[k] = signed / factorial;
        signed *= sign;
        k += 1;
    }
    coefficients
}

/// (eʳ − 1 − r) / r²
const EXP_SERIES: [f64; 12] = taylor(2, 1, 1.0);
/// (r − sin r) / r³, in powers of r²
const SIN_SERIES: [f64; 10] = taylor(3, 2, -1.0);
/// (2·atanh s − 2s) / s³, in powers of s²
const LOG_SERIES: [f64; 10] = {
    let mut coefficients = [0.0; 10];
    let mut k = 0;
    while k < 10 {
        coefficients[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    coefficients
};

/// Sums the even and the odd powers apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    let square = x * x;
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even.mul_add(square, coefficients[2 * pair]);
        odd = odd.mul_add(square, coefficients[2 * pair + 1]);
    }
    odd.mul_add(x, even)
}

/// 2ⁿ, from `n + ROUNDER`.
#[inline(always)]
fn two_to_the(rounded: f64) -> f64 {
    f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

/// e to the power `x + tail`, as a factor near 1 and a power of two plus `ROUNDER`.
#[inline(always)]
fn exp_parts(x: f64, tail: f64) -> (f64, f64) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = n.mul_add(-LN_2, x) + n.mul_add(-LN_2_TAIL, tail);
    (1.0 + (r * r).mul_add(polynomial(r, &EXP_SERIES), r), rounded)
}

/// For arguments where [`exp_covers`].
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    let (factor, power) = exp_parts(x, 0.0);
    let value = factor * two_to_the(power);
    let value = if x > 710.0 { f64::INFINITY } else { value };
    if x < -746.0 { 0.0 } else { value }
}

/// All but the arguments whose value is subnormal or about to overflow.
#[inline(always)]
pub(super) fn exp_covers(x: f64) -> bool {
    !((x.abs() > 708.0) & (x.abs() <= 746.0))
}

/// `x` as `2^exponent · (1 + fraction)`, with `1 + fraction` between √½ and √2.
#[inline(always)]
fn split(x: f64) -> (f64, f64) {
    let offset = 1f64.to_bits() - FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits().wrapping_add(offset);
    let exponent = f64::from_bits(ROUNDER.to_bits() | (shifted >> 52)) - (ROUNDER + 1023.0);
    let mantissa = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    (exponent, mantissa - 1.0)
}

/// For arguments where [`log_covers`].
#[inline(always)]
pub(super) fn log(x: f64) -> f64 {
    let (exponent, f) = split(x);
    let s = f / (2.0 + f);
    // ln(1 + f) = 2s + s³·series, and 2s = f − s·f, which keeps the leading term exact.
    let correction = s * (s * s).mul_add(polynomial(s * s, &LOG_SERIES), -f);
    let value = exponent.mul_add(LN_2, f + exponent.mul_add(LN_2_TAIL, correction));
    if x > 0.0 { value } else { f64::NAN }
}

/// All but the subnormal arguments and infinity.
#[inline(always)]
pub(super) fn log_covers(x: f64) -> bool {
    !(((x > 0.0) & (x < f64::MIN_POSITIVE)) | (x == f64::INFINITY))
}

/// The logarithm as the sum of two floats, to about 60 bits.
#[inline(always)]
fn extended_log(x: f64) -> (f64, f64) {
    let (exponent, f) = split(x);
    let reciprocal = 1.0 / (2.0 + f);
    let s = f * reciprocal;
    let s_tail = s.mul_add(-f, s.mul_add(-2.0, f)) * reciprocal;
    let square = s * s;
    let series =
        (square * s).mul_add(polynomial(square, &LOG_SERIES), 2.0 * s_tail * (1.0 + square));
    let whole = exponent * LN_2;
    let whole_tail = exponent.mul_add(LN_2_TAIL, exponent.mul_add(LN_2, -whole));
    let head = whole + 2.0 * s;
    let tail = (2.0 * s - (head - whole)) + whole_tail + series;
    let sum = head + tail;
    (sum, tail - (sum - head))
}

/// NaN for the arguments that it leaves to `std`: all but normal positive bases and moderate results.
#[inline(always)]
pub(super) fn pow(base: f64, exponent: f64) -> f64 {
    let (head, tail) = extended_log(base);
    let product = exponent * head;
    let product_tail = exponent.mul_add(tail, exponent.mul_add(head, -product));
    let (factor, power) = exp_parts(product, product_tail);
    let covered =
        (base >= f64::MIN_POSITIVE) & (base <= f64::MAX) & (product.abs() < LARGEST_POWER);
    if covered { factor * two_to_the(power) } else { f64::NAN }
}

/// sin(x − turns·π), negated if the last bit of `parity` is set.
#[inline(always)]
fn reduced_sin(x: f64, turns: f64, parity: f64) -> f64 {
    let r = turns.mul_add(-PI_TAILS[1], turns.mul_add(-PI_TAILS[0], turns.mul_add(-PI, x)));
    let square = r * r;
    let value = (square * -r).mul_add(polynomial(square, &SIN_SERIES), r);
    f64::from_bits(value.to_bits() ^ (parity.to_bits() << 63))
}

/// For arguments where [`angle_covers`].
#[inline(always)]
pub(super) fn sin(x: f64) -> f64 {
    let rounded = x.mul_add(FRAC_1_PI, ROUNDER);
    reduced_sin(x, rounded - ROUNDER, rounded)
}

/// For arguments where [`angle_covers`].
#[inline(always)]
pub(super) fn cos(x: f64) -> f64 {
    let rounded = x.mul_add(FRAC_1_PI, 0.5) + ROUNDER;
    reduced_sin(x, (rounded - ROUNDER) - 0.5, rounded)
}

/// All but the huge arguments.
#[inline(always)]
pub(super) fn angle_covers(x: f64) -> bool {
    (x.abs() <= LARGEST_ANGLE) | x.is_nan()
}
