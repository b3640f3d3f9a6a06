//! The rules for choosing one member of a front.

use crate::numbers::significant;

/// A rule for choosing one member of a [`Front`](crate::Front).
///
/// But for held-out rows, they go by the [effective loss](crate::Member::effective_loss).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Pick {
    /// The shortest description of the data: a term stays only if it explains more than noise
    /// would.
    #[default]
    DescriptionLength,
    /// The lowest loss.
    Accuracy,
    /// The highest score.
    Score,
    /// PySR's rule: the highest score among those whose loss, above its floor, is within 1.5 times
    /// the lowest.
    Best,
    /// The lowest loss on held-out rows.
    HeldOut,
    /// The lowest loss at this complexity or less.
    AtMost(usize),
    /// The lowest complexity whose [relative error](crate::Member::relative_error) is at most this,
    /// such as 0.01.
    Within(f64),
}

/// Why a [`Pick`] has no member.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PickError {
    /// No member is close enough for [`Pick::Within`].
    #[error("no equation is within {}% of the target's deviation: the closest is off by {}%", significant(100.0 * wanted, 6), significant(100.0 * closest, 2))]
    TooClose {
        /// The relative error that was asked for.
        wanted: f64,
        /// The lowest one on the front.
        closest: f64,
    },
    /// The members have no relative errors.
    #[error("the errors of these equations are not known, as in a model file before version 3")]
    UnknownErrors,
    /// No member is simple enough for [`Pick::AtMost`].
    #[error("no equation has complexity {wanted} or less: the simplest has {simplest}")]
    TooSimple {
        /// The complexity that was asked for.
        wanted: usize,
        /// The lowest complexity on the front.
        simplest: usize,
    },
    /// [`Pick::HeldOut`] was asked of a front that has not been validated.
    #[error("no rows were held out, so there is no held-out loss to pick by")]
    NotValidated,
}
