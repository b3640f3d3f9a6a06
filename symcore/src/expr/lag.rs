//! Inputs that are a column's value on an earlier row.

use std::fmt;

/// The most rows that a lag may go back.
pub const MOST_LAG: usize = 1000;

/// A column as it was some rows earlier. As an input it is called like `lag(y, 2)`.
///
/// In a formula, `lag(f, k)` is any formula `f` of columns `k` rows earlier, `lag(f)` is
/// `lag(f, 1)`, and `diff(f)` is `f - lag(f)`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lag {
    /// The column.
    pub column: String,
    /// How many rows earlier.
    pub steps: usize,
}

impl Lag {
    /// The one that has this name, if it is the name of one.
    pub fn named(name: &str) -> Option<Self> {
        let (column, steps) = name.strip_prefix("lag(")?.strip_suffix(')')?.rsplit_once(", ")?;
        let lag = Self { column: column.to_owned(), steps: steps.parse().ok()? };
        ((1..=MOST_LAG).contains(&lag.steps) && lag.to_string() == name).then_some(lag)
    }

    /// An input, which may itself be a lag, this many rows earlier.
    pub(super) fn of(input: &str, steps: usize) -> Self {
        let lag = Self::named(input).unwrap_or(Self { column: input.to_owned(), steps: 0 });
        Self { steps: lag.steps + steps, ..lag }
    }
}

impl fmt::Display for Lag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "lag({}, {})", self.column, self.steps)
    }
}
