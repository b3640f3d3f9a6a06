//! What the infix languages share: precedence and brackets.

use crate::expr::{Exact, Expr, View};
use crate::operator::{Binary, Op, Operator, Unary};

/// How tightly a piece of text holds together, from loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

/// The text of a subtree.
pub(crate) struct Fragment {
    pub text: String,
    pub binding: Binding,
    pub has_input: bool,
}

impl Fragment {
    pub(super) fn new(text: impl Into<String>, binding: Binding) -> Self {
        Self { text: text.into(), binding, has_input: false }
    }

    pub(super) fn atom(text: impl Into<String>) -> Self {
        Self::new(text, Binding::Atom)
    }

    pub(super) fn number(text: String) -> Self {
        let binding = if text.starts_with('-') { Binding::Sign } else { Binding::Atom };
        Self::new(text, binding)
    }

    pub(super) fn real(value: f64) -> Self {
        let text = format!("{value:?}");
        Self::number(if text.ends_with("0000.0") { format!("{value:e}") } else { text })
    }

    pub(super) fn call(function: &str, arguments: &[Self]) -> Self {
        let arguments: Vec<&str> = arguments.iter().map(|argument| &*argument.text).collect();
        Self::atom(format!("{function}({})", arguments.join(", ")))
    }

    /// Text from an operator's own renderer. Unless it is a plain call, it may need brackets.
    pub(super) fn foreign(text: String) -> Self {
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | ':');
        let mut depth = 0;
        let is_call = text.chars().all(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth > 0 || c == ')' || is_name(c)
        });
        Self::atom(if is_call { text } else { format!("({text})") })
    }
}

/// One language. The defaults are those of the library's own text.
pub(crate) trait Dialect {
    const BRACKETS: [&str; 2] = ["(", ")"];
    const POWER: &str = "^";
    /// What can follow a minus sign without brackets.
    const NEGATED: Binding = Binding::Power;

    fn pi(&self) -> &str {
        "pi"
    }

    fn real(&self, value: f64) -> Fragment {
        Fragment::real(value)
    }

    fn exact(&self, exact: Exact) -> Fragment {
        let pi = self.pi();
        let (numerator, denominator, pi_power) = exact.parts();
        let above = match (numerator, pi_power) {
            (1, 1) => pi.to_owned(),
            (-1, 1) => format!("-{pi}"),
            (_, 1) => format!("{numerator}*{pi}"),
            _ => numerator.to_string(),
        };
        let text = match (denominator, pi_power) {
            (1, -1) => format!("{above}/{pi}"),
            (_, -1) => format!("{above}/({denominator}*{pi})"),
            (1, _) => above,
            _ => format!("{above}/{denominator}"),
        };
        if text.contains(['*', '/']) {
            Fragment::new(text, Binding::Product)
        } else {
            Fragment::number(text)
        }
    }

    /// Any unary primitive but the minus sign.
    fn function(&self, primitive: Unary, argument: Fragment) -> Fragment {
        Fragment::call(primitive.name(), &[argument])
    }

    fn binary(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        self.infix(primitive, left, right)
    }

    fn custom(&self, operator: &dyn Operator, arguments: Vec<Fragment>) -> Fragment {
        Fragment::call(operator.name(), &arguments)
    }

    /// Brackets keep the shape of the tree, since `a + (b + c)` rounds unlike `a + b + c`.
    fn infix(&self, primitive: Binary, left: Fragment, right: Fragment) -> Fragment {
        let (sign, binding, [left_needs, right_needs]) = match primitive {
            Binary::Add => (" + ", Binding::Sum, [Binding::Sum, Binding::Product]),
            Binary::Sub => (" - ", Binding::Sum, [Binding::Sum, Binding::Product]),
            Binary::Mul => ("*", Binding::Product, [Binding::Product, Binding::Power]),
            Binary::Div => ("/", Binding::Product, [Binding::Product, Binding::Power]),
            Binary::Pow => (Self::POWER, Binding::Power, [Binding::Atom, Binding::Atom]),
            Binary::Min | Binary::Max => return Fragment::call(primitive.name(), &[left, right]),
        };
        // `1/2/x` is right, but easy to misread.
        let is_fraction = primitive == Binary::Div && !left.has_input && left.text.contains('/');
        let left_needs = if is_fraction { Binding::Atom } else { left_needs };
        let right_needs = if right.text.starts_with('-') { Binding::Atom } else { right_needs };
        let text = self.operand(left, left_needs) + sign + &self.operand(right, right_needs);
        Fragment::new(text, binding)
    }

    fn operand(&self, fragment: Fragment, needs: Binding) -> String {
        let [open, close] = Self::BRACKETS;
        if fragment.binding >= needs {
            fragment.text
        } else {
            format!("{open}{}{close}", fragment.text)
        }
    }

    /// Hands an operator's own renderer its arguments, each safe to use as an operand.
    fn delegate<T>(&self, arguments: Vec<Fragment>, render: impl FnOnce(&[&str]) -> T) -> T {
        let operands: Vec<String> =
            arguments.into_iter().map(|argument| self.operand(argument, Binding::Atom)).collect();
        render(&operands.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// `input` gives the text of each input, which must not need brackets.
    fn render(&self, expr: &Expr, input: impl Fn(usize) -> String) -> String {
        let root = expr.fold(|view: View<Fragment>| {
            let (has_input, fragment) = match view {
                View::Input(index) => (true, Fragment::atom(input(index))),
                View::Exact(exact) => (false, self.exact(exact)),
                View::Parameter { value, .. } => (false, self.real(value)),
                View::Unary(Unary::Neg, a) => {
                    let has_input = a.has_input;
                    let text = format!("-{}", self.operand(a, Self::NEGATED));
                    (has_input, Fragment::new(text, Binding::Sign))
                }
                View::Unary(primitive, a) => (a.has_input, self.function(primitive, a)),
                View::Binary(primitive, a, b) => {
                    (a.has_input || b.has_input, self.binary(primitive, a, b))
                }
                View::Custom(operator, arguments) => {
                    (arguments.iter().any(|a| a.has_input), self.custom(&**operator, arguments))
                }
            };
            Fragment { has_input, ..fragment }
        });
        root.text
    }
}

/// The body of a formula operator, with the text of its arguments filled in.
pub(crate) fn operator_body(dialect: &impl Dialect, body: &Expr, arguments: &[&str]) -> String {
    dialect.render(body, |index| super::name(arguments, index))
}

/// An operator in a language for which it has no renderer: its formula, or else its SymPy text if
/// that has only primitives. Failing both, it calls `op_NAME`, which no language has built in.
pub(super) fn spelled_out(
    dialect: &impl Dialect,
    operator: &dyn Operator,
    arguments: Vec<Fragment>,
) -> Fragment {
    let Some(body) = in_primitives(operator) else {
        return Fragment::call(&format!("op_{}", operator.name()), &arguments);
    };
    Fragment::foreign(dialect.delegate(arguments, |texts| operator_body(dialect, &body, texts)))
}

pub(super) fn in_primitives(operator: &dyn Operator) -> Option<Expr> {
    operator.formula().map(|formula| formula.body().clone()).or_else(|| {
        let names = &["a", "b"][..operator.arity().count()];
        let body = Expr::parse(&operator.sympy(names), names).ok()?;
        let is_plain = body.operators().all(|op| !matches!(op, Op::Custom(_)));
        is_plain.then_some(body)
    })
}
