//! Reads units from text.

use std::str::FromStr;

use crate::data::DataError;
use crate::expr::{Blank, Parser, View};
use crate::operator::{Binary, Unary};
use crate::unit::{BASE_UNITS, Unit};

/// The symbols that may take a prefix, in terms of the base units and earlier ones.
const PREFIXABLE: &str = "g=1e-3*kg rad=1 sr=1 Hz=1/s N=kg*m/s^2 Pa=N/m^2 J=N*m W=J/s C=A*s V=W/A \
    F=C/V ohm=V/A Ω=ohm Ω=ohm S=A/V Wb=V*s T=Wb/m^2 H=Wb/A lm=cd lx=lm/m^2 Bq=1/s Gy=J/kg Sv=Gy \
    kat=mol/s L=1e-3*m^3 l=L eV=1.602176634e-19*J bar=1e5*Pa";
/// Units that are accepted beside the SI.
const OTHERS: &str = "min=60*s h=3600*s d=86400*s deg=pi/180 t=1e3*kg au=149597870700*m";
const PREFIXES: &str = "P=15 T=12 G=9 M=6 k=3 h=2 da=1 d=-1 c=-2 m=-3 u=-6 µ=-6 μ=-6 n=-9 p=-12 \
    f=-15 a=-18";

fn entries(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.split_whitespace().filter_map(|entry| entry.split_once('='))
}

fn defined(symbol: &str, table: &str) -> Option<Unit> {
    entries(table).find(|(own, _)| *own == symbol)?.1.parse().ok()
}

fn prefixable(symbol: &str) -> Option<Unit> {
    let base = BASE_UNITS.iter().position(|own| *own == symbol);
    let base = base.map(|base| Unit { powers: std::array::from_fn(|at| f64::from(at == base)) });
    base.or_else(|| defined(symbol, PREFIXABLE))
}

fn named(symbol: &str) -> Option<Unit> {
    let prefixed = |(prefix, power): (&str, &str)| {
        let unit = prefixable(symbol.strip_prefix(prefix)?)?;
        Some(unit * Unit::multiple(10.0).powf(power.parse().ok()?))
    };
    prefixable(symbol)
        .or_else(|| defined(symbol, OTHERS))
        .or_else(|| entries(PREFIXES).find_map(prefixed))
}

impl FromStr for Unit {
    type Err = DataError;

    fn from_str(text: &str) -> Result<Self, DataError> {
        let invalid =
            |reason: String| DataError::Unit { text: text.chars().take(100).collect(), reason };
        let formula = text.replace(['·', '⋅'], "*").replace('²', "^2").replace('³', "^3");
        let (expr, blanks) = Parser::parse_with_blanks(&formula, &[""; 0])
            .map_err(|error| invalid(format!("{}; write it like kg*m/s^2", error.problem)))?;
        let symbol = |blank: &Blank| match blank {
            Blank::Constant(name) if let Some(unit) = named(name) => Ok(unit),
            _ => Err(invalid(format!("{:?} is not an SI symbol", blank.name()))),
        };
        let symbols: Vec<Unit> = blanks.iter().map(symbol).collect::<Result<_, _>>()?;
        // Each part is a unit, and also a number if it has no symbols.
        let number = |value: f64| Some((Unit::multiple(value), Some(value)));
        let unit = expr.fold(|view: View<Option<(Unit, Option<f64>)>>| match view {
            View::Input(index) => Some((symbols[index], None)),
            View::Exact(exact) => number(exact.value()),
            View::Parameter { value, .. } => number(value),
            View::Unary(Unary::Sqrt, a) => Some((a?.0.powf(0.5), None)),
            View::Binary(Binary::Mul, a, b) => Some((a?.0 * b?.0, None)),
            View::Binary(Binary::Div, a, b) => Some((a?.0 / b?.0, None)),
            View::Binary(Binary::Pow, a, b) => Some((a?.0.powf(b?.1?), None)),
            _ => None,
        });
        let unit =
            unit.map(|(unit, _)| unit).filter(|unit| unit.powers.iter().all(|p| p.is_finite()));
        unit.ok_or_else(|| invalid("it is not a product of powers".to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_have_their_si_meaning() {
        for (text, expected) in [
            ("F", "s^4*A^2/(kg*m^2)"),
            ("mm", "1e-3*m"),
            ("min", "min"),
            ("km/h", "1e3*m/h"),
            ("kW·h", "3.6e6*kg*m^2/s^2"),
            ("hPa", "1e2*kg/(m*s^2)"),
            ("mmol/L", "mol/m^3"),
            ("V/sqrt(Hz)", "kg*m^2/(s^2.5*A)"),
            ("s^-1", "1/s"),
            ("rad", "1"),
        ] {
            assert_eq!(text.parse::<Unit>().unwrap().to_string(), expected);
        }
    }

    #[test]
    fn what_is_no_unit_is_refused() {
        for text in ["", "degC", "m + s", "J/mol K", "m^s", "0", "-1", "f(m)"] {
            assert!(text.parse::<Unit>().is_err(), "{text}");
        }
    }
}
