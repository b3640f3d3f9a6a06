//! Inputs that take time to arrive, which formulas write as `u(t - lag)`.

use std::ops::RangeInclusive;

use crate::expr::{DelayedName, Expr, delayed_names};
use crate::settings_error::SettingsError;
use crate::template::Template;

/// Where a forcing gets its values.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Feed {
    /// The column, or the time.
    pub input: String,
    pub delay: Delay,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Delay {
    Given(f64),
    /// Its place among the [`Lag`]s.
    Fitted(usize),
}

/// A delay that is fitted.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lag {
    pub name: String,
    pub value: f64,
    pub bounds: RangeInclusive<f64>,
}

impl Feed {
    /// That of the forcing of this name. A delay that has a name joins the `lags`.
    pub(super) fn new(name: &str, time: &str, lags: &mut Vec<Lag>) -> Self {
        let parts = name.strip_suffix(')').and_then(|own| own.rsplit_once(&format!("({time} - ")));
        let (input, delay) = parts.unwrap_or((name, "0"));
        let delay = match delay.parse() {
            Ok(value) if !delay.starts_with(char::is_alphabetic) => Delay::Given(value),
            _ => {
                let place = lags.iter().take_while(|own| own.name != delay).count();
                let lag = Lag { name: delay.to_owned(), value: 0.0, bounds: 0.0..=f64::INFINITY };
                lags.extend((place == lags.len()).then_some(lag));
                Delay::Fitted(place)
            }
        };
        Self { input: input.to_owned(), delay }
    }
}

/// What a delayed input is called as a forcing.
pub(super) fn delayed(input: &str, time: &str, delay: impl std::fmt::Display) -> String {
    format!("{input}({time} - {delay})")
}

/// The formula with each delayed one of the `inputs` as a single name, and those names.
pub(super) fn with_named_delays(
    formula: &str,
    time: &str,
    inputs: &[String],
) -> (String, Vec<String>) {
    let (mut text, mut names) = (formula.to_owned(), Vec::new());
    let calls = delayed_names(formula, time).into_iter().filter(|own| inputs.contains(&own.name));
    for DelayedName { bytes, name, delay } in calls.rev() {
        names.insert(0, delayed(&name, time, delay));
        text.replace_range(bytes, &Expr::input(0).text(&names));
    }
    (text, names)
}

/// The formula with each delayed one of the `inputs` as that input itself.
pub(super) fn without_delays(formula: &str, time: &str, inputs: &[String]) -> String {
    let mut text = formula.to_owned();
    for call in
        delayed_names(formula, time).into_iter().filter(|own| inputs.contains(&own.name)).rev()
    {
        text.replace_range(call.bytes, &Expr::input(0).text(&[call.name]));
    }
    text
}

/// Those of the `columns` that the formula of a rate uses, at once or after a delay.
pub fn columns_in(
    formula: &str,
    time: &str,
    columns: &[String],
) -> Result<Vec<String>, SettingsError> {
    let (text, delayed) = with_named_delays(formula, time, columns);
    let used = Template::new(&text).names(&[columns, &delayed].concat())?.inputs;
    Ok(used.iter().map(|name| Feed::new(name, time, &mut Vec::new()).input).collect())
}
