//! Models that stand in for data.

use std::error::Error;

use crate::data::{DataError, Dataset, Table};

/// Anything that predicts a number for each row of a table. A closure over one row is one.
pub trait Teacher {
    /// One value for each row.
    fn predict(&self, rows: &Table) -> Result<Vec<f64>, Box<dyn Error + Send + Sync>>;

    /// Whether its errors are [smooth](Dataset::with_smooth_errors), as those of most models are.
    /// Hard labels are not: they scatter about the probability like noise.
    fn has_smooth_errors(&self) -> bool {
        true
    }
}

impl<F: Fn(&[f64]) -> f64> Teacher for F {
    fn predict(&self, rows: &Table) -> Result<Vec<f64>, Box<dyn Error + Send + Sync>> {
        Ok((0..rows.rows()).map(|row| self(&rows.row(row))).collect())
    }
}

impl Dataset {
    /// The rows of `inputs`, with the teacher's predictions as the column `target`.
    ///
    /// ```
    /// use symcore::{Dataset, Search, Table};
    ///
    /// let inputs = Table::new([("x", [1.0, 2.0, 3.0, 5.0, 8.0])])?;
    /// let data = Dataset::taught(&inputs, "y", &|row: &[f64]| 2.0 / row[0])?;
    /// assert_eq!(Search::new().run(&data)?.model.equation().to_string(), "2/x");
    /// # Ok::<(), symcore::Error>(())
    /// ```
    pub fn taught(inputs: &Table, target: &str, teacher: &dyn Teacher) -> Result<Self, DataError> {
        let values =
            teacher.predict(inputs).map_err(|error| DataError::Teacher(error.to_string()))?;
        let data = Self::new(inputs.iter(), [(target, values)])?;
        Ok(if teacher.has_smooth_errors() { data.with_smooth_errors() } else { data })
    }
}
