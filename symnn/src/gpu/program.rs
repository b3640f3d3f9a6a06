//! Compiles an expression and its loss into instructions.
//!
//! Formulas are in the user's units, where values may lie far outside f32. So each result has a
//! scale that only the host knows, and the device holds the value over that scale. For ordinary
//! data every scale is 1, and costs nothing.

use symcore::{BackendError, Binary, Expr, Link, Loss, Op, Unary, View};

use super::layout::{MOST_FITTED, code};
use super::native::Natives;

/// Sizes that f32 holds as they are, with room for their products.
const ORDINARY: std::ops::Range<f64> = 1e-4..1e4;

/// A power of two near `size`, or 1 if none is needed.
pub(super) fn scale_for(size: f64) -> f64 {
    if ORDINARY.contains(&size) || !size.is_normal() { 1.0 } else { size.log2().round().exp2() }
}

/// A loss and its derivatives, as formulas in the prediction and the target.
pub(super) struct LossFormulas {
    value: Expr,
    gradient: Expr,
    curvature: Expr,
    has_link: bool,
}

impl LossFormulas {
    pub(super) fn new(loss: &dyn Loss) -> Result<Self, BackendError> {
        let refusal = || BackendError::Loss(loss.name().to_owned());
        let value = loss.formula().filter(|value| value.inputs().iter().all(|&input| input < 2));
        let value = value.ok_or_else(refusal)?;
        let gradient = value.derivative(0).map_err(|_| refusal())?;
        let size = |expr: Expr| expr.unary(Unary::Abs);
        let has_link = loss.link() != Link::Identity;
        // As on the CPU: a true curvature would vanish for some losses, and overshoot for others.
        let curvature = if loss.is_squared_error() {
            Expr::integer(2)
        } else if has_link {
            let true_curvature = gradient.derivative(0).map_err(|_| refusal())?;
            true_curvature.binary(Binary::Max, size(gradient.clone()) / Expr::integer(10))
        } else {
            let least = Expr::parameter(1e-5) * (size(Expr::input(0)) + size(Expr::input(1)));
            size(gradient.clone())
                / size(Expr::input(0) - Expr::input(1)).binary(Binary::Max, least)
        };
        Ok(Self { value, gradient, curvature, has_link })
    }

    pub(super) fn operators(&self) -> impl Iterator<Item = &Op> {
        self.value.operators()
    }
}

/// The result of an instruction, which is a value over `scale`.
#[derive(Clone, Copy)]
struct Slot {
    at: u32,
    scale: f64,
}

#[derive(Clone, Copy)]
enum Value {
    /// It gets an instruction only when it is used, and then on the scale that suits.
    Number(f64),
    Slot(Slot),
}

pub(super) struct Program {
    pub words: Vec<u32>,
    /// The instructions that give the prediction, the loss, its gradient and its curvature.
    pub results: [u32; 4],
    pub loss_scale: f64,
    /// The scale of each constant that is fitted. They are the expression's first.
    pub constant_scales: Vec<f64>,
}

/// What all the programs of one task share.
pub(super) struct Compiler {
    /// Those of the inputs, and last that of the target.
    pub column_scales: Vec<f64>,
    pub loss: LossFormulas,
    pub natives: Natives,
}

struct Writer<'a> {
    natives: &'a Natives,
    words: Vec<u32>,
    constant_scales: Vec<f64>,
    /// Whether it has met nothing that makes the whole program undefined.
    is_sound: bool,
}

impl Compiler {
    /// `None` if it uses an input or an operator that the task lacks, or is too long.
    pub(super) fn compile(&self, expr: &Expr, is_fitted: bool) -> Option<Program> {
        let fitted = expr.parameters().iter().take(if is_fitted { MOST_FITTED } else { 0 });
        let constant_scales = fitted.map(|value| scale_for(value.abs())).collect();
        let mut writer =
            Writer { natives: &self.natives, words: Vec::new(), constant_scales, is_sound: true };
        let target = self.column_scales.len() - 1;
        let mut inputs = vec![Value::Number(0.0); expr.inputs().last().map_or(0, |last| last + 1)];
        for input in expr.inputs() {
            let scale = *self.column_scales[..target].get(input)?;
            inputs[input] = Value::Slot(writer.push(code::COLUMN, [0, 0], input as u32, scale));
        }
        let formula = writer.write(expr, &inputs, true);

        let unit = if self.loss.has_link { 1.0 } else { self.column_scales[target] };
        let prediction = writer.on_scale(formula, unit);
        let target = writer.push(code::COLUMN, [0, 0], target as u32, self.column_scales[target]);
        let both = [Value::Slot(prediction), Value::Slot(target)];
        let loss = writer.write(&self.loss.value, &both, false);
        let loss = writer.stored(loss);
        let mut results = [prediction.at, loss.at, loss.at, loss.at];
        if !writer.constant_scales.is_empty() {
            let gradient = writer.write(&self.loss.gradient, &both, false);
            results[2] = writer.on_scale(gradient, loss.scale / unit).at;
            let curvature = writer.write(&self.loss.curvature, &both, false);
            results[3] = writer.on_scale(curvature, loss.scale / unit / unit).at;
        }
        let Writer { words, constant_scales, is_sound, .. } = writer;
        (is_sound && words.len() <= 2 * code::MOST_INSTRUCTIONS).then_some(Program {
            words,
            results,
            loss_scale: loss.scale,
            constant_scales,
        })
    }
}

impl Writer<'_> {
    /// Only the numbers of the expression itself are fitted, not those in an operator or the loss.
    fn write(&mut self, expr: &Expr, inputs: &[Value], has_constants: bool) -> Value {
        expr.fold(|view: View<Value>| match view {
            View::Input(index) => inputs[index],
            View::Exact(exact) => Value::Number(exact.value()),
            View::Parameter { index, value } => match self.constant_scales.get(index) {
                Some(&scale) if has_constants => {
                    Value::Slot(self.push(code::CONSTANT, [0, 0], index as u32, scale))
                }
                _ => Value::Number(value),
            },
            View::Unary(primitive, Value::Number(a)) => Value::Number(primitive.value(a)),
            View::Unary(primitive, Value::Slot(a)) => self.unary(primitive, a),
            View::Binary(primitive, Value::Number(a), Value::Number(b)) => {
                Value::Number(primitive.value(a, b))
            }
            View::Binary(primitive, a, b) => Value::Slot(self.binary(primitive, a, b, expr)),
            View::Custom(operator, arguments) => match operator.formula() {
                Some(formula) => self.write(formula.body(), &arguments, false),
                None => {
                    let place = self.natives.iter().position(|name| *name == operator.name());
                    self.is_sound &= place.is_some();
                    let ends = [arguments[0], arguments[arguments.len() - 1]]
                        .map(|a| self.on_scale(a, 1.0).at);
                    Value::Slot(self.push(code::NATIVE + place.unwrap_or(0) as u32, ends, 0, 1.0))
                }
            },
        })
    }

    fn unary(&mut self, primitive: Unary, a: Slot) -> Value {
        let (code, scale) = match primitive {
            Unary::Neg => (code::NEG, Some(a.scale)),
            Unary::Abs => (code::ABS, Some(a.scale)),
            Unary::Sqrt => (code::SQRT, Some(a.scale.sqrt())),
            Unary::Step => (code::STEP, Some(1.0)),
            Unary::Log => (code::LOG, Some(1.0)),
            Unary::Exp => (code::EXP, None),
            Unary::Sin => (code::SIN, None),
            Unary::Cos => (code::COS, None),
            Unary::Tan => (code::TAN, None),
            Unary::Tanh => (code::TANH, None),
            Unary::Asin => (code::ASIN, None),
            Unary::Acos => (code::ACOS, None),
            Unary::Atan => (code::ATAN, None),
        };
        let argument = if scale.is_some() { a } else { self.on_scale(Value::Slot(a), 1.0) };
        let result = self.push(code, [argument.at; 2], 0, scale.unwrap_or(1.0));
        if primitive != Unary::Log || a.scale == 1.0 {
            return Value::Slot(result);
        }
        let offset = self.on_scale(Value::Number(a.scale.ln()), 1.0);
        Value::Slot(self.push(code::ADD, [result.at, offset.at], 0, 1.0))
    }

    fn binary(&mut self, primitive: Binary, a: Value, b: Value, expr: &Expr) -> Slot {
        let code = match primitive {
            Binary::Add => code::ADD,
            Binary::Sub => code::SUB,
            Binary::Min => code::MIN,
            Binary::Max => code::MAX,
            Binary::Pow => return self.power(a, b, expr),
            Binary::Mul | Binary::Div => {
                let (a, b) = (self.stored(a), self.stored(b));
                let (code, scale) = match primitive {
                    Binary::Mul => (code::MUL, a.scale * b.scale),
                    _ => (code::DIV, a.scale / b.scale),
                };
                return self.push(code, [a.at, b.at], 0, scale);
            }
        };
        let size = |value: Value| match value {
            Value::Number(0.0) => 0.0,
            Value::Number(number) => scale_for(number.abs()),
            Value::Slot(slot) => slot.scale,
        };
        let scale = size(a).max(size(b));
        let operands = [a, b].map(|value| self.on_scale(value, scale).at);
        self.push(code, operands, 0, scale)
    }

    fn power(&mut self, base: Value, exponent: Value, expr: &Expr) -> Slot {
        let base = self.stored(base);
        if let Value::Number(2.0) = exponent {
            return self.push(code::MUL, [base.at; 2], 0, base.scale * base.scale);
        }
        let start = match exponent {
            Value::Number(number) => number,
            Value::Slot(slot) => self.starting_value(slot, expr),
        };
        let stored = self.on_scale(exponent, 1.0);
        let power = self.push(code::POW, [base.at, stored.at], 0, base.scale.powf(start));
        if base.scale == 1.0 || matches!(exponent, Value::Number(_)) {
            return power;
        }
        // The scale was raised to where the exponent starts, and this follows it from there.
        let change = self.binary(Binary::Sub, Value::Slot(stored), Value::Number(start), expr);
        let change =
            self.binary(Binary::Mul, Value::Slot(change), Value::Number(base.scale.ln()), expr);
        let factor = self.unary(Unary::Exp, change);
        self.binary(Binary::Mul, Value::Slot(power), factor, expr)
    }

    /// That of a fitted constant, and 0 for any other result.
    fn starting_value(&self, slot: Slot, expr: &Expr) -> f64 {
        match self.words[2 * slot.at as usize..] {
            [code::CONSTANT, index, ..] => {
                expr.parameters().get(index as usize).copied().unwrap_or(0.0)
            }
            _ => 0.0,
        }
    }

    fn stored(&mut self, value: Value) -> Slot {
        match value {
            Value::Number(number) => self.on_scale(value, scale_for(number.abs())),
            Value::Slot(slot) => slot,
        }
    }

    fn on_scale(&mut self, value: Value, scale: f64) -> Slot {
        match value {
            Value::Number(number) => {
                self.is_sound &= !number.is_nan();
                self.push(code::LITERAL, [0, 0], ((number / scale) as f32).to_bits(), scale)
            }
            Value::Slot(slot) if slot.scale == scale => slot,
            Value::Slot(slot) => {
                let ratio = self.on_scale(Value::Number(slot.scale / scale), 1.0);
                self.push(code::MUL, [slot.at, ratio.at], 0, scale)
            }
        }
    }

    fn push(&mut self, code: u32, [a, b]: [u32; 2], payload: u32, scale: f64) -> Slot {
        self.is_sound &= scale.is_normal();
        self.words.extend([code | (a & 0xfff) << 8 | b << 20, payload]);
        Slot { at: (self.words.len() / 2 - 1) as u32, scale }
    }
}
