//! Physical units.

use std::fmt;
use std::ops::{Div, Mul};

use crate::numbers::significant;

pub(crate) const BASE_UNITS: [&str; 7] = ["kg", "m", "s", "A", "K", "mol", "cd"];
const TIME: usize = 2;
/// A unit is shown with the first of these that leaves its multiple a power of ten.
const TIMES: [(&str, f64); 4] = [("s", 1.0), ("min", 60.0), ("h", 3600.0), ("d", 86400.0)];
/// Powers that differ by less than this are equal.
pub(crate) const TOLERANCE: f64 = 1e-9;

/// A multiple of a product of powers of the SI base units.
///
/// It is written as a formula over SI symbols, which may have prefixes.
///
/// ```
/// use symcore::Unit;
///
/// assert_eq!("J/(mol*K)".parse::<Unit>()?.to_string(), "kg*m^2/(s^2*K*mol)");
/// assert_eq!("km/ms".parse::<Unit>()?.to_string(), "1e6*m/s");
/// # Ok::<(), symcore::DataError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    /// The power of each base unit, and last the power of ten.
    pub(crate) powers: [f64; 8],
}

impl Unit {
    /// The unit of a pure number.
    pub const ONE: Self = Self { powers: [0.0; 8] };

    /// The unit of a quantity's power.
    pub fn powf(self, exponent: f64) -> Self {
        Self { powers: self.powers.map(|power| power * exponent) }
    }

    /// Whether it is a multiple of [`ONE`](Self::ONE), as `km/m` is.
    pub fn is_dimensionless(self) -> bool {
        self.dimensions().iter().all(|power| power.abs() < TOLERANCE)
    }

    pub(crate) fn dimensions(&self) -> &[f64] {
        &self.powers[..BASE_UNITS.len()]
    }

    pub(crate) fn multiple(factor: f64) -> Self {
        let mut unit = Self::ONE;
        unit.powers[BASE_UNITS.len()] = factor.log10();
        unit
    }
}

impl PartialEq for Unit {
    fn eq(&self, other: &Self) -> bool {
        (*self / *other).powers.iter().all(|power| power.abs() < TOLERANCE)
    }
}

impl Mul for Unit {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { powers: std::array::from_fn(|base| self.powers[base] + other.powers[base]) }
    }
}

impl Div for Unit {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.mul(other.powf(-1.0))
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let multiple = |seconds: f64| {
            significant(
                10f64.powf(self.powers[BASE_UNITS.len()]) / seconds.powf(self.powers[TIME]),
                10,
            )
        };
        let is_round =
            |(_, seconds): &(_, f64)| significant(multiple(*seconds).log10(), 8).fract() == 0.0;
        let (time, seconds) = TIMES.into_iter().find(is_round).unwrap_or(TIMES[0]);
        let mut bases = BASE_UNITS;
        bases[TIME] = time;
        let side = |sign: f64| {
            let powers = bases.iter().zip(self.powers.map(|power| sign * power));
            let factor = |(base, power): (&&str, f64)| match significant(power, 10) {
                1.0 => base.to_string(),
                power => format!("{base}^{power}"),
            };
            powers.filter(|(_, power)| *power > TOLERANCE).map(factor).collect::<Vec<_>>()
        };
        let (mut above, below) = (side(1.0), side(-1.0));
        match multiple(seconds) {
            1.0 => above.extend(above.is_empty().then(|| "1".to_owned())),
            multiple => above.insert(0, format!("{multiple:e}")),
        }
        match &below[..] {
            [] => write!(f, "{}", above.join("*")),
            [only] => write!(f, "{}/{only}", above.join("*")),
            _ => write!(f, "{}/({})", above.join("*"), below.join("*")),
        }
    }
}
