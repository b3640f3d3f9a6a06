//! Turns expressions into text and code. Names from the user's data always come out as inert text.

mod c;
mod dot;
mod excel;
mod format;
mod greek;
mod infix;
mod latex;
mod likeliest;
mod mathml;
mod numpy;
mod offsets;
mod rust;
mod signature;
mod single;
mod sympy;
mod text;

pub use format::{Format, TooLong};
pub(crate) use infix::operator_body;
pub(crate) use latex::Latex;
pub(crate) use likeliest::Likeliest;
pub(crate) use numpy::NumPy;
pub(crate) use rust::Rust;
pub(crate) use sympy::SymPy;

fn name(inputs: &[impl AsRef<str>], index: usize) -> String {
    inputs.get(index).map_or_else(|| format!("x{index}"), |name| name.as_ref().to_owned())
}
