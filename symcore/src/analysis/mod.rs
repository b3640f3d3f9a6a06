//! What a paper says of a fit: how good it is, and how it compares with others.

mod goodness;
mod minima;
mod rivals;
mod standard;

pub use goodness::Goodness;
pub use rivals::Rival;
pub use standard::StandardCurve;

pub use crate::front::{Population, Quantity};
pub use crate::statistics::FTest;
