//! Equations and constants with as few digits as keep them true.

use symcore::{Constant, DataError, Dataset, Equation, Format, Member, Table};

const FEWEST_DIGITS: usize = 5;
const PROBE_ROWS: usize = 256;

pub(crate) struct Readable {
    rows: Table,
}

/// With no rows to check on, it gives the fewest digits.
impl Default for Readable {
    fn default() -> Self {
        Self { rows: Table::without_columns(0) }
    }
}

impl Readable {
    pub(crate) fn new(data: &Dataset) -> Result<Self, DataError> {
        let rows = data.counted_rows();
        let probes = rows.iter().copied().step_by(rows.len().div_ceil(PROBE_ROWS));
        Ok(Self { rows: data.select(&Vec::from_iter(probes))?.inputs().clone() })
    }

    #[cfg(feature = "dynamics")]
    pub(crate) fn of_inputs(inputs: &Table) -> Result<Self, DataError> {
        let stride = inputs.rows().div_ceil(PROBE_ROWS);
        let thinned = inputs
            .iter()
            .map(|(name, values)| (name, Vec::from_iter(values.iter().step_by(stride).copied())));
        Ok(Self { rows: Table::new(thinned)? })
    }

    /// Where constants vary by group, their names stand in the formula, and a table gives them.
    pub(crate) fn formula(&self, member: &Member) -> String {
        grouped_form(member)
            .map_or_else(|| self.rounded(&member.equation).to_string(), str::to_owned)
    }

    /// As MathML: in the names of its constants, if it has any, and then with their values.
    pub(crate) fn typeset(&self, member: &Member) -> String {
        let is_named = member.constants.iter().any(|own| own.name.is_some() && own.group.is_none());
        let named = member.with_names().filter(|_| is_named).map(|own| own.export(Format::MathMl));
        let valued = self.rounded(member.with_look_ups().as_ref().unwrap_or(&member.equation));
        named.unwrap_or_default() + &valued.export(Format::MathMl)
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

/// The formula in the names of its constants, if some of those vary by group.
pub(crate) fn grouped_form(member: &Member) -> Option<&str> {
    member.form.as_deref().filter(|_| member.constants.iter().any(|own| own.group.is_some()))
}

/// A column's name must not steer a terminal, or break a page.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The lines that go under an equation: its form, its constants, and its derived inputs.
pub(crate) fn details(
    member @ Member { equation, constants, form, .. }: &Member,
) -> impl Iterator<Item = String> {
    // A bare value says nothing that the equation has not.
    let is_telling = |own: &Constant| own.name.is_some() || own.unit.is_some() || !is_exact(own);
    let listed = if constants.iter().any(is_telling) { &constants[..] } else { &[] };
    let form = form
        .iter()
        .filter(|_| !listed.is_empty() && grouped_form(member).is_none())
        .map(|form| format!("{} = {form}", equation.target()));
    let definitions = equation.definitions().map(|own| format!("{} = {own}", own.target()));
    let columns = equation.columns().into_iter().chain([equation.target()]);
    let dates =
        columns.filter_map(|own| Some(format!("{own} is in {}", equation.time_scale(own)?)));
    form.chain(listed.iter().filter(|own| own.group.is_none()).map(constant))
        .chain(definitions)
        .chain(dates)
}

fn is_exact(constant: &Constant) -> bool {
    constant.error.is_some_and(|error| error <= 1e-9 * constant.value.abs())
}

/// With this many significant digits, and an exponent only where it is very large or small.
pub(crate) fn number(value: f64, digits: usize) -> String {
    let value: f64 = format!("{value:.*e}", digits.clamp(1, 17) - 1).parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// Where this error has two digits.
fn cut(value: f64, error: f64) -> String {
    let decade = |number: f64| number.abs().log10().floor();
    number(value, (decade(value) - decade(error) + 2.0).max(2.0) as usize)
}

/// An interval as `low to high`. One that is not symmetric about the value keeps three digits of each end.
fn ends(value: f64, [low, high]: [f64; 2], error: f64) -> String {
    let is_symmetric = ((high - value) - (value - low)).abs() < 0.01 * error;
    let end = |end: f64| match end {
        f64::MAX => "∞".to_owned(),
        f64::MIN => "-∞".to_owned(),
        _ => cut(end, if is_symmetric { error } else { error.min(0.1 * end.abs()) }),
    };
    format!("{} to {}", end(low), end(high))
}

/// Such as `0.2513 (0.247 to 0.2556)`, with these words first in the brackets.
pub(super) fn ranged(value: f64, [low, high]: [f64; 2], words: &str) -> String {
    let error = (0.5 * (value - low).min(high - value)).max(1e-9 * value.abs());
    format!("{} ({words}{})", cut(value, error), ends(value, [low, high], error))
}

pub(super) fn with_interval(constant: &Constant) -> String {
    match (constant.error, constant.interval) {
        _ if is_exact(constant) => number(constant.value, 10),
        (Some(error), Some([low, high])) => {
            format!("{} ({})", cut(constant.value, error), ends(constant.value, [low, high], error))
        }
        _ => format!("{} (no interval)", number(constant.value, 6)),
    }
}

/// Such as `b = 0.2513 ± 0.0021 [1/s] (95%: 0.247 to 0.2556)`.
fn constant(
    own @ Constant { name, symbol, value, error, interval, unit, .. }: &Constant,
) -> String {
    let (figures, remark) = match *error {
        Some(_) if is_exact(own) => (number(*value, 10), String::new()),
        Some(error) => {
            let remark =
                interval.map(|interval| format!(" (95%: {})", ends(*value, interval, error)));
            (format!("{} ± {}", cut(*value, error), number(error, 2)), remark.unwrap_or_default())
        }
        None => {
            (number(*value, 6), " (no standard error: at a bound, or not determined)".to_owned())
        }
    };
    let name = name.as_ref().or(symbol.as_ref()).map_or(String::new(), |name| format!("{name} = "));
    let unit = unit
        .as_ref()
        .filter(|unit| *unit != "1")
        .map_or(String::new(), |unit| format!(" [{unit}]"));
    format!("{name}{figures}{unit}{remark}")
}
