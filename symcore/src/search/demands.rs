//! What an equation must satisfy beyond the grammar: required inputs, units and a safe margin.
//!
//! Islands may stray from the first two, since the way to a good formula can lead through others.
//! The hall takes only formulas that meet them all.

use rand::RngExt;

use super::finish::divisors;
use super::problem::Problem;
use crate::data::{BLOCK, Column, Source, range};
use crate::expr::Node;
use crate::template::Form;
use crate::units::{Balance, Groups};
use crate::{Dataset, Error, Expr, Op, Rng, SettingsError, Unary, Unit, View, cpu};

const PROBES: usize = 512;

/// Every expression here is in the user's inputs, without shifted copies.
#[derive(Default)]
pub(super) struct Demands {
    /// For each required input, the inputs that count as using it.
    required: Vec<Vec<usize>>,
    pub balance: Option<Balance>,
    /// Set if the inputs can make the target's unit, and there is no template.
    pub groups: Option<Groups>,
    dimensionless: bool,
    /// Points in and around the data. The first half are corners.
    probes: Option<Vec<Column>>,
}

impl Demands {
    pub(super) fn new(problem: &Problem, target: &str, rng: &mut Rng) -> Result<Self, Error> {
        let (Problem { settings, data, form, check, .. }, prior) =
            (problem, &problem.settings.prior);
        let allowed = form.as_ref().map_or_else(|| data.usable(), Form::inputs);
        let users = |name: &String| {
            let mut own = Vec::from_iter(data.schema().levels(name).map(|(input, _)| input));
            if own.is_empty() {
                own.push(data.schema().position(name)?);
            }
            let uses = |other: &usize| {
                let sources = data.schema().written_out(&Expr::input(*other)).inputs();
                own.contains(other) || sources.iter().any(|source| own.contains(source))
            };
            let users: Vec<usize> = allowed.iter().copied().filter(uses).collect();
            if users.is_empty() {
                Err(SettingsError::Required(name.clone()).into())
            } else {
                Ok(users)
            }
        };
        let balance = data.balance(target, settings.loss.link())?;
        if prior.dimensionless_constants && balance.is_none() {
            return Err(SettingsError::NoUnits.into());
        }
        let searched = balance.as_ref().filter(|_| form.is_none());
        let groups =
            searched.and_then(|balance| Groups::new(balance, &allowed, &check.sample, rng));
        if prior.dimensionless_constants && searched.is_some() && groups.is_none() {
            return Err(SettingsError::Unreachable(target.to_owned()).into());
        }
        Ok(Self {
            groups,
            required: prior.required.iter().map(users).collect::<Result<_, Error>>()?,
            balance,
            dimensionless: prior.dimensionless_constants,
            probes: prior.margin.map(|margin| probes(data, margin, rng)),
        })
    }

    /// The demand that a formula fails, in words.
    pub(super) fn broken_by(&self, expr: &Expr) -> Option<&'static str> {
        let keeps_sign = |probes: &[Column], divisor: &Expr| {
            let (low, high) = range(&cpu::evaluate(divisor, probes, PROBES));
            low > 0.0 || high < 0.0
        };
        let has_pole = |probes: &Vec<Column>| !divisors(expr).iter().all(|d| keeps_sign(probes, d));
        if self.missing_inputs(expr).next().is_some() {
            Some("it lacks a required input")
        } else if self.balance.is_some() && self.units(expr).is_none() {
            Some("its units do not agree")
        } else if !self.is_finite(expr, PROBES) || self.probes.as_ref().is_some_and(has_pole) {
            Some("once fitted, it is not finite everywhere within the margin")
        } else {
            None
        }
    }

    /// A quick test of the margin, which rules out most formulas that would fail it.
    pub(super) fn seems_finite(&self, expr: &Expr) -> bool {
        self.is_finite(expr, BLOCK)
    }

    fn is_finite(&self, expr: &Expr, points: usize) -> bool {
        self.probes.as_ref().is_none_or(|probes| {
            cpu::evaluate(expr, probes, points).iter().all(|&value| (value as f32).is_finite())
        })
    }

    /// The unit of each fitted constant, if the data has units and the formula obeys them.
    pub(super) fn units(&self, expr: &Expr) -> Option<Vec<Unit>> {
        let units = self.balance.as_ref()?.constants(expr)?;
        (!self.dimensionless || units.iter().all(|unit| unit.is_dimensionless())).then_some(units)
    }

    fn missing_inputs(&self, expr: &Expr) -> impl Iterator<Item = usize> {
        let is_used = |&input: &usize| expr.nodes().contains(&Node::Input(input));
        self.required.iter().filter(move |users| !users.iter().any(is_used)).map(|users| users[0])
    }
}

impl Problem<'_> {
    pub(super) fn meets_demands(&self, expr: &Expr) -> bool {
        self.demands.broken_by(&self.shifts.written_out(expr)).is_none()
    }

    /// With a term for each required input that it lacks, and any constants that its units need.
    pub(super) fn mended(&self, mut expr: Expr) -> Option<Expr> {
        for input in Vec::from_iter(self.demands.missing_inputs(&self.shifts.written_out(&expr))) {
            expr = self.with_input(expr, input)?;
        }
        if self.demands.balance.is_some() && !self.meets_demands(&expr) {
            expr = self.each_part(&expr, |part| Some(with_scaled_logarithms(part)))?;
        }
        Some(expr)
    }

    /// Nearly the same formula, but with this input in it.
    fn with_input(&self, expr: Expr, input: usize) -> Option<Expr> {
        let slight = |term: Expr, size: f64| {
            let values = cpu::evaluate(&term, &self.check.sample.inputs, self.check.sample.rows());
            let (low, high) = range(&values);
            Expr::parameter(1e-6 * size / high.max(-low)) * term
        };
        let term = slight(Expr::input(input), self.small_target);
        match (&self.form, &self.demands.groups) {
            (Some(form), _) => {
                let mut filling = form.split(&expr)?;
                let part =
                    &mut filling.parts[form.parts.iter().position(|own| own.contains(&input))?];
                *part = part.clone() + term;
                Some(form.fill(&filling))
            }
            (None, Some(Groups { groups, .. })) if self.demands.dimensionless => {
                let group = groups.iter().find(|group| group.inputs().contains(&input))?;
                self.algebra().merged(&(expr * (Expr::integer(1) + slight(group.clone(), 1.0))))
            }
            (None, _) => Some(expr + term),
        }
    }
}

/// With a constant inside each logarithm. Candidates lack one, as it cannot change their fit, but
/// it can cancel the unit of the argument.
fn with_scaled_logarithms(expr: &Expr) -> Expr {
    if !expr.operators().any(|op| *op == Op::Unary(Unary::Log)) {
        return expr.clone();
    }
    expr.fold(|view| match view {
        View::Unary(Unary::Log, argument) => (Expr::parameter(1.0) * argument).unary(Unary::Log),
        other => Expr::assemble(other),
    })
}

fn probes(data: &Dataset, margin: f64, rng: &mut Rng) -> Vec<Column> {
    let rows: Vec<usize> = (0..PROBES).map(|_| rng.random_range(0..data.rows())).collect();
    let mut probes: Vec<Column> = Vec::new();
    for (column, source) in data.inputs().columns().iter().zip(data.schema().sources()) {
        let (low, high) = range(column);
        let point = |index: usize| {
            // Just short of the corners, where two inputs of one range would be exactly equal.
            let share = match (index < PROBES / 2, rng.random::<f64>()) {
                (true, share) if share < 0.5 => 0.002 * share,
                (true, share) => 1.0 - 0.002 * (1.0 - share),
                (false, share) => share,
            };
            low + (high - low) * (share * (1.0 + 2.0 * margin) - margin)
        };
        probes.push(match source {
            Source::Column => Column::new(&(0..PROBES).map(point).collect::<Vec<_>>()),
            Source::Derived(formula) => Column::new(&cpu::evaluate(formula, &probes, PROBES)),
            Source::Level { .. } => column.select(&rows),
        });
    }
    probes
}
