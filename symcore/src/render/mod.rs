//! Turns expressions into text and code. Names from the user's data always come out as inert text.

mod c;
mod dot;
mod excel;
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

pub(crate) use c::c;
pub(crate) use dot::dot;
pub(crate) use excel::{MOST_CHARACTERS, cells, excel};
pub(crate) use infix::operator_body;
pub(crate) use latex::{Latex, latex};
pub(crate) use likeliest::Likeliest;
pub(crate) use mathml::mathml;
pub(crate) use numpy::{NumPy, numpy};
pub(crate) use rust::{Rust, rust};
pub(crate) use single::Single;
pub(crate) use sympy::{SymPy, sympy};

fn name(inputs: &[impl AsRef<str>], index: usize) -> String {
    inputs.get(index).map_or_else(|| format!("x{index}"), |name| name.as_ref().to_owned())
}
