//! Native operators on tensors.

use burn::tensor::{Device, Tensor, TensorData};
use symcore::{Equation, Op, Operator, inventory};

use super::to_host;
use crate::Error;

/// A native operator as tensor operations, which saves it the trip to the host.
///
/// ```
/// symnn::register!(tensor: "expm1", |x| x[0].clone().exp() - 1.0);
/// ```
pub struct TensorForm {
    /// The name of the operator.
    pub operator: &'static str,
    /// Takes a `[rows, 1]` tensor for each argument, and gives one.
    pub apply: fn(&[Tensor<2>]) -> Tensor<2>,
}

inventory::collect!(TensorForm);

pub(super) fn call(operator: &dyn Operator, arguments: Vec<Tensor<2>>) -> Result<Tensor<2>, Error> {
    let mut forms = inventory::iter::<TensorForm>().filter(|form| form.operator == operator.name());
    match (forms.next(), forms.next()) {
        (None, _) => through_host(operator, arguments),
        (Some(form), None) => Ok((form.apply)(&arguments)),
        _ => Err(Error::Config(format!("the operator {:?} has two tensor forms", operator.name()))),
    }
}

/// Checks that each native operator has the same value on tensors, wherever it has one.
pub(crate) fn check_forms(equation: &Equation, device: &Device) -> Result<(), Error> {
    const ARGUMENTS: [f64; 12] =
        [-9.0, -3.5, -1.25, -0.75, -0.125, 0.0625, 0.375, 0.875, 1.5, 2.0, 4.25, 11.0];
    for op in equation.expr().operators().filter(|op| op.formula().is_none()) {
        let Op::Custom(operator) = op else { continue };
        let pairs = ARGUMENTS.iter().flat_map(|&a| ARGUMENTS.map(|b| [a, b]));
        let points = Vec::from_iter(pairs.map(|pair| pair[..op.arity().count()].to_vec()));
        let column = |place: usize| {
            let values = Vec::from_iter(points.iter().map(|point| point[place]));
            Tensor::from_data(TensorData::new(values, [points.len(), 1]), device)
        };
        let values = call(&**operator, (0..op.arity().count()).map(column).collect())?;
        if values.dims() != [points.len(), 1] {
            return Err(Error::Config(format!("the tensor form of {op:?} must give one column")));
        }
        let tolerance = if values.dtype().size() < 4 { 5e-2 } else { 1e-3 };
        for (at, found) in points.into_iter().zip(to_host(&values)?) {
            let expected = operator.value(&at);
            let is_close = (found - expected).abs() <= tolerance * (expected.abs() + 0.1);
            if expected.abs() < 1e4 && !is_close {
                return Err(Error::TensorForm {
                    operator: op.name().to_owned(),
                    at,
                    found,
                    expected,
                });
            }
        }
    }
    Ok(())
}

/// The value comes from the host. Adding `slope·(x − x)`, with the second `x` detached, leaves it
/// as it is and gives it the operator's declared derivative.
fn through_host(operator: &dyn Operator, arguments: Vec<Tensor<2>>) -> Result<Tensor<2>, Error> {
    let (shape, device, dtype) = (arguments[0].dims(), arguments[0].device(), arguments[0].dtype());
    let upload =
        |values: Vec<f64>| Tensor::from_data(TensorData::new(values, shape), (&device, dtype));
    let columns: Vec<Vec<f64>> = arguments.iter().map(to_host).collect::<Result<_, _>>()?;
    let mut values = vec![0.0; shape[0]];
    operator.values(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut values);
    let mut result = upload(values.clone());
    for (index, argument) in arguments.into_iter().enumerate().filter(|(_, a)| a.is_autodiff()) {
        let slope = |row: usize| {
            let at: Vec<f64> = columns.iter().map(|column| column[row]).collect();
            let slope = if values[row].is_nan() { 0.0 } else { operator.derivative(&at, index) };
            if slope.is_finite() { slope } else { 0.0 }
        };
        let finite = argument.clone().mask_fill(argument.is_inf(), 0.0);
        result = result
            + upload((0..values.len()).map(slope).collect()) * (finite.clone() - finite.detach());
    }
    Ok(result)
}
