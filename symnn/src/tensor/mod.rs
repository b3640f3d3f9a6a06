//! Equations as differentiable tensor operations.

mod matrix;
mod native;
mod primitives;

use std::collections::BTreeMap;

use burn::tensor::Tensor;
pub(crate) use matrix::{from_tensor, standardised, to_tensor, unstandardised};
pub use native::TensorForm;
pub(crate) use native::check_forms;
use symcore::{Binary, Equation, Expr, View};

use crate::Error;

/// The equation's value on each row, on the input's device and with its gradient.
///
/// The columns are the equation's [inputs](Equation::inputs) in turn. Those that are derived may be
/// left out, and are then computed from the others, so that gradients pass through them. As
/// everywhere, the value is NaN outside an operator's domain. A native operator without a [`TensorForm`] makes a
/// trip to the host.
///
/// # Shapes
///
/// - input: `[rows, inputs]`
/// - output: `[rows, 1]`
pub fn evaluate(equation: &Equation, input: Tensor<2>) -> Result<Tensor<2>, Error> {
    let (count, found) = (equation.inputs().len(), input.dims()[1]);
    let is_derived = |index| {
        let alone = equation.with_expr(Expr::input(index));
        alone.is_some_and(|alone| alone.definitions().next().is_some())
    };
    let mut next = 0..;
    let place = |index| if found != count && is_derived(index) { None } else { next.next() };
    let places = Vec::from_iter((0..count).map(place));
    if found != next.start {
        return Err(Error::Width { expected: next.start, found });
    }
    Columns::new(input, &places).evaluate(equation, &|_| None).map(finite_or_nan)
}

/// As in `predict`, an equation that ends at an infinity has no value.
pub(crate) fn finite_or_nan(values: Tensor<2>) -> Tensor<2> {
    values.clone().mask_fill(values.is_inf(), f32::NAN)
}

pub(crate) fn to_host<const D: usize>(tensor: &Tensor<D>) -> Result<Vec<f64>, Error> {
    tensor.try_to_vec_as().map_err(|error| Error::Device(error.to_string()))
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly all values are tensors")]
enum Value {
    /// A subtree without inputs or tunable constants stays a number, in f64.
    Number(f64),
    /// `[rows, 1]`, or `[1, 1]` if it has no inputs.
    Tensor(Tensor<2>),
}

/// The tunable constant of this number, as `[1, 1]`. Without one, its value in the formula serves.
type Constants<'a> = &'a dyn Fn(usize) -> Option<Tensor<2>>;

/// The inputs of some equations. Each is cut out or derived only once.
pub(crate) struct Columns<'a> {
    input: Tensor<2>,
    /// For each of those inputs, its column. A derived one has none.
    places: &'a [Option<usize>],
    known: BTreeMap<usize, Value>,
}

impl<'a> Columns<'a> {
    pub(crate) fn new(input: Tensor<2>, places: &'a [Option<usize>]) -> Self {
        Self { input, places, known: BTreeMap::new() }
    }

    pub(crate) fn evaluate(
        &mut self,
        equation: &Equation,
        constants: Constants,
    ) -> Result<Tensor<2>, Error> {
        let value = self.value(equation, constants)?;
        Ok(self.column(value))
    }

    fn value(&mut self, equation: &Equation, constants: Constants) -> Result<Value, Error> {
        for index in equation.expr().inputs() {
            if self.known.contains_key(&index) {
                continue;
            }
            let value = if let Some(&Some(place)) = self.places.get(index) {
                Value::Tensor(self.input.clone().narrow(1, place, 1))
            } else {
                let name = &equation.inputs()[index];
                let definition = equation.definitions().find(|own| own.target() == name);
                self.value(&definition.ok_or_else(|| Error::UnknownInput(name.clone()))?, &|_| {
                    None
                })?
            };
            self.known.insert(index, value);
        }
        self.fold(equation.expr(), &|index| self.known[&index].clone(), constants)
    }

    fn fold(
        &self,
        expr: &Expr,
        input: &dyn Fn(usize) -> Value,
        constants: Constants,
    ) -> Result<Value, Error> {
        expr.fold(|view: View<Result<Value, Error>>| match view {
            View::Input(index) => Ok(input(index)),
            View::Exact(exact) => Ok(Value::Number(exact.value())),
            View::Parameter { index, value } => {
                Ok(constants(index).map_or(Value::Number(value), Value::Tensor))
            }
            View::Unary(primitive, a) => Ok(match a? {
                Value::Number(a) => Value::Number(primitive.value(a)),
                Value::Tensor(a) => Value::Tensor(primitives::unary(primitive, a)),
            }),
            View::Binary(primitive, a, b) => Ok(self.binary(primitive, a?, b?)),
            View::Custom(operator, arguments) => {
                let arguments: Vec<Value> = arguments.into_iter().collect::<Result<_, _>>()?;
                match operator.formula() {
                    Some(formula) => {
                        self.fold(formula.body(), &|index| arguments[index].clone(), &|_| None)
                    }
                    None => {
                        let columns = arguments.into_iter().map(|value| self.column(value));
                        native::call(&**operator, columns.collect()).map(Value::Tensor)
                    }
                }
            }
        })
    }

    fn binary(&self, primitive: Binary, a: Value, b: Value) -> Value {
        use Value::{Number, Tensor};
        Tensor(match (primitive, a, b) {
            (_, Number(a), Number(b)) => return Number(primitive.value(a, b)),
            (Binary::Add, Tensor(a), Number(b)) | (Binary::Add, Number(b), Tensor(a)) => a + b,
            (Binary::Mul, Tensor(a), Number(b)) | (Binary::Mul, Number(b), Tensor(a)) => a * b,
            (Binary::Sub, Tensor(a), Number(b)) => a - b,
            (Binary::Div, Tensor(a), Number(b)) if b != 0.0 => a / b,
            (Binary::Pow, Tensor(a), Number(b)) if b != 0.0 => primitives::power(a, b),
            // These broadcast.
            (Binary::Add | Binary::Sub | Binary::Mul | Binary::Div, Tensor(a), Tensor(b)) => {
                primitives::binary(primitive, a, b)
            }
            (_, a, b) => primitives::binary(primitive, self.column(a), self.column(b)),
        })
    }

    /// As `[rows, 1]`.
    fn column(&self, value: Value) -> Tensor<2> {
        let shape = [self.input.dims()[0], 1];
        match value {
            Value::Tensor(column) if column.dims() == shape => column,
            Value::Tensor(constant) => constant.expand(shape),
            Value::Number(number) => {
                Tensor::full(shape, number, (&self.input.device(), self.input.dtype()))
            }
        }
    }
}
