//! Any text is refused, or is a formula that reads back from its own text.

#![no_main]

use symcore::{Equation, Format, Formula, LossFormula, Template, Unit};
use symops as _;

const INPUTS: [&str; 3] = ["a", "b", "flow rate"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (text.parse::<Unit>(), text.parse::<Formula>(), text.parse::<LossFormula>());
    let _ = Template::new(text).names(&INPUTS);
    if let Ok(equation) = Equation::parse("y", text, &INPUTS) {
        assert_eq!(Equation::parse("y", &equation.to_string(), &INPUTS).as_ref(), Ok(&equation));
        let _ = (equation.expr().simplified(), equation.expr().derivative(0));
        for format in [Format::SymPy, Format::NumPy, Format::Rust, Format::Latex, Format::MathMl] {
            equation.export(format);
        }
    }
});
