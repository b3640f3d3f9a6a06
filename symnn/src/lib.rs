//! Prunes a block of a burn model, distils it into equations, and swaps them into the forward pass.
//!
//! 1. Wrap the block with [`SymbolicConfig`], and train the model. To narrow the block meanwhile,
//!    call [`prune`] at every step.
//! 2. [`record`] what goes into the block and comes out of it while the model runs.
//! 3. [`distill`](Symbolic::distill) them into equations. A wide block gets [`Projection`]s.
//! 4. [`use_equations`](Symbolic::use_equations), and [`compare`] them with the network.
//!
//! ```
//! use burn::nn::{Linear, LinearConfig};
//! use burn::prelude::*;
//! use burn::tensor::Distribution;
//! use symcore::Search;
//! use symnn::{Symbolic, SymbolicConfig};
//!
//! #[derive(Module, Debug)]
//! struct Net {
//!     head: Symbolic<Linear>,
//! }
//!
//! impl Net {
//!     fn forward(&self, x: Tensor<2>) -> Tensor<2> {
//!         self.head.forward(x.sin())
//!     }
//! }
//!
//! let device = Device::flex();
//! let mut net = Net { head: SymbolicConfig::new().init(LinearConfig::new(2, 1).init(&device)) };
//! let x = Tensor::<2>::random([200, 2], Distribution::Default, &device);
//! let before = net.forward(x.clone());
//!
//! let rows = symnn::record(&net, |net| &mut net.head, |net| net.forward(x.clone()))?;
//! net.head.distill(&rows, &Search::new().max_rounds(10))?;
//! net.head.use_equations()?;
//! assert!(net.forward(x).all_close(before, None, Some(1e-3)));
//! # Ok::<(), symnn::Error>(())
//! ```
//!
//! With the feature `wgpu` or `cuda`, the module `gpu` runs the search itself on a burn device.

mod ask;
mod block;
mod capture;
mod choose;
mod compare;
mod compose;
mod config;
mod distill;
mod equations;
mod error;
mod formulas;
mod given;
#[cfg(feature = "gpu")]
pub mod gpu;
mod host;
mod layers;
mod module;
mod prune;
mod rank;
mod record;
mod saved;
mod screening;
mod symbolic;
mod teacher;
mod tensor;
#[cfg(feature = "optim")]
mod tune;
mod tuned;

pub use block::Block;
pub use choose::choose_by;
pub use compare::{Comparison, compare};
pub use compose::Chain;
pub use config::{PruningConfig, SymbolicConfig};
pub use distill::Distilled;
pub use error::Error;
pub use prune::prune;
pub use rank::{Candidate, Effect, Ranked, Ranking, rank};
pub use record::{Recording, record};
pub use screening::Tensors;
pub use symbolic::Symbolic;
#[doc(hidden)]
pub use symcore::inventory;
pub use symcore::network::{Agreement, Classes, Fidelity, Projection, Ranks, Scale, Schedule};
// A saved model may name any stock operator.
use symops as _;
pub use teacher::BlockOutput;
pub use tensor::{TensorForm, evaluate};
#[cfg(feature = "optim")]
pub use tune::tune;

/// Registers a form of a native operator: a [`TensorForm`], or one for the GPU back end.
#[macro_export]
macro_rules! register {
    (tensor: $operator:expr, $apply:expr) => {
        $crate::inventory::submit!($crate::TensorForm { operator: $operator, apply: $apply });
    };
    (kernel: $operator:expr, $value:ident, [$($derivative:ident),+]) => {
        $crate::inventory::submit!($crate::gpu::KernelForm {
            operator: $operator,
            value: $value::expand,
            derivatives: &[$($derivative::expand),+],
        });
    };
}

/// Runs the Rust in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/distilling-networks.md")]
struct Manual;
