//! The text of one cell as a date, a time of day, or both.

use std::fmt;

use jiff::SignedDuration;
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
    /// The start of the times of day. They may run on past 24:00.
    pub(super) const MIDNIGHT: Self = Self { kind: Kind::TimeOfDay, clock: DateTime::ZERO };

    /// ISO 8601, and the looser spellings that have only one reading.
    pub(super) fn read(text: &str) -> Option<Self> {
        if !resembles_one(text) {
            return None;
        }
        Self::iso(text).or_else(|| {
            let (first, rest) = text.split_once([' ', 'T']).unwrap_or((text, ""));
            if first.contains(':') && !text.contains(['+', '-']) {
                let clock = Self::MIDNIGHT.clock.checked_add(elapsed(text)?).ok()?;
                return Some(Self { clock, ..Self::MIDNIGHT });
            }
            let (day, time) = match (date(first)?, rest.trim_start()) {
                (day, "") => (day, "00:00".to_owned()),
                (day, time) if ends_the_day(time) => {
                    (day.tomorrow().ok()?, format!("00{}", &time[2..]))
                }
                (day, time) => (day, padded(time)),
            };
            Self::iso(&format!("{day}T{}", time.replace("UTC", "Z").replace(' ', "")))
        })
    }

    /// A time that a zone's clocks skip or repeat has no one reading, unless it has an offset too.
    fn iso(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let instant = match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(clock),
            None => match pieces.to_time_zone().ok()? {
                Some(zone) => zone.to_ambiguous_timestamp(clock).unambiguous(),
                None => return Some(Self { kind: Kind::Local, clock }),
            },
        };
        Some(Self { kind: Kind::Utc, clock: Offset::UTC.to_datetime(instant.ok()?) })
    }

    /// Whether it is a time that a stopwatch shows, and a working day's clock does not.
    pub(super) fn seems_elapsed(self) -> bool {
        let hours = self.seconds_since(Self::MIDNIGHT) / 3600.0;
        self.kind == Kind::TimeOfDay && !(1.0..24.0).contains(&hours)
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
            Kind::TimeOfDay => {
                let hours = self.clock.duration_since(Self::MIDNIGHT.clock).as_hours();
                write!(f, "{hours:02}{}", &self.clock.time().to_string()[2..])
            }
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

/// What the first of two numbers with a colon between them counts.
pub(super) enum ShortTime {
    Hours,
    /// Only seconds have decimals.
    Minutes,
}

pub(super) fn short_time(text: &str) -> Option<ShortTime> {
    let (first, rest) = text.split_once(':')?;
    let kind = if rest.contains(['.', ',']) { ShortTime::Minutes } else { ShortTime::Hours };
    (first.parse::<u16>().is_ok() && !rest.contains(':')).then_some(kind)
}

/// The time since 00:00. Past `24:00`, hours need their seconds to be told from minutes.
fn elapsed(text: &str) -> Option<SignedDuration> {
    let (first, rest) = text.split_once(':')?;
    let count = first.parse::<u16>().ok()?.into();
    let (whole, rest) = match short_time(text) {
        Some(ShortTime::Minutes) => (SignedDuration::from_mins(count), format!("00:00:{rest}")),
        Some(ShortTime::Hours) if count >= 24 && !ends_the_day(text) => return None,
        _ => (SignedDuration::from_hours(count), format!("00:{rest}")),
    };
    Some(whole + rest.parse::<Time>().ok()?.duration_since(Time::midnight()))
}

fn ends_the_day(time: &str) -> bool {
    let rest = time.strip_prefix("24:00").map(|rest| rest.trim_start_matches([':', '.', '0']));
    rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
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
            ("136:09:14", "136:09:14"),
            ("24:00", "24:00:00"),
            ("75:01.5", "01:15:01.5"),
            ("2024-02-29 24:00", "2024-03-01"),
            ("2024-03-31T01:00[Europe/Paris]", "2024-03-31T00:00:00Z"),
            ("2024-03-31T03:00[Europe/Paris]", "2024-03-31T01:00:00Z"),
            ("2024-10-27T02:30+01:00[Europe/Paris]", "2024-10-27T01:30:00Z"),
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
            "45:10",
            "2024-03-01 24:30",
            "2024-10-27T02:30[Europe/Paris]",
            "2024-03-01T12:00[Europe/Atlantis]",
            "12:00:00+01:00",
        ] {
            assert_eq!(Moment::read(text), None, "{text}");
        }
    }
}
