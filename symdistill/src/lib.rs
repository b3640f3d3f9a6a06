//! Turns data into short equations.
//!
//! This crate is the front door: all of `symcore`, with the stock operators and losses of `symops`
//! registered. To distil a block of a burn model, add `symnn`.
//!
//! ```
//! use symdistill::{Dataset, Grammar, Search};
//!
//! let x: Vec<f64> = (-20..=20).map(|i| f64::from(i) / 8.0).collect();
//! let y: Vec<f64> = x.iter().map(|x| 1.7 * x.tanh()).collect();
//!
//! let search = Search::new().grammar(Grammar::named(["+", "*", "tanh"])?);
//! let model = search.run(&Dataset::new([("x", x)], [("y", y)])?)?.model;
//! assert_eq!(model.equation().to_string(), "1.7*tanh(x)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use symcore::*;
pub use symops::{Absolute, Huber, Logistic, Poisson, Quantile};

/// Runs the Rust in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/finding-equations.md")]
#[doc = include_str!("../../docs/plugins.md")]
struct Manual;
