//! Elementary functions without branches or tables, so that they vectorise.
//!
//! Each reduces its argument to a short interval and evaluates a polynomial there. That is one long
//! chain of dependent operations, so each step is taken for several vectors before the next, which
//! keeps the CPU's pipelines full.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Adding this rounds to a whole number and leaves that number in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// What `LN_2` lacks of ln 2.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;
/// What `PI` lacks of π, and what those two still lack.
const PI_TAILS: [f64; 2] = [1.224_646_799_147_353_2e-16, -2.994_769_809_718_339_7e-33];
/// Beyond this, three parts of π no longer give the remainder to full precision.
const LARGEST_ANGLE: f64 = 1e12;
/// Beyond this, an exponential is near the ends of f64.
const LARGEST_EXPONENT: f64 = 707.0;
/// Beyond this, the logarithm's error would grow to several ulp in a power.
const LARGEST_POWER: f64 = 150.0;

const LANES: usize = 32;
pub(super) type Lanes = [f64; LANES];

// Chebyshev interpolants, lowest power first.
/// (eʳ − 1 − r) / r², for |r| ≤ ½ ln 2
const EXP: [f64; 10] = [
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662413,
    0.008333333333330062,
    0.0013888888917213717,
    0.00019841269863053618,
    2.4801521295954376e-05,
    2.7557268459997064e-06,
    2.7620088445409746e-07,
    2.510038549551032e-08,
];
/// (sin r − r) / r³ in powers of r², for |r| ≤ π/2
const SIN: [f64; 8] = [
    -0.16666666666666666,
    0.008333333333333316,
    -0.0001984126984125494,
    2.7557319219153625e-06,
    -2.5052107615772583e-08,
    1.6058977233147317e-10,
    -7.643967764934268e-13,
    2.731413203769e-15,
];
/// (2·atanh s − 2s) / s³ in powers of s², for |s| ≤ 3 − 2√2
const LOG: [f64; 7] = [
    0.666666666666667,
    0.39999999999899444,
    0.2857142862600327,
    0.22222211130259878,
    0.18182889455674947,
    0.15331710618210773,
    0.14616585424888623,
];
/// The same with one more term, since a power magnifies the error.
const FINE_LOG: [f64; 8] = [
    0.6666666666666666,
    0.4000000000000088,
    0.2857142857080323,
    0.2222222239180047,
    0.18181795630884753,
    0.15386240205813478,
    0.13268759668560612,
    0.13086767009948175,
];

#[inline(always)]
fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut lanes = [0.0; LANES];
    for (i, lane) in lanes.iter_mut().enumerate() {
        *lane = value(i);
    }
    lanes
}

/// The even and the odd powers are summed apart, which halves the chain.
#[inline(always)]
fn polynomial<const N: usize>(x: &Lanes, coefficients: &[f64; N]) -> Lanes {
    let square = lanes(|i| x[i] * x[i]);
    let mut sums = [[coefficients[N - 1]; LANES], [coefficients[N - 2]; LANES]];
    for (step, &coefficient) in coefficients[..N - 2].iter().rev().enumerate() {
        sums[step % 2] = lanes(|i| sums[step % 2][i].mul_add(square[i], coefficient));
    }
    lanes(|i| sums[N % 2][i].mul_add(x[i], sums[(N + 1) % 2][i]))
}

/// e to the power `x + tail`, if `x` is at most [`LARGEST_EXPONENT`] in size.
#[inline(always)]
fn extended_exp(x: &Lanes, tail: &Lanes) -> Lanes {
    let rounded = lanes(|i| x[i].mul_add(LOG2_E, ROUNDER));
    let r = lanes(|i| {
        let n = rounded[i] - ROUNDER;
        n.mul_add(-LN_2_TAIL, n.mul_add(-LN_2, x[i])) + tail[i]
    });
    let series = polynomial(&r, &EXP);
    lanes(|i| {
        let near_one = series[i].mul_add(r[i], 1.0).mul_add(r[i], 1.0);
        f64::from_bits(near_one.to_bits().wrapping_add(rounded[i].to_bits() << 52))
    })
}

/// For arguments where [`exp_covers`].
#[inline(always)]
pub(super) fn exp(x: &Lanes) -> Lanes {
    // Adding −0 changes nothing, so the compiler drops it.
    extended_exp(x, &[-0.0; LANES])
}

/// The arguments whose value is a normal number.
#[inline(always)]
pub(super) fn exp_covers(x: f64) -> bool {
    x.abs() <= LARGEST_EXPONENT
}

/// For arguments where [`tanh_covers`].
#[inline(always)]
pub(super) fn tanh(x: &Lanes) -> Lanes {
    // Beyond 20, it is 1.
    let r = lanes(|i| 2.0 * x[i].abs().min(20.0));
    let (whole, series) = (exp(&r), polynomial(&r, &EXP));
    // Near 0, subtracting 1 from the exponential would lose its digits.
    let less_one = |i: usize| {
        if r[i] < 0.5 * LN_2 { (r[i] * r[i]).mul_add(series[i], r[i]) } else { whole[i] - 1.0 }
    };
    lanes(|i| (less_one(i) / (less_one(i) + 2.0)).copysign(x[i]))
}

#[inline(always)]
pub(super) fn tanh_covers(x: f64) -> bool {
    !x.is_nan()
}

/// `x` as `2^exponent · (1 + fraction)`, with `1 + fraction` between √½ and √2.
#[inline(always)]
fn split(x: &Lanes) -> (Lanes, Lanes) {
    let least = FRAC_1_SQRT_2.to_bits();
    let shifted = |i: usize| x[i].to_bits().wrapping_add(1f64.to_bits() - least);
    let exponent =
        lanes(|i| f64::from_bits(ROUNDER.to_bits() | (shifted(i) >> 52)) - (ROUNDER + 1023.0));
    (exponent, lanes(|i| f64::from_bits((shifted(i) & ((1 << 52) - 1)) + least) - 1.0))
}

/// For arguments where [`log_covers`].
#[inline(always)]
pub(super) fn log(x: &Lanes) -> Lanes {
    let (exponent, f) = split(x);
    let s = lanes(|i| f[i] / (2.0 + f[i]));
    let square = lanes(|i| s[i] * s[i]);
    let series = polynomial(&square, &LOG);
    // ln(1 + f) = 2s + s³·series, and 2s = f − s·f, which keeps the leading term exact.
    lanes(|i| exponent[i].mul_add(LN_2, s[i].mul_add(square[i].mul_add(series[i], -f[i]), f[i])))
}

/// The positive normal numbers.
#[inline(always)]
pub(super) fn log_covers(x: f64) -> bool {
    (f64::MIN_POSITIVE..=f64::MAX).contains(&x)
}

/// The logarithm as the sum of two floats, to about 60 bits.
#[inline(always)]
fn extended_log(x: &Lanes) -> (Lanes, Lanes) {
    let (exponent, f) = split(x);
    let reciprocal = lanes(|i| 1.0 / (2.0 + f[i]));
    let s = lanes(|i| f[i] * reciprocal[i]);
    let square = lanes(|i| s[i] * s[i]);
    let series = polynomial(&square, &FINE_LOG);
    let head = lanes(|i| exponent[i] * LN_2 + 2.0 * s[i]);
    let tail = lanes(|i| {
        let (exponent, f, s, square) = (exponent[i], f[i], s[i], square[i]);
        let s_tail = s.mul_add(-f, s.mul_add(-2.0, f)) * reciprocal[i];
        let whole = exponent * LN_2;
        let whole_tail = exponent.mul_add(LN_2_TAIL, exponent.mul_add(LN_2, -whole));
        let rest = (square * s).mul_add(series[i], 2.0 * s_tail * (1.0 + square));
        (2.0 * s - (head[i] - whole)) + whole_tail + rest
    });
    let sum = lanes(|i| head[i] + tail[i]);
    (sum, lanes(|i| tail[i] - (sum[i] - head[i])))
}

/// NaN for the arguments that it does not cover: all but normal positive bases with moderate
/// results.
#[inline(always)]
pub(super) fn pow(base: &Lanes, exponent: &Lanes) -> Lanes {
    let (head, tail) = extended_log(base);
    let product = lanes(|i| exponent[i] * head[i]);
    let tail = lanes(|i| exponent[i].mul_add(tail[i], exponent[i].mul_add(head[i], -product[i])));
    let value = extended_exp(&product, &tail);
    lanes(|i| {
        if log_covers(base[i]) & (product[i].abs() < LARGEST_POWER) { value[i] } else { f64::NAN }
    })
}

/// sin(x − (n − offset)·π), negated if n is odd, where `rounded` is n plus `ROUNDER`.
#[inline(always)]
fn reduced_sin(x: &Lanes, rounded: &Lanes, offset: f64) -> Lanes {
    let r = lanes(|i| {
        let turns = (rounded[i] - ROUNDER) - offset;
        let r = turns.mul_add(-PI_TAILS[1], turns.mul_add(-PI_TAILS[0], turns.mul_add(-PI, x[i])));
        f64::from_bits(r.to_bits() ^ (rounded[i].to_bits() << 63))
    });
    let square = lanes(|i| r[i] * r[i]);
    let series = polynomial(&square, &SIN);
    lanes(|i| (square[i] * r[i]).mul_add(series[i], r[i]))
}

/// For arguments where [`angle_covers`].
#[inline(always)]
pub(super) fn sin(x: &Lanes) -> Lanes {
    reduced_sin(x, &lanes(|i| x[i].mul_add(FRAC_1_PI, ROUNDER)), 0.0)
}

/// For arguments where [`angle_covers`].
#[inline(always)]
pub(super) fn cos(x: &Lanes) -> Lanes {
    reduced_sin(x, &lanes(|i| x[i].mul_add(FRAC_1_PI, 0.5) + ROUNDER), 0.5)
}

/// All but the huge arguments. NaN gives NaN by itself.
#[inline(always)]
pub(super) fn angle_covers(x: f64) -> bool {
    x.abs() <= LARGEST_ANGLE || x.is_nan()
}
