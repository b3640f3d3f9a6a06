//! The text of one cell as a date, a time of day, or both.

use std::fmt;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Only moments of one kind can be subtracted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A date, on a clock whose zone is not known.
    Local,
    Utc,
    TimeOfDay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub kind: Kind,
    clock: DateTime,
}

impl Moment {
    /// ISO 8601, and the looser spellings that have only one reading.
    pub(super) fn read(text: &str) -> Option<Self> {
        if !resembles_one(text) {
            return None;
        }
        Self::iso(text).or_else(|| {
            let (first, rest) = text.split_once([' ', 'T']).unwrap_or((text, ""));
            if first.contains(':') && !text.contains(['+', '-']) {
                let clock = Date::ZERO.to_datetime(padded(text).parse().ok()?);
                return Some(Self { kind: Kind::TimeOfDay, clock });
            }
            let time = if rest.is_empty() { "00:00" } else { rest.trim_start() };
            let time = padded(time).replace("UTC", "Z").replace(' ', "");
            Self::iso(&format!("{}T{time}", date(first)?))
        })
    }

    fn iso(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        Some(match pieces.to_numeric_offset() {
            Some(offset) => {
                let clock = Offset::UTC.to_datetime(offset.to_timestamp(clock).ok()?);
                Self { kind: Kind::Utc, clock }
            }
            None => Self { kind: Kind::Local, clock },
        })
    }

    pub(super) fn seconds_since(self, origin: Self) -> f64 {
        self.clock.duration_since(origin.clock).as_secs_f64()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Local if self.clock.time() == Time::midnight() => self.clock.date().fmt(f),
            Kind::Local => self.clock.fmt(f),
            Kind::Utc => write!(f, "{}Z", self.clock),
            Kind::TimeOfDay => self.clock.time().fmt(f),
        }
    }
}

/// Whether a word is meant as a moment, even if it cannot be read as one.
pub(super) fn resembles_one(word: &str) -> bool {
    let has_separators =
        |first: &str| first.contains(['-', '/', ':', 'T']) || first.matches('.').count() == 2;
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.split(' ').next().is_some_and(has_separators)
}

/// The year comes first, or else last after points, which only ever follow the day.
fn date(text: &str) -> Option<Date> {
    let (year, month, day) = match Vec::from_iter(text.split(['-', '/', '.']))[..] {
        [year, month, day] if year.len() == 4 => (year, month, day),
        [day, month, year] if year.len() == 4 && text.contains('.') => (year, month, day),
        [year, month] if year.len() == 4 && month.len() == 2 => (year, month, "1"),
        _ => return None,
    };
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

/// Spreadsheets write `9:05`.
fn padded(time: &str) -> String {
    if time.find(':') == Some(1) { format!("0{time}") } else { time.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::Moment;

    #[test]
    fn a_spelling_is_read_only_if_it_has_one_reading() {
        for (text, iso) in [
            ("2024-03-01", "2024-03-01"),
            ("2024-03", "2024-03-01"),
            ("2024/3/1 9:05", "2024-03-01T09:05:00"),
            ("01.03.2024 23:59:59,5", "2024-03-01T23:59:59.5"),
            ("20240301T120000", "2024-03-01T12:00:00"),
            ("2024-03-01T00:30+01:00", "2024-02-29T23:30:00Z"),
            ("2024-03-01 00:30:00 -0500", "2024-03-01T05:30:00Z"),
            ("2024-03-01 00:30:00 UTC", "2024-03-01T00:30:00Z"),
            ("9:05:30", "09:05:30"),
        ] {
            let moment = Moment::read(text).unwrap();
            assert_eq!((moment.to_string().as_str(), Moment::read(iso)), (iso, Some(moment)));
        }
        for text in [
            "01/03/2024",
            "01-03-2024",
            "1.3.24",
            "2023-02-29",
            "2024-03-01 1:30 PM",
            "25:00:00",
            "12:00:00+01:00",
        ] {
            assert_eq!(Moment::read(text), None, "{text}");
        }
    }
}
