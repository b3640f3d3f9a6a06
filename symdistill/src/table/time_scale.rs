//! How dates become numbers.

use std::fmt;
use std::str::FromStr;

use symcore::Unit;

use super::moment::Moment;

/// Each with its seconds. The year is the Julian one.
const UNITS: [(&str, f64); 7] = [
    ("days", 86_400.0),
    ("hours", 3600.0),
    ("minutes", 60.0),
    ("seconds", 1.0),
    ("milliseconds", 1e-3),
    ("weeks", 604_800.0),
    ("years", 31_557_600.0),
];
/// The first so many are chosen without being asked for.
const USUAL_UNITS: usize = 3;
/// A unit suits moments that span this many of it.
const LEAST_SPAN: f64 = 3.0;

/// The unit in which dates are counted, and their origin: `days since 2024-03-01`.
///
/// Either may be left out, as in `hours` or `since 2024-03-01T12:00Z`, and then follows from the
/// dates. The origin is the earliest, or 00:00 for the times of a stopwatch, which start before
/// 01:00 or reach 24:00. The unit is the largest of days, hours, minutes and seconds
/// that they span three of, or are all whole numbers of. Others are `milliseconds`, `weeks`, and
/// `years` of 365.25 days.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeScale {
    /// A place in `UNITS`.
    unit: Option<usize>,
    pub(super) origin: Option<Moment>,
}

/// Text that is not a [`TimeScale`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a time scale such as \"days since 2024-03-01\", in one of {units:?}",
    units = UNITS.map(|(name, _)| name)
)]
pub struct TimeScaleError(String);

impl TimeScale {
    /// With what it leaves open taken from `other`.
    fn or(self, other: Self) -> Self {
        Self { unit: self.unit.or(other.unit), origin: self.origin.or(other.origin) }
    }

    /// With what it leaves open chosen to suit moments of one kind.
    pub(super) fn suited_to(self, moments: impl Iterator<Item = Moment> + Clone) -> Self {
        let Some(first) = moments.clone().min() else { return self };
        let counts =
            |unit: usize| moments.clone().map(move |own| own.seconds_since(first) / UNITS[unit].1);
        let suits = |&unit: &usize| {
            counts(unit).any(|own| own >= LEAST_SPAN) || counts(unit).all(|own| own.fract() == 0.0)
        };
        let unit = (0..USUAL_UNITS).find(suits).unwrap_or(USUAL_UNITS);
        self.or(Self { unit: Some(unit), origin: Some(first) })
    }

    /// Counted from 00:00 if it has no origin, and the moments seem to be a stopwatch's.
    pub(super) fn or_from_zero(self, mut moments: impl Iterator<Item = Moment>) -> Self {
        let origin = moments.any(Moment::seems_elapsed).then_some(Moment::MIDNIGHT);
        self.or(Self { unit: None, origin })
    }

    /// The scale on which a model that was fitted on `fitted` takes new dates. Only the origin may
    /// differ, since another unit would change what its constants mean.
    pub(super) fn for_model_on(self, fitted: Self) -> Self {
        Self { unit: fitted.unit.or(self.unit), ..self.or(fitted) }
    }

    pub(super) fn is_complete(self) -> bool {
        self.unit.is_some() && self.origin.is_some()
    }

    /// Its unit, for a [dataset that has units](symcore::Dataset::with_unit).
    pub fn unit(self) -> Option<Unit> {
        format!("{}*s", UNITS[self.unit?].1).parse().ok()
    }

    /// The number for a date or a time, if the scale has a unit and an origin of its kind.
    pub fn number(self, date: &str) -> Option<f64> {
        self.count(Moment::read(date.trim())?)
    }

    /// `None` if the origin is another kind of moment.
    pub(super) fn count(self, moment: Moment) -> Option<f64> {
        let origin = self.origin.filter(|origin| origin.kind == moment.kind)?;
        Some(moment.seconds_since(origin) / UNITS[self.unit?].1)
    }
}

impl FromStr for TimeScale {
    type Err = TimeScaleError;

    fn from_str(text: &str) -> Result<Self, TimeScaleError> {
        let invalid = || TimeScaleError(text.chars().take(100).collect());
        let (unit, origin) = match text.split_once("since ") {
            Some((unit, origin)) => (unit, Some(Moment::read(origin.trim()).ok_or_else(invalid)?)),
            None => (text, None),
        };
        let unit = match unit.trim() {
            "" => None,
            name => Some(UNITS.iter().position(|(own, _)| *own == name).ok_or_else(invalid)?),
        };
        Ok(Self { unit, origin })
    }
}

impl fmt::Display for TimeScale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = self.unit.map(|unit| UNITS[unit].0.to_owned());
        let origin = self.origin.map(|origin| format!("since {origin}"));
        f.write_str(&Vec::from_iter(unit.into_iter().chain(origin)).join(" "))
    }
}
