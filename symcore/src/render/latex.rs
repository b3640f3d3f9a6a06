//! LaTeX for math mode.

use super::infix::{Binding, Dialect, Fragment};
use super::{greek, name};
use crate::expr::{Exact, Expr, is_identifier};
use crate::operator::{Binary, Operator, Unary};

pub(crate) struct Latex;

impl Latex {
    fn applied(&self, function: &str, arguments: &[Fragment]) -> Fragment {
        let arguments: Vec<&str> = arguments.iter().map(|argument| &*argument.text).collect();
        Fragment::new(format!("{function}\\left({}\\right)", arguments.join(", ")), Binding::Power)
    }
}

impl Dialect for Latex {
    const BRACKETS: [&str; 2] = ["\\left(", "\\right)"];

    fn real(&self, value: f64) -> Fragment {
        let text = format!("{value:?}");
        match text.split_once('e') {
            Some((digits, power)) => {
                Fragment::new(format!("{digits} \\times 10^{{{power}}}"), Binding::Product)
            }
            None => Fragment::number(text),
        }
    }

    fn exact(&self, exact: Exact) -> Fragment {
        let (numerator, denominator, pi_power) = exact.parts();
        let side = |number: i64, with_pi: bool| match (number, with_pi) {
            (1, true) => "\\pi".to_owned(),
            (_, true) => format!("{number}\\pi"),
            (_, false) => number.to_string(),
        };
        let sign = if numerator < 0 { "-" } else { "" };
        let (above, below) = (side(numerator.abs(), pi_power > 0), side(denominator, pi_power < 0));
        match below.as_str() {
            "1" if pi_power == 0 || numerator == 1 => Fragment::number(format!("{sign}{above}")),
            "1" => Fragment::new(format!("{sign}{above}"), Binding::Product),
            _ => Fragment::new(format!("{sign}\\frac{{{above}}}{{{below}}}"), Binding::Sign),
        }
    }

    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        let function = match primitive {
            Unary::Sqrt => {
                return Fragment::new(format!("\\sqrt{{{}}}", argument.text), Binding::Power);
            }
            Unary::Abs => return Fragment::atom(format!("\\left|{}\\right|", argument.text)),
            Unary::Log => "\\ln".to_owned(),
            Unary::Asin | Unary::Acos | Unary::Atan => format!("\\arc{}", &primitive.name()[1..]),
            Unary::Step => "\\operatorname{step}".to_owned(),
            _ => format!("\\{}", primitive.name()),
        };
        self.applied(&function, &[argument])
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        match primitive {
            Binary::Add | Binary::Sub => self.infix(primitive, left, right),
            Binary::Mul => {
                let needs =
                    if right.text.starts_with('-') { Binding::Atom } else { Binding::Product };
                let right = self.operand(right, needs);
                let is_number = right.starts_with(|c: char| c.is_ascii_digit());
                let times =
                    if is_number || right.starts_with("\\frac") { " \\cdot " } else { " \\, " };
                Fragment::new(
                    self.operand(left, Binding::Product) + times + &right,
                    Binding::Product,
                )
            }
            Binary::Div => {
                Fragment::new(format!("\\frac{{{}}}{{{}}}", left.text, right.text), Binding::Power)
            }
            Binary::Pow => {
                let text = format!("{}^{{{}}}", self.operand(left, Binding::Atom), right.text);
                Fragment::new(text, Binding::Power)
            }
            Binary::Min | Binary::Max => {
                self.applied(&format!("\\{}", primitive.name()), &[left, right])
            }
        }
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        let named =
            self.applied(&format!("\\operatorname{{{}}}", escaped(operator.name())), &arguments);
        let own = self.delegate(arguments, |arguments| operator.latex(arguments));
        own.map_or(named, |text| Fragment::new(text, Binding::Sum))
    }
}

pub(crate) fn latex(expr: &Expr, inputs: &[String], target: &str) -> String {
    let formula = Latex.render(expr, |index| symbol(&name(inputs, index)));
    format!("{} = {formula}", symbol(target))
}

/// A letter is set in italics, with any delta before it, and any digits after it as a subscript.
/// Other names are text.
fn symbol(name: &str) -> String {
    if let Some((constant, category)) = name.strip_suffix(']').and_then(|own| own.split_once('['))
        && is_identifier(constant)
    {
        return format!("{}[\\text{{{}}}]", symbol(constant), escaped(category));
    }
    let plain = String::from_iter(name.chars().map(greek::unsubscripted));
    let (stem, digits) = plain.split_at(plain.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let letter = |c: char| if c.is_ascii_alphabetic() { Some(c.into()) } else { greek_letter(c) };
    let letters: Option<Vec<String>> = stem.chars().map(letter).collect();
    let stem = match letters.as_deref() {
        // It would pass for the constant.
        Some([only]) if only == "\\pi" && digits.is_empty() => return "\\text{pi}".to_owned(),
        Some([only]) => only.clone(),
        Some([delta, letter]) if delta.eq_ignore_ascii_case("\\delta") => {
            format!("{delta} {letter}")
        }
        _ => return format!("\\text{{{}}}", escaped(name)),
    };
    if digits.is_empty() { stem } else { format!("{stem}_{{{digits}}}") }
}

/// LaTeX has no command for one that looks like a Latin letter.
fn greek_letter(letter: char) -> Option<String> {
    const LOOKALIKES: [&str; 2] = ["ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo"];
    let latin = LOOKALIKES[0].chars().zip(LOOKALIKES[1].chars()).find(|(own, _)| *own == letter);
    latin.map(|(_, latin)| latin.into()).or_else(|| Some(format!("\\{}", greek::name(letter)?)))
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        _ if let Some(letter) = greek_letter(c) => format!("${letter}$"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
