//! Each primitive on the device: its domain, its value and its slopes.
//!
//! Drivers may assume that there is no NaN, so domains are tested outright and not by their result.

use std::f32::consts::{PI, TAU};

use cubecl::prelude::*;

use super::layout::code;

/// By the bits, which no compiler can reason away.
#[cube]
pub(super) fn is_finite(x: f32) -> bool {
    (u32::reinterpret(x) & 0x7fff_ffff) < 0x7f80_0000
}

#[cube]
pub(super) fn is_number(x: f32) -> bool {
    (u32::reinterpret(x) & 0x7fff_ffff) <= 0x7f80_0000
}

#[cube]
fn indicator(condition: bool) -> f32 {
    select(condition, 1.0f32, 0.0f32)
}

#[cube]
pub(super) fn is_in_domain(op: u32, a: f32, b: f32) -> bool {
    let mut inside = true;
    if op == code::DIV {
        inside = b != 0.0;
    } else if op == code::POW {
        inside = a > 0.0 || (a == 0.0 && b >= 0.0) || (a < 0.0 && b == b.floor());
    } else if op == code::SQRT {
        inside = a >= 0.0;
    } else if op == code::LOG {
        inside = a > 0.0;
    } else if op == code::ASIN || op == code::ACOS {
        inside = a.abs() <= 1.0;
    }
    inside
}

/// The devices' own `pow` is undefined for a base of 0 or less.
#[cube]
fn power(a: f32, b: f32) -> f32 {
    let is_odd = (b * 0.5).floor() != b * 0.5;
    let size = select(a == 0.0, indicator(b == 0.0), (b * a.abs().max(1e-37).ln()).exp());
    select(a < 0.0 && is_odd, -size, size)
}

/// The same angle within ±π, beyond which WGSL promises nothing. A turn is taken in two parts, the
/// first so short that its multiples are exact.
#[cube]
fn reduced(angle: f32) -> f32 {
    let turns = (angle / TAU).round();
    // The bound keeps a driver from merging the two parts again.
    let rest = (angle - turns * 6.281_25).max(-1e30);
    (rest - turns * 1.935_307_2e-3).clamp(-PI, PI)
}

#[cube]
pub(super) fn value(op: u32, a: f32, b: f32) -> f32 {
    match op {
        code::ADD => a + b,
        code::SUB => a - b,
        code::MUL => a * b,
        code::DIV => a / b,
        code::POW => power(a, b),
        code::MIN => a.min(b),
        code::MAX => a.max(b),
        code::NEG => -a,
        code::SQRT => a.sqrt(),
        code::EXP => a.exp(),
        code::LOG => a.ln(),
        code::SIN => reduced(a).sin(),
        code::COS => reduced(a).cos(),
        code::TAN => reduced(a).tan(),
        code::TANH => a.clamp(-15.0, 15.0).tanh(),
        code::ASIN => a.asin(),
        code::ACOS => a.acos(),
        code::ATAN => a.atan(),
        code::ABS => a.abs(),
        _ => indicator(a > 0.0),
    }
}

/// The slope of `out = op(a, b)` in `a`.
#[cube]
pub(super) fn first_slope(op: u32, a: f32, b: f32, out: f32) -> f32 {
    match op {
        code::ADD | code::SUB => indicator(true),
        code::MUL => b,
        code::DIV => 1.0 / b,
        code::POW => select(a == 0.0, 0.0, b * out / a),
        code::MIN => indicator(a < b),
        code::MAX => indicator(a > b),
        code::NEG => -indicator(true),
        code::SQRT => 0.5 / out,
        code::EXP => out,
        code::LOG => 1.0 / a,
        code::SIN => reduced(a).cos(),
        code::COS => -reduced(a).sin(),
        code::TAN => 1.0 + out * out,
        code::TANH => 1.0 - out * out,
        code::ASIN => 1.0 / f32::sqrt(1.0f32 - a * a),
        code::ACOS => -(1.0f32 / f32::sqrt(1.0f32 - a * a)),
        code::ATAN => 1.0 / (1.0 + a * a),
        code::ABS => indicator(a > 0.0) - indicator(a < 0.0),
        _ => indicator(false),
    }
}

/// The slope of `out = op(a, b)` in `b`.
#[cube]
pub(super) fn second_slope(op: u32, a: f32, b: f32, out: f32) -> f32 {
    match op {
        code::ADD => indicator(true),
        code::SUB => -indicator(true),
        code::MUL => a,
        code::DIV => -out / b,
        code::POW => out * a.max(1e-37).ln(),
        code::MIN => indicator(a >= b),
        code::MAX => indicator(a <= b),
        _ => indicator(false),
    }
}
