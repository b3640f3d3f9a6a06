//! Equations and constants with as few digits as keep them true.

use symcore::{Constant, DataError, Dataset, Equation, Member, Table};

const FEWEST_DIGITS: usize = 5;
const PROBE_ROWS: usize = 256;

pub(crate) struct Readable {
    rows: Table,
}

impl Readable {
    pub(crate) fn new(data: &Dataset) -> Result<Self, DataError> {
        let stride = data.rows().div_ceil(PROBE_ROWS);
        let thinned = data
            .inputs()
            .iter()
            .map(|(name, values)| (name, Vec::from_iter(values.iter().step_by(stride).copied())));
        Ok(Self { rows: Table::new(thinned)? })
    }

    /// Constants that nearly cancel, as with years or Unix times, need more digits than others.
    pub(crate) fn rounded(&self, equation: &Equation) -> Equation {
        let values = |equation: &Equation| equation.predict(&self.rows).unwrap_or_default();
        let exact = values(equation);
        let [low, high] =
            [f64::min, f64::max].map(|pick| exact.iter().copied().fold(f64::NAN, pick));
        let tolerance = if high > low { 1e-3 * (high - low) } else { 1e-4 * high.abs() };
        let is_true = |rounded: &Equation| {
            values(rounded).iter().zip(&exact).all(|(a, b)| (a - b).abs() <= tolerance)
        };
        (FEWEST_DIGITS..17)
            .map(|digits| equation.rounded(digits))
            .find(is_true)
            .unwrap_or(equation.clone())
    }
}

/// A column's name must not steer a terminal, or break a page.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The lines that go under an equation: its derived inputs, and its constants.
pub(crate) fn details(Member { equation, constants, .. }: &Member) -> impl Iterator<Item = String> {
    let definitions = equation.definitions().map(|own| format!("{} = {own}", own.target()));
    // A bare value says nothing that the equation has not.
    definitions.chain(constants.iter().map(constant).filter(|line| line.parse::<f64>().is_err()))
}

/// Such as `b = 0.2513 ± 0.0021 1/s`, with the value cut where its error has two digits.
fn constant(Constant { name, value, error, unit, .. }: &Constant) -> String {
    let rounded = |number: f64, digits: usize| {
        let number: f64 = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
        if number == 0.0 || (1e-4..1e7).contains(&number.abs()) {
            number.to_string()
        } else {
            format!("{number:e}")
        }
    };
    let decade = |number: f64| number.abs().log10().floor();
    let figures = match *error {
        Some(error) if error > 1e-9 * value.abs() => {
            format!(
                "{} ± {}",
                rounded(*value, (decade(*value) - decade(error) + 2.0).max(2.0) as usize),
                rounded(error, 2)
            )
        }
        Some(_) => rounded(*value, 10),
        None => rounded(*value, 6),
    };
    let name = name.as_ref().map_or(String::new(), |name| format!("{name} = "));
    let unit = unit
        .as_ref()
        .filter(|unit| *unit != "1")
        .map_or(String::new(), |unit| format!(" [{unit}]"));
    let doubt =
        if error.is_none() { " (no standard error: at a bound, or not determined)" } else { "" };
    format!("{name}{figures}{unit}{doubt}")
}
