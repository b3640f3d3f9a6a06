//! Linear least squares, in two ways.
//!
//! The search solves its million small problems through their [`normal`] equations, which is fast
//! but squares the condition number. Coefficients that the user asked for by name, and standard
//! errors, come from a [`triangle`] instead.

mod normal;
mod triangle;

pub(crate) use normal::{Quadratic, Solver};
pub(crate) use triangle::Triangle;
