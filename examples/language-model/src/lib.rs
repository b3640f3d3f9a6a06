//! GPT-2 in burn, and the ways in which its MLPs can be replaced.

pub mod gpt2;
pub mod replace;
mod student;

/// Any error ends the example.
pub type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
