//! What the methods that take one target and a matrix share.

#[cfg(feature = "linfa")]
use ndarray::Array2;
use symcore::Error;
use symcore::error::SettingsError;
#[cfg(feature = "linfa")]
use symcore::{DataError, Dataset};

/// Row-major, which linfa's trees need.
#[cfg(feature = "linfa")]
pub(crate) fn from_columns(columns: &[impl AsRef<[f64]>]) -> Array2<f64> {
    let rows = columns.first().map_or(0, |column| column.as_ref().len());
    Array2::from_shape_fn((rows, columns.len()), |(row, column)| columns[column].as_ref()[row])
}

pub(crate) fn columns(table: &symcore::Table) -> Vec<&[f64]> {
    table.iter().map(|(_, values)| values).collect()
}

/// The name and the values of the only target.
#[cfg(feature = "linfa")]
pub(crate) fn only_target(data: &Dataset) -> Result<(&str, &[f64]), Error> {
    match Vec::from_iter(data.targets().iter())[..] {
        [(name, _)] if data.classes().is_some() => Err(DataError::Labels(name.to_owned()).into()),
        _ if data.has_latent_values() => Err(DataError::Latent("a teacher").into()),
        _ if let Some(groups) = data.groups() => Err(DataError::Groups(groups.to_owned()).into()),
        [only] => Ok(only),
        ref all => Err(out_of_range("the number of targets", all.len(), "1 for this method")),
    }
}

/// `y`, unless an input has that name.
pub(crate) fn target_name<'a>(inputs: impl Iterator<Item = &'a String> + Clone) -> String {
    let mut name = "y".to_owned();
    while inputs.clone().any(|input| *input == name) {
        name.push('_');
    }
    name
}

pub(crate) fn out_of_range(setting: &str, value: impl ToString, requirement: &str) -> Error {
    let (setting, requirement) = (setting.to_owned(), requirement.to_owned());
    SettingsError::Range { setting, value: value.to_string(), requirement }.into()
}
