//! Symbolic regression: finds short equations in tables of numbers.
//!
//! Data flows one way: rows → [`Dataset`] → [`Search`] → [`Front`] → [`Equation`] → predictions or
//! text.
//!
//! ```
//! use symcore::{Dataset, Format, Search};
//!
//! let length: Vec<f64> = (1..=30).map(|i| 0.1 * f64::from(i)).collect();
//! let period: Vec<f64> = length.iter().map(|l| 2.006 * l.sqrt()).collect();
//!
//! let data = Dataset::new([("L", length)], [("T", period)])?;
//! let model = Search::new().run(&data)?.model;
//! assert_eq!(model.equation().export(Format::SymPy), "2.006*sqrt(L)");
//! # Ok::<(), symcore::Error>(())
//! ```
//!
//! Four traits take your own code: [`Operator`], [`Loss`], [`Initialization`] and [`Backend`]. Hand
//! one to a search as a value, or [`register!`] it to be found by name. This crate registers
//! arithmetic, squared error and the logistic loss, and `symops` registers the stock functions and losses.

mod algebra;
pub mod analysis;
mod backend;
mod block;
mod bounds;
mod cancel;
pub mod config;
mod cpu;
mod data;
mod derived;
#[cfg(feature = "dynamics")]
pub mod dynamics;
mod equation;
pub mod error;
mod expr;
mod file;
mod front;
mod grammar;
mod interval;
mod linear;
mod loss;
mod model;
#[cfg(feature = "network")]
pub mod network;
mod noise;
mod numbers;
mod operator;
mod outcome;
mod plugin;
pub mod registry;
mod render;
mod search;
mod settings_error;
mod sparse;
pub mod statistics;
mod teacher;
mod template;
mod unit;
mod units;

pub use backend::{Backend, BackendError, Fit, Fitter, Job, Nonconformance, Task, check_backend};
pub use cancel::Cancel;
pub use config::{Prior, Settings};
pub use cpu::{Compiled, Cpu};
pub use data::{DataError, Dataset, Limit, MOST_COLUMNS, Sample, Split, Table};
pub use equation::Equation;
pub use error::Error;
pub use expr::{Exact, Expr, ParseError, View};
pub use file::{check_replaceable, replace as replace_file};
pub use front::{Constant, Front, Member, Pick, Reason, Verdict};
pub use grammar::Grammar;
#[doc(hidden)]
pub use inventory;
pub use loss::{Likelihood, Link, Logistic, Loss, LossFormula, SquaredError};
pub use model::{Classifier, Confusion, Model};
pub use noise::{Correlation, Noise, Tails};
pub use numbers::Rng;
pub use operator::{Arity, Binary, Formula, Op, Operator, Unary};
pub use outcome::{Outcome, Refusal, Stop, Traffic};
pub use plugin::PluginError;
pub use rand;
pub use render::Format;
pub use search::driver::{Cluster, Observer, Progress, Search};
pub use search::propose::Initialization;
pub use sparse::{SparseFit, SparseRegression};
pub use teacher::Teacher;
pub use template::{Names, Template};
pub use unit::Unit;

/// Rows in even steps of time, and formulas in their past.
pub mod series {
    pub use crate::data::{Sequence, lags};
    pub use crate::expr::{Lag, MOST_LAG};
}

/// The part of a [`Backend`] that screens terms.
pub mod screening {
    pub use crate::backend::{Columns, Hit, Query, Screener};
}

/// Where the search starts from.
pub mod init {
    pub use crate::search::propose::{
        Context, Full, Grow, Initialization, Products, RampedHalfAndHalf, Sums,
    };
}
