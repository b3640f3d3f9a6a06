//! Matrices and projections, as NumPy has them.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use symcore::network::{Affine, Maps, Matrix};

use crate::convert::{bytes, invalid};

/// In Python, an array of `float64` with two dimensions.
#[derive(Clone)]
pub struct Array(pub Matrix);

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(array: Borrowed<PyAny>) -> PyResult<Self> {
        let buffer = PyBuffer::<f64>::get(&array)?;
        let &[rows, columns] = buffer.shape() else { return Err(invalid("expected a matrix")) };
        Ok(Self(Matrix::from_vec(rows, columns, buffer.to_fortran_vec(array.py())?)))
    }
}

impl<'py> IntoPyObject<'py> for Array {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let values = PyByteArray::new(py, &bytes(self.0.transpose().as_slice()));
        py.import("numpy")?
            .call_method1("frombuffer", (values,))?
            .call_method1("reshape", self.0.shape())
    }
}

/// In Python, a dictionary. A layer is its weight and its bias, and the gains multiply the equations.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Projections {
    encoder: Vec<Array>,
    limits: Vec<[f64; 2]>,
    gains: Vec<f64>,
    decoder: Vec<Array>,
    bypass: Vec<Array>,
}

impl From<Maps> for Projections {
    fn from(mut maps: Maps) -> Self {
        let layer = |Affine { weight, bias }: Affine| {
            vec![Array(weight), Array(Matrix::from_row_slice(1, bias.len(), bias.as_slice()))]
        };
        Self {
            gains: maps.balance(),
            encoder: maps.encoder.map(layer).unwrap_or_default(),
            limits: maps.limits,
            decoder: layer(maps.decoder),
            bypass: maps.bypass.into_iter().map(Array).collect(),
        }
    }
}

impl TryFrom<Projections> for Maps {
    type Error = PyErr;

    fn try_from(
        Projections { encoder, limits, gains, decoder, bypass }: Projections,
    ) -> PyResult<Self> {
        let layer = |arrays: &[Array]| match arrays {
            [Array(weight), Array(bias)] if bias.nrows() == 1 => {
                Some(Affine { weight: weight.clone(), bias: bias.row(0).into() })
            }
            _ => None,
        };
        let decoder = layer(&decoder).ok_or_else(|| invalid("projections need a decoder"))?;
        let bypass = bypass.into_iter().map(|own| own.0).collect();
        let mut maps = Self { encoder: layer(&encoder), limits, decoder, bypass };
        maps.absorb(&gains);
        Ok(maps)
    }
}
