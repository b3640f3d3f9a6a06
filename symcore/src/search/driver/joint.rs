//! One fit of several targets, whose formulas share constants.
//!
//! Their rows are stacked, and each target is a group with noise of its own size. The formula of the
//! stack is `Σ fₖ·iₖ`, where the input `iₖ` is 0 but on the rows of target `k`.

use crate::data::{DataError, Dataset};
use crate::equation::Equation;
use crate::error::Error;
use crate::expr::{Expr, Node};
use crate::front::{Covariance, FittedRows, Front, Member};
use crate::loss::Link;
use crate::model::Model;
use crate::settings_error::SettingsError;
use crate::statistics::deviation;
use crate::template::Template;

use super::search::Search;

pub(super) struct Joint {
    /// For each target, its formula and the unit that it has in the stack.
    targets: Vec<(String, f64)>,
}

fn mistake(text: String) -> Error {
    SettingsError::Template(text).into()
}

impl Joint {
    /// With the search and the data of the stack, if the template has a formula for each target.
    pub(super) fn new(
        search: &Search,
        data: &Dataset,
    ) -> Result<Option<(Self, Search, Dataset)>, Error> {
        let prior = &search.settings.prior;
        let Some((template, formulas)) =
            prior.template.as_ref().and_then(|own| Some((own, own.formulas()?)))
        else {
            return Ok(None);
        };
        // A target's name before the only formula changes nothing.
        if let ([(target, formula)], [only]) = (&formulas[..], data.targets().names())
            && target == only
        {
            return Ok(Some((
                Self { targets: Vec::new() },
                search.clone().template(template.with_text(formula)),
                data.clone(),
            )));
        }
        let has_shape = prior.increasing.len() + prior.decreasing.len() > 0
            || prior.range.is_some()
            || prior.margin.is_some();
        if has_shape
            || !data.units().is_empty()
            || data.groups().is_some()
            || search.loss.link() != Link::Identity
        {
            return Err(mistake(
                "a joint fit does not go with shapes, units, groups, classes or counts".to_owned(),
            ));
        }
        if let Some(part) = template.names(data.inputs().names())?.parts.first() {
            return Err(mistake(format!("a joint fit has no parts, and {part:?} is no operator")));
        }
        for (place, (target, _)) in formulas.iter().enumerate() {
            if data.targets().column(target).is_err()
                || formulas[..place].iter().any(|own| own.0 == *target)
            {
                return Err(mistake(format!("{target:?} is not a target, or has two formulas")));
            }
        }

        // A size of noise that is learned starts alike in all targets, so they need like sizes.
        let is_scaled = search.learns_noise && data.is_unweighted();
        let spread = |values: &[f64]| deviation(values.iter().copied());
        let first = spread(&data.targets().columns()[0]);
        let target = |(name, values): (&str, &[f64])| {
            let formula = formulas.iter().find(|(target, _)| *target == name);
            let formula =
                formula.ok_or_else(|| mistake(format!("the target {name:?} has no formula")))?;
            let unit = 10f64.powf((spread(values) / first).log10().round());
            Ok((formula.1.to_owned(), if is_scaled && unit.is_normal() { unit } else { 1.0 }))
        };
        let targets: Vec<_> = data.targets().iter().map(target).collect::<Result<_, Error>>()?;
        // Reading it beside the real targets refuses a formula that uses one of them.
        template.read(data)?;

        let stack = data.stacked(&Vec::from_iter(targets.iter().map(|(_, unit)| *unit)))?;
        let first_selector = stack.inputs().names().len() - targets.len();
        let term = |(place, (formula, _)): (usize, &(String, f64))| {
            format!(
                "({formula})*{}",
                Expr::input(first_selector + place).text(stack.inputs().names())
            )
        };
        let sum = Vec::from_iter(targets.iter().enumerate().map(term)).join(" + ");
        let search = search.clone().template(template.with_text(&sum));
        Ok(Some((Self { targets }, search, stack)))
    }

    /// Makes an error about a row of the stack refer to that row of `data`.
    pub(super) fn located(mut error: Error, data: &Dataset) -> Error {
        if let Error::Data(DataError::Value { row, .. }) = &mut error {
            *row %= data.rows();
        }
        error
    }

    /// The model of `data`, from that of the stack.
    pub(super) fn unstacked(
        &self,
        stacked: &Model,
        data: &Dataset,
        search: &Search,
    ) -> Result<Model, Error> {
        if self.targets.is_empty() {
            return Ok(stacked.clone());
        }
        let (front, mut first) = (&stacked.fronts()[0], 0);
        let (whole, mut fronts) = (front.chosen(), Vec::new());
        let sum = whole.equation.expr();
        let first_selector = whole.equation.inputs().len() - self.targets.len();
        for (place, ((name, values), (formula, unit))) in
            data.targets().iter().zip(&self.targets).enumerate()
        {
            let site =
                sum.nodes().iter().position(|node| *node == Node::Input(first_selector + place));
            let expr = sum.subtree(site.ok_or_else(|| Error::NoFormula(name.to_owned()))? - 1);
            let parameters = first..first + expr.parameters().len();
            first = parameters.end;
            let equation = Equation::new(name, expr, data.schema().clone());

            let names = Template::new(formula).names(data.inputs().names())?.constants;
            let is_used =
                |constant: &str| names.iter().any(|own| constant.split('[').next() == Some(own));
            let sizes = whole.covariance.iter().flat_map(|own| own.noise_by_level.iter());
            let level = data.inputs().names().len() + place;
            let size =
                sizes.clone().find(|(input, _)| *input == level).map_or(1.0, |(_, size)| *size);
            let (loss, complexity) =
                (equation.loss(data, &*search.loss)?, equation.expr().nodes().len());
            let member = Member {
                constants: whole
                    .constants
                    .iter()
                    .filter(|own| own.name.as_deref().is_some_and(is_used))
                    .cloned()
                    .collect(),
                form: Some(formula.clone()),
                noise: whole.noise.map(|noise| noise.in_units(*unit, size)),
                covariance: whole.covariance.as_ref().map(|own| Covariance {
                    root: own.root[parameters].to_vec(),
                    noise_by_level: Vec::new(),
                    wander: None,
                    ..*own
                }),
                has_converged: whole.has_converged,
                ..Member::new(equation, complexity, loss, whole.description_length)
            };

            let (mut own, count) = (Front::of_one(member), data.rows());
            let strays = front.stray_rows().iter().filter(|&&row| row / count == place);
            let stray = Vec::from_iter(strays.map(|row| row % count));
            own.rows = front.rows.as_ref().map(|rows| FittedRows {
                count,
                stray_targets: stray.iter().map(|&row| values[row]).collect(),
                stray,
                ranges: rows
                    .ranges
                    .iter()
                    .filter(|(column, _)| data.inputs().column(column).is_ok())
                    .map(|(a, b)| (a.clone(), *b))
                    .collect(),
            });
            own.reason = front.reason.clone();
            fronts.push(own);
        }
        Ok(Model::of_one_dataset(fronts).with_settings(search.settings.repeating(0)))
    }
}
