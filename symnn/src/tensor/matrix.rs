//! Tensors as matrices on the host, and in other units.

use burn::tensor::{Device, Tensor, TensorData};
use symcore::network::{Matrix, Scale};

use super::to_host;
use crate::Error;

/// With the last dimension as its columns.
pub(crate) fn from_tensor<const D: usize>(tensor: &Tensor<D>) -> Result<Matrix, Error> {
    let (values, columns) = (to_host(tensor)?, tensor.dims()[D - 1]);
    Ok(Matrix::from_row_slice(values.len() / columns.max(1), columns, &values))
}

pub(crate) fn to_tensor(matrix: &Matrix, device: &Device) -> Tensor<2> {
    let values: Vec<f64> = matrix.transpose().data.into();
    Tensor::from_data(TensorData::new(values, [matrix.nrows(), matrix.ncols()]), device)
}

/// From the original units to the network's, with a scale for each column or none at all.
pub(crate) fn standardised(scales: &[Scale], values: Tensor<2>) -> Tensor<2> {
    let Some([means, deviations]) = rows(scales, &values) else { return values };
    (values - means) / deviations
}

/// The reverse.
pub(crate) fn unstandardised(scales: &[Scale], values: Tensor<2>) -> Tensor<2> {
    let Some([means, deviations]) = rows(scales, &values) else { return values };
    values * deviations + means
}

fn rows(scales: &[Scale], like: &Tensor<2>) -> Option<[Tensor<2>; 2]> {
    let row = |part: fn(&Scale) -> f64| {
        let values = Vec::from_iter(scales.iter().map(part));
        Tensor::<1>::from_data(&values[..], (&like.device(), like.dtype())).unsqueeze()
    };
    (!scales.is_empty()).then(|| [row(|own| own.mean), row(|own| own.deviation)])
}
