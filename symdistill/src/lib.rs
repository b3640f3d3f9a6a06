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
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `command` (default) | The `symdistill` program, and the module `command` that is all of it. It turns on `table`, `forest`, `report` and `dynamics` |
//! | `dynamics` | The module `dynamics`, which finds and simulates differential equations |
//! | `table` | The module `table`, which reads text tables and workbooks |
//! | `linfa` | `Estimator` and `ClassEstimator`, the teachers `Regressor` and `ClassProbability`, and `find_steps` |
//! | `forest` | `OutlierFilter`, `Forest` and `local_outlier_factors`. It turns on `linfa` |
//! | `report` | `Report` and `Plot` |
//! | `mpi` | `World`, and a command that `mpirun` can spread over processes |
//! | `wgpu`, `cuda` | The back end `gpu` |

#[cfg(feature = "linfa")]
mod class_estimator;
#[cfg(feature = "command")]
pub mod command;
#[cfg(feature = "linfa")]
mod estimator;
mod explain;
#[cfg(feature = "forest")]
mod forest;
mod matrix;
#[cfg(feature = "report")]
mod report;
#[cfg(feature = "forest")]
mod sampling;
#[cfg(feature = "linfa")]
mod steps;
#[cfg(feature = "table")]
pub mod table;
#[cfg(feature = "linfa")]
mod teachers;
#[cfg(feature = "mpi")]
mod world;

#[cfg(feature = "linfa")]
pub use class_estimator::{ClassEstimator, FittedClasses};
#[cfg(feature = "linfa")]
pub use estimator::{Estimator, EstimatorError, Fitted};
pub use explain::{Explainer, Explanation};
#[cfg(feature = "forest")]
pub use forest::{Cleaned, FittedForest, Forest, Outlier, OutlierFilter, local_outlier_factors};
#[cfg(feature = "report")]
pub use report::{Plot, PlotError, Report};
#[cfg(feature = "linfa")]
pub use steps::find_steps;
pub use symcore::statistics::r_squared;
pub use symcore::*;
#[cfg(any(feature = "wgpu", feature = "cuda"))]
pub use symnn::gpu::Gpu;
pub use symops::{Absolute, Huber, Poisson, Quantile};
#[cfg(feature = "linfa")]
pub use teachers::{ClassProbability, Regressor};
#[cfg(feature = "mpi")]
pub use world::World;

/// Runs the Rust in the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/finding-equations.md")]
#[cfg_attr(feature = "table", doc = include_str!("../../docs/tables.md"))]
#[doc = include_str!("../../docs/noise.md")]
#[doc = include_str!("../../docs/verdicts.md")]
#[doc = include_str!("../../docs/analysis.md")]
#[doc = include_str!("../../docs/ordinary-tables.md")]
#[doc = include_str!("../../docs/groups.md")]
#[cfg_attr(feature = "dynamics", doc = include_str!("../../docs/dynamics.md"))]
#[doc = include_str!("../../docs/settings.md")]
#[doc = include_str!("../../docs/prior-knowledge.md")]
#[doc = include_str!("../../docs/measured-data.md")]
#[cfg_attr(feature = "command", doc = include_str!("../../docs/plugins.md"))]
#[doc = include_str!("../../docs/back-ends.md")]
#[doc = include_str!("../../docs/many-machines.md")]
struct Manual;
