//! Equations of motion: finds the differential equations behind a record in time, and simulates them.
//!
//! Data flows one way: [`Record`] → [`Dynamics`] → [`Solution`] → [`System`] → trajectories. The
//! rates that are found are an ordinary [`Model`](crate::Model), with targets such as `dx/dt`.
//!
//! ```
//! use symcore::dynamics::{Dynamics, Record};
//!
//! let t: Vec<f64> = (0..40).map(|i| f64::from(i) / 4.0).collect();
//! let n: Vec<f64> = t.iter().map(|t| 50.0 / (1.0 + 24.0 * (-0.8 * t).exp())).collect();
//!
//! let solution = Dynamics::new().run(&Record::new(("t", t), [("n", n)])?)?;
//! assert_eq!(solution.outcome.model.equation().rounded(4).to_string(), "n*(0.8 - 0.016*n)");
//!
//! let path = solution.system.simulate([("n", 100.0)], &[0.0, 30.0])?;
//! assert!((path.column("n")?[1] - 50.0).abs() < 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each layer uses only those before it.
mod delay;
mod error;
mod record;

mod angles;
mod replicates;

mod prepare;
mod signal;
mod variables;

mod budget;
mod integrate;
mod stops;
mod system;

mod shooting;

mod trajectory;

mod free_run;
mod lags;

mod replay;
mod starts;

mod discovery;

mod given;
mod members;

mod solution;

mod setup;

pub use delay::columns_in;
pub use error::{Breakdown, DynamicsError, MOST_STATES};
pub use record::Record;
pub use replay::{Replay, ReplayError};
pub use setup::Dynamics;
pub use solution::{Contender, Solution, StateFit};
pub use system::System;
pub use trajectory::Trajectory;
