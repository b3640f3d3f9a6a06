//! Compiles an expression into straight-line code.

use std::sync::Arc;

use crate::expr::{Exact, Expr, View};
use crate::operator::{Binary, Operator, Unary};

/// Whole powers up to this are multiplied out, at a cost of under 3 ulp.
const LARGEST_MULTIPLIED_POWER: i64 = 6;

/// Where a value is found. Inputs are read in place, without a copy.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Input(usize),
    /// The result of the step with this index.
    Slot(usize),
}

pub(super) enum Step {
    Parameter,
    Literal(f64),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    /// With its first operand and its last, which may be one.
    Native(Arc<dyn Operator>, [Operand; 2]),
}

/// What a value depends on, or what has changed since it was computed.
#[derive(Clone, Copy)]
pub(super) struct Sources(u8);

impl Sources {
    const LITERALS: Self = Self(1);
    pub(super) const ROWS: Self = Self(2);
    pub(super) const PARAMETERS: Self = Self(4);
    pub(super) const ALL: Self = Self(7);

    pub(super) fn only_if(self, condition: bool) -> Self {
        Self(self.0 * u8::from(condition))
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Steps that refer only to earlier steps. The first are the parameters, in order.
pub(super) struct Tape {
    /// Each with what it depends on.
    pub steps: Vec<(Step, Sources)>,
    pub parameters: usize,
    pub result: Operand,
}

/// An operand and, if it is an exact constant, which. The constant gets a slot only when used.
#[derive(Clone, Copy)]
enum Value {
    Stored(Operand),
    Exact(Exact),
}

impl Tape {
    pub(super) fn new(expr: &Expr) -> Self {
        let (steps, parameters) = (Vec::with_capacity(expr.nodes().len()), expr.parameters().len());
        let mut tape = Self { steps, parameters, result: Operand::Slot(0) };
        for _ in 0..parameters {
            tape.push(Step::Parameter);
        }
        let result = tape.compile(expr, None);
        tape.result = tape.store(result);
        tape
    }

    /// With `arguments`, `expr` is the body of a formula operator, whose numbers are all literal.
    fn compile(&mut self, expr: &Expr, arguments: Option<&[Value]>) -> Value {
        expr.fold(|view| {
            Value::Stored(match view {
                View::Input(index) => {
                    return arguments
                        .map_or(Value::Stored(Operand::Input(index)), |all| all[index]);
                }
                View::Exact(exact) => return Value::Exact(exact),
                View::Parameter { value, .. } if arguments.is_some() => {
                    self.push(Step::Literal(value))
                }
                View::Parameter { index, .. } => Operand::Slot(index),
                View::Unary(primitive, a) => {
                    let a = self.store(a);
                    self.push(Step::Unary(primitive, a))
                }
                View::Binary(Binary::Pow, base, Value::Exact(exponent)) => {
                    let base = self.store(base);
                    self.power(base, exponent)
                }
                View::Binary(primitive, a, b) => {
                    let (a, b) = (self.store(a), self.store(b));
                    self.push(Step::Binary(primitive, a, b))
                }
                View::Custom(operator, values) => match operator.formula() {
                    Some(formula) => return self.compile(formula.body(), Some(&values)),
                    None => {
                        let operands = [0, values.len() - 1].map(|end| self.store(values[end]));
                        self.push(Step::Native(operator.clone(), operands))
                    }
                },
            })
        })
    }

    fn power(&mut self, base: Operand, exponent: Exact) -> Operand {
        let (base, count) = match exponent.parts() {
            (count, 1, 0) if (1..=LARGEST_MULTIPLIED_POWER).contains(&count.abs()) => (base, count),
            (count @ -3..=3, 2, 0) => (self.push(Step::Unary(Unary::Sqrt, base)), count),
            _ => {
                let exponent = self.push(Step::Literal(exponent.value()));
                return self.push(Step::Binary(Binary::Pow, base, exponent));
            }
        };
        let mut power = base;
        for bit in (0..count.abs().ilog2()).rev() {
            power = self.push(Step::Binary(Binary::Mul, power, power));
            if (count.abs() >> bit) & 1 == 1 {
                power = self.push(Step::Binary(Binary::Mul, power, base));
            }
        }
        if count < 0 {
            let one = self.push(Step::Literal(1.0));
            power = self.push(Step::Binary(Binary::Div, one, power));
        }
        power
    }

    #[inline(always)]
    fn store(&mut self, value: Value) -> Operand {
        match value {
            Value::Stored(operand) => operand,
            Value::Exact(exact) => self.push(Step::Literal(exact.value())),
        }
    }

    #[inline(always)]
    fn push(&mut self, step: Step) -> Operand {
        let of = |operand: &Operand| match operand {
            Operand::Input(_) => Sources::ROWS,
            Operand::Slot(slot) => self.steps[*slot].1,
        };
        let sources = match &step {
            Step::Parameter => Sources::PARAMETERS,
            Step::Literal(_) => Sources::LITERALS,
            Step::Unary(_, a) => of(a),
            Step::Binary(_, a, b) | Step::Native(_, [a, b]) => of(a) | of(b),
        };
        self.steps.push((step, sources));
        Operand::Slot(self.steps.len() - 1)
    }

    /// Whether a step depends on a parameter, and so needs an adjoint.
    #[inline(always)]
    pub(super) fn is_active(&self, slot: usize) -> bool {
        self.steps[slot].1.overlaps(Sources::PARAMETERS)
    }

    #[inline(always)]
    pub(super) fn active_slot(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Slot(slot) if self.is_active(slot) => Some(slot),
            _ => None,
        }
    }
}
