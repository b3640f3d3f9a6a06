//! Values that were not measured exactly: targets beyond a limit, and inputs with error bars.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::dataset::require;
use super::table::check_length;
use super::{Column, DataError, Dataset};

/// On which side of its number a target lies, if an instrument could only say that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// As in `<0.5`.
    Below,
    /// As in `>3`.
    Above,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Latent {
    limits: Option<Arc<[Option<Limit>]>>,
    /// By the number of the input.
    error_bars: BTreeMap<usize, Column>,
}

impl Latent {
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            limits: self.limits.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect()),
            error_bars: self.error_bars.iter().map(|(&i, bars)| (i, bars.select(rows))).collect(),
        }
    }
}

impl Dataset {
    /// Says which values of the target are only limits. The fit takes them as censored.
    pub fn with_limits(mut self, limits: &[Option<Limit>]) -> Result<Self, DataError> {
        check_length("the limits", limits.len(), self.rows())?;
        self.latent.limits = limits.iter().any(Option::is_some).then(|| limits.into());
        Ok(self)
    }

    /// Gives the standard deviation of each value of an input. The fit is then an orthogonal distance
    /// regression, which needs the [target's error bars](Self::with_error_bars) too.
    pub fn with_input_error_bars(
        mut self,
        input: &str,
        sigma: impl AsRef<[f64]>,
    ) -> Result<Self, DataError> {
        let (place, sigma) = (self.schema.position(input)?, sigma.as_ref());
        check_length(input, sigma.len(), self.rows())?;
        let is_valid = |sigma: f64| sigma.is_finite() && sigma >= 0.0;
        let name = format!("the error bars of {input}");
        require(&name, sigma, is_valid, "an error bar must be finite and not negative")?;
        self.latent.error_bars.insert(place, Column::new(sigma));
        Ok(self)
    }

    /// Whether the target of a row is only a [limit](Self::with_limits).
    pub fn limit(&self, row: usize) -> Option<Limit> {
        *self.latent.limits.as_ref()?.get(row)?
    }

    /// The [error bars](Self::with_input_error_bars) of each input that has any.
    pub fn input_error_bars(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let names = self.inputs.names();
        self.latent.error_bars.iter().map(|(&input, bars)| (names[input].as_str(), &**bars))
    }

    /// Whether it has limits, or inputs with error bars.
    pub fn has_latent_values(&self) -> bool {
        self.latent != Latent::default()
    }

    /// With these values, all taken as exact.
    pub(crate) fn completed(
        &self,
        inputs: super::Table,
        target: &[f64],
    ) -> Result<Self, DataError> {
        let data = Self { inputs, latent: Latent::default(), ..self.clone() };
        data.with_targets([(&self.targets.names()[0], target)])
    }
}
