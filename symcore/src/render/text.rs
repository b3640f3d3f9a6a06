//! The library's own notation, which the parser reads back bit for bit.

use super::infix::Dialect;
use super::name;
use crate::expr::{Expr, Lag, is_identifier};

struct Text {
    pi_is_an_input: bool,
}

impl Dialect for Text {
    fn pi(&self) -> &str {
        if self.pi_is_an_input { "pi()" } else { "pi" }
    }
}

impl Expr {
    /// The formula at full precision, which [`Expr::parse`] turns back into the same expression.
    ///
    /// An input beyond the end of `inputs` is called `x` and its number.
    pub fn text(&self, inputs: &[impl AsRef<str>]) -> String {
        let pi_is_an_input = inputs.iter().any(|input| input.as_ref() == "pi");
        Text { pi_is_an_input }.render(self, |index| match name(inputs, index) {
            plain if is_identifier(&plain) => plain,
            lag if Lag::named(&lag)
                .is_some_and(|own| is_identifier(&own.column) && own.column != "pi") =>
            {
                lag
            }
            other => format!("`{}`", other.replace('`', "``")),
        })
    }
}
