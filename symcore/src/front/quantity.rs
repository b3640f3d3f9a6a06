//! Quantities that follow from the constants, and how the constants are correlated.

use serde::Serialize;

use super::{Constant, Member};
use crate::expr::{Blank, Expr, Parser};
use crate::linear::inner;
use crate::numbers::half_width;
use crate::settings_error::SettingsError;

const LEVEL: f64 = 0.95;
/// The steps towards an end of an interval.
const STEPS: usize = 30;

/// A function of an equation's constants, such as a half-life.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quantity {
    /// What it was called.
    pub name: String,
    /// At the fitted constants.
    pub value: f64,
    /// The ends of its 95% interval, if all its constants have one. The largest `f64` stands for no end.
    pub interval: Option<[f64; 2]>,
}

impl Member {
    /// A formula over its constants, such as `log(2)/k` or `ec50[a]/ec50[b]`.
    ///
    /// The interval is the range of the formula over the constants' own. For several constants, that
    /// is an ellipsoid from their covariance, which for a ratio gives Fieller's interval.
    pub fn quantity(&self, name: &str, formula: &str) -> Result<Quantity, SettingsError> {
        let invalid = |reason: String| SettingsError::Quantity { name: name.to_owned(), reason };
        let (expr, blanks) = Parser::parse_with_blanks(formula, &[] as &[&str])
            .map_err(|error| invalid(error.to_string()))?;
        let find = |blank: &Blank| {
            let name = match blank {
                Blank::PerLevel { name, category } => format!("{name}[{category}]"),
                other => other.name().to_owned(),
            };
            let known = || Vec::from_iter(self.constants.iter().take(20).map(Constant::label));
            let unknown = || invalid(format!("there is no constant {name:?}, only {:?}", known()));
            self.constant(&name).ok_or_else(unknown)
        };
        let used: Vec<&Constant> = blanks.iter().map(find).collect::<Result<_, _>>()?;
        let values = Vec::from_iter(used.iter().map(|constant| constant.value));
        let value = expr.evaluate(&values);
        if !value.is_finite() {
            return Err(invalid("it has no value at the fitted constants".to_owned()));
        }
        let corners = match used[..] {
            _ if used.iter().any(|constant| constant.interval.is_none()) => None,
            [first, ..] if used.iter().all(|other| *other == first) => {
                first.interval.map(|ends| ends.map(|end| vec![end; used.len()]).into())
            }
            _ => self.roots(&used).map(|roots| {
                let degrees = self.covariance.as_ref().and_then(|own| own.degrees);
                on_the_rim(&expr, &values, &roots, half_width(LEVEL, degrees))
            }),
        };
        let interval =
            corners.map(|corners: Vec<Vec<f64>>| range_towards(&expr, &values, &corners));
        Ok(Quantity { name: name.to_owned(), value, interval })
    }

    /// The correlation between the errors of two constants, if both have one.
    pub fn correlation(&self, a: &Constant, b: &Constant) -> Option<f64> {
        let roots = a.error.and(b.error).and_then(|_| self.roots(&[a, b]))?;
        let [a, b] = [&roots[0], &roots[1]];
        Some(inner(a, b) / (inner(a, a) * inner(b, b)).sqrt()).filter(|own| own.is_finite())
    }

    /// A row for each constant, whose products are their covariances.
    fn roots(&self, constants: &[&Constant]) -> Option<Vec<Vec<f64>>> {
        let (root, parameters) =
            (&self.covariance.as_ref()?.root, self.equation.expr().parameters());
        // The equation holds each constant bit for bit, though perhaps behind a minus sign.
        let row = |constant: &Constant| {
            let place = parameters.iter().position(|own| own.abs() == constant.value.abs())?;
            let sign = parameters[place].signum() * constant.value.signum();
            Some(root[place].iter().map(move |entry| sign * entry))
        };
        let width = root.iter().map(Vec::len).max().unwrap_or(0);
        let mut is_shared = vec![false; width];
        for entries in self.constants.iter().filter(|own| own.group.is_none()).filter_map(row) {
            is_shared.iter_mut().zip(entries).for_each(|(is, entry)| *is |= entry != 0.0);
        }
        // The groups store what is their own in the same columns, but it is independent.
        let apart = |constant: &&Constant| {
            let block = 1 + constants.iter().position(|own| own.group == constant.group)?;
            let mut entries = vec![0.0; width * (1 + constants.len())];
            for (column, entry) in row(constant)?.enumerate() {
                entries[column + if is_shared[column] { 0 } else { block * width }] = entry;
            }
            Some(entries)
        };
        constants.iter().map(apart).collect()
    }
}

/// The range of a formula on the straight ways from these values to each corner.
fn range_towards(expr: &Expr, values: &[f64], corners: &[Vec<f64>]) -> [f64; 2] {
    let mut range = [expr.evaluate(values); 2];
    for corner in corners {
        let (mut last, mut last_rise) = (expr.evaluate(values), 0.0);
        for share in (1..=STEPS).map(|step| step as f64 / STEPS as f64) {
            let between =
                values.iter().zip(corner).map(|(from, to)| from * (1.0 - share) + to * share);
            let next = expr.evaluate(&Vec::from_iter(between));
            // It has passed through a pole, as a half-life does where the rate may be 0.
            let is_pole = next * last < 0.0 && (next - last) * last_rise < 0.0;
            if is_pole || !next.is_finite() {
                range[usize::from(last_rise > 0.0)] = f64::MAX.copysign(last_rise);
                break;
            }
            range = [range[0].min(next), range[1].max(next)];
            (last, last_rise) = (next, next - last);
        }
    }
    range
}

/// Points of `values + roots·z` with `|z| ≤ width`: where the formula is least and greatest, and where
/// each constant is, which is where poles lie.
fn on_the_rim(expr: &Expr, values: &[f64], roots: &[Vec<f64>], width: f64) -> Vec<Vec<f64>> {
    let point =
        |z: &[f64]| Vec::from_iter(values.iter().zip(roots).map(|(x, root)| x + inner(root, z)));
    let scaled = |way: &[f64], length: f64| {
        let factor =
            Some(length / inner(way, way).sqrt()).filter(|own| own.is_finite()).unwrap_or(0.0);
        Vec::from_iter(way.iter().map(|entry| factor * entry))
    };
    let mut points = Vec::new();
    for width in [-width, width] {
        // At an extreme, z points along the gradient.
        let mut z = vec![0.0; roots.first().map_or(0, Vec::len)];
        for _ in 0..STEPS {
            let slope = |place: usize| {
                let mut moved = z.clone();
                moved[place] += 1e-4;
                expr.evaluate(&point(&moved)) - expr.evaluate(&point(&z))
            };
            let towards = scaled(&Vec::from_iter((0..z.len()).map(slope)), width);
            z.iter_mut().zip(towards).for_each(|(z, towards)| *z = 0.5 * (*z + towards));
        }
        points.push(point(&z));
        points.extend(roots.iter().map(|root| point(&scaled(root, width))));
    }
    points
}
