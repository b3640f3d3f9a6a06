//! Distils a block of a burn model into equations, and swaps them into the forward pass.
//!
//! 1. Wrap the block in [`Symbolic`], and train the model as usual.
//! 2. [`record`] what goes into the block and comes out of it while the model runs.
//! 3. [`distill`](Symbolic::distill) each output into an equation.
//! 4. [`use_equations`](Symbolic::use_equations), or go back with [`use_network`](Symbolic::use_network).
//!
//! ```
//! use burn::nn::{Linear, LinearConfig};
//! use burn::prelude::*;
//! use burn::tensor::Distribution;
//! use symcore::Search;
//! use symnn::Symbolic;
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
//! let mut net = Net { head: Symbolic::new(LinearConfig::new(2, 1).init(&device)) };
//! let x = Tensor::<2>::random([200, 2], Distribution::Default, &device);
//! let before = net.forward(x.clone());
//!
//! let rows = symnn::record(&net, |net| &mut net.head, |net| net.forward(x.clone()))?;
//! net.head.distill(&rows, &Search::new().max_rounds(10))?;
//! net.head.use_equations()?;
//! assert!(net.forward(x).all_close(before, None, Some(1e-3)));
//! # Ok::<(), symnn::Error>(())
//! ```

mod block;
mod error;
mod module;
mod record;
mod symbolic;
mod tensor;

pub use block::Block;
pub use error::Error;
pub use record::record;
pub use symbolic::Symbolic;
// A saved model may name any stock operator.
use symops as _;
pub use tensor::evaluate;

/// Runs the Rust in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/distilling-networks.md")]
struct Manual;
