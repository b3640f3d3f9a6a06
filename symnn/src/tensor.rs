//! Equations as differentiable tensor operations.

use burn::tensor::{Tensor, TensorData};
use symcore::{Binary, Equation, Expr, Operator, Unary, View};

use crate::Error;

/// The equation's value on each row, on the input's device and with its gradient.
///
/// Column `i` of the input is the equation's `i`th [input](Equation::inputs). As everywhere, the
/// value is NaN outside an operator's domain. A native operator makes a trip to the host.
///
/// # Shapes
///
/// - input: `[rows, inputs]`
/// - output: `[rows, 1]`
pub fn evaluate(equation: &Equation, input: Tensor<2>) -> Result<Tensor<2>, Error> {
    let (expected, found) = (equation.inputs().len(), input.dims()[1]);
    if found != expected {
        return Err(Error::Width { expected, found });
    }
    let rows = Rows { input };
    let value =
        rows.fold(equation.expr(), &|index| Value::Column(rows.input.clone().narrow(1, index, 1)))?;
    Ok(rows.column(value))
}

pub(crate) fn to_host(tensor: &Tensor<2>) -> Result<Vec<f64>, Error> {
    tensor.try_to_vec_as().map_err(|error| Error::Device(error.to_string()))
}

/// A subtree without inputs stays a number, in f64.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly all values are columns")]
enum Value {
    Number(f64),
    Column(Tensor<2>),
}

struct Rows {
    input: Tensor<2>,
}

impl Rows {
    fn fold(&self, expr: &Expr, input: &dyn Fn(usize) -> Value) -> Result<Value, Error> {
        expr.fold(|view: View<Result<Value, Error>>| match view {
            View::Input(index) => Ok(input(index)),
            View::Exact(exact) => Ok(Value::Number(exact.value())),
            View::Parameter { value, .. } => Ok(Value::Number(value)),
            View::Unary(primitive, a) => Ok(match a? {
                Value::Number(a) => Value::Number(primitive.value(a)),
                Value::Column(a) => Value::Column(unary(primitive, a)),
            }),
            View::Binary(primitive, a, b) => Ok(self.binary(primitive, a?, b?)),
            View::Custom(operator, arguments) => {
                let arguments: Vec<Value> = arguments.into_iter().collect::<Result<_, _>>()?;
                match operator.formula() {
                    Some(formula) => self.fold(formula.body(), &|index| arguments[index].clone()),
                    None => self.native(&**operator, arguments).map(Value::Column),
                }
            }
        })
    }

    fn binary(&self, primitive: Binary, a: Value, b: Value) -> Value {
        use Value::{Column, Number};
        Column(match (primitive, a, b) {
            (_, Number(a), Number(b)) => return Number(primitive.value(a, b)),
            (Binary::Add, Column(a), Number(b)) | (Binary::Add, Number(b), Column(a)) => a + b,
            (Binary::Mul, Column(a), Number(b)) | (Binary::Mul, Number(b), Column(a)) => a * b,
            (Binary::Sub, Column(a), Number(b)) => a - b,
            (Binary::Pow, Column(a), Number(b)) if b > 0.0 => a.powf_scalar(b),
            (Binary::Pow, Column(a), Number(b)) if b < 0.0 => without_zero(a).powf_scalar(b),
            (_, a, b) => binary(primitive, self.column(a), self.column(b)),
        })
    }

    /// The value comes from the host. Adding `slope·(x − x)`, with the second `x` detached, leaves
    /// it as it is and gives it the operator's declared derivative.
    fn native(&self, operator: &dyn Operator, arguments: Vec<Value>) -> Result<Tensor<2>, Error> {
        let arguments: Vec<Tensor<2>> =
            arguments.into_iter().map(|value| self.column(value)).collect();
        let columns: Vec<Vec<f64>> = arguments.iter().map(to_host).collect::<Result<_, _>>()?;
        let mut values = vec![0.0; self.input.dims()[0]];
        operator.values(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut values);
        let mut result = self.upload(values.clone());
        for (index, argument) in arguments.into_iter().enumerate().filter(|(_, a)| a.is_autodiff())
        {
            let slope = |row: usize| {
                let at: Vec<f64> = columns.iter().map(|column| column[row]).collect();
                let slope =
                    if values[row].is_nan() { 0.0 } else { operator.derivative(&at, index) };
                if slope.is_finite() { slope } else { 0.0 }
            };
            let finite = argument.clone().mask_fill(argument.is_inf(), 0.0);
            result = result
                + self.upload((0..values.len()).map(slope).collect())
                    * (finite.clone() - finite.detach());
        }
        Ok(result)
    }

    fn column(&self, value: Value) -> Tensor<2> {
        match value {
            Value::Column(column) => column,
            Value::Number(number) => Tensor::full(
                [self.input.dims()[0], 1],
                number,
                (&self.input.device(), self.input.dtype()),
            ),
        }
    }

    fn upload(&self, values: Vec<f64>) -> Tensor<2> {
        let shape = [values.len(), 1];
        Tensor::from_data(
            TensorData::new(values, shape),
            (&self.input.device(), self.input.dtype()),
        )
    }
}

fn unary(primitive: Unary, a: Tensor<2>) -> Tensor<2> {
    match primitive {
        Unary::Neg => -a,
        Unary::Sqrt => a.sqrt(),
        Unary::Exp => {
            // An infinity must stay out of the gradient, as in a saturated sigmoid.
            let overflows = a.clone().detach().exp().is_inf();
            a.mask_fill(overflows.clone(), 0.0).exp().mask_fill(overflows, f32::INFINITY)
        }
        Unary::Log => without_zero(a).log(),
        Unary::Sin => a.sin(),
        Unary::Cos => a.cos(),
        Unary::Tan => a.tan(),
        Unary::Tanh => a.tanh(),
        Unary::Asin => a.asin(),
        Unary::Acos => a.acos(),
        Unary::Atan => a.atan(),
        Unary::Abs => a.abs(),
        Unary::Step => {
            let (above, rest) = (a.clone().greater_scalar(0.0), a.clone().lower_equal_scalar(0.0));
            a.mask_fill(above, 1.0).mask_fill(rest, 0.0)
        }
    }
}

fn binary(primitive: Binary, a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    let first_is_nan = || a.clone().is_nan();
    match primitive {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / without_zero(b),
        Binary::Pow => {
            let pole = a.clone().equal_scalar(0.0).bool_and(b.clone().lower_scalar(0.0));
            let undefined = pole.bool_or(first_is_nan()).bool_or(b.clone().is_nan());
            a.powf(b).mask_fill(undefined, f32::NAN)
        }
        Binary::Min => b.clone().mask_where(a.clone().lower(b).bool_or(first_is_nan()), a),
        Binary::Max => b.clone().mask_where(a.clone().greater(b).bool_or(first_is_nan()), a),
    }
}

/// Zero is outside the domain of what follows, which would otherwise give an infinity.
fn without_zero(a: Tensor<2>) -> Tensor<2> {
    a.clone().mask_fill(a.equal_scalar(0.0), f32::NAN)
}
