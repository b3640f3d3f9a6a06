//! From the islands' leaders to the front.
//!
//! Each leader gets a [`trial`] on many rows. The promising ones are refined for the [`hall`] of
//! fame, whose formulas each become a [`member`] of the [`front`].

mod family;
mod front;
mod hall;
mod judgement;
mod member;
mod refusal;
mod trial;

pub(crate) use front::{front_of, provisional, refitted_front};
pub(crate) use hall::HallOfFame;
pub(crate) use refusal::refusal;
pub(crate) use trial::Trial;
