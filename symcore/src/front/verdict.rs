//! Whether an equation is a law, or only fits.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an equation is to the rows that it was found in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Its errors are noise.
    Law,
    /// It leaves a pattern, or is one of many that fit as well.
    Approximation,
    /// Nothing beats a constant.
    None,
}

/// The grounds for a [`Verdict`]. It displays as a sentence, and one on what to try next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A law: it fits down to the rounding of the data.
    Exact,
    /// A law: its errors show no pattern.
    Noise,
    /// A law, in rows whose errors were said to be smooth: shorter formulas are far worse, and
    /// longer ones hardly better.
    Cliff,
    /// An approximation: its errors agree between neighbouring rows, along this input if one shows it.
    Pattern(Option<String>),
    /// An approximation: the size of its errors follows this input, as the noise does not explain.
    Spread(String),
    /// An approximation: its errors are distributed as the values of a wave are.
    Wave,
    /// An approximation: its errors are over twice the size of the error bars.
    ErrorBars,
    /// An approximation: no length stands out, and each further term gains a little.
    NoCliff,
    /// An approximation: it leaves so much unexplained that a pattern could hide in its errors.
    Unexplained,
    /// An approximation: hardly any different rows are left to test it, once its constants are set.
    FewRows,
    /// An approximation: other formulas are together more probable.
    Rivals,
    /// An approximation: it is a [regression](crate::Member::is_regression).
    Regression,
    /// An approximation: another rule chose it over the equation that was judged.
    OtherPick,
    /// None: no formula explains more than chance would.
    Constant,
    /// None: the rows drift, and no formula explains more than the drift does.
    OnlyDrift,
}

impl Reason {
    /// The verdict that it leads to.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Exact | Self::Noise | Self::Cliff => Verdict::Law,
            Self::Constant | Self::OnlyDrift => Verdict::None,
            _ => Verdict::Approximation,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Law => "law",
            Self::Approximation => "approximation",
            Self::None => "none",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TEST: &str = "To test it, try rows beyond this range.";
        const SEARCH: &str = "Try a longer search, other operators, or an input that is missing.";
        let (grounds, next) = match self {
            Self::Exact => ("It fits to the last digit", TEST),
            Self::Noise => ("Its errors look like noise", TEST),
            Self::Cliff => ("Shorter formulas are far worse, and longer ones hardly better", TEST),
            Self::Pattern(input) => {
                let along = input.as_ref().map(|name| format!(" along {name}")).unwrap_or_default();
                let next =
                    "Try a longer search or another form, or look for an input that is missing.";
                return write!(f, "Its errors follow a pattern{along}. {next}");
            }
            Self::Spread(input) => {
                let next = "A term may be missing. If the measurements differ in precision, give error bars.";
                return write!(f, "The size of its errors follows {input}. {next}");
            }
            Self::Wave => (
                "Its errors look like a wave that is too fast for the rows",
                "Try rows that lie closer together.",
            ),
            Self::ErrorBars => (
                "Its errors are over twice the error bars",
                "A term may be missing, or the error bars may be too small.",
            ),
            Self::NoCliff => ("It is one of many, as each further term gains a little", SEARCH),
            Self::Unexplained => ("It leaves much unexplained, where a pattern could hide", SEARCH),
            Self::FewRows => ("Too few different rows test it", "Measure at more places."),
            Self::Rivals => (
                "Other formulas fit as well",
                "More rows, or a wider range, would tell them apart.",
            ),
            Self::Regression => (
                "It is a regression, whose terms are only convenient curves",
                "Use it to predict within this range.",
            ),
            Self::OtherPick => {
                ("It is not the formula that the rows favour", "The default pick gives that.")
            }
            Self::Constant => {
                ("It is no better than a constant", "Try other inputs, or more rows.")
            }
            Self::OnlyDrift => (
                "The rows only drift, and a formula would follow them by chance",
                "Try a longer record, or the squared loss for a curve through them.",
            ),
        };
        write!(f, "{grounds}. {next}")
    }
}
