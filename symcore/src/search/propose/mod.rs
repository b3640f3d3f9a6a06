//! Candidates, from the data or from parents.
//!
//! The [`bank`] holds small expressions and their values. From it, [`product`] and [`sum`] build
//! formulas by stepwise regression, which is how the [`direct`] initializations start an island.
//! The [`moves`] vary its formulas, and the [`seeds`] and a [`survey`] go straight to the hall of fame.

mod bank;
mod direct;
mod effects;
mod features;
mod initialization;
mod linear;
mod moves;
mod product;
mod regression;
mod seeds;
mod seen;
mod shapes;
mod space;
mod starts;
mod sum;
mod survey;
mod template;
mod trees;

pub(crate) use bank::{Bank, power};
pub use direct::{Products, Sums};
pub use initialization::{Context, Initialization, registered};
pub(crate) use moves::Breeder;
pub(crate) use seeds::{leaves, pruned, renumbered, saturating};
pub(crate) use seen::{Recent, shape_hash};
pub(crate) use space::{Logarithm, NEAR_ONE, Space};
pub(crate) use survey::{Survey, has_survey, survey};
pub(crate) use template::{fitted_family, fitted_form};
pub use trees::{Full, Grow, RampedHalfAndHalf};
