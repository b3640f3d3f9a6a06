//! Distils a block of a network, whichever framework it is written in.
//!
//! `symnn` and the Python package record a block's rows and run its equations as tensors. All that lies
//! between is here: [`Recording`] → [`Distillation`] → [`Formulas`], and the [`Mask`] of pruning.

// Each layer uses only those before it, but for `projection`, whose choice a recording holds.
mod error;
mod matrix;
mod ports;
mod units;

mod agreement;
mod classes;
mod pruning;

mod budget;
mod recording;

mod narrow;
mod projection;

mod differences;
mod distill;
mod formulas;

mod compose;
mod export;

pub use agreement::{Agreement, Classes, Fidelity};
pub use classes::Logits;
pub use compose::Chain;
pub use distill::Distillation;
pub use error::BlockError;
pub use formulas::Formulas;
pub use matrix::{Affine, Matrix, columns, from_columns};
pub use ports::{Ports, Scale};
pub use projection::{Maps, Projection, Ranks};
pub use pruning::{Mask, Pruning, Schedule};
pub use recording::Recording;
pub use units::tuning_units;
