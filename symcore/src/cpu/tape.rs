//! Compiles an expression into straight-line code.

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

pub(super) enum Step<'a> {
    Parameter,
    Literal(f64),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Native(&'a dyn Operator, Vec<Operand>),
}

/// What a value depends on, or what has changed since it was computed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Sources {
    pub rows: bool,
    pub parameters: bool,
}

impl Sources {
    fn union(self, other: Self) -> Self {
        Self { rows: self.rows | other.rows, parameters: self.parameters | other.parameters }
    }

    fn overlaps(self, other: Self) -> bool {
        (self.rows & other.rows) | (self.parameters & other.parameters)
    }
}

/// Steps that refer only to earlier steps. The first are the parameters, in order.
pub(super) struct Tape<'a> {
    pub steps: Vec<Step<'a>>,
    /// What each step depends on.
    pub sources: Vec<Sources>,

    pub result: Operand,
}

/// An operand and, if it is an exact constant, which. The constant gets a slot only when used.
#[derive(Clone, Copy)]
enum Value {
    Stored(Operand),
    Exact(Exact),
}

impl<'a> Tape<'a> {
    pub(super) fn new(expr: &'a Expr) -> Self {
        let capacity = expr.nodes().len() + 4;
        let mut tape = Self {
            steps: Vec::with_capacity(capacity),
            sources: Vec::with_capacity(capacity),

            result: Operand::Slot(0),
        };
        for _ in expr.parameters() {
            tape.push(Step::Parameter);
        }
        let result = tape.compile(expr, None);
        tape.result = tape.store(result);
        tape
    }

    /// With `arguments`, `expr` is the body of a formula operator, whose numbers are all literal.
    fn compile(&mut self, expr: &'a Expr, arguments: Option<&[Value]>) -> Value {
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
                        let operands = values.into_iter().map(|value| self.store(value)).collect();
                        self.push(Step::Native(&**operator, operands))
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
    fn push(&mut self, step: Step<'a>) -> Operand {
        let of = |operand: &Operand| match operand {
            Operand::Input(_) => Sources { rows: true, parameters: false },
            Operand::Slot(slot) => self.sources[*slot],
        };
        let sources = match &step {
            Step::Parameter => Sources { rows: false, parameters: true },
            Step::Literal(_) => Sources::default(),
            Step::Unary(_, a) => of(a),
            Step::Binary(_, a, b) => of(a).union(of(b)),
            Step::Native(_, operands) => {
                operands.iter().map(of).fold(Sources::default(), Sources::union)
            }
        };
        self.sources.push(sources);
        self.steps.push(step);
        Operand::Slot(self.steps.len() - 1)
    }

    /// The steps that must run after a change. With `None`, nothing has been computed yet.
    pub(super) fn affected_by(&self, change: Option<Sources>) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(move |&slot| {
            !matches!(self.steps[slot], Step::Parameter | Step::Literal(_))
                && change.is_none_or(|change| change.overlaps(self.sources[slot]))
        })
    }

    /// The operand's slot, if it depends on a parameter and so needs an adjoint.
    #[inline(always)]
    pub(super) fn active_slot(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Slot(slot) if self.sources[slot].parameters => Some(slot),
            _ => None,
        }
    }
}
