//! The stock operators and losses, registered exactly as your own would be.
//!
//! A program gets them by naming this crate, if only as `use symops as _;`. Your own operator
//! takes precedence over a stock one of its name, unless that is a primitive.
//!
//! | Kind | Names |
//! | --- | --- |
//! | Operators | `sqrt exp log sin cos tan tanh asin acos atan abs step min max square cube inv ln log10 sinh cosh relu sigmoid gelu silu softplus` |
//! | Losses | `absolute`, `huber`, `huber(δ)`, `quantile`, `quantile(τ)`, `poisson`, `logistic` |
//!
//! ```
//! use symcore::{Expr, registry};
//! use symops as _;
//!
//! assert_eq!(Expr::parse("relu(x) + cube(x)", &["x"])?.evaluate(&[-2.0]), -8.0);
//! assert_eq!(registry::loss("quantile(0.75)")?.value(0.0, 4.0), 3.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod curves;
mod likelihoods;
mod operators;
mod robust;

pub use likelihoods::Poisson;
pub use robust::{Absolute, Huber, Quantile};
pub use symcore::Logistic;

/// A loss in the prediction `p` and the target `y`.
fn formula(text: &str) -> Option<symcore::Expr> {
    symcore::Expr::parse(text, &["p", "y"]).ok()
}
