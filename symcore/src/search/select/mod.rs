//! From the islands' leaders to the front.
//!
//! Each leader gets a [`trial`] on many rows. The promising ones are refined for the [`hall`] of
//! fame, whose formulas become the [`members`] of the front.

mod hall;
mod members;
mod trial;

pub(crate) use hall::HallOfFame;
pub(crate) use members::{front_of, member, refitted_front};
pub(crate) use trial::Trial;
