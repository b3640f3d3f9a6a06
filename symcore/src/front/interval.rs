//! Where a new row will lie, and whether it is one that the equation has grounds for.

use std::f64::consts::FRAC_1_SQRT_2;

use rayon::prelude::*;
use statrs::function::erf::erfc;

use super::population::NewLabel;
use super::{Front, Member, Wander};
use crate::cpu;
use crate::data::{Column, DataError, Table, range};
use crate::expr::Expr;
use crate::noise::Tails;
use crate::numbers::half_width;

/// Why a [`Front`] gives no intervals.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum IntervalError {
    /// The share of rows to cover is not between 0 and 1.
    #[error("the level of an interval is {0}, but must be between 0 and 1, such as 0.95")]
    Level(f64),
    /// The noise or the covariance of the equation for this target is not known.
    #[error(
        "the equation for {0:?} has no intervals. They need the learned or the squared loss, more \
         rows than constants, constants as they were fitted, and a model file of version 2 or later"
    )]
    Unknown(String),
    /// The equation cannot be solved for this name.
    #[error("the equation has no column {0:?} with a fitted range to solve for")]
    Unsolvable(String),
    /// The table lacks a column.
    #[error(transparent)]
    Data(#[from] DataError),
}

impl Front {
    /// For each row, the ends of the range that a new measurement has the chance `level` to lie in,
    /// unless it is stray. They are NaN where the chosen equation has no value.
    ///
    /// The range allows for the noise, for the doubt in the constants, and for how far the
    /// [alternatives](Self::alternatives) disagree. So it widens beyond the data, and the more so
    /// if the errors may wander. The table must have the columns of the alternatives too.
    pub fn intervals(&self, table: &Table, level: f64) -> Result<Vec<[f64; 2]>, IntervalError> {
        if !(level > 0.0 && level < 1.0) {
            return Err(IntervalError::Level(level));
        }
        let chosen = self.chosen();
        let unknown = || IntervalError::Unknown(self.target().to_owned());
        let mut all = vec![(
            1.0,
            chosen.equation.predict(table)?,
            self.reaches(chosen, table, level)?.ok_or_else(unknown)?,
        )];
        for other in self.alternatives.iter().filter(|_| chosen == self.likeliest()) {
            let (weight, values) =
                (self.weight(other) / self.weight(chosen), other.equation.predict(table)?);
            all.extend(self.reaches(other, table, level)?.map(|reaches| (weight, values, reaches)));
        }
        let normal = half_width(level, None);
        let ends = |row: usize| {
            let bells = all.iter().map(|(weight, values, reaches)| Bell {
                weight: *weight,
                centre: values[row],
                deviation: reaches[row] / normal,
            });
            let bells = Vec::from_iter(
                bells.filter(|own| own.centre.is_finite() && own.deviation.is_finite()),
            );
            let has_value = all[0].1[row].is_finite() && !bells.is_empty();
            [-1.0, 1.0].map(|side| {
                if has_value {
                    quantile(&bells, 0.5 + 0.5 * side * level, side * normal)
                } else {
                    f64::NAN
                }
            })
        };
        let mut all = Vec::from_par_iter((0..table.rows()).into_par_iter().map(ends));
        for NewLabel { row, mean, deviation, groups } in self.new_labels(table)? {
            let of_noise = normal * chosen.noise.map_or(0.0, |noise| noise.deviation(mean));
            let width = of_noise.hypot(half_width(level, Some(groups as f64 - 1.0)) * deviation);
            all[row] = [mean - width, mean + width];
        }
        Ok(all)
    }

    /// For each row, the ends of the range that the chosen equation's true value has the chance `level`
    /// to lie in, if its form is right. That is the doubt in the constants, without the noise.
    pub fn confidence(&self, table: &Table, level: f64) -> Result<Vec<[f64; 2]>, IntervalError> {
        if !(level > 0.0 && level < 1.0) {
            return Err(IntervalError::Level(level));
        }
        let Member { equation, covariance, .. } = self.chosen();
        let covariance =
            covariance.as_ref().ok_or_else(|| IntervalError::Unknown(self.target().to_owned()))?;
        let (width, columns) = (half_width(level, covariance.degrees), equation.read(table)?);
        let values =
            cpu::with_standard_errors(equation.expr(), &covariance.root, &columns, table.rows());
        Ok(values
            .into_iter()
            .map(|(value, error)| [value - width * error, value + width * error])
            .collect())
    }

    /// The column along which the errors may wander. Beyond its fitted range,
    /// [`intervals`](Self::intervals) widen if their table has it.
    pub fn wandering_time(&self) -> Option<&str> {
        Some(&self.chosen().covariance.as_ref()?.wander.as_ref()?.time)
    }

    /// How far each row lies before or after the record, if the errors wander in time.
    fn beyond(&self, wander: Option<&Wander>, table: &Table) -> Vec<f64> {
        let distances = |Wander { time, .. }: &Wander| {
            let ([first, last], times) = (self.fitted_range(time)?, table.column(time).ok()?);
            Some(times.iter().map(|time| (first - time).max(time - last).max(0.0)).collect())
        };
        wander.and_then(distances).unwrap_or_else(|| vec![0.0; table.rows()])
    }

    /// Half the width of the interval on each row, if this equation is the right one.
    fn reaches(
        &self,
        member: &Member,
        table: &Table,
        level: f64,
    ) -> Result<Option<Vec<f64>>, DataError> {
        let (Some(noise), Some(covariance)) = (member.noise, &member.covariance) else {
            return Ok(None);
        };
        let of_constants = half_width(level, covariance.degrees);
        let of_noise = match noise.tails {
            Tails::Student(own) => half_width(level, Some(own)).max(of_constants),
            Tails::Normal | Tails::Stray(_) => of_constants,
        };
        let columns = member.equation.read(table)?;
        let sizes = sizes_by_level(&covariance.noise_by_level, &columns, table.rows());
        let reach = |(((value, doubt), size), beyond): (((f64, f64), f64), f64)| {
            let deviation = size * noise.deviation(value);
            // A walk also misleads the trend, by as much as the constants' doubt has grown.
            let walked = covariance.wander.as_ref().map_or(0.0, |wander| {
                deviation * (wander.rate * beyond).sqrt() * (doubt / wander.doubt).max(1.0)
            });
            (of_noise * deviation).hypot(of_constants * if walked > doubt { walked } else { doubt })
        };
        let predictions = cpu::with_standard_errors(
            member.equation.expr(),
            &covariance.root,
            &columns,
            table.rows(),
        );
        Ok(Some(
            predictions
                .into_iter()
                .zip(sizes)
                .zip(self.beyond(covariance.wander.as_ref(), table))
                .map(reach)
                .collect(),
        ))
    }

    /// The rows on which a column of the chosen equation is outside the range that was fitted, each
    /// with the first such column. A model file of version 1 knows no ranges.
    pub fn extrapolated_rows(&self, table: &Table) -> Result<Vec<(usize, &str)>, DataError> {
        let mut columns = Vec::new();
        for name in self.chosen().equation.columns() {
            columns.extend(
                self.rows
                    .as_ref()
                    .and_then(|rows| rows.ranges.get(name))
                    .map(|range| table.column(name).map(|own| (name, own, range)))
                    .transpose()?,
            );
        }
        let outside = |row: usize| {
            let is_outside = |(_, own, [low, high]): &&(_, &[f64], &[f64; 2])| {
                own[row] < *low || own[row] > *high
            };
            columns.iter().find(is_outside).map(|(name, ..)| (row, *name))
        };
        Ok((0..table.rows()).filter_map(outside).collect())
    }
}

/// The factor on the size of the noise on each row, given that of each indicator.
fn sizes_by_level(factors: &[(usize, f64)], columns: &[Column], rows: usize) -> Vec<f64> {
    let is_read =
        |(input, _): &&(usize, f64)| columns.get(*input).is_some_and(|own| own.rows() > 0);
    let term = |&(input, factor): &(usize, f64)| Expr::parameter(factor - 1.0) * Expr::input(input);
    let size =
        factors.iter().filter(is_read).map(term).fold(Expr::integer(1), |sum, term| sum + term);
    cpu::evaluate(&size, columns, rows)
}

/// What one equation expects of a row.
struct Bell {
    weight: f64,
    centre: f64,
    deviation: f64,
}

/// The value that has this share of a mixture below it, by bisection. For each bell alone, that
/// lies `deviations` from its centre.
fn quantile(bells: &[Bell], share: f64, deviations: f64) -> f64 {
    let (mut low, mut high) =
        range(&Vec::from_iter(bells.iter().map(|own| own.centre + deviations * own.deviation)));
    let (total, tolerance) =
        (bells.iter().map(|own| own.weight).sum::<f64>(), 1e-4 * bells[0].deviation);
    loop {
        let middle = 0.5 * low + 0.5 * high;
        if high - low <= tolerance || !(low < middle && middle < high) {
            return middle;
        }
        let below = |own: &Bell| {
            0.5 * own.weight * erfc((own.centre - middle) / own.deviation * FRAC_1_SQRT_2)
        };
        *if bells.iter().map(below).sum::<f64>() < share * total { &mut low } else { &mut high } =
            middle;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_alternative_moves_an_end_only_if_it_has_the_weight() {
        let upper = |weight: f64| {
            let bells = [(1.0 - weight, 0.0), (weight, 1e6)].map(|(weight, centre)| Bell {
                weight,
                centre,
                deviation: 1.0,
            });
            quantile(&bells, 0.975, 1.96)
        };
        // 0.975/0.99 of a Gaussian lies below 2.166, and half of it below 0.
        assert!((upper(0.01) - 2.166).abs() < 1e-3 && (upper(0.05) - 1e6).abs() < 1e-3);
    }
}
