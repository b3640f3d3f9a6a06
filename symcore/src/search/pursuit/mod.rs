//! Pursuit: sparse regression inside a formula, on a [`dictionary`] that the back end screens.
//!
//! Islands change one thing at a time, on few rows, and fill with approximations. A pursuit lets a
//! formula [`grow`] by many terms at once, until it is far too long. As soon as the law's terms are
//! all among them the [`fit`] is exact, and the others drop out. The [`strategy`] starts it from
//! nothing, from the front, from what is left to [`peel`] off, or from one of the [`waves`].

mod candidates;
mod dictionary;
mod enumeration;
mod envelope;
mod fit;
mod goal;
mod grow;
mod peel;
mod strategy;
mod terms;
mod waves;

pub(crate) use dictionary::Dictionary;
