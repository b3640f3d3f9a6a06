//! The text of one cell as a number.

use std::borrow::Cow;
use std::fmt;

/// What spreadsheets and statistics programs write where there is no value. `NaN` parses as itself.
const MISSING: [&str; 6] = ["", "NA", "N/A", "null", "#N/A", "#DIV/0!"];
const THOUSANDS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

pub(super) enum Cell {
    Missing,
    Number(f64),
    Word,
}

/// What stands between a number's whole part and its decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// As in `0.5`.
    Point,
    /// As in `0,5`.
    Comma,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Point { "point" } else { "comma" })
    }
}

impl Mark {
    pub(super) fn of(character: char) -> Option<Self> {
        match character {
            '.' => Some(Self::Point),
            ',' => Some(Self::Comma),
            _ => None,
        }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

impl Cell {
    /// A single point or comma is read as the decimal mark, and `12%` as 0.12.
    pub(super) fn read(text: &str) -> Self {
        let parse = |text: &str| text.replacen(',', ".", 1).replace('−', "-").parse::<f64>().ok();
        let plain = |text: &str| {
            text.parse().ok().or_else(|| parse(text)).or_else(|| parse(&ungrouped(text)?.0))
        };
        // Dividing by 100 would round twice.
        let percent = || parse(&format!("{}e-2", plain(text.strip_suffix('%')?.trim_end())?));
        let number = plain(text).or_else(percent);
        match number {
            Some(number) if number.is_nan() => Self::Missing,
            Some(number) => Self::Number(number),
            None if MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(text)) => {
                Self::Missing
            }
            None => Self::Word,
        }
    }
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    let words = [("true", true), ("false", false)];
    words.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|(_, value)| value)
}

/// The text without what could be its thousands separator, and that separator.
pub(super) fn ungrouped(text: &str) -> Option<(String, char)> {
    let unsigned = text.trim_start_matches(['+', '-', '−']);
    let (lead, separator) = unsigned.char_indices().find(|(_, c)| !c.is_ascii_digit())?;
    let digits = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count();
    let is_grouped = (1..=3).contains(&lead)
        && !unsigned.starts_with('0')
        && THOUSANDS.contains(&separator)
        && unsigned.split(separator).skip(1).all(|group| digits(group) == 3)
        && !unsigned.contains(['e', 'E']);
    is_grouped.then(|| (text.replace(separator, ""), separator))
}

/// Without thousands separators, where the user has said what the decimal mark is.
pub(super) fn plain(text: &str, decimal: Option<Mark>) -> Cow<'_, str> {
    let plain =
        decimal.and_then(|mark| ungrouped(text).filter(|(_, own)| Mark::of(*own) != Some(mark)));
    plain.map_or(text.into(), |(plain, _)| plain.into())
}
