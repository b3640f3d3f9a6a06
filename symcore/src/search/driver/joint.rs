//! One fit of several targets, whose formulas share constants.
//!
//! Their rows are stacked, and each target is a group with noise of its own size. The formula of the
//! stack is `Σ fₖ·iₖ`, where the input `iₖ` is 0 but on the rows of target `k`.

use super::search::Search;
use crate::data::{DataError, Dataset, Weighting};
use crate::equation::Equation;
use crate::error::Error;
use crate::expr::{Expr, Node};
use crate::front::{Covariance, FittedRows, Front, Member};
use crate::loss::Link;
use crate::model::Model;
use crate::outcome::Outcome;
use crate::settings_error::SettingsError;
use crate::statistics::deviation;
use crate::template::Template;

/// Where the noise is not learned, its sizes and the constants are fitted in turn this often.
const PASSES: usize = 3;

pub(super) struct Joint<'a> {
    search: &'a Search,
    template: &'a Template,
    data: &'a Dataset,
    /// In the order of the targets.
    formulas: Vec<&'a str>,
}

fn mistake(text: impl Into<String>) -> Error {
    SettingsError::Template(text.into()).into()
}

impl<'a> Joint<'a> {
    /// `None` unless the search's template names the target of each formula.
    pub(super) fn new(search: &'a Search, data: &'a Dataset) -> Result<Option<Self>, Error> {
        let Some(template) = &search.settings.prior.template else { return Ok(None) };
        let Some(named) = template.formulas() else { return Ok(None) };
        for (place, (target, _)) in named.iter().enumerate() {
            let is_repeated = named[..place].iter().any(|(earlier, _)| earlier == target);
            if is_repeated || data.targets().column(target).is_err() {
                return Err(mistake(format!("{target:?} is not a target, or has two formulas")));
            }
        }
        let formula = |name: &String| match named.iter().find(|(target, _)| target == name) {
            Some((_, formula)) => Ok(*formula),
            None => Err(mistake(format!("the target {name:?} has no formula"))),
        };
        let formulas = data.targets().names().iter().map(formula).collect::<Result<_, _>>()?;
        Ok(Some(Self { search, template, data, formulas }))
    }

    pub(super) fn run(&self) -> Result<Outcome, Error> {
        let Self { search, data, .. } = *self;
        if let [only] = self.formulas[..] {
            return search.clone().template(self.template.with_text(only)).run(data);
        }
        self.check()?;
        let passes = if search.learns_noise && data.is_unweighted() { 1 } else { PASSES };
        let mut search = search.clone();
        search.settings.max_seconds = search.settings.max_seconds.map(|all| all / passes as f64);

        let spreads = data.targets().iter().map(|(_, values)| deviation(values.iter().copied()));
        let mut outcome = self.stacked_fit(&search, &self.units(spreads, false))?;
        for _ in 1..passes {
            let sizes = outcome.model.equations().map(|equation| self.typical_error(equation));
            let next = self.stacked_fit(&search, &self.units(sizes, true))?;
            outcome = Outcome { elapsed: outcome.elapsed + next.elapsed, ..next };
        }
        let fronts = outcome.model.fronts().iter().map(|front| self.judged(front.clone()));
        let model = Model::of_one_dataset(fronts.collect::<Result<_, _>>()?);
        Ok(Outcome { model: model.with_settings(self.search.settings.repeating(0)), ..outcome })
    }

    fn check(&self) -> Result<(), Error> {
        let (Self { search, template, data, .. }, prior) = (self, &self.search.settings.prior);
        let has_shape = prior.increasing.len() + prior.decreasing.len() > 0
            || prior.range.is_some()
            || prior.margin.is_some();
        if has_shape
            || !data.units().is_empty()
            || data.groups().is_some()
            || search.loss.link() != Link::Identity
            || search.is_shared()
        {
            return Err(mistake(
                "a joint fit does not go with shapes, units, groups, classes, counts, a checkpoint or ranks",
            ));
        }
        if let Some(part) = template.names(data.inputs().names())?.parts.first() {
            return Err(mistake(format!("a joint fit has no parts, and {part:?} is no operator")));
        }
        // Reading it beside the real targets refuses a formula that uses one of them.
        Ok(template.read(data).map(drop)?)
    }

    /// What each target is divided by in the stack, given its spread or the size of its errors. Error
    /// bars are believed until the errors exceed them.
    fn units(&self, sizes: impl Iterator<Item = f64>, are_errors: bool) -> Vec<f64> {
        let sizes = Vec::from_iter(sizes);
        let unit = |size: &f64| match self.data.weighting() {
            Weighting::ErrorBars(_) if are_errors => size.max(1.0),
            Weighting::ErrorBars(_) => 1.0,
            _ if are_errors => size / sizes[0],
            // Targets of one order of magnitude probably share a unit, and so a size of noise.
            _ => 10f64.powf((size / sizes[0]).log10().round()),
        };
        sizes.iter().map(unit).map(|unit| if unit.is_normal() { unit } else { 1.0 }).collect()
    }

    /// The deviation of Gaussian errors of the same mean size, in error bars if there are any. It is
    /// at least a millionth of the target's, or an exact target would leave no say to the others.
    fn typical_error(&self, equation: &Equation) -> f64 {
        let (data, rows) = (self.data, self.data.counted_rows());
        let values = equation.predict(data.inputs()).unwrap_or_default();
        let target = data.targets().column(equation.target()).unwrap_or_default();
        let least = 1e-6 * deviation(target.iter().copied());
        let size = |&row: &usize| {
            let error = (target[row] - values[row]).abs().max(least);
            match data.weighting() {
                Weighting::Equal => error,
                Weighting::Weights(weights) => error * weights[row].sqrt(),
                Weighting::ErrorBars(sigma) => error / sigma[row],
            }
        };
        std::f64::consts::FRAC_PI_2.sqrt() * rows.iter().map(size).sum::<f64>() / rows.len() as f64
    }

    fn stacked_fit(&self, search: &Search, units: &[f64]) -> Result<Outcome, Error> {
        let stack = self.data.stacked(units)?;
        let names = stack.inputs().names();
        let selectors = (names.len() - units.len()..).map(|input| Expr::input(input).text(names));
        let terms = self.formulas.iter().zip(selectors).map(|(own, by)| format!("({own})*{by}"));
        let template = self.template.with_text(&Vec::from_iter(terms).join(" + "));
        let outcome = search.clone().template(template).run(&stack).map_err(|mut error| {
            if let Error::Data(DataError::Value { row, .. }) = &mut error {
                *row %= self.data.rows();
            }
            error
        })?;
        let (stacked, mut first) = (&outcome.model.fronts()[0], 0);
        let mut fronts = Vec::new();
        for (place, &unit) in units.iter().enumerate() {
            let member = self.member(stacked.chosen(), (place, unit), first)?;
            first += member.equation.expr().parameters().len();
            let mut front = Front::of_one(member);
            front.rows = stacked.rows.as_ref().map(|rows| self.rows(rows, place));
            fronts.push(front);
        }
        Ok(Outcome { model: Model::of_one_dataset(fronts), ..outcome })
    }

    /// One target's part of the `whole`, in which its parameters start at `first`.
    fn member(
        &self,
        whole: &Member,
        (place, unit): (usize, f64),
        first: usize,
    ) -> Result<Member, Error> {
        let (data, formula, sum) = (self.data, self.formulas[place], whole.equation.expr());
        let name = &data.targets().names()[place];
        let selector = Node::Input(whole.equation.inputs().len() - self.formulas.len() + place);
        let site = sum.nodes().iter().position(|node| *node == selector);
        let expr = sum.subtree(site.ok_or_else(|| Error::NoFormula(name.clone()))? - 1);
        let (parameters, complexity) = (first..first + expr.parameters().len(), expr.nodes().len());
        let equation = Equation::new(name, expr, data.schema().clone());

        let names = Template::new(formula).names(data.inputs().names())?.constants;
        let is_used = |name: &str| names.iter().any(|own| name.split('[').next() == Some(own));
        let constants =
            whole.constants.iter().filter(|own| own.name.as_deref().is_some_and(is_used));
        let level = data.inputs().names().len() + place;
        let mut sizes = whole.covariance.iter().flat_map(|own| &own.noise_by_level);
        let size = sizes.find(|(input, _)| *input == level).map_or(1.0, |(_, size)| *size);
        let loss = equation.loss(data, &*self.search.loss)?;
        Ok(Member {
            constants: constants.cloned().collect(),
            form: Some(formula.to_owned()),
            noise: whole.noise.map(|noise| noise.in_units(unit, size)),
            covariance: whole.covariance.as_ref().map(|own| Covariance {
                root: own.root[parameters].to_vec(),
                noise_by_level: Vec::new(),
                wander: None,
                ..*own
            }),
            has_converged: whole.has_converged,
            ..Member::new(equation, complexity, loss, whole.description_length)
        })
    }

    /// One target's part of the stack's rows.
    fn rows(&self, stacked: &FittedRows, place: usize) -> FittedRows {
        let (count, target) = (self.data.rows(), &self.data.targets().columns()[place]);
        let strays = stacked.stray.iter().filter(|&&row| row / count == place);
        let stray = Vec::from_iter(strays.map(|row| row % count));
        let mut ranges = stacked.ranges.clone();
        ranges.retain(|column, _| self.data.inputs().column(column).is_ok());
        FittedRows {
            count,
            stray_targets: stray.iter().map(|&row| target[row]).collect(),
            stray,
            ranges,
        }
    }

    /// With the verdict that its equation gets on its own target, as it stands.
    fn judged(&self, mut front: Front) -> Result<Front, Error> {
        let (alone, template) =
            (self.data.only(front.target())?, front.chosen().equation.to_string());
        front.reason = self.search.fit_aside(Template::new(&template), &alone)?.reason;
        Ok(front)
    }
}
