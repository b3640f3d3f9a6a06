//! Presentation MathML.

use super::infix::{Binding, Fragment};
use super::name;
use crate::expr::{Exact, Expr, View};
use crate::operator::{Binary, Unary};

const MINUS: &str = "<mo>−</mo>";

pub(crate) fn mathml(expr: &Expr, inputs: &[String], target: &str) -> String {
    let formula = expr.fold(|view: View<Fragment>| match view {
        View::Input(index) => Fragment::atom(symbol(&name(inputs, index))),
        View::Exact(exact) => signed(exact.value(), fraction(exact)),
        View::Parameter { value, .. } => signed(value, decimal(value.abs())),
        View::Unary(Unary::Neg, a) => row(&[MINUS, &later(a)], Binding::Product),
        View::Unary(Unary::Sqrt, a) => {
            Fragment::new(format!("<msqrt>{}</msqrt>", a.text), Binding::Power)
        }
        View::Unary(Unary::Abs, a) => row(&["<mo>|</mo>", &a.text, "<mo>|</mo>"], Binding::Atom),
        View::Unary(Unary::Log, a) => call("ln", vec![a]),
        View::Unary(primitive, a) => call(primitive.name(), vec![a]),
        View::Binary(primitive, a, b) => binary(primitive, a, b),
        View::Custom(operator, arguments) => call(operator.name(), arguments),
    });
    let namespace = "http://www.w3.org/1998/Math/MathML";
    format!(
        r#"<math xmlns="{namespace}" display="block">{}<mo>=</mo>{}</math>"#,
        symbol(target),
        terms(&formula)
    )
}

fn binary(primitive: Binary, a: Fragment, b: Fragment) -> Fragment {
    match primitive {
        Binary::Add => row(&[terms(&a), "<mo>+</mo>", &later(b)], Binding::Sum),
        Binary::Sub => row(&[terms(&a), MINUS, &later(b)], Binding::Sum),
        Binary::Mul => {
            row(&[&operand(a, Binding::Product), "<mo>·</mo>", &later(b)], Binding::Product)
        }
        Binary::Div => {
            Fragment::new(format!("<mfrac>{}{}</mfrac>", a.text, b.text), Binding::Power)
        }
        Binary::Pow => Fragment::new(
            format!("<msup>{}{}</msup>", operand(a, Binding::Atom), b.text),
            Binding::Power,
        ),
        Binary::Min | Binary::Max => call(primitive.name(), vec![a, b]),
    }
}

/// The terms of a sum side by side, between which a page can break the line.
fn terms(fragment: &Fragment) -> &str {
    let within = fragment.text.strip_prefix("<mrow>").and_then(|text| text.strip_suffix("</mrow>"));
    within.filter(|_| fragment.binding == Binding::Sum).unwrap_or(&fragment.text)
}

fn row(parts: &[&str], binding: Binding) -> Fragment {
    Fragment::new(format!("<mrow>{}</mrow>", parts.concat()), binding)
}

fn bracketed(text: &str) -> String {
    row(&["<mo>(</mo>", text, "<mo>)</mo>"], Binding::Atom).text
}

fn operand(fragment: Fragment, needs: Binding) -> String {
    if fragment.binding >= needs { fragment.text } else { bracketed(&fragment.text) }
}

/// An operand that follows a sign, and so must not start with one.
fn later(fragment: Fragment) -> String {
    let is_negative = fragment.text.trim_start_matches("<mrow>").starts_with(MINUS);
    operand(fragment, if is_negative { Binding::Atom } else { Binding::Product })
}

fn call(function: &str, arguments: Vec<Fragment>) -> Fragment {
    let arguments: Vec<String> = arguments.into_iter().map(|argument| argument.text).collect();
    row(&[&symbol(function), &bracketed(&arguments.join("<mo>,</mo>"))], Binding::Power)
}

fn signed(value: f64, size: Fragment) -> Fragment {
    if value < 0.0 { row(&[MINUS, &size.text], Binding::Product) } else { size }
}

fn decimal(size: f64) -> Fragment {
    let text = format!("{size:?}");
    let Some((digits, power)) = text.split_once('e') else {
        return Fragment::atom(format!("<mn>{text}</mn>"));
    };
    let power = power.replace('-', "−");
    row(
        &[&format!("<mn>{digits}</mn><mo>×</mo><msup><mn>10</mn><mn>{power}</mn></msup>")],
        Binding::Product,
    )
}

fn fraction(exact: Exact) -> Fragment {
    let (numerator, denominator, pi_power) = exact.parts();
    let side = |number: i64, with_pi: bool| match (number, with_pi) {
        (1, true) => Fragment::atom("<mi>π</mi>"),
        (_, true) => row(&[&format!("<mn>{number}</mn><mi>π</mi>")], Binding::Product),
        (_, false) => Fragment::atom(format!("<mn>{number}</mn>")),
    };
    let above = side(numerator.abs(), pi_power > 0);
    if denominator == 1 && pi_power >= 0 {
        above
    } else {
        binary(Binary::Div, above, side(denominator, pi_power < 0))
    }
}

fn symbol(name: &str) -> String {
    let text = name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<mi>{}</mi>", text.replace(char::is_control, " "))
}
