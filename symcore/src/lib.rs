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
//! arithmetic and squared error, and `symops` registers the stock functions and losses.

mod algebra;
mod backend;
mod cancel;
mod cpu;
mod data;
mod equation;
mod error;
mod expr;
mod file;
mod front;
mod grammar;
pub mod init;
mod linear;
mod loss;
mod model;
mod numbers;
mod operator;
pub mod registry;
mod render;
mod search;
mod solve;
mod sparse;
mod teacher;
mod template;
mod units;

pub use backend::{Backend, BackendError, Fit, Fitter, Job, Nonconformance, Task, check_backend};
pub use cancel::Cancel;
pub use cpu::Cpu;
pub use data::{DataError, Dataset, MOST_COLUMNS, Sample, Split, Table};
pub use equation::{Equation, Format};
pub use error::{Error, SettingsError};
pub use expr::{Exact, Expr, NoDerivative, ParseError, ParseProblem, View};
pub use front::{Constant, Front, Member, Pick, PickError};
pub use grammar::Grammar;
pub use init::Initialization;
#[doc(hidden)]
pub use inventory;
pub use loss::{Likelihood, Link, Loss, LossFormula, SquaredError};
pub use model::{Model, ModelError};
pub use operator::{Arity, Binary, Formula, Op, Operator, Unary};
pub use rand;
pub use registry::PluginError;
pub use search::{
    CheckpointError, Cluster, Move, Observer, Outcome, Progress, Search, Stop, Traffic,
};
pub use sparse::{SparseFit, SparseRegression};
pub use teacher::Teacher;
pub use template::{Names, Template};
pub use units::Unit;

/// The source of all randomness in a search. Its methods come from [`rand::RngExt`].
pub type Rng = rand::rngs::Xoshiro256PlusPlus;
